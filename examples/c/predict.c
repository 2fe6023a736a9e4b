// Runs a model that has one input and one float32 output on a row of numbers:
//
//   predict softmax-symbol.json 1 2 3
#include <remx/compiler.h>

#include <stdio.h>
#include <stdlib.h>

static void check(remx_status status) {
  if (status != REMX_OK) {
    fprintf(stderr, "predict: %s\n", remx_last_error());
    exit(1);
  }
}

int main(int argc, char **argv) {
  enum { MostValues = 1024 };
  int count = argc - 2;
  if (count < 1 || count > MostValues) {
    fprintf(stderr, "usage: predict MODEL NUMBER...\n");
    return 2;
  }
  double row[MostValues];
  for (int i = 0; i < count; ++i)
    row[i] = strtod(argv[i + 2], NULL);

  remx_model *model = NULL;
  check(remx_model_load(argv[1], NULL, &model));

  // The first run compiles for this shape, and every run converts the row to the input's type.
  int64_t shape[] = {1, count};
  remx_input input = {
      .struct_size = sizeof input, .dtype = REMX_FLOAT64, .rank = 2, .shape = shape, .data = row};
  remx_tensor *output = NULL;
  check(remx_model_run(model, &input, 1, &output, 1, NULL));
  remx_model_free(model);

  const float *values = remx_tensor_data(output);
  for (size_t i = 0; i < remx_tensor_byte_size(output) / sizeof *values; ++i)
    printf("%.4f\n", values[i]);
  remx_tensor_free(output);
  return 0;
}

// Supplies the code of a Custom node, and runs the model around it:
//
//   custom custom-symbol.json
#include <remx/compiler.h>
#include <remx/custom.h>

#include <stdio.h>

static remx_status infer(void *context, const remx_custom_call *call) {
  (void)context;
  if (call->input_count != 1 || call->inputs[0].dtype != REMX_FLOAT32 ||
      call->inputs[0].rank != 1) {
    remx_set_last_error("it takes one float32 vector");
    return REMX_ERROR_INPUT;
  }
  call->outputs[0].rank = 1;
  call->outputs[0].shape[0] = call->inputs[0].shape[0];
  return REMX_OK;
}

static remx_status forward(void *context, const remx_custom_call *call) {
  (void)context;
  const float *terms = call->inputs[0].data;
  float *sums = call->outputs[0].data;
  for (int64_t i = 0; i < call->inputs[0].shape[0]; ++i)
    sums[i] = terms[i] + (i > 0 ? sums[i - 1] : 0);
  return REMX_OK;
}

int main(int argc, char **argv) {
  if (argc != 2) {
    fprintf(stderr, "usage: custom MODEL\n");
    return 2;
  }
  remx_custom_operator runningSum = {.struct_size = sizeof runningSum,
                                     .op_type = "running_sum",
                                     .infer = infer,
                                     .forward = forward};
  const float odds[] = {1, 3, 5, 7};
  const int64_t shape[] = {4};
  remx_input input = {sizeof input, REMX_FLOAT32, 1, shape, odds};
  remx_model *model = NULL;
  remx_tensor *output = NULL;
  if (remx_custom_register(&runningSum) != REMX_OK ||
      remx_model_load(argv[1], NULL, &model) != REMX_OK ||
      remx_model_run(model, &input, 1, &output, 1, NULL) != REMX_OK) {
    fprintf(stderr, "custom: %s\n", remx_last_error());
    return 1;
  }
  const float *roots = remx_tensor_data(output);
  printf("%g %g %g %g\n", roots[0], roots[1], roots[2], roots[3]);
  remx_tensor_free(output);
  remx_model_free(model);
  return 0;
}

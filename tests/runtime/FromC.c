// Uses the API from C, as docs/c-api.md does.
#include <remx/runtime.h>

/// Runs the module at `path` on {1, 2, 3}, and stores the last element of its output.
remx_status runFromC(const char *path, float *last) {
  remx_module *module;
  remx_status status = remx_module_load_file(path, &module);
  if (status != REMX_OK)
    return status;

  const float values[] = {1, 2, 3};
  const int64_t shape[] = {3};
  remx_input input = {sizeof input, REMX_FLOAT32, 1, shape, values};
  remx_tensor *output;
  status = remx_module_run(module, &input, 1, &output, 1, NULL);
  remx_module_free(module);
  if (status == REMX_OK)
    *last = ((const float *)remx_tensor_data(output))[remx_tensor_shape(output)[0] - 1];
  remx_tensor_free(output);
  return status;
}

// User-defined operators: the code behind a model's `Custom` nodes. docs/custom.md has examples.
#pragma once

#include "runtime.h"

#ifdef __cplusplus
extern "C" {
#endif

#define REMX_CUSTOM_MAX_RANK 32

/// A dense row-major array.
typedef struct remx_custom_tensor {
  remx_dtype dtype;
  int32_t rank;
  int64_t shape[REMX_CUSTOM_MAX_RANK];
  /// Aligned to the size of an element. Null in a call of `infer`. An input's must not be written.
  void *data;
} remx_custom_tensor;

/// One call of a node's operator. It and all that it points to live until the function returns.
typedef struct remx_custom_call {
  size_t struct_size;
  /// The node's attributes other than `op_type`, as the text that the symbol file has.
  const char *const *keys, *const *values;
  size_t attribute_count;
  const remx_custom_tensor *inputs;
  size_t input_count;
  remx_custom_tensor *outputs;
  size_t output_count;
} remx_custom_call;

/// To fail, it calls `remx_set_last_error` and returns anything but REMX_OK; it must neither throw
/// nor `longjmp`. It runs on the thread that called remx, in that thread's floating-point mode, so
/// several threads may be in it at once.
typedef remx_status (*remx_custom_function)(void *context, const remx_custom_call *call);

typedef struct remx_custom_operator {
  size_t struct_size;
  const char *op_type;
  /// With none, there is one output, named "output".
  const char *const *output_names;
  size_t output_count;
  /// Sets the rank and shape of each output, and its type unless that is the first input's (float32
  /// if there is none). Its answer must depend on the call alone. It is asked while a model is
  /// compiled, also about shapes that never occur, and again before each `forward`. It must not
  /// load, compile or run a model.
  remx_custom_function infer;
  /// Writes every element of each output.
  remx_custom_function forward;
  /// Passed to both. It must stay valid for as long as the process may run a model.
  void *context;
} remx_custom_operator;

/// Makes the operator known to the whole process, in place of any of the same `op_type`. The
/// strings are copied. A model needs its operators before it is loaded, and a saved module before
/// it runs.
REMX_API remx_status remx_custom_register(const remx_custom_operator *definition);

/// The latest registration of `op_type`, which lives as long as the process; or null.
REMX_API const remx_custom_operator *remx_custom_find(const char *op_type);

#ifdef __cplusplus
}
#endif

// Compiles MXNet models, ahead of time or as they are called. docs/c-api-compiler.md has examples.
//
// The conventions of runtime.h apply: failures return a status and set `remx_last_error`, pointer
// arguments are borrowed, descriptors start with their size, and any thread may call any function.
// One compile runs at a time in a process, and `fork` waits for it to finish.
//
// A `path` is a symbol file, a checkpoint prefix, a folder, a SageMaker archive or a `.remx` file.
#pragma once

#include "remx/runtime.h"

#ifdef __cplusplus
extern "C" {
#endif

/// "major.minor.patch", as a static string.
REMX_API const char *remx_version(void);

/// What this installation can do, as static lines of "name: value".
REMX_API const char *remx_features(void);

/// Changes when a program built for the earlier headers would no longer work. A binding that reads
/// no header should compare it with `remx_abi_version()` before any other call.
#define REMX_ABI_VERSION 1
REMX_API int32_t remx_abi_version(void);

// Buffers

/// Immutable bytes that belong to the caller. Text is UTF-8 and has no terminator.
typedef struct remx_buffer remx_buffer;

REMX_API const void *remx_buffer_data(const remx_buffer *buffer);
REMX_API size_t remx_buffer_size(const remx_buffer *buffer);
/// Writes the bytes to `path` atomically: a reader sees the old file or the whole new one.
REMX_API remx_status remx_buffer_save(const remx_buffer *buffer, const char *path);
/// Null is ignored.
REMX_API void remx_buffer_free(remx_buffer *buffer);

// Options

/// Every field may be left zero, and a null pointer stands for all the defaults. Lists end with a
/// null pointer. Where a model has one input, `name=` may be left out of a shape or a type.
typedef struct remx_model_options {
  size_t struct_size;
  /// The weights file. By default it is found beside the graph.
  const char *params;
  /// Points to the checkpoint's number. By default it is the latest.
  const int64_t *epoch;
  /// The layers to compute, as `fc1` or `fc1_output`. By default they are the graph's own outputs.
  const char *const *outputs;
  /// Variables that the caller supplies even though they are stored or look like weights. Those
  /// named in `shapes` or `dtypes` are inputs too.
  const char *const *inputs;
  /// Each like "data=n,3,112,112". A name stands for an extent that may change from call to call.
  const char *const *shapes;
  /// Each like "n=16": a typical value for such a name, which steers tuning and never results.
  const char *const *hints;
  /// Each like "data=uint8". By default an input has the type that the graph gives it, or float32.
  const char *const *dtypes;
  /// "cpu", "cuda" or "cuda:N". A GPU implies the target "cuda".
  const char *device;
  /// "f32"; "strict" to rule out the algorithms that change the arithmetic; "f16" or "bf16"; for a
  /// CPU "int8", which needs samples; and for cuda "tf32".
  const char *precision;
  /// "auto", "onednn", "nvidia" or "none".
  const char *libraries;
  /// "host", "cuda", "x86-64-v3", "x86-64-v4", "aarch64" or one of LLVM's CPU names, with
  /// "-windows" after an x86 one for that system. A list between commas makes a module for each CPU
  /// in one file.
  const char *target;
  /// Told each stage of a compile as it starts, then null when the compile ends.
  void (*progress)(void *context, const char *stage);
  /// Told of a choice that was made for the caller, such as the latest epoch.
  void (*notice)(void *context, const char *message);
  /// For the two callbacks. They run on the calling thread, for as long as the model lives, and
  /// must neither fork nor use this API.
  void *context;
  /// Inputs to compile for in CSR form, beside those that the graph declares so. This matters only
  /// before a call shows their form: in `remx_compile`, or with `shapes`.
  const char *const *sparse;
  /// The contents of a symbol file, and of its weights if it has any, which are copied. With these
  /// no file is read, and `path` only names the model in messages.
  const void *symbol_bytes;
  size_t symbol_size;
  const void *params_bytes;
  size_t params_size;
  /// For the stages "object" and "header": the C identifier that starts their symbols, or "model".
  const char *name;
  /// For "int8": an `.npz` file with samples of each input, or an `.npy` file for the only one.
  /// `notice` is told the error that they show.
  const char *calibrate;
  /// The contents of such a file instead, which are copied.
  const void *calibrate_bytes;
  size_t calibrate_size;
} remx_model_options;

// Ahead of time

/// Compiles a model to the bytes of a `.remx` file, which need not suit this machine. An input with
/// no shape in `options` gets the one that the model stores or implies.
REMX_API remx_status remx_compile(const char *path, const remx_model_options *options,
                                  remx_buffer **module);

/// The name of stage `index` of the pipeline, as a static string; null past the last.
REMX_API const char *remx_stage_name(size_t index);

/// Compiles as far as `stage` and gives the IR or assembly there. The stages "object" and "header"
/// give the two files that link a model into a program.
REMX_API remx_status remx_emit(const char *path, const remx_model_options *options,
                               const char *stage, remx_buffer **text);

/// Describes a model as the JSON of `remx inspect --json`. It needs neither weights nor shapes, and
/// what would stop a compile is part of the description rather than a failure.
REMX_API remx_status remx_inspect(const char *path, const remx_model_options *options,
                                  remx_buffer **json);

/// The whole graph as the symbol JSON of current MXNet, whichever version wrote it. One more list,
/// `roles`, gives for each node the names of its `outputs`, and how many of its last inputs are
/// auxiliary `states` or `labels`.
REMX_API remx_status remx_read_graph(const char *path, const remx_model_options *options,
                                     remx_buffer **json);

/// The bytes of the weights file that `path` is or contains. The model need not have a graph.
REMX_API remx_status remx_find_params(const char *path, const remx_model_options *options,
                                      remx_buffer **params);

// Just in time

/// A model that compiles itself for the shapes that it is called with, or a loaded module behind
/// the same interface. Any number of threads may run it at once, on both sides of a `fork`.
typedef struct remx_model remx_model;

/// Reads a model, and fails if it has unsupported operators or lacks weights. With `shapes` it
/// compiles now; without, on the first run. While the model lives its files may be deleted or
/// renamed over, but not rewritten in place.
REMX_API remx_status remx_model_load(const char *path, const remx_model_options *options,
                                     remx_model **model);

/// The same for the bytes of an archive or a `.remx` file, which are copied.
REMX_API remx_status remx_model_load_memory(const void *bytes, size_t size,
                                            const remx_model_options *options, remx_model **model);

/// No other call on the model may be in progress. Null is ignored.
REMX_API void remx_model_free(remx_model *model);

/// The model's files as one buffer. Given the same options, less `params` and `epoch`,
/// `remx_model_load_memory` makes an equal model of it.
REMX_API remx_status remx_model_serialize(const remx_model *model, remx_buffer **bytes);

/// Its strings and arrays live as long as the model.
typedef struct remx_model_info {
  size_t struct_size;
  /// The files that were chosen. Both are null for a module, and `params` if there are no weights.
  const char *symbol, *params;
  /// The checkpoint's number, or -1.
  int64_t epoch;
  size_t input_count, output_count;
  const char *const *output_names;
  /// How many modules the model has compiled so far, and how many it took from the disk cache.
  int64_t compilations, cache_hits;
} remx_model_info;

REMX_API remx_status remx_model_describe(const remx_model *model, remx_model_info *info);

/// The shape is the one given in the options, stored or implied; `rank` is -1 if there is none.
REMX_API remx_status remx_model_input(const remx_model *model, size_t index,
                                      remx_tensor_info *info);

/// Lends the model's first module, which lives as long as the model. Fails if there is none yet.
REMX_API remx_status remx_model_module(const remx_model *model, const remx_module **module);

/// Like `remx_module_run`, but converts inputs of another type as `mx.nd.array` does, and compiles
/// if no module so far takes their shapes. A failure leaves the model as it was. `options` must not
/// have `step_seconds`, since steps differ between modules.
REMX_API remx_status remx_model_run(remx_model *model, const remx_input *inputs, size_t input_count,
                                    remx_tensor **outputs, size_t output_count,
                                    const remx_run_options *options);

#ifdef __cplusplus
}
#endif

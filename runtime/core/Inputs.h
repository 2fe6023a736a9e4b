// Checks a run's inputs against the manifest, and hands them to compiled code.
#pragma once

#include "runtime/core/Context.h"
#include "runtime/core/Descriptors.h"
#include "runtime/format/Manifest.h"

namespace remx::runtime {

/// Throws remx::Error unless the number, types and ranks are the manifest's. The host program
/// checks the extents.
void checkInputs(const format::Manifest &manifest, const InputList &inputs);

/// Fills the context's `inputs` and `inputPointers` from inputs that have been checked.
void bindInputs(const format::Manifest &manifest, const InputList &inputs, Context &context);

/// The message for inputs that fail the manifest's guard number `guard`.
std::string describeRejection(const format::Manifest &manifest, const InputList &inputs,
                              size_t guard);

} // namespace remx::runtime

// Checks a run's inputs against the manifest, and words what is wrong with them.
#pragma once

#include "runtime/core/Descriptors.h"
#include "runtime/format/Manifest.h"

namespace remx::runtime {

/// Throws remx::Error unless the number, types and ranks are the manifest's. The host program
/// checks the extents.
void checkInputs(const format::Manifest &manifest, const InputList &inputs);

/// The message for inputs that fail the manifest's guard number `guard`.
std::string describeRejection(const format::Manifest &manifest, const InputList &inputs,
                              size_t guard);

} // namespace remx::runtime

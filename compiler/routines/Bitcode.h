// How the compiler finds the routines of this folder.
#pragma once

#include <string_view>

namespace remx::routines {

/// One module with every routine; empty for an architecture that they were not built for.
std::string_view bitcodeFor(std::string_view architecture);

/// What `REMX_ROUTINE` puts before a routine's name, for its entry and for its signature.
constexpr std::string_view entryPrefix = "remx_routine_", signaturePrefix = "remx_signature_";

} // namespace remx::routines

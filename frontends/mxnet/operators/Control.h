// What other operators with a subgraph take from those of control flow.
#pragma once

#include "frontends/mxnet/Operators.h"

namespace remx::mxnet {

/// Imports the node as its one subgraph. Gives nothing after a refusal.
Outputs inlined(Call &call);

} // namespace remx::mxnet

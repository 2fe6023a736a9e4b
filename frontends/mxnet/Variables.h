// What is known about the variables of a graph: their annotations, roles and stored values.
#pragma once

#include "frontends/mxnet/AttributeText.h"
#include "frontends/mxnet/Import.h"

#include "llvm/ADT/StringMap.h"

namespace remx::mxnet {

/// The arrays of a parameter file by variable name. It points into `params`.
using StoredArrays = llvm::StringMap<const arrays::Array *>;
/// Empty if `params` is null.
StoredArrays indexParams(const Params *params);

/// `extents` with `mx::unknownExtent` for the graph's way of saying so. Nothing for an unknown
/// rank.
std::optional<Ints> markUnknownExtents(const Graph &graph, Ints extents);
/// The variable's `__shape__`.
std::optional<Ints> declaredShape(const Graph &graph, const Node &variable);
/// The variable's `__dtype__`.
std::optional<format::DType> declaredType(const Node &variable);
/// The values are MXNet's.
enum class Storage : uint8_t { Dense, RowSparse, Csr };
/// The variable's `__storage_type__`.
Storage declaredStorage(const Node &variable);

/// For each node, whether it is a weight or a conversion of one.
std::vector<bool> findWeights(const Graph &graph);

} // namespace remx::mxnet

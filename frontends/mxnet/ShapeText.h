// Shapes as users write them on a command line.
#pragma once

#include "dialects/nn/Expr.h"

#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"

namespace remx::mxnet {

/// Reads `1,3,h,w`, `(1, 3, h, w)` or `1x3x224x224`: positive numbers and names.
llvm::Expected<nn::Shape> parseShape(llvm::StringRef text);

struct NamedShape {
  /// Empty if the text had no `name=`.
  std::string name;
  nn::Shape shape;
};

/// Reads `data=1,3,h,w`, or a shape alone.
llvm::Expected<NamedShape> parseNamedShape(llvm::StringRef text);

} // namespace remx::mxnet

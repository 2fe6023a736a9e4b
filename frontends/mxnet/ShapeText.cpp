#include "frontends/mxnet/ShapeText.h"

#include "frontends/mxnet/Wording.h"

#include "llvm/ADT/StringExtras.h"

namespace remx::mxnet {

llvm::Expected<nn::Shape> parseShape(llvm::StringRef text) {
  llvm::StringRef list = text.trim();
  if ((list.starts_with("(") && list.ends_with(")")) ||
      (list.starts_with("[") && list.ends_with("]")))
    list = list.drop_front().drop_back().trim();
  else if (list.empty())
    return makeError("a shape is missing; write it like 1,3,224,224 or n,3,h,w");

  nn::Shape shape;
  if (list.empty())
    return shape;
  // An 'x' separates only where there are digits and no commas, so that "max_length" is one name.
  bool usesCommas = list.contains(',') || llvm::none_of(list, llvm::isDigit);
  list.consume_back(",");
  for (llvm::StringRef part : llvm::split(list, usesCommas ? ',' : 'x')) {
    part = part.trim();
    int32_t extent = 0;
    if (!part.getAsInteger(10, extent) && extent > 0)
      shape.emplace_back(extent);
    else if (!part.empty() && !llvm::isDigit(part.front()) &&
             llvm::all_of(part, [](char c) { return llvm::isAlnum(c) || c == '_'; }))
      shape.push_back(nn::Expr::symbol(part));
    else
      return makeError("in the shape '{}', '{}' is neither a positive number nor a name",
                       text.str(), part.str());
  }
  return shape;
}

llvm::Expected<NamedShape> parseNamedShape(llvm::StringRef text) {
  auto [name, extents] = text.contains('=') ? text.rsplit('=') : std::pair(llvm::StringRef(), text);
  llvm::Expected<nn::Shape> shape = parseShape(extents);
  if (!shape)
    return shape.takeError();
  return NamedShape{name.str(), std::move(*shape)};
}

} // namespace remx::mxnet

#include "frontends/mxnet/AttributeText.h"

#include "llvm/ADT/APFloat.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Error.h"

namespace remx::mxnet {

std::optional<bool> parseFlag(llvm::StringRef text) {
  if (text.equals_insensitive("true") || text == "1")
    return true;
  if (text.equals_insensitive("false") || text == "0")
    return false;
  return std::nullopt;
}

std::optional<int64_t> parseInteger(llvm::StringRef text) {
  text.consume_front("+");
  text.consume_back("L"); // Python 2 wrote long integers so.
  int32_t value = 0;
  if (text.getAsInteger(10, value))
    return std::nullopt;
  return value;
}

std::optional<double> parseReal(llvm::StringRef text) {
  std::string lower = text.lower();
  llvm::StringRef number = lower;
  number.consume_front("+");
  if (number.ends_with("infinity"))
    number = number.drop_back(strlen("inity"));
  // APFloat rather than strtod, which would follow the host program's locale.
  llvm::APFloat value(0.0);
  if (llvm::errorToBool(
          value.convertFromString(number, llvm::APFloat::rmNearestTiesToEven).takeError()))
    return std::nullopt;
  return value.convertToDouble();
}

llvm::SmallVector<llvm::StringRef> splitTuple(llvm::StringRef text) {
  if (text.consume_front("(") || text.consume_front("["))
    if (text.ends_with(")") || text.ends_with("]"))
      text = text.drop_back().trim();
  text.consume_back(",");
  llvm::SmallVector<llvm::StringRef> elements;
  if (!text.empty())
    for (llvm::StringRef element : llvm::split(text, ','))
      elements.push_back(element.trim());
  return elements;
}

} // namespace remx::mxnet

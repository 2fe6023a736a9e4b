#include "dialects/nn/Syntax.h"

#include "mlir/IR/Builders.h"
#include "llvm/ADT/StringSwitch.h"

using namespace mlir;

namespace remx::nn {
namespace {

ParseResult parseSum(AsmParser &parser, Expr &result);

ParseResult parseFactor(AsmParser &parser, Expr &result) {
  if (succeeded(parser.parseOptionalMinus())) {
    ParseResult status = parseFactor(parser, result);
    result = -result;
    return status;
  }
  int64_t number = 0;
  if (OptionalParseResult parsed = parser.parseOptionalInteger(number); parsed.has_value()) {
    result = number;
    return *parsed;
  }
  if (succeeded(parser.parseOptionalLParen()))
    return failure(parseSum(parser, result) || parser.parseRParen());
  if (std::string quoted; succeeded(parser.parseOptionalString(&quoted))) {
    result = Expr::symbol(quoted);
    return success();
  }

  StringRef word;
  if (parser.parseKeyword(&word))
    return failure();
  auto function = llvm::StringSwitch<std::optional<Atom::Kind>>(word)
                      .Case("floordiv", Atom::FloorDiv)
                      .Case("min", Atom::Min)
                      .Case("max", Atom::Max)
                      .Default(std::nullopt);
  if (function) {
    Expr lhs;
    Expr rhs;
    if (parser.parseLParen() || parseSum(parser, lhs) || parser.parseComma() ||
        parseSum(parser, rhs) || parser.parseRParen())
      return failure();
    result = apply(*function, lhs, rhs);
    return success();
  }
  unsigned id = 0;
  bool numbered = !word.drop_front().getAsInteger(10, id);
  if (numbered && word[0] == 'i')
    result = Expr::index(id);
  else if (numbered && word[0] == 'v')
    result = Expr::operand(id);
  else
    result = Expr::symbol(word);
  return success();
}

ParseResult parseProduct(AsmParser &parser, Expr &result) {
  if (parseFactor(parser, result))
    return failure();
  for (Expr factor; succeeded(parser.parseOptionalStar()); result *= factor)
    if (parseFactor(parser, factor))
      return failure();
  return success();
}

ParseResult parseSum(AsmParser &parser, Expr &result) {
  if (parseProduct(parser, result))
    return failure();
  while (true) {
    bool subtract = succeeded(parser.parseOptionalMinus());
    if (!subtract && failed(parser.parseOptionalPlus()))
      return success();
    Expr term;
    if (parseProduct(parser, term))
      return failure();
    result += subtract ? -term : term;
  }
}

} // namespace

ParseResult parseExpr(AsmParser &parser, ExprAttr &result) {
  Expr expr;
  if (parseSum(parser, expr))
    return failure();
  result = ExprAttr::get(parser.getContext(), expr);
  return success();
}

void printExpr(AsmPrinter &printer, Operation *, ExprAttr expr) {
  printer << expr.getValue().str();
}

ParseResult parseExprs(AsmParser &parser, ExprsAttr &result) {
  Shape exprs;
  if (parser.parseCommaSeparatedList(AsmParser::Delimiter::Square,
                                     [&] { return parseSum(parser, exprs.emplace_back()); }))
    return failure();
  result = ExprsAttr::get(parser.getContext(), exprs);
  return success();
}

void printExprs(AsmPrinter &printer, Operation *, ExprsAttr exprs) {
  printer << "[";
  llvm::interleaveComma(exprs.getValues(), printer, [&](const Expr &x) { printer << x.str(); });
  printer << "]";
}

ParseResult parseIndexName(AsmParser &parser, IntegerAttr &id) {
  SMLoc location = parser.getCurrentLocation();
  Expr name;
  if (parseFactor(parser, name))
    return failure();
  std::optional<unsigned> index = name.asIndex();
  if (!index)
    return parser.emitError(location, "expected a loop index such as i2");
  id = parser.getBuilder().getI32IntegerAttr(int32_t(*index));
  return success();
}

void printIndexName(AsmPrinter &printer, Operation *, IntegerAttr id) {
  printer << "i" << id.getInt();
}

Attribute ExprAttr::parse(AsmParser &parser, Type) {
  ExprAttr result;
  return parser.parseLess() || parseExpr(parser, result) || parser.parseGreater() ? ExprAttr()
                                                                                  : result;
}

void ExprAttr::print(AsmPrinter &printer) const { printer << "<" << getValue().str() << ">"; }

Attribute ExprsAttr::parse(AsmParser &parser, Type) {
  ExprsAttr result;
  return parser.parseLess() || parseExprs(parser, result) || parser.parseGreater() ? ExprsAttr()
                                                                                   : result;
}

void ExprsAttr::print(AsmPrinter &printer) const {
  printer << "<";
  printExprs(printer, nullptr, *this);
  printer << ">";
}

} // namespace remx::nn

#include "compiler/shapes/Inference.h"

#include "runtime/format/DType.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace remx::shapes {
namespace {

const char *dtypeName(Type element) {
  std::optional<format::DType> type = nn::dtypeOf(element);
  return type ? format::dtypeName(*type) : "an unknown type";
}

/// Of an expression's coefficients, which is its value when every symbol is 1.
double magnitude(const Expr &extent) {
  double sum = 0;
  for (const nn::Term &term : extent.terms())
    sum += std::abs(double(term.coefficient));
  return sum;
}

/// Spells out the conditions that bound a single symbol, which is what a user can act on.
std::string describeBounds(ArrayRef<Expr> conditions) {
  std::string text;
  for (const Expr &condition : conditions) {
    int64_t constant = condition.constantTerm();
    bool isUpper = condition.terms().front().coefficient < 0;
    Expr bounded = isUpper ? constant - condition : condition - constant;
    if (bounded.asAtom() && bounded.asAtom()->isLeaf() && (isUpper || constant < -1))
      text += fmt::format("; {} must be at {} {}", bounded.str(), isUpper ? "most" : "least",
                          isUpper ? constant : -constant);
  }
  return text;
}

} // namespace

Inference::Inference(func::FuncOp function, OpenShapes &open)
    : function(function), open(open), typicalValue(function),
      hints(function->getAttrOfType<DictionaryAttr>(nn::hintsAttrName)),
      current(&function.front().front()), location(function.getLoc()) {
  for (auto op : function.getOps<nn::RequireOp>())
    for (const Expr &condition : op.getConditions())
      facts.assume(condition);
  for (BlockArgument argument : function.getArguments()) {
    location = argument.getLoc();
    currentHasFailed = false;
    if (isa<RankedTensorType>(argument.getType()))
      define(argument, nn::shapeOf(argument), getElementTypeOrSelf(argument));
    else
      fail("an input needs a shape and an element type");
  }
}

void Inference::apply(Operation *op, function_ref<void()> rule) {
  if (!llvm::all_of(op->getOperands(), [&](Value operand) { return tensors.contains(operand); }))
    return;
  current = op;
  location = op->getLoc();
  currentHasFailed = false;
  rule();
  if (currentHasFailed)
    for (Value result : op->getResults())
      tensors.erase(result);
}

void Inference::assignTypes() {
  for (auto &[value, tensor] : tensors)
    if (tensor.shape && llvm::none_of(shape(value), Unknowns::occurIn))
      Value(value).setType(nn::tensorType(shape(value), tensor.element));
}

void Inference::commit() {
  assignTypes();
  OpBuilder builder(function);
  for (const Guard &guard : guards) {
    // A user cannot choose an extent that depends on the data.
    Shape chosen(llvm::make_filter_range(
        guard.conditions, [&](const Expr &condition) { return !dependsOnData(condition); }));
    // The arena is sized at entry, so a guard leaves its loop or branch unless it needs the data.
    bool stays = chosen.size() < guard.conditions.size();
    builder.setInsertionPoint(stays ? guard.before
                                    : function.front().findAncestorOpInBlock(*guard.before));
    builder.create<nn::RequireOp>(guard.location, guard.conditions,
                                  guard.message + describeBounds(chosen));
  }
  for (auto &[operand, shape] : refinements) {
    builder.setInsertionPoint(operand->getOwner());
    operand->set(builder.create<mx::RefineOp>(operand->getOwner()->getLoc(),
                                              nn::tensorType(shape, element(operand->get())),
                                              operand->get()));
  }
  function.setType(builder.getFunctionType(function.getArgumentTypes(),
                                           function.front().getTerminator()->getOperandTypes()));
  if (!hints.empty())
    function->setAttr(nn::hintsAttrName, hints.getDictionary(builder.getContext()));
}

//===-- Tensors
//---------------------------------------------------------------------------------===//

Shape Inference::shape(Value tensor) {
  if (!isRanked(tensor))
    fail("reads a weight whose shape only the parameter file can tell");
  Shape extents = tensors.at(tensor).shape.value_or(Shape());
  for (Expr &extent : extents)
    extent = open.unknowns.resolve(extent);
  return extents;
}

void Inference::define(Value result, Shape shape, Type element) {
  for (Expr &extent : shape)
    extent = facts.simplify(extent);
  Shape conditions = llvm::map_to_vector<4>(shape, [&](const Expr &extent) {
    bool mayBeZero =
        extent == 0 ? function->hasAttr(mx::numpyShapesAttrName) : dependsOnData(extent);
    return mayBeZero ? extent : extent - 1;
  });
  guard(conditions, fmt::format("the shape {} must not be empty", nn::str(shape)));
  checkSize(shape);
  tensors[result] = {std::move(shape), element};
}

void Inference::defineOpen(Value result, std::optional<ArrayRef<int64_t>> declared, Type element) {
  if (declared && !llvm::is_contained(*declared, mx::unknownExtent))
    return define(result, Shape(declared->begin(), declared->end()), element);
  std::optional<Shape> &extents = open.shapes[result];
  if (declared && !extents)
    extents = llvm::map_to_vector<4>(*declared, [&](int64_t extent) {
      return extent == mx::unknownExtent ? open.unknowns.create() : Expr(extent);
    });
  tensors[result] = {extents, element};
  if (extents)
    define(result, shape(result), element);
}

Expr Inference::dataDependentExtent(const Expr &typical) {
  std::string name = "kept";
  for (unsigned number = 1; hints.get(name); ++number)
    name = fmt::format("kept{}", number);
  // A hint of 1 would make it the stretched side of a broadcast.
  int64_t hint = std::max<int64_t>(typicalValue(typical), 2);
  hints.set(name, Builder(function).getI64IntegerAttr(hint));
  dataDependentSymbols.push_back(name);
  return Expr::symbol(name);
}

Expr Inference::countAsExtent(const Expr &count) const {
  return count.isConstant() || dependsOnData(count) ? nn::max(count, 0) : count;
}

bool Inference::dependsOnData(const Expr &extent) const {
  bool depends = false;
  extent.walk([&](const nn::Atom &atom) {
    depends |= llvm::is_contained(dataDependentSymbols, atom.name);
  });
  return depends;
}

/// Attributes have 32 bits, so under these limits no rule's arithmetic overflows.
void Inference::checkSize(const Shape &shape) {
  constexpr double mostExtent = 0x1p32;
  constexpr double mostElements = 0x1p47;
  constexpr size_t mostAxes = 32;
  double elements = 1;
  bool fits = shape.size() <= mostAxes;
  for (const Expr &extent : shape) {
    elements *= magnitude(extent);
    fits &= magnitude(extent) < mostExtent;
  }
  if (!fits || elements > mostElements)
    fail(fmt::format("the shape {} is too large", nn::str(shape)));
}

//===-- Guards
//----------------------------------------------------------------------------------===//

void Inference::fail(const std::string &message) {
  if (std::exchange(currentHasFailed, true))
    return;
  ++failures;
  emitError(location, message);
}

void Inference::guard(ArrayRef<Expr> conditions, const std::string &message) {
  Shape needed;
  for (const Expr &condition : conditions) {
    if (currentHasFailed || Unknowns::occurIn(condition) || facts.proves(condition))
      continue;
    if (facts.proves(-condition - 1))
      return fail(message);
    facts.assume(condition);
    needed.push_back(Facts::normalize(condition));
  }
  if (!needed.empty())
    guards.push_back({current, location, std::move(needed), message});
}

Expr Inference::equate(const Expr &a, const Expr &b, const std::string &message) {
  if (a == b)
    return a;
  open.unknowns.solve(a - b);
  Expr left = open.unknowns.resolve(a);
  Expr right = open.unknowns.resolve(b);
  guard({left - right, right - left}, message);
  return right.isConstant() ? right : left;
}

Expr Inference::divide(const Expr &extent, const Expr &divisor, const std::string &message) {
  require(divisor - 1, message);
  if (std::optional<Expr> exact = nn::exactDiv(extent, divisor))
    return *exact;
  // The remainder is never negative, so one condition makes it zero.
  require(-nn::mod(extent, divisor), message);
  return nn::floorDiv(extent, divisor);
}

void Inference::expect(Value operand, const Shape &expected, const std::string &message) {
  if (!isRanked(operand)) {
    open.shapes[operand] = expected;
    tensors[operand].shape = expected;
  }
  Shape actual = shape(operand);
  if (actual == expected)
    return;
  if (actual.size() != expected.size())
    return fail(message);
  for (auto [a, b] : llvm::zip(actual, expected))
    equate(a, b, message);
  for (OpOperand &use : current->getOpOperands())
    if (use.get() == operand)
      refinements[&use] = expected;
}

void Inference::expectRole(Value operand, const Shape &expected, StringRef role) {
  expect(operand, expected,
         !isRanked(operand) ? ""
                            : fmt::format("an input of shape {} needs a {} of shape {}, not {}",
                                          describe(current->getOperand(0)), role.str(),
                                          nn::str(expected), describe(operand)));
}

//===-- Checks
//----------------------------------------------------------------------------------===//

bool Inference::checkRank(Value tensor, size_t least, size_t most) {
  size_t rank = shape(tensor).size();
  if (rank >= least && rank <= most)
    return true;
  std::string wanted = std::to_string(least);
  if (most != least)
    wanted += most == anyRank ? " or more" : fmt::format(" to {}", most);
  fail(fmt::format("needs an input of rank {}, not one of shape {}", wanted, describe(tensor)));
  return false;
}

std::optional<size_t> Inference::checkAxis(int64_t axis, size_t rank) {
  if (mx::wrapAxis(axis, rank) < rank)
    return mx::wrapAxis(axis, rank);
  fail(fmt::format("axis {} is out of range for an input of shape {}", axis,
                   describe(current->getOperand(0))));
  return std::nullopt;
}

bool Inference::checkAxes(ArrayRef<int64_t> axes, size_t rank) {
  llvm::SmallDenseSet<size_t> seen;
  for (int64_t axis : axes) {
    std::optional<size_t> wrapped = checkAxis(axis, rank);
    if (!wrapped || !seen.insert(*wrapped).second) {
      fail(fmt::format("the axes ({}) name an axis twice", fmt::join(axes, ", ")));
      return false;
    }
  }
  return true;
}

void Inference::checkFloat(Value tensor) {
  if (!isa<FloatType>(element(tensor)))
    fail(
        fmt::format("needs an input of a floating-point type, not {}", dtypeName(element(tensor))));
}

Type Inference::checkFactors(Value input, Value weight, bool isInteger) {
  if (!isInteger) {
    checkFloat(input);
    return element(input);
  }
  if (!element(input).isInteger(8) || !element(weight).isSignlessInteger(8))
    fail(fmt::format("needs an input of int8 or uint8 and a weight of int8, not {} and {}",
                     dtypeName(element(input)), dtypeName(element(weight))));
  return IntegerType::get(input.getContext(), 32);
}

std::optional<Shape> Inference::checkImages(Value tensor) {
  if (!checkRank(tensor, 4))
    return std::nullopt;
  checkFloat(tensor);
  Shape extents = shape(tensor);
  guard({extents[2] - 1, extents[3] - 1}, "cannot read from an empty image");
  return extents;
}

Type Inference::commonElement(ValueRange operands) {
  Type common = element(operands.front());
  for (Value operand : operands)
    if (element(operand) != common)
      fail(fmt::format("needs inputs of one type, not {} and {}", dtypeName(common),
                       dtypeName(element(operand))));
  return common;
}

Shape Inference::commonShape(ValueRange operands) {
  Value first = isRanked(operands.front()) ? operands.front() : operands.back();
  Shape common = shape(first);
  for (Value operand : operands) {
    if (!isRanked(operand))
      expect(operand, common, "");
    Shape own = shape(operand);
    if (own == common)
      continue;
    std::string message =
        fmt::format("needs inputs of one shape, not {} and {}", describe(first), nn::str(own));
    if (own.size() != common.size())
      fail(message);
    for (auto [a, b] : llvm::zip(common, own))
      a = equate(a, b, message);
  }
  return common;
}

//===-- Broadcasting
//----------------------------------------------------------------------------===//

bool Inference::isTypicallyOne(const Expr &extent) const {
  return !Unknowns::occurIn(extent) && typicalValue(extent) == 1 && !facts.proves(extent - 2);
}

Expr Inference::wider(const Expr &a, const Expr &b) const {
  return a == 1 || (!isTypicallyOne(b) && (isTypicallyOne(a) || b.isConstant())) ? b : a;
}

Shape Inference::broadcast(ValueRange operands, size_t kept) {
  auto shapes = llvm::map_to_vector(operands, [&](Value operand) { return shape(operand); });
  Shape target;
  for (ArrayRef<Expr> whole : shapes) {
    ArrayRef<Expr> own = whole.drop_back(kept);
    if (own.size() > target.size())
      target.insert(target.begin(), own.size() - target.size(), 1);
    for (auto [best, extent] : llvm::zip(llvm::reverse(target), llvm::reverse(own)))
      best = wider(best, extent);
  }
  std::string message = fmt::format("cannot broadcast the shapes {} together",
                                    fmt::join(llvm::map_to_vector(shapes, nn::str), " and "));
  for (auto [operand, own] : llvm::zip(operands, shapes))
    stretch(operand, ArrayRef(target).take_back(own.size() - kept), message);
  return target;
}

void Inference::stretch(Value operand, ArrayRef<Expr> target, const std::string &message) {
  Shape refined = shape(operand);
  for (auto [own, wanted] : llvm::zip(refined, target)) {
    if (own == 1 || (isTypicallyOne(own) && !isTypicallyOne(wanted)))
      own = 1;
    else
      equate(own, wanted, message);
  }
  expect(operand, refined, message);
}

} // namespace remx::shapes

#include "compiler/codegen/Lanes.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace remx::codegen {
namespace {

/// Up to this stride, one wide access and a shuffle beat an access for each lane.
constexpr int64_t maxShuffledStride = 4;

bool isVector(Value value) { return isa<VectorType>(value.getType()); }

unsigned alignmentOf(const Array &array) { return array.element.getIntOrFloatBitWidth() / 8; }

/// Booleans are stored as bytes.
Array asStored(const Array &array) {
  Type byte = IntegerType::get(array.element.getContext(), 8);
  return {array.base, array.element.isInteger(1) ? byte : array.element, {}, array.isAligned};
}

Type withElement(Value like, Type element) {
  return isVector(like) ? cast<VectorType>(like.getType()).clone(element) : element;
}

} // namespace

Type Lanes::typeOf(Type element) const {
  return variable ? VectorType::get(count, element) : element;
}

Value Lanes::spread(Value value) const {
  return !variable || isVector(value)
             ? value
             : emitter->make<vector::BroadcastOp>(typeOf(value.getType()), value);
}

Value Lanes::iota(Type element) const {
  auto numbers = llvm::map_to_vector(
      llvm::seq(count), [&](int64_t lane) { return APInt(element.getIntOrFloatBitWidth(), lane); });
  return emitter->make<arith::ConstantOp>(
      DenseElementsAttr::get(cast<ShapedType>(typeOf(element)), numbers));
}

Lanes Lanes::whereNumber(arith::CmpIPredicate predicate, const Expr &bound) const {
  Type i32 = emitter->builder.getI32Type();
  Value limit = emitter->make<arith::TruncIOp>(i32, emitter->eval(bound));
  return where(emitter->make<arith::CmpIOp>(predicate, iota(i32), spread(limit)));
}

Lanes Lanes::upTo(const Expr &remaining) const {
  if (emitter->ranges.provesNonNegative(remaining - count))
    return *this;
  Lanes narrowed = whereNumber(arith::CmpIPredicate::slt, nn::min(remaining, count));
  if (!active)
    narrowed.limit = remaining;
  return narrowed;
}

Lanes Lanes::from(const Expr &first) const {
  if (emitter->ranges.provesNonNegative(-first))
    return *this;
  return whereNumber(arith::CmpIPredicate::sge, nn::max(first, 0));
}

Lanes Lanes::where(Value condition) const {
  if (!condition)
    return *this;
  Lanes narrowed = masked();
  narrowed.active =
      active ? emitter->make<arith::AndIOp>(active, spread(condition)) : spread(condition);
  return narrowed;
}

Lanes Lanes::masked() const {
  Lanes same = *this;
  same.limit.reset();
  return same;
}

/// Before AVX-512, a masked access to narrow integers takes a branch for each lane.
bool Lanes::avoidsMask(const Array &array, const Expr &offset, bool isSlow) const {
  isSlow |= array.element.isInteger() && alignmentOf(array) < 4;
  return isSlow && limit && limit->asConstant().value_or(1) > 0 &&
         offset.strideOf(index().value_or(0)) == Expr(1);
}

unsigned Lanes::alignmentAt(const Array &array, const Expr &offset) const {
  bool isWhole =
      array.isAligned && variable && nn::exactDiv(offset.replaceIndex(*variable, 0), count);
  return alignmentOf(array) * (isWhole ? count : 1);
}

Value Lanes::maskOrAll() const {
  return active ? active : emitter->constant(1, typeOf(emitter->builder.getI1Type()));
}

Value Lanes::spaceOut(Value vector, int64_t step) const {
  if (step == 1)
    return vector;
  auto places = llvm::map_to_vector(llvm::seq(count * step),
                                    [&](int64_t k) { return k % step ? count : k / step; });
  return emitter->make<vector::ShuffleOp>(vector, emitter->constant(0, vector.getType()), places);
}

Value Lanes::eval(const Expr &expr, ValueRange operands) const {
  Expr uniform;
  Value sum;
  for (const nn::Term &term : expr.terms()) {
    Expr scale = term.coefficient;
    Value product;
    for (const nn::AtomRef &atom : term.factors) {
      bool usesOperand = false;
      Expr(atom).walk([&](const nn::Atom &x) { usesOperand |= x.kind == nn::Atom::Operand; });
      if (!usesOperand && !varies(Expr(atom))) {
        scale *= Expr(atom);
        continue;
      }
      Value factor;
      if (atom->kind == nn::Atom::Operand) {
        factor = spread(operands[atom->id]);
      } else if (atom->kind == nn::Atom::Index) {
        Value start = spread(emitter->eval(Expr(atom)));
        factor = emitter->make<arith::AddIOp>(start, iota(emitter->builder.getI64Type()));
      } else {
        Value lhs = spread(eval(atom->lhs, operands));
        factor = emitter->apply(*atom, lhs, spread(eval(atom->rhs, operands)));
      }
      product = product ? emitter->make<arith::MulIOp>(product, factor) : factor;
    }
    if (!product) {
      uniform += scale;
      continue;
    }
    product = emitter->make<arith::MulIOp>(product, spread(emitter->eval(scale)));
    sum = sum ? emitter->make<arith::AddIOp>(sum, product) : product;
  }
  Value rest = emitter->eval(uniform);
  return sum ? emitter->make<arith::AddIOp>(sum, spread(rest)) : rest;
}

Value Lanes::addresses(const Array &array, const Expr &offset, ValueRange operands) const {
  Value offsets = spread(eval(offset, operands));
  return emitter->make<LLVM::GEPOp>(typeOf(array.base.getType()), array.element, array.base,
                                    ValueRange{offsets});
}

Value Lanes::load(const Array &array, const Expr &offset, ValueRange operands) const {
  // An operand that is the same in every lane is an ordinary variable.
  Expr resolved = offset.replace([&](const nn::Atom &atom) -> std::optional<Expr> {
    if (atom.kind == nn::Atom::Operand && !isVector(operands[atom.id]))
      return emitter->let(operands[atom.id]);
    return std::nullopt;
  });
  Value value = loadStored(asStored(array), resolved, operands);
  if (!array.element.isInteger(1))
    return value;
  return emitter->make<arith::CmpIOp>(arith::CmpIPredicate::ne, value,
                                      emitter->constant(0, value.getType()));
}

Value Lanes::loadStored(const Array &array, const Expr &offset, ValueRange operands) const {
  bool gathers = llvm::any_of(operands, isVector);
  if (!gathers && !varies(offset))
    return emitter->make<LLVM::LoadOp>(
        array.element, emitter->advance(array.base, array.element, offset), alignmentOf(array));

  Type type = typeOf(array.element);
  if (!gathers && avoidsMask(array, offset)) {
    if (std::optional<int64_t> on = limit.value_or(0).asConstant()) {
      Value part = only(*on).loadStored(array, offset, operands);
      auto picks =
          llvm::map_to_vector(llvm::seq(count), [&](int64_t k) { return std::min(k, *on); });
      return emitter->make<vector::ShuffleOp>(part, emitter->constant(0, part.getType()), picks);
    }
    return emitter->choose(
        emitter->test(limit.value_or(0) - count), type,
        [&] { return Values{only(count).loadStored(array, offset, operands)}; },
        [&] { return Values{masked().loadStored(array, offset, operands)}; })[0];
  }
  std::optional<Expr> stride = gathers ? std::nullopt : offset.strideOf(index().value_or(0));
  if (stride && !active)
    return loadStrided(array, offset, *stride);
  if (int64_t step = stride.value_or(0).asConstant().value_or(0);
      step >= 1 && step <= maxShuffledStride) {
    Type wide = VectorType::get(count * step, array.element);
    Value span = emitter->make<LLVM::MaskedLoadOp>(
        wide, emitter->advance(array.base, array.element, offset), spaceOut(active, step),
        emitter->constant(0, wide), emitter->builder.getI32IntegerAttr(int32_t(alignmentOf(array))),
        UnitAttr());
    auto picks = llvm::map_to_vector(llvm::seq(count), [&](int64_t k) { return k * step; });
    return step == 1 ? span : emitter->make<vector::ShuffleOp>(span, span, picks);
  }
  Value zeros = emitter->constant(0, type);
  Value pointers = addresses(array, offset, operands);
  return emitter->make<LLVM::masked_gather>(type, pointers, maskOrAll(), zeros, alignmentOf(array));
}

Value Lanes::loadStrided(const Array &array, const Expr &offset, const Expr &stride) const {
  auto loadAt = [&](Type type, const Expr &at) {
    return emitter->make<LLVM::LoadOp>(type, emitter->advance(array.base, array.element, at),
                                       alignmentOf(array));
  };
  Type type = typeOf(array.element);
  if (stride == 1)
    return emitter->make<LLVM::LoadOp>(type, emitter->advance(array.base, array.element, offset),
                                       alignmentAt(array, offset));
  if (int64_t step = stride.constantTerm(); stride == step && std::abs(step) <= maxShuffledStride) {
    int64_t lowest = std::min<int64_t>(0, step * (count - 1));
    Value span =
        loadAt(VectorType::get(std::abs(step) * (count - 1) + 1, array.element), offset + lowest);
    auto picks =
        llvm::map_to_vector(llvm::seq(count), [&](int64_t k) { return k * step - lowest; });
    return emitter->make<vector::ShuffleOp>(span, span, picks);
  }
  // Separate loads are faster than a gather instruction on every current x86 core.
  Values elements;
  for (int64_t lane = 0; lane < count; ++lane)
    elements.push_back(loadAt(array.element, offset + stride * lane));
  return emitter->make<vector::FromElementsOp>(type, elements);
}

void Lanes::storeInPieces(Value value, const Array &array, const Expr &offset) const {
  Value bits = emitter->eval(nn::max(limit.value_or(0), 0));
  Value address = emitter->advance(array.base, array.element, offset);
  for (int64_t size = int64_t(llvm::PowerOf2Ceil(count)) / 2; size > 0; size /= 2) {
    auto piece = [&](int64_t first) {
      auto picks = llvm::to_vector(llvm::seq(first, first + size));
      return emitter->make<vector::ShuffleOp>(value, value, picks);
    };
    Value bit = emitter->make<arith::AndIOp>(bits, emitter->eval(size));
    Value isDue = emitter->make<arith::CmpIOp>(arith::CmpIPredicate::ne, bit, emitter->eval(0));
    Value low = piece(0), high = piece(size);
    emitter->when(
        isDue, [&] { emitter->builder.create<LLVM::StoreOp>(low, address, alignmentOf(array)); });
    value = emitter->make<arith::SelectOp>(isDue, high, low);
    address = emitter->make<arith::SelectOp>(isDue, emitter->advance(address, array.element, size),
                                             address);
  }
}

void Lanes::store(Value value, const Array &target, const Expr &offset) const {
  Array array = asStored(target);
  value = spread(value);
  if (target.element.isInteger(1))
    value = emitter->make<arith::ExtUIOp>(withElement(value, array.element), value);
  if (avoidsMask(array, offset, emitter->hasSlowMaskedStores)) {
    if (std::optional<int64_t> on = limit.value_or(0).asConstant())
      return only(*on).store(
          emitter->make<vector::ShuffleOp>(value, value, llvm::to_vector(llvm::seq(*on))), array,
          offset);
    return emitter->when(
        emitter->test(limit.value_or(0) - count), [&] { only(count).store(value, array, offset); },
        [&] { storeInPieces(value, array, offset); });
  }
  ImplicitLocOpBuilder &builder = emitter->builder;
  auto address = [&] { return emitter->advance(array.base, array.element, offset); };

  std::optional<Expr> stride = variable ? offset.strideOf(*variable) : Expr(1);
  int64_t step = stride && stride->isConstant() ? stride->constantTerm() : 0;
  if (step == 1 && !active) {
    builder.create<LLVM::StoreOp>(value, address(), alignmentAt(array, offset));
  } else if (step == 1) {
    builder.create<LLVM::MaskedStoreOp>(value, address(), active, alignmentOf(array));
  } else if (step > 1 && step <= maxShuffledStride) {
    Value wide = spaceOut(value, step);
    Value mask = spaceOut(maskOrAll(), step);
    builder.create<LLVM::MaskedStoreOp>(wide, address(), mask, alignmentOf(array));
  } else {
    Value pointers = addresses(array, offset, {});
    builder.create<LLVM::masked_scatter>(value, pointers, maskOrAll(), alignmentOf(array));
  }
}

Values forEachVector(Emitter &emitter, const Expr &variable, const Expr &extent, int64_t width,
                     const Expr &first, const Expr &last, const Values &carried,
                     llvm::function_ref<Values(const Lanes &, const Values &)> body) {
  Lanes lanes(emitter, variable, width);
  Expr full = nn::floorDiv(extent, width);
  Expr rest = extent - full * width;
  bool toTheEnd = last == nn::ceilDiv(extent, width);
  Values values = carried;
  if (full != 0) {
    Expr stop = rest == 0 ? last : toTheEnd ? full : nn::min(last, full);
    values = emitter.loop(variable, first * width, stop * width, width, carried,
                          [&](const Values &current) { return body(lanes, current); });
  }
  if (rest == 0)
    return values;
  auto finish = [&] {
    Values results;
    emitter.with(variable, full * width, [&] { results = body(lanes.upTo(rest), values); });
    return results;
  };
  return emitter.choose(emitter.test(last - full - 1), ValueRange(values).getTypes(), finish,
                        [&] { return values; });
}

void forEachVector(Emitter &emitter, const Expr &extent, int64_t width,
                   llvm::function_ref<void(const Expr &, const Lanes &)> body) {
  Expr variable = emitter.declare();
  forEachVector(emitter, variable, extent, width, 0, nn::ceilDiv(extent, width), {},
                [&](const Lanes &lanes, const Values &) {
                  body(variable, lanes);
                  return Values();
                });
}

} // namespace remx::codegen

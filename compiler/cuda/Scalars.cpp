#include "compiler/cuda/Scalars.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/EmitC/IR/EmitC.h"
#include "mlir/Dialect/LLVMIR/LLVMTypes.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/TypeSwitch.h"

#include <fmt/format.h>

using namespace mlir;

namespace remx::cuda {

Type cppTypeOf(Type type) {
  MLIRContext *context = type.getContext();
  type = getElementTypeOrSelf(type);
  if (isa<LLVM::LLVMPointerType>(type))
    return emitc::OpaqueType::get(context, "Pointer");
  if (type.isF16() || type.isBF16())
    return emitc::OpaqueType::get(context, type.isF16() ? "Half" : "BFloat");
  if (isa<FloatType>(type) || type.isInteger(1))
    return type;
  return IntegerType::get(context, type.isIndex() ? 32 : type.getIntOrFloatBitWidth(),
                          IntegerType::Unsigned);
}

static std::string spell(TypedAttr value) {
  unsigned width = value.getType().getIntOrFloatBitWidth();
  if (auto integer = dyn_cast<IntegerAttr>(value)) {
    int64_t number = integer.getValue().getSExtValue();
    return width == 1    ? fmt::format("{}", number != 0)
           : width >= 32 ? fmt::format("{}{}", number, width == 32 ? "u" : "ull")
                         : fmt::format("uint{}_t({})", width, number);
  }
  APFloat real = cast<FloatAttr>(value).getValue();
  uint64_t bits = real.bitcastToAPInt().getZExtValue();
  if (width == 16)
    return fmt::format("{}{{{:#x}}}", value.getType().isF16() ? "Half" : "BFloat", bits);
  if (!real.isFinite())
    return fmt::format("arith::bitcast<{}>(uint{}_t({:#x}))", width == 32 ? "float" : "double",
                       width, bits);
  std::string digits = width == 32 ? fmt::format("{:#}f", real.convertToFloat())
                                   : fmt::format("{:#}", real.convertToDouble());
  return real.isNegative() ? "(" + digits + ")" : digits;
}

Value Scalars::literal(TypedAttr value) {
  return builder.create<emitc::LiteralOp>(cppTypeOf(value.getType()), spell(value));
}

Value Scalars::call(Type result, const Twine &function, ValueRange arguments,
                    Type templateArgument) {
  auto op = builder.create<emitc::CallOpaqueOp>(
      result ? TypeRange(result) : TypeRange(), function.str(), arguments, ArrayAttr(),
      templateArgument ? builder.getTypeArrayAttr(templateArgument) : ArrayAttr());
  return result ? op.getResult(0) : Value();
}

Value Scalars::compare(StringRef predicate, ValueRange operands) {
  using enum emitc::CmpPredicate;
  bool isInteger = isa<IntegerType>(operands[0].getType());
  auto plain = llvm::StringSwitch<std::optional<emitc::CmpPredicate>>(predicate)
                   .Cases("eq", "oeq", eq)
                   .Cases("ne", "une", ne)
                   .Case(isInteger ? StringLiteral("ult") : StringLiteral("olt"), lt)
                   .Case(isInteger ? StringLiteral("ule") : StringLiteral("ole"), le)
                   .Case(isInteger ? StringLiteral("ugt") : StringLiteral("ogt"), gt)
                   .Case(isInteger ? StringLiteral("uge") : StringLiteral("oge"), ge)
                   .Default(std::nullopt);
  return plain ? builder.create<emitc::CmpOp>(builder.getI1Type(), *plain, operands[0], operands[1])
               : call(builder.getI1Type(), "arith::" + predicate, operands);
}

Value Scalars::apply(Operation *op, ValueRange operands) {
  Type type = cppTypeOf(op->getResult(0).getType());
  auto as = [&]<typename Op>() {
    return [&](Operation *) -> Value { return builder.create<Op>(type, operands); };
  };
  // The prelude names its functions after the ops.
  std::string function =
      (op->getName().getDialectNamespace() + "::" + op->getName().stripDialect()).str();
  using namespace arith;
  return llvm::TypeSwitch<Operation *, Value>(op)
      .Case<AddIOp, AddFOp>(as.operator()<emitc::AddOp>())
      .Case<SubIOp, SubFOp>(as.operator()<emitc::SubOp>())
      .Case<MulIOp, MulFOp>(as.operator()<emitc::MulOp>())
      .Case<DivUIOp, DivFOp>(as.operator()<emitc::DivOp>())
      .Case<RemUIOp>(as.operator()<emitc::RemOp>())
      .Case<NegFOp>(as.operator()<emitc::UnaryMinusOp>())
      .Case<AndIOp>(as.operator()<emitc::BitwiseAndOp>())
      .Case<OrIOp>(as.operator()<emitc::BitwiseOrOp>())
      .Case<XOrIOp>(as.operator()<emitc::BitwiseXorOp>())
      .Case<ShLIOp>(as.operator()<emitc::BitwiseLeftShiftOp>())
      .Case<ShRUIOp>(as.operator()<emitc::BitwiseRightShiftOp>())
      .Case<SelectOp>(as.operator()<emitc::ConditionalOp>())
      .Case<ExtUIOp, IndexCastUIOp>(as.operator()<emitc::CastOp>())
      .Case<CmpIOp, CmpFOp>(
          [&](auto typed) { return compare(stringifyEnum(typed.getPredicate()), operands); })
      .Case<BitcastOp, ExtSIOp, TruncIOp, ExtFOp, TruncFOp, SIToFPOp, UIToFPOp, FPToSIOp, FPToUIOp>(
          [&](Operation *) { return call(type, function, operands, type); })
      .Case<DivSIOp, RemSIOp, ShRSIOp, MaxSIOp, MinSIOp, MaxUIOp, MinUIOp, MaximumFOp, MinimumFOp,
            MaxNumFOp, MinNumFOp, math::AbsFOp, math::AbsIOp, math::CeilOp, math::CopySignOp,
            math::CountTrailingZerosOp, math::FloorOp, math::FmaOp, math::RoundOp,
            math::RoundEvenOp, math::SqrtOp, math::TruncOp>(
          [&](Operation *) { return call(type, function, operands); })
      .Default([](Operation *) { return Value(); });
}

} // namespace remx::cuda

#include "frontends/mxnet/Call.h"

#include "frontends/mxnet/Wording.h"
#include "runtime/format/DType.h"

#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;

namespace remx::mxnet {
namespace {

/// Annotations, training settings and tuning knobs, on any operator.
bool isInert(StringRef key) {
  static constexpr StringLiteral scoped[] = {"ctx_group",       "lr_mult",      "wd_mult",
                                             "force_mirroring", "mirror_stage", "profiler_scope"};
  static constexpr StringLiteral whole[] = {"ctx", "workspace", "num_args"};
  return (key.starts_with("__") && key.ends_with("__")) || key.starts_with("cudnn_") ||
         key.starts_with("cublas_") || llvm::is_contained(whole, key) ||
         llvm::any_of(scoped, [&](StringRef x) { return key.starts_with(x) || key.ends_with(x); });
}

std::optional<std::optional<int64_t>> parseBound(StringRef text) {
  std::optional<int64_t> value = parseInteger(text);
  if (!value && text != "None")
    return std::nullopt;
  return {value};
}

} // namespace

Value Call::input(size_t position) {
  inputsTaken = std::max(inputsTaken, position + 1);
  return position < values.size() ? values[position] : standIn;
}

ValueRange Call::inputs() {
  inputsTaken = std::max<size_t>(values.size(), 1);
  return values.empty() ? ValueRange(standIn) : values;
}

std::optional<StringRef> Call::text(StringRef key) {
  read.insert(key);
  std::optional<StringRef> found = node.find(key);
  return found && found->equals_insensitive("None") ? std::nullopt : found;
}

template <typename T, typename Parse>
T Call::get(StringRef key, const std::optional<T> &otherwise, const char *kind, Parse parse) {
  if (std::optional<StringRef> found = text(key)) {
    if (std::optional<T> value = parse(*found))
      return *value;
    refuse(fmt::format("attribute '{}' must be {}, not '{}'", key.str(), kind, found->str()));
  } else if (!otherwise) {
    refuse(fmt::format("attribute '{}' is missing", key.str()));
  }
  return otherwise.value_or(T());
}

bool Call::flag(StringRef key, bool otherwise) {
  return get<bool>(key, otherwise, "True or False", parseFlag);
}

int64_t Call::integer(StringRef key, std::optional<int64_t> otherwise) {
  return get(key, otherwise, "a 32-bit integer", parseInteger);
}

double Call::real(StringRef key, std::optional<double> otherwise) {
  return get(key, otherwise, "a number", parseReal);
}

double Call::single(StringRef key, std::optional<double> otherwise) {
  return float(real(key, otherwise));
}

Ints Call::tuple(StringRef key, const std::optional<Ints> &otherwise) {
  return get(key, otherwise, "a tuple of 32-bit integers",
             [](StringRef found) { return parseTuple(found, parseInteger); });
}

Ints Call::tupleOr(StringRef key, size_t count, int64_t value) {
  Ints found = tuple(key, Ints());
  return found.empty() ? Ints(count, value) : found;
}

SmallVector<double, 4> Call::reals(StringRef key, double otherwise) {
  return get<SmallVector<double, 4>>(key, {{otherwise}}, "a tuple of numbers",
                                     [](StringRef found) { return parseTuple(found, parseReal); });
}

SmallVector<std::optional<int64_t>, 4> Call::bounds(StringRef key) {
  using Bounds = SmallVector<std::optional<int64_t>, 4>;
  return get<Bounds>(key, Bounds(), "a tuple of 32-bit integers or None",
                     [](StringRef found) { return parseTuple(found, parseBound); });
}

Type Call::dtype(Type otherwise, StringRef key) {
  auto parse = [&](StringRef found) -> std::optional<Type> {
    // `_zeros_without_dtype` gives a type flag, and -1 for none.
    std::optional<int64_t> flag = parseInteger(found);
    if (flag == -1)
      return otherwise;
    if (auto type = flag ? format::dtypeFromFlag(*flag) : format::dtypeFromName(found))
      return nn::elementTypeFor(*type, builder.getContext());
    return std::nullopt;
  };
  Type type = get(key, otherwise ? std::optional(otherwise) : std::nullopt,
                  "an element type such as float32", parse);
  return type ? type : builder.getF32Type();
}

IntegerAttr Call::optionalInteger(StringRef key) {
  return has(key) ? builder.getI64IntegerAttr(integer(key)) : nullptr;
}

DenseI64ArrayAttr Call::optionalTuple(StringRef key) {
  return has(key) ? builder.getDenseI64ArrayAttr(tuple(key)) : nullptr;
}

size_t Call::choose(StringRef key, ArrayRef<std::string> names, const char *otherwise) {
  auto parse = [&](StringRef found) -> std::optional<size_t> {
    const std::string *name = llvm::find(names, found);
    return name == names.end() ? std::nullopt : std::optional(name - names.begin());
  };
  return get(key, otherwise ? parse(otherwise) : std::nullopt, listNames(names, "or").c_str(),
             parse);
}

void Call::demand(StringRef key, bool canHonour) {
  if (!canHonour)
    refuse(fmt::format("attribute '{}' = {} is not supported", key.str(),
                       node.find(key).value_or("None").str()));
}

Value Call::binary(mx::BinaryKind kind, Value lhs, Value rhs) {
  return make<mx::BinaryOp>(kind, lhs, rhs, /*broadcast=*/false, /*numpy=*/false);
}

Value Call::number(double value) { return make<mx::FillOp>(value, Ints(), builder.getF64Type()); }

Value Call::numbers(ArrayRef<double> values) {
  auto parts = llvm::map_to_vector(
      values, [&](double value) { return make<mx::FillOp>(value, Ints{1}, builder.getF64Type()); });
  return make<mx::ConcatOp>(parts, 0);
}

Value Call::sum(ValueRange terms) {
  Value total = terms.front();
  for (Value term : terms.drop_front())
    total = binary(mx::BinaryKind::Add, total, term);
  return total;
}

Value Call::scale(Value tensor, double factor) {
  return factor == 1 ? tensor : make<mx::ScalarOp>(mx::BinaryKind::Mul, tensor, factor);
}

Value Call::reshape(Value tensor, const Ints &codes) { return make<mx::ReshapeOp>(tensor, codes); }

Value Call::transpose(Value tensor, const Ints &axes) {
  return make<mx::TransposeOp>(tensor, axes);
}

Value Call::slice(Value tensor, int64_t axis, int64_t begin, std::optional<int64_t> end) {
  return make<mx::SliceOp>(tensor, axis, builder.getI64IntegerAttr(begin),
                           end ? builder.getI64IntegerAttr(*end) : nullptr, /*step=*/1,
                           /*strict=*/true);
}

Value Call::castIfAsked(Value tensor) {
  return has("dtype") ? make<mx::CastOp>(tensor, dtype({})) : tensor;
}

Value Call::inLayout(function_ref<Value(function_ref<Value(Value)>)> body) {
  auto channelAxis = choice<int64_t>(
      "layout", {{"NCW", 1}, {"NCHW", 1}, {"NCDHW", 1}, {"NWC", 2}, {"NHWC", 3}, {"NDHWC", 4}},
      "NCHW");
  if (channelAxis == 1)
    return body([](Value tensor) { return tensor; });
  Ints there{0, channelAxis};
  Ints back{0};
  for (int64_t axis = 1; axis < channelAxis; ++axis) {
    there.push_back(axis);
    back.push_back(axis + 1);
  }
  back.push_back(1);
  return transpose(body([&](Value tensor) { return transpose(tensor, there); }), back);
}

Outputs Call::importWith(ValueRange inputs, const ImportFn &import) {
  llvm::SaveAndRestore ownValues(values, inputs);
  llvm::SaveAndRestore ownCount(inputsTaken);
  return import(*this);
}

std::vector<std::string> Call::finish() {
  for (const auto &[key, value] : node.attributes)
    if (!read.contains(key) && !isInert(key))
      refuse(fmt::format("attribute '{}' is unknown", key));
  if (inputsTaken != values.size())
    refuse(fmt::format("takes {} input{}, but has {}", inputsTaken, inputsTaken == 1 ? "" : "s",
                       values.size()));
  problems.erase(llvm::unique(problems), problems.end());
  return std::move(problems);
}

} // namespace remx::mxnet

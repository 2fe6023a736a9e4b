#include "frontends/mxnet/Import.h"

#include "dialects/mx/Ops.h"
#include "dialects/nn/SparseInputs.h"
#include "frontends/mxnet/Translate.h"
#include "frontends/mxnet/Variables.h"
#include "frontends/mxnet/Wording.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

using namespace mlir;

namespace remx::mxnet {
namespace {

/// Of the symbols that count a sparse input's entries. No name from a user has a space.
constexpr const char *entriesPrefix = "entries ";

/// A weight whose data is not at hand.
Value declareWeight(ImplicitLocOpBuilder &builder, const Graph &graph, const Node &variable) {
  MLIRContext *context = builder.getContext();
  std::optional<Ints> shape = declaredShape(graph, variable);
  return builder.create<mx::WeightOp>(
      mx::UnknownType::get(context), variable.name,
      shape ? builder.getDenseI64ArrayAttr(*shape) : nullptr,
      nn::elementTypeFor(declaredType(variable).value_or(format::DType::F32), context));
}

Value storeWeight(ImplicitLocOpBuilder &builder, StringRef name, const arrays::Array &array) {
  MLIRContext *context = builder.getContext();
  return builder.create<nn::ConstantOp>(
      RankedTensorType::get(array.shape, nn::elementTypeFor(array.type, context)),
      nn::weightsOf(context).add(name, array.data));
}

/// The inputs, each with the shape and type that it will have.
llvm::Expected<std::vector<Input>> resolveInputs(const Graph &graph, const ImportOptions &options) {
  auto declared = llvm::to_vector_of<std::string>(llvm::make_first_range(options.shapes));
  for (const auto &[name, type] : options.types)
    if (!options.shapes.contains(name))
      declared.push_back(name);
  llvm::Expected<std::vector<Input>> inputs = findInputs(graph, options.params, declared);
  if (!inputs)
    return inputs;
  std::vector<std::string> shapeless;
  for (Input &input : *inputs) {
    if (auto given = options.shapes.find(input.name); given != options.shapes.end())
      input.shape = given->second;
    if (auto given = options.types.find(input.name); given != options.types.end())
      input.type = given->second;
    if (!input.shape)
      shapeless.push_back(input.name);
    else if (options.sparse.contains(input.name) && input.shape->size() != 2)
      return makeError("{}: input '{}' is sparse, so it must be a matrix, but has the shape {}",
                       graph.fileName, input.name, nn::str(*input.shape));
  }
  if (!shapeless.empty())
    return makeError("{}: the graph does not say what shape {} {}; give it, as in {}=1,3,224,224",
                     graph.fileName, listNames(shapeless), shapeless.size() == 1 ? "has" : "have",
                     shapeless.front());
  return inputs;
}

/// Adds the vectors that hold a sparse input to `inputs`.
void addVectors(std::vector<Input> &inputs, size_t position) {
  Input matrix = inputs[position];
  nn::Shape entries{nn::Expr::symbol(entriesPrefix + std::to_string(position))};
  inputs.push_back({matrix.name + " values", matrix.type, entries});
  inputs.push_back({matrix.name + " columns", format::DType::I64, entries});
  inputs.push_back(
      {matrix.name + " row starts", format::DType::I64, nn::Shape{matrix.shape->front() + 1}});
}

/// Adds an argument for each input and then for the vectors of the `sparse` ones, which become
/// inputs too. Returns what each input's name stands for.
llvm::StringMap<Value> addArguments(ImplicitLocOpBuilder &builder, std::vector<Input> &inputs,
                                    const std::set<std::string> &sparse) {
  MLIRContext *context = builder.getContext();
  Block *body = builder.getBlock();
  size_t count = inputs.size();
  SmallVector<int64_t> positions;
  for (size_t position = 0; position < count; ++position) {
    if (sparse.contains(inputs[position].name)) {
      positions.push_back(int64_t(position));
      addVectors(inputs, position);
    }
  }
  for (const Input &input : inputs)
    body->addArgument(nn::tensorType(*input.shape, nn::elementTypeFor(input.type, context)),
                      locate(context, input.name, "input"));

  llvm::StringMap<Value> values;
  for (auto [input, argument] : llvm::zip(ArrayRef(inputs).take_front(count), body->getArguments()))
    values[input.name] = argument;
  for (auto [number, position] : llvm::enumerate(positions)) {
    Value &matrix = values[inputs[position].name];
    ValueRange vectors = body->getArguments().slice(count + number * nn::vectorsPerSparseInput,
                                                    nn::vectorsPerSparseInput);
    matrix = OpBuilder(builder).create<mx::CsrOp>(matrix.getLoc(), matrix.getType(), vectors);
  }
  if (!positions.empty())
    body->getParentOp()->getParentOp()->setAttr(nn::sparseInputsAttrName,
                                                builder.getDenseI64ArrayAttr(positions));
  return values;
}

DictionaryAttr makeHints(Builder &builder, ArrayRef<Input> inputs,
                         const std::map<std::string, int64_t> &given) {
  constexpr int64_t typicalBatch = 1;
  constexpr int64_t typicalSide = 224;
  NamedAttrList hints;
  for (const Input &input : inputs)
    for (auto [axis, extent] : llvm::enumerate(*input.shape))
      extent.walk([&, axis = axis](const nn::Atom &atom) {
        if (atom.kind != nn::Atom::Symbol || hints.get(atom.name))
          return;
        bool isBatch = axis == 0 && !StringRef(atom.name).starts_with(entriesPrefix);
        int64_t typical = isBatch ? typicalBatch : typicalSide;
        auto found = given.find(atom.name);
        hints.set(atom.name,
                  builder.getI64IntegerAttr(found == given.end() ? typical : found->second));
      });
  return hints.getDictionary(builder.getContext());
}

} // namespace

llvm::Error checkSupported(const Graph &graph, std::vector<bool> *faulty) {
  // Importing is the one definition of what is supported, so this imports and discards the result.
  MLIRContext context(MLIRContext::Threading::DISABLED);
  context.loadDialect<mx::MXDialect>();
  OwningOpRef<ModuleOp> module = ModuleOp::create(UnknownLoc::get(&context));
  auto builder = ImplicitLocOpBuilder::atBlockEnd(module->getLoc(), module->getBody());
  return translate(
             builder, graph,
             [&](const Node &variable) { return declareWeight(builder, graph, variable); }, faulty)
      .takeError();
}

llvm::Expected<OwningOpRef<ModuleOp>> importGraph(MLIRContext &context, const Graph &graph,
                                                  const ImportOptions &options) {
  llvm::Expected<std::vector<Input>> inputs = resolveInputs(graph, options);
  if (!inputs)
    return llvm::joinErrors(checkSupported(graph), inputs.takeError());

  context.loadDialect<mx::MXDialect, func::FuncDialect>();
  OwningOpRef<ModuleOp> module = ModuleOp::create(UnknownLoc::get(&context));
  auto builder = ImplicitLocOpBuilder::atBlockEnd(module->getLoc(), module->getBody());
  auto main = builder.create<func::FuncOp>("main", builder.getFunctionType({}, {}));
  Block *body = main.addEntryBlock();
  builder.setInsertionPointToEnd(body);
  llvm::StringMap<Value> variables = addArguments(builder, *inputs, options.sparse);

  StoredArrays stored = indexParams(options.params);
  llvm::Expected<SmallVector<Value>> heads = translate(builder, graph, [&](const Node &variable) {
    Value &value = variables[variable.name];
    if (const arrays::Array *array = stored.lookup(variable.name); !value)
      value = array ? storeWeight(builder, variable.name, *array)
                    : declareWeight(builder, graph, variable);
    return value;
  });
  if (!heads)
    return heads.takeError();
  builder.create<func::ReturnOp>(module->getLoc(), *heads);

  main.setType(builder.getFunctionType(body->getArgumentTypes(), ValueRange(*heads).getTypes()));
  auto named = [&](StringRef name) {
    return builder.getDictionaryAttr({{nn::nameAttrName, builder.getStringAttr(name)}});
  };
  main.setAllArgAttrs(llvm::map_to_vector(*inputs, [&](const Input &x) { return named(x.name); }));
  main.setAllResultAttrs(llvm::map_to_vector(outputNames(graph), named));
  if (graph.numpyShapes)
    main->setAttr(mx::numpyShapesAttrName, builder.getUnitAttr());
  main->setAttr(nn::hintsAttrName, makeHints(builder, *inputs, options.hints));
  return module;
}

} // namespace remx::mxnet

// The shape rule of a user-defined operator, whose shape function takes only numbers. It is asked
// about the typical shapes, and about others with each symbol scaled; every extent of its results
// is then fitted to its answers. The fit is a guess, so the runtime asks again before each call.
#include "compiler/shapes/Rules.h"
#include "remx/error.hpp"
#include "runtime/core/CustomCall.h"

#include <set>

using namespace mlir;

namespace remx::shapes {
namespace {

/// What the shape function said with `symbol` at `scale` times its typical value.
struct Answer {
  std::string symbol;
  int64_t scale = 1;
  std::vector<remx_custom_tensor> outputs;
};

class Prober {
public:
  Prober(Inference &in, mx::CustomOp op) : in(in), op(op), typical(op) {
    info.opType = op.getOpType();
    llvm::append_range(info.keys,
                       llvm::map_range(op.getKeys().getAsValueRange<StringAttr>(), copy));
    llvm::append_range(info.values,
                       llvm::map_range(op.getValues().getAsValueRange<StringAttr>(), copy));
    for (Value input : op.getInputs()) {
      llvm::append_range(extents, in.shape(input));
      extents.push_back(nn::product(in.shape(input)));
    }
  }

  void run() {
    try {
      ask({});
    } catch (const Error &error) {
      return in.fail(error.what());
    }
    for (const std::string &symbol : symbols())
      for (int64_t scale : {2, 3}) {
        try {
          ask({symbol, scale});
        } catch (const Error &) {
          break; // It will refuse these shapes at run time too.
        }
      }
    llvm::for_each(op.getResults(), [&](OpResult result) { define(result); });
  }

private:
  static std::string copy(StringRef text) { return text.str(); }

  std::set<std::string> symbols() const {
    std::set<std::string> names;
    for (const Expr &extent : extents)
      extent.walk([&](const nn::Atom &atom) {
        if (atom.kind == nn::Atom::Symbol)
          names.insert(atom.name);
      });
    return names;
  }

  int64_t evaluate(const Expr &extent, const Answer &at) const {
    return typical(extent.replace([&](const nn::Atom &atom) -> std::optional<Expr> {
      if (atom.kind != nn::Atom::Symbol || atom.name != at.symbol)
        return std::nullopt;
      return Expr::symbol(at.symbol) * at.scale;
    }));
  }

  void ask(Answer answer) {
    runtime::CustomCall call(info);
    for (Value input : op.getInputs())
      call.addInput(
          nn::dtypeOf(in.element(input)).value_or(format::DType{}),
          llvm::map_to_vector(in.shape(input), [&](const Expr &x) { return evaluate(x, answer); }));
    answer.outputs = call.infer(op.getNumResults());
    answers.push_back(std::move(answer));
  }

  /// The answers as a multiple of one of `extents`, or of none, plus a constant.
  std::optional<Expr> fit(size_t output, size_t axis) const {
    auto given = [&](const Answer &answer) { return answer.outputs[output].shape[axis]; };
    const Answer &first = answers.front();
    auto other = llvm::find_if(answers, [&](const Answer &x) { return given(x) != given(first); });
    if (other == answers.end())
      return given(first);
    for (const Expr &extent : extents) {
      int64_t change = evaluate(extent, *other) - evaluate(extent, first);
      int64_t slope = change == 0 ? 0 : (given(*other) - given(first)) / change;
      Expr line = (extent - evaluate(extent, first)) * slope + given(first);
      if (llvm::all_of(answers, [&](const Answer &x) { return evaluate(line, x) == given(x); }))
        return line;
    }
    return std::nullopt;
  }

  void define(OpResult result) {
    const remx_custom_tensor &first = answers.front().outputs[result.getResultNumber()];
    Shape shape;
    for (int32_t axis = 0; axis < first.rank; ++axis) {
      std::optional<Expr> extent = fit(result.getResultNumber(), axis);
      if (!extent)
        return in.fail(fmt::format("axis {} of its output {} follows no extent of its inputs, so "
                                   "they need constant shapes",
                                   axis, result.getResultNumber()));
      shape.push_back(*extent);
    }
    in.define(result, shape, nn::elementTypeFor(format::DType(first.dtype), op.getContext()));
  }

  Inference &in;
  mx::CustomOp op;
  nn::Hints typical;
  format::CustomInfo info;
  /// Those of the inputs, and their element counts.
  Shape extents;
  std::vector<Answer> answers;
};

} // namespace

void infer(Inference &in, mx::CustomOp op) {
  for (Value input : op.getInputs())
    if (llvm::any_of(in.shape(input), Unknowns::occurIn) || !in.isRanked(input))
      return in.fail("reads a tensor whose shape is left open");
  Prober(in, op).run();
}

} // namespace remx::shapes

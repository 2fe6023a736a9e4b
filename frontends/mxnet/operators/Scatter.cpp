// Imports the operators that write at or convert coordinates given by data.
#include "frontends/mxnet/Call.h"

using namespace mlir;

namespace remx::mxnet {
namespace {

Value scatterNd(Call &call) {
  return call.make<mx::ScatterOp>(call.input(), call.input(1), /*base=*/Value(),
                                  call.builder.getDenseI64ArrayAttr(call.tuple("shape")));
}

Value scatterSetNd(Call &call) {
  // It repeats the shape of the first input.
  call.ignore({"shape"});
  return call.make<mx::ScatterOp>(call.input(1), call.input(2), call.input(), DenseI64ArrayAttr());
}

ImportFn updateRows(bool adds, bool broadcasts) {
  return [=](Call &call) {
    return call.make<mx::ScatterOp>(call.input(2), call.input(1), call.input(), DenseI64ArrayAttr(),
                                    adds, broadcasts);
  };
}

ImportFn ravel(bool inverse) {
  return [=](Call &call) {
    return call.make<mx::RavelOp>(call.input(), call.tuple("shape"), inverse);
  };
}

} // namespace

std::vector<Operator> scatterOperators() {
  return {
      {"scatter_nd", scatterNd},
      {"_scatter_set_nd _npi_scatter_set_nd", scatterSetNd},
      {"_contrib_index_copy", updateRows(/*adds=*/false, /*broadcasts=*/false)},
      {"_npx_index_update", updateRows(/*adds=*/false, /*broadcasts=*/true)},
      {"_npx_index_add", updateRows(/*adds=*/true, /*broadcasts=*/true)},
      {"_ravel_multi_index ravel_multi_index", ravel(/*inverse=*/false)},
      {"_unravel_index unravel_index _npi_unravel_index", ravel(/*inverse=*/true)},
  };
}

} // namespace remx::mxnet

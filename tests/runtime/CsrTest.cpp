#include "tests/runtime/FailsWith.h"
#include "tests/runtime/TestModule.h"

#include "runtime/format/ManifestCodec.h"

using namespace remx;
using namespace remx::test;
using format::DType;
using testing::ElementsAre;

namespace {

constexpr int64_t shape[] = {3, 4};

/// What the host program was given for its one matrix.
struct Received {
  std::vector<float> values;
  std::vector<int64_t> columns, starts;
};

Received run(const remx_input &input, bool takesCsr) {
  format::Manifest manifest = makeManifest({{"x", DType::F32, {"n", "4"}}});
  if (takesCsr)
    manifest.sparseInputs = {0};
  Received got;
  Module module = loadProgram(manifest, [&](const HostCall &call) {
    auto vector = [&]<typename T>(int index, std::vector<T> &to) {
      to.assign(call.input<T>(index), call.input<T>(index) + call.inputs[index]->shape[0]);
    };
    if (takesCsr) {
      vector(1, got.values);
      vector(2, got.columns);
      vector(3, got.starts);
    } else {
      got.values.assign(call.input(0), call.input(0) + shape[0] * shape[1]);
    }
    return 0;
  });
  module.run({{input}});
  return got;
}

/// Row 0 is unsorted and names column 3 twice, and row 1 is empty.
remx_input untidy() {
  static const float values[] = {1, 2, 4, 8};
  static const int32_t columns[] = {3, 0, 3, 1}, starts[] = {0, 3, 3, 4};
  return {sizeof(remx_input), REMX_FLOAT32, 2, shape, values, starts, columns, 4, REMX_INT32};
}

constexpr float dense[] = {2, 0, 0, 5, 0, 0, 0, 0, 0, 8, 0, 0};

TEST(Csr, CodeGetsSortedRowsFromEitherForm) {
  for (const remx_input &input : {untidy(), makeInput(REMX_FLOAT32, shape, dense)}) {
    Received got = run(input, /*takesCsr=*/true);
    EXPECT_THAT(got.values, ElementsAre(2, 5, 8));
    EXPECT_THAT(got.columns, ElementsAre(0, 3, 1));
    EXPECT_THAT(got.starts, ElementsAre(0, 2, 2, 3));
  }
}

TEST(Csr, DenseCodeGetsADenseMatrix) {
  EXPECT_THAT(run(untidy(), /*takesCsr=*/false).values, testing::ElementsAreArray(dense));
}

TEST(Csr, AMatrixOfZerosHasOneEntryOutsideItsRows) {
  const int64_t starts[4] = {};
  remx_input zeros{sizeof zeros, REMX_FLOAT32, 2, shape, nullptr, starts, nullptr, 0, REMX_INT64};
  Received got = run(zeros, /*takesCsr=*/true);
  EXPECT_THAT(got.columns, ElementsAre(0));
  EXPECT_THAT(got.starts, ElementsAre(0, 0, 0, 0));
}

TEST(Csr, ChecksTheDescriptor) {
  auto with = [](auto field, auto value) {
    remx_input input = untidy();
    input.*field = value;
    return [=] { run(input, /*takesCsr=*/true); };
  };
  EXPECT_THAT(with(&remx_input::stored_count, 3), failsWith(REMX_ERROR_INPUT, "runs from 3 to 4"));
  EXPECT_THAT(with(&remx_input::stored_count, -1), failsWith(REMX_ERROR_ARGUMENT, "negative"));
  EXPECT_THAT(with(&remx_input::index_dtype, REMX_INT8), failsWith(REMX_ERROR_ARGUMENT, "int32"));
  EXPECT_THAT(with(&remx_input::columns, nullptr), failsWith(REMX_ERROR_ARGUMENT, "are null"));
  EXPECT_THAT(with(&remx_input::data, nullptr), failsWith(REMX_ERROR_ARGUMENT, "is null"));
}

TEST(Csr, ACallerFromBeforeTheFieldsIsDense) {
  remx_input input = untidy();
  input.struct_size = offsetof(remx_input, row_starts);
  input.data = dense;
  EXPECT_THAT(run(input, /*takesCsr=*/false).values, testing::ElementsAreArray(dense));
}

TEST(Csr, AManifestsSparseInputsMustBeMatrices) {
  format::Manifest manifest = makeManifest({{"x", DType::F32, {"n"}}});
  manifest.sparseInputs = {0};
  EXPECT_THAT([&] { format::decodeManifest(format::encodeManifest(manifest)); },
              failsWith(REMX_ERROR_FORMAT, "not one of its matrices"));
}

} // namespace

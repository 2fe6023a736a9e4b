#include "frontends/arrays/Convert.h"
#include "frontends/arrays/Npy.h"
#include "frontends/arrays/Npz.h"
#include "frontends/arrays/Params.h"
#include "runtime/format/File.h"
#include "runtime/format/Identify.h"
#include "tests/runtime/FailsWith.h"
#include "tests/runtime/ScratchFolder.h"
#include "tests/runtime/TestModule.h"
#include "tools/remx-run/ArrayFiles.h"

#include <sys/wait.h>

using namespace remx;
using namespace remx::arrays;
using namespace remx::test;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Pair;

namespace {

Array doubles(std::vector<double> values) {
  return convert(StridedView{DType::F64, values.data(), {{std::ssize(values)}}}, DType::F64);
}

class RemxRun : public testing::Test {
protected:
  RemxRun() {
    load(makeCopyModule()).save(folder / "copy.remx");
    writeNpy(folder / "x.npy", doubles({1, 2.5, NAN}));
  }

  /// The exit status, and all that was printed.
  std::pair<int, std::string> run(const std::string &arguments) {
    int status = std::system(
        fmt::format("cd '{}' && '{}' {} >log 2>&1", folder.path().native(), REMX_RUN, arguments)
            .c_str());
    return {WEXITSTATUS(status),
            std::string(format::asText(format::mapFile(folder / "log").bytes))};
  }

  ScratchFolder folder;
};

TEST_F(RemxRun, ConvertsTheInputAndWritesNamedOutputs) {
  ASSERT_THAT(run("copy.remx --input x=x.npy -o out.npz --threads 2"), Pair(0, ""));
  std::vector<NamedArray> outputs = readParams(folder / "out.npz");
  ASSERT_EQ(outputs.size(), 1);
  EXPECT_EQ(outputs[0].name, "y");
  EXPECT_THAT(outputs[0].array.values<float>(), ElementsAre(1, 2.5, testing::IsNan()));
}

TEST_F(RemxRun, PrintsASummary) {
  EXPECT_THAT(run("--input x.npy copy.remx"),
              Pair(0, "y: float32 (3)\n  min 1, max 2.5, mean 1.75, 1 NaN\n  [1, 2.5, nan]\n"));
  EXPECT_THAT(run("copy.remx --input x.npy --json"),
              Pair(0, R"({"outputs": [{"name": "y", "dtype": "float32", "shape": [3], "min": 1, )"
                      R"("max": 2.5, "mean": 1.75, "nans": 1, "first": [1, 2.5, null]}]})"
                      "\n"));
}

TEST_F(RemxRun, TakesInputsFromAnNpzFile) {
  writeNpz(folder / "one.npz", {{{"x", doubles({7})}}});
  writeNpz(folder / "two.npz", {{{"label", doubles({0})}, {"x", doubles({8})}}});
  EXPECT_THAT(run("copy.remx --input one.npz"), Pair(0, HasSubstr("[7]")));
  EXPECT_THAT(run("copy.remx --input x=two.npz"), Pair(0, HasSubstr("[8]")));
}

TEST_F(RemxRun, ExitStatusTellsBadInputFromBadUsage) {
  EXPECT_THAT(run("copy.remx --input z=x.npy"),
              Pair(1, HasSubstr("there is no input 'z'; input 'x' is missing")));
  EXPECT_THAT(run("copy.remx --input absent.npy"), Pair(1, HasSubstr("cannot read absent.npy")));
  EXPECT_THAT(run("x.npy --input x.npy"), Pair(1, HasSubstr("seems to be a NumPy array")));
  EXPECT_THAT(run("copy.remx --threads many"), Pair(2, HasSubstr("--threads")));
  EXPECT_THAT(run(""), Pair(2, HasSubstr("module is required")));
  EXPECT_THAT(run("--help"), Pair(0, HasSubstr("--input")));
}

TEST(ArrayFiles, OrdersInputsByName) {
  std::vector<std::string> names{"a", "b"};
  auto ordered = arrays::orderInputs({{{"b", doubles({2})}, {"a", doubles({1})}}}, names);
  EXPECT_EQ(ordered[0].values<double>()[0], 1);
  EXPECT_EQ(ordered[1].values<double>()[0], 2);
  std::vector<NamedArray> wrong{{"a"}, {"a"}, {""}};
  EXPECT_THAT([&] { arrays::orderInputs(wrong, names); },
              failsWith(REMX_ERROR_INPUT, "NAME=FILE); input 'a' is given more than once"));
}

TEST(ArrayFiles, NewNamesAvoidLaterOnes) {
  std::vector<NamedArray> outputs{{"y"}, {"y"}, {"y_1"}, {"y"}};
  tools::makeNamesUnique(outputs);
  std::vector<std::string> names;
  for (const NamedArray &output : outputs)
    names.push_back(output.name);
  EXPECT_THAT(names, ElementsAre("y", "y_2", "y_1", "y_3"));
}

} // namespace

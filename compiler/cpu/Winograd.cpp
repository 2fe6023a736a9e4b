// Winograd convolution. The output is cut into patches, and for each block of patches:
//
//   transform the input                     samples[point][patch][channel], in scratch
//   for each panel of output channels
//     for each point: one matrix product    products[point][patch][column], in scratch
//     transform the products back, and run the epilogue
//
// So nothing transformed leaves the cache, and the weights are read in one sequential stream.
#include "compiler/Winograd.h"

#include "compiler/cpu/Epilogue.h"
#include "compiler/cpu/Paired.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"

#include <fmt/format.h>

using namespace mlir;

namespace remx::cpu {
namespace {

using Row = std::vector<double>;

Value linearCombination(Kernel &kernel, const Row &factors, const Values &values) {
  // Starting from a factor of 1 saves a multiplication.
  auto unit = llvm::find(factors, 1.0);
  Value sum = unit == factors.end() ? Value() : values[unit - factors.begin()];
  for (auto [factor, value] : llvm::zip(factors, values)) {
    if (factor == 0 || (unit != factors.end() && &factor == &*unit))
      continue;
    Value scale = kernel.constant(factor, value.getType());
    if (!sum)
      sum = kernel.make<arith::MulFOp>(scale, value);
    else if (std::abs(factor) != 1)
      sum = kernel.make<vector::FMAOp>(scale, value, sum);
    else
      sum = factor > 0 ? kernel.make<arith::AddFOp>(sum, value)
                       : kernel.make<arith::SubFOp>(sum, value);
  }
  return sum;
}

bool nearlyEqual(double a, double b) { return std::abs(a - b) < 1e-9; }

/// The input matrix times `samples`. The rows of points p and -p are e + o and e - o, where e and o
/// use alternate samples, so those are computed once.
Values transformInput(Kernel &kernel, const Matrix &matrix, const Values &samples) {
  Values results;
  while (results.size() < matrix.size()) {
    const Row &row = matrix[results.size()];
    const Row &next = matrix[std::min(results.size() + 1, matrix.size() - 1)];
    Row even(row.size());
    Row odd(row.size());
    bool paired = &row != &next;
    for (size_t k = 0; k < row.size(); ++k) {
      paired &= nearlyEqual(std::abs(row[k]), std::abs(next[k]));
      (nearlyEqual(row[k], next[k]) ? even : odd)[k] = row[k];
    }
    if (!paired) {
      results.push_back(linearCombination(kernel, row, samples));
      continue;
    }
    // The last factor of the odd part is taken out, and applied as the two rows are formed.
    double scale = *llvm::find_if(llvm::reverse(odd), [](double x) { return x != 0; });
    for (double &factor : odd)
      factor /= scale;
    Values parts{linearCombination(kernel, even, samples), linearCombination(kernel, odd, samples)};
    results.push_back(linearCombination(kernel, {1, scale}, parts));
    results.push_back(linearCombination(kernel, {1, -scale}, parts));
  }
  return results;
}

/// The output matrix times `products`. Every row takes either the sum or the difference of the
/// products at p and -p, so those are computed once.
Values transformOutput(Kernel &kernel, Matrix matrix, Values products) {
  for (size_t k = 0; k + 1 < products.size(); ++k) {
    if (!llvm::all_of(matrix,
                      [&](const Row &row) { return std::abs(row[k]) == std::abs(row[k + 1]); }))
      continue;
    Value sum = kernel.make<arith::AddFOp>(products[k], products[k + 1]);
    products[k + 1] = kernel.make<arith::SubFOp>(products[k], products[k + 1]);
    products[k] = sum;
    for (Row &row : matrix)
      std::tie(row[k], row[k + 1]) =
          row[k] == row[k + 1] ? std::pair(row[k], 0.0) : std::pair(0.0, row[k]);
    ++k;
  }
  return llvm::map_to_vector(
      matrix, [&](const Row &row) { return linearCombination(kernel, row, products); });
}

/// Applies `down` to each column of a grid that `at` loads, then `across` to each row of the
/// result, and hands `use` each finished row, last first.
void transformGrid(int64_t high, int64_t wide, llvm::function_ref<Value(int64_t, int64_t)> at,
                   llvm::function_ref<Values(const Values &)> down,
                   llvm::function_ref<Values(const Values &)> across,
                   llvm::function_ref<void(int64_t, const Values &)> use) {
  SmallVector<Values> columns;
  for (int64_t x = 0; x < wide; ++x)
    columns.push_back(
        down(llvm::map_to_vector(llvm::seq(high), [&](int64_t y) { return at(y, x); })));
  for (auto y = int64_t(columns[0].size()); y-- > 0;)
    use(y, across(llvm::map_to_vector(columns, [&](const Values &column) { return column[y]; })));
}

class WinogradGenerator {
public:
  WinogradGenerator(Kernel &kernel, nn::ConvOp conv)
      : kernel(kernel), conv(conv), tile(tileOf<WinogradTile>(conv)), micro(kernel, tile.registers),
        vertical(tile.height, conv.getWindow()[0], conv.getStrides()[0]),
        horizontal(tile.width, conv.getWindow()[1], conv.getStrides()[1]),
        in(nn::shapeOf(conv.getInput())), out(nn::shapeOf(conv.getResult())),
        grid{out[0], nn::ceilDiv(out[2], tile.height), nn::ceilDiv(out[3], tile.width)},
        panels(nn::ceilDiv(out[1], micro.panelWidth())), high(int64_t(vertical.input.size())),
        wide(int64_t(horizontal.input.size())), depth(in[1].constantTerm()),
        rowFloats(int64_t(llvm::alignTo(depth, kernel.target.lanes))),
        productFloats(int64_t(llvm::alignTo(micro.panelWidth(), kernel.target.lanes))),
        samplePlane(unaliased(tile.block * rowFloats)),
        productPlane(unaliased(tile.block * productFloats)),
        products(kernel.allocateScratch(high * wide * productPlane)) {
    if (conv.getDepthScales())
      paired.emplace(kernel, tile.registers, tile.block, conv.getWeights(), conv.getDepthScales());
    else
      samples = kernel.allocateScratch(high * wide * samplePlane);
  }

  void generate() {
    Expr patches = nn::product(grid);
    int64_t rows = tile.registers.rows;
    kernel.launch.algorithm =
        fmt::format("winograd {}x{}{}", tile.height, tile.width, paired ? " paired" : "");
    kernel.launch.cycles = nn::ceilDiv(patches, rows) * panels * micro.cycles(high * wide * depth);

    auto block = [&](const Expr &start, const Expr &limit, const Expr &first, const Expr &last) {
      Expr count = kernel.let(nn::min(limit - start, tile.block));
      kernel.loop(0, count, [&](const Expr &slot) { transformPatch(start + slot, slot); });
      kernel.loop(first, last, [&](const Expr &panel) {
        multiply(start, count, panel, first);
        kernel.loop(0, count, [&](const Expr &slot) { finishPatch(start + slot, slot, panel); });
      });
    };
    // With few patches the weights are most of the traffic, so threads share those out instead, and
    // each repeats the input's transform.
    if (kernel.typical(patches) < 2 * tile.block && panels != 1) {
      kernel.forItems(nn::ceilDiv(patches, tile.block), panels,
                      [&](const Shape &at, const Expr &first, const Expr &last) {
                        block(at[0] * tile.block, patches, first, last);
                      });
      return;
    }
    kernel.forItems({}, nn::ceilDiv(patches, rows),
                    [&](const Shape &, const Expr &first, const Expr &last) {
                      Expr limit = kernel.let(nn::min(last * rows, patches));
                      kernel.loop(
                          first * rows, limit,
                          [&](const Expr &start) { block(start, limit, 0, panels); }, tile.block);
                    });
  }

private:
  Value sampleAddress(const Expr &point, const Expr &slot) {
    return paired
               ? paired->rowAddress(point, slot)
               : kernel.advance(samples.base, kernel.f32, point * samplePlane + slot * rowFloats);
  }

  Values tileSamples(const Expr &point, const Expr &number) {
    return llvm::map_to_vector(llvm::seq(tile.registers.rows), [&](int64_t row) {
      return sampleAddress(point, number * tile.registers.rows + row);
    });
  }

  /// The image, row and column of a patch's first output.
  Shape originOf(const Expr &patch) {
    Shape at = nn::delinearize(kernel.let(patch), grid);
    for (auto [index, extent] : llvm::zip(at, grid)) {
      index = extent == 1 ? 0 : kernel.let(index);
      if (extent != 1)
        kernel.ranges.set(idOf(index), extent);
    }
    return {at[0], at[1] * tile.height, at[2] * tile.width};
  }

  void transformPatch(const Expr &patch, const Expr &slot) {
    const Array &input = kernel.arrayOf(conv.getInput());
    Shape origin = originOf(patch);
    Expr top = origin[1] * conv.getStrides()[0] - conv.getPads()[0];
    Expr left = origin[2] * conv.getStrides()[1] - conv.getPads()[1];
    Values pixels;
    for (int64_t y = 0; y < high; ++y)
      for (int64_t x = 0; x < wide; ++x) {
        Value pixel = kernel.advance(input.base, kernel.f32,
                                     input.offsetOf({origin[0], 0, top + y, left + x}));
        Value inside = kernel.test({top + y, in[2] - 1 - top - y, left + x, in[3] - 1 - left - x});
        pixels.push_back(inside ? kernel.make<arith::SelectOp>(inside, pixel, kernel.zeros(depth))
                                : pixel);
      }

    auto transformChannels = [&](const Expr &start) {
      Expr channel = kernel.let(start);
      Lanes lanes(kernel, channel, kernel.target.lanes);
      if (depth != rowFloats)
        lanes = lanes.upTo(depth - start);
      transformGrid(
          high, wide,
          [&](int64_t y, int64_t x) {
            return lanes.load({pixels[y * wide + x], kernel.f32}, channel);
          },
          [&](const Values &column) { return transformInput(kernel, vertical.input, column); },
          [&](const Values &row) { return transformInput(kernel, horizontal.input, row); },
          [&](int64_t y, const Values &row) {
            for (int64_t x = 0; x < wide; ++x)
              storeVector(kernel, row[x], sampleAddress(y * wide + x, slot), channel);
          });
    };
    kernel.loop(0, depth, transformChannels, kernel.target.lanes);
  }

  /// A last tile that is not full also multiplies stale rows, whose products are never read.
  void multiply(const Expr &firstPatch, const Expr &count, const Expr &panel,
                const Expr &firstPanel) {
    Expr tiles = tile.block == tile.registers.rows ? 1 : nn::ceilDiv(count, tile.registers.rows);
    kernel.loop(0, high * wide, [&](const Expr &point) {
      // Rows are balanced just before their first use, which then finds them in the nearest cache.
      if (paired)
        kernel.when(kernel.test(firstPanel - panel), [&] {
          kernel.loop(0, tiles, [&](const Expr &number) {
            paired->balance(point, number, tileSamples(point, number));
          });
        });
      kernel.loop(0, tiles, [&](const Expr &number) {
        prefetchPixels(firstPatch, point * (tile.block / tile.registers.rows) + number, panel);
        Expr start = point * productPlane + number * tile.registers.rows * productFloats;
        for (auto [position, sum] : llvm::enumerate(multiplyTile(point, number, panel)))
          storeVector(kernel, sum, products.base, start + int64_t(position) * kernel.target.lanes);
      });
    });
  }

  /// The transforms do too little arithmetic to hide the wait for a large image, so its pixels are
  /// fetched during the products: this block's output, and this panel's share of the next block's
  /// input. Each tile's product, numbered `turn` within its panel, fetches a row of a patch or a
  /// few.
  void prefetchPixels(const Expr &firstPatch, const Expr &turn, const Expr &panel) {
    auto isLarge = [&](Value tensor) {
      return kernel.typical.elements(tensor) * 4 > kernel.target.l2Bytes;
    };
    bool input = isLarge(conv.getInput());
    bool output = isLarge(conv.getResult());
    if (!input && !output)
      return;
    auto share = int64_t(llvm::alignTo(llvm::divideCeil(depth, kernel.typical(panels)), 16));
    auto perTurn = int64_t(llvm::divideCeil(tile.registers.rows * tile.height, high * wide));
    Expr end = nn::min((turn + 1) * perTurn, tile.block * tile.height);
    kernel.loop(turn * perTurn, end, [&](const Expr &row) {
      Expr patch = firstPatch + nn::floorDiv(row, tile.height);
      Expr y = nn::mod(row, tile.height);
      Shape now = originOf(patch);
      Shape next = originOf(patch + tile.block);
      const Array &array = kernel.arrayOf(conv.getInput());
      // The patches above and to the left bring the rest of a patch's input.
      ArrayRef<int64_t> strides = conv.getStrides();
      Expr top = (next[1] + y - tile.height) * strides[0] + high - conv.getPads()[0];
      Expr left = (next[2] - tile.width) * strides[1] + wide - conv.getPads()[1];
      for (int64_t down = 0; input && down < strides[0]; ++down)
        for (int64_t x = 0; x < tile.width * strides[1]; ++x)
          prefetchSpan(kernel, array.base,
                       array.offsetOf({next[0], panel * share, top + down, left + x}), share);
      for (int64_t x = 0; output && x < tile.width; ++x)
        Epilogue(kernel, conv, 1)
            .prefetch({now[0], panel * micro.panelWidth(), now[1] + y, now[2] + x},
                      micro.panelWidth());
    });
  }

  Values multiplyTile(const Expr &point, const Expr &number, const Expr &panel) {
    auto prefetch = [&](Value current, int64_t steps, int64_t stepFloats) {
      bool streamed = kernel.typical.elements(conv.getWeights()) * 4 > kernel.target.l2Bytes / 4;
      return streamed ? Prefetch::following(kernel, current, steps, stepFloats, number,
                                            tile.block / tile.registers.rows)
                      : Prefetch();
    };
    if (paired) {
      Values sums = paired->accumulate(
          paired->start(point, number, panel), point, number, panel, 0, paired->steps(),
          prefetch(paired->weightsAt(point, panel, 0), paired->steps(), 3 * micro.panelWidth()));
      return paired->finish(sums, point, number, panel);
    }
    const Array &weights = kernel.arrayOf(conv.getWeights());
    Value current = kernel.advance(weights.base, kernel.f32, weights.offsetOf({panel, point}));
    return micro.gatherColumns(micro.accumulate(micro.zeros(), tileSamples(point, number), 1,
                                                current, depth,
                                                prefetch(current, depth, micro.panelWidth())));
  }

  void finishPatch(const Expr &patch, const Expr &slot, const Expr &panel) {
    // A pixel past the edge is stored onto the edge. Stores go from last to first, so the true
    // value of the edge overwrites it, and a patch needs no branches.
    Shape origin = originOf(patch);
    auto clamped = [&](size_t axis, int64_t step) {
      Expr at = origin[axis - 1] + step;
      bool inside = step == 0 || kernel.ranges.provesNonNegative(out[axis] - 1 - at);
      return inside ? at : nn::min(at, out[axis] - 1);
    };
    Epilogue epilogue(kernel, conv, 1);
    Expr firstChannel = panel * micro.panelWidth();
    auto finishChannels = [&](const Expr &column) {
      Expr channel = kernel.let(firstChannel + column);
      Lanes lanes(kernel, channel, kernel.target.lanes);
      if (!nn::exactDiv(out[1], kernel.target.lanes))
        lanes = lanes.upTo(out[1] - channel);
      transformGrid(
          high, wide,
          [&](int64_t y, int64_t x) {
            return loadVector(kernel, products.base,
                              (y * wide + x) * productPlane + slot * productFloats + column);
          },
          [&](const Values &values) { return transformOutput(kernel, vertical.output, values); },
          [&](const Values &values) { return transformOutput(kernel, horizontal.output, values); },
          [&](int64_t y, const Values &row) {
            SmallVector<Epilogue::Sum> sums;
            for (int64_t x = tile.width; x-- > 0;)
              sums.push_back({row[x], {origin[0], channel, clamped(2, y), clamped(3, x)}, lanes});
            epilogue.store(sums);
          });
    };
    Expr columns = nn::exactDiv(out[1], micro.panelWidth())
                       ? micro.panelWidth()
                       : nn::min(out[1] - firstChannel, micro.panelWidth());
    kernel.loop(0, columns, finishChannels, kernel.target.lanes);
  }

  Kernel &kernel;
  nn::ConvOp conv;
  WinogradTile tile;
  Microkernel micro;
  WinogradTransform vertical, horizontal;
  Shape in, out;
  /// Images, and patches down and across one.
  Shape grid;
  Expr panels;
  /// The points of a transformed patch.
  int64_t high, wide;
  int64_t depth, rowFloats, productFloats, samplePlane, productPlane;
  Array products, samples;
  std::optional<PairedRows> paired;
};

} // namespace

void generateWinograd(Kernel &kernel, nn::ConvOp conv) {
  WinogradGenerator(kernel, conv).generate();
}

} // namespace remx::cpu

// Pooling over regions of interest. Images are (N, G, H, W, C), where a position-sensitive operator
// has a map for each of G groups of bins and the others have one. Results are (R, PH, PW, C), and a
// work item is one bin. The first column of a region names its image; a stray one gives zeros.
#include "compiler/routines/Blend.h"
#include "compiler/routines/Routine.h"

namespace remx::routines {
namespace {

/// Truncates, with NaN and huge numbers far outside any image.
template <typename T>
int64_t whole(T x) {
  constexpr T far = 0x1p31;
  return int64_t(x > -far ? std::min(x, far) : -far);
}

template <typename T>
struct Bin {
  /// Its region's number and row of coordinates, after the image's number.
  int64_t region;
  const T *box;
  /// Its place among those of the region, by axis: x, then y, as boxes have them.
  std::array<int64_t, 2> place, count;
  In<T, 4> maps;
  Out<T, 1> result;

  int64_t extent(int axis) const { return maps.shape[2 - axis]; }
  /// The map of its group, in a square of `groups` by `groups`.
  In<T, 3> map(int64_t groups) const {
    return maps[place[1] * groups / count[1] * groups + place[0] * groups / count[0]];
  }
};

template <typename T>
void forEachBin(Items bins, In<T, 5> images, In<T, 2> regions, Out<T, 4> output, auto pool) {
  auto [regionCount, rows, columns, channels] = output.shape;
  for (int64_t number : bins) {
    int64_t region = number / (rows * columns);
    int64_t place = number % (rows * columns);
    Out<T, 1> result{output.data + number * channels, {channels}};
    if (int64_t image = whole(regions[region][0]); image < 0 || image >= images.shape[0])
      std::ranges::fill(result, T(0));
    else
      pool(Bin<T>{region,
                  &regions[region][1],
                  {place % columns, place / columns},
                  {columns, rows},
                  images[image],
                  result});
  }
}

/// Whole positions from `begin` up to `end`, inside an axis of `extent`.
struct Span {
  Span(int64_t begin, int64_t end, int64_t extent)
      : begin(std::clamp<int64_t>(begin, 0, extent)), end(std::clamp(end, this->begin, extent)) {}
  int64_t size() const { return end - begin; }
  int64_t begin, end;
};

template <typename T>
void roiMax(Items bins, In<T, 5> images, In<T, 2> regions, Out<T, 4> output, T scale) {
  forEachBin(bins, images, regions, output, [&](const Bin<T> &bin) {
    auto spanOn = [&](int axis) {
      int64_t first = whole(std::round(bin.box[axis] * scale));
      int64_t last = whole(std::round(bin.box[axis + 2] * scale));
      T size = T(std::max<int64_t>(last - first + 1, 1)) / T(bin.count[axis]);
      return Span(first + whole(std::floor(T(bin.place[axis]) * size)),
                  first + whole(std::ceil(T(bin.place[axis] + 1) * size)), bin.extent(axis));
    };
    Span columns = spanOn(0);
    Span rows = spanOn(1);
    T lowest = rows.size() * columns.size() == 0 ? 0 : -std::numeric_limits<float>::max();
    forEachVector<T>(bin.result.size(), [&]<int Length>(int64_t channel) {
      Vector<T, Length> best = lowest;
      for (int64_t row = rows.begin; row < rows.end; ++row)
        for (int64_t column = columns.begin; column < columns.end; ++column) {
          auto pixel = load<Length>(&bin.maps[0][row][column][channel]);
          best = pixel > best ? pixel : best;
        }
      store(&bin.result[channel], best);
    });
  });
}

/// One axis of a region, for the position-sensitive operators.
template <typename T>
struct Side {
  Side(const Bin<T> &bin, int axis, T scale, T shift)
      : start(std::round(bin.box[axis]) * scale - shift),
        length(std::max((std::round(bin.box[axis + 2]) + 1) * scale - shift - start, T(0.1))),
        binLength(length / T(bin.count[axis])) {}
  T edge(int64_t bin) const { return T(bin) * binLength + start; }
  T start, length, binLength;
};

template <typename T>
void roiMean(Items bins, In<T, 5> images, In<T, 2> regions, Out<T, 4> output, T scale,
             int64_t groups) {
  forEachBin(bins, images, regions, output, [&](const Bin<T> &bin) {
    auto spanOn = [&](int axis) {
      Side<T> side(bin, axis, scale, 0);
      return Span(whole(std::floor(side.edge(bin.place[axis]))),
                  whole(std::ceil(side.edge(bin.place[axis] + 1))), bin.extent(axis));
    };
    Span columns = spanOn(0);
    Span rows = spanOn(1);
    Blend<T> blend(bin.map(groups), bin.result);
    for (int64_t row = rows.begin; row < rows.end; ++row)
      for (int64_t column = columns.begin; column < columns.end; ++column)
        blend.add(row, column, 1);
    blend.flush(1 / T(std::max<int64_t>(rows.size() * columns.size(), 1)));
  });
}

/// `offsets` is (R, classes, 2, parts, parts). Each class has an equal share of the channels.
template <typename T>
void roiDeformed(Items bins, In<T, 5> images, In<T, 2> regions, In<T, 5> offsets, Out<T, 4> output,
                 T scale, int64_t groups, int64_t samples, T offsetScale) {
  int64_t share = output.shape[3] / offsets.shape[1];
  int64_t parts = offsets.shape[3];
  forEachBin(bins, images, regions, output, [&](const Bin<T> &bin) {
    auto partOn = [&](int axis) {
      return std::min(whole(T(bin.place[axis]) / T(bin.count[axis]) * T(parts)), parts - 1);
    };
    std::array sides{Side<T>(bin, 0, scale, 0.5), Side<T>(bin, 1, scale, 0.5)};
    for (int64_t kind = 0; kind < offsets.shape[1]; ++kind) {
      auto sampleOn = [&](int axis) {
        T offset = offsets[bin.region][kind][axis][partOn(1)][partOn(0)] * offsetScale;
        T first = sides[axis].edge(bin.place[axis]) + offset * sides[axis].length;
        T step = sides[axis].binLength / T(samples);
        return [=](int64_t sample) { return first + T(sample) * step; };
      };
      auto xOf = sampleOn(0);
      auto yOf = sampleOn(1);
      Blend<T> blend(bin.map(groups), {&bin.result[kind * share], {share}}, kind * share);
      int64_t inside = 0;
      for (int64_t row = 0; row < samples; ++row)
        for (int64_t column = 0; column < samples; ++column)
          if (T x = xOf(column), y = yOf(row); x >= T(-0.5) && x <= blend.width() - T(0.5) &&
                                               y >= T(-0.5) && y <= blend.height() - T(0.5)) {
            blend.addClamped(y, x);
            ++inside;
          }
      blend.flush(1 / T(std::max<int64_t>(inside, 1)));
    }
  });
}

/// The evenly spaced samples of a bin along one axis of its region.
template <typename T>
struct Samples {
  /// `nearImage` is a coordinate, on this axis, of some point of the image.
  Samples(const Bin<T> &bin, int axis, T start, T length, int64_t ratio, T nearImage)
      : binLength(length / T(bin.count[axis])), first(start + T(bin.place[axis]) * binLength),
        count(ratio > 0 ? ratio : std::max<int64_t>(whole(std::ceil(binLength)), 1)), end(count) {
    // A huge region must not take a long time over samples that miss the image.
    if (T reach = T(bin.extent(0) + bin.extent(1) + 4); ratio <= 0 && binLength > reach) {
      T density = T(count) / binLength;
      begin = std::max<int64_t>(whole((nearImage - reach - first) * density), 0);
      end = std::min(whole((nearImage + reach - first) * density) + 1, count);
    }
  }
  T operator[](int64_t sample) const { return first + (T(sample) + T(0.5)) * binLength / T(count); }

  T binLength, first;
  int64_t count, begin = 0, end;
};

/// Averages the samples, which `toImage` turns into an x and a y.
template <typename T>
void average(const Bin<T> &bin, const Samples<T> &across, const Samples<T> &down, auto toImage) {
  Blend<T> blend(bin.maps[bin.maps.shape[0] == 1 ? 0 : bin.place[1] * bin.count[0] + bin.place[0]],
                 bin.result);
  for (int64_t row = down.begin; row < down.end; ++row)
    for (int64_t column = across.begin; column < across.end; ++column)
      if (auto [x, y] = toImage(across[column], down[row]);
          x >= -1 && x <= blend.width() && y >= -1 && y <= blend.height())
        blend.addClamped(y, x);
  blend.flush(1 / (T(across.count) * T(down.count)));
}

template <typename T>
void roiAlign(Items bins, In<T, 5> images, In<T, 2> regions, Out<T, 4> output, T scale,
              int64_t ratio, bool aligned) {
  T shift = aligned ? 0.5 : 0;
  forEachBin(bins, images, regions, output, [&](const Bin<T> &bin) {
    auto samplesOn = [&](int axis) {
      T start = bin.box[axis] * scale - shift;
      T length = bin.box[axis + 2] * scale - shift - start;
      return Samples<T>(bin, axis, start, aligned ? length : std::max<T>(length, 1), ratio, 0);
    };
    average(bin, samplesOn(0), samplesOn(1), [](T x, T y) { return std::pair(x, y); });
  });
}

/// A region is its centre and its size. A row of `turns` has the cosine and sine of its angle.
template <typename T>
void roiRotated(Items bins, In<T, 5> images, In<T, 2> regions, In<T, 2> turns, Out<T, 4> output,
                T scale, int64_t ratio) {
  forEachBin(bins, images, regions, output, [&](const Bin<T> &bin) {
    T cosine = turns[bin.region][0];
    T sine = turns[bin.region][1];
    T centerX = bin.box[0] * scale;
    T centerY = bin.box[1] * scale;
    auto samplesOn = [&](int axis, T origin) {
      T length = std::max<T>(bin.box[axis + 2] * scale, 1);
      return Samples<T>(bin, axis, -length / 2, length, ratio, origin);
    };
    average(bin, samplesOn(0, centerY * sine - centerX * cosine),
            samplesOn(1, -centerX * sine - centerY * cosine), [&](T x, T y) {
              return std::pair(x * cosine + y * sine + centerX, y * cosine - x * sine + centerY);
            });
  });
}

} // namespace

REMX_FLOAT_ROUTINES(roi_max, roiMax)
REMX_FLOAT_ROUTINES(roi_mean, roiMean)
REMX_FLOAT_ROUTINES(roi_deformed, roiDeformed)
REMX_FLOAT_ROUTINES(roi_align, roiAlign)
REMX_FLOAT_ROUTINES(roi_rotated, roiRotated)

} // namespace remx::routines

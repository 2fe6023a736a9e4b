// Weighted sums of the pixels of a channels-last image.
#pragma once

#include "compiler/routines/Tensor.h"
#include "compiler/routines/Vector.h"

#include <cmath>
#include <span>

namespace remx::routines {

/// Collects pixels first, so that the sums then stay in registers while they run along the
/// channels.
template <typename T>
class Blend {
public:
  /// `sums` takes the channels of `image`, (H, W, C), from `firstChannel` on.
  Blend(In<T, 3> image, Out<T, 1> sums, int64_t firstChannel = 0)
      : image(image), sums(sums), firstChannel(firstChannel) {}

  T height() const { return T(image.shape[0]); }
  T width() const { return T(image.shape[1]); }

  void add(int64_t row, int64_t column, T weight) {
    if (count == std::ssize(taps))
      flush(1);
    taps[count++] = {&image[row][column][firstChannel], weight};
  }

  /// Interpolates at the point of the image that is nearest to one that must not be NaN.
  void addClamped(T y, T x) {
    Between rows(std::clamp<T>(y, 0, height() - 1));
    Between columns(std::clamp<T>(x, 0, width() - 1));
    rows.forEach([&](int64_t row, T rowShare) {
      columns.forEach([&](int64_t column, T columnShare) {
        add(std::min(row, image.shape[0] - 1), std::min(column, image.shape[1] - 1),
            rowShare * columnShare);
      });
    });
  }

  /// Interpolates anywhere, with zeros around the image.
  void addPadded(T y, T x) {
    if (!(y > -1 && y < height() && x > -1 && x < width()))
      return;
    Between(y).forEach([&](int64_t row, T rowShare) {
      Between(x).forEach([&](int64_t column, T columnShare) {
        if (row >= 0 && row < image.shape[0] && column >= 0 && column < image.shape[1])
          add(row, column, rowShare * columnShare);
      });
    });
  }

  /// Stores `scale` times the sums so far.
  [[gnu::noinline]] void flush(T scale) {
    forEachVector<T>(sums.size(), [&]<int Length>(int64_t channel) {
#pragma clang fp contract(fast)
      Vector<T, Length> total = started ? load<Length>(&sums[channel]) : T(0);
      for (const Tap &tap : std::span(taps.data(), count))
        total += tap.weight * load<Length>(tap.pixel + channel);
      store(&sums[channel], total * scale);
    });
    count = 0;
    started = true;
  }

private:
  struct Tap {
    const T *pixel;
    T weight;
  };

  /// The two whole positions around a coordinate.
  struct Between {
    explicit Between(T position) : low(std::floor(position)), fraction(position - low) {}
    [[gnu::always_inline]] void forEach(auto visit) const {
      visit(int64_t(low), 1 - fraction);
      visit(int64_t(low) + 1, fraction);
    }
    T low, fraction;
  };

  In<T, 3> image;
  Out<T, 1> sums;
  int64_t firstChannel, count = 0;
  bool started = false;
  std::array<Tap, 64> taps;
};

} // namespace remx::routines

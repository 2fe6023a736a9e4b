// The pixels that a deformable convolution's windows see.
#include "compiler/routines/Blend.h"
#include "compiler/routines/Routine.h"

namespace remx::routines {
namespace {

/// `images` is (N, H, W, C) and `samples` (N, P, C). `points` is (N, P, G, 2), with a y and an x
/// for each group of channels, or (N, P, G, 3) with a weight as well. A work item is one of N * P.
template <typename T>
void samplePoints(Items items, In<T, 4> images, In<T, 4> points, Out<T, 3> samples) {
  auto [batches, count, groups, fields] = points.shape;
  int64_t share = images.shape[3] / groups;
  for (int64_t item : items)
    for (int64_t group = 0; group < groups; ++group) {
      const T *point = points.data + (item * groups + group) * fields;
      T y = point[0];
      T x = point[1];
      Blend<T> blend(images[item / count],
                     {samples.data + (item * groups + group) * share, {share}}, group * share);
      // The two versions of the operator treat the edge differently.
      if (fields == 3)
        blend.addPadded(y, x);
      else if (y >= 0 && y < blend.height() && x >= 0 && x < blend.width())
        blend.addClamped(y, x);
      blend.flush(fields == 3 ? point[2] : 1);
    }
}

} // namespace

REMX_FLOAT_ROUTINES(sample_points, samplePoints)

} // namespace remx::routines

// The three operators that rank boxes by score and drop those that overlap a better one.
#include "compiler/routines/Boxes.h"
#include "compiler/routines/Ranking.h"
#include "compiler/routines/Routine.h"

#include <cmath>

namespace remx::routines {
namespace {

/// MXNet leaves a box alone if it starts with a negative number, taking it for padding.
template <typename T>
void changeFormat(T *box, bool toCenter) {
  if (box[0] < 0)
    return;
  for (int axis : {0, 1}) {
    T a = box[axis];
    T b = box[axis + 2];
    box[axis] = toCenter ? (a + b) / 2 : a - b / 2;
    box[axis + 2] = toCenter ? b - a : a + b / 2;
  }
}

template <typename T>
void boxNms(Items batches, In<T, 3> input, Out<T, 3> output, RankingSpace<T> rankingSpace,
            SuppressionSpace<T> suppressionSpace, T threshold, T validScore, int64_t topk,
            int64_t boxColumn, int64_t scoreColumn, int64_t classColumn, int64_t background,
            bool acrossClasses, bool fromCenter, bool toCenter) {
  for (int64_t batch : batches) {
    In<T, 2> rows = input[batch];
    Ranking<T> ranking(rankingSpace[batches.front()], topk);
    for (int64_t at = 0; at < rows.shape[0]; ++at)
      if (T score = rows[at][scoreColumn];
          score > validScore && (classColumn < 0 || rows[at][classColumn] != T(background)))
        ranking.offer(score, at);

    Suppression<T> suppression(suppressionSpace[batches.front()], threshold);
    T *next = output[batch].data;
    for (auto entry : ranking.finish()) {
      In<T, 1> row = rows[entry.index];
      const T *box = &row[boxColumn];
      if (!suppression.keeps(fromCenter ? boxFromCenter(box) : boxFromCorners(box),
                             acrossClasses || classColumn < 0 ? 0 : std::trunc(row[classColumn])))
        continue;
      std::ranges::copy(row, next);
      if (fromCenter != toCenter)
        changeFormat(next + boxColumn, toCenter);
      next += row.size();
    }
    std::fill(next, output[batch].end(), T(-1));
  }
}

/// `classes` is negative for the background. A row that loses only has its class set to -1.
template <typename T>
void multiboxDetection(Items batches, In<T, 2> classes, In<T, 2> scores, In<T, 3> boxes,
                       Out<T, 3> output, RankingSpace<T> rankingSpace,
                       SuppressionSpace<T> suppressionSpace, T threshold, int64_t topk,
                       bool acrossClasses) {
  // Here, unlike in the other two, an overlap at the threshold suppresses.
  auto justBelow = std::bit_cast<T>(std::bit_cast<Key<T>>(threshold) - 1);
  bool suppresses = threshold > 0 && threshold <= 1;
  for (int64_t batch : batches) {
    auto write = [&](T *row, int64_t anchor, bool kept) {
      row[0] = kept ? classes[batch][anchor] : -1;
      row[1] = scores[batch][anchor];
      store(row + 2, load<4>(boxes[batch][anchor].data));
      return row + 6;
    };
    Ranking<T> ranking(rankingSpace[batches.front()], topk);
    T *next = output[batch].data;
    for (int64_t anchor = 0; anchor < scores.shape[1]; ++anchor) {
      if (classes[batch][anchor] < 0)
        continue;
      next = write(next, anchor, !suppresses);
      if (suppresses)
        ranking.offer(scores[batch][anchor], anchor);
    }
    std::fill(next, output[batch].end(), T(-1));

    Suppression<T> suppression(suppressionSpace[batches.front()], justBelow);
    next = output[batch].data;
    for (auto [key, anchor] : ranking.finish())
      next = write(next, anchor,
                   suppression.keeps(boxFromCorners(boxes[batch][anchor].data),
                                     acrossClasses ? 0 : classes[batch][anchor]));
  }
}

/// `boxes` are already clipped, and a row of `images` holds the height, the width and the scale.
/// There is at least one box to an image.
void proposal(Items batches, In<float, 2> scores, In<float, 3> boxes, In<float, 2> images,
              Out<float, 3> regions, Out<float, 2> regionScores, RankingSpace<float> rankingSpace,
              SuppressionSpace<float> suppressionSpace, float threshold, int64_t topk,
              int64_t minSize) {
  for (int64_t batch : batches) {
    float leastSide = float(minSize) * images[batch][2];
    auto isSmall = [&](const float *box) {
      return box[2] - box[0] + 1 < leastSide || box[3] - box[1] + 1 < leastSide;
    };
    auto scoreOf = [&](int64_t at) {
      return isSmall(boxes[batch][at].data) ? -1 : scores[batch][at];
    };
    Ranking<float> ranking(rankingSpace[batches.front()], topk);
    for (int64_t at = 0; at < scores.shape[1]; ++at)
      ranking.offer(scoreOf(at), at);

    Suppression<float> suppression(suppressionSpace[batches.front()], threshold, /*margin=*/1);
    Out<float, 2> rows = regions[batch];
    int64_t kept = 0;
    for (auto [key, at] : ranking.finish()) {
      const float *box = boxes[batch][at].data;
      float growth = isSmall(box) ? leastSide / 2 : 0;
      std::array row{float(batch), box[0] - growth, box[1] - growth, box[2] + growth,
                     box[3] + growth};
      std::ranges::copy(row, rows[kept].data);
      regionScores[batch][kept] = scoreOf(at);
      kept += suppression.keeps(boxFromCorners(&row[1], /*margin=*/1.0F));
      if (kept == rows.shape[0])
        break;
    }
    for (int64_t at = kept; at < rows.shape[0]; ++at) {
      std::ranges::copy(rows[at - kept], rows[at].data);
      regionScores[batch][at] = regionScores[batch][at - kept];
    }
  }
}

} // namespace

REMX_FLOAT_ROUTINES(box_nms, boxNms)
REMX_FLOAT_ROUTINES(multibox_detection, multiboxDetection)
REMX_ROUTINE(proposal, proposal)

} // namespace remx::routines

// Pairs the rows of a matrix of scores with its columns, the best pair first.
#include "compiler/routines/Boxes.h"
#include "compiler/routines/Ranking.h"
#include "compiler/routines/Routine.h"

namespace remx::routines {
namespace {

constexpr int64_t unmatched = -1;

/// Makes up to `most` pairs of those that were offered, by their row-major positions.
template <typename T>
void pairGreedily(Ranking<T> &pairs, Out<int64_t, 1> columnOfRow, Out<int64_t, 1> rowOfColumn,
                  int64_t most) {
  std::ranges::fill(columnOfRow, unmatched);
  std::ranges::fill(rowOfColumn, unmatched);
  most = std::min({most, columnOfRow.size(), rowOfColumn.size()});
  for (auto entry : pairs.finish()) {
    int64_t row = entry.index / rowOfColumn.size();
    int64_t column = entry.index % rowOfColumn.size();
    if (columnOfRow[row] != unmatched || rowOfColumn[column] != unmatched)
      continue;
    columnOfRow[row] = column;
    rowOfColumn[column] = row;
    if (--most == 0)
      return;
  }
}

template <typename T>
void bipartiteMatching(Items batches, In<T, 3> scores, Out<int64_t, 2> columnOfRow,
                       Out<int64_t, 2> rowOfColumn, RankingSpace<T> space, T threshold,
                       bool ascending, int64_t most) {
  for (int64_t batch : batches) {
    Ranking<T> pairs(space[batches.front()], scores[batch].size(), ascending);
    for (int64_t at = 0; T score : scores[batch]) {
      if (ascending ? score < threshold : score > threshold)
        pairs.offer(score, at);
      ++at;
    }
    pairGreedily(pairs, columnOfRow[batch], rowOfColumn[batch], most);
  }
}

/// Gives each anchor the number of its label, or -1 for the background, or -2 to ignore it. Each
/// label takes its best anchor, and then each other anchor its best label if that is close enough.
/// With mining, only the distant anchors least sure of being background count as such.
template <typename T>
void multiboxTarget(Items batches, In<T, 2> anchors, In<T, 3> labels, In<T, 2> backgroundOdds,
                    Out<int64_t, 2> matches, Out<int64_t, 2> anchorOfLabel, Out<T, 2> bestOverlaps,
                    Out<int64_t, 2> bestLabels, RankingSpace<T> space, T threshold,
                    float miningRatio, T miningThreshold) {
  constexpr int64_t background = -1, ignored = -2;
  int64_t anchorCount = anchors.shape[0];
  for (int64_t batch : batches) {
    Out<int64_t, 1> match = matches[batch];
    int64_t labelCount = 0;
    while (labelCount < labels.shape[1] && labels[batch][labelCount][0] != -1)
      ++labelCount;

    Ranking<T> pairs(space[batches.front()], anchorCount * labelCount);
    for (int64_t anchor = 0; anchor < anchorCount; ++anchor) {
      Box<T> box = boxFromCorners(anchors[anchor].data);
      T best = 0;
      bestLabels[batch][anchor] = 0;
      for (int64_t label = 0; label < labelCount; ++label) {
        T score = overlap(box, boxFromCorners(&labels[batch][label][1]));
        if (score > T(1e-6F))
          pairs.offer(score, anchor * labelCount + label);
        if (score > best) {
          best = score;
          bestLabels[batch][anchor] = label;
        }
      }
      bestOverlaps[batch][anchor] = best;
    }
    pairGreedily(pairs, match, {anchorOfLabel[batch].data, {labelCount}}, labelCount);

    int64_t positives = 0;
    for (int64_t anchor = 0; anchor < anchorCount; ++anchor) {
      if (match[anchor] == unmatched && threshold > 0 && bestOverlaps[batch][anchor] > threshold)
        match[anchor] = bestLabels[batch][anchor];
      positives += match[anchor] >= 0;
      if (match[anchor] < 0)
        match[anchor] = miningRatio > 0 || labelCount == 0 ? ignored : background;
    }
    float wanted = float(positives) * miningRatio;
    if (!(wanted >= 1))
      continue;
    Ranking<T> negatives(space[batches.front()], int64_t(std::min(wanted, float(anchorCount))),
                         /*ascending=*/true);
    for (int64_t anchor = 0; anchor < anchorCount; ++anchor)
      if (match[anchor] < 0 && bestOverlaps[batch][anchor] < miningThreshold)
        negatives.offer(backgroundOdds[batch][anchor], anchor);
    for (auto entry : negatives.finish())
      match[entry.index] = background;
  }
}

} // namespace

REMX_FLOAT_ROUTINES(bipartite_matching, bipartiteMatching)
REMX_FLOAT_ROUTINES(multibox_target, multiboxTarget)

} // namespace remx::routines

// Operators on boxes. A box is its left, top, right and bottom, or where an attribute says `center`,
// the x and y of its centre, its width and its height. Overlap is intersection over union.

def MX_BoxNmsOp : MX_Op<"box_nms", "operands"> {
  let summary = "Moves the rows that survive non-maximum suppression to the top, and fills in -1";
  let description = [{
    The last two axes are rows and columns. Of the rows that score above `validScore` and whose class
    is not `background`, the best `topk` compete. A negative `topk` or `classColumn` means none.
  }];
  let arguments = (ins MX_Tensor:$input, MX_Real:$threshold, MX_Real:$validScore, MX_Int:$topk,
                       MX_Int:$boxColumn, MX_Int:$scoreColumn, MX_Int:$classColumn,
                       MX_Int:$background, UnitAttr:$acrossClasses, UnitAttr:$fromCenter,
                       UnitAttr:$toCenter);
  let hasVerifier = 1;
}

def MX_BoxIouOp : MX_Op<"box_iou", "operands (`center` $center^)?"> {
  let summary = "The overlap of each box of one tensor with each of another";
  let arguments = (ins MX_Tensor:$lhs, MX_Tensor:$rhs, UnitAttr:$center);
}

def MX_BoxDecodeOp : MX_Op<"box_decode",
    "operands `scales` $scales `limit` $limit (`center` $center^)?"> {
  let summary = "Moves and resizes anchors, (1, A, 4), by offsets, (N, A, 4)";
  let description = [{ A positive `limit` caps the logarithm of the growth. }];
  let arguments = (ins MX_Tensor:$offsets, MX_Tensor:$anchors, MX_Reals:$scales, MX_Real:$limit,
                       UnitAttr:$center);
  let hasVerifier = 1;
}

def MX_BoxEncodeOp : MX_Op<"box_encode", "operands"> {
  let summary = "The normalised offsets from anchors to their matches, where sampled, and that mask";
  let arguments = (ins MX_Tensor:$samples, MX_Tensor:$matches, MX_Tensor:$anchors,
                       MX_Tensor:$references, MX_Tensor:$means, MX_Tensor:$deviations);
  let results = (outs MX_Tensor:$offsets, MX_Tensor:$mask);
}

def MX_MatchingOp : MX_Op<"matching",
    "operands `threshold` $threshold `topk` $topk (`ascending` $ascending^)?"> {
  let summary = "Pairs rows with columns, the best score first; -1 marks those left over";
  let arguments = (ins MX_Tensor:$scores, MX_Real:$threshold, MX_Int:$topk, UnitAttr:$ascending);
  let results = (outs MX_Tensor:$columnOfRow, MX_Tensor:$rowOfColumn);
}

def MX_MultiBoxPriorOp : MX_Op<"multibox_prior",
    "operands `sizes` $sizes `ratios` $ratios `steps` $steps `offsets` $offsets"> {
  let summary = "The anchors of SSD for each pixel of (N, C, H, W), as (1, A, 4)";
  let arguments = (ins MX_Tensor:$input, MX_Reals:$sizes, MX_Reals:$ratios, MX_Reals:$steps,
                       MX_Reals:$offsets);
  let hasVerifier = 1;
}

def MX_MultiBoxDetectionOp : MX_Op<"multibox_detection", "operands"> {
  let summary = "Rows of class, score and box from scores, (N, classes, A), and boxes, (N, A, 4)";
  let description = [{ Class 0 is the background. A suppressed row stays, with a class of -1. }];
  let arguments = (ins MX_Tensor:$scores, MX_Tensor:$boxes, MX_Real:$validScore,
                       MX_Real:$threshold, MX_Int:$topk, UnitAttr:$acrossClasses);
}

def MX_MultiBoxTargetOp : MX_Op<"multibox_target", "operands"> {
  let summary = "What SSD is trained to predict for each anchor: offsets, their mask, and a class";
  let arguments = (ins MX_Tensor:$anchors, MX_Tensor:$labels, MX_Tensor:$probabilities,
                       MX_Real:$threshold, MX_Real:$ignoreLabel, MX_Real:$miningRatio,
                       MX_Real:$miningThreshold, MX_Reals:$variances);
  let results = (outs MX_Tensor:$offsets, MX_Tensor:$mask, MX_Tensor:$classes);
  let hasVerifier = 1;
}

def MX_ProposalOp : MX_Op<"proposal", "operands"> {
  let summary = "The `count` regions, and their scores, that Faster R-CNN proposes for each image";
  let description = [{
    With `cornerOffsets`, the offsets move an anchor's corners rather than its centre and size.
  }];
  let arguments = (ins MX_Tensor:$scores, MX_Tensor:$offsets, MX_Tensor:$images, MX_Int:$topk,
                       MX_Int:$count, MX_Real:$threshold, MX_Int:$minSize, MX_Reals:$scales,
                       MX_Reals:$ratios, MX_Int:$stride, UnitAttr:$cornerOffsets);
  let results = (outs MX_Tensor:$rois, MX_Tensor:$roiScores);
  let hasVerifier = 1;
}

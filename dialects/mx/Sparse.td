// Sparse matrices. A tensor's type says nothing of how it is stored, so every op takes them.

def MX_CsrOp : MX_Op<"csr", "operands"> {
  let summary = "The matrix that three vectors hold in compressed sparse row form";
  let description = [{
    Row `r` has the entries from `starts[r]` up to `starts[r + 1]`. One whose column is negative is
    absent, and no column comes twice in a row. `mx-keep-sparse` moves what it can onto the vectors,
    and the matrix is made dense for the readers that remain.
  }];
  let arguments = (ins AnyRankedTensor:$values, 1DTensorOf<[I64]>:$columns,
                       1DTensorOf<[I64]>:$starts);
  let results = (outs 2DTensorOf<[AnyType]>:$result);
}

def MX_StoredOp : MX_Op<"stored", "operands (`rows` $rows^)?"> {
  let summary = "1 where a sparse tensor stores a value, and 0 elsewhere";
  let description = [{
    Anything but an `mx.csr` stores the elements that are not zero, or with `rows`, the whole slices
    along the first axis that have such an element.
  }];
  let arguments = (ins MX_Tensor:$input, UnitAttr:$rows);
}

def MX_RetainOp : MX_Op<"retain", "operands"> {
  let summary = "Zeroes the slices along the first axis that a vector of indices does not name";
  let arguments = (ins MX_Tensor:$input, MX_Tensor:$indices);
}

// The inputs that a model is calibrated on.
#pragma once

#include "frontends/jit/Source.h"

namespace remx::jit {

/// Each array of the file has its samples along the first axis. With an axis more than its input,
/// each is a whole input; otherwise each is a batch of one.
class Samples {
public:
  /// Throws unless `options.samples` has equally many for each input, and at least two.
  Samples(const Source &source, const Options &options);

  size_t size() const { return count; }
  /// The inputs of one run, which point into this.
  std::vector<remx_input> operator[](size_t number) const;

private:
  std::vector<arrays::Array> arrays;
  std::vector<std::vector<int64_t>> shapes;
  size_t count = 0;
};

} // namespace remx::jit

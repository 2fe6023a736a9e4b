// Reorders a module's weights into the layouts that primitives ask for.
#pragma once

#include "runtime/format/Pages.h"
#include "runtime/onednn/Plan.h"

#include <functional>
#include <map>

namespace remx::onednn {

/// One module's packed weights. A copy lives while any plan uses its block, and serves all steps
/// and shapes that want the same layout. Not thread-safe.
class PackedWeights {
public:
  /// Null if there is no such copy.
  std::shared_ptr<void> find(const float *source, const Desc &plain, const Desc &packed);

  std::shared_ptr<void> allocate(const Desc &packed);

  /// Offers a finished copy to `find`.
  void add(const float *source, const Desc &plain, const Desc &packed,
           const std::shared_ptr<void> &data) {
    copies.emplace(source, Copy{plain, packed, data});
  }

private:
  struct Copy {
    Desc plain, packed;
    std::weak_ptr<void> data;
  };
  std::multimap<const float *, Copy> copies;
  /// Copies are cut from large blocks so that small ones sit on huge pages too.
  std::shared_ptr<format::Pages> block;
  size_t used = 0;
};

/// Fills a module's PackedWeights using one run's threads.
class Packer {
public:
  Packer(PackedWeights &store, dnnl::stream &stream) : store(store), stream(stream) {}

  dnnl::engine engine() const { return stream.get_engine(); }

  /// Makes, from the constant weights, the array that `plain` describes.
  using Rearrange = std::function<std::vector<float>()>;

  /// `source`, or what `rearrange` makes of it, in the layout that `primitive` wants for
  /// `argument`.
  Plan::Constant pack(const dnnl::primitive_desc &primitive, int argument, const float *source,
                      const Desc &plain, const Rearrange &rearrange = {});

private:
  PackedWeights &store;
  dnnl::stream &stream;
};

} // namespace remx::onednn

#include "runtime/onednn/Packer.h"

#include "runtime/format/Layout.h"

#include <algorithm>

namespace remx::onednn {

/// Only the pages that are written take memory.
constexpr size_t blockSize = 32 << 20;

std::shared_ptr<void> PackedWeights::find(const float *source, const Desc &plain,
                                          const Desc &packed) {
  for (auto [next, end] = copies.equal_range(source); next != end;) {
    std::shared_ptr<void> data = next->second.data.lock();
    if (data && next->second.plain == plain && next->second.packed == packed)
      return data;
    next = data ? std::next(next) : copies.erase(next);
  }
  return nullptr;
}

std::shared_ptr<void> PackedWeights::allocate(const Desc &packed) {
  size_t size = format::alignUp(packed.get_size() + format::slackBytes, abi::alignment);
  if (!block || size > block->size() - used) {
    block = std::make_shared<format::Pages>(format::Pages::allocateHot(std::max(size, blockSize)));
    used = 0;
  }
  std::shared_ptr<void> data(block, block->data() + used);
  used += size;
  return data;
}

Plan::Constant Packer::pack(const dnnl::primitive_desc &primitive, int argument,
                            const float *source, const Desc &plain, const Rearrange &rearrange) {
  Desc packed = primitive.query_md(dnnl::query::exec_arg_md, argument);
  if (packed == plain && !rearrange)
    return {argument, packed, {std::shared_ptr<void>(), const_cast<float *>(source)}};
  if (std::shared_ptr<void> data = store.find(source, plain, packed))
    return {argument, packed, std::move(data)};

  std::vector<float> rearranged = rearrange ? rearrange() : std::vector<float>();
  dnnl::memory from(plain, engine(), rearrange ? rearranged.data() : const_cast<float *>(source));
  dnnl::reorder reorder(dnnl::reorder::primitive_desc(engine(), plain, engine(), packed));
  std::shared_ptr<void> data = store.allocate(packed);
  dnnl::memory to(packed, engine(), data.get());
  reorder.execute(stream, from, to);
  store.add(source, plain, packed, data);
  return {argument, packed, std::move(data)};
}

} // namespace remx::onednn

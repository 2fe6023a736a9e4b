// One library call, prepared for one set of extents.
#pragma once

#include "runtime/include/remx/library_calls.h"

#include <oneapi/dnnl/dnnl.hpp>

#include <memory>
#include <span>
#include <vector>

namespace remx::onednn {

using Desc = dnnl::memory::desc;
using Tag = dnnl::memory::format_tag;

inline Desc f32(const dnnl::memory::dims &dims, Tag tag) {
  return {dims, dnnl::memory::data_type::f32, tag};
}

/// Immutable once made, so concurrent runs share it.
struct Plan {
  /// An argument whose address each call finds `offset` bytes into its frame.
  struct Operand {
    int argument;
    Desc desc;
    size_t offset;
  };
  struct Constant {
    int argument;
    Desc desc;
    std::shared_ptr<void> data;
  };

  explicit Plan(const dnnl::primitive_desc &description)
      : primitive(description), scratchpad(description.scratchpad_desc()) {}

  dnnl::primitive primitive;
  Desc scratchpad;
  std::vector<Operand> operands;
  std::vector<Constant> constants;
};

class Packer;

Plan planConvolution(const library::ConvolutionFrame &frame, Packer &packer);
Plan planMatmul(const library::MatmulFrame &frame, Packer &packer);
Plan planRnn(const library::RnnFrame &frame, Packer &packer);

} // namespace remx::onednn

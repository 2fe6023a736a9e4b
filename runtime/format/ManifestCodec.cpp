#include "runtime/format/ManifestCodec.h"

#include "runtime/format/Cursor.h"
#include "runtime/format/DType.h"
#include "runtime/format/Identify.h"

#include <concepts>
#include <tuple>

namespace remx::format {
namespace {

template <typename T, typename Record>
concept MaybeConst = std::same_as<std::remove_const_t<T>, Record>;

// Each record's fields in stored order. Encoder and decoder share these, so they cannot disagree.
auto fields(MaybeConst<TensorInfo> auto &tensor) {
  return std::tie(tensor.name, tensor.type, tensor.shape);
}
auto fields(MaybeConst<StepInfo> auto &step) {
  return std::tie(step.layers, step.algorithm, step.flops);
}
auto fields(MaybeConst<CustomInfo> auto &custom) {
  return std::tie(custom.opType, custom.keys, custom.values, custom.inputs, custom.outputs);
}
auto fields(MaybeConst<Manifest> auto &manifest) {
  return std::tie(manifest.architecture, manifest.cpu, manifest.features, manifest.libraries,
                  manifest.inputs, manifest.outputs, manifest.guards, manifest.steps);
}
/// These follow the manifest's first fields, and a file may end before any of them.
auto laterFields(MaybeConst<Manifest> auto &manifest) {
  return std::tie(manifest.customs, manifest.sparseInputs);
}

template <typename T>
concept Record = requires(T &value) { fields(value); };

struct Encoder {
  void put(int64_t value) { append(std::as_bytes(std::span(&value, 1))); }
  void put(DType type) { put(static_cast<int64_t>(type)); }
  void put(const std::string &text) {
    put(std::ssize(text));
    append(std::as_bytes(std::span(text)));
  }
  template <typename T>
  void put(const std::vector<T> &list) {
    put(std::ssize(list));
    for (const T &element : list)
      put(element);
  }
  void put(const Record auto &record) {
    std::apply([this](const auto &...field) { (this->put(field), ...); }, fields(record));
  }

  void append(std::span<const std::byte> more) { bytes.append_range(more); }

  std::vector<std::byte> bytes;
};

struct Decoder {
  void get(int64_t &value) { value = cursor.read<int64_t>(); }
  void get(DType &type) {
    auto flag = cursor.read<int64_t>();
    std::optional<DType> known = dtypeFromFlag(flag);
    if (!known)
      throwError(REMX_ERROR_FORMAT, "{} is not an element type", flag);
    type = *known;
  }
  void get(std::string &text) { text = asText(cursor.take(cursor.read<uint64_t>())); }
  template <typename T>
  void get(std::vector<T> &list) {
    // Growing element by element means that a false count runs out of bytes, not of memory.
    for (auto count = cursor.read<uint64_t>(); count > 0; --count)
      get(list.emplace_back());
  }
  void get(Record auto &record) {
    std::apply([this](auto &...field) { (this->get(field), ...); }, fields(record));
  }

  Cursor cursor;
};

} // namespace

std::vector<std::byte> encodeManifest(const Manifest &manifest) {
  Encoder encoder;
  encoder.put(manifest);
  // Only a module that needs a later field is then refused by a runtime that lacks it.
  size_t needed = encoder.bytes.size();
  auto put = [&](const auto &field) {
    encoder.put(field);
    if (!field.empty())
      needed = encoder.bytes.size();
  };
  std::apply([&](const auto &...field) { (put(field), ...); }, laterFields(manifest));
  encoder.bytes.resize(needed);
  return std::move(encoder.bytes);
}

Manifest decodeManifest(std::span<const std::byte> bytes) {
  Decoder decoder{Cursor(bytes)};
  Manifest manifest;
  decoder.get(manifest);
  auto getIfPresent = [&](auto &field) {
    if (decoder.cursor.remaining() >= sizeof(uint64_t))
      decoder.get(field);
  };
  std::apply([&](auto &...field) { (getIfPresent(field), ...); }, laterFields(manifest));
  for (uint64_t position : manifest.sparseInputs)
    if (position >= manifest.inputs.size() || manifest.inputs[position].shape.size() != 2)
      throwError(REMX_ERROR_FORMAT, "its sparse input {} is not one of its matrices", position);
  if (size_t extra = decoder.cursor.remaining())
    throwError(REMX_ERROR_FORMAT, "{} bytes follow its last field", extra);
  return manifest;
}

} // namespace remx::format

// libFuzzer's entry point, for the reader that REMX_READER names.
#include "tests/fuzz/Readers.h"

#include <cstdint>
#include <cstdlib>

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer chooses the name.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  static const char *const name = std::getenv("REMX_READER");
  static const remx::fuzz::Reader reader = remx::fuzz::readers().at(name ? name : "symbol");
  reader(std::as_bytes(std::span(data, size)));
  return 0;
}

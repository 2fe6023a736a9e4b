// The process's user-defined operators. The list only grows, so it needs no lock that `fork` could
// leave held, and a run keeps the registration that it found.
#include "runtime/core/Descriptors.h"
#include "runtime/include/remx/custom.h"

#include <atomic>
#include <vector>

using namespace remx;
using namespace remx::runtime;

namespace {

struct Registration {
  explicit Registration(const remx_custom_operator &given)
      : definition(given), opType(&required(given.op_type, "op_type")) {
    required(given.infer, "infer");
    required(given.forward, "forward");
    for (size_t i = 0; i < given.output_count; ++i)
      names.emplace_back(&required((&required(given.output_names, "output_names"))[i], "a name"));
    if (names.empty())
      names.emplace_back("output");
    for (const std::string &name : names)
      namePointers.push_back(name.c_str());
    definition.struct_size = sizeof definition;
    definition.op_type = opType.c_str();
    definition.output_names = namePointers.data();
    definition.output_count = names.size();
  }

  remx_custom_operator definition;
  std::string opType;
  std::vector<std::string> names;
  std::vector<const char *> namePointers;
  const Registration *older = nullptr;
};

constinit std::atomic<const Registration *> newest = nullptr;

} // namespace

remx_status remx_custom_register(const remx_custom_operator *definition) {
  return catchAsStatus([&] {
    auto *added = new Registration(checkedDescriptor(definition, "definition"));
    do
      added->older = newest.load();
    while (!newest.compare_exchange_weak(added->older, added));
  });
}

const remx_custom_operator *remx_custom_find(const char *opType) {
  for (const Registration *entry = newest.load(); entry && opType; entry = entry->older)
    if (entry->opType == opType)
      return &entry->definition;
  return nullptr;
}

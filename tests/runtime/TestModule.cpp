#include "tests/runtime/TestModule.h"

#include "runtime/format/Writer.h"

#include <fstream>

#include <unistd.h>

extern "C" const std::byte copyCodeBegin[], copyCodeEnd[];

// An abi::Entry. The offsets are those of abi::Input and abi::HostTable.
asm(R"(
  .pushsection .rodata
copyCodeBegin:
  push %rbx
  mov (%rdx), %rbx     # inputs[0]
  mov %rdi, %rax
  mov %rsi, %rdi
  xor %esi, %esi
  mov 16(%rbx), %rdx
  call *24(%rax)       # allocateOutput(run, 0, inputs[0]->shape)
  mov %rax, %rdi
  mov 8(%rbx), %rsi
  mov 16(%rbx), %rcx
  mov (%rcx), %rcx
  rep movsl
  xor %eax, %eax
  pop %rbx
  ret
copyCodeEnd:
  .popsection
)");

namespace remx::test {

static int64_t enter(const abi::HostTable *table, abi::Run *run, const abi::Input *const *inputs,
                     const void *weights, const Program *program) {
  return (*program)({table, run, inputs, weights});
}

format::Manifest makeManifest(std::vector<format::TensorInfo> inputs,
                              std::vector<format::TensorInfo> outputs) {
  return {.architecture = "x86_64",
          .cpu = "x86-64-v2",
          .features = {"sse4.2", "popcnt"},
          .inputs = std::move(inputs),
          .outputs = std::move(outputs),
          .guards = {"node 'pool1' needs n >= 2"},
          .steps = {{"conv1,relu1", "direct", 1000}}};
}

Module loadProgram(format::Manifest manifest, Program program) {
  struct Owner {
    Program program;
    format::Blob file;
  };
  auto owner = std::make_shared<Owner>(std::move(program));

  format::Contents contents{std::move(manifest)};
  auto emit = [&](auto value) {
    for (std::byte byte : std::as_bytes(std::span(&value, 1)))
      contents.code.push_back(byte);
  };
  emit(uint16_t{0xb849}); // mov $program, %r8
  emit(reinterpret_cast<uintptr_t>(&owner->program));
  emit(uint16_t{0xb848}); // mov $enter, %rax
  emit(reinterpret_cast<uintptr_t>(&enter));
  emit(uint16_t{0xe0ff}); // jmp *%rax

  owner->file = format::writeModule(std::move(contents));
  return Module::load(owner->file.bytes, owner);
}

format::Contents makeCopyModule() {
  return {makeManifest({{"x", format::DType::F32, {"n"}}}, {{"y", format::DType::F32, {"n"}}}),
          {copyCodeBegin, copyCodeEnd}};
}

Module load(format::Contents contents) {
  format::Blob file = format::writeModule(std::move(contents));
  return Module::load(file.bytes, file.owner);
}

int64_t residentBytes() {
  int64_t total = 0, resident = 0;
  std::ifstream("/proc/self/statm") >> total >> resident;
  return resident * sysconf(_SC_PAGESIZE);
}

} // namespace remx::test

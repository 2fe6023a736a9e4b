// What the compiler knows about the processor that it compiles for.
#pragma once

#include "mlir/IR/BuiltinOps.h"

#include <string>
#include <vector>

namespace remx {

struct Target {
  /// "x86_64" or "aarch64".
  std::string architecture;
  /// The name that was asked for, with "host" resolved. LLVM schedules for it.
  std::string cpu;
  /// LLVM's name for the plainest CPU with the instructions that the code may use, and those
  /// extensions.
  std::string level;
  std::vector<std::string> features;
  /// f32 values in a vector register, and how many such registers there are.
  int64_t lanes = 0, registers = 0;
  int64_t l2Bytes = 0;
  /// Whether it has two vector adders beside its two multiply-add units, and can keep all four
  /// busy.
  bool spareAdders = false;
  /// The hint, as LLVM numbers it, of the prefetch that streams from memory fastest.
  int prefetchLocality = 2;

  /// The extensions, beyond `level`, whose instructions add to each lane the products of four
  /// bytes, and of two bf16 values. Empty where it has none.
  std::string byteDots, bf16Dots;
  /// How many vectors of sums take two products of 16-bit integers in a cycle.
  double shortDotsPerCycle = 1;
  /// Those of these extensions that the module's code uses. Only they are demanded of the CPU.
  std::vector<std::string> extensions;

  /// Steps of a product in each turn of its loop. With four narrow multiply-add units, the loop's
  /// own instructions would take the slots that they need.
  int64_t unroll = 1;
  /// Windows has its own calling convention, and its own rules for the stack.
  bool windows = false;

  /// The architecture and any other system than Linux, as a module records them.
  std::string platform() const { return windows ? architecture + "-windows" : architecture; }
  /// Whether its one integer multiplier leaves adders idle.
  bool hasSpareIntegerAdders() const { return architecture == "x86_64" && shortDotsPerCycle == 1; }
  /// Whether the signed bytes of weights meet unsigned ones, rather than signed ones too.
  bool dotsUnsignedBytes() const { return architecture == "x86_64"; }
  /// Whether it is of another platform than this machine. Such modules call no library.
  bool isForeign() const;

  static std::optional<Target> parse(llvm::StringRef name);
  /// The target that `op`'s module names, or else the host.
  static Target of(mlir::Operation *op);
  static void set(mlir::ModuleOp module, llvm::StringRef name);
  static void useExtension(mlir::ModuleOp module, llvm::StringRef name);
};

} // namespace remx

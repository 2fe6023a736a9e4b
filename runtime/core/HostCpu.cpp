#include "runtime/core/HostCpu.h"

#include "runtime/format/Error.h"
#include "runtime/format/System.h"

#include <fmt/ranges.h>

#if defined(__aarch64__)
#include <sys/auxv.h>
#endif

namespace remx::runtime {

Cpu detectHostCpu() {
#if defined(__x86_64__)
  // The builtin also checks that the operating system saves the registers. It takes only literals.
#define FEATURE(name) {name, __builtin_cpu_supports(name) != 0}
  return {format::isWindows ? "x86_64-windows" : "x86_64",
          {FEATURE("sse4.2"), FEATURE("popcnt"), FEATURE("avx"), FEATURE("avx2"), FEATURE("fma"),
           FEATURE("f16c"), FEATURE("bmi"), FEATURE("bmi2"), FEATURE("lzcnt"), FEATURE("movbe"),
           FEATURE("avx512f"), FEATURE("avx512vl"), FEATURE("avx512bw"), FEATURE("avx512dq"),
           FEATURE("avx512cd"), FEATURE("avxvnni"), FEATURE("avx512vnni"), FEATURE("avx512bf16")}};
#undef FEATURE
#elif defined(__aarch64__)
  // Linux's ABI for aarch64 requires NEON.
  return {"aarch64", {{"neon", true}, {"dotprod", (getauxval(AT_HWCAP) & HWCAP_ASIMDDP) != 0}}};
#else
#error "the runtime supports only x86-64 and aarch64"
#endif
}

std::string problemWithCpu(const format::Manifest &manifest, const Cpu &cpu) {
  if (manifest.architecture != cpu.architecture)
    return fmt::format(
        "the module was compiled for {}, and this machine is {}; run it there, or compile "
        "it with another --target",
        manifest.architecture, cpu.architecture);

  std::vector<std::string_view> missing, unknown;
  for (const std::string &feature : manifest.features) {
    auto found = cpu.features.find(feature);
    if (found == cpu.features.end())
      unknown.push_back(feature);
    else if (!found->second)
      missing.push_back(feature);
  }
  if (!missing.empty())
    return fmt::format(
        "the module was compiled for {} and needs {}, which this CPU lacks; compile it on "
        "this machine, or with a --target that this machine meets",
        manifest.cpu, fmt::join(missing, ", "));
  if (!unknown.empty())
    return fmt::format(
        "the module needs {}, which this runtime cannot detect; it may be from a newer remx",
        fmt::join(unknown, ", "));
  return {};
}

void checkCpu(const format::Manifest &manifest, const Cpu &cpu) {
  if (std::string problem = problemWithCpu(manifest, cpu); !problem.empty())
    throw Error(REMX_ERROR_UNSUPPORTED, problem);
}

} // namespace remx::runtime

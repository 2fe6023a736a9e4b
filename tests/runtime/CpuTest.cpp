#include "runtime/core/CpuBudget.h"
#include "runtime/core/HostCpu.h"
#include "tests/runtime/FailsWith.h"
#include "tests/runtime/ScratchFolder.h"

#include <sstream>

#include <sched.h>

using namespace remx::runtime;
using namespace remx::test;

namespace {

const Cpu haswell{"x86_64", {{"avx2", true}, {"avx512f", false}, {"avx512vl", false}}};

TEST(HostCpu, RefusesAvx512OnACpuWithoutIt) {
  EXPECT_NO_THROW(checkCpu({"x86_64", "x86-64-v3", {"avx2"}}, haswell));
  EXPECT_THAT(
      [] { checkCpu({"x86_64", "x86-64-v4", {"avx2", "avx512f", "avx512vl"}}, haswell); },
      failsWith(REMX_ERROR_UNSUPPORTED,
                "compiled for x86-64-v4 and needs avx512f, avx512vl, which this CPU lacks"));
}

TEST(HostCpu, RefusesAnotherArchitecture) {
  EXPECT_THAT([] { checkCpu({"aarch64"}, haswell); },
              failsWith(REMX_ERROR_UNSUPPORTED, "for aarch64, and this machine is x86_64"));
}

TEST(HostCpu, AgreesWithTheKernel) {
  std::ifstream cpuinfo("/proc/cpuinfo");
  std::string flags;
  while (std::getline(cpuinfo, flags) && !flags.starts_with("flags")) {
  }
  flags += ' ';
  std::map<std::string, std::string> linuxNames{
      {"sse4.2", "sse4_2"}, {"bmi", "bmi1"}, {"lzcnt", "abm"}};
  for (const auto &[name, usable] : detectHostCpu().features) {
    std::string flag = linuxNames.try_emplace(name, name).first->second;
    EXPECT_EQ(usable, flags.find(' ' + flag + ' ') != flags.npos) << name;
  }
}

std::optional<double> quota(const std::string &membership, const ScratchFolder &mount) {
  std::istringstream lines(membership);
  return cgroupQuota(lines, mount.path());
}

TEST(CpuBudget, TakesTheTightestAncestor) {
  ScratchFolder mount;
  mount.write("pod/cpu.max", "250000 100000\n");
  mount.write("pod/app/cpu.max", "max 100000\n");
  mount.write("pod/app/task/cpu.max", "800000 100000\n");
  EXPECT_EQ(quota("0::/pod/app/task\n", mount), 2.5);
  EXPECT_EQ(quota("0::/other\n", mount), std::nullopt);
}

TEST(CpuBudget, ReadsVersion1FromInsideAContainer) {
  ScratchFolder mount;
  mount.write("cpu/cpu.cfs_period_us", "100000\n");
  mount.write("cpu/cpu.cfs_quota_us", "300000\n");
  EXPECT_EQ(quota("4:cpuset:/\n3:cpu,cpuacct:/docker/1234\n", mount), 3);
  mount.write("cpu/cpu.cfs_quota_us", "-1\n");
  EXPECT_EQ(quota("3:cpu,cpuacct:/\n", mount), std::nullopt);
}

TEST(CpuBudget, FollowsAffinity) {
  cpu_set_t all, one;
  ASSERT_EQ(sched_getaffinity(0, sizeof all, &all), 0);
  CPU_ZERO(&one);
  CPU_SET(sched_getcpu(), &one);
  ASSERT_EQ(sched_setaffinity(0, sizeof one, &one), 0);
  EXPECT_EQ(availableCpus(), 1);
  sched_setaffinity(0, sizeof all, &all);
}

} // namespace

#include "runtime/core/CpuBudget.h"

#include "runtime/format/System.h"

#include <algorithm>
#include <fstream>
#include <string>

namespace fs = std::filesystem;

namespace remx::runtime {

/// "No limit" is "max" in version 2, which fails to parse, and -1 in version 1.
static std::optional<double> readQuota(const fs::path &group) {
  double quota = 0, period = 0;
  if (std::ifstream version2{group / "cpu.max"}) {
    version2 >> quota >> period;
  } else {
    std::ifstream(group / "cpu.cfs_quota_us") >> quota;
    std::ifstream(group / "cpu.cfs_period_us") >> period;
  }
  if (quota > 0 && period > 0)
    return quota / period;
  return std::nullopt;
}

std::optional<double> cgroupQuota(std::istream &membership, const fs::path &mount) {
  std::optional<double> tightest;
  std::string id, controllers, group;
  while (std::getline(membership, id, ':') && std::getline(membership, controllers, ':') &&
         std::getline(membership, group)) {
    bool version2 = controllers.empty();
    if (!version2 && !("," + controllers + ",").contains(",cpu,"))
      continue;
    // A container may be told its path on the host yet see its own group at the mount point, so
    // the walk goes on through folders that do not exist.
    fs::path root = version2 ? mount : mount / "cpu";
    for (fs::path below = fs::path(group).relative_path();; below = below.parent_path()) {
      if (std::optional<double> quota = readQuota(root / below))
        tightest = std::min(*quota, tightest.value_or(*quota));
      if (below.empty())
        break;
    }
  }
  return tightest;
}

int availableCpus() {
  double cpus = format::allowedCpus();
  std::ifstream membership("/proc/self/cgroup");
  cpus = std::min(cpus, cgroupQuota(membership, "/sys/fs/cgroup").value_or(cpus));
  // Rounded down, since overrunning a quota stalls every thread for the rest of the period.
  return std::max(1, static_cast<int>(cpus));
}

} // namespace remx::runtime

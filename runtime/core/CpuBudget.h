// How many CPUs the process may keep busy.
#pragma once

#include <filesystem>
#include <istream>
#include <optional>

namespace remx::runtime {

/// The tightest CPU quota, in CPUs, over the cgroups that `membership` lists in the form of
/// /proc/self/cgroup and over their ancestors. Both versions of cgroups are read below `mount`.
std::optional<double> cgroupQuota(std::istream &membership, const std::filesystem::path &mount);

/// The smaller of the affinity mask and the cgroup quota, and at least one.
int availableCpus();

} // namespace remx::runtime

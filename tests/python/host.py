"""Facts about the machine and the process that the tests run in."""

import os
from pathlib import Path


def has_flags(flags):
    return flags <= set(Path("/proc/cpuinfo").read_text().split())


def has_avx512():
    return has_flags({"avx512f", "avx512bw", "avx512cd", "avx512dq", "avx512vl"})


def resident_bytes():
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")

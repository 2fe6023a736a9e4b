# The linters for C++. They go into .dev/lint, since they are newer than the toolchain's LLVM: from
# version 22, clang-tidy leaves out system headers, which are nearly all that a file includes.
name: remx-lint
channels:
  - conda-forge
  - nodefaults
dependencies:
  - clang-22=22.1.0
  - clang-tools=22.1.0

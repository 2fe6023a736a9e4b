# The toolchain. `./dev` installs it, and cmake/requirements.txt, into .dev/toolchain.
name: remx
channels:
  - conda-forge
  - nodefaults
dependencies:
  - gxx_impl_linux-64=16.2
  # Compiler infrastructure. Clang makes the bitcode of the routines, and must match LLVM.
  - clangxx=21.1.8
  - llvmdev=21.1.8
  - mlir=21.1.8
  - lld=21.1.8
  - sysroot_linux-64=2.28
  - zlib=1.3
  - zstd=1.5
  - libxml2-devel=2.15
  # Building for aarch64, and running the result
  - sysroot_linux-aarch64=2.34
  - libgcc-devel_linux-aarch64=16.2
  - libstdcxx-devel_linux-aarch64=16.2
  - qemu-execve-aarch64=10.2
  # Libraries
  - onednn=3.13.4=threadpool*
  - cli11=2.7
  - eigen=5.0
  - fmt=12.2
  - libarchive=3.8
  - simdjson=4.6
  - xxhash=0.8
  # Python binding
  - python=3.12
  - pip
  - numpy=2.5
  # Build, test and lint
  - ccache=4.14
  - cmake=4.4
  - ninja=1.13
  - gtest=1.18
  - lit=22.1
  - pytest=9.1
  - pytest-xdist=3.8
  - scipy=1.18
  - mypy=1.20
  - ruff=0.16

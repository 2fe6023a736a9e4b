# The aarch64 libraries that remx-run links. `./dev test` installs them into .dev/aarch64.
name: remx-aarch64
channels:
  - conda-forge
  - nodefaults
dependencies:
  - fmt=12.1
  - libarchive=3.8

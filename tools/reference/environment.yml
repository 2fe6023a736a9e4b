# The interpreter for MXNet and the benchmark's peers, which requirements.txt lists.
# `./dev` installs both into .dev/reference.
name: remx-reference
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
  - pip
  # MXNet's wheel expects libgomp and libquadmath, which is in libgcc, from the system.
  - libgomp
  - libgcc

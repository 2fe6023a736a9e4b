# NVRTC, and the driver's header for the CUDA plug-in. `./dev` installs them into .dev/cuda.
name: remx-cuda
channels:
  - conda-forge
  - nodefaults
dependencies:
  - cuda-nvrtc-dev=13.2
  - cuda-cudart-dev_linux-64=13.2

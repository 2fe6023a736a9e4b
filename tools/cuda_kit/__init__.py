"""A folder that checks and times the CUDA back end on a machine that has only CUDA and PyTorch."""

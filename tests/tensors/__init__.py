"""PyTorch and CuPy. The cases that need a CUDA device skip without one."""

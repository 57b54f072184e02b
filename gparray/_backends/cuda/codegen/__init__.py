"""Generates the CUDA C++ source of kernels. This needs neither CuPy nor a GPU."""

"""Users' own kernels, and calls to CuPy's library."""

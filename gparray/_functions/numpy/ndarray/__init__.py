"""What NumPy's and CuPy's arrays have as attributes and methods, but not as functions."""

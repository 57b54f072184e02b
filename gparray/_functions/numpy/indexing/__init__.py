"""NumPy's indexing routines."""

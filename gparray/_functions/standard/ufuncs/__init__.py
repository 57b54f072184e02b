"""Ufunc objects: the elementwise functions, with NumPy's keywords and methods."""

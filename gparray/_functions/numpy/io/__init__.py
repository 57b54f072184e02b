"""NumPy's input and output."""

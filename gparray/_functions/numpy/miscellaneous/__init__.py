"""NumPy's functional programming, error handling and other routines."""

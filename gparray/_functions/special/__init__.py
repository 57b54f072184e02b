"""SciPy's special functions, by family. ``evaluating`` holds what they share."""

"""NumPy's polynomials, whose coefficients run from the highest power down."""

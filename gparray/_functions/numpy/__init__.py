"""NumPy's functions that the Array API standard lacks, built on the standard's functions."""

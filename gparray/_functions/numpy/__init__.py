"""NumPy's functions that the standard lacks, as layers over the standard's."""

"""The parts of `benchmarks.programs`, which runs whole NumPy programs."""

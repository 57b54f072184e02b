"""Array and the public functions: one module for each chapter of the standard."""

"""One record for each operation."""

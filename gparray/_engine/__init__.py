"""Storage, and turning operations on arrays into Programs that a backend runs."""

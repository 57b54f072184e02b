"""Chooses each kernel's variant and grid, packs its arguments, and launches it."""

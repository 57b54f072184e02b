"""Turns what users give into arrays, indices and outputs, and arrays into host data."""

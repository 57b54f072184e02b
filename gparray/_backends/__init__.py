"""Backends run Programs, allocate and copy."""

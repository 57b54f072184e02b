"""``gparray.random``: generators, and the distributions that they draw from."""

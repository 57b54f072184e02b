"""The functions of ``gparray.linalg``."""

"""The parts of ``numpy.lib`` that work on arrays."""

from gparray.lib import stride_tricks

__all__ = ["stride_tricks"]

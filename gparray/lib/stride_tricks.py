"""Views with chosen strides, as in ``numpy.lib.stride_tricks``."""

from gparray._functions.numpy.manipulation.strided_views import as_strided, sliding_window_view

__all__ = ["as_strided", "sliding_window_view"]

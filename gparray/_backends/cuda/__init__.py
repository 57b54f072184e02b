"""The cuda devices. Only `backend` imports CuPy, so kernels can be generated without it."""

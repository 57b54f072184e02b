"""Calls cuBLAS, cuSOLVER, cuFFT and CuPy's sorts."""

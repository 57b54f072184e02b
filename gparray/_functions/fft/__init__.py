"""The functions of ``gparray.fft``."""

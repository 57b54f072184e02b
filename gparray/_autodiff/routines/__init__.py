"""Differentiates solvers, decompositions and Fourier transforms.

Their rules call other library routines, and some read the cotangents of several results at once,
so they cannot be written as the partial derivatives of ``_ops/derivatives/``. ``recording`` lists
them. The cotangent of a complex array is the gradient of its real part plus i times that of its
imaginary part, so where a real formula transposes, these also conjugate.
"""

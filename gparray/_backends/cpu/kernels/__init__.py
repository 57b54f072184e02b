"""The operations that need more than one NumPy ufunc, written with NumPy.

An elementwise function here takes its operands and then ``out``, which overlaps none of them.
All are contiguous, one-dimensional and equally long, except for the few functions that
``functions.takes_any_layout`` names.
"""

"""Sums the values that share a key, by sorting. Atomic additions would not be repeatable."""

from gparray._functions.execution import evaluate
from gparray._functions.standard import utility
from gparray._functions.standard.elementwise import where
from gparray._functions.standard.indexing import take
from gparray._functions.standard.manipulation import reshape
from gparray._functions.standard.sorting import argsort
from gparray._runtime import Array


def running_sums(keys: Array, values: Array, zero: float = 0) -> tuple[Array, Array]:
    """Sorts by key, and returns the keys and the running sums of each key's values along axis 0.

    The last sum of a key is its total. ``zero`` is added where a value has no partner; with -0.0, a
    sum of negative zeros keeps its sign.
    """
    order = argsort(keys)
    keys, sums = take(keys, order), take(values, order, axis=0)
    column, reach = reshape(keys, keys.shape + (1,) * (sums.ndim - 1)), 1
    while reach < keys.size and utility.any(column[reach:] == column[:-reach]):
        earlier = where(column[reach:] == column[:-reach], sums[:-reach], zero)
        evaluate(earlier)
        sums[reach:] += earlier
        reach *= 2
    return keys, sums

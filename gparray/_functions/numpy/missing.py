"""The errors for NumPy's names that gparray lacks."""

from collections.abc import Callable
from functools import reduce
from importlib import import_module
from types import ModuleType

import numpy as np

# NumPy's own modules, which are imported on first use because that is slow.
_BORROWED = ("gparray.polynomial", "gparray.testing", "gparray.typing")
_ADVICE = {
    f"gparray.{name}": advice
    for names, advice in {
        "asmatrix bmat matrix": "use arrays of two axes, with @ for products and block for bmat",
        "ma": "use where, a reduction's where argument, or nansum and the like",
        "clongdouble complex256 float128 longdouble": "the widest float is float64",
        "bytes_ char datetime64 object_ rec recarray str_ strings timedelta64 void": (
            "its arrays hold only numbers, so keep other data in NumPy"
        ),
        "emath": "convert the argument with astype(x, complex128), and call the usual function",
        "frompyfunc": "use vectorize",
        "memmap": "use asarray(numpy.memmap(...)), which is a copy on a GPU",
        "nditer": "use x.flat, ndindex or ndenumerate",
        "show_config show_runtime": "run python -m gparray",
    }.items()
    for name in names.split()
}


def _advice(namespace: str, name: str) -> str:
    if advice := _ADVICE.get(f"{namespace}.{name}"):
        return f"; {advice}"
    theirs = reduce(getattr, namespace.split(".")[1:], np)
    if name.startswith("_") or name not in dir(theirs):
        return ""
    return "; NumPy has it, and to_numpy(x) and asarray(x) move arrays to it and back"


def explain_missing(namespace: str) -> Callable[[str], ModuleType]:
    """Makes a namespace's ``__getattr__``, whose AttributeError suggests what to write instead."""

    def look_up(name: str) -> ModuleType:
        if f"{namespace}.{name}" in _BORROWED:
            return import_module(f"numpy.{name}")
        raise AttributeError(f"{namespace} has no attribute {name!r}{_advice(namespace, name)}")

    return look_up

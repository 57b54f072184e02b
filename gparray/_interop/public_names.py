"""Makes public objects pickle and print under their public names, so that their code can move."""

import sys
from types import FunctionType


def publish(*namespaces: str) -> None:
    """Sets ``__module__`` on the functions, classes and methods that these modules export.

    An object that several of the modules export belongs to the first.
    """
    for namespace in namespaces:
        for name, obj in vars(sys.modules[namespace]).items():
            if not isinstance(obj, (FunctionType, type)) or obj.__name__ != name:
                continue  # A constant, or a second name for a function.
            for each in (obj, *vars(obj).values()):
                if isinstance(each, (FunctionType, type)) and _is_private(each.__module__):
                    each.__module__ = namespace


def _is_private(module: str | None) -> bool:
    return module is not None and module.startswith("gparray._")

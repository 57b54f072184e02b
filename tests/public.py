"""Lists gparray's public objects, for tests that must cover all of them."""

import inspect

import gparray as xp

NAMESPACES = (xp, xp.fft, xp.linalg, xp.random, xp.special)


def public_objects():
    """Each function, class, method and property that gparray defines, by its dotted name."""
    found = {}
    for namespace in NAMESPACES:
        for name in namespace.__all__:
            obj = getattr(namespace, name)
            if callable(obj) and obj.__module__.startswith("gparray"):
                found[f"{namespace.__name__}.{name}"] = obj
    for owner, cls in list(found.items()):
        if inspect.isclass(cls):
            for name, member in vars(cls).items():
                is_method = inspect.isfunction(member) or isinstance(member, property)
                if is_method and not name.startswith("_"):
                    found[f"{owner}.{name}"] = member
    return found

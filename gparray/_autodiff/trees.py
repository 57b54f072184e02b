"""Trees: tuples, lists and dicts of arrays, nested to any depth. None is an empty tree."""

from collections.abc import Callable
from copy import copy
from typing import Any


def map_leaves(function: Callable[[Any], Any], tree: Any) -> Any:
    """Applies the function to every leaf, and returns a tree with the same containers."""
    if isinstance(tree, dict):
        mapped = copy(tree)
        mapped.update({key: map_leaves(function, branch) for key, branch in tree.items()})
        return mapped
    if isinstance(tree, (tuple, list)):
        branches = [map_leaves(function, branch) for branch in tree]
        return getattr(type(tree), "_make", type(tree))(branches)
    return None if tree is None else function(tree)


def paired_leaves(model: Any, tree: Any, path: str) -> list[tuple[Any, Any, str]]:
    """Pairs each leaf of ``model`` with the matching item of ``tree``, and that item's path."""
    if isinstance(model, dict):
        keys, expected = list(model), f"a dict with the keys {list(model)}"
        fits = isinstance(tree, dict) and tree.keys() == model.keys()
    elif isinstance(model, (tuple, list)):
        keys, expected = list(range(len(model))), f"a tuple or list of length {len(model)}"
        fits = isinstance(tree, (tuple, list)) and len(tree) == len(model)
    else:
        return [] if model is None else [(model, tree, path)]
    if not fits:
        raise ValueError(f"{path} must be {expected}, as the result is")
    return [pair for k in keys for pair in paired_leaves(model[k], tree[k], f"{path}[{k!r}]")]

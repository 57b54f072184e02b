"""Trees: tuples, lists and dicts of arrays, nested to any depth. None is an empty tree."""

from copy import copy
from functools import partial

from gparray._runtime import Array


# These recurse as Python functions, so a tree that contains itself is a RecursionError.
def map_leaves(function, tree):
    """Applies the function to every leaf, and returns a tree with the same containers."""
    if isinstance(tree, Array):
        return function(tree)
    if type(tree) is tuple:
        return tuple([map_leaves(function, branch) for branch in tree])
    if isinstance(tree, dict):
        mapped = copy(tree)
        mapped.update({key: map_leaves(function, branch) for key, branch in tree.items()})
        return mapped
    if isinstance(tree, (tuple, list)):
        branches = [map_leaves(function, branch) for branch in tree]
        return getattr(type(tree), "_make", type(tree))(branches)
    return None if tree is None else function(tree)


def leaves(tree):
    """The tree's leaves, in the order in which ``map_leaves`` visits them."""
    if isinstance(tree, (dict, tuple, list)):
        branches = tree.values() if isinstance(tree, dict) else tree
        return [leaf for branch in branches for leaf in leaves(branch)]
    return [] if tree is None else [tree]


def paired_leaves(model, tree, path, model_name, *, skips_none=False):
    """Pairs each leaf of ``model`` with the matching item of ``tree``, and that item's path.

    With ``skips_none``, a None in ``tree`` may stand for any branch, which then has no pairs.
    """
    if model is None or (skips_none and tree is None):
        return []
    if isinstance(model, dict):
        keys, expected = list(model), f"a dict with the keys {list(model)}"
        fits = isinstance(tree, dict) and tree.keys() == model.keys()
    elif isinstance(model, (tuple, list)):
        keys, expected = list(range(len(model))), f"a tuple or list of length {len(model)}"
        fits = isinstance(tree, (tuple, list)) and len(tree) == len(model)
    else:
        return [(model, tree, path)]
    if not fits:
        raise ValueError(f"{path} must be {expected}, as {model_name} is")
    pair_up = partial(paired_leaves, model_name=model_name, skips_none=skips_none)
    return [pair for k in keys for pair in pair_up(model[k], tree[k], f"{path}[{k!r}]")]

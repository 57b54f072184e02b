"""The public names, and the layers inside the package."""

import ast

import gparray as xp
from tests.support import ROOT

LAYERS = ["_autodiff", "_api", "_engine", "_backends", "_ops", "_core"]


def imports(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield node.module.split(".")


def test_imports_point_down():
    for level, layer in enumerate(LAYERS):
        for path in (ROOT / "gparray" / layer).rglob("*.py"):
            for module in imports(path):
                # Derivatives, and NumPy's methods and protocols, use the public names.
                allowed = [[each] for each in LAYERS[level:]] + [[]] * (level < 2)
                assert module[0] != "gparray" or module[1:2] in allowed, path
                assert module[0] != "cupy" or path.parent.name == "cuda", path


def test_only_the_listed_names_are_public():
    public = {name for name in vars(xp) if not name.startswith("_")}
    assert public == {name for name in xp.__all__ if not name.startswith("_")}

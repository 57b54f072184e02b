"""The public names, and the size of the package's folders. import-linter checks the layers."""

from collections import Counter

import gparray as xp
from tests.support import ROOT


def test_only_the_listed_names_are_public():
    public = {name for name in vars(xp) if not name.startswith("_")}
    assert public == {name for name in xp.__all__ if not name.startswith("_")}


def test_no_folder_has_more_than_twenty_modules():
    paths = [path for top in ("gparray", "tests") for path in (ROOT / top).rglob("*.py*")]
    modules = [path for path in paths if path.suffix in (".py", ".pyx") and path.stem != "__init__"]
    assert max(Counter(path.parent for path in modules).values()) <= 20


def test_only_the_runtime_touches_a_storage():
    paths = [path for path in (ROOT / "gparray").rglob("*.py") if "_runtime" not in path.parts]
    assert [path for path in paths if "._storage" in path.read_text()] == []


def test_every_compiled_module_has_a_stub():
    sources = list((ROOT / "gparray").rglob("*.pyx"))
    assert sources and [path for path in sources if not path.with_suffix(".pyi").is_file()] == []

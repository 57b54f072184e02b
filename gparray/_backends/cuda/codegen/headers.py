"""Pastes our headers into kernel source, since CuPy's disk cache does not see included files."""

import re
from collections.abc import Iterable
from functools import cache
from pathlib import Path

_PACKAGE = Path(__file__).parents[3]
# A wheel holds the headers inside the package, and a source tree beside it.
_FOLDER = _PACKAGE / "_kernels" if (_PACKAGE / "_kernels").is_dir() else _PACKAGE.parent / "kernels"
_INCLUDE = re.compile(r'^#include "(\w+)\.cuh"\n', re.MULTILINE)


@cache
def _read(name: str) -> tuple[list[str], str]:
    text = (_FOLDER / f"{name}.cuh").read_text(encoding="utf-8").replace("#pragma once\n", "")
    return _INCLUDE.findall(text), _INCLUDE.sub("", text)


def paste_headers(names: Iterable[str]) -> str:
    """Joins these headers and all that they include, each once and after its dependencies."""
    texts: dict[str, str] = {}

    def visit(name: str) -> None:
        if name not in texts:
            included, text = _read(name)
            for dependency in included:
                visit(dependency)
            texts[name] = text

    for name in sorted(names):
        visit(name)
    return "".join(texts.values())

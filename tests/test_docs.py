"""The examples in the docs and docstrings run, and the docs' dtype table is up to date."""

import doctest
import inspect
import re

import array_api_strict as strict
import numpy as np
import pytest

import gparray as xp
from gparray._core import dtypes
from gparray._ops.elementwise import BY_NAME
from tests.public import public_objects
from tests.support import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
EXAMPLES = [
    pytest.param(code, id=page.name)
    for page in PAGES
    for code in re.findall(r"```python\n(.*?)```", page.read_text(), re.DOTALL)
]
PUBLIC = public_objects()
# Users get these from a function, whose example shows them.
RESULT_TYPES = re.compile(r".*(Result|Info)|Profile|KernelRecord")
OWN_NAMES = [
    name
    for name in xp.__all__
    if f"gparray.{name}" in PUBLIC
    and not (hasattr(np, name) or hasattr(strict, name) or RESULT_TYPES.fullmatch(name))
]
FAMILIES = (dtypes.BOOL, dtypes.INT32, dtypes.FLOAT16, dtypes.COMPLEX64)


@pytest.mark.parametrize("code", EXAMPLES)
def test_example_runs(code):
    names = {}
    exec(code, names)
    assert xp in (names.get("xp"), names.get("np"))


@pytest.mark.parametrize("name", [name for name in PUBLIC if ">>>" in (PUBLIC[name].__doc__ or "")])
def test_docstring_example_gives_its_output(name, as_default):
    test = doctest.DocTestParser().get_doctest(PUBLIC[name].__doc__, {}, name, None, None)
    report = []
    outcome = doctest.DocTestRunner(verbose=False).run(test, out=report.append)
    assert outcome.attempted
    assert not outcome.failed, "".join(report)


@pytest.mark.parametrize("name", sorted({*OWN_NAMES, "Array", "Device"}))
def test_our_own_names_document_their_arguments_and_have_an_example(name):
    obj = getattr(xp, name)
    assert ">>>" in obj.__doc__
    if inspect.isfunction(obj):
        prose = obj.__doc__.partition(">>>")[0]
        for argument in inspect.signature(obj).parameters:
            assert re.search(rf"\b{argument}(:|``)", prose), f"{argument} is not documented"


def test_every_method_of_array_has_a_docstring():
    methods = {name: obj for name, obj in PUBLIC.items() if name.startswith("gparray.Array.")}
    assert methods
    assert [name for name, obj in methods.items() if not obj.__doc__] == []


def result_cell(record, dtype):
    try:
        return f"`{record.rule(record.name, [dtype] * record.arity).output}`"
    except TypeError:
        return "-"


def test_dtype_table():
    rows = {}
    for name in sorted((BY_NAME.keys() & xp.__all__) - {"astype", "copy"}):
        cells = tuple(result_cell(BY_NAME[name], dtype) for dtype in FAMILIES)
        rows.setdefault(cells, []).append(f"`{name}`")
    lines = [["Functions", *(f"`{dtype}`" for dtype in FAMILIES)], ["---"] * 5]
    lines += [[" ".join(names), *cells] for cells, names in rows.items()]
    table = "\n".join(f"| {' | '.join(line)} |" for line in lines)
    assert table in (ROOT / "docs/dtypes.md").read_text(), f"The table should be:\n{table}"

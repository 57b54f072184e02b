"""The docs' examples run, and their dtype table is the one that the records give."""

import re

import pytest

import gparray as xp
from gparray._core import dtypes
from gparray._ops.elementwise import BY_NAME
from tests.support import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
EXAMPLES = [
    pytest.param(code, id=page.name)
    for page in PAGES
    for code in re.findall(r"```python\n(.*?)```", page.read_text(), re.DOTALL)
]
FAMILIES = (dtypes.BOOL, dtypes.INT32, dtypes.FLOAT16, dtypes.COMPLEX64)


@pytest.mark.parametrize("code", EXAMPLES)
def test_example_runs(code):
    names = {}
    exec(code, names)
    assert xp in (names.get("xp"), names.get("np"))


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

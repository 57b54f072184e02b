"""The source and the results of the kernels in ``kernels/tiny_stack.cuh``."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from gparray._backends.cuda import limits
from gparray._backends.cuda.codegen.headers import paste_headers
from gparray._backends.cuda.codegen.source import dtype_name
from gparray._core import dtypes
from gparray._core.dtypes import DType
from gparray._core.promotion import promote
from gparray._core.shapes import Shape

_GENERAL_EIGEN = ("eig", "eigvals")
_CAN_FAIL = ("solve", "inv", "cholesky", *_GENERAL_EIGEN)
_ROUTINES = (*_CAN_FAIL, "slogdet", "qr", "eigh", "eigvalsh", "svd", "svdvals")


class TinyRoutine(NamedTuple):
    """All that a kernel's source depends on."""

    name: str
    dtype: DType
    rows: int
    columns: int
    option: int  # The number of columns to solve for, or whether Q, U and Vh are to be square.

    @property
    def kernel_name(self) -> str:
        return f"gparray_tiny_{self.name}"

    @property
    def can_fail(self) -> bool:
        return self.name in _CAN_FAIL

    def results(self) -> list[tuple[Shape, DType]]:
        """The shape and dtype of each result, for one matrix."""
        name, dtype, rows, columns, option = self
        shorter, real = min(rows, columns), dtypes.component_dtype(dtype)
        left, right = (rows, columns) if option else (shorter, shorter)
        square, values = ((rows, rows), dtype), ((shorter,), real)
        spectrum = promote(dtype, dtypes.COMPLEX64)
        shapes: dict[str, list[tuple[Shape, DType]]] = {
            "solve": [((rows, option), dtype)],
            "inv": [square],
            "cholesky": [square],
            "slogdet": [((), dtype), ((), real)],
            "qr": [((rows, left), dtype), ((left, columns), dtype)],
            "qr_triangle": [((shorter, columns), dtype)],
            "eigh": [values, square],
            "eigvalsh": [values],
            "eig": [((rows,), spectrum), ((rows, rows), spectrum)],
            "eigvals": [((rows,), spectrum)],
            "svd": [((rows, left), dtype), values, ((right, columns), dtype)],
            "svdvals": [values],
        }
        return shapes[name]

    def source(self) -> str:
        real, wide = dtypes.component_dtype(self.dtype), promote(self.dtype, dtypes.FLOAT64)
        types = ", ".join(map(dtype_name, (self.dtype, real, wide)))
        extents = f"{self.rows}, {self.columns}, {self.option}, {limits.TINY_THREADS}"
        return f"""{paste_headers(["tiny_stack"])}
extern "C" __global__ void __launch_bounds__({limits.TINY_THREADS})
{self.kernel_name}(const void* a, const void* b, void* first, void* second, void* third,
    int* has_failed, gp::int64 count) {{
  const gp::tiny::Stacks stacks = {{{{a, b}}, {{first, second, third}}, has_failed, count}};
  gp::tiny::Block<{types}, {extents}>{{stacks}}.{self.name}();
}}
"""


def choose_routine(
    name: str, dtype: DType, shapes: Sequence[Shape], options: Sequence[Any]
) -> TinyRoutine | None:
    """The kernel for these operands of a solver, if they are a long stack of tiny matrices."""
    least = limits.TINY_EIG_STACK_LENGTH if name in _GENERAL_EIGEN else limits.TINY_STACK_LENGTH
    if name not in _ROUTINES or len(shapes[0]) != 3 or shapes[0][0] < least:
        return None
    side = max(extent for shape in shapes for extent in shape[1:])
    if side > (limits.TINY_COMPLEX_SIDE if dtype in dtypes.COMPLEX else limits.TINY_REAL_SIDE):
        return None
    _, rows, columns = shapes[0]
    if "raw" in options:
        return None
    is_complete = rows != columns and any(each in (True, "complete") for each in options)
    option = shapes[1][-1] if name == "solve" else int(is_complete)
    return TinyRoutine("qr_triangle" if "r" in options else name, dtype, rows, columns, option)

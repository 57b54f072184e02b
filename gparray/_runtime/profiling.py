"""Records the kernels that run while a profile is open."""

import math
from dataclasses import dataclass
from typing import Self

from gparray._backends.registry import open_backends
from gparray._core.device import Device
from gparray._core.loop import Loop
from gparray._core.program import Program
from gparray._core.strides import distinct_bytes
from gparray._ops.elementwise import GATHER, SCATTER
from gparray._ops.moves import MOVES
from gparray._ops.user import labels

active: list["Profile"] = []


@dataclass(frozen=True, kw_only=True)
class KernelRecord:
    """One kernel run. A broadcast element counts as read once."""

    operations: tuple[str, ...]
    device: Device
    bytes_read: int
    bytes_written: int
    # Whether another library can reach any of the memory.
    shared: bool
    # Whether the GPU's list kernel ran it, in place of a kernel of its own.
    listed: bool = False


def _total_compiles() -> int:
    return sum(backend.compiles for backend in open_backends())


class Profile:
    """The kernels that any thread ran inside a ``with`` block."""

    def __init__(self) -> None:
        self.kernels: list[KernelRecord] = []
        self._compiles = 0
        self._compiles_before: int | None = None

    @property
    def compiles(self) -> int:
        """How many kernels were new to this process. CuPy's disk cache may have held them."""
        if self._compiles_before is None:
            return self._compiles
        return self._compiles + _total_compiles() - self._compiles_before

    def __enter__(self) -> Self:
        if self in active:
            raise RuntimeError("this profile is already open; nest a new profile() instead")
        self._compiles_before = _total_compiles()
        active.append(self)
        return self

    def __exit__(self, *exception: object) -> None:
        active.remove(self)
        for backend in open_backends():
            backend.flush()
        self._compiles, self._compiles_before = self.compiles, None

    def __repr__(self) -> str:
        lines = [f"{'device':8}{'bytes read':>16}{'bytes written':>16}  {'memory':8}operations"]
        lines += [
            f"{kernel.device!s:8}{kernel.bytes_read:16,}{kernel.bytes_written:16,}  "
            f"{'shared' if kernel.shared else 'own':8}{', '.join(kernel.operations)}"
            for kernel in self.kernels
        ]
        return "\n".join([*lines, f"kernels: {len(self.kernels)}, compiled: {self.compiles}"])


def record(
    device: Device,
    operations: tuple[str, ...],
    bytes_read: int,
    bytes_written: int,
    shared: bool,
    listed: bool = False,
) -> None:
    kernel = KernelRecord(
        operations=operations,
        device=device,
        bytes_read=bytes_read,
        bytes_written=bytes_written,
        shared=shared,
        listed=listed,
    )
    for profile in tuple(active):
        profile.kernels.append(kernel)


def record_kernel(
    device: Device, program: Program, loop: Loop, shared: bool, listed: bool = False
) -> None:
    record(device, labels(program.operations()), *count_traffic(program, loop), shared, listed)


def record_call(name: str, device: Device, read: int, written: int) -> None:
    """Records a kernel that the runtime did not launch."""
    if active:
        record(device, (name,), read, written, shared=False)


def count_traffic(program: Program, loop: Loop) -> tuple[int, int]:
    """The bytes that a kernel reads and writes. A broadcast element counts once."""
    sizes = [
        distinct_bytes(loop.shape, strides, program.dtype_of(value).itemsize)
        for value, strides in zip(program.strided_values(), loop.strides)
    ]
    kinds = [each.kind for each in program.inputs if each.kind in ("array", "iota")]
    read = sum(size for size, kind in zip(sizes, kinds) if kind == "array")
    written = sum(sizes[len(kinds) :])
    for step in program.steps:
        nbytes = math.prod(loop.shape) * step.dtype.itemsize
        read += nbytes if step.operation == GATHER.name else 0
        written += nbytes if step.operation == SCATTER.name else 0
    # Moves that share a table read much the same elements, which the cache then holds.
    tables = {step.arguments[0] for step in program.steps if step.operation in MOVES}
    read += math.prod(loop.shape) * sum(program.dtype_of(table).itemsize for table in tables)
    return read, written

"""What the runtime needs from a device."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any, NamedTuple, Protocol, TypeAlias

from gparray._backends.launcher import Launcher
from gparray._core.device import Device
from gparray._core.dtypes import DType, HostArray
from gparray._core.memory import MemoryInfo
from gparray._core.program import Program
from gparray._core.shapes import Shape
from gparray._core.strides import Layout, Strides
from gparray._ops.library import Library
from gparray._ops.user import ElementwiseText, ReductionText, UserCode

# Gains an entry when a kernel has run or is queued, so that a caller who is interrupted knows.
Receipt: TypeAlias = list[object]


class Buffer(Protocol):
    """Memory that lives as long as this object."""

    @property
    def ptr(self) -> int: ...


class JoinParts(NamedTuple):
    """Each part is adjacent rows of some length in bytes, which go to a start in a target's rows.

    There may be thousands, so they come as columns. The last three describe runs of parts that
    have one length and go side by side.
    """

    buffers: Sequence[Buffer]
    offsets: Sequence[int]
    counts: Sequence[int]
    starts: Sequence[int]
    lengths: Sequence[int]


class Kernel(Protocol):
    """A Program bound to a Loop or a ReduceLoop."""

    def run(
        self,
        buffers: Sequence[Buffer],
        offsets: Sequence[int],
        scalars: Sequence[bytes],
        receipt: Receipt,
    ) -> None:
        """Buffers and offsets locate the input arrays and tables, then the outputs.

        An output may share memory with an input only element for element. If this raises with
        an empty receipt, no input has changed, and no output is partly written.
        """


class FusedProducts(NamedTuple):
    """When a product with a vector is to be a fused sum, and not a call to the library."""

    elements: int  # The other operand has up to this many elements,
    row: int  # or is a matrix on the left whose rows are dense and up to this long.


class NativeArray(NamedTuple):
    """Describes an array of the device's own library: CuPy on a GPU, and NumPy on cpu."""

    device: Device
    layout: Layout  # Its offset is an address.
    owner: object  # Keeps the memory alive.
    is_exclusive: bool  # Whether every array over that memory holds a reference to the owner.
    is_read_only: bool = False


class SourceError(Exception):
    """A user's source did not compile. The message is the compiler's."""


Matrix: TypeAlias = tuple[Shape, Strides]
# It takes the addresses of two matrices, and of room for their product in C order.
Multiplier: TypeAlias = Callable[[int, int, int], None]


class Backend(ABC):
    compiles = 0  # How many kernels it has compiled, or loaded from the disk.
    # Whether a scatter's writes land in the order of its Loop.
    writes_in_order = False
    # Whether tiny statements share a launch, and so cost less than a copy from the host.
    has_queue = False
    # The most memory that deferring work may keep in use.
    retained_bytes = 256 << 20
    fused_products: FusedProducts | None = None  # None if the library always does better.

    def __init__(self, device: Device) -> None:
        self.device = device
        self.fault: str | None = None  # Why the device can no longer be used.

    def is_current(self) -> bool:
        """Whether this thread's work goes to our device and stream, as ``Kernel.run`` needs."""
        return True

    def made_current(self) -> AbstractContextManager[None]:
        return nullcontext()

    def allocate(self, nbytes: int) -> Buffer:
        with self.made_current():
            return self.allocate_here(nbytes)

    @abstractmethod
    def allocate_here(self, nbytes: int) -> Buffer:
        """For a caller that has made the device current."""

    @abstractmethod
    def memory_info(self) -> MemoryInfo: ...

    @abstractmethod
    def release_memory(self) -> None: ...

    def out_of_memory(self, request: str) -> MemoryError:
        return MemoryError(
            f"{self.device} is out of memory: {request}, and {self.memory_info().free:,} bytes are "
            "free. Every array keeps its value, so you can drop some and go on"
        )

    def refusal_of(self, nbytes: int) -> MemoryError:
        return self.out_of_memory(f"{nbytes:,} bytes were asked for")

    @abstractmethod
    def adopt(self, address: int, nbytes: int, owner: object) -> Buffer:
        """Memory of another library, which ``owner`` keeps alive."""

    def check_export(self, producer: object) -> None:
        """Raises ``BufferError`` if DLPack would misdescribe another library's array."""
        return

    @abstractmethod
    def to_native(self, buffer: Buffer, layout: Layout) -> Any:
        """An array of the device's own library over the buffer."""

    @abstractmethod
    def describe_native(self, obj: object) -> NativeArray | None:
        """None unless the object is an array of the device's own library."""

    def is_texture(self, obj: object) -> bool:
        return False

    def check_user_code(self, code: UserCode) -> None:
        """Raises ``SourceError`` unless the code compiles. Only a GPU has a compiler."""
        raise NotImplementedError

    def user_kernel(self, text: ElementwiseText | ReductionText) -> Callable[..., Any]:
        """A function of native arrays that launches the kernel, or raises ``SourceError``."""
        raise NotImplementedError

    @abstractmethod
    def launcher(self, program: Program) -> Launcher:
        """What runs this Program on the device, over any loop."""

    @abstractmethod
    def copy_parts(self, target: Buffer, pitch: int, rows: int, parts: JoinParts) -> None:
        """The target's rows are ``pitch`` bytes apart. No part is empty, or as large as 2 GiB."""

    @abstractmethod
    def call(
        self, routine: Library, arrays: Sequence[tuple[Buffer, Layout]], options: Sequence[Any]
    ) -> list[tuple[Layout, Buffer]]:
        """The results, each in a buffer that starts with its lowest byte."""

    def can_multiply(self, dtype: DType, batch: int, rows: int, inner: int, columns: int) -> bool:
        """Whether the library's matrix product takes these extents."""
        return True

    def multiplier(self, a: Matrix, b: Matrix, dtype: DType) -> Multiplier | None:
        """A short way to multiply nonempty real matrices with these layouts, if there is one."""
        return None

    def can_call(self, routine: Library) -> bool:
        """False where only the host can do it."""
        return True

    @abstractmethod
    def upload(self, buffer: Buffer, data: HostArray) -> None:
        """Copy a contiguous host array to the start of the buffer. It is free again on return."""

    @abstractmethod
    def download(self, buffer: Buffer, offset: int, data: HostArray) -> None:
        """Fill contiguous host bytes before returning."""

    @abstractmethod
    def read_bytes(self, buffer: Buffer, offset: int, count: int) -> bytes:
        """A few bytes, once the kernels have run."""

    @abstractmethod
    def write_bytes(self, buffer: Buffer, offset: int, data: bytes) -> None:
        """Writes a few bytes, in order with the kernels."""

    @abstractmethod
    def synchronize(self) -> None: ...

    def finish_compiling(self) -> None:
        """Waits for the kernels that other threads are compiling for work that has run."""
        return

    def flush(self) -> None:
        """Launches what waits in the device's queue."""
        return

    def is_apart(self, stream: int | None) -> bool:
        """Whether work on a consumer's stream, numbered as in DLPack, may overlap ours."""
        return False

    @abstractmethod
    def hand_over(self, stream: int | None) -> None:
        """Make a consumer's stream, numbered as in DLPack, wait for our work so far."""

"""What a seed stands for: a key, and a run of numbered draws."""

from typing import Any, NamedTuple, Self

from numpy.random import SeedSequence

from gparray._backends.base import Backend
from gparray._core.dtypes import UINT64
from gparray._core.locks import fork_safe_lock
from gparray._core.shapes import Shape
from gparray._core.strides import dense_strides
from gparray._functions.standard.creation import allocate
from gparray._ops.elementwise import Elementwise
from gparray._runtime import Array, Iota, write

# One serves all streams, which hold it only to read or advance their counters.
_lock = fork_safe_lock()


class Draw(NamedTuple):
    """One call's endless sequence of samples."""

    key: int
    number: int

    def samples(
        self, operation: Elementwise, shape: Shape, backend: Backend, *further: Any
    ) -> Array:
        """The first ones, in C order. They are deferred like any elementwise result."""
        out = allocate("random", shape, operation.rule(operation.name, ()).output, backend)
        write(out, operation, self.key, self.number, Iota(dense_strides(shape, 1)), *further)
        return out


class Stream:
    def __init__(self, seeds: SeedSequence, key: int, number: int) -> None:
        self._seeds, self._next = seeds, Draw(key, number)

    @classmethod
    def seeded(cls, seeds: SeedSequence) -> Self:
        """The first draw's number is random too, so that streams differ in 128 bits."""
        return cls(seeds, *seeds.generate_state(2, UINT64).tolist())

    def take(self) -> Draw:
        """Each call takes one draw, once its arguments have passed their checks."""
        with _lock:
            draw = self._next
            self._next = Draw(draw.key, (draw.number + 1) % 2**64)
        return draw

    def spawn(self, count: int) -> list[Self]:
        with _lock:
            return list(map(self.seeded, self._seeds.spawn(count)))

    def state(self) -> tuple[dict[str, Any], int, int]:
        """The arguments of the SeedSequence, the key, and the next draw's number."""
        with _lock:
            return dict(self._seeds.state), *self._next

"""A generator's state: a Philox key, and a counter that numbers its calls."""

import os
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

# All streams share one lock, since they hold it only to read or advance their counters.
_lock = fork_safe_lock()


class Draw(NamedTuple):
    """The key and number of one call, which define an unbounded sequence of samples."""

    key: int
    number: int

    def samples(
        self, operation: Elementwise, shape: Shape, backend: Backend, *further: Any
    ) -> Array:
        """The first samples of the sequence, in C order, as a deferred elementwise result."""
        out = allocate("random", shape, operation.rule(operation.name, ()).output, backend)
        write(out, operation, self.key, self.number, Iota(dense_strides(shape, 1)), *further)
        return out


class Stream:
    """Hands out a new ``Draw`` for each call of a generator.

    An unseeded stream belongs to the process that made it. In a forked child it starts again from
    the system's entropy, or else all the children would draw the same samples.
    """

    def __init__(
        self, seeds: SeedSequence, key: int, number: int, is_unseeded: bool = False
    ) -> None:
        self._seeds, self._next = seeds, Draw(key, number)
        self._process = os.getpid() if is_unseeded else None

    @classmethod
    def seeded(cls, seeds: SeedSequence, is_unseeded: bool = False) -> Self:
        """A new stream. Its first number comes from the seed too, so streams differ in 128 bits."""
        key, number = seeds.generate_state(2, UINT64).tolist()
        return cls(seeds, key, number, is_unseeded)

    @classmethod
    def unseeded(cls) -> Self:
        return cls.seeded(SeedSequence(), is_unseeded=True)

    def take(self) -> Draw:
        """Advances the stream. Call it after checking the arguments, so errors use up no draw."""
        with _lock:
            self._renew_after_fork()
            draw = self._next
            self._next = Draw(draw.key, (draw.number + 1) % 2**64)
        return draw

    def spawn(self, count: int) -> list[Self]:
        with _lock:
            self._renew_after_fork()
            is_unseeded = self._process is not None
            return [self.seeded(each, is_unseeded) for each in self._seeds.spawn(count)]

    def state(self) -> tuple[dict[str, Any], int, int]:
        """The arguments of the SeedSequence, the key, and the next draw's number."""
        with _lock:
            self._renew_after_fork()
            return dict(self._seeds.state), *self._next

    def move_to(self, draw: Draw) -> None:
        """Makes this the next draw. From then on the stream counts as seeded."""
        with _lock:
            self._next, self._process = draw, None

    def restart_as(self, other: "Stream") -> None:
        """Takes over a new stream's state, for all the generators that share this one."""
        with _lock:
            self._seeds, self._next, self._process = other._seeds, other._next, other._process

    def _renew_after_fork(self) -> None:
        if self._process is not None and self._process != os.getpid():
            self.restart_as(self.unseeded())

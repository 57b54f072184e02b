"""Turns seeds into streams, and reads and restores a stream's state."""

import operator
from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

from numpy.random import BitGenerator, SeedSequence

from gparray._core.formats import check_format
from gparray._core.shapes import to_int
from gparray._functions.arguments.conversion import ArrayLike
from gparray._functions.random.stream import Draw, Stream
from gparray._runtime import Array

ALGORITHM = "Philox4x32-10"
# Format 1 is the arguments of a SeedSequence, the key, and the next draw's number.
FORMAT = 1
Seed: TypeAlias = (
    "int | Sequence[int] | SeedSequence | BitGenerator | Philox4x32 | ArrayLike | None"
)


class Philox4x32:
    """A generator's ``bit_generator``. Its ``state`` can be saved, and assigned to go back."""

    __slots__ = ("_stream",)

    def __init__(self, seed: Seed = None) -> None:
        self._stream = to_stream("Philox4x32", seed)

    @property
    def state(self) -> dict[str, Any]:
        """The key and the next call's number, in a dict that JSON can hold."""
        _, key, number = self._stream.state()
        return {"bit_generator": ALGORITHM, "state": {"key": key, "number": number}}

    @state.setter
    def state(self, state: Mapping[str, Any]) -> None:
        if not isinstance(state, Mapping):
            raise TypeError(f"a generator's state is a dict, not a {type(state).__name__}")
        if (name := state.get("bit_generator")) != ALGORITHM:
            raise ValueError(f"the state must be one of gparray's {ALGORITHM}, not of {name}")
        try:
            draw = Draw(*(operator.index(state["state"][field]) for field in Draw._fields))
        except (KeyError, TypeError):
            raise ValueError("the state must hold an integer key and number") from None
        if not all(0 <= each < 2**64 for each in draw):
            raise ValueError("the state's key and number must be from 0 to 2**64 - 1")
        self._stream.move_to(draw)

    @property
    def seed_seq(self) -> SeedSequence:
        """A copy of the ``SeedSequence`` that it was made from."""
        return SeedSequence(**self._stream.state()[0])

    def spawn(self, n_children: int) -> list["Philox4x32"]:
        """Bit generators that are independent of this one and of each other."""
        count = to_int("spawn", "n_children", n_children)
        if count < 0:
            raise ValueError(f"spawn: n_children must not be negative, but is {count}")
        return list(map(bit_generator_of, self._stream.spawn(count)))

    def __reduce__(self) -> tuple[Any, ...]:
        return _restore_bit_generator, (FORMAT, *self._stream.state())


def bit_generator_of(stream: Stream) -> Philox4x32:
    bit_generator = object.__new__(Philox4x32)
    bit_generator._stream = stream
    return bit_generator


def _restore_bit_generator(version: int, *fields: Any) -> Philox4x32:
    """Loads a stored state. Every format that was released must stay readable."""
    check_format("generator", version, FORMAT)
    seeds, key, number = fields
    return bit_generator_of(Stream(SeedSequence(**seeds), key, number))


def to_stream(caller: str, seed: Seed) -> Stream:
    """A new stream, or the one that a ``Philox4x32`` already has."""
    if seed is None:
        return Stream.unseeded()
    if isinstance(seed, Philox4x32):
        return seed._stream
    entropy: Any = seed.tolist() if isinstance(seed, Array) else seed
    if isinstance(seed, BitGenerator):
        # Its output, unlike its seed, differs after a jump, and for each generator made from it.
        entropy = seed.random_raw(4).tolist()
    try:
        return Stream.seeded(seed if isinstance(seed, SeedSequence) else SeedSequence(entropy))
    except (TypeError, ValueError) as error:
        message = f"{caller}: a seed is one or more non-negative integers, not {seed!r}"
        raise type(error)(message) from None

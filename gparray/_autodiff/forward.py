"""One traced run of a function, and the cotangents of its inputs."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from gparray._autodiff import recorder
from gparray._autodiff.backward import Backward
from gparray._autodiff.cotangents import Cotangent
from gparray._autodiff.regions import Region
from gparray._autodiff.tape import Mark, Tape, TapeEntry, Traced, mark, mark_of, source_of
from gparray._autodiff.trees import map_leaves, paired_leaves
from gparray._backends.base import Backend
from gparray._core.casting import as_scalar
from gparray._core.dtypes import REAL_FLOATING, DType, widened
from gparray._core.shapes import Shape
from gparray._functions.arguments.conversion import convert
from gparray._runtime import Array, new_dense, storage_bytes, storage_key


@dataclass(frozen=True, slots=True)
class _Output:
    """A result as it was returned. The caller may write to it afterwards."""

    source: Traced | None
    shape: Shape
    dtype: DType
    backend: Backend


class ForwardPass:
    """``result`` and ``aux`` are what the function gave for copies of ``primals``."""

    def __init__(
        self, caller: str, function: Callable[..., Any], primals: Sequence[Any], has_aux: bool
    ) -> None:
        self._caller, self._tape = caller, Tape()
        self.aux: Any = None
        self._input_nodes: set[Mark] = set()
        recorder.start(self._tape)
        try:
            arguments = map_leaves(self._to_input, tuple(primals))
            self._inputs = map_leaves(mark_of, arguments)
            returned = function(*arguments)
            if has_aux and not (isinstance(returned, (tuple, list)) and len(returned) == 2):
                raise TypeError(
                    f"{caller}: with has_aux=True the function must return a pair of its result "
                    f"and the rest, not {_describe(returned)}"
                )
            result, self.aux = returned if has_aux else (returned, None)
            self.result = map_leaves(self._to_result, result)
            self._outputs = map_leaves(_as_output, self.result)
        finally:
            self._steps = recorder.stop(self._tape)

    def _to_input(self, given: Any) -> Array:
        """A copy, so that the caller's array is a constant wherever else the function meets it."""
        x = convert(given, copy=True)
        if x.dtype not in REAL_FLOATING:
            raise TypeError(
                f"{self._caller} needs real floating-point inputs, not {x.dtype}; convert them "
                "with astype, or pass them where no derivative is taken"
            )
        node = mark_of(x) or mark(x, [])
        node.tapes.add(self._tape)
        self._input_nodes.add(node)
        return x

    def _to_result(self, returned: Any) -> Array:
        x = convert(returned)
        if x.dtype not in REAL_FLOATING:
            raise TypeError(
                f"{self._caller} needs real floating-point results, not {x.dtype}; "
                "return others with has_aux=True"
            )
        return x

    def pull_back(self, cotangents: Any, *, is_last: bool) -> Any:
        """One gradient for each primal. The last walk frees what was saved as it goes."""
        backward, taken = Backward(self._tape, self._input_nodes), set[object]()
        for output, given, path in paired_leaves(self._outputs, cotangents, "the cotangent"):
            seed = _to_seed(output, given, path)
            taken.add(storage_key(seed))
            if output.source and backward.wants(output.source):
                backward.add(output.source, Cotangent(seed))
        backward.walk(self._popped_steps() if is_last else reversed(self._steps))
        return map_leaves(partial(_gradient, backward, taken), self._inputs)

    def _popped_steps(self) -> Iterator[TapeEntry]:
        while self._steps:
            yield self._steps.pop()


def _describe(returned: Any) -> str:
    kind = type(returned).__name__
    return f"a {kind} of length {len(returned)}" if isinstance(returned, (tuple, list)) else kind


def _as_output(x: Array) -> _Output:
    return _Output(source_of(x), x.shape, x.dtype, x._backend)


def _to_seed(output: _Output, given: Any, path: str) -> Array:
    if given is None or isinstance(given, dict):
        raise TypeError(f"{path} must be an array, as the result is, not {type(given).__name__}")
    dtype = widened(output.dtype)
    seed = convert(given, dtype if type(as_scalar(given)) is float else None, output.backend)
    if seed.dtype not in REAL_FLOATING:
        raise TypeError(f"{path} must be real floating-point, not {seed.dtype}")
    if seed.shape != output.shape:
        raise ValueError(f"{path} has shape {seed.shape}, but the result has {output.shape}")
    return convert(seed, dtype)


def _gradient(backward: Backward, taken: set[object], node: Mark) -> Array:
    """An array of its own, laid out as the input's copy was."""
    values = backward.total(node).cotangent().resolved()
    storage = storage_key(values)
    is_fit = Region.of(values) == node.home and storage_bytes(values) == values.nbytes
    if is_fit and values.dtype == node.dtype and storage not in taken and not values._read_only:
        taken.add(storage)
        return values
    gradient = node.home.within(new_dense(node.backend, (node.home.size,), node.dtype))
    gradient[...] = values
    return gradient

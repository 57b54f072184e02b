"""``custom_vjp`` and ``stop_gradient``, which replace a function's derivative."""

from collections.abc import Callable, Sequence
from functools import partial, update_wrapper
from inspect import Parameter, signature
from typing import Any

import numpy as np

from gparray._autodiff.backward import Accumulator, BackwardPass
from gparray._autodiff.cotangents import Cotangent
from gparray._autodiff.data_movement import copy_backward
from gparray._autodiff.forward import ArrayInfo, describe, to_cotangent
from gparray._autodiff.tape import OPEN_TAPES, Tape, add_entry, as_traced, new_mark
from gparray._autodiff.trees import leaves, map_leaves, paired_leaves
from gparray._backends.base import Backend
from gparray._core.dtypes import COMPLEX, FLOATING
from gparray._core.shapes import to_ints
from gparray._functions.arguments.conversion import convert
from gparray._functions.standard.creation import zeros
from gparray._ops.elementwise import COPY
from gparray._runtime import Array, apply_unrecorded

_POSITIONAL = (Parameter.POSITIONAL_ONLY, Parameter.POSITIONAL_OR_KEYWORD)


def stop_gradient(x: Any) -> Any:
    """Copies an array, or a tuple, list or dict of them, as a constant for every derivative.

    The copy is not traced, so it may leave gparray.

    Args:
        x: An array or a tree of them. Items that are not arrays stay as they are.

    Examples:
        >>> import gparray as xp
        >>> float(xp.grad(lambda x: x * xp.stop_gradient(x))(3.0))
        3.0
    """
    return map_leaves(lambda leaf: _untraced_copy(leaf) if isinstance(leaf, Array) else leaf, x)


class custom_vjp:
    """Wraps a function, so that its derivative comes from the rules given to ``defvjp``.

    The function and its rules get copies of the arrays, and may write to them. The derivative
    that calls the rules does not trace those copies, so they may go to CuPy or to any library.

    Args:
        fun: A function of arrays, or of tuples, lists and dicts of them, that returns the same.
        nondiff_argnums: The indices of the positional arguments that have no derivative. They
            may be any objects, and are passed as they are.

    Examples:
        >>> import gparray as xp
        >>> @xp.custom_vjp
        ... def rounded(x):
        ...     return xp.round(x)
        >>> rounded.defvjp(lambda x: (rounded(x), None), lambda residuals, g: (g,))
        >>> float(xp.grad(lambda x: rounded(x) ** 2)(2.7))
        6.0
    """

    def __init__(self, fun: Callable[..., Any], nondiff_argnums: Sequence[int] = ()) -> None:
        if not callable(fun):
            raise TypeError(f"custom_vjp takes a function, not {type(fun).__name__}")
        update_wrapper(self, fun, updated=())
        self._fun, self._name = fun, f"custom_vjp of {getattr(fun, '__name__', repr(fun))}"
        self._nondiff = sorted(set(to_ints("custom_vjp", "nondiff_argnums", nondiff_argnums)))
        if self._nondiff and self._nondiff[0] < 0:
            raise ValueError(f"custom_vjp: nondiff_argnums has {self._nondiff[0]}, which is < 0")
        self._rules: tuple[Callable[..., Any], Callable[..., Any]] | None = None
        self._argument_count = 0

    def defvjp(self, fwd: Callable[..., Any], bwd: Callable[..., Any]) -> None:
        """Sets the rules for the forward and the backward pass.

        Args:
            fwd: Takes the function's arguments, and returns ``(result, residuals)``. The residuals
                are whatever ``bwd`` needs.
            bwd: Takes the arguments in ``nondiff_argnums``, the residuals and the result's
                cotangent. Returns a tuple with a cotangent, or None for zero, for each other
                argument.
        """
        for rule in (fwd, bwd):
            if not callable(rule):
                raise TypeError(f"defvjp takes two functions, not {type(rule).__name__}")
        parameters = signature(fwd).parameters.values()
        self._argument_count = sum(each.kind in _POSITIONAL for each in parameters)
        self._rules = fwd, bwd

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        if kwargs or len(args) < self._argument_count:
            args = self._by_position(args, kwargs)
        if self._nondiff and self._nondiff[-1] >= len(args):
            raise TypeError(
                f"{self._name}: nondiff_argnums has {self._nondiff[-1]}, but {len(args)} "
                "arguments are positional"
            )
        tapes = _open_tapes(args)
        if not tapes:
            return self._fun(*self._map_primals(_copy, args))
        return self._record(max(tapes, key=lambda tape: tape.serial), args)

    def _by_position(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> tuple[Any, ...]:
        """Turns keywords into positional arguments, and adds the defaults that ``fwd`` takes."""
        bound = signature(self._fun).bind(*args, **kwargs)
        given = set(bound.arguments)
        bound.apply_defaults()
        if unplaced := sorted(kwargs.keys() & bound.kwargs.keys()):
            raise TypeError(
                f"{self._name}: {unplaced[0]} cannot be passed by position, as the rules need; "
                "make it a positional parameter, or bind it with functools.partial"
            )
        ends = [place + 1 for place, name in enumerate(bound.arguments) if name in given]
        return bound.args[: max(len(args), self._argument_count, *ends)]

    def _map_primals(self, function: Callable[[Any], Any], args: Sequence[Any]) -> list[Any]:
        return [x if i in self._nondiff else map_leaves(function, x) for i, x in enumerate(args)]

    def _record(self, tape: Tape, args: Sequence[Any]) -> Any:
        """Runs ``fwd``, and adds the call to the innermost tape. Outer tapes trace the rules."""
        if self._rules is None:
            raise TypeError(f"{self._name} has no rules to differentiate with; call defvjp first")
        fwd, bwd = self._rules
        fixed = [args[index] for index in self._nondiff]
        if tape in _open_tapes(fixed):
            raise TypeError(
                f"{self._name}: an argument in nondiff_argnums is traced, and would lose its "
                "gradient; pass it through stop_gradient, or take it out of nondiff_argnums"
            )
        primals = tuple([x for index, x in enumerate(args) if index not in self._nondiff])
        inputs, fixed = map_leaves(_info, primals), map_leaves(_snapshot, fixed)
        returned = fwd(*self._map_primals(partial(_copy_off_tape, tape), args))
        if not (isinstance(returned, (tuple, list)) and len(returned) == 2):
            raise TypeError(
                f"{self._name}: fwd must return a pair of the result and the residuals, "
                f"not {describe(returned)}"
            )
        backend = next(each.backend for each in leaves(inputs) if each.traced)
        result = map_leaves(lambda x: _as_array(x, backend), returned[0])
        if any(each.serial >= tape.serial for each in _open_tapes(result)):
            raise TypeError(
                f"{self._name}: the result depends on a traced array that is not an argument, so "
                "bwd cannot give its gradient; pass it as an argument, or through stop_gradient"
            )
        result = map_leaves(partial(_copy_onto_tape, tape), result)
        saved = map_leaves(_snapshot, (*fixed, returned[1]))
        rule = _Rule(self._name, bwd, saved, inputs, map_leaves(ArrayInfo, result))
        for output in leaves(rule.outputs):
            if output.traced:
                tape.entries.append((output.traced.mark, rule))
        return result


class _Rule:
    """The backward rule of one call. Each of the call's results has a tape entry with it."""

    def __init__(
        self, name: str, bwd: Callable[..., Any], saved: Any, inputs: tuple[Any, ...], outputs: Any
    ) -> None:
        self._name, self._bwd, self._saved = name, bwd, saved
        self._inputs, self.outputs = inputs, outputs

    def __call__(self, first: Accumulator, backward: BackwardPass) -> None:
        def cotangent_of(output: ArrayInfo) -> Array | None:
            if output.traced is None:
                return None
            # The results' entries are adjacent, so the first to run finds all their sums complete.
            mark = output.traced.mark
            accumulator = first if first.mark is mark else backward.take(mark)
            if accumulator is None:
                return zeros(output.shape, dtype=output.dtype, device=output.backend.device)
            values = _conjugated(accumulator.cotangent().zeroed())
            return mark.full_region.copy_of(values, output.dtype)

        saved = map_leaves(_snapshot, self._saved)  # A pullback may be called again.
        returned = self._bwd(*saved, map_leaves(cotangent_of, self.outputs))
        if not (isinstance(returned, (tuple, list)) and len(returned) == len(self._inputs)):
            raise TypeError(
                f"{self._name}: bwd must return a tuple of length {len(self._inputs)}, with a "
                f"cotangent for each argument outside nondiff_argnums, not {describe(returned)}"
            )
        pairs = paired_leaves(
            self._inputs, returned, f"{self._name}: bwd(...)", "the argument", skips_none=True
        )
        for info, given, path in pairs:
            if info.traced and backward.needs_gradient(info.traced):
                # A copy, since the next call of ``bwd`` may reuse the array.
                values = _copy(to_cotangent(info, given, path, "the argument"))
                backward.add(info.traced, Cotangent(_conjugated(values)))


def _conjugated(cotangent: Array) -> Array:
    """Converts to or from JAX's convention, in which a holomorphic ``f`` has ``g * f'(z)``."""
    return cotangent.conj() if cotangent.dtype in COMPLEX else cotangent


def _open_tapes(tree: Any) -> set[Tape]:
    """The open tapes on which any array in the tree is traced."""
    found = [traced.mark.tapes for traced in map(as_traced, leaves(tree)) if traced]
    return OPEN_TAPES & set().union(*found)


def _info(leaf: Any) -> ArrayInfo | None:
    return ArrayInfo(leaf) if isinstance(leaf, Array) else None


def _as_array(leaf: Any, backend: Backend) -> Array:
    return leaf if isinstance(leaf, Array) else convert(leaf, backend=backend)


def _copy(leaf: Any) -> Any:
    return convert(leaf, copy=True) if isinstance(leaf, Array) else leaf


def _snapshot(leaf: Any) -> Any:
    return leaf.copy() if isinstance(leaf, np.ndarray) else _copy(leaf)


def _untraced_copy(x: Array) -> Array:
    copy: Array = apply_unrecorded(COPY, (x,))
    copy._is_scalar = x._is_scalar
    return copy


def _copy_off_tape(tape: Tape, leaf: Any) -> Any:
    """A copy that is traced as the original is, except on this tape."""
    if not isinstance(leaf, Array):
        return leaf
    traced, copy = as_traced(leaf), _untraced_copy(leaf)
    if traced:
        mark = new_mark(copy, [traced])
        mark.tapes.discard(tape)
        add_entry(mark, partial(copy_backward, traced))
    return copy


def _copy_onto_tape(tape: Tape, x: Array) -> Array:
    """A copy that is traced as the original is, and on this tape too, where it has no entry yet."""
    traced, copy = as_traced(x), _untraced_copy(x)
    if x.dtype in FLOATING:
        mark = new_mark(copy, [traced])
        if traced:
            add_entry(mark, partial(copy_backward, traced))
        mark.tapes.add(tape)
    return copy

"""Runs and records the routines that have a ``Rule``."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from gparray._autodiff.backward import Accumulator, BackwardPass
from gparray._autodiff.cotangents import Cotangent
from gparray._autodiff.routines import determinants, factors, fourier, solving, spectra, structure
from gparray._autodiff.routines.rules import Call, Rule, Weight
from gparray._autodiff.saving import Saved
from gparray._autodiff.tape import Mark, TracedOperands, add_entry, new_mark
from gparray._core.dtypes import COMPLEX
from gparray._functions.standard import utility
from gparray._ops import library
from gparray._ops.derivatives import DETERMINANT, PSEUDO_INVERSE, Formula
from gparray._ops.elementwise import COPY
from gparray._ops.library import Library
from gparray._runtime import Array, apply_unrecorded, storage_bytes

_RULES: dict[Library | Formula, Rule] = {
    library.SOLVE: Rule(solving.solve, saves_matrix=True, saves_results=True),
    library.SOLVE_TRIANGULAR: Rule(solving.triangular, saves_matrix=True, saves_results=True),
    library.INV: Rule(solving.inv, saves_results=True),
    PSEUDO_INVERSE: Rule(solving.pinv, saves_matrix=True, saves_results=True),
    library.SLOGDET: Rule(determinants.slogdet, saves_matrix=True, saves_results=True),
    DETERMINANT: Rule(determinants.det, saves_matrix=True, saves_results=True),
    library.CHOLESKY: Rule(factors.cholesky, saves_results=True),
    library.QR: Rule(factors.qr, saves_matrix=True, saves_results=True),
    library.EIGH: Rule(spectra.eigh, saves_results=True),
    library.EIGVALSH: Rule(spectra.eigvalsh, saves_matrix=True, saves_results=True),
    library.SVD: Rule(spectra.svd, saves_results=True),
    library.SVDVALS: Rule(spectra.svdvals, saves_matrix=True, saves_results=True),
    library.FFT: Rule(fourier.fft, is_stacked=False),
    library.RFFT: Rule(fourier.rfft, is_stacked=False),
    library.IRFFT: Rule(fourier.irfft, is_stacked=False),
}
_IF_POSITIVE: dict[Library, Callable[..., list[Array] | None]] = {
    library.SOLVE: structure.solve_if_positive,
    library.SLOGDET: structure.slogdet_if_positive,
}


def has_rule(routine: Library, operands: Sequence[Any]) -> bool:
    return routine in _RULES and not (routine is library.QR and operands[1] == "raw")


def record_routine(
    routine: Library, operands: tuple[Any, ...], traced_operands: TracedOperands
) -> list[Array]:
    """Runs and records a routine, and returns its results."""
    if routine is library.SOLVE and (x := structure.solve_if_triangular(*operands)) is not None:
        return [x]
    results = _run(routine, operands)
    # The sign of a real determinant is a step function, so it stays a constant.
    has_step = routine is library.SLOGDET and results[0].dtype not in COMPLEX
    _Entry(_RULES[routine], operands, traced_operands, results, first_traced=int(has_step))
    return results


def _run(routine: Library, operands: tuple[Any, ...]) -> list[Array]:
    """The routine's results. Each is a constant, and covers its whole storage as a mark does."""
    shortcut = _IF_POSITIVE.get(routine)
    if results := shortcut and shortcut(*operands):
        return [apply_unrecorded(COPY, (x,)) for x in results]
    return [
        x if x.nbytes == storage_bytes(x) else apply_unrecorded(COPY, (x,))
        for x in apply_unrecorded(routine, operands)
    ]


def record_formula(
    formula: Formula, matrices: Array, result: Array, traced_operands: TracedOperands
) -> Array:
    """A copy of ``result`` that takes its derivative from the formula, and not from its history."""
    copy: Array = apply_unrecorded(COPY, (result,))
    _Entry(_RULES[formula], [matrices], traced_operands[:1], [copy])
    return copy


def _restored(values: Sequence[Any]) -> list[Any]:
    return [each.get() if isinstance(each, Saved) else each for each in values]


class _Entry:
    """One call on the tapes. Its rule runs once, with the cotangents of all of its results."""

    def __init__(
        self,
        rule: Rule,
        operands: Sequence[Any],
        traced_operands: TracedOperands,
        results: Sequence[Array],
        first_traced: int = 0,
    ) -> None:
        self._rule, self._traced, self._shape = rule, traced_operands, operands[0].shape
        self._marks: list[Mark | None] = [None] * first_traced
        for result in results[first_traced:]:
            self._marks.append(mark := new_mark(result, traced_operands))
            add_entry(mark, partial(self._backward, mark))
        # Saving may record copies of the results, whose entries must come after these.
        is_nested = len(mark.tapes) > 1
        self._operands = [None if isinstance(each, Array) else each for each in operands]
        if rule.saves_matrix:
            self._operands[0] = Saved(operands[0], is_nested)
        self._results = [Saved(x, is_nested) if rule.saves_results else None for x in results]

    def _backward(self, reached: Mark, accumulator: Accumulator, backward: BackwardPass) -> None:
        sums = [accumulator if m is reached else m and backward.take(m) for m in self._marks]
        cotangents = [each and each.cotangent() for each in sums]
        weights = [g and Weight(g.zeroed(), g.mask) for g in cotangents]
        wanted = [each if each and backward.needs_gradient(each) else None for each in self._traced]
        operands, results = _restored(self._operands), _restored(self._results)
        call = Call(operands, results, weights, self._shape, wanted[0] is not None)
        used = self._used_matrices([each for each in weights if each])
        for traced, gradient in zip(wanted, self._rule.pullback(call)):
            if traced and gradient is not None:
                cotangent = Cotangent(gradient)
                backward.add(traced, cotangent if used is None else cotangent.only_where(used))

    def _used_matrices(self, weights: Sequence[Weight]) -> Array | None:
        """The mask of the stack's matrices that the output depends on, or None for all."""
        masks = [each.mask for each in weights if each.mask is not None]
        if not self._rule.is_stacked or len(masks) < len(weights):
            return None
        first, *others = [
            utility.any(mask, axis=tuple(range(len(self._shape) - 2, mask.ndim))) for mask in masks
        ]
        for other in others:
            first = first | other
        return first[..., None, None]

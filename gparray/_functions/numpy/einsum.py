"""Einstein summation, as a series of matrix products and fused sums."""

import itertools
import math
import re
import string
from collections import Counter
from collections.abc import Container, Iterable, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import DTypeLike

from gparray._core import dtypes
from gparray._core.promotion import common_dtype
from gparray._core.shapes import to_int
from gparray._functions.arguments.conversion import as_result, convert, to_arrays
from gparray._functions.arguments.memory_order import Order, in_order, resolve_order, to_order
from gparray._functions.arguments.outputs import Casting, check_casting, check_out, into
from gparray._functions.standard import statistical
from gparray._functions.standard.creation import dtype_or
from gparray._functions.standard.linear_algebra import matmul
from gparray._functions.standard.manipulation import broadcast_to, permute_dims, reshape
from gparray._ops.views import RESHAPE
from gparray._runtime import Array, apply

# The name of an axis: a letter, or a negative index for an axis that the ellipsis stands for.
Label: TypeAlias = str | int
_LETTERS = string.ascii_uppercase + string.ascii_lowercase
_TERM = re.compile(r"([A-Za-z]*)(\.\.\.)?([A-Za-z]*)")


class _Term(NamedTuple):
    array: Array
    labels: tuple[Label, ...]

    def along(self, labels: Sequence[Label]) -> Array:
        """A view with these axes. Those that the term lacks have size 1."""
        own = [self.labels.index(label) for label in labels if label in self.labels]
        key = tuple(slice(None) if label in self.labels else None for label in labels)
        return permute_dims(self.array, own)[(*key, ...)]

    def summed_to(self, kept: Container[Label]) -> "_Term":
        axes = [axis for axis, label in enumerate(self.labels) if label not in kept]
        if not axes:
            return self
        total = statistical.sum(self.array, axis=axes, dtype=self.array.dtype)
        return _Term(total, tuple(label for label in self.labels if label in kept))


def einsum(
    *operands: Any,
    out: Array | None = None,
    dtype: DTypeLike | None = None,
    order: Order = "K",
    casting: Casting | None = None,
    optimize: Any = False,
) -> Array:
    """Sums products of the operands over the labels that the output lacks, as in NumPy.

    The labels come first, as in ``einsum("ij,j->i", a, b)``, or as lists after each operand, as in
    ``einsum(a, [0, 1], b, [1], [0])``. The operands are cast to ``dtype`` by any rule, unless
    ``casting`` names one. The pair with the smallest product is always contracted first, whatever
    ``optimize`` is.
    """
    subscripts, given = _with_subscripts(operands)
    beside = [] if out is None else [check_out(out)]
    arrays = to_arrays("einsum", [*given, *beside])[1][: len(given)]
    labels, output = _parse(subscripts, arrays)
    extents = _extents(labels, arrays)
    letter = resolve_order(to_order("einsum", order), *arrays)
    if out is None and len(arrays) == 1 and set(labels[0]) == set(output):
        # NumPy gives a view, whatever dtype and order are.
        view = _without_repeats(arrays[0], labels[0], extents).along(output)
        return view if output else view[()]
    wanted = dtype_or(common_dtype(x.dtype for x in arrays + beside), dtype)
    for x in arrays:
        check_casting("einsum", x.dtype, wanted, casting or "unsafe")
    arrays = [convert(x, wanted) for x in arrays]
    terms = [
        _without_repeats(convert(x, dtypes.widened(wanted)), own, extents)
        for x, own in zip(arrays, labels)
    ]
    while len(terms) > 1:
        pairs = {
            pair: _needed(terms, pair, output)
            for pair in itertools.combinations(range(len(terms)), 2)
        }
        first, second = min(pairs, key=lambda pair: math.prod(extents[k] for k in pairs[pair]))
        product = _contract(terms[first], terms[second], pairs[first, second], extents)
        terms = [term for k, term in enumerate(terms) if k not in (first, second)] + [product]
    result = convert(terms[0].summed_to(output).along(output), wanted)
    if out is not None:
        check_casting("einsum", wanted, out.dtype, casting or "safe")
        return into(out, convert(result, out.dtype))
    return as_result(in_order(result, "C" if letter == "K" and len(arrays) > 1 else letter))


def einsum_path(*operands: Any, optimize: Any = "greedy") -> tuple[list[Any], str]:
    """NumPy's order of contractions for these shapes, and its report. ``einsum`` finds its own."""
    subscripts, given = _with_subscripts(operands)
    stand_ins = [np.broadcast_to(0, x.shape) for x in to_arrays("einsum_path", given)[1]]
    return np.einsum_path(subscripts, *stand_ins, optimize=optimize)


def _with_subscripts(operands: tuple[Any, ...]) -> tuple[str, tuple[Any, ...]]:
    """The subscripts as text, and the arrays, from either form of the arguments."""
    if len(operands) < 2:
        raise ValueError("einsum needs subscripts and an operand, or an operand and its labels")
    if isinstance(operands[0], str):
        return operands[0], operands[1:]
    output = f"->{_spelled(operands[-1])}" if len(operands) % 2 else ""
    return ",".join(map(_spelled, operands[1::2])) + output, operands[:-1:2]


def _spelled(labels: Any) -> str:
    if isinstance(labels, str) or not isinstance(labels, Iterable):
        raise TypeError(f"einsum needs a list of labels after each operand, not {labels!r}")
    numbers = [each if each is ... else to_int("einsum", "a label", each) for each in labels]
    if any(each is not ... and not 0 <= each < len(_LETTERS) for each in numbers):
        raise ValueError(f"einsum: labels must be from 0 to {len(_LETTERS) - 1}, not {labels!r}")
    return "".join("..." if each is ... else _LETTERS[each] for each in numbers)


def _labels_of(text: str, ellipsis_ndim: int) -> list[Label]:
    before, _, after = _match(text).groups()
    return [*before, *range(-ellipsis_ndim, 0), *after]


def _match(text: str) -> re.Match[str]:
    match = _TERM.fullmatch(text)
    if match is None:
        raise ValueError(f"einsum: {text!r} must be letters, with at most one ellipsis")
    return match


def _parse(subscripts: str, arrays: list[Array]) -> tuple[list[list[Label]], list[Label]]:
    inputs, arrow, result = subscripts.replace(" ", "").partition("->")
    texts = inputs.split(",")
    if len(texts) != len(arrays):
        raise ValueError(f"einsum: {subscripts!r} names {len(texts)} operands, not {len(arrays)}")
    labels, widest = [], 0
    for text, x in zip(texts, arrays):
        ellipsis_ndim = x.ndim - len(_labels_of(text, 0))
        if ellipsis_ndim < 0 or (ellipsis_ndim and "..." not in text):
            raise ValueError(f"einsum: subscripts {text!r} do not fit shape {x.shape}")
        labels.append(_labels_of(text, ellipsis_ndim))
        widest = max(widest, ellipsis_ndim)
    counts = Counter(letter for letter in inputs if letter.isalpha())
    if not arrow:
        result = "..." + "".join(sorted(letter for letter in counts if counts[letter] == 1))
    output = _labels_of(result, widest)
    if widest and "..." not in result:
        raise ValueError(f"einsum: the output of {subscripts!r} needs an ellipsis")
    if len(set(output)) < len(output) or any(k not in counts for k in result.replace("...", "")):
        raise ValueError(
            f"einsum: the output of {subscripts!r} needs distinct labels of the inputs"
        )
    return labels, output


def _extents(labels: list[list[Label]], arrays: list[Array]) -> dict[Label, int]:
    """The size of each label. Size 1 broadcasts between operands, but not within one operand."""
    extents: dict[Label, int] = {}
    for own, x in zip(labels, arrays):
        for label, extent in zip(own, x.shape):
            known = extents.get(label, 1)
            if extent != x.shape[own.index(label)] or len({known, extent} - {1}) > 1:
                name = repr(label) if isinstance(label, str) else "the ellipsis"
                shapes = ", ".join(str(each.shape) for each in arrays)
                raise ValueError(f"einsum: the extents of {name} differ, in shapes {shapes}")
            extents[label] = extent if known == 1 else known
    return extents


def _without_repeats(x: Array, labels: list[Label], extents: dict[Label, int]) -> _Term:
    """A view with one axis for each label: the diagonal where a label repeats, then broadcast."""
    shape, strides = dict(zip(labels, x.shape)), Counter[Label]()
    for label, stride in zip(labels, x.strides):
        strides[label] += stride
    view = apply(RESHAPE, x, tuple(shape.values()), tuple(strides.values()))
    full = tuple(extents[label] for label in shape)
    return _Term(view if view.shape == full else broadcast_to(view, full), tuple(shape))


def _needed(terms: list[_Term], pair: tuple[int, int], output: list[Label]) -> list[Label]:
    """The labels of a pair of terms that the output or another term still needs."""
    later = set(output).union(*(term.labels for k, term in enumerate(terms) if k not in pair))
    own = dict.fromkeys(terms[pair[0]].labels + terms[pair[1]].labels)
    return [label for label in own if label in later]


def _contract(a: _Term, b: _Term, kept: list[Label], extents: dict[Label, int]) -> _Term:
    a, b = a.summed_to([*kept, *b.labels]), b.summed_to([*kept, *a.labels])
    batch = [label for label in kept if label in a.labels and label in b.labels]
    rows, columns = ([k for k in x.labels if k not in y.labels] for x, y in ((a, b), (b, a)))
    inner = [label for label in a.labels if label not in kept]
    if not (rows and columns and inner):  # This is no matrix product; a fused sum will do.
        labels = (*kept, *inner)
        return _Term(a.along(labels) * b.along(labels), labels).summed_to(kept)

    def grouped(term: _Term, *groups: list[Label]) -> Array:
        sizes = [math.prod(extents[label] for label in group) for group in groups]
        return reshape(term.along([label for group in groups for label in group]), sizes)

    product = matmul(grouped(a, batch, rows, inner), grouped(b, batch, inner, columns))
    labels = (*batch, *rows, *columns)
    return _Term(reshape(product, [extents[label] for label in labels]), labels)

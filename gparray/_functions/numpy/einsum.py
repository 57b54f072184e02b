"""Einstein summation, as a series of matrix products and fused sums."""

import itertools
import math
import re
from collections import Counter
from collections.abc import Container, Sequence
from typing import Any, NamedTuple, TypeAlias

from numpy.typing import DTypeLike

from gparray._core import dtypes
from gparray._core.promotion import common_dtype
from gparray._functions.arguments.conversion import ArrayLike, as_result, convert, to_arrays
from gparray._functions.arguments.memory_order import ordered_like
from gparray._functions.standard import statistical
from gparray._functions.standard.creation import dtype_or
from gparray._functions.standard.linear_algebra import matmul
from gparray._functions.standard.manipulation import broadcast_to, permute_dims, reshape
from gparray._ops.views import RESHAPE
from gparray._runtime import Array, apply

# The name of an axis: a letter, or a negative index for an axis that the ellipsis stands for.
Label: TypeAlias = str | int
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
    subscripts: str, /, *operands: ArrayLike, dtype: DTypeLike | None = None, optimize: Any = False
) -> Array:
    """Sums products of the operands over the labels that the output lacks, as in NumPy.

    The pair with the smallest product is always contracted first, whatever ``optimize`` is.
    """
    if not isinstance(subscripts, str):
        raise TypeError(f"einsum takes subscripts such as 'ij,jk->ik', not {subscripts!r}")
    _, arrays = to_arrays("einsum", operands)
    labels, output = _parse(subscripts, arrays)
    extents = _extents(labels, arrays)
    wanted = dtype_or(common_dtype(x.dtype for x in arrays), dtype)
    if len(arrays) == 1 and set(labels[0]) == set(output):  # NumPy gives a view, whatever dtype is.
        view = _without_repeats(arrays[0], labels[0], extents).along(output)
        return view if output else view[()]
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
    return as_result(result if len(arrays) == 1 else ordered_like(result))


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

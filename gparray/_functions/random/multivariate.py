"""The distributions of vectors, which lie along the result's last axis."""

import warnings
from collections.abc import Callable
from typing import Any

from gparray._core.device import DeviceLike
from gparray._core.dtypes import EXACT, FLOAT64, INT64
from gparray._core.shapes import IntsLike, broadcast_shapes, broadcasts_to, check_size, to_shape
from gparray._functions.arguments.conversion import ArrayLike, convert
from gparray._functions.linalg.decompositions import cholesky, eigh, svd
from gparray._functions.random.gamma import decayed, gamma_parts
from gparray._functions.random.parameters import holds_anywhere, read_device, read_parameter
from gparray._functions.random.sampling import Sampling, is_no_probability
from gparray._functions.random.stream import Stream
from gparray._functions.standard.creation import zeros_like
from gparray._functions.standard.elementwise import maximum, sqrt, where
from gparray._functions.standard.joining import concat
from gparray._functions.standard.manipulation import broadcast_to
from gparray._ops.random import BINOMIAL, HYPERGEOMETRIC
from gparray._runtime import Array


def _read(
    caller: str, stream: Stream, size: IntsLike | None, device: DeviceLike | None, *given: Any
) -> tuple[Sampling, list[Array]]:
    """The call, whose shape lacks the vectors' axis, and the parameters as arrays."""
    backend = read_device(caller, device, given)
    arrays = [convert(read_parameter(caller, each, backend), backend=backend) for each in given]
    shape = () if size is None else to_shape(caller, size)
    return Sampling(caller, stream, shape, backend), arrays


def _of_vectors(call: Sampling, length: int) -> Sampling:
    shape = (*call.shape, length)
    check_size(call.caller, shape, 8)
    return call._replace(shape=shape)


def multivariate_normal(
    stream: Stream,
    mean: ArrayLike,
    cov: ArrayLike,
    size: IntsLike | None,
    check_valid: str,
    tol: float,
    method: str,
    device: DeviceLike | None,
) -> Array:
    call, given = _read("multivariate_normal", stream, size, device, mean, cov)
    centre, matrix = (convert(each, FLOAT64) for each in given)
    call.refuse(
        {
            "method must be 'svd', 'eigh' or 'cholesky'": method not in ("svd", "eigh", "cholesky"),
            "check_valid must be 'warn', 'raise' or 'ignore'": (
                check_valid not in ("warn", "raise", "ignore")
            ),
            f"mean must have one axis, not shape {centre.shape}": centre.ndim != 1,
            f"cov must have shape {centre.shape * 2}, not {matrix.shape}": (
                matrix.shape != centre.shape * 2
            ),
        }
    )
    is_checked = check_valid != "ignore"
    if method == "cholesky":
        factor, is_invalid = cholesky(matrix), False
    elif method == "eigh":
        values, vectors = eigh(matrix)
        factor, is_invalid = (
            vectors * sqrt(abs(values)),
            is_checked and holds_anywhere(values < -tol),
        )
    else:
        _, values, rows = svd(matrix)
        factor = rows.T * sqrt(values)
        is_invalid = is_checked and not bool(
            (abs(factor @ factor.T - matrix) <= tol + tol * abs(matrix)).all()
        )
    if is_invalid:
        message = "multivariate_normal: covariance is not symmetric positive-semidefinite"
        if check_valid == "raise":
            raise ValueError(message)
        warnings.warn(message, RuntimeWarning, stacklevel=3)
    return _of_vectors(call, centre.size).normal() @ factor.T + centre


def dirichlet(
    stream: Stream, alpha: ArrayLike, size: IntsLike | None, device: DeviceLike | None
) -> Array:
    call, (shapes,) = _read("dirichlet", stream, size, device, alpha)
    if shapes.ndim != 1:
        kind = ValueError if shapes.ndim else TypeError
        raise kind(f"dirichlet: alpha must have one axis, not shape {shapes.shape}")
    shapes = convert(shapes, FLOAT64)
    call.refuse({"alpha < 0": shapes < 0})
    bulk, decay = gamma_parts(_of_vectors(call, shapes.size), shapes)
    if not shapes.size:
        return bulk
    weights = decayed(bulk, decay - decay.min(axis=-1, keepdims=True))
    return where(shapes == 0, 0.0, weights / weights.sum(axis=-1, keepdims=True))


def _share_out(
    call: Sampling,
    totals: Array,
    weights: Array,
    first_share: Callable[[Sampling, Array, Array, Array], Array],
) -> Array:
    """Shares each total among the last axis of ``weights``, in a logarithmic number of steps.

    It pairs the categories, shares the totals among the pairs, and then divides each pair's count.
    """
    length = weights.shape[-1]
    if length == 1:
        return convert(broadcast_to(totals[..., None], _of_vectors(call, 1).shape), copy=True)
    half = (length + 1) // 2
    first, second = weights[..., :half], weights[..., half:]
    if length % 2:
        second = concat([second, zeros_like(first[..., :1])], axis=-1)
    pairs = _share_out(call, totals, first + second, first_share)
    counts = first_share(_of_vectors(call, half), pairs, first, second)
    return concat([counts, (pairs - counts)[..., : length - half]], axis=-1)


def _binomial_share(call: Sampling, count: Array, first: Array, second: Array) -> Array:
    return call.draw(BINOMIAL, count, where(second == 0, 1.0, first / (first + second)))


def _hypergeometric_share(call: Sampling, count: Array, first: Array, second: Array) -> Array:
    return call.draw(HYPERGEOMETRIC, first, second, count)


def multinomial(
    stream: Stream, n: ArrayLike, pvals: ArrayLike, size: IntsLike | None, device: DeviceLike | None
) -> Array:
    call, (trials, chances) = _read("multinomial", stream, size, device, n, pvals)
    if not chances.ndim or not chances.shape[-1]:
        raise ValueError(f"multinomial: pvals needs a last axis with elements, not {chances.shape}")
    own = broadcast_shapes("multinomial", [trials.shape, chances.shape[:-1]])
    if size is not None and not broadcasts_to(own, call.shape):
        raise ValueError(f"multinomial: parameters of shape {own} do not fit size {call.shape}")
    trials, chances = call.count(trials), convert(chances, FLOAT64)
    rest = 1 - chances[..., :-1].sum(axis=-1, keepdims=True)
    call.refuse(
        {
            "pvals < 0, pvals > 1 or pvals contains NaN": is_no_probability(chances).any(),
            "sum(pvals[:-1]) > 1.0 in float64": (rest < -1e-12).any(),
            "n < 0": (trials < 0).any(),
        }
    )
    # As in NumPy, the last category takes whatever the others leave.
    chances = concat([chances[..., :-1], maximum(rest, 0.0)], axis=-1)
    call = call._replace(shape=own) if size is None else call
    return _share_out(call, trials, chances, _binomial_share)


def multivariate_hypergeometric(
    stream: Stream,
    colors: ArrayLike,
    nsample: int,
    size: IntsLike | None,
    method: str,
    device: DeviceLike | None,
) -> Array:
    caller = "multivariate_hypergeometric"
    call, (items, taken) = _read(caller, stream, size, device, colors, nsample)
    call.refuse(
        {
            "method must be 'count' or 'marginals'": method not in ("count", "marginals"),
            "nsample must be an integer": taken.ndim > 0 or taken.dtype not in EXACT,
            "colors must be a sequence of integers": (
                items.ndim != 1 or (items.size > 0 and items.dtype not in EXACT)
            ),
        }
    )
    items, taken = convert(items, INT64), convert(taken, INT64)
    call.refuse(
        {
            "nsample < 0": taken < 0,
            "colors < 0": (items < 0).any(),
            "sum(colors) is out of bounds for int64": items.sum(dtype=FLOAT64) >= 2.0**63,
            "nsample > sum(colors)": taken > items.sum(),
        }
    )
    if not items.size:
        return convert(broadcast_to(items, _of_vectors(call, 0).shape), copy=True)
    return _share_out(call, taken, items, _hypergeometric_share)

"""Derivatives of the special functions that fuse."""

import math
from collections.abc import Callable
from typing import Any

from gparray._ops.derivatives import Derivative, like, ratio
from gparray._ops.derivatives.elementary import logistic_slope

_ROOT_PI, _ROOT_TWO_PI = math.sqrt(math.pi), math.sqrt(2 * math.pi)
# The normal density over its lower tail is -x times this series in 1 / x**2, highest power first.
_TAIL_SERIES = (-8162, 706, -74, 10, -2, 1, 1)
# Below these values of x the series is more accurate than the formula. The key is the itemsize.
_TAIL_STARTS = {4: -6.0, 8: -28.0}


def _log_ndtr(xp: Any, g: Any, x: Any, y: Any) -> Any:
    inverse_square = xp.reciprocal(x * x)
    series: Any = _TAIL_SERIES[0]
    for coefficient in _TAIL_SERIES[1:]:
        series = series * inverse_square + coefficient
    near = xp.exp(-0.5 * x * x - y) * (1 / _ROOT_TWO_PI)
    return g * xp.where(x < _TAIL_STARTS[x.dtype.itemsize], -x * series, near)


def _xlogy_factor(xp: Any, g: Any, x: Any, logarithm: Any) -> Any:
    """The derivative of ``x * log(y)`` in ``x``, or 0 if ``x`` is 0 and the log is -inf or NaN."""
    return g * xp.where((x == 0) & ~(logarithm > -math.inf), 0.0, logarithm)


ERFC: Derivative = (lambda xp, g, x: g * (-2 / _ROOT_PI * xp.exp(-x * x)),)
ERFINV: Derivative = (lambda xp, g, y: g * (_ROOT_PI / 2 * xp.exp(y * y)),)
EXPIT: Derivative = (lambda xp, g, x: g * logistic_slope(xp, x),)
LOGIT: Derivative = (lambda xp, g, x: g / (x * (1 - x) + 0.0),)  # Adding 0 turns -0 into 0.
XLOGY: Derivative = (
    lambda xp, g, x1, x2: _xlogy_factor(xp, g, x1, xp.log(like(xp, x2, g))),
    lambda xp, g, x1, x2: g * ratio(xp, x1, x2),
)
XLOG1PY: Derivative = (
    lambda xp, g, x1, x2: _xlogy_factor(xp, g, x1, xp.log1p(like(xp, x2, g))),
    lambda xp, g, x1, x2: g * ratio(xp, x1, 1 + x2),
)
ENTR: Derivative = (lambda xp, g, x: -g * (1 + xp.log(x)),)
REL_ENTR: Derivative = (
    lambda xp, g, x1, x2: g * (1 + xp.log(x1 / x2)),
    lambda xp, g, x1, x2: -g * ratio(xp, x1, x2),
)
NDTR: Derivative = (lambda xp, g, x: g * (1 / _ROOT_TWO_PI * xp.exp(-0.5 * x * x)),)
LOG_NDTR: Derivative = (_log_ndtr,)
NDTRI: Derivative = (lambda xp, g, y: g * (_ROOT_TWO_PI * xp.exp(0.5 * y * y)),)
GAMMALN: Derivative = (lambda xp, g, x: g * xp.special.psi(x),)
PSI: Derivative = (lambda xp, g, x: g * xp.special.polygamma(like(xp, 1, g), x),)


def _log_beta_density(xp: Any, a: Any, b: Any, x: Any) -> Any:
    return xp.special.xlogy(a - 1, x) + xp.special.xlog1py(b - 1, -x) - xp.special.betaln(a, b)


def _log_f_density(xp: Any, dfn: Any, dfd: Any, x: Any) -> Any:
    a, b, scale = dfn / 2, dfd / 2, dfn / dfd
    kernel = xp.special.xlogy(a - 1, scale * x) - (a + b) * xp.log1p(scale * x)
    return kernel + xp.log(scale) - xp.special.betaln(a, b)


def _log_t_density(xp: Any, df: Any, t: Any) -> Any:
    scale = 0.5 * xp.log(df) + xp.special.betaln(df / 2, 0.5)
    general = -(df + 1) / 2 * xp.log1p(t * t / df) - scale
    return xp.where(df == math.inf, -0.5 * t * t - math.log(_ROOT_TWO_PI), general)


def _scaled(xp: Any, g: Any, power: int, log_density: Callable[..., Any], *given: Any) -> Any:
    """``g * density**power``, in double precision since the terms of the log density cancel."""
    wide = [xp.asarray(each, dtype=xp.float64, device=g.device) for each in given]
    return g * xp.astype(xp.exp(power * log_density(xp, *wide)), g.dtype)


def _with_two_parameters(log_density: Callable[..., Any]) -> tuple[Derivative, ...]:
    """Derivatives of a distribution's lower tail, upper tail and quantile, in the last argument."""
    return (
        (None, None, lambda xp, g, x1, x2, x3: _scaled(xp, g, 1, log_density, x1, x2, x3)),
        (None, None, lambda xp, g, x1, x2, x3: _scaled(xp, -g, 1, log_density, x1, x2, x3)),
        (None, None, lambda xp, g, x1, x2, y: _scaled(xp, g, -1, log_density, x1, x2, y)),
    )


BETAINC, BETAINCC, BETAINCINV = _with_two_parameters(_log_beta_density)
FDTR, FDTRC, FDTRI = _with_two_parameters(_log_f_density)
STDTR: Derivative = (None, lambda xp, g, x1, x2: _scaled(xp, g, 1, _log_t_density, x1, x2))
STDTRIT: Derivative = (None, lambda xp, g, x1, y: _scaled(xp, g, -1, _log_t_density, x1, y))

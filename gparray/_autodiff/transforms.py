"""``grad``, ``value_and_grad`` and ``vjp``."""

from collections.abc import Callable, Sequence
from functools import wraps
from typing import Any, SupportsIndex

from gparray._autodiff.forward import ForwardPass
from gparray._core.shapes import to_ints
from gparray._runtime import Array


def grad(
    fun: Callable[..., Any], argnums: int | Sequence[int] = 0, has_aux: bool = False
) -> Callable[..., Any]:
    """A function that gives the gradient of ``fun``, which returns a 0-d array.

    ``argnums`` picks a positional argument, or several for a tuple of gradients. Each is an array,
    or a tuple, list or dict of them. With ``has_aux``, ``fun`` returns ``(value, aux)``, and the
    new function ``(gradient, aux)``.
    """
    differentiate = _differentiator("grad", fun, argnums, has_aux)

    @wraps(fun, updated=())
    def gradient_of(*args: Any, **kwargs: Any) -> Any:
        trace, gradient = differentiate(args, kwargs)
        return (gradient, trace.aux) if has_aux else gradient

    return gradient_of


def value_and_grad(
    fun: Callable[..., Any], argnums: int | Sequence[int] = 0, has_aux: bool = False
) -> Callable[..., tuple[Any, Any]]:
    """As ``grad``, but it gives ``(value, gradient)``, or ``((value, aux), gradient)``."""
    differentiate = _differentiator("value_and_grad", fun, argnums, has_aux)

    @wraps(fun, updated=())
    def value_and_gradient_of(*args: Any, **kwargs: Any) -> tuple[Any, Any]:
        trace, gradient = differentiate(args, kwargs)
        return (trace.result, trace.aux) if has_aux else trace.result, gradient

    return value_and_gradient_of


def vjp(fun: Callable[..., Any], *primals: Any, has_aux: bool = False) -> tuple[Any, ...]:
    """``fun(*primals)`` and its pullback, and then ``aux`` if ``fun`` returns ``(result, aux)``.

    The pullback takes cotangents shaped as the result is, and gives a tuple with one for each
    primal. It can be called any number of times.
    """
    _check_callable("vjp", fun)
    trace = ForwardPass("vjp", fun, primals, has_aux)
    result, aux = trace.result, trace.aux
    trace.result = trace.aux = None

    def pullback(cotangents: Any, /) -> Any:
        return trace.pull_back(cotangents, is_last=False)

    return (result, pullback, aux) if has_aux else (result, pullback)


def _check_callable(caller: str, fun: object) -> None:
    if not callable(fun):
        raise TypeError(f"{caller} takes a function, not {type(fun).__name__}")


def _differentiator(
    caller: str, fun: Callable[..., Any], argnums: int | Sequence[int], has_aux: bool
) -> Callable[[Sequence[Any], dict[str, Any]], tuple[ForwardPass, Any]]:
    _check_callable(caller, fun)
    numbers = to_ints(caller, "argnums", argnums)

    def differentiate(args: Sequence[Any], kwargs: dict[str, Any]) -> tuple[ForwardPass, Any]:
        places = _places(caller, numbers, len(args))

        def with_constants(*primals: Any) -> Any:
            chosen = dict(zip(places, primals))
            return fun(*[chosen.get(place, each) for place, each in enumerate(args)], **kwargs)

        trace = ForwardPass(caller, with_constants, [args[place] for place in places], has_aux)
        _check_scalar(caller, trace.result)
        gradients = trace.pull_back(1.0, is_last=True)
        return trace, gradients[0] if isinstance(argnums, SupportsIndex) else gradients

    return differentiate


def _places(caller: str, numbers: Sequence[int], count: int) -> list[int]:
    for number in numbers:
        if not -count <= number < count:
            raise TypeError(f"{caller}: argnums has {number}, but {count} arguments are positional")
    places = [number % count for number in numbers]
    if len(set(places)) < len(places):
        raise ValueError(f"{caller}: argnums {tuple(numbers)} names an argument twice")
    return places


def _check_scalar(caller: str, result: object) -> None:
    if not isinstance(result, Array) or result.shape:
        found = f"shape {result.shape}" if isinstance(result, Array) else type(result).__name__
        raise TypeError(
            f"{caller} needs a function that returns one 0-d array, not {found}; "
            "sum the result, return the rest with has_aux=True, or use vjp"
        )

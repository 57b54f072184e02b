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
    """Makes a function that computes the gradient of ``fun``, in reverse mode.

    Args:
        fun: A function that returns one real floating-point 0-d array.
        argnums: The index of the positional argument to differentiate with respect to, or a
            sequence of indices for a tuple of gradients. Each such argument is a real
            floating-point array or number, or a tuple, list or dict of them.
        has_aux: Whether ``fun`` returns ``(value, aux)``. ``aux`` is not differentiated.

    Returns:
        A function that takes the arguments of ``fun`` and returns the gradient, or
        ``(gradient, aux)``. A gradient has the structure, shapes and dtypes of its argument.

    Examples:
        >>> import gparray as xp
        >>> xp.grad(lambda x: xp.sum(x * x))(xp.asarray([1.0, 2.0, 3.0])).tolist()
        [2.0, 4.0, 6.0]
        >>> float(xp.grad(xp.grad(lambda x: x * x * x))(2.0))
        12.0
    """
    differentiate = _differentiator("grad", fun, argnums, has_aux)

    @wraps(fun, updated=())
    def gradient_of(*args: Any, **kwargs: Any) -> Any:
        forward, gradient = differentiate(args, kwargs)
        return (gradient, forward.aux) if has_aux else gradient

    return gradient_of


def value_and_grad(
    fun: Callable[..., Any], argnums: int | Sequence[int] = 0, has_aux: bool = False
) -> Callable[..., tuple[Any, Any]]:
    """Makes a function that computes both ``fun`` and its gradient, from one run of ``fun``.

    Args:
        fun: A function that returns one real floating-point 0-d array.
        argnums: The positional argument or arguments to differentiate, as in ``grad``.
        has_aux: Whether ``fun`` returns ``(value, aux)``. ``aux`` is not differentiated.

    Returns:
        A function that takes the arguments of ``fun`` and returns ``(value, gradient)``, or
        ``((value, aux), gradient)``.

    Examples:
        >>> import gparray as xp
        >>> value, (dx, dy) = xp.value_and_grad(lambda x, y: x * y, argnums=(0, 1))(2.0, 3.0)
        >>> float(value), float(dx), float(dy)
        (6.0, 3.0, 2.0)
    """
    differentiate = _differentiator("value_and_grad", fun, argnums, has_aux)

    @wraps(fun, updated=())
    def value_and_gradient_of(*args: Any, **kwargs: Any) -> tuple[Any, Any]:
        forward, gradient = differentiate(args, kwargs)
        return (forward.result, forward.aux) if has_aux else forward.result, gradient

    return value_and_gradient_of


def vjp(fun: Callable[..., Any], *primals: Any, has_aux: bool = False) -> tuple[Any, ...]:
    """Runs ``fun(*primals)``, and makes a function for its vector-Jacobian products.

    Args:
        fun: A function that returns real floating-point arrays: one, or a tuple, list or dict.
        *primals: The arguments of ``fun``. Each is a real floating-point array or number, or a
            tuple, list or dict of them.
        has_aux: Whether ``fun`` returns ``(result, aux)``. ``aux`` is not differentiated.

    Returns:
        ``(result, pullback)``, or ``(result, pullback, aux)``. The pullback takes cotangents with
        the structure and shapes of the result, and returns a tuple with a gradient for each
        primal. It can be called any number of times.

    Examples:
        >>> import gparray as xp
        >>> y, pullback = xp.vjp(xp.square, xp.asarray([1.0, 2.0]))
        >>> (gradient,) = pullback(xp.asarray([1.0, 10.0]))
        >>> y.tolist(), gradient.tolist()
        ([1.0, 4.0], [2.0, 40.0])
    """
    _check_callable("vjp", fun)
    forward = ForwardPass("vjp", fun, primals, has_aux)
    result, aux = forward.result, forward.aux
    forward.result = forward.aux = None

    def pullback(cotangents: Any, /) -> Any:
        return forward.pull_back(cotangents, is_last=False)

    return (result, pullback, aux) if has_aux else (result, pullback)


def _check_callable(caller: str, fun: object) -> None:
    if not callable(fun):
        raise TypeError(f"{caller} takes a function, not {type(fun).__name__}")


def _differentiator(
    caller: str, fun: Callable[..., Any], argnums: int | Sequence[int], has_aux: bool
) -> Callable[[Sequence[Any], dict[str, Any]], tuple[ForwardPass, Any]]:
    """A function from the arguments of ``fun`` to its forward pass and its gradient."""
    _check_callable(caller, fun)
    numbers = to_ints(caller, "argnums", argnums)

    def differentiate(args: Sequence[Any], kwargs: dict[str, Any]) -> tuple[ForwardPass, Any]:
        indices = _argument_indices(caller, numbers, len(args))

        def with_constants(*primals: Any) -> Any:
            chosen = dict(zip(indices, primals))
            return fun(*[chosen.get(index, each) for index, each in enumerate(args)], **kwargs)

        forward = ForwardPass(caller, with_constants, [args[index] for index in indices], has_aux)
        _check_scalar(caller, forward.result)
        gradients = forward.pull_back(1.0, is_last=True)
        return forward, gradients[0] if isinstance(argnums, SupportsIndex) else gradients

    return differentiate


def _argument_indices(caller: str, numbers: Sequence[int], count: int) -> list[int]:
    for number in numbers:
        if not -count <= number < count:
            raise TypeError(f"{caller}: argnums has {number}, but {count} arguments are positional")
    indices = [number % count for number in numbers]
    if len(set(indices)) < len(indices):
        raise ValueError(f"{caller}: argnums {tuple(numbers)} names an argument twice")
    return indices


def _check_scalar(caller: str, result: object) -> None:
    if not isinstance(result, Array) or result.shape:
        found = f"shape {result.shape}" if isinstance(result, Array) else type(result).__name__
        raise TypeError(
            f"{caller} needs a function that returns one 0-d array, not {found}; "
            "sum the result, return the rest with has_aux=True, or use vjp"
        )

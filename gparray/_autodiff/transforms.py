"""``grad``, ``value_and_grad``, ``vjp``, ``jacobian`` and ``hessian``."""

from collections.abc import Callable, Sequence
from functools import wraps
from typing import Any, SupportsIndex

from gparray._autodiff.forward import ForwardPass
from gparray._autodiff.jacobians import jacobian_rows
from gparray._autodiff.trees import map_leaves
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
    run_forward = _forward_runner("grad", fun, argnums, has_aux)

    @wraps(fun, updated=())
    def gradient_of(*args: Any, **kwargs: Any) -> Any:
        forward = run_forward(args, kwargs)
        gradient = _scalar_gradient("grad", forward)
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
    run_forward = _forward_runner("value_and_grad", fun, argnums, has_aux)

    @wraps(fun, updated=())
    def value_and_gradient_of(*args: Any, **kwargs: Any) -> tuple[Any, Any]:
        forward = run_forward(args, kwargs)
        gradient = _scalar_gradient("value_and_grad", forward)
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


def jacobian(
    fun: Callable[..., Any], argnums: int | Sequence[int] = 0, has_aux: bool = False
) -> Callable[..., Any]:
    """Makes a function that computes the derivative of each element of ``fun``'s result.

    ``fun`` runs once, and each element of its result takes one backward pass.

    Args:
        fun: A function that returns real floating-point arrays: one, or a tuple, list or dict.
        argnums: The positional argument or arguments to differentiate, as in ``grad``.
        has_aux: Whether ``fun`` returns ``(result, aux)``. ``aux`` is not differentiated.

    Returns:
        A function that takes the arguments of ``fun`` and returns the Jacobian, or
        ``(jacobian, aux)``. For a result ``y`` and an input ``x`` that has the shape
        ``y.shape + x.shape``. With trees, each ``y`` is replaced by a tree like the input's.

    Examples:
        >>> import gparray as xp
        >>> xp.jacobian(lambda x: x * x[0])(xp.asarray([2.0, 3.0])).tolist()
        [[4.0, 0.0], [3.0, 2.0]]
    """
    return _jacobian("jacobian", fun, argnums, has_aux)


def hessian(
    fun: Callable[..., Any], argnums: int | Sequence[int] = 0, has_aux: bool = False
) -> Callable[..., Any]:
    """Makes a function that computes the second derivatives of ``fun``: its Jacobian's Jacobian.

    Args:
        fun: A function that returns real floating-point arrays, usually one with no axes.
        argnums: The positional argument or arguments to differentiate, as in ``grad``.
        has_aux: Whether ``fun`` returns ``(result, aux)``. ``aux`` is not differentiated.

    Returns:
        A function that takes the arguments of ``fun`` and returns the Hessian, or
        ``(hessian, aux)``. For a result ``y`` and an input ``x`` that has the shape
        ``y.shape + x.shape + x.shape``. A tree of inputs gives a tree of trees.

    Examples:
        >>> import gparray as xp
        >>> xp.hessian(lambda x: x[0] * x[0] * x[1])(xp.asarray([2.0, 3.0])).tolist()
        [[6.0, 4.0], [4.0, 0.0]]
    """
    return _jacobian("hessian", _jacobian("hessian", fun, argnums, has_aux), argnums, has_aux)


def _jacobian(
    caller: str, fun: Callable[..., Any], argnums: int | Sequence[int], has_aux: bool
) -> Callable[..., Any]:
    run_forward = _forward_runner(caller, fun, argnums, has_aux)

    @wraps(fun, updated=())
    def jacobian_of(*args: Any, **kwargs: Any) -> Any:
        forward = run_forward(args, kwargs)
        blocks = map_leaves(lambda output: jacobian_rows(forward, output)[0], forward.outputs)
        return (blocks, forward.aux) if has_aux else blocks

    return jacobian_of


def _check_callable(caller: str, fun: object) -> None:
    if not callable(fun):
        raise TypeError(f"{caller} takes a function, not {type(fun).__name__}")


def _forward_runner(
    caller: str,
    fun: Callable[..., Any],
    argnums: int | Sequence[int],
    has_aux: bool,
) -> Callable[[Sequence[Any], dict[str, Any]], ForwardPass]:
    """A function from the arguments of ``fun`` to its forward pass, which has one primal.

    That primal is the chosen argument, or a tuple of them if ``argnums`` is a sequence.
    """
    _check_callable(caller, fun)
    numbers, is_single = to_ints(caller, "argnums", argnums), isinstance(argnums, SupportsIndex)

    def run_forward(args: Sequence[Any], kwargs: dict[str, Any]) -> ForwardPass:
        indices = _argument_indices(caller, numbers, len(args))

        def with_constants(primal: Any) -> Any:
            arguments = list(args)
            for index, each in zip(indices, (primal,) if is_single else primal):
                arguments[index] = each
            return fun(*arguments, **kwargs)

        primal = args[indices[0]] if is_single else tuple([args[index] for index in indices])
        return ForwardPass(caller, with_constants, (primal,), has_aux)

    return run_forward


def _argument_indices(caller: str, numbers: Sequence[int], count: int) -> list[int]:
    for number in numbers:
        if not -count <= number < count:
            raise TypeError(f"{caller}: argnums has {number}, but {count} arguments are positional")
    indices = [number % count for number in numbers]
    if len(set(indices)) < len(indices):
        raise ValueError(f"{caller}: argnums {tuple(numbers)} names an argument twice")
    return indices


def _scalar_gradient(caller: str, forward: ForwardPass) -> Any:
    result = forward.result
    if not isinstance(result, Array) or result.shape:
        found = f"shape {result.shape}" if isinstance(result, Array) else type(result).__name__
        raise TypeError(
            f"{caller} needs a function that returns one 0-d array, not {found}; "
            "sum the result, return the rest with has_aux=True, or use vjp"
        )
    return forward.pull_back(1.0, is_last=True)[0]

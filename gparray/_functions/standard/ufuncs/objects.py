"""The class of the elementwise functions, and the two ways to define one."""

import inspect
from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from numpy.typing import DTypeLike

from gparray._core.shapes import IntsLike
from gparray._functions.arguments.conversion import ArrayLike, to_arrays
from gparray._functions.standard.ufuncs import calling, indexed, reducing
from gparray._functions.standard.ufuncs.calling import Definition, Out, Where
from gparray._ops.elementwise import Elementwise
from gparray._runtime import Array, BaseUfunc, apply

_Result = TypeVar("_Result")
_Prepare = Callable[..., Sequence[Any]]
_Parameter = inspect.Parameter


def outer_operands(caller: str, x1: ArrayLike, x2: ArrayLike) -> tuple[Array, Array]:
    """Views that broadcast to all pairs. As in NumPy, a Python number keeps its default dtype."""
    _, (first, second) = to_arrays(caller, [x1, x2])
    return first[(..., *[None] * second.ndim)], second


def _signature(nin: int, returns: object) -> inspect.Signature:
    operands = ["x"] if nin == 1 else [f"x{place + 1}" for place in range(nin)]
    parameters = [
        *(_Parameter(name, _Parameter.POSITIONAL_ONLY, annotation=ArrayLike) for name in operands),
        _Parameter("out", _Parameter.POSITIONAL_OR_KEYWORD, default=None, annotation=Out),
        _Parameter("where", _Parameter.KEYWORD_ONLY, default=True, annotation=Where),
    ]
    return inspect.Signature(parameters, return_annotation=returns)


class ufunc(BaseUfunc, Generic[_Result]):
    """An elementwise function, such as ``add``, with the methods and attributes of NumPy's.

    Besides its operands, a call takes ``out``, a mask ``where``, ``dtype``, ``casting`` and
    ``order``.

    >>> import gparray as xp
    >>> totals = xp.zeros(3)
    >>> xp.add.at(totals, [0, 2, 2], [1.0, 2.0, 3.0])
    >>> print(totals, xp.maximum.accumulate(totals))
    [1. 0. 5.] [1. 1. 5.]
    """

    signature = None  # NumPy's core dimensions, which an elementwise function lacks.

    def __init__(
        self, definition: Definition, doc: str | None, prepare: _Prepare | None = None
    ) -> None:
        self._definition = definition
        self.nin, self.nout, self.identity = definition.nin, definition.nout, definition.identity
        self.nargs = self.nin + self.nout
        super().__init__(definition.operation, self.nin, prepare)
        self.__name__ = self.__qualname__ = definition.name
        self.__module__, self.__doc__ = "gparray", doc
        self.__signature__ = _signature(self.nin, Array if self.nout == 1 else tuple[Array, ...])

    if TYPE_CHECKING:

        def __call__(self, *arguments: ArrayLike, **keywords: Any) -> _Result: ...

    def _call(self, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
        """The calls that the compiled base class does not handle by itself."""
        return calling.call(self._definition, arguments, **keywords)

    def __repr__(self) -> str:
        return f"<ufunc {self.__name__!r}>"

    def __reduce__(self) -> str:
        return self.__name__

    def _binary(self, method: str) -> Definition:
        if (self.nin, self.nout) != (2, 1):
            raise ValueError(f"{self.__name__}.{method} needs two operands and one result")
        return self._definition

    def outer(self, x1: ArrayLike, x2: ArrayLike, /, **keywords: Any) -> _Result:
        """Applies the function to all pairs of elements, giving shape ``x1.shape + x2.shape``."""
        if self.nin != 2:
            raise ValueError(f"{self.__name__}.outer needs a function of two operands")
        return self(*outer_operands(f"{self.__name__}.outer", x1, x2), **keywords)

    def reduce(
        self,
        array: ArrayLike,
        axis: IntsLike | None = 0,
        dtype: DTypeLike | None = None,
        out: Out = None,
        keepdims: bool = False,
        initial: Any = reducing.IDENTITY,
        where: Where = True,
    ) -> Array:
        """Combines the elements along the axes, as ``add.reduce`` sums them."""
        function = self._binary("reduce")
        return reducing.reduce(function, array, axis, dtype, out, keepdims, initial, where)

    def accumulate(
        self, array: ArrayLike, axis: int = 0, dtype: DTypeLike | None = None, out: Out = None
    ) -> Array:
        """The reduction of every prefix along an axis."""
        return reducing.accumulate(self._binary("accumulate"), array, axis, dtype, out)

    def reduceat(
        self,
        array: ArrayLike,
        indices: ArrayLike,
        axis: int = 0,
        dtype: DTypeLike | None = None,
        out: Out = None,
    ) -> Array:
        """The reduction of each slice from one index to the next, or from the last to the end.

        Where an index is not below the next, the result is the element at that index.
        """
        return indexed.reduceat(self._binary("reduceat"), array, indices, axis, dtype, out)

    def at(self, a: Array, indices: Any, b: ArrayLike | None = None, /) -> None:
        """Updates ``a[indices]`` in place, once for each time that an index occurs.

        ``b`` is the second operand, if there is one. Every run gives the same bits.
        """
        indexed.at(self._definition, a, indices, b)


def from_operation(
    operation: Elementwise,
    doc: str,
    *,
    prepare: _Prepare | None = None,
    identity: float | None = None,
    is_reorderable: bool = False,
) -> ufunc[Array]:
    """The ufunc of one operation. ``prepare`` checks or replaces the operands of each call."""
    compute: Callable[..., Array] = partial(apply, operation)
    if prepare is not None:
        compute = partial(_prepared, operation, prepare)
    name, nin = operation.name, operation.arity
    return ufunc(
        Definition(name, compute, nin, 1, identity, is_reorderable, operation), doc, prepare
    )


def _prepared(operation: Elementwise, prepare: _Prepare, *operands: Any) -> Array:
    return apply(operation, *prepare(*operands))


def as_ufunc(
    *, nout: int = 1, identity: float | None = None, is_reorderable: bool = False
) -> Callable[[Callable[..., _Result]], ufunc[_Result]]:
    """Makes a ufunc of a function that takes only operands, and composes other ufuncs."""

    def define(compute: Callable[..., _Result]) -> ufunc[_Result]:
        nin = len(inspect.signature(compute).parameters)
        definition = Definition(compute.__name__, compute, nin, nout, identity, is_reorderable)
        return ufunc(definition, compute.__doc__)

    return define

"""``ElementwiseKernel`` and ``ReductionKernel``: users' own kernels, called as CuPy's are."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from gparray._backends.registry import HOST
from gparray._core.casting import SCALAR_DTYPES
from gparray._core.shapes import Shape, broadcast_shapes, to_axes, to_int, to_shape
from gparray._core.strides import dense_strides
from gparray._functions.extending import fused
from gparray._functions.extending.handover import check_cpu_function, require_cpu_function
from gparray._functions.extending.parameters import (
    Arguments,
    bind,
    broadcast_operands,
    output_shapes,
    read_parameters,
)
from gparray._functions.extending.unfused import run_alone, run_on_host
from gparray._ops.elementwise import CAST_TO, COPY
from gparray._ops.reductions import USER_REDUCTION
from gparray._ops.user import ElementwiseText, ReductionText
from gparray._runtime import Along, Array, Fused, Iota, apply, get_recorder, new_dense, write


class _Kernel:
    """What the two kinds of kernel share."""

    def __init__(
        self, text: ElementwiseText | ReductionText, cpu: Callable[..., Any] | None
    ) -> None:
        kind = type(self).__name__
        for argument, value in text._asdict().items():
            is_unset = argument == "reduce_type" and value is None
            if not (isinstance(value, str) or is_unset or argument in ("reduce_dims", "options")):
                raise TypeError(f"{kind}: {argument} must be a string, not {type(value).__name__}")
        check_cpu_function(kind, cpu)
        self._parameters = read_parameters(text.name, text.in_params, text.out_params)
        self._cpu, self._may_fuse = cpu, fused.may_fuse(text, self._parameters)
        self.name = self.__name__ = text.name
        self.nin, self.nout = len(self._parameters.inputs), len(self._parameters.outputs)
        self.nargs = self.nin + self.nout

    def __repr__(self) -> str:
        return f"<gparray.{type(self).__name__} {self.name!r}>"

    def _named(self, arguments: Arguments) -> dict[str, Any]:
        return {each.name: x for each, x in zip(self._parameters.inputs, arguments.inputs)}


def _to_options(options: Sequence[str]) -> tuple[str, ...]:
    if not isinstance(options, (tuple, list)) or not all(isinstance(x, str) for x in options):
        raise TypeError(f"options must be a tuple of strings, not {options!r}")
    return tuple(options)


class ElementwiseKernel(_Kernel):
    """An elementwise function in CUDA C++, which fuses with the work before and after it.

    It is defined and called as ``cupy.ElementwiseKernel`` is.

    Args:
        in_params: The inputs, as in ``"float32 x, T y, raw T z"``. A type of one letter stands for
            the dtype of the arrays that are passed. A ``raw`` array is indexed by the source.
        out_params: The outputs, in the same form.
        operation: The statements that compute one element. ``i`` is its index in C order, and
            ``_ind.size()`` is the number of elements.
        name: The name in profiles and errors.
        reduce_dims: If False, ``_ind`` keeps the axes of the arguments.
        preamble: Source that comes first, such as helper functions.
        no_return: Whether a call returns None.
        return_tuple: Whether a call returns a tuple even for one output.
        options: Options for NVRTC.
        loop_prep: Statements that each thread runs before its elements.
        after_loop: Statements that each thread runs after them.
        cpu: A function that computes the outputs from NumPy arrays, for the cpu device.

    >>> import gparray as xp
    >>> squared_diff = xp.ElementwiseKernel(
    ...     "T x, T y", "T z", "z = (x - y) * (x - y)", cpu=lambda x, y: (x - y) ** 2
    ... )
    >>> squared_diff(xp.asarray([1.0, 2.0, 3.0]), 2).tolist()
    [1.0, 0.0, 1.0]
    """

    def __init__(
        self,
        in_params: str,
        out_params: str,
        operation: str,
        name: str = "kernel",
        reduce_dims: bool = True,
        preamble: str = "",
        no_return: bool = False,
        return_tuple: bool = False,
        *,
        options: Sequence[str] = (),
        loop_prep: str = "",
        after_loop: str = "",
        cpu: Callable[..., Any] | None = None,
    ) -> None:
        self._text = ElementwiseText(
            in_params,
            out_params,
            operation,
            name,
            bool(reduce_dims),
            preamble,
            _to_options(options),
            loop_prep,
            after_loop,
        )
        super().__init__(self._text, cpu)
        if any(each.name == "i" for each in self._parameters.all):
            raise ValueError(f"{name}: i is the element's index, so no parameter can be named i")
        self.no_return, self.return_tuple = bool(no_return), bool(return_tuple)
        # For each kind of plain call that has fused, what repeats it without the checks.
        self._repeats: dict[tuple[object, ...], fused.Steps] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        settings = self._text._asdict()
        settings.update(no_return=self.no_return, return_tuple=self.return_tuple)
        return partial(ElementwiseKernel, **settings, cpu=self._cpu), ()

    def __call__(
        self, *args: Any, size: int = -1, block_size: int = 128, stream: object = None
    ) -> Any:
        """Applies the kernel to the inputs, which the outputs may follow.

        Args:
            *args: Arrays and numbers.
            size: The number of elements, if and only if every array is ``raw``.
            block_size: The threads in a block, for a kernel that runs alone.
            stream: Ignored, since all work goes to one stream.
        """
        if to_int(self.name, "block_size", block_size) <= 0:
            raise ValueError(f"{self.name}: block_size must be positive, not {block_size}")
        is_sized = to_int(self.name, "size", size) != -1
        steps = None if is_sized or get_recorder() else self._repeats.get(fused.kinds_of(args))
        if steps is not None:
            results = steps.repeat(self.name, args)
        else:
            results = self._run(args, size if is_sized else None, block_size)
        if self.no_return:
            return None
        return results[0] if self.nout == 1 and not self.return_tuple else tuple(results)

    def _run(self, args: tuple[Any, ...], size: int | None, block_size: int) -> list[Array]:
        parameters, arguments = self._parameters, bind(self._parameters, args)
        backend, shape = arguments.backend, self._loop_shape(arguments, size)
        shapes = output_shapes(parameters, arguments, shape)
        keywords = {} if size is None else {"size": shape[0]}
        if backend is HOST:
            function = require_cpu_function(self.name, self._cpu)
            return run_on_host(function, parameters, arguments, shape, shapes, keywords)
        compiled = fused.Compiled({})
        if self._may_fuse and not arguments.has_cupy_objects:
            compiled = fused.compile_elementwise(backend, self._text, parameters, arguments.types)
        if not compiled.functions:
            if not all(each.is_raw for each in parameters.outputs):
                keywords = {}  # The output that is passed to CuPy sets the size.
            keywords["block_size"] = block_size
            return run_alone(self._text, arguments, shapes, keywords, compiled.complaint)

        steps, values = compiled.functions["operation"], self._named(arguments)
        if "i" in steps.operands:
            values["i"] = Iota(dense_strides(shape, 1), shape)
        values["_ind"] = np.int64(math.prod(shape))
        outputs = arguments.outputs
        if size is not None:  # With only numbers as inputs, the outputs give the shape and device.
            outputs = [new_dense(backend, shape, dtype) for dtype in arguments.output_dtypes]
            for output in outputs:
                write(output, COPY, output.dtype.type(0))
        is_plain = all(isinstance(x, Array) or type(x) in SCALAR_DTYPES for x in args)
        if is_plain and not outputs and len(steps.operands) == self.nin:
            self._repeats[fused.kinds_of(args)] = steps
        return steps.run(backend, steps.pick(values), outputs)

    def _loop_shape(self, arguments: Arguments, size: int | None) -> Shape:
        parameters = self._parameters
        shapes = broadcast_operands(parameters.all, arguments.inputs + arguments.outputs)
        if size is not None:
            if shapes:
                raise ValueError(f"{self.name}: size can be given only if every array is raw")
            return to_shape(self.name, size)
        if not shapes:
            raise ValueError(f"{self.name}: every argument is raw or a number, so give size")
        if not arguments.outputs and any(each.is_raw for each in parameters.outputs):
            raise ValueError(f"{self.name}: a raw output has no shape of its own, so pass it in")
        return broadcast_shapes(self.name, shapes)


class ReductionKernel(_Kernel):
    """A reduction in CUDA C++, which fuses with the work before and after it.

    It is defined and called as ``cupy.ReductionKernel`` is.

    Args:
        in_params: The inputs, as for ``ElementwiseKernel``.
        out_params: The outputs.
        map_expr: An expression of the inputs, which gives each element's term.
        reduce_expr: An expression that combines ``a`` and ``b``, in any order and grouping.
        post_map_expr: An expression that sets the outputs from the total ``a``.
        identity: The total of no terms.
        name: The name in profiles and errors.
        reduce_type: The C type of ``a`` and ``b``. By default it is the first output's.
        reduce_dims: If False, ``_in_ind`` and ``_out_ind`` keep the axes of the arguments.
        preamble: Source that comes first, such as helper functions.
        options: Options for NVRTC.
        cpu: A function of NumPy arrays and ``axis`` that gives the outputs, for the cpu device.

    >>> import numpy
    >>> import gparray as xp
    >>> l2norm = xp.ReductionKernel(
    ...     "T x", "T y", "x * x", "a + b", "y = sqrt(a)", "0", cpu=numpy.linalg.vector_norm
    ... )
    >>> l2norm(xp.asarray([[3.0, 4.0], [6.0, 8.0]]), axis=1).tolist()
    [5.0, 10.0]
    """

    def __init__(
        self,
        in_params: str,
        out_params: str,
        map_expr: str,
        reduce_expr: str,
        post_map_expr: str,
        identity: object,
        name: str = "reduce_kernel",
        reduce_type: str | None = None,
        reduce_dims: bool = True,
        preamble: str = "",
        options: Sequence[str] = (),
        *,
        cpu: Callable[..., Any] | None = None,
    ) -> None:
        self._text = ReductionText(
            in_params,
            out_params,
            map_expr,
            reduce_expr,
            post_map_expr,
            "" if identity is None else str(identity),
            name,
            reduce_type,
            bool(reduce_dims),
            preamble,
            _to_options(options),
        )
        super().__init__(self._text, cpu)
        if not self.nout or any(each.is_raw for each in self._parameters.outputs):
            raise ValueError(f"{name}: a reduction needs one or more outputs, none of them raw")

    def __reduce__(self) -> tuple[Any, ...]:
        return partial(ReductionKernel, **self._text._asdict(), cpu=self._cpu), ()

    def __call__(
        self,
        *args: Any,
        out: Array | None = None,
        axis: int | tuple[int, ...] | None = None,
        keepdims: bool = False,
        stream: object = None,
    ) -> Array:
        """Reduces the inputs, which the outputs may follow, and returns the first output.

        Args:
            *args: Arrays and numbers.
            out: The output, if there is one and it is not among ``args``.
            axis: The axes to reduce, or None for all.
            keepdims: Whether those axes stay, with length 1.
            stream: Ignored, since all work goes to one stream.
        """
        parameters = self._parameters
        if out is not None:
            if self.nout != 1 or len(args) > self.nin:
                raise ValueError(f"{self.name}: out cannot be given beside another output")
            args = (*args, out)
        arguments = bind(parameters, args)
        if not (operands := broadcast_operands(parameters.inputs, arguments.inputs)):
            raise ValueError(f"{self.name} needs an input that is an array, and is not raw")
        loop = broadcast_shapes(self.name, operands)
        every = range(len(loop))
        axes = tuple(sorted(every if axis is None else to_axes(self.name, axis, len(loop))))
        kept = tuple([loop[k] for k in every if k not in axes])
        shape = tuple([1 if k in axes else loop[k] for k in every]) if keepdims else kept
        shapes = output_shapes(parameters, arguments, shape)
        if 0 in loop and 0 not in kept and not self._text.identity:
            raise ValueError(f"{self.name} has no identity, so it cannot reduce an empty axis")
        if arguments.backend is HOST:
            function = require_cpu_function(self.name, self._cpu)
            given = {"axis": axis}
            results = run_on_host(function, parameters, arguments, loop, shapes, given, kept)
        else:
            results = self._run_on_gpu(arguments, loop, Along(axes, bool(keepdims)), shapes)
        return results[0]

    def _run_on_gpu(
        self, arguments: Arguments, loop: Shape, along: Along, shapes: list[Shape]
    ) -> list[Array]:
        backend, parameters, compiled = arguments.backend, self._parameters, fused.Compiled({})
        if self._may_fuse and not arguments.has_cupy_objects and 0 not in loop:
            pairs = zip(parameters.inputs, arguments.inputs)
            scalars = tuple([each for each, x in pairs if not isinstance(x, Array)])
            compiled = fused.compile_reduction(
                backend, self._text, parameters, arguments.types, scalars
            )
        if not compiled.functions:
            keywords = {"axis": along.axes, "keepdims": along.keepdims}
            return run_alone(self._text, arguments, shapes, keywords, compiled.complaint)
        mapping, finishing = compiled.functions["map_expr"], compiled.functions["post_map_expr"]
        values = self._named(arguments)
        values |= {"_in_ind": np.int64(math.prod(loop)), "_out_ind": np.int64(math.prod(shapes[0]))}
        terms = Fused(mapping.operations[0], *mapping.pick(values))
        values["a"] = apply(CAST_TO[mapping.dtypes[-1]], Fused(USER_REDUCTION, terms, along=along))
        return finishing.run(backend, finishing.pick(values), arguments.outputs)

"""The two ways into the runtime: every operation passes ``apply``, and every mutation ``write``."""

from gparray._core.loop_nest cimport to_tuple
from gparray._runtime.calls cimport Call, find_spec, gather, shape_of, start_call
from gparray._runtime.numbers cimport dtype_of
from gparray._runtime.operands cimport Composite
from gparray._runtime.recording cimport check_broadcast, compute_composite, try_compute
from gparray._runtime.writes cimport try_scatter, try_update

from gparray._ops.elementwise import SCATTER, Elementwise
from gparray._ops.library import Library
from gparray._ops.views import Join, View
from gparray._runtime import joining, library, transfer
from gparray._runtime.strided import over

cdef type _ELEMENTWISE = Elementwise, _VIEW = View
cdef object _SCATTER = SCATTER
cdef object _fallbacks = None
cdef object _recorder = None


def set_fallbacks(fallbacks):
    """Chooses what handles the operands that are not yet arrays and numbers on one device."""
    global _fallbacks
    _fallbacks = fallbacks


def set_recorder(recorder):
    """Lets a Recorder see every call from now on, or with None, ends that."""
    global _recorder
    _recorder = recorder


def get_recorder():
    return _recorder


cdef object fallbacks():
    return _fallbacks


cdef bint is_recording() noexcept:
    return _recorder is not None


def apply(operation, *operands):
    """Runs or records an operation, and returns its result.

    All but elementwise operations take arrays on one device, and then their own arguments.
    """
    return apply_to(operation, operands)


def apply_into(operation, out, where, *operands):
    """An elementwise call with NumPy's ``out`` and ``where``."""
    if out is None and where is True:
        return apply_to(operation, operands)
    return _fallbacks.apply_into(operation, out, where, *operands)


cdef class BaseUfunc:
    """Takes a ufunc's usual calls straight to its operation, and the others to ``_call``."""

    cdef object _operation, _prepare
    cdef Py_ssize_t _count

    def __init__(self, operation, Py_ssize_t count, prepare):
        """``prepare``, unless it is None, takes the operands and returns those to use."""
        self._operation, self._count, self._prepare = operation, count, prepare

    def __call__(self, *arguments, **keywords):
        cdef tuple operands = arguments
        cdef Py_ssize_t extra = len(arguments) - self._count
        out = None
        if extra == 1 and not keywords:
            out, operands = arguments[self._count], arguments[:self._count]
        elif extra == 0 and len(keywords) == 1:
            out = keywords.get("out")
        if self._operation is None or ((extra or keywords) and not isinstance(out, Strided)):
            return self._call(arguments, keywords)
        if self._prepare is not None:
            operands = tuple(self._prepare(*operands))
        if out is None:
            return apply_to(self._operation, operands)
        write_to(<Strided>out, self._operation, operands, False)
        return out


def apply_reduction(operation, x, axis, keepdims, out, *options):
    """A Composite that takes axes, ``keepdims`` and these options, with NumPy's ``out``."""
    if out is None and isinstance(x, Strided) and (axis is None or type(axis) is int):
        return apply_to(operation, (x, axis, bool(keepdims)) + options)
    return _fallbacks.apply_reduction(operation, x, axis, keepdims, out, *options)


def apply_unrecorded(operation, tuple operands):
    """As ``apply``, but unseen by the recorder."""
    return _apply(operation, operands)


def write(Strided target not None, operation, *operands, bint any_cast=False):
    """Stores an operation's result. Unless ``any_cast``, its dtype must be of the target's kind."""
    write_to(target, operation, operands, any_cast)


def write_unrecorded(Strided target not None, operation, tuple operands, bint any_cast=False):
    """As ``write``, but unseen by the recorder."""
    _write(target, operation, operands, any_cast)


cpdef int check_exit(Strided x, destination) except -1:
    """For all that takes an array's values out of gparray, where no gradient can follow."""
    recorder = _recorder
    if recorder is not None:
        recorder.check_exit(x, destination)
    return 0


def is_traced(Strided x not None):
    """Whether a gradient may have to pass through the array."""
    return _recorder is not None and x._storage.mark is not None


def arrays_in(tuple operands):
    """The arrays and tables among nested operands, or None if some must be converted first."""
    cdef Call call
    start_call(&call)
    if not gather(&call, None, operands):
        return None
    return [<object>call.arrays[place] for place in range(call.array_count)]


def describe_call(operation, tuple operands):
    """The result's dtype and the shape that the operands broadcast to. They must be ready."""
    cdef Call call
    start_call(&call)
    if not gather(&call, operation, operands):
        raise TypeError(f"{operation.name}: the operands are not arrays and numbers on one device")
    spec = find_spec(&call, operation, operands, -1, False)
    check_broadcast(&call, spec)
    return dtype_of(spec.code), to_tuple(shape_of(&call), call.rank)


cdef object apply_to(operation, tuple operands):
    recorder = _recorder
    result = None if recorder is None else recorder.apply(operation, operands)
    return _apply(operation, operands) if result is None else result


cdef object _apply(operation, tuple operands):
    cdef Strided x, view
    kind = type(operation)
    if kind is _ELEMENTWISE:
        result = try_compute(operation, operands)
        return _fallbacks.apply(operation, operands) if result is None else result
    if kind is Composite:
        return compute_composite(operation, _first_array(operands), operands[1:])
    if kind is _VIEW:
        x = _first_array(operands)
        layout = operation.arrange((x.shape, x.strides, x._offset, x.dtype), *operands[1:])
        view = over(x._storage, layout, x._read_only or operation.read_only)
        view._is_scalar = x._is_scalar and not view.axes.rank
        view._base = x if x._base is None else x._base
        return view
    if kind is Join:
        count = len(operands) - 1
        return joining.join(operation.name, operands[:count], operands[count])
    if isinstance(operation, Library):
        return library.call(operation, operands)
    return transfer.copy_to(*operands)


cdef Strided _first_array(tuple operands):
    if not operands or not isinstance(operands[0], Strided):
        raise TypeError("this operation takes an array first")
    return <Strided>operands[0]


cdef int write_to(Strided target, operation, tuple operands, bint any_cast) except -1:
    recorder = _recorder
    if recorder is None or not recorder.write(target, operation, operands, any_cast):
        _write(target, operation, operands, any_cast)
    return 0


cdef int _write(Strided target, operation, tuple operands, bint any_cast) except -1:
    if operation is _SCATTER:
        is_done = try_scatter(target, operands)
    else:
        is_done = try_update(target, operation, operands, any_cast)
    if not is_done:
        _fallbacks.write(target, operation, operands, any_cast)
    return 0

"""Runs a function on traced inputs, and computes their gradients from its tape."""

cimport cython

from gparray._autodiff.backward cimport BackwardPass
from gparray._autodiff.cotangents cimport Cotangent
from gparray._autodiff.tape cimport Mark, Tape, Traced, as_traced, new_mark

from functools import partial

from gparray._autodiff import recorder
from gparray._autodiff.regions import Region
from gparray._autodiff.trees import map_leaves, paired_leaves
from gparray._core.casting import as_scalar
from gparray._core.dtypes import FLOATING, REAL_FLOATING, widened
from gparray._functions.arguments.conversion import as_array, convert
from gparray._runtime import get_mark, storage_bytes, storage_key


@cython.final
cdef class ArrayInfo:
    """Describes an array as it was, since the program may write to it afterwards."""

    cdef readonly Traced traced
    cdef readonly object shape, dtype, backend

    def __cinit__(self, x):
        self.traced, self.shape = as_traced(x), x.shape
        self.dtype, self.backend = x.dtype, x._backend


@cython.final
cdef class ForwardPass:
    """One recorded run of ``function`` on copies of ``primals``, giving ``result`` and ``aux``."""

    cdef public object result, aux
    cdef readonly object outputs  # The result, with an ArrayInfo in place of each array.
    cdef object _caller, _inputs
    cdef Tape _tape
    cdef set _input_marks
    cdef list _entries

    def __init__(self, caller, function, primals, has_aux):
        self._caller, self._tape = caller, Tape()
        self._input_marks = set()
        recorder.start(self._tape)
        try:
            arguments = map_leaves(self._to_input, tuple(primals))
            self._inputs = map_leaves(get_mark, arguments)
            returned = function(*arguments)
            if has_aux and not (isinstance(returned, (tuple, list)) and len(returned) == 2):
                raise TypeError(
                    f"{caller}: with has_aux=True the function must return a pair of its result "
                    f"and the rest, not {describe(returned)}"
                )
            result, self.aux = returned if has_aux else (returned, None)
            self.result = map_leaves(self._to_result, result)
            self.outputs = map_leaves(ArrayInfo, self.result)
        finally:
            self._entries = recorder.stop(self._tape)

    def _to_input(self, given):
        """A traced copy of an input. The original stays a constant inside the function."""
        x = convert(given, copy=True)
        if x.dtype not in REAL_FLOATING:
            raise TypeError(
                f"{self._caller} needs real floating-point inputs, not {x.dtype}; convert them "
                "with astype, or pass them where no derivative is taken"
            )
        cdef Mark mark = get_mark(x) or new_mark(x, [])
        mark.tapes.add(self._tape)
        self._input_marks.add(mark)
        return x

    def _to_result(self, returned):
        x = as_array(returned)
        if x.dtype not in REAL_FLOATING:
            raise TypeError(
                f"{self._caller} needs real floating-point results, not {x.dtype}; "
                "return others with has_aux=True"
            )
        return x

    def pull_back(self, cotangents, *, is_last):
        """Runs a backward pass from the results' cotangents, and gives a gradient for each primal.

        With ``is_last``, each tape entry is freed once it has run, so no further pass can follow.
        """
        pairs = paired_leaves(self.outputs, cotangents, "the cotangent", "the result")
        seeds = [
            (output, Cotangent(to_cotangent(output, given, path, "the result")))
            for output, given, path in pairs
        ]
        return self.gradients(seeds, is_last=is_last)

    def gradients(self, seeds, *, is_last):
        """As ``pull_back``, from the checked cotangents of some of the ``outputs``."""
        cdef ArrayInfo output
        cdef BackwardPass backward = BackwardPass(self._tape, self._input_marks)
        cdef set used_storages = set()
        for output, seed in seeds:
            used_storages.add(storage_key(seed.values))
            if output.traced and backward.needs_gradient(output.traced):
                backward.add(output.traced, seed)
        backward.run(self._entries if is_last else self._entries.copy())
        return map_leaves(partial(_gradient, backward, used_storages), self._inputs)


def describe(returned):
    kind = type(returned).__name__
    return f"a {kind} of length {len(returned)}" if isinstance(returned, (tuple, list)) else kind


cpdef to_cotangent(ArrayInfo info, given, path, owner):
    """Checks the cotangent that the program gave for an array, and converts it."""
    if given is None or isinstance(given, dict):
        raise TypeError(f"{path} must be an array, as {owner} is, not {type(given).__name__}")
    dtype = widened(info.dtype)
    values = convert(given, dtype if type(as_scalar(given)) is float else None, info.backend)
    is_real = dtype in REAL_FLOATING
    if values.dtype not in (REAL_FLOATING if is_real else FLOATING):
        raise TypeError(f"{path} must be {'real ' * is_real}floating-point, not {values.dtype}")
    if values.shape != info.shape:
        raise ValueError(f"{path} has shape {values.shape}, but {owner} has {info.shape}")
    return convert(values, dtype)


def _gradient(BackwardPass backward not None, set used_storages, Mark mark not None):
    """An input's gradient, with the layout of the input's copy and a storage of its own."""
    values = backward.accumulator(mark).cotangent().zeroed()
    storage = storage_key(values)
    has_layout = Region.of(values) == mark.full_region and storage_bytes(values) == values.nbytes
    is_private = storage not in used_storages and not values._read_only
    if has_layout and values.dtype == mark.dtype and is_private:
        used_storages.add(storage)
        return values
    return mark.full_region.copy_of(values, mark.dtype)

"""Records calls that have partial derivatives, and differentiates the elementwise ones."""

cimport cython

from gparray._autodiff.backward cimport Accumulator, BackwardPass
from gparray._autodiff.cotangents cimport Cotangent
from gparray._autodiff.saving cimport Saved
from gparray._autodiff.tape cimport Mark, add_entry, as_traced, new_mark

from functools import cache, lru_cache
from inspect import signature
from sys import modules

from gparray._autodiff.errors import mark_not_differentiable, no_derivative_message
from gparray._core.casting import SCALAR_DTYPES, cast_scalar
from gparray._core.dtypes import COMPLEX, EXACT, FLOAT64, FLOATING, widened
from gparray._functions.arguments.conversion import convert
from gparray._functions.standard.data_types import operand_type
from gparray._ops.derivatives import Selected, zero
from gparray._ops.derivatives.complex_numbers import for_complex
from gparray._runtime import Array, apply_unrecorded

# A partial derivative's parameter names, as indices into a call's operands followed by its result.
_INDEX_OF_PARAMETER = {"x": 0, "x1": 0, "x2": 1, "x3": 2, "y": -1}


@cache
def needed_values(derivative):
    """The indices of the operands, and -1 for the result, that a partial derivative reads."""
    names = signature(derivative).parameters
    return tuple([_INDEX_OF_PARAMETER[name] for name in names if name in _INDEX_OF_PARAMETER])


@cython.final
cdef class Call:
    """A call's traced operands, and the saved values that their partial derivatives read.

    It is the rule of the call's tape entry, and runs ``rule(call, accumulator, backward)``.
    """

    cdef object _rule
    cdef list _traced  # For each: the Traced, its index, and its derivative or an error message.
    cdef dict _saved

    def __call__(self, accumulator, backward):
        self._rule(self, accumulator, backward)

    cpdef list wanted(self, BackwardPass backward):
        """Each operand that needs a gradient, with its index and its partial derivative."""
        cdef list found = []
        cdef tuple each
        for each in self._traced:
            if backward.needs_gradient(each[0]):
                if isinstance(each[2], str):
                    raise NotImplementedError(each[2])
                found.append(each)
        return found

    cpdef value(self, index):
        saved = self._saved[index]
        return (<Saved>saved).get() if type(saved) is Saved else saved


cpdef record_call(record, operands, traced_operands, result, rule):
    """Adds a call to the tapes, unless its derivative is zero."""
    partials, case, first = record.derivative, "", operands[0]
    # An operation that makes real numbers of complex ones has only one operand.
    if partials and (result.dtype in COMPLEX or getattr(first, "dtype", None) in COMPLEX):
        partials, case = for_complex(record.name, partials), " for complex numbers"
    if partials is None:
        mark_not_differentiable(record.name, result, traced_operands, case)
        return
    cdef Call call = Call.__new__(Call)
    cdef list sources = []
    call._rule, call._traced, call._saved = rule, [], {}
    for index in range(min(len(traced_operands), len(partials))):
        traced, derivative = traced_operands[index], partials[index]
        if traced is None or derivative is zero:
            continue
        if derivative is None:
            derivative = no_derivative_message(record.name, f" in its argument {index + 1}")
        else:
            for place in <tuple>needed_values(derivative):
                call._saved[place] = result if place < 0 else operands[place]
        sources.append(traced)
        call._traced.append((traced, index, derivative))
    if not sources:
        return
    cdef Mark mark = new_mark(result, sources)
    add_entry(mark, call)
    # Saving may record a copy of the result, whose entry must come after this one.
    for place, value in call._saved.items():
        if isinstance(value, Array):
            call._saved[place] = Saved.__new__(Saved, value, len(mark.tapes) > 1)


def are_plain(tuple operands):
    """Whether all are arrays and Python numbers, with nothing to convert or to take apart."""
    for operand in operands:
        if not (isinstance(operand, Array) or type(operand) in SCALAR_DTYPES):
            return False
    return True


def run_elementwise(operation, tuple operands):
    """Runs a call on arrays and numbers, and records it if it needs that."""
    cdef list traced_operands = [as_traced(each) for each in operands]
    result = apply_unrecorded(operation, operands)
    if any(traced_operands) and result.dtype in FLOATING:
        rule = _ElementwiseRule.__new__(_ElementwiseRule, operation, operands)
        record_call(operation, operands, traced_operands, result, rule)
    return result


@cython.final
cdef class _ElementwiseRule:
    cdef object _operation
    cdef tuple _types

    def __cinit__(self, operation, tuple operands):
        self._operation = operation
        types = [each.dtype if isinstance(each, Array) else operand_type(each) for each in operands]
        self._types = tuple(types)

    def __call__(self, Call call not None, Accumulator accumulator, BackwardPass backward):
        cdef Cotangent g = accumulator.cotangent()
        cdef list given
        for traced, _, derivative in call.wanted(backward):
            given = []
            for place in <tuple>needed_values(derivative):
                dtypes = _dtypes_of_values(self._operation, self._types)[place]
                given.append(_as_computed(call.value(place), dtypes))
            backward.add(traced, apply_derivative(derivative, g.values, g.mask, given))


cpdef apply_derivative(derivative, g, mask, list given):
    """An operand's cotangent, from the result's cotangent ``g`` and its mask."""
    gradient = derivative(modules["gparray"], g, *given)  # An import would be circular.
    if type(gradient) is Selected:
        return Cotangent(gradient.values, mask).only_where(gradient.condition)
    return Cotangent.__new__(Cotangent, gradient, mask)


@lru_cache(maxsize=4096)
def _dtypes_of_values(operation, types):
    """For each operand and for the result, the dtype that the operation used, and that widened."""
    inputs, output = operation.rule(operation.name, types)
    return {
        place: (dtype, widened(dtype)) for place, dtype in enumerate((output, *inputs), start=-1)
    }


cdef _as_computed(value, tuple dtypes):
    """Converts a saved value to the dtype that the operation used, widening narrow floats."""
    dtype, wide = dtypes
    if isinstance(value, Array):
        return value if value.dtype is dtype is wide else convert(convert(value, dtype), wide)
    if type(value) is float and dtype is FLOAT64:
        return value
    number = cast_scalar(value, dtype)
    return number.item() if dtype in EXACT or dtype in COMPLEX else float(number)

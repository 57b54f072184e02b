"""Sorts a call's operands by kind, broadcasts their shapes, and finds the call's OpSpec."""

from cpython.bytes cimport PyBytes_FromStringAndSize

from gparray._core.loop_nest cimport from_sequence
from gparray._runtime.graph.nodes cimport graph_of
from gparray._runtime.numbers cimport class_of_number, dtype_of, encode
from gparray._runtime.operands cimport Fused, Table, forms_of
from gparray._runtime.strided cimport Strided, settle

from gparray._backends.registry import default_backend
from gparray._core.promotion import is_same_kind_cast
from gparray._ops.elementwise import SCATTER
from gparray._scheduler.forms import Iota
from gparray._scheduler.formula import Formula

cdef Py_ssize_t _MOST_SPECS = 4096
cdef dict _specs = {}

cdef enum:
    # In a key, an operand's kind is added to the code of its dtype or class.
    _ARRAY = 0
    _TABLE = 64
    _NUMBER = 128
    _IOTA = 192
    _FUSED = 256


def count_specs():
    return len(_specs)


cdef inline int _add_word(Call* call, Index word) except -1:
    if call.word_count == 4 * MOST_OPERANDS:
        _refuse_size()
    call.words[call.word_count] = word
    call.word_count += 1
    return 0


cdef int _refuse_size() except -1:
    raise ValueError(f"one call cannot take more than {MOST_OPERANDS} operands")


cdef bint gather(Call* call, operation, tuple operands) except -1:
    """Adds an operation and its operands. False unless all are ready, and on one device."""
    cdef int number_class
    _add_word(call, <size_t><PyObject*>operation)
    _add_word(call, len(operands))
    for operand in operands:
        if max(call.array_count, call.row_count, call.number_count) == MOST_OPERANDS:
            _refuse_size()
        if isinstance(operand, Strided):
            if call.array_count and not _is_beside(call, <Strided>operand):
                return False
            settle(<Strided>operand)
            _add_word(call, _ARRAY + (<Strided>operand).code)
            add_array(call, operand)
            continue
        number_class = class_of_number(operand)
        if number_class >= 0:
            _add_word(call, _NUMBER + number_class)
            call.numbers[call.number_count] = <PyObject*>operand
            call.number_count += 1
        elif not _gather_special(call, operand):
            return False
    return True


cdef inline bint _is_beside(Call* call, Strided x) noexcept:
    return x._storage.graph is (<Strided>call.arrays[0])._storage.graph


cdef bint _gather_special(Call* call, operand) except -1:
    cdef Index shape[MAX_RANK]
    cdef Strided array
    cdef int rank
    kind = type(operand)
    if kind is Fused:
        along = (<Fused>operand).along
        _add_word(call, _FUSED + (0 if along is None else 1 + along.keepdims + 2 * len(along.axes)))
        for axis in () if along is None else along.axes:
            _add_word(call, axis)
        return gather(call, (<Fused>operand).operation, (<Fused>operand).operands)
    if kind is Table:
        array = (<Table>operand).array
        if call.array_count and not _is_beside(call, array):
            return False
        settle(array)
        _add_word(call, _TABLE + array.code)
        call.arrays[call.array_count] = <PyObject*>array
        call.array_count += 1
        return True
    if kind is not Iota:
        return False
    if call.weight_count > 3 * MAX_RANK:
        _refuse_size()
    _add_word(call, _IOTA)
    rank = from_sequence(operand.weights, call.weights + call.weight_count)
    call.rows[call.row_count] = View(rank, NULL, &call.weights[call.weight_count])
    call.strided[call.row_count] = <PyObject*>operand
    call.weight_count += rank
    call.row_count += 1
    _broadcast(call, from_sequence(operand.shape, shape), shape)
    return True


cdef int add_array(Call* call, array) except -1:
    cdef View* axes = &(<Strided>array).axes
    call.arrays[call.array_count] = call.strided[call.row_count] = <PyObject*>array
    call.rows[call.row_count] = axes[0]
    call.array_count += 1
    call.row_count += 1
    _broadcast(call, axes.rank, axes.shape)
    return 0


cdef inline void _broadcast(Call* call, int rank, const Index* shape) noexcept:
    cdef Index* joint = call.extents + MAX_RANK - rank
    cdef int axis
    for axis in range(rank):
        if axis < rank - call.rank or joint[axis] == 1:
            joint[axis] = shape[axis]
        elif shape[axis] != 1 and shape[axis] != joint[axis]:
            call.is_mismatched = True
    call.rank = max(call.rank, rank)


cdef OpSpec find_spec(Call* call, operation, tuple operands, int target, bint any_cast):
    """``target`` is the code of the dtype that the result is stored in, or -1 for its own."""
    _add_word(call, 2 * target + any_cast)
    key = PyBytes_FromStringAndSize(<char*>call.words, call.word_count * sizeof(Index))
    call.word_count -= 1
    spec = _specs.get(key)
    if spec is not None:
        return <OpSpec>spec
    forms = forms_of(operands)
    formula = Formula(operation, forms)
    dtype = formula.dtype if target < 0 else dtype_of(target)
    if not (any_cast or is_same_kind_cast(formula.dtype, dtype)):
        raise TypeError(
            f"in-place {operation.name} gives {formula.dtype}, which an array of {dtype} "
            "cannot hold; use the plain operator, or convert with astype first"
        )
    if len(_specs) >= _MOST_SPECS:
        _specs.clear()
    spec = OpSpec(formula, None if operation is SCATTER else dtype, (operation, forms))
    return <OpSpec>_specs.setdefault(key, spec)


cdef int encode_numbers(Call* call, OpSpec spec) except -1:
    cdef int place
    for place in range(call.number_count):
        encode(
            <object>call.numbers[place],
            spec.scalar_codes[place],
            call.scalars + SCALAR_BYTES * place,
        )
    return 0


cdef list shapes_of(Call* call):
    """The operands' own shapes, for error messages."""
    return [(<object>call.strided[row]).shape for row in range(call.row_count)]


cdef Graph graph_for(Call* call):
    """That of the arrays' device, or of the default device if there are none."""
    if call.array_count:
        return (<Strided>call.arrays[0])._storage.graph
    return graph_of(default_backend())

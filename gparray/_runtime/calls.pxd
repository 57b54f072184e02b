from cpython.object cimport PyObject

from gparray._backends.launcher cimport SCALAR_BYTES
from gparray._core.loop_nest cimport MAX_RANK, Index, View
from gparray._runtime.graph.nodes cimport Graph, OpSpec

cdef enum:
    MOST_OPERANDS = 96


cdef struct Call:
    # The operands of one call, with those of its Fused operands in their places. The references
    # are borrowed from the caller's tuple.
    int word_count, array_count, row_count, number_count, weight_count
    PyObject* arrays[MOST_OPERANDS]  # The arrays and tables.
    PyObject* strided[MOST_OPERANDS]  # The arrays and iotas.
    PyObject* numbers[MOST_OPERANDS]
    View rows[MOST_OPERANDS]  # For each of ``strided``.
    Index weights[4 * MAX_RANK]  # The iotas' rows point in here.
    Index words[4 * MOST_OPERANDS]  # The key of its OpSpec.
    char scalars[MOST_OPERANDS * SCALAR_BYTES]
    # The shape that the operands broadcast to ends with the end of ``extents``.
    Index extents[MAX_RANK]
    int rank
    bint is_mismatched


cdef inline void start_call(Call* call) noexcept:
    call.word_count = call.array_count = call.row_count = call.number_count = 0
    call.weight_count = call.rank = call.is_mismatched = 0


cdef inline Index* shape_of(Call* call) noexcept:
    return call.extents + MAX_RANK - call.rank


cdef bint gather(Call* call, operation, tuple operands) except -1
cdef int add_array(Call* call, array) except -1
cdef OpSpec find_spec(Call* call, operation, tuple operands, int target, bint any_cast)
cdef int encode_numbers(Call* call, OpSpec spec) except -1
cdef list shapes_of(Call* call)
cdef Graph graph_for(Call* call)

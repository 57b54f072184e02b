"""Products of real vectors and matrices that need no conversion or copy."""

from cpython.bytes cimport PyBytes_FromStringAndSize

from gparray._core.loop_nest cimport Index, product
from gparray._runtime.dispatch cimport apply_to, is_recording
from gparray._runtime.graph.nodes cimport Graph, new_node
from gparray._runtime.numbers cimport FLOAT32, FLOAT64
from gparray._runtime.operands cimport Fused
from gparray._runtime.storage cimport hold
from gparray._runtime.strided cimport Strided, fill_dense, new_array, new_view, settle

from gparray._ops.elementwise import CAST_TO, MULTIPLY
from gparray._ops.library import MATMUL
from gparray._ops.reductions import SUM
from gparray._runtime import profiling
from gparray._scheduler.forms import Along

cdef tuple _ALONG = (Along((0,)), Along((1,)))
cdef Py_ssize_t _MOST_MULTIPLIERS = 1024
cdef dict _multipliers = {}
cdef list _open_profiles = profiling.active


cpdef object quick_product(left, right):
    """``left @ right``, or None where the general function is needed."""
    if not (isinstance(left, Strided) and isinstance(right, Strided)):
        return None
    cdef Strided a = <Strided>left, b = <Strided>right
    settle(a)
    settle(b)
    cdef int a_rank = a.axes.rank, b_rank = b.axes.rank
    if not (1 <= a_rank <= 2 and 1 <= b_rank <= 2) or a._storage.graph is not b._storage.graph:
        return None
    if a.code != b.code or (a.code != FLOAT32 and a.code != FLOAT64):
        return None
    if a.axes.shape[a_rank - 1] != b.axes.shape[0]:
        return None
    if not (product(a.axes.shape, a_rank) and product(b.axes.shape, b_rank)):
        return None
    if a_rank + b_rank < 4 and _prefers_fusing(a if a_rank == 2 else b, a_rank == 2):
        products = Fused(MULTIPLY, a if b_rank == 1 else _with_last_axis(a), b)
        return apply_to(CAST_TO[a.dtype], (Fused(SUM, products, along=_ALONG[a_rank - 1]),))
    return None if a_rank + b_rank == 2 or is_recording() else _multiply(a, b)


cdef bint _prefers_fusing(Strided x, bint is_left) except -1:
    """Whether a deferred sum of products beats the library at multiplying ``x`` and a vector."""
    limits = x._storage.graph.backend.fused_products
    if limits is None:
        return False
    # A pending matrix, as in `alpha * A @ v`, would have to be stored for the library first.
    if x._storage.node.spec is not None or product(x.axes.shape, x.axes.rank) <= limits.elements:
        return True
    return is_left and x.axes.strides[1] == x.element_bytes and x.axes.shape[1] <= limits.row


cdef Strided _with_last_axis(Strided x):
    cdef int rank = x.axes.rank, axis
    cdef Strided view = new_view(x, rank + 1)
    for axis in range(rank):
        view.axes.shape[axis], view.axes.strides[axis] = x.axes.shape[axis], x.axes.strides[axis]
    view.axes.shape[rank], view.axes.strides[rank] = 1, 0
    return view


cdef object _multiply(Strided a, Strided b):
    """Calls the backend's library. A vector counts as a matrix with one row or one column."""
    cdef Graph graph = a._storage.graph
    cdef bint has_rows = a.axes.rank == 2, has_columns = b.axes.rank == 2
    cdef Index rows = a.axes.shape[0] if has_rows else 1, inner = b.axes.shape[0]
    cdef Index columns = b.axes.shape[1] if has_columns else 1
    cdef Index[9] words = [
        rows, inner, columns,
        a.axes.strides[0] if has_rows else 0, a.axes.strides[has_rows],
        b.axes.strides[0], b.axes.strides[1] if has_columns else 0,
        a.code, <size_t><void*>graph,
    ]
    key = PyBytes_FromStringAndSize(<char*>words, sizeof(words))
    multiply = _multipliers.get(key)
    if multiply is None:
        if len(_multipliers) >= _MOST_MULTIPLIERS:
            _multipliers.clear()
        first = (rows, inner), (words[3], words[4])
        second = (inner, columns), (words[5], words[6])
        multiply = _multipliers[key] = graph.backend.multiplier(first, second, a.dtype) or False
    if multiply is False:
        return None

    cdef int[2] order = [0, 1]
    cdef Strided result = new_array(has_rows + has_columns, a.code)
    result.axes.shape[result.axes.rank - 1] = columns
    result.axes.shape[0] = rows if has_rows else columns
    result._storage = hold(new_node(graph, fill_dense(result, order, MATMUL.name)))
    a_buffer, b_buffer = a._storage.for_reading(), b._storage.for_reading()
    try:
        memory = result._storage.for_reading()
    except MemoryError:
        return None  # The general function tries again, and its error names the product.
    multiply(a_buffer.ptr + a._offset, b_buffer.ptr + b._offset, memory.ptr)
    if _open_profiles:
        is_shared = a._storage.is_shared or b._storage.is_shared
        profiling.record(a.device, (MATMUL.name,), a.nbytes + b.nbytes, result.nbytes, is_shared)
    return result

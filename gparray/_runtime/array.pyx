# cython: c_api_binop_methods=True
"""The base class of Array: its operators, basic indexing, and conversions to Python numbers.

Each handles arrays and plain numbers by itself, and leaves all else to the Fallbacks.
"""

from cpython.object cimport Py_EQ, Py_GE, Py_GT, Py_LE, Py_LT, Py_NE

from gparray._core.loop_nest cimport Index, product
from gparray._runtime.dispatch cimport apply_to, check_exit, fallbacks, is_recording, write_to
from gparray._runtime.graph.nodes cimport Node
from gparray._runtime.numbers cimport (
    BOOL,
    COMPLEX64,
    COMPLEX128,
    class_of_number,
    decode,
    is_floating,
)
from gparray._runtime.products cimport quick_product
from gparray._runtime.recording cimport try_compute
from gparray._runtime.strided cimport Strided, reverse_axes, select, settle
from gparray._runtime.writes cimport fill

from gparray._ops import elementwise as ops

cdef object _ADD = ops.ADD, _SUBTRACT = ops.SUBTRACT, _MULTIPLY = ops.MULTIPLY, _COPY = ops.COPY
cdef object _DIVIDE = ops.DIVIDE, _POW = ops.POW
cdef dict _COMPARISONS = {
    Py_EQ: ops.EQUAL,
    Py_NE: ops.NOT_EQUAL,
    Py_LT: ops.LESS,
    Py_LE: ops.LESS_EQUAL,
    Py_GT: ops.GREATER,
    Py_GE: ops.GREATER_EQUAL,
}


cdef class BaseArray(Strided):
    @property
    def T(self):
        """A view with the axes in reverse order."""
        return reverse_axes(self)

    def __len__(self):
        if not self.axes.rank:
            raise TypeError("a 0-d array has no length, and cannot be iterated")
        settle(self)
        return self.axes.shape[0]

    def __getitem__(self, key):
        cdef bint is_element
        view = None if self._is_scalar else select(self, key, &is_element)
        if view is None:
            return fallbacks().get_item(self, key)
        return apply_to(_COPY, (view,)) if is_element else view

    def __setitem__(self, key, value):
        cdef bint is_element
        cdef Strided view = select(self, key, &is_element)
        if view is not None and isinstance(value, Strided):
            if _is_like(<Strided>value, view):
                write_to(view, _COPY, (value,), False)
                return
        elif view is not None and type(value) in (float, int, bool) and not is_recording():
            fill(view, value)
            return
        fallbacks().set_item(self, key, value)

    def __delitem__(self, key):
        raise ValueError("an array's elements cannot be deleted; select the others instead")

    def __bool__(self):
        return bool(_to_number(self, bool))

    def __int__(self):
        return int(_to_number(self, int))

    def __float__(self):
        check_exit(self, "float()")
        return float(_to_number(self, float))

    def __index__(self):
        if self.axes.rank or self.code == BOOL or is_floating(self.code):
            raise TypeError(
                f"only a 0-d integer array is an index, not {self.dtype} of shape {self.shape}"
            )
        return read_element(self)

    def __richcmp__(self, other, int relation):
        # A Python integer may lie outside an integer dtype, and then needs more care.
        if type(other) is int and not is_floating(self.code):
            is_plain = self.code != BOOL and 0 <= other <= 127
        else:
            is_plain = _is_ready(other)
        if is_plain:
            return apply_to(_COMPARISONS[relation], (self, other))
        return fallbacks().compare(_COMPARISONS[relation], self, other)

    def __abs__(self):
        return apply_to(ops.ABS, (self,))

    def __neg__(self):
        return apply_to(ops.NEGATIVE, (self,))

    def __pos__(self):
        return apply_to(ops.POSITIVE, (self,))

    def __invert__(self):
        return apply_to(ops.BITWISE_INVERT, (self,))

    # Either operand of these may be the array, so each serves as its reflected method too.
    # The docstrings give `inspect` the signatures, which Cython leaves out for these.

    def __add__(left, right):
        """__add__($self, other, /)\n--\n\n"""
        return _binary(_ADD, left, right)

    def __sub__(left, right):
        """__sub__($self, other, /)\n--\n\n"""
        return _binary(_SUBTRACT, left, right)

    def __mul__(left, right):
        """__mul__($self, other, /)\n--\n\n"""
        return _binary(_MULTIPLY, left, right)

    def __truediv__(left, right):
        """__truediv__($self, other, /)\n--\n\n"""
        return _binary(_DIVIDE, left, right)

    def __floordiv__(left, right):
        """__floordiv__($self, other, /)\n--\n\n"""
        return _binary(ops.FLOOR_DIVIDE, left, right)

    def __mod__(left, right):
        """__mod__($self, other, /)\n--\n\n"""
        return _binary(ops.REMAINDER, left, right)

    def __divmod__(left, right):
        """__divmod__($self, other, /)\n--\n\n"""
        return fallbacks().divmod(left, right)

    def __pow__(left, right, modulus):
        return _binary(_POW, left, right) if modulus is None else NotImplemented

    def __and__(left, right):
        """__and__($self, other, /)\n--\n\n"""
        return _binary(ops.BITWISE_AND, left, right)

    def __or__(left, right):
        """__or__($self, other, /)\n--\n\n"""
        return _binary(ops.BITWISE_OR, left, right)

    def __xor__(left, right):
        """__xor__($self, other, /)\n--\n\n"""
        return _binary(ops.BITWISE_XOR, left, right)

    def __lshift__(left, right):
        """__lshift__($self, other, /)\n--\n\n"""
        return _binary(ops.BITWISE_LEFT_SHIFT, left, right)

    def __rshift__(left, right):
        """__rshift__($self, other, /)\n--\n\n"""
        return _binary(ops.BITWISE_RIGHT_SHIFT, left, right)

    def __matmul__(left, right):
        """__matmul__($self, other, /)\n--\n\n"""
        result = quick_product(left, right)
        return fallbacks().matmul(left, right) if result is None else result

    def __iadd__(self, other):
        return _in_place(_ADD, self, other)

    def __isub__(self, other):
        return _in_place(_SUBTRACT, self, other)

    def __imul__(self, other):
        return _in_place(_MULTIPLY, self, other)

    def __itruediv__(self, other):
        return _in_place(_DIVIDE, self, other)

    def __ifloordiv__(self, other):
        return _in_place(ops.FLOOR_DIVIDE, self, other)

    def __imod__(self, other):
        return _in_place(ops.REMAINDER, self, other)

    def __ipow__(self, other):
        return _in_place(_POW, self, other)

    def __iand__(self, other):
        return _in_place(ops.BITWISE_AND, self, other)

    def __ior__(self, other):
        return _in_place(ops.BITWISE_OR, self, other)

    def __ixor__(self, other):
        return _in_place(ops.BITWISE_XOR, self, other)

    def __ilshift__(self, other):
        return _in_place(ops.BITWISE_LEFT_SHIFT, self, other)

    def __irshift__(self, other):
        return _in_place(ops.BITWISE_RIGHT_SHIFT, self, other)

    def __imatmul__(self, other):
        return fallbacks().matmul_in_place(self, other)


# The layers below ``gparray._array`` need only the base class. Type checkers see the subclass.
Array = BaseArray


cdef inline bint _is_ready(operand) except -1:
    return isinstance(operand, Strided) or class_of_number(operand) >= 0


cdef inline bint _is_like(Strided value, Strided target) noexcept:
    """Whether the value can be assigned with no cast, transfer or reshape."""
    is_beside = value._storage.graph is target._storage.graph
    return is_beside and value.code == target.code and value.axes.rank <= target.axes.rank


cdef bint _is_plain_call(operation, left, right) except -1:
    if not (_is_ready(left) and _is_ready(right)):
        return False
    if operation is not _POW or type(right) is float or (type(right) is int and right >= 0):
        return True
    # An integer power must first look for negative exponents.
    return isinstance(left, Strided) and is_floating((<Strided>left).code)


cdef object _binary(operation, left, right):
    if _is_plain_call(operation, left, right):
        return apply_to(operation, (left, right))
    return fallbacks().binary(operation, left, right)


cdef object _in_place(operation, Strided target, other):
    if target._is_scalar:
        return _binary(operation, target, other)
    if not _is_plain_call(operation, target, other):
        return fallbacks().in_place(operation, target, other)
    write_to(target, operation, (target, other), False)
    return target


cdef object _to_number(Strided x, kind):
    settle(x)
    if product(x.axes.shape, x.axes.rank) == 1 and x.code != COMPLEX64 and x.code != COMPLEX128:
        return read_element(x)
    return fallbacks().to_number(x, kind)


cpdef object read_element(Strided x):
    """The only element of an array, as a Python number."""
    settle(x)
    cdef Node node = x._storage.node, source
    cdef Index offset = x._offset
    graph = x._storage.graph
    if node.spec is not None and node.nbytes > x.element_bytes:
        x, offset = try_compute(_COPY, (x,)), 0  # This computes just the one element.
    elif node.spec is not None and node.spec.is_copy and node.edge_count:
        # An element that was copied out of memory can be read there, while no write can get at it.
        with graph.lock:
            node = x._storage.node
            if node.spec is not None and node.spec.is_copy and node.edge_count:
                source = <Node>node.edges[0].operand
                if source.memory != NULL:
                    return _read(graph.backend, source.buffer(), node.edges[0].offset, x)
    return _read(graph.backend, x._storage.for_reading(), offset, x)


cdef inline object _read(backend, buffer, Index offset, Strided x):
    return decode(backend.read_bytes(buffer, offset, x.element_bytes), x.code)

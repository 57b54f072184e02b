"""Writes the graph key of the work behind some nodes. ``_scheduler/graph_key.py`` has its format.

The key holds no extent, stride, offset or size. Each distinct one becomes a numbered symbol, so the
key records only which of them are equal, and a rough class for each size.
"""

cimport cython
from cpython.mem cimport PyMem_Free, PyMem_Realloc
from libc.string cimport memcpy

from gparray._backends.launcher cimport SCALAR_BYTES
from gparray._core.loop_nest cimport bit_length, magnitude
from gparray._runtime.graph.duplicates cimport merge_duplicates
from gparray._runtime.graph.nodes cimport Edge, row_of

from gparray._scheduler import limits

cdef Index _SMALL_ELEMENTS = limits.SMALL_ELEMENTS, _UNCACHED_ELEMENTS = limits.UNCACHED_ELEMENTS
cdef Index _ADJACENT_ROWS = limits.ADJACENT_ROWS


cdef inline char* _extend(Vector* vector, Py_ssize_t nbytes) except NULL:
    """Room for so many more bytes at the end."""
    cdef char* data
    if vector.length + nbytes >= vector.capacity:
        data = <char*>PyMem_Realloc(vector.data, 2 * (vector.length + nbytes) + 256)
        if data == NULL:
            raise MemoryError
        vector.data, vector.capacity = data, 2 * (vector.length + nbytes) + 256
    vector.length += nbytes
    return vector.data + vector.length - nbytes


cdef inline int _add(Vector* key, int word) except -1:
    (<int*>_extend(key, sizeof(int)))[0] = word
    return 0


@cython.final
cdef class Subgraph:
    """The nodes behind some roots, numbered with the roots first, and all that a run needs."""

    def __cinit__(self):
        self.nodes = []

    def __dealloc__(self):
        PyMem_Free(self.key.data)
        PyMem_Free(self.values.data)
        PyMem_Free(self.kinds.data)
        PyMem_Free(self.slots.data)
        PyMem_Free(self.scalars.data)

    cdef int collect(self, Graph graph, list roots) except -1:
        """Numbers the distinct, pending roots and what they reach, with equal calls merged.

        Counts the reductions.
        """
        cdef int reductions = self._walk(graph, roots)
        while len(self.nodes) > 2 and merge_duplicates(self.nodes, len(roots), self.stamp):
            reductions = self._walk(graph, roots)
        return reductions

    cdef int _walk(self, Graph graph, list roots) except -1:
        cdef list nodes = self.nodes
        cdef Py_ssize_t visited = 0
        cdef int reductions = 0, place
        cdef Node node, operand
        del nodes[:]
        graph.clock += 1
        self.stamp = graph.clock
        for node in roots:
            node.key_stamp, node.number, node.inner_readers = self.stamp, len(nodes), 0
            nodes.append(node)
        while visited < len(nodes):
            node = <Node>nodes[visited]
            visited += 1
            reductions += node.spec is not None and node.spec.reduces
            for place in range(node.edge_count):
                operand = <Node>node.edges[place].operand
                if operand.key_stamp != self.stamp:
                    operand.key_stamp, operand.number = self.stamp, len(nodes)
                    operand.inner_readers = 0
                    nodes.append(operand)
                operand.inner_readers += 1
        return reductions

    cdef int describe(self, Graph graph, int root_count, bint is_call) except -1:
        """Writes the key, the symbols, the slots and the scalars. No Python code may have run since
        ``collect``."""
        cdef Node node
        cdef int demand
        self.key.length = self.values.length = self.kinds.length = 0
        self.slots.length = self.scalars.length = 0
        self.symbol(OFFSET, 0)
        self.slot(0)
        _add(&self.key, len(self.nodes))
        _add(&self.key, root_count)
        _add(&self.key, is_call)
        for node in self.nodes:
            demand = 0
            if node.number >= root_count:
                demand = 2 if node.is_held else node.reader_count > node.inner_readers
            _add(&self.key, 0 if node.spec is None else node.spec.serial)
            if node.spec is None and demand:  # It can be neither freed nor overwritten.
                _add(&self.key, 1)
                _add(&self.key, 0)
                _add(&self.key, 0)
                continue
            if node.spec is not None and node.number >= root_count:
                demand += 3 * node.uses
            _add(&self.key, demand)
            _add(&self.key, self.symbol(BYTES, node.nbytes))
            _add(&self.key, node.nbytes > graph.retained_bytes // 4)
            if node.spec is not None:
                self._describe_call(node)
        return 0

    cdef int _describe_call(self, Node node) except -1:
        cdef Vector* key = &self.key
        cdef int rank = node.rank, axis, row, fastest, place
        cdef Index step
        cdef Index* strides
        cdef Edge* edge
        cdef Node operand
        _add(key, node.is_in_place)
        _add(key, rank)
        _add(key, _size_class(node))
        _add(key, self.symbol(OFFSET, node.offset))
        for axis in range(rank):
            _add(key, 2 * self.symbol(EXTENT, node.shape[axis]) + (node.swept >> axis & 1))
        for row in range(node.spec.row_count + node.spec.has_output):
            strides, fastest = row_of(node, row), 0
            for axis in range(rank):
                _add(key, self.symbol(STRIDE, strides[axis]))
                step = magnitude(strides[axis])
                if step and not 0 < magnitude(strides[fastest]) <= step:
                    fastest = axis
            _add(key, fastest)
        for place in range(node.edge_count):
            edge = &node.edges[place]
            operand = <Node>edge.operand
            _add(key, operand.number)
            if operand.spec is None:
                _add(key, self.slot(edge.offset))
                _add(key, 0)
            else:
                _add(key, self.symbol(OFFSET, edge.offset))
                _add(key, _coverage(node, place, operand))
        place = node.spec.scalar_count * SCALAR_BYTES
        memcpy(_extend(&self.scalars, place), node.scalars, place)
        return 0

    cdef int find(self, int kind, Index value) noexcept:
        """The symbol for a number, or -1. Zero has the symbol 0, whatever its kind."""
        cdef Index* values = <Index*>self.values.data
        cdef int symbol
        for symbol in range(self.kinds.length):
            if values[symbol] == value and (self.kinds.data[symbol] == kind or not symbol):
                return symbol
        return -1

    cdef int symbol(self, int kind, Index value) except -1:
        cdef int symbol = self.find(kind, value)
        if symbol >= 0:
            return symbol
        (<Index*>_extend(&self.values, sizeof(Index)))[0] = value
        _extend(&self.kinds, 1)[0] = kind
        return self.kinds.length - 1

    cdef int slot(self, Index offset) except -1:
        cdef int count = self.slots.length // sizeof(Index), slot
        for slot in range(count):
            if (<Index*>self.slots.data)[slot] == offset:
                return slot
        (<Index*>_extend(&self.slots, sizeof(Index)))[0] = offset
        return count


cdef int _size_class(Node node) noexcept:
    """Sizes of one class deserve the same schedule."""
    cdef Index row = 1
    cdef int axis
    if node.size < _SMALL_ELEMENTS:
        return 0
    cdef int size_class = 1 if node.size < _UNCACHED_ELEMENTS else 2
    if not node.spec.reduces:
        return size_class
    # Whether rows stay in the cache between passes depends on their length and their number.
    for axis in range(node.rank):
        if node.swept >> axis & 1:
            row *= node.shape[axis]
    cdef int adjacent = bit_length(min(node.size // row, _ADJACENT_ROWS) - 1)
    return size_class + 4 * (bit_length(row - 1) + 64 * adjacent)


cdef int _coverage(Node reader, int place, Node operand) noexcept:
    """Roughly what share of a pending operand is read, and whether at whole elements."""
    cdef int row = reader.spec.rows[place] if place < reader.spec.edge_count else -1, axis
    cdef Index count = 1
    if row < 0:
        return 0
    if reader.edges[place].offset & (operand.spec.itemsize - 1):
        return -1
    for axis in range(reader.rank):
        if row_of(reader, row)[axis]:
            count *= reader.shape[axis]
    if count >= operand.size:
        return 1
    return 2 if count > operand.size // 2 else 3

"""Fills in the list kernel's statements for one run of a Program. See ``kernels/list.cuh``."""

cimport cython
from libc.string cimport memcpy

from gparray._backends.cuda.launch.geometry cimport Address
from gparray._core.loop_nest cimport bit_length, magnitude, product, reserve, reserve_ints

from gparray._backends.cuda.codegen.list_kernel import translate

cdef enum:
    _RANK = 3
    _INDEX_LIMIT = 0x7FFFFFFF


cdef struct _Statement:
    unsigned int count
    unsigned int extents[2]
    unsigned char counts[4]
    unsigned int length
    unsigned char term, log2_lanes


cdef struct _Operand:
    Address base
    int strides[_RANK]


cdef Statements statements_of(program):
    """None if the list kernel cannot run the Program."""
    templates = translate(program)
    return Statements(templates) if templates else None


@cython.final
cdef class Statements:
    """One statement, or for a sum, one that gives the terms and one that takes the totals."""

    def __init__(self, templates):
        cdef Template* template
        cdef bytes joined = b"".join([each.data for each in templates])
        self.memory, self.count = [], len(templates)
        self.data = <char*>memcpy(reserve(self.memory, len(joined)), <char*>joined, len(joined))
        for place, (data, fields) in enumerate(templates):
            template = &self.templates[place]
            template.data, template.field_count = self.data + self.size, len(fields)
            numbers = [number for field in fields for number in field]
            template.fields = <Field*>reserve_ints(self.memory, numbers)
            self.size += len(data)

    cdef bint can_describe(self, LoopNest nest) noexcept:
        """Whether the loop's axes, positions and strides fit a statement."""
        cdef int rank = nest.kept_rank + nest.swept_rank, operand, axis
        if rank > _RANK or product(nest.shape, rank) > _INDEX_LIMIT:
            return False
        for operand in range(nest.count):
            for axis in range(rank):
                if magnitude(nest.strides[operand * nest.pitch + axis]) > _INDEX_LIMIT:
                    return False
        return True

    cdef int fill(
        self, LoopNest nest, list buffers, const Operands* operands, Index lanes
    ) except -1:
        """Completes ``data``. ``lanes`` is the number of threads that share a sum."""
        cdef _Statement* first = <_Statement*>self.data
        _fill(&self.templates[0], nest, nest.kept_rank + nest.swept_rank, buffers, operands)
        if self.count == 2:
            first.length = product(nest.shape + nest.kept_rank, nest.swept_rank)
            first.log2_lanes = bit_length(lanes) - 1
            _fill(&self.templates[1], nest, nest.kept_rank, buffers, operands)
        return 0


cdef int _fill(
    const Template* template, LoopNest nest, int rank, list buffers, const Operands* operands
) except -1:
    """The statement loops over the nest's first ``rank`` axes."""
    cdef _Statement* statement = <_Statement*>template.data
    cdef _Operand* operand
    cdef Index* strides
    cdef Field field
    cdef int place, axis
    statement.count = product(nest.shape, rank)
    for axis in range(_RANK - 1):
        statement.extents[axis] = nest.shape[rank - 1 - axis] if axis < rank else 1
    for place in range(template.field_count):
        field = template.fields[place]
        operand = <_Operand*>(template.data + field.offset)
        if field.scalar >= 0:
            memcpy(&operand.base, operands.scalars[field.scalar], field.scalar_bytes)
        elif field.strided >= 0:
            operand.base = nest.shifts[field.strided]
            strides = nest.strides + field.strided * nest.pitch
            for axis in range(_RANK):
                operand.strides[axis] = strides[rank - 1 - axis] if axis < rank else 0
        if field.address >= 0:
            operand.base += <Address>buffers[field.address].ptr + operands.offsets[field.address]
    return 0

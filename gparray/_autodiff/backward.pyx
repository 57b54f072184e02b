"""The backward pass, which runs a tape's rules and sums the cotangents of each mark."""

cimport cython

from functools import cache, partial

from gparray._autodiff.cotangents import masked
from gparray._autodiff.regions import Region
from gparray._autodiff.scatter_add import add_at
from gparray._core.dtypes import widened
from gparray._functions.standard.creation import full
from gparray._runtime import storage_bytes

cdef object _widened = cache(widened)  # A lookup is quicker than a call of Python code.


def _relayout(current, wanted, x):
    """Converts ``x`` between two regions that each cover a whole storage, as a transpose does."""
    if Region.of(x) != current or storage_bytes(x) != x.nbytes:
        x = current.copy_of(x, x.dtype)
    return wanted.view_in(x)


@cython.final
cdef class Accumulator:
    """Sums the cotangents of all uses of one mark.

    Those that cover the whole storage form a deferred sum, which can fuse. Those of smaller or
    overlapping views are added into a buffer.
    """

    def __cinit__(self, Mark mark not None, bint is_input):
        self.mark, self.dtype, self._is_input = mark, _widened(mark.dtype), is_input

    cdef add(self, region, Cotangent cotangent):
        """Adds the cotangent of a view."""
        full_region = self.mark.full_region
        if region is full_region or region == full_region:
            return self._add_deferred(cotangent.summed_to(full_region.shape, self.dtype))
        if not region.size:
            return
        region, dtype = region.unbroadcast(), region.dtype_in(self.dtype)
        cotangent = cotangent.summed_to(region.shape, dtype)
        if region.may_overlap:
            add_at(self.view(region), region.strides, None, cotangent.packed())
        elif region.size < full_region.size or dtype != self.dtype:
            view = self.view(region)
            view += cotangent.packed()
        else:
            self._add_deferred(cotangent.rearranged(partial(_relayout, region, full_region)))

    cdef _add_deferred(self, Cotangent cotangent):
        self._deferred = cotangent if self._deferred is None else self._deferred.plus(cotangent)

    cpdef view(self, region):
        """A view of the buffer. Adding a packed cotangent to it adds to the sum."""
        if self._buffer is None:
            device, zero = self.mark.backend.device, 0.0 if self._is_input else masked(self.dtype)
            self._buffer = full(self.mark.full_region.size, zero, dtype=self.dtype, device=device)
        return region.view_in(self._buffer)

    def writable_view(self, region):
        """Moves the deferred sum into the buffer, so that this view reads and writes the total."""
        if self._deferred is not None:
            values = self.cotangent().packed()
            self._deferred = self._buffer = None
            self.view(self.mark.full_region)[...] = values
        return self.view(region)

    def transfer_to(self, Accumulator earlier not None):
        """Adds the sum to the accumulator of the version that a partial write replaced.

        Call ``writable_view`` first. The buffer is handed over without a copy where possible.
        """
        assert self._buffer is not None
        buffer = self._buffer if self.dtype == earlier.dtype else self._buffer.view(earlier.dtype)
        if earlier._buffer is not None:
            earlier._buffer += buffer
        else:
            earlier._buffer = buffer + 0.0 if earlier._is_input else buffer

    cpdef Cotangent cotangent(self):
        """The sum so far, in the shape of the mark's full region."""
        if self._deferred is not None and self._buffer is None:
            return self._deferred
        packed = self.view(self.mark.full_region)
        needs_mask = not self._is_input and (
            self._deferred is None or self._deferred.mask is not None
        )
        parts = Cotangent.unpacked(packed) if needs_mask else Cotangent(packed)
        return parts if self._deferred is None else self._deferred.plus(parts)


@cython.final
cdef class BackwardPass:
    """The state of one backward pass: an accumulator for each mark that it has reached."""

    def __init__(self, Tape tape not None, inputs):
        self._tape, self._inputs = tape, inputs
        self._accumulators = {}

    cpdef bint needs_gradient(self, Traced traced) except -1:
        """Whether the array depends on this tape's inputs, and not only on another tape's.

        Raises NotImplementedError if it does so through an operation without a derivative.
        """
        is_wanted = self._tape in traced.mark.tapes
        if is_wanted and traced.mark.error:
            raise NotImplementedError(traced.mark.error)
        return is_wanted

    cpdef Accumulator accumulator(self, Mark mark):
        found = self._accumulators.get(mark)
        if found is None:
            found = self._accumulators[mark] = Accumulator(mark, mark in self._inputs)
        return found

    cpdef add(self, Traced traced, Cotangent cotangent):
        self.accumulator(traced.mark).add(traced.region, cotangent)

    def take(self, mark):
        """Removes a mark's accumulator, if it has one, so that the mark's own rule is skipped."""
        return self._accumulators.pop(mark, None)

    def run(self, list entries not None):
        """Empties the list from its end, and runs the rules of the results that were used."""
        while entries:
            result, rule = entries.pop()
            accumulator = self._accumulators.pop(result, None)
            if accumulator is not None:
                rule(accumulator, self)

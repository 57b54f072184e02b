"""The memory that an array and all its views share."""

import threading
import weakref

from gparray._backends.base import Backend, Buffer

_lending = threading.Lock()


class Lease:
    """Held by another library for as long as it can reach a storage's memory."""

    __slots__ = ("__weakref__", "_storage")

    def __init__(self, storage: "Storage") -> None:
        self._storage = storage


class Storage:
    __slots__ = ("_is_imported", "_lease", "backend", "buffer")

    def __init__(self, backend: Backend, buffer: Buffer, is_imported: bool = False) -> None:
        self.backend = backend
        self.buffer = buffer
        self._is_imported = is_imported
        self._lease: weakref.ref[Lease] | None = None

    @property
    def is_shared(self) -> bool:
        """Whether another library can reach this memory."""
        return self._is_imported or (self._lease is not None and self._lease() is not None)

    def lend(self) -> Lease:
        with _lending:
            lease = None if self._lease is None else self._lease()
            if lease is None:
                lease = Lease(self)
                self._lease = weakref.ref(lease)
            return lease

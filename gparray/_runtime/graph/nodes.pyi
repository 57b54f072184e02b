from gparray._backends.base import Backend
from gparray._runtime.graph.history import History
from gparray._runtime.graph.lock import Lock

class Graph:
    backend: Backend
    lock: Lock
    pending_count: int
    planned: int
    history: History
    retained_bytes: int
    usual_weight: int
    most_weight: int
    most_pending: int
    @property
    def plan_count(self) -> int: ...
    def reset(self) -> None: ...

def graph_of(backend: Backend) -> Graph: ...

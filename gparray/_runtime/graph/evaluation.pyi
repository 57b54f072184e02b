from collections.abc import Callable
from typing import Any, TypeVar

from gparray._runtime.graph.nodes import Graph

_T = TypeVar("_T")

def allocating(
    graph: Graph, nbytes: int, action: Callable[..., _T], arguments: tuple[Any, ...]
) -> _T: ...
def evaluate_held(graph: Graph) -> None: ...

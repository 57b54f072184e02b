"""The size of a GPU, which launches are planned for."""

from functools import cache
from typing import NamedTuple

import cupy


class Card(NamedTuple):
    processors: int
    processor_threads: int
    shared_bytes: int  # The most shared memory that a block can get.


@cache
def read_card(index: int) -> Card:
    attributes = cupy.cuda.Device(index).attributes
    return Card(
        attributes["MultiProcessorCount"],
        attributes["MaxThreadsPerMultiProcessor"],
        max(attributes["MaxSharedMemoryPerBlock"], attributes["MaxSharedMemoryPerBlockOptin"]),
    )

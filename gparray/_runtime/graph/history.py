"""Notices loops that keep making new kernels, and decides which of their chains earn one.

A chain is the pending calls of one evaluation. One that is refused runs in pieces, which are chains
of a few calls. A single call is never refused.
"""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from typing import NamedTuple

from gparray._scheduler import limits

_MOST_ENTRIES = 4096  # In each table. A full one starts again.


class Chain(NamedTuple):
    key: int  # The hash of its graph key.
    serial: int  # Of its first root, which tells one evaluation from the next.
    kinds: list[int]  # For each call, a number for its operation, dtypes and size.
    inner_bytes: int  # Of all the calls' results but the first root's.
    novelty: int  # How many new long kernels, one after another, led to its inputs.
    is_piece: bool

    @property
    def is_long(self) -> bool:
        return len(self.kinds) > limits.PIECE_CALLS


@dataclass(slots=True)
class _Account:
    """What is known of a chain that has been refused."""

    lost_bytes: int = 0  # What a kernel of its own would have saved so far.
    serial: int = 0
    seen_at: int = 0
    intervals: tuple[int, ...] = ()  # The last two that differ.
    regular_returns: int = 0


class History:
    """One device's record of the kernels that it has planned and the chains that it has refused."""

    def __init__(self) -> None:
        self._programs: set[int] = set()
        self._admitted: set[int] = set()
        self._accounts: dict[int, _Account] = {}
        # For each kind of call, the number of new kernels that held it.
        self._in_long_kernels: dict[int, int] = {}
        self._in_pieces: dict[int, int] = {}
        self._clock = 0  # Counts the chains that had to earn a kernel, leaving out pieces.

    def __len__(self) -> int:
        return sum(map(len, self._tables()))

    def admits(self, chain: Chain) -> bool:
        """Whether the chain may have kernels of its own."""
        if chain.key in self._admitted or not self._is_rationed(chain):
            return True
        if not (chain.is_long or _are_most_past(chain, self._in_pieces, limits.FREE_PIECES)):
            return True
        return self._has_earned(chain)

    def note_plan(self, chain: Chain, programs: Iterable[Hashable]) -> bool:
        """Notes the Programs that will run the chain. True if it is long, and one is new."""
        self._trim()
        self._admitted.add(chain.key)
        self._accounts.pop(chain.key, None)
        new = set(map(hash, programs)) - self._programs
        self._programs |= new
        if new and (chain.is_long or (len(chain.kinds) > 1 and self._is_rationed(chain))):
            counts = self._in_long_kernels if chain.is_long else self._in_pieces
            for kind in set(chain.kinds):
                counts[kind] = counts.get(kind, 0) + 1
        return bool(new) and chain.is_long

    def _is_rationed(self, chain: Chain) -> bool:
        """Whether the chain comes from a loop that has shown that it keeps making new ones."""
        return (
            chain.is_piece
            or chain.novelty >= limits.FREE_KERNELS_IN_A_ROW
            or _are_most_past(chain, self._in_long_kernels, limits.FREE_KERNELS_OF_A_KIND)
        )

    def _has_earned(self, chain: Chain) -> bool:
        account = self._accounts.get(chain.key)
        if account is None:
            self._trim()
            account = self._accounts[chain.key] = _Account()
        if account.lost_bytes >= limits.COMPILE_BYTES:
            return True
        if account.serial == chain.serial:  # The evaluation stopped to free memory, and is back.
            return False
        lost = 2 * chain.inner_bytes + (len(chain.kinds) - 1) * limits.LAUNCH_BYTES
        account.lost_bytes += lost // limits.PIECE_CALLS if chain.is_long else lost
        account.serial = chain.serial
        return not chain.is_piece and self._returns_regularly(account)

    def _returns_regularly(self, account: _Account) -> bool:
        """Among few branches every chain comes back by chance, but not at the same intervals.

        A chain in an inner loop has two: one within that loop, and one round the outer.
        """
        self._clock += 1
        if account.seen_at:
            interval = self._clock - account.seen_at
            if interval in account.intervals:
                account.regular_returns += 1
            else:
                account.intervals, account.regular_returns = (*account.intervals[-1:], interval), 0
        account.seen_at = self._clock
        return account.regular_returns >= limits.REGULAR_RETURNS

    def _tables(self) -> list[set[int] | dict[int, int] | dict[int, _Account]]:
        counts = self._in_long_kernels, self._in_pieces
        return [self._programs, self._admitted, self._accounts, *counts]

    def _trim(self) -> None:
        for table in self._tables():
            if len(table) >= _MOST_ENTRIES:
                table.clear()


def _are_most_past(chain: Chain, counts: dict[int, int], limit: int) -> bool:
    """A rare branch adds calls that have low counts, so it is enough that half have reached it."""
    return 2 * sum([counts.get(kind, 0) >= limit for kind in chain.kinds]) >= len(chain.kinds)

"""The records of moves: steps that map each position of a result to a place in a table.

Unlike a gather, a move only reads its tables and needs no check, so it is deferred and fused. Its
other operands are iotas and numbers. The numbers that give places are all int32, or all int64.

A *shift* takes a table, a fill if it has one, and an iota with the table's strides. For each
shifted axis it then takes the coordinate (an iota), the shift, and the table's extent and stride.
It reads at the coordinate plus the shift. Its name is NumPy's mode for a place outside the table,
which may be at most one extent away.

A *join* takes a table, an iota with its strides, and the coordinate along the joined axis. For each
further part it takes a table, an iota, the coordinate at which the part begins, and the iota's
value there.
"""

from gparray._ops import rules
from gparray._ops.elementwise import Elementwise, define

# Coordinates and offsets below this leave room for a move's sums in 32 bits.
NARROW_LIMIT = 2**30


def _move(name: str, least_arity: int) -> Elementwise:
    rule = rules.as_given(0)
    return define(name, least_arity, rule, header="indirect", widens=False, code_size=20)


SHIFTS = {
    mode: _move(f"shift_{mode}", 6 + (mode == "constant"))
    for mode in ("constant", "edge", "reflect", "symmetric", "wrap")
}
JOIN = _move("join", 7)
MOVES = frozenset(each.name for each in (*SHIFTS.values(), JOIN))

# Turns an index that is known to be in range, an extent and a stride into an offset. Like a move,
# a gather at such offsets needs no check, and is deferred.
LOCATE_UNCHECKED = define(
    "locate_unchecked", 3, rules.as_given(1), header="indirect", widens=False, code_size=4
)

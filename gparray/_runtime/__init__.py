"""What runs at every call: arrays' data, the graph of deferred work, and its cached plans.

The layers above use only the names that this module exports.
"""

from typing import TypeAlias

from gparray._core.casting import Scalar
from gparray._runtime.array import Array, BaseArray, read_element
from gparray._runtime.dispatch import (
    BaseUfunc,
    apply,
    apply_into,
    apply_reduction,
    apply_unrecorded,
    arrays_in,
    check_exit,
    describe_call,
    get_recorder,
    is_traced,
    set_fallbacks,
    set_recorder,
    write,
    write_unrecorded,
)
from gparray._runtime.explaining import explain_array
from gparray._runtime.hooks import Fallbacks, Recorder
from gparray._runtime.memory import (
    adopt,
    evaluate_everything,
    get_mark,
    is_shared,
    is_unchanged_since,
    lend,
    materialize,
    recall,
    remember,
    remembered,
    reserve,
    set_mark,
    share_for_good,
    storage_bytes,
    storage_key,
    view_at,
)
from gparray._runtime.moves.rolls import is_pending_wrap, with_rolled_source
from gparray._runtime.moves.selections import (
    Snapshot,
    ask_selection,
    new_selected,
    selection_of,
)
from gparray._runtime.operands import Composite, Fused, Table
from gparray._runtime.products import quick_product
from gparray._runtime.profiling import KernelRecord, Profile, record_call
from gparray._runtime.strided import (
    basic_view,
    evaluate_arrays,
    new_dense,
    set_array_class,
    try_new_dense,
)
from gparray._runtime.transfer import copy_to_numpy, from_numpy, lend_to_numpy
from gparray._runtime.views import broadcast_view, is_part_of_pending, permuted_view, reshaped_view
from gparray._runtime.writes import check_update, check_writable, fill
from gparray._scheduler.forms import Along, Iota

Operand: TypeAlias = Array | Iota | Table | Fused | Scalar

__all__ = [
    "Along",
    "Array",
    "BaseArray",
    "BaseUfunc",
    "Composite",
    "Fallbacks",
    "Fused",
    "Iota",
    "KernelRecord",
    "Operand",
    "Profile",
    "Recorder",
    "Snapshot",
    "Table",
    "adopt",
    "apply",
    "apply_into",
    "apply_reduction",
    "apply_unrecorded",
    "arrays_in",
    "ask_selection",
    "basic_view",
    "broadcast_view",
    "check_exit",
    "check_update",
    "check_writable",
    "copy_to_numpy",
    "describe_call",
    "evaluate_arrays",
    "evaluate_everything",
    "explain_array",
    "fill",
    "from_numpy",
    "get_mark",
    "get_recorder",
    "is_part_of_pending",
    "is_pending_wrap",
    "is_shared",
    "is_traced",
    "is_unchanged_since",
    "lend",
    "lend_to_numpy",
    "materialize",
    "new_dense",
    "new_selected",
    "permuted_view",
    "quick_product",
    "read_element",
    "recall",
    "record_call",
    "remember",
    "remembered",
    "reserve",
    "reshaped_view",
    "selection_of",
    "set_array_class",
    "set_fallbacks",
    "set_mark",
    "set_recorder",
    "share_for_good",
    "storage_bytes",
    "storage_key",
    "try_new_dense",
    "view_at",
    "with_rolled_source",
    "write",
    "write_unrecorded",
]

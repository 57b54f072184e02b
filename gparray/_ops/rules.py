"""Dtype rules: which operands an operation takes, and what it computes in and returns."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple, TypeAlias

from gparray._core import dtypes
from gparray._core.casting import check_cast
from gparray._core.dtypes import DType
from gparray._core.promotion import OperandType, common_dtype


class Signature(NamedTuple):
    """The dtypes to which an operation's operands are cast, and the dtype of its result."""

    inputs: tuple[DType, ...]
    output: DType


Rule: TypeAlias = Callable[[str, Sequence[OperandType]], Signature]


def _names(types: Sequence[OperandType]) -> str:
    return " and ".join(f"Python {t.__name__}" if isinstance(t, type) else t.name for t in types)


@dataclass(frozen=True, eq=False)
class Promoting:
    """Promotes the operands to one dtype, which must be among those accepted."""

    accepts: frozenset[DType]
    needs: str  # Describes the accepted dtypes in an error message.
    # Replaces the promoted dtype, as when integers are divided in float64.
    computes_in: Mapping[DType, DType] = field(default_factory=dict)
    result: Callable[[DType], DType] = lambda dtype: dtype

    def __call__(self, name: str, types: Sequence[OperandType]) -> Signature:
        dtype = common_dtype(types)
        is_float_only = self.accepts <= dtypes.FLOATING
        if is_float_only and dtype == dtypes.INT64 and all(isinstance(t, type) for t in types):
            dtype = dtypes.FLOAT64
        if dtype not in self.accepts:
            message = f"{name} needs {self.needs}, not {_names(types)}"
            if is_float_only and dtype in dtypes.EXACT:
                message += "; convert it first with astype(x, float32) or astype(x, float64)"
            elif dtype == dtypes.BOOL:
                message += "; use a logical function, or convert it first with astype(x, int8)"
            elif all(isinstance(t, type) or t in self.accepts for t in types):
                message += f", which promote to {dtype}"
            raise TypeError(message)
        dtype = self.computes_in.get(dtype, dtype)
        return Signature((dtype,) * len(types), self.result(dtype))


@dataclass(frozen=True, eq=False)
class Comparing:
    """Gives bool. Signed integers and uint64 compare by value, not through float64."""

    promoting: Promoting

    def __call__(self, name: str, types: Sequence[OperandType]) -> Signature:
        inputs = self.promoting(name, types).inputs
        strong = [t for t in types if not isinstance(t, type)]
        if inputs[0] == dtypes.FLOAT64 and sum(t in dtypes.INTEGRAL for t in strong) == 2:
            inputs = tuple(dtypes.INT64 if t in dtypes.SIGNED else dtypes.UINT64 for t in strong)
        return Signature(inputs, dtypes.BOOL)


def _boolean(_: DType) -> DType:
    return dtypes.BOOL


def _exact_as(dtype: DType) -> dict[DType, DType]:
    return dict.fromkeys(dtypes.EXACT, dtype)


_BOOL_AS_INT8 = {dtypes.BOOL: dtypes.INT8}
_REAL = "real-valued input"
_INTEGRAL = "integer or bool input"

ANY = Promoting(dtypes.ANY, "numbers")
NUMERIC = Promoting(dtypes.NUMERIC, "numeric input")
ORDERED = Promoting(dtypes.ORDERED, _REAL)
FLOATING = Promoting(dtypes.FLOATING, "floating-point input")
REAL_FLOATING = Promoting(dtypes.REAL_FLOATING, "real floating-point input")
MAGNITUDE = Promoting(dtypes.ANY, "numbers", result=dtypes.component_dtype)
FLOATING_MAGNITUDE = replace(FLOATING, result=dtypes.component_dtype)
POWER = Promoting(dtypes.ANY, "numbers", _BOOL_AS_INT8)
DIVISION = Promoting(dtypes.ANY, "numbers", _exact_as(dtypes.FLOAT64))
RECIPROCAL = Promoting(dtypes.ANY, "numbers", _exact_as(dtypes.FLOAT32))
FLOOR_DIVISION = Promoting(dtypes.ORDERED, _REAL, _BOOL_AS_INT8)
BITWISE = Promoting(dtypes.EXACT, _INTEGRAL)
SHIFT = Promoting(dtypes.EXACT, _INTEGRAL, _BOOL_AS_INT8)
LOGICAL = Promoting(dtypes.ANY, "numbers", dict.fromkeys(dtypes.ANY, dtypes.BOOL))
PREDICATE = Promoting(dtypes.ANY, "numbers", result=_boolean)
REAL_PREDICATE = Promoting(dtypes.ORDERED, _REAL, result=_boolean)
EQUALITY = Comparing(ANY)
ORDERING = Comparing(ANY)  # Complex numbers go by their real parts first, as in NumPy.


def selection(name: str, types: Sequence[OperandType]) -> Signature:
    """The rule of ``where``: the condition becomes bool, and the two choices promote."""
    dtype = common_dtype(types[1:])
    return Signature((dtypes.BOOL, dtype, dtype), dtype)


def scaling(name: str, types: Sequence[OperandType]) -> Signature:
    """The rule for a real or complex float, and a real factor for each of its components."""
    dtype = FLOATING(name, types[:1]).output
    return Signature((dtype, dtypes.component_dtype(dtype)), dtype)


def as_given(result_from: int) -> Rule:
    """Makes a rule that casts nothing. The result has the dtype of operand ``result_from``."""

    def rule(name: str, types: Sequence[OperandType]) -> Signature:
        inputs = tuple(common_dtype([each]) for each in types)
        return Signature(inputs, inputs[result_from])

    return rule


def casting_to(dtype: DType) -> Rule:
    def rule(name: str, types: Sequence[OperandType]) -> Signature:
        source = common_dtype(types)
        check_cast(source, dtype)
        # A Python number converts directly, since its default dtype could round it or overflow.
        return Signature((dtype if isinstance(types[0], type) else source,), dtype)

    return rule


def _as_in_scipy(floating: Promoting) -> Rule:
    """Integers and bools become the first of float32 and float64 that holds all their values."""

    def rule(name: str, types: Sequence[OperandType]) -> Signature:
        is_float_missing = common_dtype(types) in dtypes.FLOATING and not any(
            each in dtypes.FLOATING for each in types
        )

        def lifted(each: OperandType) -> OperandType:
            if isinstance(each, type) or each not in dtypes.EXACT:
                return int if each is bool else each
            is_short = each.itemsize <= 2 and not is_float_missing
            return dtypes.FLOAT32 if is_short else dtypes.FLOAT64

        return floating(name, list(map(lifted, types)))

    return rule


SPECIAL = _as_in_scipy(FLOATING)
REAL_SPECIAL = _as_in_scipy(REAL_FLOATING)

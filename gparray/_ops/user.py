"""The operations of users' own kernels, and the text that defines such a kernel."""

from typing import NamedTuple, Self

from gparray._core.dtypes import DType
from gparray._ops.elementwise import Elementwise, OwnName
from gparray._ops.rules import Signature


class ElementwiseText(NamedTuple):
    """The arguments that define an ElementwiseKernel, under CuPy's names."""

    in_params: str
    out_params: str
    operation: str
    name: str
    reduce_dims: bool
    preamble: str
    options: tuple[str, ...]
    loop_prep: str
    after_loop: str


class ReductionText(NamedTuple):
    """The arguments that define a ReductionKernel, under CuPy's names."""

    in_params: str
    out_params: str
    map_expr: str
    reduce_expr: str
    post_map_expr: str
    identity: str
    name: str
    reduce_type: str | None
    reduce_dims: bool
    preamble: str
    options: tuple[str, ...]


class UserCode(NamedTuple):
    """A user's kernel for one set of dtypes, as C++ functions in a namespace of their own."""

    namespace: str  # Holds a digest of the source, so that equal names mean equal code.
    source: str
    probe: str  # An entry point that uses every function, for checking that they compile.


class UserStep(OwnName):
    """The name of a step that gives one output of a function in a user's code."""

    label: str  # The user's name for the kernel.
    code: UserCode
    function: str
    output: int

    @classmethod
    def of(cls, label: str, code: UserCode, function: str, output: int) -> Self:
        step = cls(f"{code.namespace}_{function}{output}")
        step.label, step.code, step.function, step.output = label, code, function, output
        return step


def user_operation(
    step: UserStep, inputs: tuple[DType, ...], output: DType, code_size: int
) -> Elementwise:
    """Makes the step's record. A call may leave out operands at the end, which are then zero."""
    step.record = Elementwise(
        step,
        len(inputs),
        lambda _, types: Signature(inputs[: len(types)], output),
        header="user",
        widens=False,
        code_size=code_size,
    )
    return step.record


def labels(operations: tuple[str, ...]) -> tuple[str, ...]:
    """The names to show for a Program's operations."""
    return tuple([each.label if isinstance(each, UserStep) else each for each in operations])

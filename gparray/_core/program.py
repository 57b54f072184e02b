"""Programs: the straight-line code that both backends run."""

from typing import Literal, NamedTuple

from gparray._core.dtypes import DType

# An iota is an int64 operand without memory: each element's value is its strided offset.
# A table is memory without strides: steps reach its elements by offsets that they compute.
InputKind = Literal["array", "scalar", "iota", "table"]


class Input(NamedTuple):
    kind: InputKind
    dtype: DType


class Step(NamedTuple):
    """One operation. ``dtype`` is its result's, and ``arguments`` are earlier values."""

    operation: str
    dtype: DType
    arguments: tuple[int, ...]


class Program(NamedTuple):
    """Values are numbered in order: the inputs, then the steps. Every output is a step.

    A Program holds no shape, stride or scalar value, so one compiled kernel serves them all.
    Its steps may include reductions, or scans, along one set of axes. The first ``full_outputs``
    outputs then have an element for each one that is reduced. The others have one for each result,
    and reach the inputs that vary along those axes only through the reductions.
    """

    inputs: tuple[Input, ...]
    steps: tuple[Step, ...]
    outputs: tuple[int, ...]
    full_outputs: int = 0

    def dtype_of(self, value: int) -> DType:
        count = len(self.inputs)
        return self.inputs[value].dtype if value < count else self.steps[value - count].dtype

    def inputs_of_kind(self, *kinds: InputKind) -> list[int]:
        return [value for value, each in enumerate(self.inputs) if each.kind in kinds]

    def operations(self) -> tuple[str, ...]:
        return tuple([step.operation for step in self.steps])

    def leading_operands(self) -> list[int]:
        """The places, among the strided values, of those whose layout should guide a reduction."""
        leaders = [*self.inputs_of_kind("array"), *self.outputs[: self.full_outputs]]
        if not leaders or self.inputs_of_kind("table"):  # Iotas tell how a table is walked.
            leaders += self.inputs_of_kind("iota")
        return [place for place, value in enumerate(self.strided_values()) if value in leaders]

    def strided_values(self) -> list[int]:
        """The values that have strides, in the order in which a Loop lists them."""
        return [*self.inputs_of_kind("array", "iota"), *self.outputs]


class ProgramBuilder:
    """Appends steps to fixed inputs."""

    def __init__(self, inputs: tuple[Input, ...]) -> None:
        self._inputs = inputs
        self._steps: list[Step] = []
        self._dtypes = [each.dtype for each in inputs]

    def add(self, operation: str, dtype: DType, *arguments: int) -> int:
        self._steps.append(Step(operation, dtype, arguments))
        self._dtypes.append(dtype)
        return len(self._dtypes) - 1

    def cast(self, value: int, dtype: DType) -> int:
        return value if self._dtypes[value] == dtype else self.add("astype", dtype, value)

    def finish(self, *outputs: int) -> Program:
        return Program(self._inputs, tuple(self._steps), outputs)

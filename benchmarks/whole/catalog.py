"""Lists the programs, with their sizes and inputs, and loads them under any library."""

import json
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

STEPPERS = ("pressure_solve", "until_converged", "row_recurrence")
GRID_SIZES = (64, 256, 1024, 4096)
GROUPS = ("polybench", "other", "steppers")

# NPBench's programs are timed at its `paper` size, except for these.
_LOOP_OVER_ELEMENTS_OR_SHORT_ROWS = """adi cholesky crc16 go_fast gramschmidt lu ludcmp nussinov
    scattering_self_energies seidel_2d spmv symm syr2k syrk trmm"""
_SLOW_TO_SET_UP = "atax bicg compute gemver gesummv mvt softmax trisolv"
_TIMED_SIZES = dict.fromkeys(_LOOP_OVER_ELEMENTS_OR_SHORT_ROWS.split(), "S")
_TIMED_SIZES |= dict.fromkeys(_SLOW_TO_SET_UP.split(), "M")
# At its timed size, changing the last bit of one input changes all of NumPy's own result.
CHAOTIC = ("nbody",)


@dataclass(frozen=True)
class SetUp:
    """A function that makes inputs, with the names of what it takes and what it returns."""

    source: Path
    function: str
    takes: list[str]
    returns: list[str]


@dataclass(frozen=True)
class Program:
    name: str
    group: str
    source: Path
    function: str
    takes: list[str]
    set_up: SetUp | None
    sizes: dict[str, dict[str, Any]]  # The parameters of each size. There is always an "S".
    timed_size: str
    tolerance: float  # For the norm of the error, relative to that of NumPy's result.
    jax_port: Path | None = None

    def make_arguments(self, size: str) -> list[Any]:
        values = dict(self.sizes[size])
        if self.set_up is not None:
            np.random.seed(0)  # Some use the global generator, and all processes must agree.
            make = _define(self.set_up.source, self.set_up.function)
            made = make(*(values[name] for name in self.set_up.takes))
            names = self.set_up.returns
            values |= zip(names, made if len(names) > 1 else [made], strict=True)
        return [values[name] for name in self.takes]

    def load(self, library: str) -> Callable[..., Any]:
        """The NumPy source with the library imported in NumPy's place, or the port for JAX."""
        if library != "jax":
            return _define(self.source, self.function, library)
        if self.jax_port is None:
            raise FileNotFoundError(f"{self.name} has no JAX port")
        return _define(self.jax_port, self.function)


def _define(source: Path, function: str, library: str = "numpy") -> Callable[..., Any]:
    text = source.read_text(encoding="utf-8")
    if library != "numpy":
        text, count = re.subn(r"(?m)^import numpy as np\b", f"import {library} as np", text)
        if not count:
            raise ValueError(f"{source} has no `import numpy as np` to change")
    names: dict[str, Any] = {"__name__": source.stem}
    exec(compile(text, source, "exec"), names)
    return names[function]


def npbench_programs(checkout: Path) -> Iterator[Program]:
    for path in sorted((checkout / "bench_info").glob("*.json")):
        info = json.loads(path.read_text(encoding="utf-8"))["benchmark"]
        folder = checkout / "npbench" / "benchmarks" / info["relative_path"]
        module, set_up = info["module_name"], None
        if init := info.get("init"):
            source = folder / f"{module}.py"
            set_up = SetUp(source, init["func_name"], init["input_args"], init["output_args"])
        port = folder / f"{module}_jax.py"
        yield Program(
            name=path.stem,
            group="polybench" if info["relative_path"].startswith("polybench/") else "other",
            source=folder / f"{module}_numpy.py",
            function=info["func_name"],
            takes=info["input_args"],
            set_up=set_up,
            sizes=info["parameters"],
            timed_size=_TIMED_SIZES.get(path.stem, "paper"),
            tolerance=info.get("norm_error", info.get("rtol", 1e-5)),
            jax_port=port if port.is_file() else None,
        )


def stepper_programs() -> Iterator[Program]:
    source, grids = Path(__file__).with_name("steppers.py"), ["field", "source"]
    for name in STEPPERS:
        for n in GRID_SIZES:
            yield Program(
                name=f"{name}_{n}",
                group="steppers",
                source=source,
                function=name,
                takes=grids,
                set_up=SetUp(source, "make_grids", ["n"], grids),
                sizes={"S": {"n": min(GRID_SIZES)}, f"{n}²": {"n": n}},
                timed_size=f"{n}²",
                tolerance=1e-12,
            )

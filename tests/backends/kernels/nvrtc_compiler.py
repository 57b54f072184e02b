"""Compiles generated kernels with NVRTC, wrapped as CuPy wraps them. Needs no GPU."""

from pathlib import Path

import cupy
from cuda.pathfinder import find_nvidia_header_directory
from cupy.cuda import nvrtc

from gparray._backends.cuda.codegen import elementwise as elementwise_source
from gparray._backends.cuda.codegen import source
from gparray._backends.cuda.codegen.headers import paste_headers
from gparray._backends.cuda.codegen.reduction import reduction_entries
from gparray._backends.cuda.launch.reduction import ReduceLaunch

_INCLUDE = Path(cupy.__file__).parent / "_core" / "include"
CUPY_HEADERS = (
    "complex.cuh",
    "carray.cuh",
    "atomics.cuh",
    "math_constants.h",
    "unstructured_void.cuh",
)


def _entry(number, launch, body):
    entry = f"""
extern "C" __global__ void kernel{number}(
    const cupy::UnstructuredVoid<{launch.argument_bytes}> arguments, CIndexer<1, 1> _ind) {{
  CUPY_FOR(i, _ind.size()) {{ {elementwise_source.ELEMENTWISE_CALL}; return; }}
}}"""
    if isinstance(launch, ReduceLaunch):
        entry = reduction_entries(launch.variant, f"kernel{number}")
    elif launch.variant.tile_side:
        entry = elementwise_source.tiled_entry(f"kernel{number}")
    return f"namespace scope{number} {{\nnamespace program {{{body}}}\n{entry}\n}}\n"


def compile_batch(headers, members, architecture, read=None, options=source.COMPILE_OPTIONS):
    code = "".join(f"#include <cupy/{name}>\n" for name in CUPY_HEADERS) + paste_headers(headers)
    code += "".join(
        map(
            elementwise_source.align_arguments,
            {launch.argument_bytes for launch, _ in members},
        )
    )
    code += "".join(_entry(number, *member) for number, member in enumerate(members))
    return compile_source(code, architecture, read, options)


def compile_source(code, architecture, read=None, options=source.COMPILE_OPTIONS):
    """The PTX, or what ``read`` gets. An ``sm_`` architecture is also compiled to machine code."""
    folders = [
        _INCLUDE,
        *(_INCLUDE / "cupy/_cccl").glob("*/"),
        find_nvidia_header_directory("cudart"),
    ]
    options = [
        *options,
        *("--std=c++17", "-ftz=true", "--device-as-default-execution-space"),
        f"-arch={architecture}",
        *(f"-I{folder}" for folder in folders),
    ]
    program = nvrtc.createProgram(code, "batch.cu", [], [])
    try:
        nvrtc.compileProgram(program, options)
        return read(program) if read else nvrtc.getPTX(program).decode()
    except nvrtc.NVRTCError:
        raise AssertionError(nvrtc.getProgramLog(program)[:4000]) from None
    finally:
        nvrtc.destroyProgram(program)


# NVRTC loads a second library on first use, which can fail if two threads get there together.
compile_source("", "sm_90")

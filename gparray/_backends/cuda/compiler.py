"""Compiles kernel variants through CuPy, and finds their functions for the driver to launch."""

from functools import partial
from typing import Any

import cupy
import numpy as np

from gparray._backends.cuda import limits
from gparray._backends.cuda.codegen import elementwise, source
from gparray._backends.cuda.codegen.reduction import generate_reduction, reduction_entries
from gparray._backends.cuda.codegen.variants import ReduceVariant, Variant, stage_functions
from gparray._backends.cuda.launch.capture import Capturer, CompiledKernel
from gparray._backends.cuda.launch.driver import Driver

# Each thread returns after its one round of CuPy's loop, and checks the bounds itself. So the
# size that CuPy's indexer holds can be the same for every launch.
_ANY_SIZE = 2**62


class Compiler:
    """Compiles for the current device, one kernel at a time."""

    def __init__(self, driver: Driver) -> None:
        self._stream = cupy.cuda.Stream(non_blocking=True)
        self._capturer = Capturer(driver, self._stream.ptr)

    def compile(self, variant: Variant | ReduceVariant, argument_bytes: int) -> CompiledKernel:
        if isinstance(variant, ReduceVariant):
            generated = generate_reduction(variant)
            code = source.standalone(generated) + reduction_entries(variant, generated.name)
            return _raw(code, [f"{generated.name}_{each}" for each in stage_functions(variant)])
        generated = elementwise.generate(variant)
        code, name = source.standalone(generated), generated.name
        if variant.tile_side:
            return _raw(code + elementwise.tiled_entry(name), [name])
        code += elementwise.align_arguments(argument_bytes)
        operation = f"{elementwise.ELEMENTWISE_CALL}; return"
        kernel = _elementwise_kernel(name, argument_bytes, operation, code)
        argument = np.void(bytes(argument_bytes))
        call = partial(
            kernel, argument, size=_ANY_SIZE, block_size=limits.BLOCK_THREADS, stream=self._stream
        )
        return self._capturer.capture(call, kernel)


def check_toolchain() -> None:
    """Fails now, while the CPU can still be chosen, if CuPy cannot build or run kernels."""
    _elementwise_kernel("gparray_check", 8, "", "")(np.void(bytes(8)), size=1)


def _raw(code: str, names: list[str]) -> CompiledKernel:
    module = cupy.RawModule(code=code, options=source.COMPILE_OPTIONS)
    functions = [module.get_function(name).kernel for name in names]
    return CompiledKernel(tuple([function.ptr for function in functions]), functions)


def _elementwise_kernel(name: str, argument_bytes: int, operation: str, preamble: str) -> Any:
    # One opaque argument is the cheapest to pass, and carries dtypes that CuPy refuses.
    return cupy.ElementwiseKernel(
        f"V{argument_bytes} arguments",
        "",
        operation,
        name,
        reduce_dims=False,
        preamble=preamble,
        no_return=True,
        options=source.COMPILE_OPTIONS,
    )

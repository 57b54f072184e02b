"""Compiles kernel variants through CuPy, and finds their functions for the driver to launch."""

from functools import lru_cache, partial
from typing import Any

import cupy
import numpy as np
from cupy.cuda import nvrtc
from cupy.cuda.compiler import CompileException

from gparray._backends.cuda import limits
from gparray._backends.cuda.codegen import elementwise, source
from gparray._backends.cuda.codegen.list_kernel import generate_list_kernel
from gparray._backends.cuda.codegen.reduction import generate_reduction, reduction_entries
from gparray._backends.cuda.codegen.user import probe_source
from gparray._backends.cuda.codegen.variants import ReduceVariant, Variant, stage_functions
from gparray._backends.cuda.launch.capture import Capturer, CompiledKernel, LazyStream, compile_only
from gparray._backends.cuda.launch.driver import Driver
from gparray._backends.cuda.launch.kernel_store import Finish, KernelKey
from gparray._backends.cuda.shortcuts import Options, Shortcuts
from gparray._ops.user import UserCode

# Each thread returns after its one round of CuPy's loop, and checks the bounds itself. So the
# size that CuPy's indexer holds can be the same for every launch.
_ANY_SIZE = 2**62


class Compiler:
    """Compiles for the current device. Any number of threads may do so at once."""

    def __init__(self, driver: Driver) -> None:
        self._stream = cupy.cuda.Stream(non_blocking=True)
        self._capturer = Capturer(driver, self._stream.ptr)

    def compile(self, key: KernelKey) -> Finish:
        return _shortcuts().build(partial(self._compile, key))

    def _compile(self, key: KernelKey, options: Options) -> Finish:
        variant, argument_bytes = key
        if isinstance(variant, ReduceVariant):
            generated = generate_reduction(variant)
            code = source.standalone(generated) + reduction_entries(variant, generated.name)
            names = [f"{generated.name}_{each}" for each in stage_functions(variant)]
            return _raw(code, names, options)
        if isinstance(variant, Variant):
            generated = elementwise.generate(variant)
        else:
            generated = generate_list_kernel()
        code, name = source.standalone(generated), generated.name
        if isinstance(variant, Variant) and variant.tile_side:
            return _raw(code + elementwise.tiled_entry(name), [name], options)
        code += elementwise.align_arguments(argument_bytes)
        operation = f"{elementwise.ELEMENTWISE_CALL}; return"
        kernel = _elementwise_kernel(name, argument_bytes, operation, code, options)
        argument = np.void(bytes(argument_bytes))

        def launch(stream: LazyStream) -> None:
            kernel(argument, size=_ANY_SIZE, block_size=limits.BLOCK_THREADS, stream=stream)

        # A capture makes other libraries' waits fail, so it is left to a thread of the program.
        compile_only(launch)
        return partial(self._capturer.capture, launch, kernel)


def compile_probe(code: UserCode) -> object:
    """Compiles a user's code by itself, with the options of the kernels that will hold it."""

    def build(options: Options) -> object:
        module = cupy.RawModule(code=probe_source(code), options=options)
        module.compile()
        return module

    return _shortcuts().build(build)


def check_toolchain() -> None:
    """Fails now, while the CPU can still be chosen, if CuPy cannot build or run kernels."""
    kernel = partial(_elementwise_kernel, "gparray_check", 8, "", "")
    _shortcuts().build(lambda options: kernel(options)(np.void(bytes(8)), size=1))


@lru_cache(maxsize=1)
def _shortcuts() -> Shortcuts:
    return Shortcuts(nvrtc.getVersion(), CompileException)


def _raw(code: str, names: list[str], options: Options) -> Finish:
    module = cupy.RawModule(code=code, options=options)
    functions = [module.get_function(name).kernel for name in names]
    return partial(CompiledKernel, tuple([function.ptr for function in functions]), functions)


def _elementwise_kernel(
    name: str, argument_bytes: int, operation: str, preamble: str, options: Options
) -> Any:
    # One opaque argument is the cheapest to pass, and carries dtypes that CuPy refuses.
    return cupy.ElementwiseKernel(
        f"V{argument_bytes} arguments",
        "",
        operation,
        name,
        reduce_dims=False,
        preamble=preamble,
        no_return=True,
        options=options,
    )

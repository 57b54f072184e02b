"""A backend that takes a GPU's launch path, to a stand-in driver and kernels built for the host."""

import ctypes
import itertools
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import gparray as xp
from gparray._backends import registry
from gparray._backends.base import FusedProducts
from gparray._backends.cpu.backend import CpuBackend
from gparray._backends.cuda import limits, queue_limits
from gparray._backends.cuda.codegen import elementwise, reduction, source
from gparray._backends.cuda.codegen.list_kernel import ListVariant, generate_list_kernel
from gparray._backends.cuda.codegen.variants import ReduceVariant, stage_functions
from gparray._backends.cuda.launch.capture import Capturer, CompiledKernel
from gparray._backends.cuda.launch.direct import DirectBackend
from gparray._backends.cuda.launch.driver import Driver
from gparray._backends.cuda.launch.kernel_store import KernelStore
from gparray._backends.cuda.launch.unloading import Unloader
from tests.backends.kernels.host_compiler import BLOCKS_PRELUDE, compile_library

_SIDE_STREAM, _INDEXER_SIZE = 77, 2**62
_ENTRY = """
extern "C" __attribute__((visibility("default")))
void stage{}(void** parameters, unsigned x, unsigned y, unsigned threads) {{
  const auto& a = *static_cast<const program::Arguments*>(parameters[0]);
  {}
}}
"""
_FLAT = f"""
  if (*static_cast<long long*>(parameters[1]) != {_INDEXER_SIZE}) __builtin_trap();
  for (long long i = 0; i < 1LL * x * threads; ++i) program::run(a, i);"""
_LIST = "run_grid(x, y, threads, [&] { program::run(a, 0); });"
_TILED = """
  for (unsigned block = 0; block < x; ++block) {
    program::Tiles tiles;
    for (unsigned i = 0; i < threads; ++i) program::fill(a, tiles, block, i);
    for (unsigned i = 0; i < threads; ++i) program::finish(a, tiles, block, i);
  }"""


@contextmanager
def opened(name, folder, *, has_queue=False, has_thread=False):
    """A stand-in GPU, which is the device of this name inside the block."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GPARRAY_QUEUE", str(int(has_queue)))
        patch.setattr(queue_limits, "LAUNCH_THREAD_CORES", 1 if has_thread else 10**6)
        backend = StandInBackend(name, folder)
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(registry._backends, name, backend)
        yield backend


class StandInBackend(DirectBackend, CpuBackend):
    """Library calls and joins of many arrays still go to NumPy."""

    FAULTS = (MemoryError,)
    writes_in_order = False
    card_threads = limits.REDUCE_THREADS
    fused_products = FusedProducts(limits.FUSED_PRODUCT_ELEMENTS, limits.FUSED_PRODUCT_ROW)

    def __init__(self, name, folder):
        CpuBackend.__init__(self, xp.Device(name))
        self._paths = (str(folder / f"{number}.so") for number in itertools.count())
        code = Path(__file__).with_name("driver.cpp").read_text()
        self.library = compile_library(code, next(self._paths))
        self._context, stream = self.state("context").value, SimpleNamespace(ptr=0)
        driver = Driver(self.library)
        self.capturer = Capturer(driver, _SIDE_STREAM)
        allocator = CpuBackend.allocate_here.__get__(self)
        self.follow(lambda: stream, 0, lambda: allocator, allocator)
        self.attach(driver, KernelStore(self._compile, Unloader(self.flush, lambda: None)))

    def state(self, name):
        """One of the driver's variables."""
        kind = ctypes.c_int if name in ("next_status", "is_dry") else ctypes.c_longlong
        return kind.in_dll(self.library, name)

    @contextmanager
    def made_current(self):
        context = self.state("context")
        previous, context.value = context.value, self._context
        try:
            yield
        finally:
            context.value = previous

    def call(self, routine, arrays, options):
        self.flush()
        return super().call(routine, arrays, options)

    def copy_parts(self, target, pitch, rows, parts):
        self.flush()
        super().copy_parts(target, pitch, rows, parts)

    def download(self, buffer, offset, data):
        self.flush()
        super().download(buffer, offset, data)

    def synchronize(self):
        self.flush()

    def allocate_slowly(self, nbytes):
        return CpuBackend.allocate_here(self, nbytes)

    def multiplier(self, a, b, dtype):
        def at(address, shape, strides=None):
            layout = {"shape": shape, "strides": strides, "typestr": dtype.str, "version": 3}
            interface = layout | {"data": (address, False)}
            return np.asarray(SimpleNamespace(__array_interface__=interface))

        def multiply(first, second, result):
            self.flush()
            at(result, (a[0][0], b[0][1]))[...] = at(first, *a) @ at(second, *b)

        return multiply

    def explained(self, work, error):
        return self.out_of_memory(f"{work} failed ({error})")

    def _compile(self, key):
        variant, argument_bytes = key
        if isinstance(variant, ReduceVariant):
            code = BLOCKS_PRELUDE + source.standalone(reduction.generate_reduction(variant))
            code += reduction.reduction_entries(variant, "kernel")
            stages = stage_functions(variant)
            walks = [f"run_grid(x, y, threads, [&] {{ kernel_{each}(a); }});" for each in stages]
        elif isinstance(variant, ListVariant):
            code, walks = BLOCKS_PRELUDE + source.standalone(generate_list_kernel()), [_LIST]
        else:
            code = source.standalone(elementwise.generate(variant))
            walks = [_TILED if variant.tile_side else _FLAT]
        code += f"static_assert(sizeof(program::Arguments) == {argument_bytes});"
        code += "".join(itertools.starmap(_ENTRY.format, enumerate(walks)))
        library = compile_library(code, next(self._paths))
        entries = [library[f"stage{number}"] for number in range(len(walks))]
        functions = tuple(ctypes.cast(each, ctypes.c_void_p).value for each in entries)
        if walks not in ([_FLAT], [_LIST]):
            return partial(CompiledKernel, functions, library)
        return partial(self.capturer.capture, partial(self.launch_as_cupy, functions[0]), library)

    def launch_as_cupy(self, function, stream):
        indexer = (ctypes.c_longlong * 3)(_INDEXER_SIZE)
        parameters = (ctypes.c_void_p * 2)(None, ctypes.addressof(indexer))
        function, stream = ctypes.c_void_p(function), ctypes.c_void_p(stream.ptr)
        launch = self.library.cuLaunchKernel
        self.driver.check(launch(function, 1, 1, 1, 256, 1, 1, 0, stream, parameters, None))

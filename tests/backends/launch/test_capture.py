"""A wait for the whole device fails during a capture, and spoils it."""

import gc
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

import gparray as xp
from gparray._backends.cuda.launch.capture import LazyStream, capture_lock, compile_only
from tests.backends.launch.stand_in import opened

FUNCTION = 1234


@pytest.fixture(scope="module")
def backend(tmp_path_factory):
    with opened("cuda:94", tmp_path_factory.mktemp("stand_in")) as backend:
        yield backend


def is_locked():
    def try_lock():
        return not capture_lock.acquire(blocking=False) or capture_lock.release()

    with ThreadPoolExecutor(1) as pool:
        return bool(pool.submit(try_lock).result())


def test_only_the_launch_keeps_out_waits_and_collections(backend):
    def call(stream):
        assert (backend.library.cuCtxSynchronize(), gc.isenabled(), is_locked()) == (0, True, False)
        backend.launch_as_cupy(FUNCTION, stream)
        assert (gc.isenabled(), is_locked()) == (False, True)

    assert backend.capturer.capture(call, None).functions == (FUNCTION,)
    assert (gc.isenabled(), is_locked()) == (True, False)


def test_a_spoilt_capture_is_repeated(backend):
    streams = []

    def call(stream):
        streams.append(stream.ptr)
        if len(streams) == 1:
            backend.library.cuCtxSynchronize()
        backend.launch_as_cupy(FUNCTION, stream)
        if len(streams) == 2:
            backend.library.cuCtxSynchronize()

    assert backend.capturer.capture(call, None).functions == (FUNCTION,)
    assert len(streams) == 3


@pytest.mark.parametrize("error", [KeyboardInterrupt, OSError])
@pytest.mark.parametrize("has_begun", [False, True])
def test_an_error_ends_the_capture(error, has_begun, backend):
    def call(stream):
        if has_begun:
            backend.launch_as_cupy(FUNCTION, stream)
        raise error

    with pytest.raises(error):
        backend.capturer.capture(call, None)
    assert (backend.library.cuCtxSynchronize(), gc.isenabled(), is_locked()) == (0, True, False)


def test_cupy_takes_our_stream():
    """This needs no driver, since CuPy asks for the stream before it launches."""
    from cupy.cuda import Function

    def begin():
        raise ZeroDivisionError

    with pytest.raises(ZeroDivisionError):
        Function.__new__(Function).linear_launch(1, (), stream=LazyStream(begin))
    compile_only(lambda stream: Function.__new__(Function).linear_launch(1, (), stream=stream))


def test_kernels_compile_while_another_thread_waits_for_the_device(gpu):
    x, is_done = xp.ones(5, device=gpu), threading.Event()

    def wait():
        while not is_done.wait(0.0005):
            x._backend.synchronize()

    with ThreadPoolExecutor(1) as pool:
        waiting = pool.submit(wait)
        try:
            with xp.profile() as profile:
                for function in (xp.sinh, xp.cosh, xp.tanh):
                    y = xp.sign(function(x) ** 3 + function(x + 7))
                    assert y.tolist() == [1] * 5
        finally:
            is_done.set()
        waiting.result()
    assert profile.compiles >= 3

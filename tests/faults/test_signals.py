"""Real signals reach the compiled runtime where a trace function cannot."""

from tests.support import run_python

_WRITES = """
import random, signal
import numpy as np
import gparray as xp

is_armed = False

def interrupt(*_):
    if is_armed:
        raise KeyboardInterrupt

signal.signal(signal.SIGALRM, interrupt)
host = np.arange(60_000).reshape(200, 300)
x, chance = xp.asarray(host, device="{device}", copy=True), random.Random(0)
lines = ["x += 1", "x[1:] += 1", "x[:, ::2] -= x[:, 1::2] % 3", "x -= x.max(axis=1)[:, None] % 7"]
codes = [compile(line, "line", "exec") for line in lines]
outcomes = set()
for attempt in range(1200):
    code, after = codes[attempt % 4], host.copy()
    exec(code, dict(x=after))
    earlier, was_interrupted = xp.sum(x[:2]), False
    try:
        is_armed = attempt >= 8  # The first rounds compile.
        signal.setitimer(signal.ITIMER_REAL, 2 ** chance.uniform(-19, -10))
        exec(code, dict(x=x))
        xp.evaluate(x)
        is_armed = False
    except KeyboardInterrupt:
        is_armed, was_interrupted = False, True
    signal.setitimer(signal.ITIMER_REAL, 0)
    got = xp.to_numpy(x)
    assert np.array_equal(got, after) or (was_interrupted and np.array_equal(got, host)), attempt
    assert int(earlier) == host[:2].sum()
    outcomes.add(was_interrupted)
    host = got
print(sorted(outcomes))
"""


def test_a_write_that_a_signal_interrupts_is_done_or_not_begun(device):
    assert run_python(_WRITES.format(device=device)) == "[False, True]"


def test_a_thread_that_waits_for_the_lock_lets_others_run_and_can_be_interrupted():
    code = """
import signal, threading
import gparray as xp
from gparray._runtime.graph.nodes import graph_of

x, is_held, is_done = xp.ones(3, device="cpu"), threading.Event(), threading.Event()

def hold():
    with graph_of(x._backend).lock:
        is_held.set()
        is_done.wait(60)

holder = threading.Thread(target=hold)
holder.start()
is_held.wait(60)
signal.signal(signal.SIGALRM, signal.default_int_handler)
signal.setitimer(signal.ITIMER_REAL, 0.2)
try:
    x += 1
except KeyboardInterrupt:
    print("interrupted")
threading.Timer(0.2, is_done.set).start()
print((x + 2).tolist())
"""
    assert run_python(code) == "interrupted\n[3.0, 3.0, 3.0]"

"""Short calls that reach the kernels for convolutions, tiny stacks, binning and selection."""

import numpy as np

import gparray as xp
from gparray._backends.cuda.limits import TINY_STACK_LENGTH

# They take few dtypes, since each is compiled anew. No size is a multiple of a block's.
ROUTINE_CASES = [
    "ns.convolve(v[:2500], v[:129], 'same')",
    "ns.convolve(v[:3000], v[:2600], 'valid')",
    "ns.linalg.solve(a, a.mT)",
    "ns.linalg.cholesky(a)",
    "ns.linalg.eigh(a)[0]",
    "ns.sort(abs(ns.linalg.eig(a + a[::-1, ::-1])[0]))",
    "ns.linalg.svd(a)[1]",
    "abs(ns.linalg.qr(a)[1])",
    "ns.bincount(few)",
    "ns.bincount(many)",
    "ns.bincount(few[:999], v[:999])",
    "ns.bincount(few, v)",
    "ns.bincount(many, v)",
    "ns.bincount(ns.tile(many * 32, 105), ns.tile(v, 105))",
    "ns.bincount(many, ns.where(few == 0, ns.inf, v))",
    "at(ns.add, ns.zeros_like(v, shape=(700, 33)), few[:999], v[: 999 * 33].reshape(-1, 33))",
    "at(ns.add, ns.zeros_like(few, shape=700), few, many)",
    "at(ns.add, ns.zeros_like(few, shape=70_000), many, few)",
    "at(ns.maximum, ns.zeros_like(v, shape=700), few, v)",
    "ns.histogram(v, 8, (-4, 4))[0]",
    "ns.median(v)",
    "ns.quantile(v[:9003].reshape(3, -1), [0.1, 0.5], axis=1)",
    "ns.sort(ns.partition(v, 1200)[:1200])",
    "v[ns.argpartition(v, 1200)[1200]]",
]


def at(function, target, keys, values):
    function.at(target, keys, values)
    return target


def check_routines(device):
    random = np.random.default_rng(0)
    a = random.standard_normal((TINY_STACK_LENGTH + 7, 3, 3), np.float32)
    hosts = {
        "a": a @ a.mT + np.eye(3, dtype=np.float32),
        "v": random.standard_normal(40_001, np.float32),
        "few": random.integers(0, 700, 40_001),
        "many": random.integers(0, 70_000, 40_001),
    }
    arrays = {name: xp.asarray(x, device=device) for name, x in hosts.items()}
    for case in ROUTINE_CASES:
        got = xp.to_numpy(eval(case, arrays | {"ns": xp, "at": at}))
        wanted = eval(case, hosts | {"ns": np, "at": at})
        tolerance = 1e-4 if wanted.dtype.kind == "f" else 0
        scale = np.max(abs(wanted), where=np.isfinite(wanted), initial=1)
        np.testing.assert_allclose(got, wanted, 0, tolerance * scale, err_msg=case)

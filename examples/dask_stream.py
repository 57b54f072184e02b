"""Streams a data set through Dask's workers, and finds its covariance: dask_stream.py [GiB].

On a GPU the data are by default half as large again as the card. Only a few chunks exist at a time.
With several GPUs, start the workers by hand, one for each, as docs/dask.md shows.
"""

import sys

import dask
import dask.array as da
from dask.distributed import Client, progress

import gparray as xp

COLUMNS = 64


def load(rng: xp.random.Generator, rows: int) -> xp.Array:
    """Stands for a reader, such as ``xp.asarray(numpy.load(path))``."""
    noise = rng.standard_normal((rows, COLUMNS), xp.float32)
    return noise + 0.5 * noise[:, :1]


def main() -> None:
    meta = xp.empty((0, 0), xp.float32)  # Tells Dask what the chunks are.
    has_gpu = meta.device != "cpu"
    usual = 1.5 * xp.memory_info().total if has_gpu else 2**27
    nbytes = float(sys.argv[1]) * 2**30 if len(sys.argv) > 1 else usual
    rows = 2**22 if has_gpu else 2**16
    generators = xp.random.default_rng(0).spawn(max(round(nbytes / (4 * rows * COLUMNS)), 1))
    x = da.concatenate(
        [
            da.from_delayed(dask.delayed(load)(rng, rows), (rows, COLUMNS), meta=meta)
            for rng in generators
        ]
    )
    with Client(n_workers=2, threads_per_worker=1, dashboard_address="127.0.0.1:0") as client:
        # Both results come from one pass over the data.
        futures = client.compute([x.mean(axis=0), x.T @ x / len(x)])
        progress(futures)
        mean, moments = client.gather(futures)
    covariance = moments - xp.outer(mean, mean)
    print(f"\n{x.nbytes / 2**30:.1f} GiB in {len(generators)} chunks, on {covariance.device}")
    print(f"Covariance of two columns: {covariance[1, 2]:.3f}, where 0.25 is exact")


if __name__ == "__main__":
    main()

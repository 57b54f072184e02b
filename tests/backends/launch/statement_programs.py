"""Random loops' statements on slices of any size. Their vocabulary needs only a few kernels."""

import random

import numpy as np

LENGTH, SIDE = 6000, 40
_STATEMENTS = """
x[i] = y[j] * 0.5 - x[j] * 0.5
x[i : i + n] += y[j : j + n] * 0.125
x[i : i + n] = x[j : j + n] * 0.5 - x[i] * 0.25 + 0.5
y[i : i + n] = x[j : j + n][::-1]
y[i] = 0.25
x[i] -= ns.sum(x[j : j + n] * y[i : i + n]) / (8 * n)
f[i] = ns.sum(f[j : j + n]) / n + 0.5
a[:, p] = a[:, q]
a[p, : q + 1] = a[: q + 1, p]
a[1 : p + 2, 1 : q + 2] = (a[: p + 1, 1 : q + 2] + a[1 : p + 2, : q + 1]) * 0.5
y[: p + 1] = ns.sum(a[: p + 1, : q + 1], axis=1) * 0.01
y = y * 0.5 + x * 0.25
a[q] = x[i : i + len(a)]
seen.append(float(x[i]))
seen.append(float(export(y)[j]))
export(x)[i : i + n] = 0.125
x[: p + 1] = ns.sort(x[: p + 1])
""".strip().splitlines()
_WEIGHTS = [6] * 11 + [2, 4, 1, 1, 1, 1]
_CODES = [compile(line, line, "exec") for line in _STATEMENTS]


def run_statements(seed, count, ns, convert, export):
    """The arrays afterwards, and the numbers that were read on the way."""
    choose, draw = random.Random(seed), np.random.default_rng(seed)
    arrays = {"x": draw.normal(size=LENGTH), "y": draw.normal(size=LENGTH)}
    arrays |= {"f": draw.normal(size=LENGTH).astype("f"), "a": draw.normal(size=(SIDE, SIDE))}
    names = {name: convert(each) for name, each in arrays.items()}
    names |= {"ns": ns, "export": export, "seen": []}
    for code in choose.choices(_CODES, _WEIGHTS, k=count):
        n = choose.randint(1, choose.choice([8, 100, 600, LENGTH]))
        i, j = (choose.randint(0, min(LENGTH - n, 50)) for _ in range(2))
        p, q = (choose.randrange(SIDE - 1) for _ in range(2))
        names.update(n=n, i=i, j=j, p=p, q=q)
        exec(code, names)
    return [names[name] for name in arrays], names["seen"]

"""Random programs of views, arithmetic, writes, exports and deletions, for gparray or NumPy.

Each step maker takes a random generator and NumPy's World. It gives an action that any World in
the same state can perform, or None if it finds no operands.
"""

import math
import operator

import numpy as np

import gparray as xp

DTYPES = [np.dtype(name) for name in ("int64", "int16", "float32", "float64", "complex64")]
SHAPES = [(), (12,), (6, 12), (12, 6), (6, 6), (2, 6, 3), (6, 1)]
_ARITHMETIC = [operator.add, operator.sub, operator.mul]
_IN_PLACE = [operator.iadd, operator.isub, operator.imul]


class World:
    def __init__(self, namespace, device="cpu"):
        self.ns, self.device = namespace, device
        self.arrays, self.exports = [], []

    def perform(self, action):
        result = action(self)
        if result is not None:
            self.arrays.append(self.ns.asarray(result))  # A scalar becomes a 0-d array.
        return result

    def export(self, x):
        if self.ns is np:
            return x
        if self.device == "cpu":
            return np.from_dlpack(x)
        import cupy

        return cupy.from_dlpack(x)


def _pick(random, model, accepts=lambda x: True):
    """Recent arrays are the likeliest, so that expressions grow deep."""
    places = [place for place, x in enumerate(model.arrays) if accepts(x)]
    return places[-1 - int(random.random() ** 3 * len(places))] if places else None


def _is_real(x):
    return x.dtype.kind in "if"


def _is_writable(x):
    return x.flags.writeable and x.dtype.kind != "b"


def _fits(shape, target):
    return len(shape) <= len(target) and all(a in (1, b) for a, b in zip(shape[::-1], target[::-1]))


def _random_view(random, shape):
    """A function that gives a view of an array of this shape."""
    kind = random.randrange(6)
    if kind == 0:
        order = random.sample(range(len(shape)), len(shape))
        return lambda ns, x: ns.permute_dims(x, order)
    if kind == 1:
        size = math.prod(shape)
        rows = random.choice([n for n in (1, 2, 3, 6, 12) if size % n == 0])
        wanted = random.choice([(size,), (rows, size // rows), (size // rows, rows)])
        return lambda ns, x: ns.reshape(x, wanted)
    key = []
    for extent in shape:
        part = random.choice([np.s_[:], np.s_[::-1], np.s_[1:], np.s_[:-1], np.s_[::2]])
        choices = [part if extent > 1 else np.s_[:], np.s_[:], np.s_[::-1]]
        key.append(random.choice(choices if kind < 5 else [*choices, random.randrange(extent)]))
    return lambda ns, x: x[(*key, ...)]


def _operand(random, model, target):
    """A number, or a view of some array that broadcasts to the target and casts to its dtype."""
    for _ in range(12):
        place = _pick(random, model, lambda x: np.can_cast(x.dtype, target.dtype))
        if place is not None:
            x = model.arrays[place]
            view = _random_view(random, x.shape) if random.random() < 0.5 else lambda ns, x: x
            if _fits(view(np, x).shape, target.shape):
                return lambda world: view(world.ns, world.arrays[place])
    number = random.randrange(-3, 4)
    return lambda world: number


def create(random, model, scale=1):
    shape, dtype = tuple(scale * n for n in random.choice(SHAPES)), random.choice(DTYPES)
    kind, size = random.randrange(5), math.prod(shape)
    if kind == 0:
        return lambda world: world.ns.full(shape, 2, dtype=dtype, device=world.device)
    if kind == 1:
        return lambda world: world.ns.reshape(
            world.ns.arange(size, dtype=dtype, device=world.device), shape
        )
    data = np.random.default_rng(random.getrandbits(32)).normal(0, 9, shape)
    data = np.asarray(data * (1 + 0.7j) if dtype.kind == "c" else data).astype(dtype)
    return lambda world: world.ns.asarray(data, device=world.device, copy=True)


def view(random, model):
    if (place := _pick(random, model)) is None:
        return None
    x = model.arrays[place]
    if x.dtype.kind == "c" and random.random() < 0.3:
        return lambda world: world.ns.imag(world.arrays[place])
    if x.ndim < 3 and random.random() < 0.1:
        return lambda world: world.ns.broadcast_to(world.arrays[place], (2, *x.shape))
    arrange = _random_view(random, x.shape)
    return lambda world: arrange(world.ns, world.arrays[place])


def combine(random, model):
    if (place := _pick(random, model, lambda x: x.dtype.kind != "b")) is None:
        return None
    x = model.arrays[place]
    other = _operand(random, model, x)
    if _is_real(x) and random.random() < 0.2:
        return lambda world: world.ns.where(
            world.arrays[place] > 1, other(world), world.arrays[place]
        )
    function = random.choice([*_ARITHMETIC, operator.lt] if _is_real(x) else _ARITHMETIC[:2])
    return lambda world: function(world.arrays[place], other(world))


def convert(random, model):
    if (place := _pick(random, model)) is None:
        return None
    source = model.arrays[place].dtype
    dtype = random.choice([each for each in DTYPES if np.can_cast(source, each, "same_kind")])
    return lambda world: world.ns.astype(world.arrays[place], dtype)


def round_off(random, model):
    """Functions whose results NumPy may round otherwise."""
    if (place := _pick(random, model, lambda x: x.dtype.kind == "f")) is None:
        return None
    name = random.choice(["tanh", "atan", "cos"])
    return lambda world: getattr(world.ns, name)(world.arrays[place])


def reduce(random, model):
    """Only reductions that are exact in any order. Adding 0 drops the sign of a zero."""
    if (place := _pick(random, model, _is_real)) is None:
        return None
    x = model.arrays[place]
    name = random.choice(["max", "min", "argmax", *(["sum"] * 3 if x.dtype.kind == "i" else [])])
    axis = random.choice([None, *range(x.ndim), *range(x.ndim)])
    options = {"axis": axis, "keepdims": random.random() < 0.7}
    is_used = options["keepdims"] and random.random() < 0.5

    def action(world):
        result = getattr(world.ns, name)(world.arrays[place], **options) + 0
        return world.arrays[place] - result if is_used else result

    return action


def update(random, model):
    if (place := _pick(random, model, _is_writable)) is None:
        return None
    x = model.arrays[place]
    arrange = _random_view(random, x.shape) if random.random() < 0.5 else lambda ns, x: x
    other = _operand(random, model, arrange(np, x))
    function = random.choice([*(_IN_PLACE if _is_real(x) else _IN_PLACE[:2]), None])

    def action(world):
        target, value = arrange(world.ns, world.arrays[place]), other(world)
        if function:
            function(target, value)
        else:  # NumPy's own assignment mishandles some overlaps.
            target[...] = np.copy(value) if world.ns is np else value

    return action


def assign_by_index(random, model):
    if (
        place := _pick(random, model, lambda x: _is_writable(x) and _is_real(x) and x.ndim)
    ) is None:
        return None
    rows = [random.randrange(len(model.arrays[place])) for _ in range(2)]
    is_masked = random.random() < 0.7

    def action(world):
        x = world.arrays[place]
        if is_masked:
            x[x > 2] = -1
        else:
            x[rows] = x[rows[::-1]] * 2

    return action


def join_or_scan(random, model):
    if (place := _pick(random, model, lambda x: x.ndim and x.size < 10_000)) is None:
        return None
    if model.arrays[place].dtype.kind == "i":
        return lambda world: world.ns.cumulative_sum(world.arrays[place], axis=0)
    return lambda world: world.ns.concat([world.arrays[place], world.arrays[place][::-1]])


def move(random, model):
    if (place := _pick(random, model, lambda x: x.ndim and x.size < 10_000)) is None:
        return None
    x = model.arrays[place]
    axis, shift = random.randrange(x.ndim), random.randrange(-7, 8)
    widths = [[random.randrange(3), random.randrange(3)] for _ in x.shape]
    mode = random.choice(["constant", "edge", "reflect", "symmetric", "wrap"])
    inner = tuple(slice(start, start + n) for n, (start, _) in zip(x.shape, reversed(widths)))
    rows = [random.randrange(-2 * len(x), 2 * len(x)) for _ in x]
    function = random.choice(
        [
            lambda ns, x: ns.roll(x, shift, axis),
            lambda ns, x: ns.roll(ns.roll(x, shift, 0), 1, -1),
            lambda ns, x: ns.roll(x, shift),
            lambda ns, x: ns.pad(x, widths, mode),
            lambda ns, x: ns.pad(x, 1, mode)[inner] * 2,
            lambda ns, x: ns.concat([x[-1:], x[:-1]]),
            lambda ns, x: ns.stack([x, ns.flip(x)], axis=axis),
            lambda ns, x: ns.tile(x, 2),
            lambda ns, x: ns.repeat(x, 2, axis),
            lambda ns, x: ns.take(x, rows, axis=0, mode="wrap"),
        ]
    )
    return lambda world: function(world.ns, world.arrays[place])


def use_mask(random, model):
    """Selects by one array's mask from another, to update it, to reduce it or to keep it."""
    if (place := _pick(random, model, lambda x: _is_real(x) and x.ndim)) is None:
        return None
    x = model.arrays[place]
    other = _pick(random, model, lambda y: y.shape == x.shape and y.dtype == x.dtype)
    kind = random.randrange(4 if _is_writable(x) else 2)

    def action(world):
        x, y = world.arrays[place], world.arrays[other]
        mask = y > 1
        if kind == 0:
            return world.ns.count_nonzero(x[mask] - y[mask]) + world.ns.max(x[mask], initial=1)
        if kind == 1:
            return world.ns.concat([x[mask] * 2, x.reshape(-1)[:1]])
        if kind == 2:
            x[mask] -= y[mask]
        else:
            x[mask] = y[y > 1] * x[mask]
        return None

    return action


def export(random, model):
    if (place := _pick(random, model, _is_writable)) is None:
        return None
    return lambda world: world.exports.append(world.export(world.arrays[place]))


def use_export(random, model):
    if not model.exports:
        return None
    place, kind = random.randrange(len(model.exports)), random.randrange(4)
    if kind == 0:
        return lambda world: world.exports[place].__setitem__(..., 5)
    if kind == 1:
        return lambda world: world.ns.asarray(world.exports[place], device=world.device)
    return lambda world: world.exports.__delitem__(place)


def delete(random, model):
    if not model.arrays:
        return None
    places = sorted(random.sample(range(len(model.arrays)), 1 + len(model.arrays) // 4))

    def action(world):
        for place in reversed(places):
            del world.arrays[place]

    return action


def evaluate(random, model):
    places = [_pick(random, model) for _ in range(random.randrange(1, 4)) if model.arrays]
    return lambda world: None if world.ns is np else xp.evaluate(*(world.arrays[p] for p in places))


MAKING_VIEWS = (view, use_export)
STEPS = [create, view, view, *[combine] * 5, convert, round_off, reduce, reduce, *[update] * 3]
STEPS += [assign_by_index, join_or_scan, export, use_export, use_export, delete, delete, evaluate]
STEPS += [move, move, move, use_mask, use_mask]


def laid_like(values, x):
    """A NumPy copy with the strides of a new gparray array, so that both reshape alike."""
    copy = np.ndarray(x.shape, values.dtype, bytearray(values.nbytes), 0, x.strides)
    copy[...] = values
    return copy

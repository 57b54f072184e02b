"""Loops whose calls depend on chance. Each step changes a list of arrays, in any namespace."""

import random

import pytest

import gparray as xp


def two_way_branch(chance, arrays, odds=0.5):
    x = arrays[0]
    arrays[0] = x * 0.75 + 2 if chance.random() < odds else x - 3


def rare_branch(chance, arrays):
    two_way_branch(chance, arrays, 0.97)


def three_way_branch(chance, arrays):
    x, way = arrays[0], chance.randrange(3)
    arrays[0] = x * 0.75 + 2 if way == 0 else x - 3 if way == 1 else abs(x) / 3


def updates_in_place(chance, arrays):
    if chance.random() < 0.5:
        arrays[0] *= 0.75
    else:
        arrays[0] -= 3


def separate_arrays(chance, arrays):
    place = chance.randrange(len(arrays))
    x = arrays[place]
    arrays[place] = x * 0.75 + 2 if chance.random() < 0.5 else x - 3


def coupled_arrays(chance, arrays):
    first, second = chance.sample(range(3), 2)
    x, y = arrays[first], arrays[second]
    arrays[first] = (x + y) * 0.5 if chance.random() < 0.5 else 1 - y


def random_lengths(chance, arrays):
    for _ in range(chance.randint(1, 50)):
        arrays[0] = arrays[0] * 0.75 + 2
    float(arrays[0].max())


def branches_of_random_lengths(chance, arrays):
    for _ in range(chance.randint(1, 20)):
        two_way_branch(chance, arrays)
    float(arrays[0].max())


def writes_to_a_part(chance, arrays):
    part = [arrays[0][1:]]
    for _ in range(12):
        two_way_branch(chance, part)
    arrays[0][1:] = part[0]


def fresh_starts(chance, arrays):
    trial = [arrays[0]]
    for _ in range(12):
        two_way_branch(chance, trial)
    arrays[1] = trial[0]
    float(arrays[1].max())


each_loop = pytest.mark.parametrize(
    ("step", "steps"),
    [
        (two_way_branch, 3000),
        (rare_branch, 6000),
        (three_way_branch, 3000),
        (updates_in_place, 4000),
        (separate_arrays, 8000),
        (coupled_arrays, 3000),
        (random_lengths, 300),
        (branches_of_random_lengths, 200),
        (writes_to_a_part, 200),
        (fresh_starts, 200),
    ],
)


def compiles_of(step, steps, arrays, seed):
    chance = random.Random(seed)
    with xp.profile() as profile:
        for _ in range(steps):
            step(chance, arrays)
    return profile.compiles

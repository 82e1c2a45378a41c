"""Long routines get object files of their own, and loops run as Python's do."""

import numpy as np
import pytest

from raylume.simd import Packed, kernel, routine
from raylume.simd.backend import linked_objects, pieces
from raylume.simd.machine import WASM, this_machine


def test_a_long_routine_is_compiled_once_for_all_its_callers(monkeypatch):
    monkeypatch.setattr(pieces, "_FEWEST_LINES", 1)

    @routine
    def add_one(values):
        values[0] += 1

    @routine
    def add_two(values):
        add_one(values)
        add_one(values)

    @kernel
    def add_three(values):
        add_one(values)
        add_two(values)

    add_three(values := np.zeros(1))
    assert values[0] == 3

    def objects(function, machine):
        entries = {"entry": (function, [Packed(values).layout])}
        return linked_objects(entries, machine, checked=False, is_users=False)

    smaller, larger = objects(add_two, this_machine()), objects(add_three, this_machine())
    assert (len(smaller), len(larger), len({*smaller} & {*larger})) == (3, 4, 2)
    assert len(objects(add_three, WASM)) == 1


@kernel
def list_ranges(out, start, stop, step):
    count = 0
    for bounds in (
        range(stop),
        range(start, stop),
        range(start, stop, -3),
        range(start, stop, step),
    ):
        for number in bounds:
            out[count] = number
            count += 1
    for place, number in enumerate(range(start, stop, 2)):
        out[count] = place * number
        count += 1
    return count


def test_ranges_match_pythons():
    for start, stop, step in np.random.default_rng(0).integers(-9, 9, (200, 3)).tolist():
        ours, pythons = np.zeros((2, 100), np.int64)
        arguments = start, stop, step or 1
        assert list_ranges(ours, *arguments) == list_ranges.source(pythons, *arguments)
        assert (ours == pythons).all()


def test_a_step_of_zero_is_an_error():
    with pytest.raises(ValueError, match="step is 0"):
        list_ranges(np.zeros(100, np.int64), 0, 5, 0)

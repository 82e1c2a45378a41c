"""Whatever a kernel can see changes its key."""

import math
import operator
import pkgutil
from collections import namedtuple
from enum import IntEnum
from fractions import Fraction
from importlib import import_module
from types import ModuleType, SimpleNamespace

import numba
import numpy as np
import pytest
from support import python

import raylume
from raylume import simd
from raylume.simd import Vec3, kernel, packet_width
from raylume.simd.fingerprint import fingerprint
from raylume.simd.language import Function


def key(body="value", **names):
    return fingerprint(kernel(eval(f"lambda world: {body}", names)))


def module(**names):
    made = ModuleType("helper")
    vars(made).update(names, itself=made)
    return made


def test_different_values_have_different_keys():
    one, two = IntEnum("Kind", {"A": 1}), IntEnum("Kind", {"A": 2})
    values = [
        *[one, two, one.A, two.A],
        *[1, 1.0, True, "1", b"1", 1j, None, ..., 0.0, -0.0, np.float32(1), np.int32(1)],
        *[slice(1, 2), slice(1, 3), range(2), range(3), frozenset([1]), frozenset([2])],
        *[(1, 2), [1, 2], ((1,), 2), ((1, 2),), {1: 2}, {1: 3}, Vec3(1, 2, 3), Vec3(1, 2, 4)],
        *[namedtuple("Pair", names)(1, 2) for names in ("a b", "b a")],
        *[namedtuple("Pair", "a b", defaults=[default]) for default in (1, 2)],
        *[np.zeros(2), np.zeros((1, 2)), np.zeros(2, np.int64), np.float32, np.float64],
        *[math.sin, math.cos, np.sin, np.cos, min, max, operator.add, simd.floor, simd.sqrt],
        *[packet_width(1), packet_width(2), 16],
    ]
    keys = [key(value=value) for value in values]
    assert None not in keys
    assert len(set(keys)) == len(values)
    assert keys == [key(value=value) for value in values]


@pytest.mark.parametrize(
    ("body", "holding"),
    [
        ("world[1:value]", lambda n: n),
        ("(lambda: value)()", lambda n: n),
        ("value.inner.number", lambda n: module(inner=module(number=n))),
        ("value.itself.itself.number", lambda n: module(number=n)),
        ("value[0].number", lambda n: (module(number=n),)),
        (" + ".join(f"world.a{n}" for n in range(130)) + " + value", lambda n: n),
    ],
    ids=["slice", "nested code", "package", "cycle", "module in a tuple", "many names"],
)
def test_a_value_is_seen_however_it_is_reached(body, holding):
    assert None not in (first := key(body, value=holding(1)), second := key(body, value=holding(2)))
    assert first != second


@pytest.mark.parametrize(
    "value",
    [object(), SimpleNamespace(a=1), Fraction(1, 2), lambda: 1, numba.njit(lambda: 1), [].append],
    ids=lambda value: type(value).__name__,
)
def test_an_unknown_value_gives_no_key_unless_it_only_shares_a_fields_name(value):
    assert key(value=value) is None
    assert key(value=(1, value)) is None
    assert key("world.value", value=value) == key("world.value") is not None


def test_all_of_our_own_kernel_code_can_be_cached():
    names = [found.name for found in pkgutil.walk_packages(raylume.__path__, "raylume.")]
    modules = [import_module(name) for name in names if not name.endswith("__main__")]
    functions = {v for one in modules for v in vars(one).values() if isinstance(v, Function)}
    assert len(functions) > 100
    assert [function for function in functions if fingerprint(function) is None] == []


def test_a_set_has_one_key_whatever_the_hash_seed():
    code = "from raylume.simd.fingerprint import *; print(fingerprint(frozenset('abcdef')))"
    printed = python("-c", code, env={"PYTHONHASHSEED": 1}).stdout
    assert printed.strip() == fingerprint(frozenset("abcdef"))


def test_new_code_runs_after_an_enum_changes():
    def answer(Kind):
        return kernel(lambda: Kind.A.value)()

    assert [answer(IntEnum("Kind", {"A": number})) for number in (1, 2)] == [1, 2]

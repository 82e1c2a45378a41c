"""Handles give kernels methods, properties, operators and loops."""

import numpy as np
import pytest

from raylume import RaylumeError
from raylume.simd import Array, Handle, Record, Vec3, Vec3d, character_codes, f64, inline, kernel


class Row(Record):
    place: Vec3d
    weight: f64


class Initial(Handle):
    code: int

    @staticmethod
    @inline
    def of(text):
        return Initial(character_codes(text)[0])

    @inline
    def __eq__(self, other: "Initial"):
        return self.code == other.code


class Item(Handle):
    rows: Array
    number: int

    @property
    @inline
    def record(self):
        return self.rows[self.number]

    @property
    @inline
    def doubled(self):
        return self.place * 2

    @doubled.setter
    @inline
    def doubled(self, value):
        self.place = value / 2

    @inline
    def as_point(self):
        return self.place

    @inline
    def __bool__(self):
        return self.weight > 0

    @inline
    def move(self, by: Vec3, times: float = 1.0, is_back: bool = False):
        self.place += by * (-times if is_back else times)


class Heavy(Handle):
    rows: Array

    @inline
    def first_from(self, start):
        for number in range(start, len(self.rows)):
            if Item(self.rows, number):
                return number
        return -1

    @inline
    def item(self, number):
        return Item(self.rows, number)

    @inline
    def __getitem__(self, name: Initial):
        return Item(self.rows, 0 if name == "a" else 1)


@kernel
def exercise(rows):
    heavy = Heavy(rows)
    heavy["a"].doubled = (2, 4.0, 6)
    for item in heavy:
        item.move(heavy["a" if len(rows) else "b"], is_back=True, times=2)
        item.move((0, 0, 1))
        item.weight += 1
    return int(not heavy["a"]) + 2 * int(not heavy["b"])


def test_a_handle_reads_as_python_does():
    rows = Row.zeros(4)
    rows["weight"] = 0, 1, 0, 2
    assert exercise(rows) == 1
    assert rows["weight"].tolist() == [0, 2, 0, 3]
    assert np.array_equal(rows["place"], [(1, 2, 3), (-2, -4, -5), (0, 0, 0), (-2, -4, -5)])


def test_a_wrong_keyword_is_named():
    @kernel
    def wrong(rows):
        Item(rows, 0).move((0, 0, 1), tiems=2)

    with pytest.raises(RaylumeError, match="tiems"):
        wrong(Row.zeros(1))

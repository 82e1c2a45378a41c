"""Arrays whose rows are handed out and taken back, and what several users share."""

from bisect import bisect
from collections.abc import Callable, Hashable
from typing import Any, Generic, TypeVar

import numpy as np

from raylume.simd import Packed, Record

K = TypeVar("K", bound=Hashable)
V = TypeVar("V")


class Pool:
    """An array that grows. Rows that are not in use are zeros; ranges never move."""

    def __init__(self, zeros: Callable[[int], np.ndarray], capacity: int = 0) -> None:
        self._zeros, self.array, self.end = zeros, zeros(capacity), 0
        self._gaps: list[tuple[int, int]] = []  # below `end`, in order, and none beside another

    def take(self, count: int) -> int:
        """The first row of a range that is now the caller's."""
        for index, (start, stop) in enumerate(self._gaps):
            if stop - start >= count:
                self._gaps[index : index + 1] = [(start + count, stop)] * (start + count < stop)
                return start
        start, self.end = self.end, self.end + count
        if self.end > len(self.array):
            self.array = grown(self.array, max(self.end, len(self.array) * 3 // 2), self._zeros)
        return start

    def put(self, rows: Any) -> int:
        start = self.take(len(rows))
        copy_rows(self.array, start, rows)
        return start

    def give_back(self, start: int, count: int) -> None:
        if not count:
            return
        stop, gaps = start + count, self._gaps
        self.array[start:stop].view(np.uint8).fill(0)
        index = bisect(gaps, (start, stop))
        if index < len(gaps) and gaps[index][0] == stop:
            stop = gaps.pop(index)[1]
        if index and gaps[index - 1][1] == start:
            index -= 1
            start = gaps.pop(index)[0]
        if stop == self.end:
            self.end = start
        else:
            gaps.insert(index, (start, stop))


def copy_rows(array: np.ndarray, start: int, rows: Any) -> None:
    """NumPy copies records field by field, many times slower than their bytes."""
    target = array[start : start + len(rows)]
    if isinstance(rows, np.ndarray) and rows.dtype.names:
        target.view(np.uint8)[:] = rows.view(np.uint8)
    else:
        target[:] = rows


def grown(array: np.ndarray, count: int, zeros: Callable[[int], np.ndarray]) -> np.ndarray:
    """The array itself if it has this many rows, or else a longer copy."""
    if len(array) >= count:
        return array
    longer = zeros(count)
    copy_rows(longer, 0, array)
    return longer


class Shared(Generic[K, V]):
    """Makes a value for each key once, and frees it after its last user.

    The last `spared` to fall out of use are kept, so that what comes and goes is made once.
    """

    def __init__(
        self, make: Callable[[K], V], free: Callable[[K, V], None], spared: int = 0
    ) -> None:
        self._make, self._free, self._spared = make, free, spared
        self.values: dict[K, V] = {}
        self.users: dict[K, int] = {}
        self._unused: dict[K, None] = {}

    def acquire(self, key: K) -> V:
        if key not in self.values:
            self.values[key] = self._make(key)
        self._unused.pop(key, None)
        self.users[key] = self.users.get(key, 0) + 1
        return self.values[key]

    def release(self, key: K) -> None:
        self.users[key] -= 1
        if not self.users[key]:
            del self.users[key]
            self._unused[key] = None
            self.free_unused(self._spared)

    def free_unused(self, spared: int = 0) -> None:
        while len(self._unused) > spared:
            oldest = next(iter(self._unused))
            del self._unused[oldest]
            self._free(oldest, self.values.pop(oldest))

    def rename(self, old: K, new: K) -> None:
        self.values[new], self.users[new] = self.values.pop(old), self.users.pop(old)


def row(record: type[Record], **fields: Any) -> tuple[Any, ...]:
    """A record's fields in their order, for assigning to an array. Those not given are zero."""
    names: Any = record.dtype.names
    values = tuple([fields.pop(name, 0) for name in names])
    assert not fields, fields
    return values


def repacked(packed: Packed | None, value: Any) -> Packed:
    """`Packed(value)`, which is the old one if that holds the same arrays and numbers."""
    return packed if packed is not None and _is_same(packed.value, value) else Packed(value)


def _is_same(old: Any, new: Any) -> bool:
    if old is new:
        return True
    if isinstance(new, tuple):
        return type(old) is type(new) and all(map(_is_same, old, new))
    return isinstance(new, int | float) and old == new

"""The walls, the floor or the ceiling of a grid level: a number in each cell, and their looks."""

from collections.abc import Callable, Iterator, MutableMapping
from typing import Any

import numpy as np

from raylume.errors import NotFound, RaylumeError, located
from raylume.scenes.grid_parts import Tiles, as_wall, checked_number, numbers_in
from raylume.scenes.textures import Texture, as_texture

_FEW_LOOKS = 64


def read_only(array: np.ndarray) -> np.ndarray:
    view = array.view()
    view.flags.writeable = False
    return view


class Layer:
    """Row 0 of `cells` is to the north. `looks` holds a `Wall` or a texture for each number."""

    def __init__(self, name: str, cells: np.ndarray, looks: dict[int, Any]) -> None:
        self.name, self.cells, self.looks = name, cells, looks
        self.unnamed: set[int] = set()  # numbers that we chose, and may take back
        self.snapshot: Tiles | None = None

    def __copy__(self) -> "Layer":
        other = Layer(self.name, self.cells.copy(), dict(self.looks))
        other.unnamed = set(self.unnamed)
        return other

    def tiles(self) -> Tiles:
        if self.snapshot is None:
            self.snapshot = Tiles(self.cells, self.looks)
        return self.snapshot

    def replace(self, cells: np.ndarray, looks: dict[int, Any]) -> None:
        self.cells[:] = cells
        self.looks, self.unnamed, self.snapshot = looks, set(), None

    def set_cell(self, x: int, y: int, number: Any) -> None:
        self.cells[-1 - y, x], self.snapshot = number, None


class Legend(MutableMapping[int, Any]):
    """A layer's looks, as users edit them. It reports each edit as (the layer's name, number)."""

    def __init__(self, layer: Layer, report: Callable[[Any], None]) -> None:
        self._layer, self._report = layer, report

    def __repr__(self) -> str:
        return repr(self._layer.looks)

    def __len__(self) -> int:
        return len(self._layer.looks)

    def __iter__(self) -> Iterator[int]:
        return iter(self._layer.looks)

    def __getitem__(self, number: int) -> Any:
        if number not in self._layer.looks:
            raise NotFound(f"{self._layer.name}: there is no number {number!r}")
        return self._layer.looks[number]

    def __setitem__(self, number: int, look: Any) -> None:
        layer, number = self._layer, checked_number(number, f"each key of {self._layer.name}")
        with located(f"{layer.name.removesuffix('s')} {number}"):
            layer.looks[number] = as_wall(look) if layer.name == "walls" else as_texture(look)
        layer.unnamed.discard(number)
        self._changed(number)

    def __delitem__(self, number: int) -> None:
        if self[number] and (self._layer.cells == number).any():
            raise RaylumeError(f"{self._layer.name}: some cells still have the number {number}")
        del self._layer.looks[number]
        self._changed(number)

    def _changed(self, number: int) -> None:
        self._layer.snapshot = None
        self._report((self._layer.name, number))

    def number_for(self, texture: Texture) -> int:
        """The number that has this look, made up if there is none."""
        layer = self._layer
        for number, look in layer.looks.items():
            if look == texture:
                return number
        if layer.unnamed and len(layer.unnamed) % _FEW_LOOKS == 0:
            for number in layer.unnamed.difference(numbers_in(layer.cells)):
                layer.unnamed.remove(number)
                del layer.looks[number]
                self._changed(number)
        number = next(n for n in range(1, len(layer.looks) + 2) if n not in layer.looks)
        self[number] = texture
        layer.unnamed.add(number)
        return number

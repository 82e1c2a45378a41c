"""A level or a map as bodies, for the engines that draw it from triangles."""

from itertools import product

import numpy as np

from raylume import limits
from raylume.scenes.grid import GridLevel
from raylume.scenes.grid_meshes import CHUNK, GridMesher, Terrain
from raylume.scenes.grid_parts import Cell, Fixture
from raylume.scenes.quake.map import QuakeMap
from raylume.scenes.quake.triangles import MapMesher
from raylume.world.data import NONE
from raylume.world.packing.bodies import BodyPacker


class GridTerrain:
    """Hears of the same edits as a `GridPacker`, and remakes what they touch in `settle`."""

    def __init__(self, bodies: BodyPacker, level: GridLevel) -> None:
        limits.enforce(4 * level.cells.size, limits.TRIANGLES, "triangles to draw this level with")
        self._bodies, self._mesher = bodies, GridMesher()
        self._meshes: dict[Cell | Fixture, Terrain] = {}
        self._stale: dict[Cell | Fixture, None] = {}
        self.lay_out(level)

    def lay_out(self, level: GridLevel) -> None:
        rows, columns = (range(-(-side // CHUNK)) for side in level.cells.shape)
        chunks = [(column, row) for row in rows for column in columns]
        self._stale |= dict.fromkeys([*chunks, *level.doors, *level.sliding_walls])

    def repaint(self, level: GridLevel, layer: str, number: int) -> None:
        cells = next(other for other in level.stored_layers()[:3] if other.name == layer).cells
        rows, columns = np.nonzero(cells[::-1] == number)
        for dx, dy in product((-1, 1), repeat=2):
            chunks = np.unique((columns + dx) // CHUNK + 1j * ((rows + dy) // CHUNK))
            self._stale |= dict.fromkeys((int(at.real), int(at.imag)) for at in chunks)

    def set_cell(self, level: GridLevel, x: int, y: int) -> None:
        for dx, dy in product((-1, 1), repeat=2):
            self._stale[(x + dx) // CHUNK, (y + dy) // CHUNK] = None
        for dx, dy in (1, 0), (-1, 0), (0, 1), (0, -1):
            if fixture := level.fixture_at(x + dx, y + dy):
                self._stale[fixture] = None

    def put(self, level: GridLevel, fixture: Fixture) -> None:
        self._stale[fixture] = None

    drop = put

    def settle(self, level: GridLevel) -> None:
        stale, self._stale = self._stale, {}
        mesher, (rows, columns) = self._mesher, level.cells.shape
        for key in stale:
            old, mesh, id = self._meshes.pop(key, None), None, NONE
            if isinstance(key, Fixture):
                if entry := level.entries().get(key):
                    mesh, id = mesher.fixture(level, key), entry.id
            elif 0 <= key[0] * CHUNK < columns and 0 <= key[1] * CHUNK < rows:
                mesh = mesher.chunk(level, *key)
            if mesh is not None:
                self._meshes[key] = mesh
                self._bodies.put(mesh, id, None)
            if old is not None:
                self._bodies.drop(old)


def add_map(bodies: BodyPacker, source: QuakeMap, movers: np.ndarray) -> None:
    """The world is one body, and each of the `movers` another."""
    mesher = MapMesher(source)
    for number, model in enumerate([0, *(brush.model for brush in source.brushes)], -1):
        if mesh := mesher.mesh(model):
            bodies.put(mesh, NONE, None)
        if mesh and number >= 0:
            mover = movers[number]
            mover["center"], mover["body"] = mesh.geometry.center, bodies.rows[mesh]
            mover["slots"] = len(mesh.materials)

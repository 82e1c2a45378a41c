"""The meshes of the ski game, and putting them around the skier."""

from typing import Any

import numpy as np

from raylume import Camera, Fog, Material, Mesh, Scene, Sky, Sun
from raylume.arcade.ski.slope import (
    COIN,
    EMPTY,
    GRADE,
    GRID,
    PERIOD,
    PLOT,
    ground,
    phase_of,
    relief,
    thing_at,
)
from raylume.games import heading, new_vertices, put_instance, set_visible
from raylume.simd import Vec3, floor, floor_int, fraction, inline, ramp, store_vectors

_COLUMNS, _ROWS, _ROWS_BEHIND = 48, 56, 12
_PLOT_COLUMNS, _PLOT_ROWS, _PLOTS_BEHIND = 18, 24, 4
_GROUND, SKIS, _FIRST_KIND = 0, 1, 3
_FIRST_PLOT = _FIRST_KIND + COIN
_HAZE = "#dde8f4"


def _lathe(sides: int, *outline: tuple[float, float, str], scale: Any = 1) -> Mesh:
    """A shape turned about z, from (radius, height, the colour up to the next) at each ring."""
    turn = np.exp(2j * np.pi * (np.arange(sides) + 0.5) / sides)
    points = np.array([(p.real * r, p.imag * r, z) for r, z, _ in outline for p in turn]) * scale
    ring, side = np.divmod(np.arange((len(outline) - 1) * sides), sides)
    a, b = ring * sides + side, ring * sides + (side + 1) % sides
    faces = np.stack([a, b, b + sides, a, b + sides, a + sides], axis=1).reshape(-1, 3)
    materials = [Material(color, one_sided=True) for _, _, color in outline]
    return Mesh(points, faces, materials, face_materials=ring.repeat(2))


def _ground() -> Mesh:
    y, x = np.indices((_ROWS, _COLUMNS)).reshape(2, -1)
    corner = np.flatnonzero((x < _COLUMNS - 1) & (y < _ROWS - 1))[:, None]
    faces = (corner + np.array([0, 1, _COLUMNS + 1, 0, _COLUMNS + 1, _COLUMNS])).reshape(-1, 3)
    return Mesh(np.transpose([x, y, x * 0]), faces, Material("#f8fbff", one_sided=True))


def scenery() -> Scene:
    """The ground, two skis, one of each kind of thing, and an object for each plot in view."""
    dark, green, snow = "#14361f", "#1f5a30", "#e8f0f8"
    tree = _lathe(
        6,
        (0.3, -1, "#4a3020"),
        (0.25, 0.9, dark),
        (1.7, 1, green),
        (0.7, 2.6, dark),
        (1.25, 2.6, green),
        (0.35, 4.3, snow),
        (0, 5.2, snow),
    )
    rock = _lathe(
        5, (1.0, -0.5, "#45474f"), (1.05, 0.35, "#5d606a"), (0.5, 0.85, "#777a84"), (0, 0.95, snow)
    )
    log = _lathe(
        6, (0, -2.2, "#b08a58"), (0.4, -2.2, "#54361e"), (0.4, 2.2, "#b08a58"), (0, 2.2, snow)
    ).instance(rotation=(0, 90, 0), position=(0, 0, 0.25))
    wedge = [
        (x, y, z)
        for x in (-1.7, 1.7)
        for y, z in ((-1.6, 0.3), (1.4, 0.75), (1.4, -0.9), (-1.6, -0.5))
    ]
    ramp = Mesh(
        wedge,
        [
            (0, 4, 5),
            (0, 5, 1),
            (0, 1, 2),
            (0, 2, 3),
            (4, 6, 5),
            (4, 7, 6),
            (1, 5, 6),
            (1, 6, 2),
            (0, 3, 7),
            (0, 7, 4),
        ],
        "#2a6ad8",
    )
    coin = _lathe(
        8, (0, -0.1, "#f0a010"), (0.5, -0.06, "#7a4a00"), (0.5, 0.06, "#f0a010"), (0, 0.1, snow)
    ).instance(rotation=(90, 0, 0), position=(0, 0, 1))
    tip = [(-0.05, -0.6, 0), (0.05, -0.6, 0), (0.055, 1.7, 0), (-0.055, 1.7, 0), (0, 2.0, 0.12)]
    ski = Mesh(
        tip, [(0, 1, 2), (0, 2, 3), (3, 2, 4)], ["#c8202c", "#1c1c24"], face_materials=[0, 0, 1]
    )
    plots = [tree.instance() for _ in range(_PLOT_COLUMNS * _PLOT_ROWS)]
    return Scene(
        [_ground(), ski, ski.instance(), tree, rock, log, ramp, coin, *plots],
        [Sun((-0.75, -0.1, -0.55), (1.0, 0.95, 0.85), 0.95)],
        camera=Camera((0, 0, 0), (0, 1, 0), fov=88),
        up=(0, 0, 1),
        ambient=(0.3, 0.36, 0.48),
        sky=Sky("#3f78d0", _HAZE),
        fog=Fog(_HAZE, 35, 118),
        encoding="gamma2",
    )


@inline
def pose_ground(seed: int, at: Vec3, world: Any) -> None:
    """The ground is a patch of triangles that moves along in whole squares."""
    left = (floor(at.x / GRID) - _COLUMNS // 2) * GRID
    top = (floor(at.y / GRID) - _ROWS_BEHIND) * GRID
    vertices = new_vertices(world, _GROUND, Vec3(left, top, -GRADE * top), 999.0)
    phase, start = phase_of(seed), fraction(top / PERIOD) * PERIOD
    for row in range(_ROWS):
        for column in range(0, _COLUMNS, 8):
            x, y = (ramp(8) + column) * GRID, row * GRID
            point = Vec3(x, y, relief(phase, x + left, start + y) - GRADE * y)
            store_vectors(vertices, row * _COLUMNS + column, 8, point)


@inline
def pose_things(state: Any, is_taken: Any, world: Any) -> None:
    first_column = floor_int(state.position.x / PLOT) - _PLOT_COLUMNS // 2
    first_row = floor_int(state.position.y / PLOT) - _PLOTS_BEHIND
    for kind in range(_FIRST_KIND, _FIRST_PLOT):
        set_visible(world, kind, False)
    for plot in range(_PLOT_COLUMNS * _PLOT_ROWS):
        column, row = first_column + plot % _PLOT_COLUMNS, first_row + plot // _PLOT_COLUMNS
        kind, x, y = thing_at(state.seed, column, row)
        if kind == EMPTY or is_taken(state, column, row):
            set_visible(world, _FIRST_PLOT + plot, False)
        else:
            place = Vec3(x, y, ground(state.seed, x, y)[0])
            east = heading(state.time * 3 if kind == COIN else 0.0)
            put_instance(world, _FIRST_PLOT + plot, _FIRST_KIND + kind - 1, place, east)

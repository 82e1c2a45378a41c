"""What the readers of models share."""

from pathlib import Path

import numpy as np

from raylume import checks, limits
from raylume.errors import RaylumeError, warn
from raylume.reading import find_beside
from raylume.scenes.clouds import Lines, Points
from raylume.scenes.geometry import Geometry
from raylume.scenes.meshes import Mesh, Modelled
from raylume.scenes.scene import Scene
from raylume.scenes.textures import Texture, as_rgba, as_texture

_PLAIN_COLOR = "#dadada"


def model_scene(things: list[Modelled], usual_up: int = 1) -> Scene:
    """For formats that do not say which way is up: the usual axis, unless the model shows it."""
    other, first = 3 - usual_up, not_empty(things)[0]
    is_other = isinstance(first, Mesh) and _stands(first.geometry, other, usual_up)
    return Scene(things, up=np.eye(3)[other if is_other else usual_up])


def not_empty(things: list[Modelled]) -> list[Modelled]:
    if not things:
        raise RaylumeError("the model is empty: it has nothing to draw")
    return things


def is_finite(rows: np.ndarray) -> np.ndarray:
    """Which rows hold only numbers that a scene takes."""
    if (
        rows.size
        and -limits.COORDINATE <= float(rows.min()) <= float(rows.max()) <= limits.COORDINATE
    ):
        return np.ones(len(rows), bool)
    return (np.abs(rows) <= limits.COORDINATE).all(axis=tuple(range(1, rows.ndim)))


def vertex_colors(rows: np.ndarray) -> np.ndarray:
    """Bytes, from a file's levels or fractions."""
    return as_rgba(np.nan_to_num(rows).clip(0, 255)) if len(rows) else np.empty((0, 4), np.uint8)


def with_stand_ins(vertices: np.ndarray) -> np.ndarray:
    """With one that is finite in place of each that is not, which leaves the bounds as they are."""
    is_good = is_finite(vertices)
    if is_good.all():
        return vertices
    return np.where(is_good[:, None], vertices, vertices[is_good][:1].sum(axis=0))


def point_cloud(
    source: Path | str, points: np.ndarray, colors: np.ndarray | None, plain: str = _PLAIN_COLOR
) -> list[Modelled]:
    """One cloud of the points that can be drawn, if there are any. A warning counts the rest."""
    kept = _kept(source, points, "points")
    return [Points(points[kept], plain if colors is None else colors[kept])] if kept.any() else []


def line_set(
    source: Path | str,
    vertices: np.ndarray,
    ends: np.ndarray,
    colors: np.ndarray | None,
    plain: str = _PLAIN_COLOR,
) -> list[Modelled]:
    """As `point_cloud`, for lines whose `ends` are pairs of vertex numbers."""
    ends = checks.index_array(ends, "the lines' ends", len(vertices) - 1)
    ends = ends[_kept(source, vertices[ends], "lines")]
    return [Lines(vertices[ends], plain if colors is None else colors[ends])] if len(ends) else []


def _kept(source: Path | str, rows: np.ndarray, what: str) -> np.ndarray:
    is_good = is_finite(rows)
    if bad := np.count_nonzero(~is_good):
        warn(f"{source}: {bad:,} of {len(rows):,} {what} are left out: they are not finite")
    return is_good


def _stands(geometry: Geometry, axis: int, across: int) -> bool:
    """Whether a model has a flat base near 0 on one axis, and is centred on the other."""
    (low, high), side = geometry.bounds, np.ptp(geometry.bounds, axis=0)
    if not abs(low[axis]) < 0.15 * side[axis] or abs(low + high)[across] > 0.3 * side[across]:
        return False
    corners = geometry.points[geometry.faces[:: len(geometry.faces) // 20_000 + 1].T]
    areas = np.abs(np.cross(corners[1] - corners[0], corners[2] - corners[0]))
    is_low = corners[..., axis].max(axis=0) < -0.3 * side[axis] / geometry.radius
    return bool(areas[is_low, axis].sum() > 0.1 * areas.sum())


def optional_texture(file: Path, reference: str) -> Texture | None:
    """A texture that is missing or damaged is named, and the model is drawn without it."""
    try:
        return as_texture(find_beside(file, reference))
    except RaylumeError as error:
        warn(f"{file}: drawn without a texture: {error}")
        return None

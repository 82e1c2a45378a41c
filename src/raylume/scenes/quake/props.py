"""A map's items, torches and monsters, as things."""

from typing import TYPE_CHECKING, Any

import numpy as np

from raylume import limits
from raylume.scenes.materials import Material
from raylume.scenes.meshes import Mesh
from raylume.scenes.quake import entities as meaning
from raylume.scenes.quake.lumps import LUXEL, first_corners, style_counts
from raylume.scenes.quake.pictures import FENCE, Figure, colored
from raylume.scenes.sprites import Sprite
from raylume.scenes.textures import as_texture
from raylume.scenes.things import Group, Thing

if TYPE_CHECKING:
    from raylume.scenes.quake.map import QuakeMap

_DROP = 256
_FLYING = ("monster_wizard", "monster_fish")


class Pose(Mesh):
    """One frame of a looping model: it shows only while the frame `loop[0]` of `loop[1]` is due."""

    __slots__ = ("loop",)
    loop: tuple[int, int]


class _Floors:
    """The world's faces that something could stand on."""

    def __init__(self, world: "QuakeMap") -> None:
        lumps, (normals, distances) = world.lumps, world.face_planes
        points, starts = lumps.vertices[lumps.corners, :2], first_corners(lumps.faces)
        in_world = np.arange(len(normals)) < lumps.models[0]["faces"]
        self.faces = np.flatnonzero((normals[:, 2] > 0.5) & (world.face_kinds <= FENCE) & in_world)
        self.low, self.high = (
            f.reduceat(points, starts)[self.faces].T.copy() for f in (np.minimum, np.maximum)
        )
        self.normals, self.distances, self.world = normals[self.faces], distances[self.faces], world

    def under(self, point: np.ndarray) -> tuple[float, np.ndarray]:
        """The height of the floor below a point, and the light on it; 1 is a texture's own."""
        world, lumps, place = self.world, self.world.lumps, point[:2, None]
        near = np.flatnonzero(((self.low <= place) & (place <= self.high)).all(axis=0))
        normals = self.normals[near]
        heights = (self.distances[near] - normals[:, :2] @ point[:2]) / normals[:, 2]
        heights[heights > point[2] + 6] = -np.inf
        if not np.isfinite(heights).any():
            return -np.inf, np.full(3, 0.7)
        face, height = self.faces[near[heights.argmax()]], heights.max()
        if not len(lumps.lighting):
            return height, np.ones(3)
        row, extent = lumps.faces[face], world.lightmap_extents[face]
        texel = lumps.texinfo["axes"][row["texinfo"]] @ (*point[:2], height, 1)
        u, v = np.clip(np.rint(texel / LUXEL) - world.lightmap_starts[face], 0, extent).astype(int)
        maps = np.arange(style_counts(lumps.faces[face : face + 1])[0]) * (extent + 1).prod()
        return height, lumps.lighting[row["light"] + maps + v * (extent[0] + 1) + u].sum(
            axis=0
        ) * np.ones(3) / 128


def props_of(world: "QuakeMap") -> list[Thing]:
    placed = [
        (e, name)
        for e in meaning.spawned(world.entities)
        if (name := meaning.figure_name(e) or "") in world.figures
    ]
    if not placed:
        return []
    limits.enforce(len(placed), limits.SPRITES, "items and monsters")
    floors, props = _Floors(world), list[Thing]()
    shapes = {name: _shapes(figure, world.palette) for name, figure in world.figures.items()}
    for id, (entity, name) in enumerate(placed, len(world.lumps.faces)):
        origin = meaning.vector(entity, "origin")
        kind = entity["classname"]
        figure = world.figures[name]
        if not len(figure.faces):
            height, bottom = figure.pictures[0].shape[0], figure.poses[0, 0, 2]
            elevation = origin[2] + bottom
            place = *origin[:2], elevation
            glow = Material("white", unlit=True, shadeless=True, pixelated=True)
            props.append(
                Sprite(shapes[name], place, height=height, fps=10, material=glow, name=kind)
            )
            continue
        height, light = floors.under(origin)
        if kind.startswith("light"):
            light = np.ones(3)
        elif origin[2] - height < _DROP and kind not in _FLYING:
            origin[2] = height + (24 if kind.startswith(("monster", "item_key", "item_art")) else 0)
        settings: dict[str, Any] = {
            "position": origin,
            "rotation": (0, 0, 0 if ".bsp" in name else meaning.number(entity, "angle")),
        }
        materials = [
            m.replace(color=light.clip(0.25, 1), unlit=kind.startswith("light"))
            for m in shapes[name][0].materials
        ]
        poses = [shape.instance(materials) for shape in shapes[name]]
        for frame, pose in enumerate(poses):
            pose.loop = frame, len(poses)
        props.append(Group(poses, id=id, name=kind, **settings))
    return props


def _shapes(figure: Figure, palette: np.ndarray) -> list[Any]:
    """A mesh for each pose or, for a sprite, a texture for each frame."""
    textures = [
        as_texture(colored(picture, palette, not len(figure.faces))) for picture in figure.pictures
    ]
    if not len(figure.faces):
        return textures
    corners, pictures = figure.faces[:, :3].ravel(), figure.faces[:, 3]
    sizes = np.array([(texture.width, -texture.height) for texture in textures])[pictures.repeat(3)]
    materials = [Material(texture=texture, pixelated=True, one_sided=True) for texture in textures]
    faces, uvs = np.arange(len(corners)).reshape(-1, 3), figure.uvs[corners] / sizes
    return [
        Pose(pose[corners], faces, materials, uvs=uvs, face_materials=pictures)
        for pose in figure.poses
    ]

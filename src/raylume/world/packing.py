"""Packs a Scene into the arrays of `data`."""

from typing import Any

import numpy as np

from raylume import limits
from raylume.scenes.grid_scene import SpriteQuad
from raylume.scenes.materials import Checker, Fog, Material
from raylume.scenes.meshes import Geometry, Mesh
from raylume.scenes.movable import changed
from raylume.scenes.scene import ENCODINGS, Scene
from raylume.scenes.shapes import Box, Plane, Sphere
from raylume.simd import Vec3
from raylume.world.atlas import AtlasBuilder, Look
from raylume.world.billboards import BillboardPacker
from raylume.world.data import (
    BOX,
    MESH,
    NONE,
    PERIOD,
    PLANE,
    SPHERE,
    Atmosphere,
    Body,
    LightRecord,
    MaterialRecord,
    Meshes,
    Model,
    Slot,
    World,
)
from raylume.world.encoding import light_of

_KINDS = {Sphere: SPHERE, Box: BOX, Mesh: MESH, Plane: PLANE}
_MESH_ARRAYS: dict[str, np.ndarray] = {
    "faces": np.empty((0, 3), np.int32),
    "points": np.empty((0, 3), np.float32),
    "normals": np.empty((0, 3), np.float32),
    "uvs": np.empty((0, 2), np.float32),
    "colors": np.empty((0, 4), np.uint8),
    "lightmap_uvs": np.empty((0, 2), np.float32),
    "face_materials": np.empty(0, np.int32),
    "face_ids": np.empty(0, np.int32),
}


class SolidsPacker:
    """Does once what cannot change, and then only the rows of what has moved."""

    def __init__(self, scene: Scene) -> None:
        self.shapes, self.lights = scene.objects, scene.lights
        self.encoding = ENCODINGS.index(scene.encoding)
        meshes = [shape for shape in scene.objects if isinstance(shape, Mesh)]
        self.geometries = list(dict.fromkeys(mesh.geometry for mesh in meshes))
        limits.enforce(sum(len(g.faces) for g in self.geometries), limits.TRIANGLES, "triangles")
        atlas = AtlasBuilder()
        self._sprites = BillboardPacker(
            [m.sprite for m in meshes if isinstance(m, SpriteQuad)], atlas
        )
        bodies, slots, self.materials = self._bodies(atlas)
        materials = np.array(
            [_finish(m, self.encoding, atlas) for m in self.materials], MaterialRecord.dtype
        )
        air = _atmosphere(scene, self.encoding, atlas)
        self._fixed = World(
            bodies,
            slots,
            materials,
            None,
            None,
            _meshes(self.geometries),
            atlas.build(),
            air,
            Vec3(*scene.up),
        )
        self._latest: tuple[list[Any], np.ndarray] = [None] * len(bodies), bodies

    def _bodies(self, atlas: AtlasBuilder) -> tuple[np.ndarray, np.ndarray, list[Material]]:
        models = {geometry: number for number, geometry in enumerate(self.geometries)}
        materials: dict[int, tuple[int, Material]] = {}
        slots: list[tuple[int, int]] = []
        rows, sprites = [], 0
        for index, shape in enumerate(self.shapes):
            kind = next(_KINDS[kind] for kind in type(shape).__mro__ if kind in _KINDS)
            model = billboard = lightmap = NONE
            if isinstance(shape, Mesh):
                model = models[shape.geometry]
                lightmap = atlas.add(Look(shape.lightmap, False)) if shape.lightmap else NONE
            if isinstance(shape, SpriteQuad):
                billboard, sprites = sprites, sprites + 1
            rows.append(
                (
                    kind,
                    getattr(shape, "id", index),
                    model,
                    len(slots),
                    billboard,
                    lightmap,
                    getattr(shape, "frame", 0),
                    getattr(shape, "frames", 1),
                )
            )
            slots += [
                (index, materials.setdefault(id(m), (len(materials), m))[0])
                for m in shape.materials
            ]
            limits.enforce(len(slots), 16 * limits.OBJECTS, "objects times their materials")
        bodies = Body.zeros(len(rows))
        names = "kind", "id", "model", "first_slot", "billboard", "lightmap", "frame", "frames"
        for name, column in zip(names, np.reshape(rows, (-1, len(names))).T, strict=True):
            bodies[name] = column
        return bodies, np.array(slots, Slot.dtype), [material for _, material in materials.values()]

    def pack(self, states: list[dict[str, Any]]) -> World:
        """`states` are those of the objects, then the lights."""
        before, bodies = self._latest
        bodies = bodies.copy()
        moved = changed(states, before)
        numbers = np.reshape([self.shapes[index].placement() for index in moved], (-1, 4, 3))
        for column, name in enumerate(("axis_x", "axis_y", "axis_z", "position")):
            bodies[name][moved] = numbers[:, column]
        bodies["u_scale"][moved] = [getattr(self.shapes[index], "u_scale", 1) for index in moved]
        self._latest = states[: len(bodies)], bodies.copy()
        lights = np.array(
            [_lamp(state, self.encoding) for state in states[len(bodies) :]], LightRecord.dtype
        )
        return self._fixed._replace(bodies=bodies, lights=lights, sprites=self._sprites.pack())


def _finish(material: Material, encoding: int, atlas: AtlasBuilder) -> tuple[Any, ...]:
    def mean_and_swing(value: Any, convert: Any) -> Any:
        if not isinstance(value, Checker):
            return convert(value), 0
        even, odd = np.array([convert(value.even), convert(value.odd)])
        return (even + odd) / 2, (even - odd) / 2

    sizes = [c.size for c in (material.color, material.mirror) if isinstance(c, Checker)]
    texture = material.texture
    has_holes = texture is not None and material.alpha == "cutout" and texture.has_holes
    blends = texture is not None and material.alpha == "blend"
    see_through = 1 - (1 - 0.7 * material.glass) * material.opacity * (0.5 if blends else 1)
    return (
        *mean_and_swing(material.color, lambda color: light_of(color, encoding)),
        light_of(material.emission, encoding),
        *mean_and_swing(material.mirror, float),
        not material.mirror_adds,
        PERIOD / 2 / sizes[0] if sizes else 0,
        material.highlight,
        material.shininess,
        material.glass,
        material.ior,
        material.opacity,
        see_through if material.casts_shadow else 1,
        1 / material.texture_size,
        NONE if texture is None else atlas.add(Look(texture, has_holes, keeps_alpha=blends)),
        has_holes,
        blends,
        material.pixelated,
        material.unlit,
        material.one_sided,
        material.is_sky,
        isinstance(material.color, Checker),
    )


def _lamp(state: dict[str, Any], encoding: int) -> tuple[Any, ...]:
    is_sun = "direction" in state
    return (
        [-value for value in state["direction"]] if is_sun else state["position"],
        [value * state["intensity"] for value in light_of(state["color"], encoding)],
        state["falloff"] ** -2 if state.get("falloff") else 0,
        is_sun,
        state["shadows"],
        state["follows_camera"],
    )


def _atmosphere(scene: Scene, encoding: int, atlas: AtlasBuilder) -> Any:
    sky, fog = scene.sky, scene.fog or Fog()
    colors = {
        "ambient": scene.ambient,
        "zenith": sky.zenith,
        "horizon": sky.horizon,
        "nadir": sky.nadir,
        "fog": fog.color,
    }
    return Atmosphere.of(
        **{name: light_of(color, encoding) for name, color in colors.items()},
        fog_start=fog.start,
        fog_rate=1 / (fog.end - fog.start) if scene.fog else 0,
        shadow_strength=scene.shadow_strength,
        panorama=NONE if sky.panorama is None else atlas.add(Look(sky.panorama, False)),
        is_transparent=scene.transparent,
        max_depth=scene.max_depth,
        encoding=encoding,
    )


def joined(arrays: list[Any], empty: np.ndarray) -> tuple[np.ndarray, list[int]]:
    """Arrays end to end, and where each begins: NONE for a None. A single one is not copied."""
    present = [array for array in arrays if array is not None]
    ends = iter(np.cumsum([0, *map(len, present)]).tolist())
    starts = [NONE if array is None else next(ends) for array in arrays]
    return present[0] if len(present) == 1 else np.concatenate([empty, *present]), starts


def _meshes(geometries: list[Geometry]) -> Meshes:
    models, arrays = Model.zeros(len(geometries)), {}
    for name, empty in _MESH_ARRAYS.items():
        arrays[name], models[name] = joined([getattr(g, name) for g in geometries], empty)
    for model, geometry in zip(models, geometries, strict=True):
        model["half_size"] = np.ptp(geometry.bounds, axis=0) / 2 / geometry.radius
        model["face_count"], model["point_count"] = len(geometry.faces), len(geometry.points)
    arrays["colors"] = arrays["colors"].view(np.int32).ravel()
    return Meshes(models, **arrays)

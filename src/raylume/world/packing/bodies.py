"""Things, into bodies."""

import math
import struct
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile
from typing import Any

from raylume import limits
from raylume.scenes.camera import level_axes
from raylume.scenes.clouds import Lines, Points
from raylume.scenes.geometry import Geometry
from raylume.scenes.grid_meshes import UNIT_SQUARE, Terrain
from raylume.scenes.materials import Material
from raylume.scenes.meshes import Mesh
from raylume.scenes.shapes import Box, Capsule, Cylinder, Plane, Sphere
from raylume.scenes.sprites import Sprite
from raylume.scenes.textures import Texture
from raylume.scenes.things import Group, Thing
from raylume.world import data
from raylume.world.billboards import Billboard
from raylume.world.data import NONE, Body, Slot
from raylume.world.encoding import SRGB
from raylume.world.packing.materials import MaterialPacker, look_of
from raylume.world.packing.meshes import MeshPacker
from raylume.world.packing.pools import Pool, row
from raylume.world.packing.poses import Poses
from raylume.world.packing.rigs import RigPacker
from raylume.world.packing.textures import AtlasPacker, Look, Run

_KINDS: dict[type, int] = {
    Sphere: data.SPHERE,
    Box: data.BOX,
    Mesh: data.MESH,
    Plane: data.PLANE,
    Cylinder: data.CYLINDER,
    Capsule: data.CAPSULE,
    Sprite: data.SPRITE,
    Points: data.POINTS,
    Lines: data.LINES,
    Group: data.HIDDEN,
}
_PLACEMENT = struct.Struct("12d")
_HOLE = Texture(1, 1, bytes(4))


@dataclass(slots=True)
class _Holdings:
    """What one body uses, and must give back."""

    materials: tuple[Material, ...] = ()
    first_slot: int = 0
    geometry: Geometry | None = None
    textures: Run = ()  # a mesh's lightmap, or a sprite's pictures
    first_texture: int = NONE
    sprite: int = NONE
    id: int = NONE
    is_overlaid: bool = False


class BodyPacker:
    """`put` and `drop` things, `move` them, and then `settle` them all at once.

    In a new world, things get rows in the order that they are put, and sprites likewise.
    """

    def __init__(
        self, atlas: AtlasPacker, encoding: int, up: Any, has_terrain: bool, things: list[Thing]
    ) -> None:
        self.bodies, self.slots = Pool(Body.zeros, len(things)), Pool(Slot.zeros, 1)
        self.sprites = Pool(Billboard.zeros, sum(isinstance(thing, Sprite) for thing in things))
        self.materials = MaterialPacker(atlas, encoding, SRGB if has_terrain else encoding)
        self.meshes = MeshPacker()
        self.rigs = RigPacker()
        self.rows: dict[Thing, int] = {}
        self.overlaid_count = 0
        """Of all bodies but terrain, groups and sprites with no material of their own."""
        self.version = 0
        """It grows whenever a body comes, goes or moves."""
        self._atlas, self._poses, self._axes = atlas, Poses(), level_axes(up).tolist()
        self._holdings: dict[Thing, _Holdings] = {}
        self._placed: dict[Thing, None] = {}
        self._plain_material = Material("white", pixelated=True, shadeless=not has_terrain)
        self._plain_with_picture = self._plain_material.replace(texture=_HOLE)

    def put(self, thing: Any, id: int, parent: Thing | None) -> None:
        """Add a thing, or take in every change to it."""
        if thing not in self.rows:
            self.rows[thing], self._holdings[thing] = self.bodies.take(1), _Holdings()
            self._poses.make_room(self.bodies.array)
        number, held = self.rows[thing], self._holdings[thing]
        kind = next(_KINDS[base] for base in type(thing).__mro__ if base in _KINDS)
        geometry, materials, textures = self._needs(thing)
        self._poses.set_parent(number, NONE if parent is None else self.rows[parent])
        geometry = self.rigs.put(thing, number, self._poses.outermost(number), geometry)
        model = self.meshes.swap(held.geometry, geometry)
        held.geometry, held.id = geometry, id
        self._hold_materials(held, number, materials)
        self._hold_textures(held, textures)
        if kind == data.SPRITE and held.sprite == NONE:
            held.sprite = self.sprites.take(1)
        is_plain_sprite = kind == data.SPRITE and thing.material is None
        self._set_overlaid(held, not (isinstance(thing, Terrain | Group) or is_plain_sprite))
        frame, frames = getattr(thing, "loop", (0, 1))
        self.bodies.array[number] = row(
            Body,
            kind=kind,
            id=id,
            model=model,
            first_slot=held.first_slot,
            sprite=held.sprite,
            lightmap=held.first_texture if kind == data.MESH else NONE,
            frame=frame,
            frames=frames,
            u_scale=getattr(thing, "u_scale", 1),
            half_length=thing.length / 2 / thing.radius if kind == data.CAPSULE else 0,
            is_terrain=isinstance(thing, Terrain),
        )
        self._placed[thing] = None

    def drop(self, thing: Thing) -> None:
        number, held = self.rows.pop(thing), self._holdings.pop(thing)
        self.meshes.swap(held.geometry, None)
        self.rigs.drop(thing)
        self._hold_materials(held, number, ())
        self._hold_textures(held, ())
        self._set_overlaid(held, False)
        if held.sprite != NONE:
            self.sprites.give_back(held.sprite, 1)
        self.bodies.give_back(number, 1)
        self._placed.pop(thing, None)
        self.version += 1

    def move(self, thing: Thing) -> None:
        self._placed[thing] = None

    def settle(self, transformed: list[Thing]) -> None:
        """Work out the places of all that was put or moved, and of what has a new `transform`."""
        placed, self._placed = self._placed, {}
        for thing in placed:
            self._poses.read_place(thing, self.rows[thing])
        things = list(placed | dict.fromkeys(transformed)) if placed else transformed
        if not things:
            return
        kinds = set(map(type, things))
        if any(issubclass(kind, Group) for kind in kinds):
            groups = [thing for thing in things if isinstance(thing, Group)]
            held: Any = (part for group in groups for part in group.descendants())
            things = list(dict.fromkeys([*things, *filter(self.rows.__contains__, held)]))
            kinds = set(map(type, things))
        self._poses.place(things, list(map(self.rows.__getitem__, things)))
        self.rigs.note_placed(things)
        if any(issubclass(kind, Sprite) for kind in kinds):
            for thing in things:
                if isinstance(thing, Sprite):
                    self._place_sprite(thing)
        self.version += 1

    def _needs(self, thing: Any) -> tuple[Geometry | None, tuple[Material, ...], Run]:
        if isinstance(thing, Sprite):
            material, pictures = thing.material or self._plain_material, thing.textures
            pictures = (material.texture,) * len(pictures) if material.texture else pictures
            looks = [look_of(material, picture) for picture in pictures]
            return UNIT_SQUARE.geometry, (self._with_picture(material),), tuple(looks)
        lightmap = getattr(thing, "lightmap", None)
        looks = [] if lightmap is None else [Look(lightmap, keeps_holes=False)]
        return getattr(thing, "geometry", None), getattr(thing, "materials", ()), tuple(looks)

    def _with_picture(self, material: Material) -> Material:
        """Engines put a sprite's own picture in place of its material's, if that has one."""
        is_plain = material is self._plain_material
        return self._plain_with_picture if is_plain else material.replace(texture=_HOLE)

    def _hold_materials(self, held: _Holdings, body: int, materials: tuple[Material, ...]) -> None:
        if materials is held.materials:
            return
        slots = [(body, self.materials.acquire(material)) for material in materials]
        for material in held.materials:
            self.materials.release(material)
        self.slots.give_back(held.first_slot, len(held.materials))
        held.materials, held.first_slot = materials, self.slots.put(slots) if slots else 0
        limits.enforce(self.slots.end, 16 * limits.OBJECTS, "objects times their materials")

    def _hold_textures(self, held: _Holdings, textures: Run) -> None:
        held.first_texture = self._atlas.runs.acquire(textures) if textures else NONE
        if held.textures:
            self._atlas.runs.release(held.textures)
        held.textures = textures

    def _set_overlaid(self, held: _Holdings, is_overlaid: bool) -> None:
        self.overlaid_count += is_overlaid - held.is_overlaid
        held.is_overlaid = is_overlaid

    def _place_sprite(self, sprite: Sprite) -> None:
        """It stays upright: its body's axes only resize it, and turn it about the up."""
        held, (name, start, plays_once) = self._holdings[sprite], sprite.playing
        body, (east, north, up) = self.bodies.array[self.rows[sprite]], self._axes
        placement = _PLACEMENT.unpack_from(body.tobytes())
        across, upward = (_turned(placement, axis) for axis in (east, up))
        wider, taller = math.hypot(*across), math.hypot(*upward)
        textures, animations = [look.texture for look in held.textures], sprite.animations
        earlier = takewhile(lambda other: other != name, animations)
        scale, rise = sprite.height / textures[0].height, sprite.elevation * taller
        stretch = (sprite.width / textures[0].width / scale if sprite.width else 1) * wider / taller
        yaw = math.atan2(_dot(across, north), _dot(across, east))
        self.sprites.array[held.sprite] = row(
            Billboard,
            position=[at + axis * rise for at, axis in zip(placement[9:], up, strict=True)],
            start=start,
            facing=math.radians(sprite.facing % 360) + yaw,
            scale=0 if body["is_hidden"] else scale * taller,
            stretch=stretch,
            reach=max([texture.width for texture in textures]) * stretch / 2,
            rise=max([texture.height for texture in textures]) / 2,
            texture=held.first_texture + sum(len(animations[other]) for other in earlier),
            directions=sprite.directions,
            frames=len(animations[name]) // sprite.directions,
            frame=sprite.frame,
            fps=sprite.fps,
            plays_once=plays_once,
            id=held.id,
            is_plain=not held.is_overlaid,
        )


def _dot(a: Sequence[float], b: Sequence[float]) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


def _turned(placement: Sequence[float], vector: Sequence[float]) -> list[float]:
    return [_dot(placement[axis::3], vector) for axis in range(3)]

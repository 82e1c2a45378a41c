"""A map's items, torches and monsters, as things."""

from typing import TYPE_CHECKING, Any, NamedTuple

from raylume import limits
from raylume.scenes.materials import Material
from raylume.scenes.meshes import Mesh
from raylume.scenes.quake import entities as meaning
from raylume.scenes.quake.figures import SPINS, clip_of, materials_of, mesh_arrays, sprite_of
from raylume.scenes.quake.floors import resting_heights
from raylume.scenes.quake.pictures import brightened
from raylume.scenes.quake.rigging import spin
from raylume.scenes.quake.roles import Role, role_of
from raylume.scenes.things import Group, Thing

if TYPE_CHECKING:
    from raylume.scenes.quake.map import QuakeMap

_BOX_MIDDLE = 16, 16, 0


class Pose(Mesh):
    """One frame of a looping model: it shows only while the frame `loop[0]` of `loop[1]` is due."""

    __slots__ = ("loop",)
    loop: tuple[int, int]


class _Outfit(NamedTuple):
    file: str
    skin: int
    opacity: float
    glows: bool


class Props:
    """Makes a map's things, and repaints them when its brightness changes."""

    def __init__(self, world: "QuakeMap") -> None:
        self.by_entity: dict[int, Thing] = {}
        self._figures, self._palette = world.figures, brightened(world.palette, world.brightness)
        self._materials: dict[_Outfit, list[Material]] = {}
        self._worn: list[tuple[Mesh, _Outfit]] = []
        self._poses: dict[Role, list[Pose]] = {}
        roles = {
            index: role
            for index, entity in enumerate(world.entities)
            if meaning.is_spawned(entity) and (role := role_of(entity, world.entities[0]))
            if role.file in world.figures
        }
        if not roles:
            return
        limits.enforce(len(roles), limits.SPRITES, "items and monsters")
        falling: dict[Thing, list[float]] = {}
        for id, (index, role) in enumerate(roles.items(), len(world.lumps.faces)):
            entity = world.entities[index]
            thing = self.by_entity[index] = self._thing(entity, role, id)
            origin = meaning.vector(entity, "origin")
            if role.feet is not None:
                middle = origin + _BOX_MIDDLE if role.file.endswith(".bsp") else origin
                falling[thing] = [*middle, role.feet]
            thing.position, thing.name, thing.solid = origin, entity["classname"], False
        if falling:
            heights = resting_heights(world.lumps, world.brushes, list(falling.values()))
            for thing, height in zip(falling, heights, strict=True):
                thing.position = *thing.position[:2], height

    def repaint(self, palette: Any) -> None:
        """What has been given another material since keeps that."""
        old, self._materials, self._palette = self._materials, {}, palette
        for mesh, outfit in self._worn:
            if list(mesh.materials) == old[outfit]:
                mesh.material = self._materials_for(outfit)

    def _thing(self, entity: meaning.Entity, role: Role, id: int) -> Thing:
        figure, opacity = self._figures[role.file], meaning.alpha(entity)
        if figure.is_sprite:
            return sprite_of(figure, self._palette, {"frame": clip_of(figure, role.frame)}, opacity)
        skin = int(meaning.number(entity, "skin")) if role.skin is None else role.skin
        outfit = _Outfit(role.file, skin, opacity, entity["classname"].startswith("light"))
        if role not in self._poses:
            self._poses[role] = self._poses_for(role, outfit)
        poses = [pose.instance(self._materials_for(outfit)) for pose in self._poses[role]]
        self._worn += [(pose, outfit) for pose in poses]
        pitch, yaw, roll = meaning.angles(entity)
        return Group(poses, id=id, rotation=(roll, -pitch, 0 if figure.flags & SPINS else yaw))

    def _poses_for(self, role: Role, outfit: _Outfit) -> list[Pose]:
        figure = self._figures[role.file]
        shown, arrays = clip_of(figure, role.frame, role.frames).poses, mesh_arrays(figure)
        arrays["smooth"] = role.file.endswith(".mdl") and not outfit.glows
        materials = self._materials_for(outfit)
        poses = [Pose(figure.poses[number], material=materials, **arrays) for number in shown]
        for frame, pose in enumerate(poses):
            pose.loop = frame, len(poses)
            if figure.flags & SPINS:
                spin(pose)
        return poses

    def _materials_for(self, outfit: _Outfit) -> list[Material]:
        if outfit not in self._materials:
            file, skin, opacity, glows = outfit
            self._materials[outfit] = materials_of(
                self._figures[file], self._palette, skin, opacity=opacity, shadeless=glows
            )
        return self._materials[outfit]

"""Posed meshes, into actors; and what their instances share, into pools."""

from functools import partial
from typing import Any

import numpy as np

from raylume.scenes.deforming import BONE_FLOATS
from raylume.scenes.geometry import Geometry
from raylume.scenes.meshes import Modelled
from raylume.scenes.posing import Moved, Pose
from raylume.scenes.rigs import (
    Bone,
    Influence,
    Node,
    Rig,
    RigArrays,
    Rigging,
    RiggingArrays,
    Shift,
    Track,
)
from raylume.simd import Packed
from raylume.world.data import NONE
from raylume.world.packing.pools import Pool, Shared, grown, repacked
from raylume.world.rigs import PLACED, Actor, Rigs

_ZEROS: dict[str, Any] = {
    "nodes": Node.zeros,
    "tracks": Track.zeros,
    "numbers": np.zeros,
    "order": partial(np.zeros, dtype=np.int32),
    "bones": Bone.zeros,
    "points": lambda count: np.zeros((count, 3), np.float32),
    "normals": lambda count: np.zeros((count, 3), np.float32),
    "influences": Influence.zeros,
    "target_ends": partial(np.zeros, dtype=np.int32),
    "shifts": Shift.zeros,
}
Spans = dict[str, tuple[int, int]]


class _Role:
    """What one actor holds. `own` is the copy of `geometry` that its poses may overwrite."""

    def __init__(self, number: int, rigging: Rigging, geometry: Geometry) -> None:
        self.number, self.rigging, self.geometry = number, rigging, geometry
        self.own = geometry.private_copy() if rigging.deforms else geometry


class RigPacker:
    def __init__(self) -> None:
        self._actors = Pool(Actor.zeros)
        self._pools = {name: Pool(zeros) for name, zeros in _ZEROS.items()}
        self._shared: Shared[Rig | Rigging, Spans] = Shared(self._make, self._free)
        self._roles: dict[Modelled, _Role] = {}
        self._moved, self._palette = Moved.zeros(0), np.zeros(0, np.float32)
        self._stamp = np.zeros(1, np.int64)
        self._packed: Packed | None = None
        self._is_packed = False

    def __bool__(self) -> bool:
        return bool(self._roles)

    @property
    def is_playing(self) -> bool:
        """Whether any pose follows the clock."""
        return bool(self._roles) and bool(self._actors.array["pose"]["speed"].any())

    def rigs(self) -> Packed:
        if not (self._packed and self._is_packed):
            rig = RigArrays(*(self._pools[name].array for name in RigArrays._fields))
            mesh = RiggingArrays(*(self._pools[name].array for name in RiggingArrays._fields))
            rigs = Rigs(self._actors.array, rig, mesh, self._moved, self._palette, self._stamp)
            self._packed, self._is_packed = repacked(self._packed, rigs), True
        return self._packed

    def put(
        self, thing: Any, body: int, outermost: int, geometry: Geometry | None
    ) -> Geometry | None:
        """Take in a thing's pose, if it has one. Returns the geometry that its body is to use."""
        rigging = thing.rigging if getattr(thing, "current_pose", None) else None
        role = self._roles.get(thing)
        if role and (role.rigging is not rigging or role.geometry is not geometry):
            self.drop(thing)
        if rigging is None or geometry is None:
            return geometry
        if thing not in self._roles:
            self._roles[thing] = self._cast(rigging, body, outermost, geometry)
        self.read_poses([thing])
        return self._roles[thing].own

    def drop(self, thing: Any) -> None:
        if role := self._roles.pop(thing, None):
            self._actors.give_back(role.number, 1)
            self._shared.release(role.rigging)
            self._shared.release(role.rigging.rig)

    def read_poses(self, things: list[Modelled]) -> None:
        poses = {self._roles[t].number: t.current_pose for t in things if t in self._roles}
        if poses := {number: pose for number, pose in poses.items() if pose}:
            records = np.frombuffer(b"".join(poses.values()), Pose.dtype)
            self._actors.array["pose"][list(poses)] = records

    def note_placed(self, things: list[Any]) -> None:
        """These things' bodies have just been written, with no pose in them."""
        if self._roles:
            numbers = [role.number for role in map(self._roles.get, things) if role]
            self._actors.array["state"][numbers] = PLACED

    def _cast(self, rigging: Rigging, body: int, outermost: int, geometry: Geometry) -> _Role:
        role, rig = _Role(self._actors.take(1), rigging, geometry), rigging.rig
        self._actors.array[role.number] = Actor.of(
            to_mesh=rigging.to_mesh,
            center=geometry.center,
            radius=geometry.radius,
            shown_weight=NONE,
            state=PLACED,
            body=body,
            outermost=outermost,
            animations=len(rig.animations),
            node=rigging.node,
            **self._shared.acquire(rig) | self._shared.acquire(rigging),
        )
        self._moved = grown(self._moved, len(rig.arrays.nodes), Moved.zeros)
        floats = len(rigging.arrays.bones) * BONE_FLOATS
        self._palette = grown(self._palette, floats, partial(np.zeros, dtype=np.float32))
        self._is_packed = False
        return role

    def _make(self, shared: Rig | Rigging) -> Spans:
        arrays = shared.arrays._asdict().items()
        starts = {name: self._pools[name].put(rows) if len(rows) else 0 for name, rows in arrays}
        return {name: (starts[name], starts[name] + len(rows)) for name, rows in arrays}

    def _free(self, _: Rig | Rigging, spans: Spans) -> None:
        for name, (start, stop) in spans.items():
            self._pools[name].give_back(start, stop - start)

"""Quake's models in motion, as rigs."""

from functools import cache

import numpy as np

from raylume.scenes.materials import Material
from raylume.scenes.meshes import Mesh, rigged
from raylume.scenes.quake.figures import Figure, clips_of, mesh_arrays
from raylume.scenes.rigs import (
    LINEAR,
    ROTATION,
    WEIGHTS,
    Channel,
    Deformation,
    Rig,
    Rigging,
    morph_target,
)

_SPIN_SECONDS = 3.6
_UNMOVED = 0, 0, 0, 0, 0, 0, 1, 1, 1, 1
"""A translation, a quaternion and a scale."""


def animated_mesh(figure: Figure, materials: list[Material]) -> Mesh:
    """Each pose is a morph target. An animation blends from one to the next, and to its first."""
    mesh = Mesh(figure.poses[0], material=materials, smooth=True, **mesh_arrays(figure))
    rest, targets, animations = mesh.geometry, [], []
    for pose in figure.poses:
        normals = np.subtract(rest.deformed(pose).normals, rest.normals)  # type: ignore[arg-type]
        targets.append(morph_target(pose - rest.vertices, normals))
    for name, (poses, fps) in clips_of(figure).items():
        weights = np.equal.outer([*poses, poses[0]], range(len(targets))).astype(float)
        times = np.arange(len(weights)) / fps
        animations.append((name, [Channel(0, WEIGHTS, LINEAR, times, weights)]))
    rigged(mesh, _rigging(animations, Deformation(rest.vertices, rest.normals, targets)), False)
    return mesh


def spin(mesh: Mesh) -> None:
    """Set an item turning about its origin."""
    rigged(mesh, _spinning(), False).play(0)


@cache
def _spinning() -> Rigging:
    shares = np.linspace(0, 1, 5)
    turns = np.outer(np.sin(np.pi * shares), (0, 0, 1, 0))
    turns[:, 3] = np.cos(np.pi * shares)
    return _rigging([("spin", [Channel(0, ROTATION, LINEAR, shares * _SPIN_SECONDS, turns)])], None)


def _rigging(
    animations: list[tuple[str, list[Channel]]], deformation: Deformation | None
) -> Rigging:
    weights = np.zeros(len(deformation.targets) if deformation else 0)
    rig = Rig([-1], np.eye(4)[None], [np.append(_UNMOVED, weights)], animations)
    return Rigging(rig, 0, [0], np.eye(4)[None], np.eye(4), deformation)

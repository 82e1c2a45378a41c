"""The moves of a glTF file's cameras and lights in one animation, as a scene's keys."""

import math
from pathlib import Path
from typing import Any

import numpy as np

from raylume.errors import warn
from raylume.formats.gltf.nodes import Tree
from raylume.scenes.camera import Camera
from raylume.scenes.deforming import posed_alone
from raylume.scenes.geometry import unit_rows
from raylume.scenes.keys import Key
from raylume.scenes.lights import Light
from raylume.scenes.posing import AT_REST, POSE_LAYOUT
from raylume.scenes.rigs import Rigging

_KEYS_A_SECOND, _MOST_KEYS = 60, 20_000
_LEVEL = 0.02
"""The sine of the least roll that is worth a warning."""


def flight_keys(
    path: Path, tree: Tree, animation: int, subjects: dict[Camera | Light, int]
) -> list[Key]:
    """`subjects` gives the node of each. Those that the animation leaves still get no keys."""
    moving = {
        subject: Rigging(tree.rig, node, [node], np.eye(4)[None], np.eye(4), None)
        for subject, node in subjects.items()
        if tree.is_moved(node)
    }
    duration, keys = tree.rig.animations[animation].duration, list[Key]()
    for subject, rigging in moving.items():
        steps = min(math.ceil(duration * _KEYS_A_SECOND), _MOST_KEYS // len(moving))
        times = np.linspace(0, duration, steps + 1).tolist()
        poses = [POSE_LAYOUT.pack(time, 0, 0, 0, animation, AT_REST, False) for time in times]
        matrices = np.array([posed_alone(rigging, pose)[2][:3] for pose in poses])
        if np.allclose(matrices, tree.matrices[rigging.node, :3]):
            continue
        values = {"position": matrices[..., 3], "direction": -unit_rows(matrices[..., 2])}
        if isinstance(subject, Camera):
            ahead = values["direction"] * math.dist(subject.eye, subject.target)
            values = {"eye": values["position"], "target": values["position"] + ahead}
            if (abs(unit_rows(matrices[..., 0])[:, 1]) > _LEVEL).any():
                warn(f"{path}: its moving camera is kept level, and does not roll")
        values = {name: rows for name, rows in values.items() if hasattr(subject, name)}
        named: Any = "camera" if isinstance(subject, Camera) else subject
        for number, time in enumerate(times):
            keys.append(Key(time, named, **{name: rows[number] for name, rows in values.items()}))
    return keys

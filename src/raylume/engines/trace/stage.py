"""Packs a Scene for the ray tracer."""

from typing import Any

import numpy as np

from raylume.engines.stage import Stage
from raylume.engines.trace import frame
from raylume.engines.trace.data import FEW_BODIES, Scratch, Tracer, new_scratch
from raylume.query.building import new_build
from raylume.query.data import Leaf, Node, Tree
from raylume.query.mesh_trees import tree_of
from raylume.scenes.scene import Scene
from raylume.simd import Kernel
from raylume.world.data import PLANE
from raylume.world.packing import SolidsPacker, joined

_update = Kernel(frame.update.source)  # type: ignore[attr-defined]


class TraceStage(Stage):
    pixels_per_thread = 8_000
    takes_samples = True

    def __init__(self, scene: Scene) -> None:
        super().__init__([*scene.objects, *scene.lights])
        self._packer = packer = SolidsPacker(scene)
        self._max_depth = scene.max_depth
        trees = [tree_of(geometry) for geometry in packer.geometries]
        self._trees = Tree.zeros(len(trees))
        self._nodes, self._trees["nodes"] = joined([t.nodes for t in trees], Node.zeros(0))
        self._leaves, self._trees["leaves"] = joined([t.leaves for t in trees], Leaf.zeros(0))
        self._is_many = len(scene.objects) > FEW_BODIES

    def pack(self, states: list[dict[str, Any]]) -> Tracer:
        world = self._packer.pack(states)
        stage = Tracer(
            world,
            world.bodies,
            self._trees,
            self._nodes,
            self._leaves,
            new_build(len(world.bodies) * self._is_many, leaf_size=1),
            np.zeros((2, 3)),
            np.flatnonzero(world.bodies["kind"] == PLANE),
            world.up,
            frame.update,
            frame.count_parts,
            frame.prepare,
            frame.draw,
        )
        if self._is_many:
            _update(stage)
        return stage

    def scratch(self, width: int, height: int) -> Scratch:
        return new_scratch(len(self._packer.shapes), len(self._packer.lights), self._max_depth)

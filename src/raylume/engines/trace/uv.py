"""Texture coordinates, by a small kernel of their own, so that other pictures pay nothing."""

import math

from raylume.engines.trace import frame
from raylume.engines.trace.data import SIDE, TILE, WIDTH, Scratch, Tracer, arrival
from raylume.engines.trace.intersect import meet_scene
from raylume.engines.trace.lens import bent_steps, camera_rays, picture_point, pixel_cone
from raylume.engines.trace.paths import clip_far, launch
from raylume.engines.trace.stage import TraceStage
from raylume.query.wide_trees import NO_WIDE_FOREST
from raylume.query.wrapping import shape_uv
from raylume.scenes.frame import Canvas
from raylume.shading.response import closed_gate
from raylume.simd import Floats, greatest, inline, length, minimum, routine, select, splat
from raylume.world.attributes import corners_of, uv_at
from raylume.world.data import MESH, NONE
from raylume.world.live import LiveWorld
from raylume.world.view import View


class UvStage(TraceStage):
    def pack(self, live: LiveWorld) -> Tracer:
        return super().pack(live)._replace(draw=_draw, gate=closed_gate, wide=NO_WIDE_FOREST)


@routine
def _draw(stage: Tracer, view: View, canvas: Canvas, scratch: Scratch, part: int) -> None:
    left, top = frame.corner_of_tile(view, part)
    width, spread = pixel_cone(view, 1)
    for y in range(top, minimum(top + TILE, view.height), SIDE):
        for x in range(left, minimum(left + TILE, view.width), SIDE):
            if len(canvas.bends):
                scratch.survey.steps = bent_steps(view, canvas.bends, x, y)
            ray = camera_rays(view, scratch.survey.steps + picture_point(view, x + 0.5, y + 0.5))
            path, cosine = scratch.paths[0], 1 / length(ray.direction)
            launch(stage, path, ray.origin, ray.direction * cosine, width, cosine * spread)
            path.probe.is_direct = True
            meet_scene(stage, scratch, path.probe, False)
            if view.far:
                clip_far(view, path.probe)
            u, v = _uv_of_hits(stage, scratch)
            for row in range(minimum(SIDE, view.height - y)):
                for column in range(minimum(SIDE, view.width - x)):
                    uv = canvas.uv[view.first_pixel + (y + row) * view.width + x + column]
                    uv[0], uv[1] = u[row * SIDE + column], v[row * SIDE + column]


@inline
def _uv_of_hits(stage: Tracer, scratch: Scratch) -> tuple[Floats, Floats]:
    world, path = stage.world, scratch.paths[0]
    probe, point = path.probe, arrival(path)[0]
    across = down = splat(math.nan, WIDTH)
    left = probe.slot
    while greatest(left) >= 0:
        slot = greatest(left)
        lanes, body = left == slot, world.slots[slot].body
        placed, face = scratch.placed[body], select(lanes, probe.face, 0)
        if placed.kind < MESH:
            u, v, _ = shape_uv(world, placed, slot, face, point, probe.direction)
            across, down = select(lanes, (u, v), (across, down))
        elif placed.kind == MESH and world.meshes.models[placed.model].uvs != NONE:
            model = world.meshes.models[placed.model]
            at = corners_of(world.meshes, model, face, probe.u, probe.v)
            u, v = uv_at(world.meshes.uvs[model.uvs :], at)
            across, down = select(lanes, (u * world.bodies[body].u_scale, v), (across, down))
        left = select(lanes, NONE, left)
    return across, 1 - down

"""Sets the ray caster up for a world."""

from typing import ClassVar

import numpy as np

from raylume.engines.cast import data, frame
from raylume.engines.cast.data import KNOTS, SLAB, WIDTH
from raylume.engines.stage import Stage, nothing_to_update
from raylume.shading.grid_shadows import Clearing
from raylume.world.data import LightRecord
from raylume.world.live import LiveWorld

_ADVICE = 'the ray caster cannot draw {}; engine="trace" can'


class CastStage(Stage):
    refusals: ClassVar = {
        frame.ORTHOGRAPHIC: _ADVICE.format("an orthographic view"),
        frame.STEEP: _ADVICE.format("a view more than 45 degrees up or down"),
        frame.ROLLED: _ADVICE.format("a camera that is rolled"),
        frame.UNDERGROUND: _ADVICE.format("from below the floor"),
    }
    pixels_per_thread = 200_000

    def pack(self, live: LiveWorld) -> frame.Caster:
        return frame.Caster(
            live.packed, nothing_to_update, frame.count_parts, frame.prepare, frame.draw
        )

    def scratch(self, live: LiveWorld, width: int, height: int) -> data.Scratch:
        scratch = data.Scratch(
            sight=data.Sight.zeros(),
            slab=data.Slab.zeros(),
            rays=data.Ray.zeros(SLAB),
            lamps=None,
            knots=data.Knot.zeros(KNOTS + 1),
            light=data.SlabLight.zeros(),
            clearings=None,
            shown=None,
            order=None,
            changes=np.zeros((height + 1, 2), np.int64),
            depth=np.zeros((height, SLAB + WIDTH), np.float32),
            tags=np.zeros((height, SLAB + WIDTH), np.int32),
        )
        return self.refitted(live, scratch)

    def refitted(self, live: LiveWorld, scratch: data.Scratch) -> data.Scratch:
        sprites, lights = len(live.world.sprites), len(live.world.lights)
        return scratch._replace(
            lamps=LightRecord.zeros(lights),
            clearings=Clearing.zeros(lights),
            shown=data.Shown.zeros(sprites),
            order=np.zeros(sprites, np.int64),
        )

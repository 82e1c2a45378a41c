"""Sets the ray caster up for a world."""

from typing import ClassVar

import numpy as np

from raylume.engines.cast import data, frame
from raylume.engines.cast.data import SLAB, WIDTH
from raylume.engines.stage import Stage, nothing_to_update
from raylume.world.atlas import OPAQUE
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

    def pack(self, live: LiveWorld) -> data.Level:
        world, grid = live.world, live.world.grid.value
        air, settings = world.air[()], grid.settings[()]
        fog = bytes([round(channel * 255) for channel in air["fog"].tolist()])
        return data.Level(
            world=live.packed,
            cells=grid.cells,
            floor=grid.floor,
            ceiling=grid.ceiling,
            blocks=grid.blocks,
            sprites=world.sprites,
            atlas=world.atlas,
            sky=max(int(air["panorama"]), 0),
            tallest=float(settings["tallest"]),
            ceiling_height=float(settings["ceiling_height"]),
            has_ceiling=int(settings["has_ceiling"]),
            fog_color=OPAQUE | int.from_bytes(fog, "little"),
            fog_start=float(air["fog_start"]),
            fog_rate=256 * float(air["fog_rate"]),
            fog_has_density=int(air["fog_has_density"]),
            update=nothing_to_update,
            count_parts=frame.count_parts,
            prepare=frame.prepare,
            draw=frame.draw,
        )

    def scratch(self, live: LiveWorld, width: int, height: int) -> data.Scratch:
        scratch = data.Scratch(
            sight=data.Sight.zeros(),
            slab=data.Slab.zeros(),
            rays=data.Ray.zeros(SLAB),
            shown=None,
            order=None,
            changes=np.zeros((height + 1, 2), np.int64),
            depth=np.zeros((height, SLAB + WIDTH), np.float32),
            tags=np.zeros((height, SLAB + WIDTH), np.int32),
        )
        return self.refitted(live, scratch)

    def refitted(self, live: LiveWorld, scratch: data.Scratch) -> data.Scratch:
        count = len(live.world.sprites)
        return scratch._replace(shown=data.Shown.zeros(count), order=np.zeros(count, np.int64))

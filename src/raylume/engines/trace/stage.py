"""Sets the ray tracer up for a world."""

from raylume import limits
from raylume.engines.stage import Stage
from raylume.engines.trace import frame
from raylume.engines.trace.data import Scratch, Tracer, new_scratch
from raylume.query.forest import forest_of
from raylume.shading.response import gate_for
from raylume.world.live import LiveWorld


class TraceStage(Stage):
    pixels_per_thread = 8_000
    takes_samples = writes_linear = writes_albedo = clips_far = True

    def pack(self, live: LiveWorld) -> Tracer:
        functions = frame.update, frame.count_parts, frame.prepare, frame.draw
        return Tracer(live.packed, forest_of(live), *functions, gate_for(live.world))

    def scratch(self, live: LiveWorld, width: int, height: int) -> Scratch:
        return new_scratch(len(live.world.bodies), len(live.world.lights), limits.RAY_DEPTH)

    def refitted(self, live: LiveWorld, scratch: Scratch) -> Scratch:
        return self.scratch(live, 0, 0)

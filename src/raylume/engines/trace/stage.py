"""Sets the ray tracer up for a world."""

from raylume import limits
from raylume.engines.stage import Stage
from raylume.engines.trace import frame
from raylume.engines.trace.data import Scratch, Tracer, new_scratch
from raylume.query.forest import forest_of
from raylume.query.wide_trees import NO_WIDE_FOREST, WideForest, WideTrees
from raylume.shading.response import gate_for, is_plain
from raylume.simd import Packed
from raylume.world.data import World
from raylume.world.live import LiveWorld

_FEWEST_FACES = 2000
"""A smaller mesh gains too little by flight to repay a wide tree after each bend."""


def _scatters(world: World) -> bool:
    """Whether mirrors or glass may scatter rays in a large mesh."""
    materials = world.materials
    if not (world.meshes.models["face_count"] >= _FEWEST_FACES).any():
        return False
    if materials["is_sky"].any():  # In flight it would cast no shadow, whatever its material says.
        return False
    return any(materials[name].any() for name in ("mirror", "glass", "is_physical"))


class TraceStage(Stage):
    pixels_per_thread = 8_000
    takes_samples = writes_linear = writes_albedo = clips_far = True

    def __init__(self, live: LiveWorld) -> None:
        super().__init__(live)
        # Flight is compiled together with physical shading. It is not worth a pause after an edit.
        self._began_scattered = _scatters(live.world)
        self._wide: WideTrees | None = None

    def pack(self, live: LiveWorld) -> Tracer:
        functions = frame.update, frame.count_parts, frame.prepare, frame.draw
        forest, gate = forest_of(live), gate_for(live.world, self._began_scattered)
        return Tracer(live.packed, forest, *functions, gate, self._wide_forest(live, forest))

    def _wide_forest(self, live: LiveWorld, forest: Packed) -> WideForest:
        can_fly = self._began_scattered or not is_plain(live.world)
        if not (can_fly and _scatters(live.world)):
            return NO_WIDE_FOREST
        self._wide = self._wide or WideTrees(live, _FEWEST_FACES)
        self._wide.forget_changed(forest.value, with_bodies=False)
        self._wide.widen(live.packed, forest)
        return self._wide.forest

    def scratch(self, live: LiveWorld, width: int, height: int) -> Scratch:
        return new_scratch(len(live.world.bodies), len(live.world.lights), limits.RAY_DEPTH)

    def refitted(self, live: LiveWorld, scratch: Scratch) -> Scratch:
        return self.scratch(live, 0, 0)

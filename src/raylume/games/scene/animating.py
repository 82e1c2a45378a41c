"""Choosing what a sprite or a loaded model plays."""

from raylume.games.scene.data import SPRITE, Facts, Store
from raylume.games.scene.placing import place
from raylume.scenes.posing import AT_REST
from raylume.simd import floor_int, inline, routine
from raylume.world.data import NONE

_UNKNOWN = "this thing has no animation of that name"


@inline
def _row_of(store: Store, facts: Facts, name: int) -> int:
    for row in range(facts.animations.start, facts.animations.stop):
        if store.shared.animations[row].name == name:
            return row
    return NONE


@routine
def play_sprite(store: Store, index: int, name: int, time: float, once: bool) -> None:
    status, row = store.world.parts[index], _row_of(store, store.shared.facts[index], name)
    if row == NONE:
        raise LookupError(_UNKNOWN)
    status.animation, status.start, status.plays_once = row, time, once
    place(store, index)


@routine
def has_sprite_finished(store: Store, index: int, time: float) -> bool:
    status = store.world.parts[index]
    if store.shared.facts[index].kind != SPRITE or not status.plays_once:
        return False
    frame = status.frame + floor_int((time - status.start) * status.fps)
    return frame >= store.shared.animations[status.animation].frames


@routine
def pose_model(
    store: Store,
    first: int,
    names: tuple[int, int],
    times: tuple[float, float],
    weight: float,
    speed: float,
    loops: bool,
) -> None:
    """Each of its meshes that has the first animation takes the pose."""
    animations, is_known = store.shared.animations, first == store.absent
    for index in range(first, store.shared.facts[first].end):
        facts, status = store.shared.facts[index], store.world.parts[index]
        row, blend = _row_of(store, facts, names[0]), _row_of(store, facts, names[1])
        if row != NONE and facts.kind != SPRITE:
            pose, is_known = status.pose, is_known or blend != NONE
            pose.animation = animations[row].first
            pose.blend = AT_REST if blend == NONE else animations[blend].first
            pose.time, pose.blend_time = times
            pose.weight, pose.speed, pose.loops = weight if names[1] else 0.0, speed, loops
    if not is_known:
        raise LookupError(_UNKNOWN)

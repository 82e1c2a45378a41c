"""The light that is baked into a Quake map, with its styles and switches as they are now."""

from raylume.scenes.quake.lumps import LUXEL
from raylume.scenes.quake.pictures import FENCE
from raylume.simd import (
    Floats,
    Record,
    Vec3,
    clamp,
    dot,
    exp2,
    f64,
    floor,
    greater,
    i64,
    inline,
    lesser,
    local,
    log2,
    maximum,
    minimum,
    mix_bytes,
    routine,
    truncate,
)
from raylume.world.bsp import Bsp, Face
from raylume.world.encoding import channels_of

_PLAIN = 128
"""The luxel that shows a texture as it is."""
_PITCH_DARK = 0.08
"""No gamma would lift a luxel of 0, so a brightened map has up to this much light everywhere."""
_OVER_NOTHING = 0.7
_DEEPEST = 256
"""Nodes that a line may cross at once. Real maps need a few dozen."""


class _Cut(Record):
    """Where a falling line crosses a node's plane, and how far it goes on below."""

    node: i64
    height: f64
    low: f64


@inline
def style_strength(bsp: Bsp, style: int, time: float) -> int:
    """In 256ths."""
    values = bsp.styles[style]
    return values[1 + int(floor(time * 10)) % values[0] if values[0] > 1 else 1]


@inline
def face_light(bsp: Bsp, face: Face, s: Floats, t: Floats, time: float) -> Vec3:
    """The light at a place on a face, given in luxels. At 1, a texture shows as it is."""
    if not face.layers:
        return _brightened(
            bsp, Vec3(1.0, 1.0, 1.0) * int(face.kind > FENCE or not len(bsp.lighting))
        )
    across = clamp(truncate(s * 256), 0, face.width * 256)
    down = clamp(truncate(t * 256), 0, face.height * 256)
    pitch, left, top = face.width + 1, across >> 8, down >> 8
    right = minimum(left + 1, face.width)
    above, below = top * pitch, minimum(top + 1, face.height) * pitch
    light = Vec3(0, 0, 0)
    for layer in range(face.layers):
        luxels = bsp.lighting[face.light + layer * pitch * (face.height + 1) :]
        upper = mix_bytes(luxels[above + left], luxels[above + right], across & 255)
        lower = mix_bytes(luxels[below + left], luxels[below + right], across & 255)
        strength = style_strength(bsp, face.styles[layer], time) / 256
        light += channels_of(mix_bytes(upper, lower, down & 255)) * strength
    return _brightened(bsp, lesser(light, 1.0) * (255 / _PLAIN))


@inline
def _brightened(bsp: Bsp, light: Vec3) -> Vec3:
    gamma = bsp.settings.gamma
    if gamma == 1:
        return light
    light = greater(light, maximum(_PITCH_DARK * (1 - gamma), 1e-9))
    return Vec3(_raised(light.x, gamma), _raised(light.y, gamma), _raised(light.z, gamma))


@routine
def _raised(value: Floats, power: float) -> Floats:
    return exp2(log2(value) * power)


@routine
def light_below(bsp: Bsp, point: Vec3, time: float) -> Vec3:
    """The light on the first floor straight below a point."""
    if not len(bsp.lighting):
        return Vec3(1, 1, 1)
    # The line is cut at each plane that it crosses. The lower part waits until the upper is done.
    waiting = local(_Cut, _DEEPEST)
    child, count, high, low = bsp.settings.root, 0, point.z, -1e9
    for _ in range(2 * len(bsp.nodes) + 1):
        if child >= 0:
            node = bsp.nodes[child]
            level = node.normal.x * point.x + node.normal.y * point.y - node.distance
            starts_behind = level + node.normal.z * high <= 0
            if starts_behind != (level + node.normal.z * low <= 0) and count < _DEEPEST:
                cut = waiting[count]
                cut.node, cut.height, cut.low = child, -level / node.normal.z, low
                count, low = count + 1, cut.height + 1e-6
            child = node.children[int(starts_behind)]
            continue
        if not count:
            break
        count -= 1
        cut = waiting[count]
        node, spot = bsp.nodes[cut.node], Vec3(point.x, point.y, cut.height)
        for face in bsp.faces[node.first : node.first + node.count]:
            s = (dot(spot, face.s_axis) + face.s_offset) / LUXEL
            t = (dot(spot, face.t_axis) + face.t_offset) / LUXEL
            is_floor = face.normal.z > 0 and face.kind <= FENCE
            if is_floor and 0 <= s <= face.width and 0 <= t <= face.height:
                return face_light(bsp, face, s, t, time)
        child, high, low = (node.children[int(node.normal.z > 0)], spot.z - 1e-6, cut.low)
    return Vec3(1, 1, 1) * _OVER_NOTHING

"""The innermost loop of textured drawing."""

from typing import NamedTuple

from raylume.simd import (
    Array,
    Ints,
    clamp,
    inline,
    load,
    maximum,
    minimum,
    packet_width,
    ramp,
    routine,
    select,
    splat,
    store,
    store_gathered,
    width_of,
)

_WIDTH = packet_width(2)


class Span(NamedTuple):
    """A straight line through a texture that is stored in runs `pitch` apart.

    u counts runs and v counts along one, in 16.16 fixed point. Both are masked with `wrap`.
    """

    pitch: int
    wrap: int
    u: int
    v: int
    u_step: int
    v_step: int


NO_WRAP = -1
_POINT = 28
"""The bits of a column's fraction, which are enough to put every crossing exactly."""
_FINEST_STEP, _COARSEST_STEP = 65536 // 256, 65536 // 10


@inline
def _indices(span: Span, u: Ints, v: Ints) -> Ints:
    return (u >> 16 & span.wrap) * span.pitch + (v >> 16 & span.wrap)


@inline
def put_span(row: Array, x: int, stop: int, texels: Array, span: Span) -> None:
    """Draw `row[x:stop]`, spilling up to a packet past `stop` but never past the row."""
    u, v = ramp(_WIDTH) * span.u_step + span.u, ramp(_WIDTH) * span.v_step + span.v
    last = minimum(stop, len(row) - _WIDTH + 1)
    while x < last:
        store_gathered(row, x, texels, _indices(span, u, v))
        x, u, v = x + _WIDTH, u + span.u_step * _WIDTH, v + span.v_step * _WIDTH
    if x < stop:
        put_texels(row, x, texels, _indices(span, u, v))


@inline
def is_magnified(span: Span) -> bool:
    """Whether `put_magnified_span` is the quicker."""
    return _FINEST_STEP < maximum(abs(span.u_step), abs(span.v_step)) < _COARSEST_STEP


@routine
def put_magnified_span(row: Array, x: int, stop: int, texels: Array, span: Span) -> None:
    """As `put_span`, without wrapping, but it fetches each texel once and may spill further."""
    next_u, u_gap = _crossings(x, span.u, span.u_step)
    next_v, v_gap = _crossings(x, span.v, span.v_step)
    across, down = span.pitch if span.u_step > 0 else -span.pitch, 1 if span.v_step > 0 else -1
    index, first = _indices(span, span.u, span.v), x
    reach = (minimum(u_gap, v_gap) >> _POINT) + 1
    last = minimum(stop, len(row) - reach - _WIDTH + 1)
    while x < last:
        texel = splat(texels[clamp(index, 0, len(texels) - 1)], _WIDTH)
        for at in range(x, x + reach, _WIDTH):
            store(row, at, texel)
        is_across = next_u < next_v
        x, index = minimum(next_u, next_v) >> _POINT, index + select(is_across, across, down)
        next_u, next_v = select(is_across, (next_u + u_gap, next_v), (next_u, next_v + v_gap))
    u, v = span.u + span.u_step * (x - first), span.v + span.v_step * (x - first)
    put_span(row, x, stop, texels, Span(span.pitch, NO_WRAP, u, v, span.u_step, span.v_step))


@inline
def _crossings(x: int, place: int, step: int) -> tuple[int, int]:
    """The first column in the next texel along one axis, and the columns to a texel."""
    gap = int((1 << 16 + _POINT) / maximum(abs(step), 1))
    room = ((~place if step > 0 else place) & 0xFFFF) + 1 if step else 1 << 16
    return (x + 1 << _POINT) - 1 + (room * gap >> 16), gap


@inline
def put_exact_span(row: Array, x: int, stop: int, texels: Array, span: Span) -> None:
    """As `put_span`, but what it spills on is put back, which is quicker than stopping short."""
    if stop + _WIDTH <= len(row):
        beyond = load(row, stop, _WIDTH)
        put_span(row[: stop + _WIDTH], x, stop, texels, span)
        store(row, stop, beyond)
    else:
        put_span(row[:stop], x, stop, texels, span)


@inline
def put_texels(row: Array, x: int, texels: Array, indices: Ints) -> None:
    """Copy a packet of texels to `row[x:]`, as far as the row goes. Any index is safe."""
    if x + width_of(indices) <= len(row):
        store_gathered(row, x, texels, indices)
    else:
        safe = select((indices >= 0) & (indices < len(texels)), indices, 0)
        for lane in range(len(row) - x):
            row[x + lane] = texels[safe[lane]]

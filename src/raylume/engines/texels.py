"""The innermost loop of textured drawing."""

from typing import NamedTuple

from raylume.simd import (
    Array,
    Ints,
    inline,
    load,
    minimum,
    packet_width,
    ramp,
    select,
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

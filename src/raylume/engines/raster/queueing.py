"""See-through pieces wait in a queue until all that is solid is drawn, and leave it nearest first.

A queue that is too short for them takes the nearest, and the rest wait for another pass.
"""

from raylume.engines.raster.buffers import LANES, Strip, ThingScratch
from raylume.engines.sorting import KEY_PAYLOAD, sort, sort_key
from raylume.simd import Array, greater, inline, lane_bits, load, lowest_bit, ramp, routine

_PAST_ALL_KEYS = (1 << 63) - 1


@inline
def empty_queue(scratch: ThingScratch, first_key: int) -> None:
    """It will take only pieces from this key on."""
    progress = scratch.progress
    progress.pieces = progress.pieces_met = 0
    progress.first_key, progress.stop_key = first_key, _PAST_ALL_KEYS


@inline
def is_queue_cut_short(scratch: ThingScratch) -> bool:
    """Whether it has left out the pieces from `progress.stop_key` on."""
    return scratch.progress.stop_key != _PAST_ALL_KEYS


@routine
def add_piece(
    scratch: ThingScratch, slot: int, face: int, depth: float, top: int, bottom: int
) -> None:
    progress = scratch.progress
    key = sort_key(greater(depth, 0.0), progress.pieces_met)
    progress.pieces_met += 1
    if progress.pieces == len(scratch.pieces):
        _keep_nearer_half(scratch)
    if progress.first_key <= key < progress.stop_key:
        number, piece = progress.pieces, scratch.pieces[progress.pieces]
        piece.slot, piece.face, piece.key = slot, face, key
        scratch.piece_rows[0, number], scratch.piece_rows[1, number] = top, bottom
        progress.pieces += 1


@inline
def _keep_nearer_half(scratch: ThingScratch) -> None:
    pieces, rows, keys, kept = scratch.pieces, scratch.piece_rows, scratch.piece_order, 0
    for number in range(len(pieces)):
        keys[number] = pieces[number].key
    sort(keys)
    stop_key = keys[len(keys) // 2]
    for number in range(len(pieces)):
        if pieces[number].key < stop_key:
            pieces[kept] = pieces[number]
            rows[0, kept], rows[1, kept] = rows[0, number], rows[1, number]
            kept += 1
    scratch.progress.pieces, scratch.progress.stop_key = kept, stop_key


@inline
def pieces_in(scratch: ThingScratch, strip: Strip) -> Array:
    """Sorted keys, nearest first, whose payloads are rows of `scratch.pieces`."""
    listed, count = scratch.progress.pieces, 0
    for first in range(0, listed, LANES):
        is_here = load(scratch.piece_rows[0], first, LANES) < strip.bottom
        is_here &= load(scratch.piece_rows[1], first, LANES) > strip.top
        lanes = lane_bits(is_here & (ramp(LANES) < listed - first))
        while lanes:
            number = first + lowest_bit(lanes)
            scratch.piece_order[count] = scratch.pieces[number].key & ~KEY_PAYLOAD | number
            count, lanes = count + 1, lanes & lanes - 1
    sort(scratch.piece_order[:count])
    return scratch.piece_order[:count]

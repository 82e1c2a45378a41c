"""Sorting inside kernels, where nothing can be allocated."""

from raylume.simd import Array, inline, routine, to_bits

KEY_PAYLOAD = 0xFFFFFFFF


@inline
def sort_key(size: float, payload: int) -> int:
    """Keys sort by `size`, which is not negative; `key & KEY_PAYLOAD` gives the payload back."""
    return to_bits(size) << 32 | payload


@routine
def sort(keys: Array) -> None:
    """Shell's sort, in place."""
    gap = 1
    while gap < len(keys) // 3:
        gap = 3 * gap + 1
    while gap:
        for start in range(gap, len(keys)):
            key, at = keys[start], start
            while at >= gap and keys[at - gap] > key:
                keys[at] = keys[at - gap]
                at -= gap
            keys[at] = key
        gap //= 3

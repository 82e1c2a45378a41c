"""The endless mountain. All of it follows from the seed and the place, so nothing is stored.

y runs downhill and z is up, in metres.
"""

from raylume.games import scrambled
from raylume.simd import TAU, Floats, Vec3, floor, inline, maximum, routine, sin, unit

GRID = 3.0
"""Between the corners of the ground's triangles."""
PLOT = 6.0
"""The side of a square that holds at most one thing."""
GRADE = 0.24
EMPTY, TREE, ROCK, LOG, RAMP, COIN = range(6)
PERIOD = 6144.0
"""The relief repeats after this, so float32 can draw it however long the run."""
_WAVE = TAU / PERIOD
_HALF_WIDTH = 26.0


@inline
def course_middle(phase: float, y: Floats) -> Floats:
    return 14 * sin(y * (17 * _WAVE) + phase) + 6 * sin(y * (41 * _WAVE) + 2 * phase)


@inline
def relief(phase: float, x: Floats, y: Floats) -> Floats:
    """Above an even slope: a winding valley, with rolls and bumps."""
    aside = x - course_middle(phase, y)
    bank = maximum(abs(aside) - _HALF_WIDTH * 0.6, 0.0)
    bumps = 0.3 * sin(x * 0.45 + phase) * sin(y * (390 * _WAVE))
    return bank * bank * 0.02 + 1.5 * sin(y * (80 * _WAVE) + x * 0.05 + phase) + bumps


@inline
def phase_of(seed: int) -> float:
    return scrambled(seed, 0) * (TAU / 2.0**32)


@routine
def ground(seed: int, x: float, y: float) -> tuple[float, Vec3]:
    """The height and the normal of the very triangle that is drawn there."""
    phase, left, top = phase_of(seed), floor(x / GRID) * GRID, floor(y / GRID) * GRID
    across, down = (x - left) / GRID, (y - top) / GRID
    start, end = relief(phase, left, top), relief(phase, left + GRID, top + GRID)
    third = relief(phase, left + GRID, top) if across > down else relief(phase, left, top + GRID)
    rise_x, rise_y = (third - start, end - third) if across > down else (end - third, third - start)
    height = start + rise_x * across + rise_y * down - GRADE * y
    return height, unit(Vec3(-rise_x / GRID, GRADE - rise_y / GRID, 1))


@routine
def thing_at(seed: int, column: int, row: int) -> tuple[int, float, float]:
    """What stands in a plot, and where. Hazards thicken with distance; forest lines the banks."""
    bits = scrambled(scrambled(seed, row), column)
    x, y = (column + 0.2 + (bits & 255) / 425) * PLOT, (row + 0.2 + (bits >> 8 & 255) / 425) * PLOT
    chance, danger = (bits >> 16) / 65536, 0.05 + 0.2 * y / (y + 2500)
    if abs(x - course_middle(phase_of(seed), y)) > _HALF_WIDTH:
        return TREE if chance < 0.75 else EMPTY, x, y
    if y < 40 or chance > danger + 0.11:
        return EMPTY, x, y
    if chance > danger:
        return COIN if chance > danger + 0.025 else RAMP, x, y
    return TREE if chance < danger * 0.55 else ROCK if chance < danger * 0.85 else LOG, x, y

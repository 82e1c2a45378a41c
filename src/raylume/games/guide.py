"""What every game and viewer shows and switches alike: help, counters and muting."""

from typing import Any, NamedTuple

from raylume.games.controls import COUNTERS, HELP, MUTE, TAPS, Controls
from raylume.games.font import code_points
from raylume.games.game import Activity, Report
from raylume.games.hud import (
    CENTERED,
    LEFT_EDGE,
    WHITE,
    Pen,
    Screen,
    small_size,
    write_above,
    write_number,
)
from raylume.games.pacing import STEP
from raylume.simd import Array, Record, f64, i64, inline

_HELP_SECONDS = 6.0


class Switches(Record):
    help_for: f64  # seconds
    shows_counters: i64


class Guide(NamedTuple):
    switches: Any
    help: Array
    touch_help: Array
    counts_rays: int

    @classmethod
    def of(cls, activity: Activity, counts_rays: bool) -> "Guide":
        help, touch_help = code_points(activity.help), code_points(activity.touch_help)
        return cls(Switches.zeros(), help, touch_help, int(counts_rays))


@inline
def step_guide(guide: Guide, controls: Controls, report: Report, is_opening: bool) -> None:
    switches = guide.switches
    switches.help_for -= STEP
    if is_opening:
        switches.help_for = _HELP_SECONDS
    if controls.pressed & HELP:
        switches.help_for = 0.0 if switches.help_for > 0 else _HELP_SECONDS
    switches.shows_counters ^= controls.pressed & COUNTERS
    if controls.pressed & MUTE:
        report.is_muted = 1 - report.is_muted
    if report.is_muted:
        report.sounds = 0


@inline
def draw_guide(
    guide: Guide, screen: Screen, controls: Controls, frame_rate: float, pixels: int
) -> None:
    size = small_size(screen)
    if guide.switches.shows_counters:
        pen, rays = Pen(WHITE, size, LEFT_EDGE), frame_rate * pixels
        write_number(screen, "# fps", int(frame_rate + 0.5), 4, 24, pen)
        if guide.counts_rays:
            write_number(screen, "# M rays/s", int(rays / 1e6 + 0.5), 4, 34, pen)
    is_in_menu = controls.touch_layout == TAPS
    if is_in_menu or guide.switches.help_for > 0:
        help = guide.touch_help if screen.is_touch else guide.help
        write_above(screen, help, screen.width / 2, screen.height - 4, Pen(WHITE, size, CENTERED))

"""A game being played. Hosts call `tick`, draw the frame, call `overlay` and show the canvas."""

import time
from typing import Any, NamedTuple

import numpy as np

from raylume.cast.stage import CastStage
from raylume.drawing.dither import Exposure, dither, expose, thresholds
from raylume.drawing.samples import sample_offset
from raylume.games.controls import MENU, Controls, Devices, read_controls
from raylume.games.hud import (
    CENTERED,
    HUD_HEIGHT,
    LEFT_EDGE,
    WHITE,
    Pen,
    Screen,
    write_codes,
    write_number,
)
from raylume.games.orbit import orbit_viewer
from raylume.games.pacing import STEP, Pacing, adapt_scale, count_frame, picture_size, steps_due
from raylume.games.sharpening import PASSES, Rest, accumulate, count_rest
from raylume.games.walk_grid import grid_viewer
from raylume.games.walk_map import map_viewer
from raylume.raster.map_stage import MapStage
from raylume.rendering.engines import new_stage
from raylume.rendering.painter import Painter
from raylume.scenes.camera import Camera
from raylume.scenes.frame import Canvas
from raylume.simd import Array, Packed, Record, f64, kernel

_HELP_SECONDS = 6.0


class Report(Record):
    """What a host must know after a tick. As in `Devices`, every field is a float64."""

    width: f64  # of the picture to show; 0 if there is no new one
    height: f64
    captures_mouse: f64
    quits: f64


class Play(NamedTuple):
    devices: Any
    report: Any
    controls: Any
    pacing: Any
    order: Any
    cameras: Array
    world: Packed
    canvas: Any
    help: Array
    rest: Any
    exposure: Any
    pattern: Array  # empty unless the picture is dithered
    sums: Array  # empty unless the picture is sharpened at rest
    state: Any
    step: Any
    pose: Any
    hud: Any


@kernel
def tick(play: Play) -> None:
    order, pacing, devices, report = play.order, play.pacing, play.devices, play.report
    steps = steps_due(pacing, devices)
    for _ in range(steps):
        read_controls(play.controls, devices)
        report.quits = play.controls.pressed & MENU
        play.step(play.state, play.controls, STEP)
        order.time += STEP
    report.width = report.height = 0
    if not steps:
        return
    camera = play.cameras[0]
    play.pose(play.state, play.world, camera)
    resting = count_rest(play.rest, camera, devices) if len(play.sums) else -1
    if resting >= PASSES:
        return
    if len(play.sums):
        camera.shift_x, camera.shift_y = (
            sample_offset((resting * 7 + 8) % PASSES, PASSES) if resting > 0 else (0.0, 0.0)
        )
    count_frame(pacing)
    adapt_scale(pacing, devices, order.width * order.height)
    order.width, order.height = picture_size(pacing, devices, pacing.scale if resting < 0 else 1.0)
    report.width, report.height, order.next_task[0] = order.width, order.height, 0


@kernel
def overlay(play: Play) -> None:
    columns, rows = play.order.width, play.order.height
    screen = Screen(
        play.canvas.pixels, columns, rows, HUD_HEIGHT * columns / rows, float(HUD_HEIGHT)
    )
    if len(play.sums) and play.rest.frames >= 0:
        accumulate(play.canvas.pixels, play.sums, columns * rows, play.rest.frames)
    if len(play.pattern):
        expose(
            play.exposure, play.canvas.pixels[: columns * rows], 0.1 if play.exposure.white else 1.0
        )
        dither(play.canvas.pixels[: columns * rows], columns, play.exposure, play.pattern)
    play.hud(play.state, screen)
    write_number(screen, "# FPS", play.pacing.frame_rate + 0.5, 4, 4, Pen(WHITE, 0.67, LEFT_EDGE))
    if play.order.time < _HELP_SECONDS:
        write_codes(
            screen, play.help, screen.width / 2, HUD_HEIGHT - 12, Pen(WHITE, 0.67, CENTERED)
        )


class Session:
    def __init__(
        self,
        scene: Any,
        camera: Camera | None,
        engine: str | None,
        largest: tuple[int, int],
        dithering: str | None = None,
    ) -> None:
        stage = new_stage(scene, engine)
        camera = camera or scene.camera
        self.world = stage.world()
        if isinstance(stage, CastStage):
            viewer = grid_viewer(self.world.value, camera)
        elif isinstance(stage, MapStage):
            viewer = map_viewer(scene, self.world.value, camera)
        else:
            viewer = orbit_viewer(scene, camera)
        self.painter = Painter(stage, 1, *largest)
        self.painter.camera_bytes[:] = camera.record
        self.canvas = Packed(Canvas.blank(largest[0] * largest[1], ("color",)))
        self.devices, self.report = Devices.zeros(), Report.of(captures_mouse=viewer.captures_mouse)
        self.play = Packed(
            Play(
                self.devices,
                self.report,
                Controls.zeros(),
                Pacing.of(scale=1, widest=largest[0], tallest=largest[1]),
                self.painter.order,
                self.painter.cameras,
                self.world,
                self.canvas,
                np.frombuffer(viewer.help.encode(), np.uint8),
                Rest.zeros(),
                Exposure.zeros(),
                np.zeros((0, 0), np.uint8) if dithering is None else thresholds(dithering),
                np.zeros((2 * largest[0] * largest[1] + 16) * viewer.sharpens, np.int32),
                *viewer[:4],
            )
        )

    def frame(self) -> np.ndarray | None:
        """Advance by what `devices` holds. Returns the new picture, if any, as RGBA."""
        tick(self.play)
        width, height = int(self.report["width"]), int(self.report["height"])
        if not width:
            return None
        began = time.perf_counter()
        self.painter.paint(self.world, self.canvas, float(self.painter.order["time"]))
        self.devices["draw_seconds"] = time.perf_counter() - began
        overlay(self.play)
        return self.canvas.value.pixels[: width * height].view(np.uint8).reshape(height, width, 4)

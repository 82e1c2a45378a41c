"""A game or a viewer at work. Hosts call `tick`, draw the frame, call `overlay` and show it."""

import secrets
import time
from typing import Any, NamedTuple

import numpy as np

from raylume.film.dither import Exposure, dither, expose, threshold, thresholds
from raylume.film.offsets import sample_offset
from raylume.film.sums import add_picture, develop, sums_for
from raylume.games.controls import (
    COUNTERS,
    HELP,
    MENU,
    MODE,
    TOUCHES,
    Controls,
    Devices,
    read_controls,
)
from raylume.games.game import Game, Report, Viewer
from raylume.games.guide import Guide, draw_guide, step_guide
from raylume.games.hud import screen_of
from raylume.games.menus import with_menus
from raylume.games.pacing import STEP, Pacing, adapt_scale, count_frame, picture_size, steps_due
from raylume.games.sharpening import PASSES, PATH_PASSES, Rest, count_rest
from raylume.games.touch import Finger, draw_touch_controls, read_touches
from raylume.rendering.engines import OwnWorld
from raylume.rendering.painter import Painter
from raylume.scenes.frame import Canvas, Tally
from raylume.simd import Array, Packed, kernel, maximum


class Play(NamedTuple):
    devices: Any
    report: Any
    controls: Any
    fingers: Array
    pacing: Any
    order: Any
    cameras: Array
    stage: Any
    canvas: Any
    guide: Guide
    rest: Any
    sums: Array  # empty unless the picture is sharpened at rest
    exposure: Any
    pattern: Array  # empty unless the picture is dithered
    is_viewer: int
    animate: Any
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
        read_touches(play.controls, devices, play.fingers, play.is_viewer)
        if play.is_viewer and play.controls.pressed & MENU:
            report.quits = True
        play.step(play.state, play.controls, STEP)
        step_guide(play.guide, play.controls, report, play.is_viewer != 0 and order.time == 0)
        if play.controls.pressed & (HELP | COUNTERS | MODE):
            play.rest.width = 0  # A picture at rest is drawn again, with its new writing.
        order.time += STEP
    report.width = report.height = 0
    if not steps:
        return
    camera = play.cameras[0]
    play.pose(play.state, play.stage.world, camera)
    play.animate(play.stage.world, order.time)
    play.stage.update(play.stage)
    refines = len(play.canvas.tallies) > 0
    resting = count_rest(play.rest, camera, devices) if len(play.sums) or refines else -1
    if resting >= (PATH_PASSES if refines else PASSES):
        return
    order.first_sample = maximum(resting, 0) if refines else 0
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
    columns, rows, rate = play.order.width, play.order.height, play.pacing.frame_rate
    pixels = play.canvas.pixels[: columns * rows]
    if len(play.sums) and play.rest.frames >= 0:
        encoding = play.stage.world.air.film_encoding
        add_picture(play.sums, pixels, play.rest.frames, encoding)
        develop(play.sums, pixels, play.rest.frames + 1, encoding)
    if len(play.pattern):
        expose(play.exposure, pixels, 0.1 if play.exposure.white else 1.0)
        dither(pixels, columns, play.exposure, play.pattern)
    screen = screen_of(pixels, columns, rows)
    play.hud(play.state, screen)
    if play.devices.is_touch:
        draw_touch_controls(screen, play.controls.touch_layout, play.fingers, play.is_viewer)
    draw_guide(play.guide, screen, play.controls, play.devices, rate)
    if len(play.pattern):  # The HUD is in one bit too, but not dithered, so that it stays sharp.
        threshold(pixels)


class Session:
    """Of a game or of a viewer. Pictures are never larger than `largest`."""

    def __init__(
        self,
        subject: Game | Viewer,
        largest: tuple[int, int],
        *,
        dithering: str | None = None,
        seed: int | None = None,
    ) -> None:
        self.game = subject if isinstance(subject, Game) else None
        self._own = own = OwnWorld(subject.scene, subject.engine)
        camera = subject.camera if isinstance(subject, Viewer) else subject.scene.camera
        self.stage, self.painter = own.packed, Painter(own.stage)
        self.painter.set_up(own.live, camera.record, *largest)
        refines, pixels = own.stage.keeps_tallies and not self.game, largest[0] * largest[1]
        canvas = Canvas.blank(pixels, ("color",))._replace(tallies=Tally.zeros(pixels * refines))
        self.canvas = Packed(canvas)
        self.canvas.value.pixels.fill(0)
        self.devices = Devices.of(
            day=time.time() // 86400, seed=secrets.randbits(30) if seed is None else seed
        )
        self.devices["width"], self.devices["height"] = largest
        self.is_seeded, self.report = seed is not None, Report.zeros()
        if isinstance(subject, Game):
            activity = with_menus(subject, self.devices, self.report)
        else:
            activity = subject.start(own.live)
        sharpens = activity.sharpens and not own.live.is_animated
        self.report["captures_mouse"] = activity.captures_mouse
        self.play = Packed(
            Play(
                self.devices,
                self.report,
                Controls.zeros(),
                Finger.zeros(TOUCHES),
                Pacing.of(scale=1, widest=largest[0], tallest=largest[1]),
                self.painter.order,
                self.painter.cameras,
                self.stage,
                self.canvas,
                Guide.of(activity, own.stage.takes_samples),
                Rest.zeros(),
                sums_for(pixels * (sharpens and not refines)),
                Exposure.zeros(),
                np.zeros((0, 0), np.uint8) if dithering is None else thresholds(dithering),
                int(self.game is None),
                own.live.animator,
                *activity[:4],
            )
        )

    def frame(self) -> np.ndarray | None:
        """Advance by what `devices` holds. Returns the new picture, if any, as RGBA."""
        tick(self.play)
        width, height = int(self.report["width"]), int(self.report["height"])
        if not width:
            return None
        began = time.perf_counter()
        self.painter.paint(self.stage, self.canvas)
        self.devices["draw_seconds"] = time.perf_counter() - began
        overlay(self.play)
        return self.canvas.value.pixels[: width * height].view(np.uint8).reshape(height, width, 4)

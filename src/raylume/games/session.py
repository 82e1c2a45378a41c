"""A game or a viewer at work. Hosts call `tick`, draw the frame, `finish` it and add the HUD."""

import secrets
import time
from contextlib import nullcontext
from typing import Any, NamedTuple

import numpy as np

from raylume.film.dither import Exposure, dither, expose, thresholds
from raylume.film.offsets import sample_offset
from raylume.film.sums import add_picture, develop, sums_for
from raylume.games.controls import HOME, MENU, TOUCHES, Controls, Devices, read_controls
from raylume.games.game import Game, Report, Rules, Viewer
from raylume.games.guide import Guide, draw_guide, step_guide
from raylume.games.hud import clear_screen, own_up_if_full
from raylume.games.hud_painting import new_hud, paint_over
from raylume.games.linked import LinkedRules
from raylume.games.menus import with_menus
from raylume.games.pacing import (
    STEP,
    Pacing,
    adapt_scale,
    choose_still_scale,
    count_frame,
    picture_size,
    steps_due,
)
from raylume.games.sharpening import PASSES, PATH_PASSES, Rest, count_rest
from raylume.games.touch import Finger, draw_touch_controls, read_touches
from raylume.rendering.engines import OwnWorld
from raylume.rendering.painter import Painter
from raylume.scenes.frame import Canvas, Tally
from raylume.simd import Array, Packed, inline, kernel, maximum
from raylume.world.atlas import turn_flipbooks


class Finishing(NamedTuple):
    """What is done to a picture once it is drawn."""

    pixels: Array
    order: Any
    air: Any
    rest: Any
    sums: Array  # empty unless the picture is sharpened at rest
    exposure: Any
    pattern: Array  # empty unless the picture is dithered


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
    finishing: Any
    overlay: Any  # a packed `Hud`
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
        if play.is_viewer and play.controls.pressed & HOME:
            order.time = 0.0  # A model's animations start again with its camera's.
        play.step(play.state, play.controls, STEP)
        step_guide(play.guide, play.controls, report, play.is_viewer != 0 and order.time == 0)
        order.time += STEP
    report.width = report.height = 0
    if not steps:
        return
    camera = play.cameras[0]
    play.pose(play.state, play.stage.world, camera)
    play.animate(play.stage.world, order.time)
    play.stage.update(play.stage)
    _order_picture(play)
    _list_marks(play)


@inline
def _order_picture(play: Play) -> None:
    """Set the size of the next picture, unless the one at rest is finished."""
    order, pacing, devices, camera = play.order, play.pacing, play.devices, play.cameras[0]
    sharpens, refines = len(play.finishing.sums) > 0, len(play.canvas.tallies) > 0
    resting = count_rest(play.finishing.rest, camera, devices) if sharpens or refines else -1
    if resting >= (PATH_PASSES if refines else PASSES):
        return
    order.first_sample = maximum(resting, 0) if refines else 0
    if sharpens:
        camera.shift_x, camera.shift_y = (
            sample_offset((resting * 7 + 8) % PASSES, PASSES) if resting > 0 else (0.0, 0.0)
        )
    count_frame(pacing)
    adapt_scale(pacing, devices, order.width * order.height)
    if resting == 0:
        choose_still_scale(pacing, devices)
    scale = pacing.scale if resting < 0 else pacing.still_scale
    order.width, order.height = picture_size(pacing, devices, scale)
    play.report.width, play.report.height, order.next_task[0] = order.width, order.height, 0


@inline
def _list_marks(play: Play) -> None:
    screen, devices, order = play.overlay.screen, play.devices, play.order
    clear_screen(screen, devices.width * devices.pixel_ratio, devices.height * devices.pixel_ratio)
    screen.is_touch = devices.is_touch
    turn_flipbooks(play.overlay.atlas, order.time)
    play.hud(play.state, screen)
    if devices.is_touch:
        draw_touch_controls(screen, play.controls.touch_layout, play.fingers, play.is_viewer)
    pixels = order.width * order.height
    draw_guide(play.guide, screen, play.controls, play.pacing.frame_rate, pixels)
    own_up_if_full(screen)


@kernel
def finish(work: Finishing) -> None:
    pixels = work.pixels[: work.order.width * work.order.height]
    if len(work.sums) and work.rest.frames >= 0:
        add_picture(work.sums, pixels, work.rest.frames, work.air.film_encoding)
        develop(work.sums, pixels, work.rest.frames + 1, work.air.film_encoding)
    if len(work.pattern):
        expose(work.exposure, pixels, 0.1 if work.exposure.white else 1.0)
        dither(pixels, work.order.width, work.exposure, work.pattern)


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
        self.live = own.live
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
        self.devices["width"], self.devices["height"], self.devices["pixel_ratio"] = *largest, 1
        self.is_seeded, self.report = seed is not None, Report.zeros()
        images = self.game.images if self.game else ()
        self.hud, self.hud_images = new_hud(images, is_one_bit=dithering is not None)
        self.rules: LinkedRules | None = None
        if isinstance(subject, Game):
            screen = self.hud.value.screen
            self.rules = LinkedRules.of(Rules.of(subject), own.live.packed, screen)
            activity = with_menus(subject, self.rules, self.devices, self.report)
        else:
            activity = subject.start(own.live)
        sharpens = activity.sharpens and not own.live.is_animated
        self.report["captures_mouse"] = activity.captures_mouse
        self.finishing = Packed(
            Finishing(
                canvas.pixels,
                self.painter.order,
                own.live.world.air,
                Rest.zeros(),
                sums_for(pixels * (sharpens and not refines)),
                Exposure.zeros(),
                np.zeros((0, 0), np.uint8) if dithering is None else thresholds(dithering),
            )
        )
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
                self.finishing,
                self.hud,
                int(self.game is None),
                own.live.animator,
                *activity[:4],
            )
        )

    def frame(self) -> np.ndarray | None:
        """As `advance`, with the HUD painted into the picture."""
        if (picture := self.advance()) is not None:
            paint_over(self.hud, picture)
        return picture

    def advance(self) -> np.ndarray | None:
        """Go on by what `devices` holds. Returns the new picture, if any, as RGBA."""
        with self.rules.naming_faults() if self.rules else nullcontext():
            tick(self.play)
        width, height = int(self.report["width"]), int(self.report["height"])
        if not width:
            return None
        began = time.perf_counter()
        self.painter.paint(self.stage, self.canvas)
        self.devices["draw_seconds"] = time.perf_counter() - began
        finish(self.finishing)
        return self.canvas.value.pixels[: width * height].view(np.uint8).reshape(height, width, 4)

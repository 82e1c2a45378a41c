"""The commands."""

from functools import partial
from pathlib import Path
from typing import Any

import typer

import raylume as rl
from raylume.cli.describe import describe, printable
from raylume.cli.options import (
    Adaptive,
    Aiming,
    Dither,
    Engine,
    Opening,
    Output,
    Playdate,
    Preview,
    Samples,
    Size,
    Threads,
    Time,
    size_for,
    with_groups,
)
from raylume.cli.progress import watching
from raylume.formats.examples import EXAMPLES, example_path
from raylume.rendering.one_bit import PLAYDATE_SIZE, is_raw
from raylume.scenes.frame import image_format

app = typer.Typer(
    help="Real-time 3D on the CPU alone.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


@app.command()
@with_groups
def render(
    opening: Opening,
    output: Output,
    aiming: Aiming,
    size: Size = None,
    time: Time = 0.0,
    samples: Samples = 1,
    adaptive: Adaptive = False,
    engine: Engine = None,
    threads: Threads = None,
    dither: Dither = None,
    playdate: Playdate = False,
    preview: Preview = False,
) -> None:
    """Draw a picture."""
    if not (playdate and is_raw(output)):
        image_format(output)
    scene = opening.scene()
    shape = PLAYDATE_SIZE if playdate else size_for(scene, size)
    frame, path = rl.Frame(shape[::-1], ("color",)), Path(output)
    settings: dict[str, Any] = {
        "time": time,
        "samples": samples,
        "adaptive": adaptive,
        "engine": engine,
        "threads": threads,
    }
    for label, camera in aiming.cameras(scene).items():
        frame.rgba.fill(0)
        with watching("rendering", shape if preview else None) as report:
            rl.render(
                scene,
                camera,
                size=shape,
                out=frame,
                progress=partial(report, rgba=frame.rgba),
                **settings,
            )
        picture = rl.one_bit(frame, dither or "ordered") if dither or playdate else frame
        picture.save(path.with_stem(path.stem + label))


@app.command()
@with_groups
def view(
    opening: Opening,
    aiming: Aiming,
    size: Size = None,
    engine: Engine = None,
    dither: Dither = None,
    playdate: Playdate = False,
) -> None:
    """Move about in a window."""
    from raylume.games.session import Session
    from raylume.hosts.window import LARGEST_PICTURE, Window, run

    scene = opening.scene()
    largest, dither = (
        (PLAYDATE_SIZE, dither or "ordered") if playdate else (LARGEST_PICTURE, dither)
    )
    session = Session(scene, aiming.camera(scene), engine, largest, dither)
    with Window(
        f"raylume: {opening.file}", (1200, 720) if playdate else size_for(scene, size)
    ) as window:
        run(session, window)


@app.command()
@with_groups
def pack(opening: Opening, output: Output) -> None:
    """Convert a Quake map to a compact .rlm file."""
    rl.pack(opening.scene(), output)


@app.command()
@with_groups
def info(opening: Opening) -> None:
    """Say what a file holds."""
    for label, value in describe(opening.scene()):
        print(f"{label + ':':<18}{printable(value)}")


@app.command()
def examples() -> None:
    """List the examples that come with raylume, and where their files are."""
    for name, (_, about) in EXAMPLES.items():
        print(f"example:{name:<13}{about}\n{'':<21}{example_path(name)}")

"""The commands."""

from pathlib import Path
from typing import Annotated, Any, cast

import typer

import raylume as rl
from raylume.cli.describe import describe
from raylume.cli.options import (
    Adaptive,
    Aiming,
    Engine,
    Files,
    Fps,
    Frames,
    GameName,
    Move,
    Opening,
    Output,
    OutputOrFolder,
    Preview,
    Samples,
    Scheduler,
    Seed,
    Showing,
    Size,
    Threads,
    with_groups,
)
from raylume.cli.progress import watching
from raylume.cli.recording import Recording, Sampling
from raylume.errors import RaylumeError, printable, warn
from raylume.formats.examples import EXAMPLES, example_path
from raylume.reading import noting_outside_files

app = typer.Typer(
    help="Real-time 3D on the CPU alone.",
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


def _print_version(is_asked: bool) -> None:
    if is_asked:
        from importlib.metadata import version  # It is slow to import.

        print(f"raylume {version('raylume')}")
        raise typer.Exit


@app.callback()
def _before_any_command(
    version: Annotated[
        bool,
        typer.Option("--version", help="Show the version.", callback=_print_version, is_eager=True),
    ] = False,
) -> None:
    pass


@app.command()
@with_groups
def render(
    file: Files,
    opening: Opening,
    output: OutputOrFolder,
    aiming: Aiming,
    recording: Recording,
    sampling: Sampling,
    showing: Showing,
    size: Size = None,
    threads: Threads = None,
    scheduler: Scheduler = None,
    preview: Preview = False,
) -> None:
    """Draw a picture or, into a folder, a dataset: views of many models, with their cameras."""
    from raylume.cli import rendering

    request = rendering.Request(opening, aiming, recording, sampling, size)
    rendering.run(request, file, output, showing, threads, scheduler, preview)


@app.command()
@with_groups
def animate(
    opening: Opening,
    output: Output,
    aiming: Aiming,
    showing: Showing,
    size: Size = None,
    frames: Frames = None,
    fps: Fps = None,
    move: Move = None,
    samples: Samples = None,
    adaptive: Adaptive = False,
    engine: Engine = None,
    threads: Threads = None,
    scheduler: Scheduler = None,
    preview: Preview = False,
) -> None:
    """Make a film: .gif, .webp, .mp4, .webm or a folder of PNGs."""
    scene = opening.scene(engine, most_views=2)
    shape = showing.picture_size(scene, size)
    with watching("animating", shape if preview else None) as report:
        rl.animate(
            scene,
            output,
            size=shape,
            frames=frames,
            fps=fps,
            move=cast(Any, move),
            views=opening.view if len(opening.view or ()) == 2 else None,
            camera=None if aiming == Aiming() else aiming.camera(scene),
            **opening.sampling(scene, engine, samples, adaptive),
            engine=cast(Any, engine),
            dither=showing.pattern,
            threads=threads,
            client=scheduler,
            progress=report,
        )


@app.command()
@with_groups
def view(
    opening: Opening, aiming: Aiming, showing: Showing, size: Size = None, engine: Engine = None
) -> None:
    """Move about in a window."""
    from raylume.hosts import window
    from raylume.viewers import viewer

    scene = opening.scene(engine)
    session = showing.session(viewer(scene, aiming.camera(scene), engine), window.LARGEST_PICTURE)
    window.run(session, f"raylume: {opening.file}", showing.window_size(scene, size))


@app.command()
@with_groups
def play(game: GameName, showing: Showing, size: Size = None, seed: Seed = None) -> None:
    """Play a game in a window."""
    from raylume.hosts import window
    from raylume.hosts.catalogue import find_game

    found = find_game(game)
    window.run(
        showing.session(found, window.LARGEST_PICTURE, seed=seed),
        found.title,
        showing.window_size(None, size),
    )


@app.command()
@with_groups
def export(
    opening: Opening,
    output: Output,
    aiming: Aiming,
    showing: Showing,
    engine: Engine = None,
    seed: Seed = None,
) -> None:
    """Make one web page of a game, or of anything that `view` opens."""
    from raylume.hosts.catalogue import find_game, is_game
    from raylume.hosts.page import largest_picture, write_page
    from raylume.viewers import viewer

    if opening.root is not None and is_game(opening.file):
        raise RaylumeError("--root cannot confine a game, which is code and may read any file")
    with noting_outside_files() as outside:
        subject = find_game(opening.file) if is_game(opening.file) else opening.scene(engine)
    shown = subject if is_game(opening.file) else viewer(subject, aiming.camera(subject), engine)
    session = showing.session(shown, largest_picture(shown), seed=seed)
    write_page(session, getattr(subject, "title", "") or Path(opening.file).name, output)
    for path in outside:
        warn(f"the page embeds {path}, from outside the folder of {opening.file}")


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
        print(printable(f"{label + ':':<17} {value}"))


@app.command()
def prepare(
    files: Annotated[
        list[str] | None,
        typer.Argument(help="Scenes and games; by default, the whole library is compiled."),
    ] = None,
    engine: Engine = None,
    threads: Threads = None,
) -> None:
    """Compile now, so that nothing has to wait later."""
    from raylume.hosts.catalogue import find_game, is_game

    subjects = [find_game(name) if is_game(name) else rl.load(name) for name in files or ()]
    settings: dict[str, Any] = {"engine": engine, "threads": threads}
    for subject in subjects or [None]:
        with watching("compiling", None) as report:
            rl.prepare(subject, progress=report, **settings)


@app.command()
def examples() -> None:
    """List the examples that come with raylume, and where their files are."""
    for name, (_, about) in EXAMPLES.items():
        print(f"example:{name:<13}{about}\n{'':<21}{printable(example_path(name))}")

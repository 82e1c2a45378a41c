"""The commands."""

import typer

import raylume as rl
from raylume.cli import options
from raylume.cli.describe import describe
from raylume.cli.options import (
    Adaptive,
    Engine,
    Eye,
    File,
    Fov,
    Output,
    Preview,
    Samples,
    Size,
    Target,
    Threads,
    Time,
    Transparent,
    Up,
    View,
)
from raylume.cli.progress import watching
from raylume.formats.examples import EXAMPLES, example_path
from raylume.scenes.frame import image_format

app = typer.Typer(
    help="Real-time 3D on the CPU alone.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


@app.command()
def render(
    file: File,
    output: Output,
    size: Size = None,
    eye: Eye = None,
    target: Target = None,
    fov: Fov = None,
    time: Time = 0.0,
    samples: Samples = 1,
    adaptive: Adaptive = False,
    engine: Engine = None,
    threads: Threads = None,
    view: View = None,
    up: Up = None,
    transparent: Transparent = False,
    preview: Preview = False,
) -> None:
    """Draw a picture."""
    image_format(output)
    scene = options.open_scene(file, up, transparent, view=view)
    shape, camera = (
        options.size_for(scene, size),
        options.camera_for(scene.camera, eye, target, fov),
    )
    frame = rl.Frame(shape[::-1], ("color",))
    frame.rgba.fill(0)
    with watching("rendering", shape if preview else None) as report:
        rl.render(
            scene,
            camera,
            size=shape,
            time=time,
            samples=samples,
            adaptive=adaptive,
            engine=engine,
            threads=threads,
            out=frame,
            progress=lambda done: report(done, frame.rgba),
        )
    frame.save(output)


@app.command("view")
def view_(
    file: File,
    size: Size = None,
    eye: Eye = None,
    target: Target = None,
    fov: Fov = None,
    engine: Engine = None,
    view: View = None,
    up: Up = None,
) -> None:
    """Move about in a window."""
    from raylume.games.session import Session
    from raylume.hosts.window import LARGEST_PICTURE, Window, run

    scene = options.open_scene(file, up, view=view)
    session = Session(
        scene, options.camera_for(scene.camera, eye, target, fov), engine, LARGEST_PICTURE
    )
    with Window(f"raylume: {file}", options.size_for(scene, size)) as window:
        run(session, window)


@app.command()
def info(file: File, view: View = None) -> None:
    """Say what a file holds."""
    for label, value in describe(options.open_scene(file, view=view)):
        print(f"{label + ':':<18}{value}")


@app.command()
def examples() -> None:
    """List the examples that come with raylume, and where their files are."""
    for name, (_, about) in EXAMPLES.items():
        print(f"example:{name:<13}{about}\n{'':<21}{example_path(name)}")

"""The commands."""

import typer

import raylume as rl
from raylume.cli import options
from raylume.cli.options import Engine, Eye, File, Fov, Output, Samples, Size, Target, Threads, Time
from raylume.cli.progress import progress_bar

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
    size: Size = "1280x720",
    eye: Eye = None,
    target: Target = None,
    fov: Fov = None,
    time: Time = 0.0,
    samples: Samples = 1,
    engine: Engine = None,
    threads: Threads = None,
) -> None:
    """Draw a picture."""
    from raylume.scenes.frame import image_format

    image_format(output)
    shape, scene = options.parse_size(size), rl.load(file)
    camera = options.camera_for(scene.camera, eye, target, fov)
    with progress_bar("rendering") as progress:
        frame = rl.render(
            scene,
            camera,
            size=shape,
            time=time,
            samples=samples,
            engine=engine,
            threads=threads,
            progress=progress,
        )
    frame.save(output)


@app.command()
def view(
    file: File,
    size: Size = "1280x720",
    eye: Eye = None,
    target: Target = None,
    fov: Fov = None,
    engine: Engine = None,
) -> None:
    """Move about in a window."""
    from raylume.games.session import Session
    from raylume.hosts.window import LARGEST_PICTURE, Window, run

    scene = rl.load(file)
    session = Session(
        scene, options.camera_for(scene.camera, eye, target, fov), engine, LARGEST_PICTURE
    )
    with Window(f"raylume: {file}", options.parse_size(size)) as window:
        run(session, window)


@app.command()
def info(file: File) -> None:
    """Say what a file holds."""
    from raylume.cli.describe import describe

    for label, value in describe(rl.load(file)):
        print(f"{label + ':':<18}{value}")


@app.command()
def examples() -> None:
    """List the examples that come with raylume, and where their files are."""
    from raylume.formats.examples import EXAMPLES, example_path

    for name, (_, about) in EXAMPLES.items():
        print(f"example:{name:<13}{about}\n{'':<21}{example_path(name)}")

"""Options that several commands take."""

from typing import Annotated, Any

import numpy as np
import typer

from raylume import checks
from raylume.errors import RaylumeError
from raylume.formats import load
from raylume.scenes.scene import Scene


def option(help: str, metavar: str | None = None, *names: str) -> Any:
    return typer.Option(*names, help=help, metavar=metavar)


File = Annotated[str, typer.Argument(help="A level, scene, model or map, or example:NAME.")]
Output = Annotated[str, option("The file to write.", "FILE", "--output", "-o")]
Size = Annotated[str | None, option("In pixels; by default the scene's own, or 1280x720.", "WxH")]
View = Annotated[str | None, option("An Amiga object's view file.", "FILE")]
Up = Annotated[str | None, option("Which way is up in a model: x, y or z.", "AXIS")]
Transparent = Annotated[bool, option("Leave out the sky.", None, "--transparent")]
Adaptive = Annotated[bool, option("Spend the samples only on edges.", None, "--adaptive")]
Preview = Annotated[bool, option("Show the work in a window.", None, "--preview")]
Eye = Annotated[str | None, option("Where the camera is.", "X,Y,Z")]
Target = Annotated[str | None, option("The point that it looks at.", "X,Y,Z")]
Fov = Annotated[float | None, option("The horizontal field of view.", "DEGREES")]
Time = Annotated[float, option("For whatever is animated.", "SECONDS")]
Samples = Annotated[int, option("Samples a pixel, to smooth edges.", "N")]
Engine = Annotated[str | None, option("cast, trace or raster; by default the file's own.", "NAME")]
Threads = Annotated[int | None, option("By default, one for each core.", "N")]


def open_scene(file: str, up: str | None = None, transparent: bool = False, **given: Any) -> Any:
    """Load a file with the options that were given."""
    scene = load(file, **{name: value for name, value in given.items() if value is not None})
    if (up or transparent) and not isinstance(scene, Scene):
        raise RaylumeError("--up and --transparent apply only to models and scenes")
    if up:
        axis = "xyz".index(checks.one_of(up.lower(), "--up", tuple("xyz")))
        scene = scene.replace(up=np.eye(3)[axis], camera=None)
    return scene.replace(transparent=True) if transparent else scene


def size_for(scene: Any, text: str | None) -> tuple[int, int]:
    try:
        width, height = (
            map(int, text.lower().split("x"))
            if text
            else getattr(scene, "size", None) or (1280, 720)
        )
    except ValueError:
        raise RaylumeError(f"--size must look like 1280x720, not {text!r}") from None
    scale = getattr(scene, "size_scale", 1)
    return checks.picture_size(
        [max(1, int(side * scale)) for side in checks.picture_size((width, height))]
    )


def camera_for(camera: Any, eye: str | None, target: str | None, fov: float | None) -> Any:
    """A scene's camera, with what the options change. A new eye alone keeps its direction."""
    changes: dict[str, Any] = (
        {} if fov is None else {"fov": fov, "fov_y": None, "height": None, "fits": False}
    )
    if eye is not None:
        changes["eye"] = checks.numbers(eye.split(","), "--eye")
        moves = zip(camera.target, camera.eye, changes["eye"], strict=True)
        changes["target"] = [aim - old + new for aim, old, new in moves]
    if target is not None:
        changes |= {"target": checks.numbers(target.split(","), "--target"), "up": None}
    return camera.replace(**changes)

"""Options that several commands take."""

from typing import Annotated, Any

import typer

from raylume import checks
from raylume.errors import RaylumeError


def option(help: str, metavar: str | None = None, *names: str) -> Any:
    return typer.Option(*names, help=help, metavar=metavar)


File = Annotated[str, typer.Argument(help="A level, scene, model or map, or example:NAME.")]
Output = Annotated[str, option("The file to write.", "FILE", "--output", "-o")]
Size = Annotated[str, option("Width and height in pixels.", "WxH")]
Eye = Annotated[str | None, option("Where the camera is.", "X,Y,Z")]
Target = Annotated[str | None, option("The point that it looks at.", "X,Y,Z")]
Fov = Annotated[float | None, option("The horizontal field of view.", "DEGREES")]
Time = Annotated[float, option("For whatever is animated.", "SECONDS")]
Samples = Annotated[int, option("Samples a pixel, to smooth edges.", "N")]
Engine = Annotated[str | None, option("cast, trace or raster; by default the file's own.", "NAME")]
Threads = Annotated[int | None, option("By default, one for each core.", "N")]


def parse_size(text: str) -> tuple[int, int]:
    try:
        width, height = map(int, text.lower().split("x"))
    except ValueError:
        raise RaylumeError(f"--size must look like 1280x720, not {text!r}") from None
    return checks.picture_size((width, height))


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

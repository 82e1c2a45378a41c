"""What `raylume render` does: pictures of one file, or a dataset of many."""

import os
import sys
from dataclasses import asdict, dataclass, replace
from functools import partial
from itertools import chain, count
from pathlib import Path
from typing import Any

import typer

import raylume as rl
from raylume import checks
from raylume.cli.options import Aiming, Opening, Showing, size_for
from raylume.cli.progress import watching
from raylume.cli.recording import Recording, Sampling
from raylume.errors import RaylumeError, printable, warn
from raylume.rendering.engines import ENGINES
from raylume.rendering.one_bit import is_raw
from raylume.scenes.camera import Camera
from raylume.scenes.data_files import MILLIMETRES, format_for, format_of, formats_for
from raylume.scenes.frame import Output
from raylume.scenes.keys import Keyframes
from raylume.scenes.picture_files import image_format

_DATASET_SIZE = "512x512"


@dataclass
class Request:
    """The options that decide what is drawn."""

    opening: Opening
    aiming: Aiming
    recording: Recording
    sampling: Sampling
    size: str | None

    def scene(self, file: str) -> Any:
        scene = replace(self.opening, file=file).scene(self.sampling.engine)
        if scene.keys:  # The options that aim the camera start from where the keys have it.
            scene.camera = Keyframes(scene.keys, scene.camera, scene.up)(self.sampling.time)
        return scene

    def cameras(self, scene: Any) -> dict[str, Camera]:
        """By what each adds to the output's name."""
        cameras, far = self.aiming.cameras(scene), self.recording.far
        return cameras if far is None else {k: c.replace(far=far) for k, c in cameras.items()}

    def orbit(self, scene: Any) -> rl.Cameras:
        given = self.recording
        lens: Any = {"far": given.far, "fov": self.aiming.fov, "elevation": given.elevations()}
        lens = {name: value for name, value in lens.items() if value is not None}
        return rl.Cameras.orbit(scene, given.views or 1, **lens)

    def settings(self, file: str, scene: Any) -> dict[str, Any]:
        given, opening = self.sampling, replace(self.opening, file=file)
        return {
            "time": given.time,
            **opening.sampling(scene, given.engine, given.samples, given.adaptive),
            "engine": given.engine,
            "seconds": given.seconds,
            "denoise": given.engine == "path" and not given.noisy,
            "seed": given.seed or 0,
        }

    def views(self, file: str) -> Any:
        from raylume.hosts.dataset import Views

        scene, given = self.scene(file), self.recording
        if given.views is None:
            cameras = list(self.cameras(scene).values())
        else:
            cameras = list(self.orbit(scene))
        size, settings = size_for(None, self.size or _DATASET_SIZE), self.settings(file, scene)
        kind = given.format or "png"
        return Views(scene, cameras, size, given.names(), kind, given.depth_scale, settings)

    def fingerprint(self) -> str:
        """A name that is a file's stands for that file, wherever the command is run from."""
        from importlib.metadata import version  # It is slow to import.

        given = self.opening
        named = given.environment, given.palette, given.wad, *(given.view or ())
        files = [os.path.realpath(name) for name in named if name and Path(name).exists()]
        return ascii(
            [version("raylume"), asdict(replace(self, opening=replace(given, file=""))), files]
        )


def run(
    request: Request,
    files: list[str],
    output: str,
    showing: Showing,
    threads: int | None,
    scheduler: str | None,
    preview: bool,
) -> None:
    if not all(name.startswith("example:") or os.path.isfile(name) for name in files):  # noqa: PTH113
        from raylume.hosts.dataset import models_in

        files = models_in(files)
    is_folder = output.endswith(("/", os.sep)) or os.path.isdir(output)  # noqa: PTH112
    if is_folder or not Path(output).suffix:
        if showing.pattern or preview:
            raise RaylumeError("--dither, --playdate and --preview are for single pictures")
        _render_dataset(request, files, output, threads, scheduler)
    elif len(files) > 1 or request.recording.views is not None:
        raise RaylumeError(f"several files or --views need a folder, as in -o {Path(output).stem}/")
    else:
        _render_pictures(request, files[0], Path(output), showing, threads, scheduler, preview)


def _render_dataset(
    request: Request, models: list[str], output: str, threads: int | None, scheduler: str | None
) -> None:
    from raylume.hosts.dataset import make_dataset

    _check_for_dataset(request)
    with watching("rendering", None) as report:
        options = request.fingerprint()
        outcome = make_dataset(
            models, Path(output), request.views, options, threads, scheduler, report
        )
    tally = f"{outcome.drawn:,} drawn, {outcome.kept:,} already done"
    print(f"raylume: {tally}, {len(outcome.failures):,} failed", file=sys.stderr)
    for model in filter(outcome.failures.__contains__, dict.fromkeys(models)):
        cause = outcome.failures[model]
        is_named = cause.startswith(printable(Path(model)))
        print(f"  {RaylumeError(cause if is_named else f'{model}: {cause}')}", file=sys.stderr)
    if outcome.failures:
        raise typer.Exit(1)


def _check_for_dataset(request: Request) -> None:
    """What is wrong for every model is said once, before any is read."""
    given, aiming = request.recording, request.aiming
    if given.views is not None and (aiming.eye or aiming.target or aiming.viewpoint):
        raise RaylumeError("--views places the cameras; leave out --eye, --target and --viewpoint")
    size_for(None, request.size)
    request.orbit(rl.Scene([]))
    if request.sampling.engine is not None:
        checks.one_of(request.sampling.engine, "--engine", ENGINES)


def _render_pictures(
    request: Request,
    file: str,
    output: Path,
    showing: Showing,
    threads: int | None,
    scheduler: str | None,
    preview: bool,
) -> None:
    names = _names_of_outputs(request.recording, output, showing)
    scene, outputs = request.scene(file), set(names)
    shape = showing.picture_size(scene, request.size)
    is_light = "color" in names and format_of(names["color"]) == "exr"
    outputs |= {"linear"} if is_light else set()
    outputs |= {"color"} if preview else set()
    frame = rl.Frame(shape[::-1], tuple(sorted(outputs)))
    rgba = frame.rgba if "color" in outputs else None
    settings = request.settings(file, scene) | {"threads": threads, "client": scheduler}

    def save(name: Output, path: Path) -> None:
        if name == "color" and showing.pattern is not None:
            rl.one_bit(frame, showing.pattern).save(path)
        else:
            frame.save(path, name, depth_scale=request.recording.depth_scale or MILLIMETRES)

    for label, camera in request.cameras(scene).items():
        paths = {name: path.with_stem(path.stem + label) for name, path in names.items()}
        if rgba is not None:
            rgba.fill(0)
        try:
            with watching("rendering", shape if preview else None) as report:
                progress = partial(report, rgba=rgba)
                options: Any = {"out": frame, "outputs": frame.outputs, "progress": progress}
                rl.render(scene, camera, size=shape, **options | settings)
        except KeyboardInterrupt:
            if request.sampling.engine == "path" and "color" in paths and frame.rgba.any():
                save("color", kept := _unused_name(paths["color"]))
                warn(f"stopped early; the picture so far is in {kept}")
            raise
        for name, path in paths.items():
            save(name, path)


def _names_of_outputs(given: Recording, output: Path, showing: Showing) -> dict[Output, Path]:
    """The first goes to the file that was named, and the others beside it."""
    first, *others = given.names()
    if first != "color":
        checks.one_of(format_of(output), f"the kind of file for {first}", formats_for(first))
    elif not (format_of(output) in ("exr", "npy") or (showing.playdate and is_raw(output))):
        image_format(output)
    if given.format is not None and not others:
        raise RaylumeError("--format is for further --outputs; the first goes by the name of -o")
    if given.depth_scale is not None and first == "depth" and format_of(output) != "png":
        raise RaylumeError("--depth-scale is for depth that is written as a PNG")
    kind = given.format or "png"
    beside = {n: output.with_name(f"{output.stem}-{n}.{format_for(n, kind)}") for n in others}
    return {first: output, **beside}


def _unused_name(path: Path) -> Path:
    others = (path.with_stem(f"{path.stem}-unfinished-{number}") for number in count(1))
    return next(name for name in chain([path], others) if not name.exists())

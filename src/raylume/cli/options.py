"""Options that several commands take."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, fields, is_dataclass, replace
from functools import wraps
from itertools import product
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import typer

from raylume import checks
from raylume.errors import RaylumeError
from raylume.formats import load
from raylume.formats.examples import EXAMPLES
from raylume.formats.kinds import reader_of
from raylume.rendering.one_bit import PLAYDATE_SIZE
from raylume.scenes.camera import Camera, plain_lens
from raylume.scenes.environment import STUDIO
from raylume.scenes.materials import Material, Sky
from raylume.scenes.meshes import Mesh
from raylume.scenes.scene import Scene
from raylume.scenes.shapes import Plane

_SMOOTH_SAMPLES = 8
_BACKDROP = Sky("#ffffff", "#ffffff", "#b4b4b4")


def option(help: str, metavar: str | None = None, *names: str, offers: str = "") -> Any:
    """`offers` are the words that a shell completes to."""
    complete = (lambda: offers.split()) if offers else None
    return typer.Option(*names, help=help, metavar=metavar, autocompletion=complete)


def _examples(incomplete: str) -> list[str]:
    """A shell completes the names of files only if nothing else is offered."""
    return [f"example:{name}" for name in EXAMPLES if incomplete.startswith("example:")]


def _games() -> list[str]:
    from raylume.hosts.catalogue import GAMES

    return list(GAMES)


File = Annotated[
    str,
    typer.Argument(help="A level, scene, model or map, or example:NAME.", autocompletion=_examples),
]
Files = Annotated[
    list[str],
    typer.Argument(
        help="A level, scene, model or map, or example:NAME. For a dataset, any number of them, "
        "folders of models, or patterns.",
        autocompletion=_examples,
    ),
]
OutputOrFolder = Annotated[
    str, option("The file to write, or a dataset's folder.", "PATH", "--output", "-o")
]
Output = Annotated[str, option("The file to write.", "FILE", "--output", "-o")]
Size = Annotated[str | None, option("In pixels; by default the scene's own, or 1280x720.", "WxH")]
View = Annotated[list[str] | None, option("An Amiga view file; `animate` takes two.", "FILE")]
Frames = Annotated[int | None, option("How many; by default, enough for the move.", "N")]
Fps = Annotated[float | None, option("Frames a second: 60, or 50 in a GIF.", "N")]
Move = Annotated[
    str | None,
    option(
        "keys, turntable or tour; by default, what suits.", "KIND", offers="keys turntable tour"
    ),
]
Scheduler = Annotated[str | None, option("Draw on this Dask cluster.", "ADDRESS")]
Up = Annotated[str | None, option("Which way is up in a model: x, y or z.", "AXIS", offers="x y z")]
Transparent = Annotated[bool, option("Leave out the sky.", None, "--transparent")]
EnvironmentName = Annotated[
    str | None, option("Light from an .hdr or .exr file, studio, or none.", "FILE")
]
Exposure = Annotated[float | None, option("Multiply the light by this.", "N")]
Tone = Annotated[
    str | None, option("For bright light: neutral or clip.", "CURVE", offers="neutral clip")
]
SkyColor = Annotated[str | None, option("A plain background.", "COLOUR")]
Adaptive = Annotated[bool, option("Spend the samples only on edges and noise.", None, "--adaptive")]
MapName = Annotated[str | None, option("Which map of a PAK archive.", "NAME", "--map")]
Palette = Annotated[str | None, option("A Quake palette.lmp.", "FILE")]
Wad = Annotated[str | None, option("A WAD with the textures that a map lacks.", "FILE")]
Root = Annotated[str | None, option("The file may refer only to files in here.", "FOLDER")]
Animation = Annotated[str | None, option("Which of a glTF model's, by name or index.", "NAME")]
Variant = Annotated[str | None, option("Which of a glTF model's sets of materials.", "NAME")]
WorldOnly = Annotated[
    bool, option("Leave out a map's doors, items and monsters.", None, "--world-only")
]
Grey = Annotated[bool, option("Light a map without colour.", None, "--grey")]
Steady = Annotated[bool, option("Hold every light of a map steady and on.", None, "--steady")]
NoFog = Annotated[bool, option("Leave out the fog that a map asks for.", None, "--no-fog")]
Brightness = Annotated[float | None, option("Above 1, a dark map is lifted; try 1.5.", "N")]
Step = Annotated[
    str | None,
    option("Pixels between divisions: auto, exact, 8 or 16.", "STEP", offers="auto exact 8 16"),
]
Viewpoint = Annotated[str | None, option("One that `info` lists or, to render each, all.", "NAME")]
Dither = Annotated[
    str | None, option("One bit a pixel: ordered or blue.", "PATTERN", offers="ordered blue")
]
Playdate = Annotated[
    bool, option("400x240 and one bit; .raw gives its frame buffer.", None, "--playdate")
]
GameName = Annotated[
    str,
    typer.Argument(help="pong, maze, ski, or a Python file of your own.", autocompletion=_games),
]
Seed = Annotated[
    int | None, typer.Option(help="The same seed gives the same game, or noise.", min=0, max=2**31)
]
Preview = Annotated[bool, option("Show the work in a window.", None, "--preview")]
Eye = Annotated[str | None, option("Where the camera is.", "X,Y,Z")]
Target = Annotated[str | None, option("The point that it looks at.", "X,Y,Z")]
Fov = Annotated[float | None, option("The horizontal field of view.", "DEGREES")]
Time = Annotated[float, option("For whatever is animated.", "SECONDS")]
Samples = Annotated[int | None, option("Samples a pixel: 1, 8 for glTF, 64 if path traced.", "N")]
Seconds = Annotated[float | None, option("Path trace for this long.", "N")]
Noisy = Annotated[bool, option("Do not denoise a path-traced picture.", None, "--no-denoise")]
Shadow = Annotated[bool, option("Stand a model on its path-traced shadow.", None, "--shadow")]
Engine = Annotated[
    str | None,
    option(
        "cast, trace, raster or path; by default the file's own.",
        "NAME",
        offers="cast trace raster path",
    ),
]
Threads = Annotated[int | None, option("By default, one for each core.", "N")]


@dataclass
class Opening:
    """The file, and the options that say how to read it."""

    file: File
    view: View = None
    up: Up = None
    transparent: Transparent = False
    shadow: Shadow = False
    environment: EnvironmentName = None
    exposure: Exposure = None
    tone: Tone = None
    sky: SkyColor = None
    animation: Animation = None
    variant: Variant = None
    map_name: MapName = None
    palette: Palette = None
    wad: Wad = None
    world_only: WorldOnly = False
    grey: Grey = False
    steady: Steady = False
    step: Step = None
    brightness: Brightness = None
    no_fog: NoFog = False
    root: Root = None

    def scene(self, engine: str | None = None, most_views: int = 1) -> Any:
        if self.shadow and engine != "path":
            raise RaylumeError("--shadow needs --engine path")
        views = self.view or []
        if len(views) > most_views:
            raise RaylumeError("too many --view files: `animate` takes two, other commands one")
        given = {
            name: getattr(self, name)
            for name in ("animation", "variant", "palette", "wad", "grey", "steady", "step")
        }
        given = {
            name: value
            for name, value in (given | {"map": self.map_name, "view": views and views[0]}).items()
            if value
        }
        given |= {"entities": False} if self.world_only else {}
        given |= {"fog": False} if self.no_fog else {}
        given |= {} if self.brightness is None else {"brightness": self.brightness}
        scene = load(self.file, root=self.root, **given)
        is_graded = self.exposure is not None or self.tone is not None
        if (self.up or self.transparent or self.shadow) and not isinstance(scene, Scene):
            raise RaylumeError("--up, --transparent and --shadow apply only to models and scenes")
        if is_graded and not isinstance(scene, Scene):
            raise RaylumeError("--exposure and --tone apply only to models and scenes")
        self._light(scene)
        if self.up:
            axis = "xyz".index(checks.one_of(self.up.lower(), "--up", tuple("xyz")))
            scene = scene.replace(up=np.eye(3)[axis], camera=None)
        if self.shadow:
            _stand_on_shadow(scene)
        return scene.replace(transparent=True) if self.transparent else scene

    def sampling(
        self, scene: Any, engine: str | None, samples: int | None, adaptive: bool
    ) -> dict[str, Any]:
        if samples is None and engine != "path" and self._is_product(scene):
            return {"samples": _SMOOTH_SAMPLES, "adaptive": True}
        return {"samples": samples, "adaptive": adaptive}

    def _is_product(self, scene: Any) -> bool:
        """Whether it is a model that was made to be seen in a studio."""
        if not isinstance(scene, Scene) or self.file.startswith("example:"):
            return False
        reader = reader_of(Path(self.file))
        return reader == "gltf" or (reader != "toml" and _has_physical_materials(scene))

    def _light(self, scene: Any) -> None:
        if self.environment is not None:
            scene.environment = None if self.environment == "none" else self.environment
        elif self._is_product(scene) and _has_physical_materials(scene):
            scene.environment = STUDIO
        if scene.environment and self.environment in (None, STUDIO) and self._is_product(scene):
            scene.sky = _BACKDROP
        for name in ("exposure", "tone", "sky"):
            if (value := getattr(self, name)) is not None:
                setattr(scene, name, value)


def _has_physical_materials(scene: Scene) -> bool:
    things = (part for part in scene.entries() if isinstance(part, Mesh))
    return any(material.is_physical for thing in things for material in thing.materials)


def _stand_on_shadow(scene: Scene) -> None:
    corners = np.array(list(product(*scene.bounds.T)))
    lowest = corners[np.argmin(corners @ scene.up)]
    scene.add(Plane(lowest, scene.up, Material(shadow_catcher=True)))


@dataclass
class Aiming:
    """The options that place the camera."""

    eye: Eye = None
    target: Target = None
    fov: Fov = None
    viewpoint: Viewpoint = None

    def camera(self, scene: Any) -> Camera:
        """A scene's camera, with what the options change. A new eye alone keeps its direction."""
        camera = scene.camera
        if self.viewpoint is not None:
            viewpoints = _viewpoints(scene)
            camera = viewpoints[checks.one_of(self.viewpoint, "--viewpoint", viewpoints)]
        changes: dict[str, Any] = {}
        if self.fov is not None:
            changes |= plain_lens(self.fov)
        if self.eye is not None:
            changes["eye"] = checks.numbers(self.eye.split(","), "--eye")
            changes["target"] = np.subtract(camera.target, camera.eye) + changes["eye"]
        if self.target is not None:
            changes |= {"target": checks.numbers(self.target.split(","), "--target"), "up": None}
        return camera.replace(**changes) if changes else camera

    def cameras(self, scene: Any) -> dict[str, Camera]:
        """By what each adds to the output's name."""
        if self.viewpoint != "all":
            return {"": self.camera(scene)}
        return {
            f"-{name}": replace(self, viewpoint=name).camera(scene) for name in _viewpoints(scene)
        }


@dataclass
class Showing:
    """The options for one-bit screens."""

    dither: Dither = None
    playdate: Playdate = False

    @property
    def pattern(self) -> Any:
        return self.dither or ("ordered" if self.playdate else None)

    def session(self, subject: Any, largest: tuple[int, int], **settings: Any) -> Any:
        from raylume.games.session import Session

        return Session(
            subject, PLAYDATE_SIZE if self.playdate else largest, dithering=self.pattern, **settings
        )

    def picture_size(self, scene: Any, size: str | None) -> tuple[int, int]:
        return PLAYDATE_SIZE if self.playdate else size_for(scene, size)

    def window_size(self, scene: Any, size: str | None) -> tuple[int, int]:
        return size_for(scene, size or ("1200x720" if self.playdate else None))


def _viewpoints(scene: Any) -> dict[str, Camera]:
    return getattr(scene, "viewpoints", None) or {"default": scene.camera}


def with_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Show Typer a parameter whose type is one of the classes above as that class's fields.

    A parameter of the command's own takes the place of a field of its name.
    """
    own = inspect.signature(command).parameters
    groups: dict[str, Any] = {
        name: p.annotation for name, p in own.items() if is_dataclass(p.annotation)
    }

    @wraps(command)
    def flat(**values: Any) -> None:
        grouped = {
            name: kind(*(values[f.name] for f in fields(kind))) for name, kind in groups.items()
        }
        command(**grouped, **{name: values[name] for name in own if name not in groups})

    ungrouped = [p for name, p in own.items() if name not in groups]
    members = [p for kind in groups.values() for p in inspect.signature(kind).parameters.values()]
    members = [p for p in members if p.name not in own]
    parameters = [p.replace(kind=p.KEYWORD_ONLY) for p in ungrouped + members]
    flat.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    flat.__annotations__ = {p.name: p.annotation for p in parameters}
    return flat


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

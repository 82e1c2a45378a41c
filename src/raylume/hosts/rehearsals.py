"""Small pieces of work that, between them, load every kernel of the library.

A kernel depends on the kind of a scene and not on its contents, so stand-ins serve for any scene.
"""

import base64
import json
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any, get_args

import numpy as np

import raylume as rl
from raylume.games.game import Game, GameState, Viewer
from raylume.games.hud_layer import next_patch
from raylume.games.session import Session
from raylume.hosts.catalogue import GAMES, find_game
from raylume.hosts.page import write_page
from raylume.scenes.base import BaseScene
from raylume.scenes.frame import Output
from raylume.scenes.quake.floors import resting_heights
from raylume.simd import inline
from raylume.viewers import viewer

Rehearsal = Callable[[], object]
ENGINES_OF: dict[type[BaseScene], tuple[str, ...]] = {
    rl.Scene: ("trace", "raster", "path"),
    rl.GridLevel: ("cast",),
    rl.QuakeMap: ("raster",),
}
"""The first is the default. Other engines draw a level or a map as they do a `Scene`."""

ONLY_IN_PAGES = {next_patch}

_PAIRS = [(kind, engine) for kind, engines in ENGINES_OF.items() for engine in engines]
_SIZE = 16, 16
_CORNERS = np.array([(0, 0, 0), (1, 0, 0), (0, 1, 0)], np.float32)
_PLAIN, _WITH_THINGS, _PHYSICAL, _ANIMATED = range(4)
"""What a stand-in holds. Each may need another variant of an engine."""
_RAYS_THAT_REPAY_BETTER_TREES = 20_000


def for_scene(kind: type[BaseScene], engine: str | None) -> list[Rehearsal]:
    """All that drawing, editing or asking about a scene of this kind can need."""
    engine = engine or ENGINES_OF[kind][0]
    drawn = kind if engine in ENGINES_OF[kind] else rl.Scene
    return [*_pictures(drawn, engine), partial(_ask, kind), partial(_walk, kind), _edit]


def _play_as_a_user() -> None:
    path = Path(__file__).with_name("sample_rules.py")
    names: dict[str, Any] = {"__name__": path.stem}  # Outside the package, its code is a user's.
    exec(compile(path.read_bytes(), path, "exec"), names)
    game = names["game"]
    play(game)
    play(replace(game, scene=_stand_in(rl.Scene, 0), spares={}))


def for_library() -> list[Rehearsal]:
    """All that the library and the built-in games can need."""
    rehearsals = [rehearsal for pair in _PAIRS for rehearsal in _pictures(*pair)]
    rehearsals += [partial(work, kind) for work in (_ask, _walk) for kind in ENGINES_OF]
    rehearsals += [_edit, _make_data, _read_radiance, _drop_items, _play_as_a_user]
    rehearsals += [partial(_then, make, play) for make in _subjects()]
    return rehearsals + (_environments() if find_spec("gymnasium") else [])


def for_pages() -> list[Rehearsal]:
    """The WebAssembly of the built-in games, and of the engines for any other game or viewer."""
    return [partial(_then, make, _export) for make in (*_subjects(), _large_game)]


def _subjects() -> list[Callable[[], Game | Viewer]]:
    cases = [(*pair, holding) for pair in _PAIRS for holding in range(_ANIMATED + 1)]
    makers: list[Callable[[], Game | Viewer]] = [partial(find_game, name) for name in GAMES]
    return makers + [partial(make, *case) for make in (_viewer, _game) for case in cases]


def _large_game() -> Game:
    """Its page rebuilds textures and trees."""
    game, image = _game(rl.Scene, "path", _WITH_THINGS), np.zeros((512, 512, 3), np.uint8)
    corners = np.random.default_rng(0).random((12_000, 1, 3)) + _CORNERS / 100
    faces = np.arange(3 * len(corners)).reshape(-1, 3)
    game.scene.add(rl.Mesh(corners.reshape(-1, 3), faces, rl.Material(texture=image)))
    return replace(game, images=(image,))


def _then(make: Callable[[], Any], use: Callable[[Any], object]) -> None:
    use(make())


def _export(subject: Game | Viewer) -> None:
    with _file("page.html", b"") as path:
        write_page(Session(subject, _SIZE), "", path)


def play(subject: Game | Viewer) -> Session:
    """Draw a frame as a window would."""
    session = Session(subject, _SIZE)
    session.devices["seconds"] = 0.1
    session.frame()
    return session


def _stand_in(kind: type[BaseScene], holding: int) -> Any:
    examples = {rl.GridLevel: "example:dungeon", rl.QuakeMap: "example:keep"}
    scene: Any = (
        rl.load(examples[kind]) if kind in examples else rl.Scene([rl.Sphere((0, 0, 0), 1)])
    )
    if holding >= _WITH_THINGS:
        material = rl.Material(metallic=1) if holding == _PHYSICAL else rl.Material()
        scene.add(rl.Mesh(_CORNERS, [(0, 1, 2)], material)).rotation = 10, 20, 30
    if holding == _ANIMATED:
        scene.add(rl.Group(_animated_model())).pose(0, 0.5)
    return scene


def _pictures(kind: type[BaseScene], engine: str) -> list[Rehearsal]:
    return [partial(_draw, kind, engine, holding) for holding in (_PLAIN, _PHYSICAL, _WITH_THINGS)]


def _draw(kind: type[BaseScene], engine: Any, holding: int) -> None:
    # The ray tracer draws what the others cannot, and the path tracer's guides for denoising.
    outputs = get_args(Output) if engine in ("trace", "path") else ("color", "linear")
    rl.render(_stand_in(kind, holding), size=_SIZE, engine=engine, samples=2, outputs=outputs)


def _viewer(kind: type[BaseScene], engine: Any, holding: int) -> Viewer:
    return viewer(_stand_in(kind, holding), engine=engine)


def _game(kind: type[BaseScene], engine: Any, holding: int) -> Game:
    scene = _stand_in(kind, holding)
    return Game("a game", scene, GameState, _reset, _step, _pose, _hud, engine=engine)


@inline
def _reset(state: GameState) -> None:
    pass


@inline
def _step(state: GameState, controls: Any, dt: float) -> None:
    pass


@inline
def _hud(state: GameState, screen: Any) -> None:
    pass


@inline
def _pose(state: GameState, world: Any, camera: Any) -> None:
    pass


def _ask(kind: type[BaseScene]) -> None:
    scene = _stand_in(kind, _WITH_THINGS)
    for number in range(8):
        scene.add(rl.Sphere((number, 0, 0), 0.1))
    directions = np.random.default_rng(0).normal(size=(_RAYS_THAT_REPAY_BETTER_TREES, 3))
    rl.cast_rays(scene, scene.camera.eye, directions, threads=1)
    rl.closest_points(scene, [scene.camera.eye])


def _walk(kind: type[BaseScene]) -> None:
    scene = _stand_in(kind, _PLAIN)
    eye = (0, 9, 9) if kind is rl.Scene else scene.camera.eye
    rl.Walker(scene, eye).step((0, 0), 0.1)
    scene.sees(eye, np.add(eye, 0.1))
    if kind is rl.GridLevel:
        scene.path(eye, eye)


def _edit() -> None:
    """What the things in a scene need, whichever engine draws them."""
    model, texture = _animated_model(), np.zeros((4, 4, 3), np.uint8)
    mesh = rl.Mesh(_CORNERS, [(0, 1, 2)], rl.Material(texture=texture), normals=_CORNERS + 1)
    model.add(mesh)
    model.add(rl.Points(_CORNERS))
    model.add(rl.Sprite(rl.Flipbook([texture, texture], fps=1), (0, 0, 0)))
    for time in 0.0, 0.5:
        model.pose(0, time)
        mesh.vertices = _CORNERS + time
        model.things[0].corners()
        rl.cast_rays(model, (0, 0, 1), (0, 0, -1), time=time)


def _make_data() -> None:
    rl.one_bit(rl.Frame(_SIZE, ("color",)))
    camera = rl.Camera((0, 0, 5), (0, 0, 0), distortion=(0.1, 0, 0, 0))
    rl.render(_stand_in(rl.Scene, _PLAIN), camera, size=_SIZE)


def _drop_items() -> None:
    keep = _stand_in(rl.QuakeMap, _PLAIN)
    resting_heights(keep.lumps, keep.brushes, [[*keep.camera.eye, 0]])


def _read_radiance() -> None:
    with _file("sky.hdr", b"#?RADIANCE\n\n-Y 1 +X 2\n" + 8 * b"\x80") as path:
        rl.Environment(path)


def _environments() -> list[Rehearsal]:
    import gymnasium

    def step(name: str) -> None:
        gymnasium.make(name, size=_SIZE).reset()

    names = [name for name in gymnasium.registry if name.startswith("raylume/")]
    return [partial(step, name) for name in names if name != "raylume/Game-v0"]


def _animated_model() -> Any:
    """A triangle that a morph target bends."""
    numbers = np.array([*_CORNERS.flat, 0, 1], np.float32).tobytes()
    uri = f"data:application/octet-stream;base64,{base64.b64encode(numbers).decode()}"
    floats = {"bufferView": 0, "componentType": 5126}
    model = {
        "asset": {"version": "2.0"},
        "buffers": [{"uri": uri, "byteLength": len(numbers)}],
        "bufferViews": [{"buffer": 0, "byteLength": len(numbers)}],
        "accessors": [
            floats | {"type": "VEC3", "count": 3},
            floats | {"type": "SCALAR", "count": 2, "byteOffset": _CORNERS.nbytes},
        ],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}, "targets": [{"POSITION": 0}]}]}],
        "nodes": [{"mesh": 0}],
        "scenes": [{"nodes": [0]}],
        "animations": [
            {
                "samplers": [{"input": 1, "output": 1}],
                "channels": [{"sampler": 0, "target": {"node": 0, "path": "weights"}}],
            }
        ],
    }
    with _file("model.gltf", json.dumps(model).encode()) as path:
        return rl.load(path)


@contextmanager
def _file(name: str, content: bytes) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, name)).write_bytes(content)
        yield path

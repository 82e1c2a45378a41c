"""`animate`."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, closing
from typing import Any, Literal, get_args

import numpy as np

from raylume import checks, limits
from raylume.errors import RaylumeError
from raylume.film.dither import Dither
from raylume.formats.loading import as_scene
from raylume.hosts.film.farm import drawn_here, drawn_on_cluster
from raylume.hosts.film.film import Film
from raylume.hosts.film.moves import BetweenViews, Keyed, Tour, Turntable
from raylume.hosts.film.writers import playable, write_film
from raylume.rendering.engines import Engine
from raylume.scenes.camera import Camera
from raylume.scenes.keys import Key, Keyframes
from raylume.world.lending import checked_scene

Move = Literal["keys", "turntable", "tour"]
MOVES = get_args(Move)


def animate(
    scene: Any,
    path: str | os.PathLike[str],
    keys: Iterable[Key] | None = None,
    *,
    size: tuple[int, int],
    frames: int | None = None,
    fps: float | None = None,
    move: Move | None = None,
    views: Any = None,
    camera: Camera | None = None,
    samples: int | None = None,
    adaptive: bool = False,
    engine: Engine | None = None,
    dither: Dither | None = None,
    threads: int | None = None,
    client: Any = None,
    progress: Callable[[float, np.ndarray], object] | None = None,
) -> None:
    """Write a film: a .gif, .webp, .mp4 or .webm file, or a folder of numbered PNGs.

    `fps` is 60 by default, or 50 in a GIF, which can play no faster.
    `move` is "keys" (those given, or else the scene's), "turntable" or "tour" (of a Quake map's
    viewpoints); by default, whichever the scene suits. `views` are an Amiga object's first and
    last view files. `client` is a Dask client or a scheduler's address. `progress` gets the
    fraction done and the latest picture. The rest is as for `render`.
    """
    scene = checked_scene(as_scene(scene))
    fps, frames = playable(path, fps, frames)
    motion = _chosen(scene, keys, move, camera) if views is None else BetweenViews(scene, views)
    if frames is None:
        frames = max(1, round(motion.seconds * fps) + isinstance(motion, Keyed))
    count = checks.whole(frames, "frames", 1, limits.FRAMES)
    settings = {"samples": samples, "adaptive": adaptive, "engine": engine}
    film = Film(scene, motion, count, fps, dither, settings | {"size": checks.picture_size(size)})

    def draw(numbers: list[int]) -> Iterator[np.ndarray]:
        if client is None:
            pictures = drawn_here(film, numbers, threads)
        else:
            pictures = drawn_on_cluster(film, numbers, threads, client)
        for done, picture in enumerate(stack.enter_context(closing(pictures)), 1):
            yield picture
            if progress:
                progress(done / len(numbers), picture)

    with ExitStack() as stack:
        write_film(film, path, draw)


def _chosen(scene: Any, keys: Any, move: str | None, camera: Camera | None) -> Any:
    keys = checks.instances(scene.keys if keys is None else keys, "keys", Key)
    if not all(key.subject == "camera" or key.subject in scene for key in keys):
        raise RaylumeError("a key's subject is not a part of this scene")
    has_viewpoints = bool(getattr(scene, "viewpoints", None))
    start = checks.instance(camera or scene.camera, "camera", Camera)
    if move is None:
        move = "keys" if keys else "tour" if has_viewpoints and camera is None else "turntable"
    if checks.one_of(move, "move", MOVES) == "tour":
        if not has_viewpoints:
            raise RaylumeError("only a Quake map has viewpoints to tour; try a turntable")
        return Tour(scene)
    keyframes = Keyframes(keys, start, scene.up)
    return Keyed(keyframes) if move == "keys" else Turntable(scene, keyframes)

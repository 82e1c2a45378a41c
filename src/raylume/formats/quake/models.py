"""An MDL model or an SPR sprite by itself, as a scene."""

from pathlib import Path

import numpy as np

from raylume import checks
from raylume.errors import located
from raylume.formats.quake.archives import GameFolder
from raylume.formats.quake.figures import parse_figure
from raylume.formats.quake.opening import File, palette_of
from raylume.reading import read_bytes
from raylume.scenes.posable import Choice, number_of
from raylume.scenes.quake.figures import Figure, clips_of, materials_of, sprite_of
from raylume.scenes.quake.rigging import animated_mesh
from raylume.scenes.scene import Scene, framing
from raylume.scenes.things import Thing

_UP = 0, 0, 1
_ROUND_TO_FRONT = np.array([(0, -1, 0), (1, 0, 0), (0, 0, 1)])
"""A model looks along +x, and `framing` looks from -y."""


def read(path: Path, *, animation: Choice = None, skin: int = 0, palette: File = None) -> Scene:
    content = read_bytes(path)
    with located(path):
        figure = parse_figure(content)
        colors, clips = palette_of(GameFolder(path, None), palette), clips_of(figure)
        skin = checks.whole(skin, "skin", 0, len(figure.skins) - 1)
        name = list(clips)[number_of(animation or 0, list(clips), "animation")]
        thing: Thing
        if figure.is_sprite:
            thing = sprite_of(figure, colors, clips)
            thing.play(name, 0.0)
        else:
            thing = animated_mesh(figure, materials_of(figure, colors, skin))
            if animation is not None:
                thing.play(name)
    thing.name = path.stem
    is_still = animation is None and not figure.is_sprite
    model = Scene([thing], up=_UP)
    camera = framing(_bounds(figure, [0] if is_still else clips[name].poses), _UP)
    eye, target = (_ROUND_TO_FRONT @ point for point in (camera.eye, camera.target))
    model.camera = camera.replace(eye=eye, target=target)
    return model


def _bounds(figure: Figure, poses: list[int]) -> np.ndarray:
    """Of these poses, once the model is turned to face -y."""
    points = figure.poses[poses].reshape(-1, 3)
    if figure.is_sprite:
        sizes = np.array([figure.pictures[pose].shape for pose in poses]) @ [(0, 0, 1), (0.5, 0, 0)]
        points = np.vstack([points + sizes, points - sizes * (1, 0, 0)])
    else:
        points = points @ _ROUND_TO_FRONT
    return np.array([points.min(axis=0), points.max(axis=0)])

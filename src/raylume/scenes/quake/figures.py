"""Quake's models, sprites and item boxes, and the meshes, materials and textures made of them."""

from typing import Any, NamedTuple

import numpy as np

from raylume import limits
from raylume.scenes.materials import Material
from raylume.scenes.quake.pictures import CLEAR, FIRST_FULLBRIGHT, FULLBRIGHT_ALPHA, colored
from raylume.scenes.sprites import Flipbook, Sprite
from raylume.scenes.textures import Texture, as_texture

SPINS, HOLEY = 8, 1 << 14
"""Among a model's flags."""
FRAME_RATE = 10
LOOP = np.dtype([("first", "<i4"), ("count", "<i4"), ("fps", "<f4")])
"""Pictures or poses that show in turn. Most loops have only one."""


class Figure(NamedTuple):
    """A sprite has no faces, and a picture for each pose, whose one point is its foot."""

    pictures: tuple[np.ndarray, ...]
    skins: np.ndarray  # LOOP, of pictures
    poses: np.ndarray  # float32 (poses, vertices, 3)
    names: tuple[str, ...]  # of the poses
    frames: np.ndarray  # LOOP, of poses; the game's code knows a frame by its number
    uvs: np.ndarray  # float32 (vertices, 2), in texels
    faces: np.ndarray  # int32 (N, 4): three vertices, anticlockwise, and for a box, the skin
    flags: int = 0

    @property
    def is_sprite(self) -> bool:
        return not len(self.faces)

    @property
    def skins_at_once(self) -> int:
        return int(self.faces[:, 3].max(initial=0)) + 1


class Clip(NamedTuple):
    poses: list[int]
    fps: float


def clip_of(figure: Figure, first_frame: int, count: int = 1) -> Clip:
    """The poses of some frames. As in the game, frame 0 stands in for those that it lacks."""
    frames = figure.frames[first_frame : first_frame + count].tolist() or figure.frames[:1].tolist()
    if len(frames) == 1:
        first, count, fps = frames[0]
        return Clip(list(range(first, first + count)), fps)
    return Clip([first for first, _, _ in frames], FRAME_RATE)


def clips_of(figure: Figure) -> dict[str, Clip]:
    """Its animations: "run1", "run2" and so on are "run", and a frame of many poses is one too."""
    runs: list[tuple[str, int]] = []  # a name, and the frame where it begins
    was_single = False
    for number, (first, count, _) in enumerate(figure.frames.tolist()):
        name = figure.names[first].rstrip("0123456789").rstrip("_ .") or "frame"
        if not (was_single and count == 1 and name == runs[-1][0]):
            runs.append((name, number))
        was_single = count == 1
    clips: dict[str, Clip] = {}
    stops = [start for _, start in runs[1:]] + [len(figure.frames)]
    for (name, start), stop in zip(runs, stops, strict=True):
        clips[f"{name}{start}" if name in clips else name] = clip_of(figure, start, stop - start)
    return clips


def mesh_arrays(figure: Figure) -> dict[str, Any]:
    """What a `Mesh` takes besides its vertices, which are a pose, and its materials."""
    skins = np.zeros(len(figure.uvs), int)
    skins[figure.faces[:, :3]] = figure.faces[:, 3:]
    shapes = np.array([figure.pictures[first].shape for first in figure.skins["first"]])
    return {
        "faces": figure.faces[:, :3],
        "uvs": figure.uvs / (shapes[skins, ::-1] * (1, -1)),
        "face_materials": figure.faces[:, 3] if figure.skins_at_once > 1 else None,
    }


def materials_of(figure: Figure, palette: np.ndarray, skin: int = 0, **settings: Any) -> Any:
    """As in the game, skin 0 stands in for one that it lacks."""
    count = figure.skins_at_once
    skin = skin if 0 <= skin <= len(figure.skins) - count else 0
    return [_material(figure, palette, loop, settings) for loop in figure.skins[skin:][:count]]


def _material(figure: Figure, palette: np.ndarray, loop: Any, settings: Any) -> Material:
    first, count, fps = loop.tolist()
    pictures, has_holes = figure.pictures[first : first + count], bool(figure.flags & HOLEY)

    def texture(colors: np.ndarray, fullbright_alpha: int = 255) -> Texture:
        frames = [as_texture(colored(p, colors, has_holes, fullbright_alpha)) for p in pictures]
        return Flipbook(frames, fps) if count > 1 else frames[0]

    is_used = np.any([np.bincount(p.ravel(), minlength=256) for p in pictures], axis=0)
    is_used[CLEAR] &= not has_holes
    settings = {"pixelated": True, "one_sided": True, **settings}
    if settings.get("shadeless") or not is_used[:FIRST_FULLBRIGHT].any():
        return Material(texture=texture(palette), **settings | {"shadeless": True})
    if not is_used[FIRST_FULLBRIGHT:].any():
        return Material(texture=texture(palette), **settings)
    if not has_holes:
        return Material(texture=texture(palette, FULLBRIGHT_ALPHA), alpha="fullbright", **settings)
    glows = np.arange(256)[:, None] >= FIRST_FULLBRIGHT  # Alpha is taken, so this costs more.
    settings |= {"emission": "white", "emission_map": texture(palette * glows)}
    return Material(texture=texture(palette * ~glows), **settings)


def sprite_of(
    figure: Figure, palette: np.ndarray, clips: dict[str, Clip], opacity: float = 1.0
) -> Sprite:
    """Its pictures go on sheets of one size, so that each keeps its place about the origin."""
    sizes = np.array([picture.shape[::-1] for picture in figure.pictures])
    low = np.rint(figure.poses[:, 0, ::2] - sizes * (0.5, 0)).astype(int)
    high = low + sizes
    half, bottom, top = max(-low[:, 0].min(), high[:, 0].max()), low[:, 1].min(), high[:, 1].max()
    shown = {pose for clip in clips.values() for pose in clip.poses}
    texels = 2 * int(half) * int(top - bottom) * len(shown)
    limits.enforce(texels, limits.TEXTURE_PIXELS, "texels in all of a sprite's frames")

    def sheet(pose: int) -> Texture:
        rows = top - high[pose, 1], low[pose, 1] - bottom
        columns = low[pose, 0] + half, half - high[pose, 0]
        indices = np.pad(figure.pictures[pose], (rows, columns), constant_values=CLEAR)
        return as_texture(colored(indices, palette, True))

    return Sprite(
        {name: list(map(sheet, clip.poses)) for name, clip in clips.items()},
        (0, 0, 0),
        height=top - bottom,
        elevation=bottom,
        fps=next(iter(clips.values())).fps,
        material=Material("white", shadeless=True, pixelated=True, opacity=opacity),
    )

"""The models of a packed map of version 1, which kept only the skin and the frame in use."""

from typing import NamedTuple

import numpy as np

from raylume.formats.quake.figures import checked
from raylume.scenes.quake.figures import FRAME_RATE, LOOP, Figure

_STAND_INS = {
    **{f"end{number}.mdl": "end1.mdl" for number in (2, 3, 4)},
    **{f"b_{name}0.bsp": f"b_{name}1.bsp" for name in ("shell", "nail", "rock", "batt")},
    "b_bh10.bsp": "b_bh100.bsp",
}
"""What such a file may hold in place of the model that an entity should have."""


class OldFigure(NamedTuple):
    pictures: tuple[np.ndarray, ...]
    poses: np.ndarray
    uvs: np.ndarray
    faces: np.ndarray


def upgraded_figures(old: dict[str, OldFigure]) -> dict[str, Figure]:
    """An old name is a file's, and then its skin and its frame if those are not the first."""
    figures = {}
    for file in dict.fromkeys(name.partition(" ")[0] for name in old):
        own = next(figure for name, figure in old.items() if name.partition(" ")[0] == file)
        first = old.get(file, own)
        skins = [
            old.get(f"{file} {skin}", first) for skin in range(3 if file == "armor.mdl" else 1)
        ]
        frames = [first, old[f"{file} 0 1"]] if f"{file} 0 1" in old else [first]
        figures[file] = _joined(first, skins, [f for f in frames if len(f.uvs) == len(first.uvs)])
    return {new: figures[held] for new, held in _STAND_INS.items() if held in figures} | figures


def _joined(first: OldFigure, skins: list[OldFigure], frames: list[OldFigure]) -> Figure:
    pictures = tuple(picture for skin in skins for picture in skin.pictures)
    poses = [frame.poses for frame in frames]
    if not len(first.faces):  # A sprite had one point for all of its pictures.
        poses = [first.poses[:1].repeat(len(pictures), axis=0)]
    starts = np.cumsum([0, *map(len, poses)])
    figure = Figure(
        pictures,
        np.array([(number, 1, FRAME_RATE) for number in range(len(pictures))], LOOP),
        np.concatenate(poses),
        ("frame",) * starts[-1],
        np.array([(starts[n], len(run), FRAME_RATE) for n, run in enumerate(poses)], LOOP),
        first.uvs,
        first.faces,
    )
    return checked(figure)

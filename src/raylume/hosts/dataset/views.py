"""The views of one model as files, and their cameras as nerfstudio and instant-ngp read them."""

import json
import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from raylume.errors import RaylumeError
from raylume.hosts.dataset.folder import CAMERAS
from raylume.rendering import render
from raylume.scenes.camera import Camera
from raylume.scenes.data_files import MILLIMETRES, MOST_LEVELS, format_for
from raylume.scenes.frame import Output
from raylume.scenes.grid import GridLevel

_FEWEST_LEVELS = 1_000
"""To the furthest point. With fewer, a depth PNG takes a finer scale than millimetres."""


class Drawn(NamedTuple):
    files: dict[str, bytes]
    entry: dict[str, Any]  # for the list of frames


@dataclass
class Views:
    """All that one model's files depend on, in a form that can be sent to another machine."""

    scene: Any
    cameras: list[Camera]
    size: tuple[int, int]
    outputs: tuple[Output, ...]
    format: str  # of all but the colour
    depth_scale: float | None  # or None for one that suits the model
    settings: dict[str, Any]  # for `render`

    def __post_init__(self) -> None:
        self._bounds = np.array(self.scene.bounds, float)
        self._lenses = list(map(self._lens, self.cameras))
        self._scale = self.depth_scale or self._fitting_scale()
        if isinstance(self.scene, GridLevel) and any(c.pose[2, 2] for c in self.cameras):
            if self.settings["engine"] == "cast":
                raise RaylumeError("no matrix describes the ray caster's pitch; use another engine")
            self.settings = self.settings | {"engine": self.settings["engine"] or "trace"}

    def draw(self, number: int, threads: int | None) -> Drawn:
        camera, digits = self.cameras[number], max(3, len(str(len(self.cameras) - 1)))
        options: Any = {"size": self.size, "outputs": self.outputs, "threads": threads}
        frame = render(self.scene, camera, **options, **self.settings)
        files, entry = {}, dict[str, Any]()
        for output in self.outputs:
            kind = format_for(output, self.format)
            name = f"{output}/{number:0{digits}}.{kind}"
            files[name] = frame._content(output, kind, self._scale)
            entry["file_path" if output == "color" else f"{output}_file_path"] = name
        if self._has_depth_png:
            entry["depth_path"] = entry["depth_file_path"]  # instant-ngp's word for it
        entry["transform_matrix"] = camera.opengl_pose.tolist()
        if "ids" in self.outputs:
            entry["boxes"] = frame.boxes()
        return Drawn(files, entry)

    def files(self, source: str, drawn: Iterable[Drawn]) -> Iterator[tuple[str, bytes]]:
        """Those of each view, and last the one that lists them."""
        entries = []
        for view in drawn:
            yield from view.files.items()
            entries.append(view.entry)
        listing: dict[str, Any] = {"source": source, "camera_model": "OPENCV"}
        if all(lens == self._lenses[0] for lens in self._lenses):
            listing |= self._lenses[0]
        else:
            entries = [lens | entry for lens, entry in zip(self._lenses, entries, strict=True)]
        listing |= {"integer_depth_scale": 1 / self._scale} if self._has_depth_png else {}
        listing |= {"up": self.scene.up, "aabb": self._bounds.tolist(), "frames": entries}
        yield CAMERAS, json.dumps(listing, indent=1).encode()

    @property
    def _has_depth_png(self) -> bool:
        return "depth" in self.outputs and self.format == "png"

    def _lens(self, camera: Camera) -> dict[str, float]:
        """For these tools, unlike for OpenCV, the centre of the first pixel is (0.5, 0.5)."""
        (fl_x, _, cx), (_, fl_y, cy), _ = camera.intrinsics(self.size).tolist()
        width, height = self.size
        lens = {"w": width, "h": height, "fl_x": fl_x, "fl_y": fl_y, "cx": cx + 0.5, "cy": cy + 0.5}
        return lens | {"camera_angle_x": 2 * math.atan(width / 2 / fl_x)}

    def _fitting_scale(self) -> float:
        """Millimetres if they suit the model, or else the finest power of ten that holds it."""
        corners = list(product(*self._bounds.T))
        furthest = max(
            camera.far or max(math.dist(camera.eye, corner) for corner in corners)
            for camera in self.cameras
        )
        if _FEWEST_LEVELS <= furthest * MILLIMETRES <= MOST_LEVELS:
            return MILLIMETRES
        return 10.0 ** math.floor(math.log10(MOST_LEVELS / furthest))

"""Many cameras as arrays."""

from collections.abc import Iterator
from typing import Self, Unpack

import numpy as np
from numpy.typing import ArrayLike

from raylume import checks, limits
from raylume.errors import RaylumeError
from raylume.limits import COORDINATE
from raylume.scenes.base import BaseScene
from raylume.scenes.camera import FOV_RANGE, LEAST_SIGHT, Camera, CameraRecord, level_axes
from raylume.scenes.keywords import Lens
from raylume.scenes.scene import FRAMING_FOV, framing_distance


class Cameras:
    """Many cameras as arrays, for `render_batch`. `cameras[n]` is one `Camera`.

    `eyes`, `targets` and `ups` are (N, 3) and `fovs` is (N,); any may instead be one value for
    all. Other settings are those of `Camera`.
    """

    def __init__(
        self,
        eyes: ArrayLike,
        targets: ArrayLike,
        ups: ArrayLike | None = None,
        fovs: ArrayLike | None = None,
        **settings: Unpack[Lens],
    ) -> None:
        self._common = Camera((0, 0, 0), (1, 0, 0), **settings)
        given = {"eye": eyes, "target": targets, "up": ups, "fov": fovs}
        arrays = {
            name: checks.numeric_array(value, f"{name}s").astype(float)
            for name, value in given.items()
            if value is not None or name in ("eye", "target")
        }
        count = max(len(np.atleast_2d(a)) if n != "fov" else a.size for n, a in arrays.items())
        records = np.frombuffer(self._common._pinhole, CameraRecord.dtype).repeat(count)
        for name, array in arrays.items():
            one = () if name == "fov" else (3,)
            low, high = FOV_RANGE if name == "fov" else (-COORDINATE, COORDINATE)
            if array.shape not in (one, (count, *one)):
                raise checks.refusal(f"the shape of {name}s", str((count, *one)), array.shape)
            if not ((low <= array) & (array <= high)).all():
                raise RaylumeError(f"{name}s must all be from {low:g} to {high:g}")
            if name == "fov":
                records["tan_x"] = np.tan(np.radians(array) / 2)
            else:
                records[name] = array
        if (np.linalg.norm(records["target"] - records["eye"], axis=1) < LEAST_SIGHT).any():
            raise RaylumeError("a camera's eye and target are the same point")
        self._rows, self._fovs = records, arrays.get("fov")
        self.records = records.tobytes()

    @classmethod
    def orbit(
        cls, scene: BaseScene, count: int, elevation: ArrayLike = 20.0, **settings: Unpack[Lens]
    ) -> Self:
        """Views evenly round a scene, from its front and then anticlockwise, as seen from above.

        All are at one distance, from which each shows the whole of `scene.bounds`. `elevation` is
        in degrees above the level; the views take several in turn. The settings are those of
        `Camera`; `fov` spans the picture's shorter side, and is 35 by default.
        """
        if not isinstance(scene, BaseScene):
            raise checks.refusal("the scene", "a GridLevel, a Scene or a QuakeMap", scene)
        count = checks.whole(count, "count", 1, limits.FRAMES)
        given = checks.numeric_array(elevation, "elevation").ravel()
        if not 0 < len(given) <= count or not (abs(given) <= 90).all():
            raise checks.refusal("elevation", "from -90 to 90, and at most one a view", elevation)
        rise = np.radians(np.resize(given.astype(float), count))[:, None]
        turn = np.linspace(0, 2 * np.pi, count, endpoint=False)[:, None]
        right, away, up = level_axes(scene.up)
        outward = np.sin(turn) * right - np.cos(turn) * away
        backs = np.cos(rise) * outward + np.sin(rise) * up
        overheads = np.cos(rise) * up - np.sin(rise) * outward
        bounds: np.ndarray = np.array(scene.bounds)  # type: ignore[attr-defined]
        fov = checks.number(settings.get("fov", FRAMING_FOV), "fov", *FOV_RANGE)
        middle, distance = bounds.mean(axis=0), framing_distance(bounds, backs, overheads, fov)
        lens: Lens = {"fov": fov, "fits": True, **settings}
        return cls(middle + backs * distance, middle, overheads, **lens)

    def __len__(self) -> int:
        return len(self._rows)

    def __getitem__(self, number: int) -> Camera:
        row = self._rows[checks.index(number, len(self), "camera")]
        own = {"eye": row["eye"], "target": row["target"]}
        if row["up"].any():
            own["up"] = row["up"]
        if self._fovs is not None:
            own["fov"] = np.broadcast_to(self._fovs, len(self))[number]
        return self._common.replace(**own)

    def __iter__(self) -> Iterator[Camera]:
        return map(self.__getitem__, range(len(self)))

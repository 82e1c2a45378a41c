"""Points and lines."""

from typing import Any, ClassVar, Unpack

import numpy as np
from numpy.typing import ArrayLike

from raylume import checks
from raylume.scenes.geometry import Geometry, checked_rows
from raylume.scenes.materials import Material
from raylume.scenes.meshes import Modelled
from raylume.scenes.textures import as_color, is_color
from raylume.scenes.things import Placing

_FINEST, _COARSEST = 1 / 1000, 1 / 50
"""The range of a size that is not given, as a share of the whole cloud's."""


class _Cloud(Modelled):
    __slots__ = ("_plain_color",)
    face_corners: ClassVar[tuple[int, int, int]]
    _plain_color: tuple[int, ...] | None

    def _rebuild(self, vertices: np.ndarray, colors: Any, thickness: float) -> None:
        """`colors` is one for all, or one for each point, line or end of a line."""
        ends = self.face_corners[-1] + 1
        faces = np.arange(0, len(vertices), ends, dtype=np.int32)[:, None] + self.face_corners
        plain = as_color(colors).levels if is_color(colors) else None
        if plain is None:
            colors = checks.numeric_array(colors, "colors")
            colors = colors.reshape(-1, colors.shape[-1]) if colors.ndim == 3 else colors
            colors = colors.repeat(ends, axis=0) if colors.shape[:1] == (len(faces),) else colors
        else:
            colors = np.tile(np.array(plain, np.uint8), (len(vertices), 1))
        colors = colors if len(vertices) else None
        self._set_geometry(Geometry(vertices, faces, thickness=thickness, colors=colors))
        self._plain_color = plain

    def _move(self, vertices: np.ndarray, colors: Any = None) -> None:
        if colors is None and len(vertices) == len(self._geometry.vertices):
            self._set_geometry(self._geometry.deformed(vertices))
        else:
            kept = self._plain_color or self._geometry.colors
            self._rebuild(vertices, kept if colors is None else colors, self._geometry.thickness)

    def _thicken(self, thickness: float) -> None:
        self._rebuild(self._geometry.vertices, self._plain_color or self.colors, thickness)

    @property
    def colors(self) -> np.ndarray:
        """uint8 RGBA for each vertex, read-only. Assign one colour, or an array of them."""
        return (
            np.empty((0, 4), np.uint8) if self._geometry.colors is None else self._geometry.colors
        )

    @colors.setter
    def colors(self, colors: Any) -> None:
        self._rebuild(self._geometry.vertices, colors, self._geometry.thickness)


def _extent(vertices: np.ndarray) -> float:
    return (float(np.ptp(vertices.T.astype(float), axis=1).max()) if len(vertices) else 0) or 1.0


class Points(_Cloud):
    """Dots that face the viewer, `size` world units across; by default about as wide as their gaps.

    `colors` is one colour, or one for each point, with alpha if you like. With a `texture` the
    points are particles: each shows the picture, blended by its alpha or, with `additive`, added
    to what is behind. They ignore light unless you give a `material`.
    """

    __slots__ = ()
    face_corners = 0, 0, 0

    def __init__(
        self,
        xyz: ArrayLike,
        colors: Any = "white",
        *,
        size: float | None = None,
        texture: Any = None,
        additive: bool = False,
        material: Any = None,
        **placing: Unpack[Placing],
    ) -> None:
        vertices = self._checked(xyz)
        if size is None:
            share = np.clip(2 / max(len(vertices), 1) ** 0.5, _FINEST, _COARSEST)
            size = max(_extent(vertices) * float(share), 1e-12)
        self._rebuild(
            vertices, "white" if colors is None else colors, checks.positive(size, "size")
        )
        if material is None:
            material = Material(
                "white", texture=texture, alpha="blend", additive=additive, **_GLOWING
            )
        elif texture is not None or additive:
            raise checks.refusal("with a material, `texture` and `additive`", "its own", texture)
        self.material = material
        super().__init__(**placing)

    @staticmethod
    def _checked(xyz: ArrayLike) -> np.ndarray:
        is_empty = not checks.numeric_array(xyz, "xyz").size
        return np.empty((0, 3)) if is_empty else checked_rows(xyz, "xyz", None, (3,))

    @property
    def xyz(self) -> np.ndarray:
        """(N, 3), read-only. Assign new ones to move the points."""
        return self._geometry.vertices

    @xyz.setter
    def xyz(self, xyz: ArrayLike) -> None:
        self.set(xyz)

    def set(self, xyz: ArrayLike, colors: Any = None) -> None:
        """Replace the points by any number of others, with their colours if each has its own."""
        self._move(self._checked(xyz), colors)

    @property
    def size(self) -> float:
        return self._geometry.thickness

    @size.setter
    def size(self, size: float) -> None:
        self._thicken(checks.positive(size, "size"))


class Lines(_Cloud):
    """Straight lines, `width` world units across; by default thin. `segments` is (N, 2, 3).

    `colors` is one colour, or one for each line or for each end. They ignore light unless you
    give a `material`.
    """

    __slots__ = ()
    face_corners = 0, 1, 1

    def __init__(
        self,
        segments: ArrayLike,
        colors: Any = "white",
        *,
        width: float | None = None,
        material: Any = None,
        **placing: Unpack[Placing],
    ) -> None:
        vertices = self._checked(segments)
        width = max(_extent(vertices) / 200, 1e-12) if width is None else width
        colors = "white" if colors is None else colors
        self._rebuild(vertices, colors, checks.positive(width, "width"))
        self.material = Material("white", **_GLOWING) if material is None else material
        super().__init__(**placing)

    @staticmethod
    def _checked(segments: ArrayLike) -> np.ndarray:
        array = checks.numeric_array(segments, "segments")
        if array.size and array.shape[1:] != (2, 3):
            raise checks.refusal("the shape of segments", "(N, 2, 3)", array.shape)
        return checked_rows(array.reshape(-1, 3), "the segments' ends", None, (3,))

    @property
    def segments(self) -> np.ndarray:
        """(N, 2, 3), read-only. Assign new ones to move the lines."""
        return self._geometry.vertices.reshape(-1, 2, 3)

    @segments.setter
    def segments(self, segments: ArrayLike) -> None:
        self.set(segments)

    def set(self, segments: ArrayLike, colors: Any = None) -> None:
        """Replace the lines by any number of others, with their colours if each has its own."""
        self._move(self._checked(segments), colors)

    @property
    def width(self) -> float:
        return self._geometry.thickness

    @width.setter
    def width(self, width: float) -> None:
        self._thicken(checks.positive(width, "width"))


_GLOWING: dict[str, Any] = {"shadeless": True, "unlit": True, "casts_shadow": False}

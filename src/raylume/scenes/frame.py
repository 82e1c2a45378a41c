"""The pictures that rendering returns."""

import math
import os
from collections.abc import Iterator
from typing import Any, Literal, NamedTuple, get_args

import numpy as np
from PIL import Image

from raylume import checks, limits
from raylume.errors import RaylumeError, located
from raylume.output import replacing
from raylume.scenes.data_files import MILLIMETRES, content_of, format_of
from raylume.scenes.picture_files import image_of, png_of, save_image
from raylume.simd import Array, Packed, Record, Vec3, f32

Output = Literal["color", "depth", "ids", "normals", "linear", "albedo", "uv"]
OUTPUTS = get_args(Output)


class Tally(Record):
    """Sums over the random paths that one pixel has sent out."""

    count: f32
    light: Vec3  # that has bounced
    square: f32  # of its luminance
    glow: Vec3  # seen directly
    uncovered: f32  # samples that found a transparent background
    guided: f32  # samples that add to the next three, which guide the denoiser
    albedo: Vec3
    normal: Vec3
    depth: f32
    caught: f32  # samples on a shadow catcher
    behind: Vec3  # the sky behind them
    shadowed: f32  # the light that reached them, and that would have with nothing in the way
    unshadowed: f32


class Canvas(NamedTuple):
    """Flat arrays that kernels draw into, row after row. One that is not wanted is empty."""

    pixels: Array  # int32: red in the lowest byte, alpha in the highest
    depth: Array  # float32
    ids: Array  # int32
    normals: Array  # float32 (N, 3)
    linear: Array  # float32 (N, 3); with it, there are `pixels` too
    albedo: Array  # float32 (N, 3)
    uv: Array  # float32 (N, 2)
    tallies: Array = Tally.zeros(0)  # for a path-traced picture that is drawn in passes
    bends: Array = np.zeros((0, 2), np.float32)  # read by the tracers: `Bends.offsets`

    @classmethod
    def blank(cls, count: int, outputs: tuple[str, ...]) -> "Canvas":
        color, depth, ids, normals, linear, albedo, uv = (
            count * (name in outputs) for name in OUTPUTS
        )
        return cls(
            np.empty(color or linear, np.int32),
            np.empty(depth, np.float32),
            np.empty(ids, np.int32),
            np.empty((normals, 3), np.float32),
            np.empty((linear, 3), np.float32),
            np.empty((albedo, 3), np.float32),
            np.empty((uv, 2), np.float32),
        )


def checked_outputs(outputs: Any) -> tuple[Output, ...]:
    names = checks.instances([outputs] if isinstance(outputs, str) else outputs, "outputs", str)
    if not names:
        raise checks.refusal("outputs", f"some of {OUTPUTS}", outputs)
    return tuple(checks.one_of(name, "each output", OUTPUTS) for name in names)


class Frame:
    """One picture, or a batch of them with a leading axis. Row 0 is on top.

    `batch[n]` is one picture, and `batch[a:b]` a smaller batch; both share the batch's arrays.
    """

    def __init__(self, shape: tuple[int, ...], outputs: tuple[Output, ...]) -> None:
        limits.enforce(math.prod(shape), limits.PIXELS, "pixels")
        self._shape, self._outputs = shape, outputs
        self._canvas = Packed(Canvas.blank(math.prod(shape), outputs))

    def __repr__(self) -> str:
        return f"Frame(shape={self._shape}, outputs={self._outputs})"

    def __setstate__(self, state: dict[str, Any]) -> None:
        """It may have been unpickled over memory that is read-only, and kernels will write."""
        vars(self).update(state)
        arrays = (np.require(array, requirements=("W", "C", "A")) for array in self._canvas.value)
        self._canvas = Packed(Canvas(*arrays))

    def __bool__(self) -> bool:
        return True

    def __len__(self) -> int:
        if len(self._shape) == 2:
            raise TypeError("this frame is one picture, and not a batch")
        return self._shape[0]

    def __iter__(self) -> Iterator["Frame"]:
        return map(self.__getitem__, range(len(self)))

    def __getitem__(self, pictures: int | slice) -> "Frame":
        if len(self._shape) == 2:
            raise RaylumeError(
                "this frame is one picture: index an output, as in `frame.rgb[y, x]`"
            )
        count, height, width = self._shape
        other, pixels = Frame.__new__(Frame), height * width
        if isinstance(pictures, slice):
            first, stop, step = pictures.indices(count)
            if step != 1:
                raise RaylumeError("a slice of a batch has no step: slice an output instead")
            other._shape = max(stop - first, 0), height, width
        else:
            first = checks.index(pictures, count, "picture")
            other._shape, stop = (height, width), first + 1
        arrays = [values[first * pixels : stop * pixels] for values in self._canvas.value]
        other._outputs, other._canvas = self._outputs, Packed(Canvas(*arrays))
        return other

    @property
    def size(self) -> tuple[int, int]:
        """Width and height."""
        return self._shape[-1], self._shape[-2]

    @property
    def outputs(self) -> tuple[Output, ...]:
        return self._outputs

    def only(self, outputs: tuple[Output, ...]) -> "Frame":
        """A frame of some of these outputs, which shares their arrays."""
        other = Frame((0, 0), outputs)
        names = {*outputs, "color"} if "linear" in outputs else set(outputs)
        shared = {
            Canvas._fields[OUTPUTS.index(name)]: self._canvas.value[OUTPUTS.index(name)]
            for name in names
        }
        other._shape, other._canvas = self._shape, Packed(other._canvas.value._replace(**shared))
        return other

    def _output(self, name: str) -> np.ndarray:
        if name not in self._outputs:
            raise RaylumeError(f"this frame has no {name}: add {name!r} to `outputs` to get it")
        return self._canvas.value[OUTPUTS.index(name)]

    @property
    def rgba(self) -> np.ndarray:
        """uint8 (H, W, 4), contiguous."""
        return self._output("color").view(np.uint8).reshape(*self._shape, 4)

    @property
    def rgb(self) -> np.ndarray:
        """uint8 (H, W, 3), a view of `rgba`."""
        return self.rgba[..., :3]

    @property
    def linear(self) -> np.ndarray:
        """float32 (H, W, 3): the light itself, not cut off at 1, and already times any alpha."""
        return self._output("linear").reshape(*self._shape, 3)

    @property
    def albedo(self) -> np.ndarray:
        """float32 (H, W, 3): a surface's own colour in linear light, zero where nothing is hit."""
        return self._output("albedo").reshape(*self._shape, 3)

    @property
    def depth(self) -> np.ndarray:
        """float32 (H, W): world units along the view axis, `inf` where nothing is hit."""
        return self._output("depth").reshape(self._shape)

    @property
    def ids(self) -> np.ndarray:
        """int32 (H, W): what each pixel shows, -1 where nothing is hit."""
        return self._output("ids").reshape(self._shape)

    @property
    def normals(self) -> np.ndarray:
        """float32 (H, W, 3): in the world's axes, facing the camera, zero where nothing is hit."""
        return self._output("normals").reshape(*self._shape, 3)

    @property
    def uv(self) -> np.ndarray:
        """float32 (H, W, 2): texture coordinates with v upward, NaN where there are none."""
        return self._output("uv").reshape(*self._shape, 2)

    def boxes(self) -> Any:
        """For each id in `ids`, the (left, top, right, bottom) of the pixels that show it.

        They are `ids[top:bottom, left:right]`. It is a dict by id or, for a batch, a list of them.
        """
        return _boxes(self.ids) if len(self._shape) == 2 else list(map(_boxes, self.ids))

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.array(self.rgb, dtype, copy=copy)

    def image(self) -> Image.Image:
        """A Pillow image, with alpha only if some pixel is not opaque."""
        if len(self._shape) > 2:
            raise RaylumeError("this frame is a batch: take one picture, as in `frame[0]`")
        return image_of(self.rgba)

    def save(
        self,
        path: str | os.PathLike[str],
        output: Output = "color",
        *,
        depth_scale: float = MILLIMETRES,
    ) -> None:
        """Write one output, in the format that the name ends with.

        Any output goes to .npy or .exr as it is, but an .exr of "color" holds `linear`. In a PNG,
        depth is 16 bits of world units times `depth_scale`, ids are 16 bits of the id plus 1, and
        normals go from 0 for -1 to 255 for 1. There, 0 is nothing. What does not fit is an error.
        """
        if len(self._shape) > 2:
            raise RaylumeError("this frame is a batch: take one picture, as in `frame[0]`")
        kind = format_of(path)
        if checks.one_of(output, "output", OUTPUTS) == "color" and kind not in ("npy", "exr"):
            return save_image(self.image(), path)
        with located(path):
            content = self._content(output, kind, checks.positive(depth_scale, "depth_scale"))
        with replacing(path) as draft:
            draft.write_bytes(content)

    def _content(self, output: str, kind: str, depth_scale: float) -> bytes:
        """The bytes of a "png", "npy" or "exr" file."""
        if output != "color":
            values = getattr(self, output)
        elif kind == "png":
            return png_of(self.image())
        elif kind == "npy":
            values = np.asarray(self.image())
        else:
            has_alpha = "color" in self._outputs and self.rgba[..., 3].min() < 255
            alpha = [self.rgba[..., 3:] / np.float32(255)] if has_alpha else []
            values = np.concatenate([self.linear, *alpha], axis=2)
        return content_of(values, output, kind, depth_scale)

    def _repr_png_(self) -> bytes:
        from raylume.scenes import previews  # Pillow's fonts are slow to import.

        arrays = {name: getattr(self, name.replace("color", "rgba")) for name in self._outputs}
        preview = previews.preview_of_one if len(self._shape) == 2 else previews.preview_of_batch
        return png_of(preview(arrays))


def _boxes(ids: np.ndarray) -> dict[int, tuple[int, int, int, int]]:
    """By the runs of equal ids along the rows, which are far fewer than the pixels."""
    is_start = np.ones(ids.shape, bool)
    np.not_equal(ids[:, 1:], ids[:, :-1], out=is_start[:, 1:])
    starts = np.flatnonzero(is_start)
    rows, lefts = np.divmod(starts, ids.shape[1])
    rights = lefts + np.diff(starts, append=ids.size)
    order = np.argsort(shown := ids.ravel()[starts])
    numbers, firsts = np.unique(shown[order], return_index=True)
    sides = (np.minimum, lefts), (np.minimum, rows), (np.maximum, rights), (np.maximum, rows + 1)
    boxes = zip(*(pick.reduceat(side[order], firsts).tolist() for pick, side in sides), strict=True)
    return {id: box for id, box in zip(numbers.tolist(), boxes, strict=True) if id >= 0}

"""The pictures that rendering returns."""

import math
import os
from typing import Any, Literal, NamedTuple, get_args

import numpy as np
from PIL import Image

from raylume import checks, limits
from raylume.errors import RaylumeError
from raylume.scenes.picture_files import image_of, png_of, save_image
from raylume.scenes.radiance_files import is_exr, write_exr
from raylume.simd import Array, Packed, Record, Vec3, f32

Output = Literal["color", "depth", "ids", "normals", "linear", "albedo"]
OUTPUTS = get_args(Output)


class Tally(Record):
    """Sums over the random paths that one pixel has sent out."""

    count: f32
    light: Vec3  # that has bounced
    square: f32  # of its luminance
    glow: Vec3  # seen directly
    uncovered: f32  # samples that found a transparent background
    albedo: Vec3  # these three guide the denoiser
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
    tallies: Array = Tally.zeros(0)  # for a path-traced picture that is drawn in passes

    @classmethod
    def blank(cls, count: int, outputs: tuple[Output, ...]) -> "Canvas":
        color, depth, ids, normals, linear, albedo = (count * (name in outputs) for name in OUTPUTS)
        return cls(
            np.empty(color or linear, np.int32),
            np.empty(depth, np.float32),
            np.empty(ids, np.int32),
            np.empty((normals, 3), np.float32),
            np.empty((linear, 3), np.float32),
            np.empty((albedo, 3), np.float32),
        )


def checked_outputs(outputs: Any) -> tuple[Output, ...]:
    names = checks.instances([outputs] if isinstance(outputs, str) else outputs, "outputs", str)
    if not names:
        raise checks.refusal("outputs", f"some of {OUTPUTS}", outputs)
    return tuple(checks.one_of(name, "each output", OUTPUTS) for name in names)


class Frame:
    """One picture, or a batch of them with a leading axis. Row 0 is on top."""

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

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.array(self.rgb, dtype, copy=copy)

    def image(self) -> Image.Image:
        """A Pillow image, with alpha only if some pixel is not opaque."""
        if len(self._shape) > 2:
            raise RaylumeError("this frame is a batch: take one picture, as in `frame.rgb[0]`")
        return image_of(self.rgba)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the picture, in the format that the name ends with. An .exr holds `linear`."""
        if is_exr(path) and len(self._shape) == 2:
            has_alpha = "color" in self._outputs and self.rgba[..., 3].min() < 255
            alpha = [self.rgba[..., 3:] / np.float32(255)] * bool(has_alpha)
            return write_exr(np.concatenate([self.linear, *alpha], axis=2), path)
        save_image(self.image(), path)

    def _repr_png_(self) -> bytes:
        from raylume.scenes import previews  # Pillow's fonts are slow to import.

        arrays = {name: getattr(self, name.replace("color", "rgba")) for name in self._outputs}
        preview = previews.preview_of_one if len(self._shape) == 2 else previews.preview_of_batch
        return png_of(preview(arrays))

"""In a kernel a colour is a number, 0xRRGGBB. Its name can stand for it."""

from PIL import ImageColor

from raylume.errors import RaylumeError
from raylume.simd.mistakes import suggestion


def is_for_color(name: str) -> bool:
    """Whether a parameter or a field of this name holds a colour."""
    return name.rpartition("_")[2] in ("color", "colour", "colors", "colours")


def named_color(name: str) -> int:
    """The colour that CSS gives a name, or "#rrggbb"."""
    try:
        red, green, blue = (min(level, 255) for level in ImageColor.getrgb(name)[:3])
    except ValueError:
        hint = suggestion(name, ImageColor.colormap)
        raise RaylumeError(f"there is no colour called {name!r}.{hint}") from None
    return red << 16 | green << 8 | blue

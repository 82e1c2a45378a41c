"""Types for annotating your own variables and functions, as in `engine: Engine = "raster"`."""

from raylume.film.dither import Dither
from raylume.rendering.closest import ClosestPoints
from raylume.rendering.engines import Engine
from raylume.rendering.one_bit import Bitmap
from raylume.rendering.rays import Hits
from raylume.rendering.sprite_tables import SpriteTable
from raylume.scenes.base import BaseScene
from raylume.scenes.frame import Output
from raylume.scenes.keywords import Encoding, Tone
from raylume.scenes.lights import Light
from raylume.scenes.materials import Alpha, Wrap
from raylume.scenes.things import Thing

__all__ = [
    "Alpha",
    "BaseScene",
    "Bitmap",
    "ClosestPoints",
    "Dither",
    "Encoding",
    "Engine",
    "Hits",
    "Light",
    "Output",
    "SpriteTable",
    "Thing",
    "Tone",
    "Wrap",
]

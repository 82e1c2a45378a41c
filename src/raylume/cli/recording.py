"""Options that only `render` takes."""

from dataclasses import dataclass
from typing import Annotated, Any

import typer

from raylume import checks
from raylume.cli.options import Adaptive, Engine, Noisy, Samples, Seconds, Seed, Time, option
from raylume.errors import RaylumeError
from raylume.scenes.data_files import FORMATS
from raylume.scenes.frame import checked_outputs

Views = Annotated[
    int | None, typer.Option(help="So many views round each model.", metavar="N", min=1)
]
Elevation = Annotated[str | None, option("Of the views: 20, or several in turn.", "DEGREES,...")]
Outputs = Annotated[
    str, option("Some of color, depth, normals, ids, albedo, uv and linear.", "NAME,...")
]
Format = Annotated[
    str | None, option("For all but color: png, npy or exr.", "KIND", offers="png npy exr")
]
DepthScale = Annotated[
    float | None,
    option("A depth PNG's levels to a unit: 1000 or, in a dataset, what suits each model.", "N"),
]
Far = Annotated[float | None, option("Draw nothing beyond this depth.", "N")]


@dataclass
class Recording:
    """The options that say which pictures `render` writes."""

    views: Views = None
    elevation: Elevation = None
    outputs: Outputs = "color"
    format: Format = None
    depth_scale: DepthScale = None
    far: Far = None

    def __post_init__(self) -> None:
        names = self.names()
        if self.format is not None:
            self.format = checks.one_of(self.format.lower().lstrip("."), "--format", FORMATS)
        if self.elevation is not None and self.views is None:
            raise RaylumeError("--elevation needs --views")
        if self.depth_scale is not None:
            checks.positive(self.depth_scale, "--depth-scale")
            if "depth" not in names or self.format not in (None, "png"):
                raise RaylumeError("--depth-scale is for depth that is written as a PNG")

    def names(self) -> Any:
        return checked_outputs(list(dict.fromkeys(self.outputs.replace(",", " ").split())))

    def elevations(self) -> tuple[float, ...] | None:
        if self.elevation is None:
            return None
        words = self.elevation.split(",")
        return checks.numbers(words, "--elevation", len(words))


@dataclass
class Sampling:
    """The options that say how `render` draws."""

    time: Time = 0.0
    samples: Samples = None
    adaptive: Adaptive = False
    engine: Engine = None
    seconds: Seconds = None
    noisy: Noisy = False
    seed: Seed = None

"""`QuakeMap`."""

from typing import Any

import numpy as np

from raylume import checks
from raylume.scenes.movable import Fixed
from raylume.scenes.quake import entities as meaning
from raylume.scenes.quake.lumps import Lumps, check, check_lighting, lightmap_frames
from raylume.scenes.quake.pictures import FENCE, Figure, MapTexture
from raylume.scenes.quake.styles import FIRST_SWITCHED, STYLE_COUNT, Switch
from raylume.scenes.scene import framing

STEPS = {"auto": 0, "exact": 1, "8": 8, "16": 16}


class QuakeMap(Fixed):
    """A map, as `load` gives it. It is z-up, in Quake's units.

    `viewpoints` are cameras by name, and `switches` the switchable lights by their targetname.
    In `frame.ids` a face is its number, and models and sprites follow the last face.
    """

    up = (0.0, 0.0, 1.0)

    def __init__(
        self,
        lumps: Lumps,
        textures: list[MapTexture],
        palette: np.ndarray,
        entities: list[meaning.Entity],
        figures: dict[str, Figure],
        *,
        world_only: bool = False,
        steady: bool = False,
        step: Any = "auto",
    ) -> None:
        for array in (*lumps, palette):
            array.flags.writeable = False
        check(lumps, len(textures))
        self.lumps = lumps
        self.textures = tuple(textures)
        self.palette = palette
        self.entities = entities
        self.face_textures = checks.frozen(
            lumps.texinfo["texture"][lumps.faces["texinfo"]], np.int32
        )
        self.face_kinds = checks.frozen(
            np.array([t.kind for t in textures])[self.face_textures], np.int32
        )
        self.lightmap_starts, self.lightmap_extents = (
            checks.frozen(a, np.int32) for a in lightmap_frames(lumps)
        )
        check_lighting(lumps, self.lightmap_extents, self.face_kinds <= FENCE)
        self.steady, self.step = bool(steady), checks.one_of(str(step), "step", STEPS)

        present = meaning.spawned(entities)
        self.brushes = () if world_only else tuple(meaning.brushes(present, lumps.models))
        self.figures = {} if world_only else figures
        self.switches: dict[str, Switch] = {}
        for entity in present:
            style = int(meaning.number(entity, "style")) if "style" in entity else 0
            if FIRST_SWITCHED <= style < STYLE_COUNT and entity.get("classname", "").startswith(
                "light"
            ):
                switch = Switch(on=not meaning.flags(entity) & 1)
                name = entity.get("targetname", str(style))
                self.switches.setdefault(name, switch).styles.add(style)
        self.viewpoints = meaning.viewpoints(entities)
        self.camera = next(iter(self.viewpoints.values()), None) or framing(self.bounds, self.up)

    @property
    def title(self) -> str:
        return self.entities[0].get("message", "") if self.entities else ""

    @property
    def bounds(self) -> np.ndarray:
        """The lowest and the highest corner."""
        return np.array([self.lumps.models[0]["low"], self.lumps.models[0]["high"]], float)

    @property
    def missing_textures(self) -> list[str]:
        """Those in use whose pixels were not found. A placeholder is drawn for each."""
        used = (self.textures[number] for number in np.unique(self.face_textures))
        return [texture.name for texture in used if not texture.levels]

    @property
    def face_planes(self) -> tuple[np.ndarray, np.ndarray]:
        """Each face's normal, toward its front, and distance."""
        planes = self.lumps.planes[self.lumps.faces["plane"]]
        sign = np.where(self.lumps.faces["side"], -1, 1)
        return planes["normal"] * sign[:, None], planes["distance"] * sign

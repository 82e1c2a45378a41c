"""`QuakeMap`."""

from collections.abc import Mapping
from fnmatch import fnmatchcase
from functools import partial
from typing import Any

import numpy as np

from raylume import checks
from raylume.scenes.base import BaseScene
from raylume.scenes.camera import Camera
from raylume.scenes.editable import Choice, Setting, flag, optional
from raylume.scenes.frozen import FrozenDict, freeze
from raylume.scenes.keywords import Step
from raylume.scenes.materials import Sky
from raylume.scenes.quake import air
from raylume.scenes.quake import entities as meaning
from raylume.scenes.quake.figures import Figure
from raylume.scenes.quake.lumps import Lumps, check, check_lighting, lightmap_frames
from raylume.scenes.quake.machines import NOBODY
from raylume.scenes.quake.pictures import FENCE, NO_SKYBOX, MapTexture, brightened
from raylume.scenes.quake.props import Props
from raylume.scenes.quake.styles import FIRST_SWITCHED, STYLE_COUNT, Switch
from raylume.scenes.quake.works import MapEntity, Works
from raylume.scenes.scene import framing
from raylume.scenes.things import Thing

STEPS: dict[Any, int] = {"auto": 0, "exact": 1, "8": 8, "16": 16}


class _Brightness(Setting[float]):
    def write(self, owner: Any, value: float) -> None:
        super().write(owner, value)
        if props := vars(owner).get("_props"):
            props.repaint(brightened(owner.palette, value))


class QuakeMap(BaseScene):
    """A map, as `load` gives it. It is z-up, in Quake's units.

    `viewpoints` are cameras by name, and `switches` the switchable lights by their targetname.
    In `frame.ids` a face is its number, and `things`, which begin as the map's items and monsters,
    follow the last face. `ambient` multiplies the map's own light. `sky` is None for the map's own.
    `fog` begins as the map asks. A `brightness` above 1 lifts what is dark, as Quake's gamma does.
    """

    up = (0.0, 0.0, 1.0)
    lumps: Lumps
    textures: tuple[MapTexture, ...]
    palette: np.ndarray
    entities: tuple[meaning.Entity, ...]
    face_textures: np.ndarray
    face_kinds: np.ndarray
    face_alphas: np.ndarray
    skybox: np.ndarray
    sky_fog: float
    lightmap_starts: np.ndarray
    lightmap_extents: np.ndarray
    brushes: tuple[meaning.Brush, ...]
    figures: Mapping[str, Figure]
    switches: Mapping[str, Switch]
    viewpoints: dict[str, Camera]
    sky = Setting(optional(lambda value, _: value if isinstance(value, Sky) else Sky(value)))
    brightness = _Brightness(partial(checks.number, low=0.25, high=4))
    steady = Setting(flag)
    step: Choice[Step] = Choice(lambda value, name: checks.one_of(str(value), name, STEPS))

    def __init__(
        self,
        lumps: Lumps,
        textures: list[MapTexture],
        palette: np.ndarray,
        entities: list[meaning.Entity],
        figures: dict[str, Figure],
        skybox: np.ndarray = NO_SKYBOX,
        *,
        world_only: bool = False,
        steady: bool = False,
        step: Any = "auto",
        brightness: float = 1.0,
    ) -> None:
        settings = air.settings_of(entities)
        super().__init__(len(lumps.faces), 1.0, air.fog_of(settings), ())
        check(lumps, len(textures))
        face_textures = lumps.texinfo["texture"][lumps.faces["texinfo"]].astype(np.int32)
        face_kinds = np.array([texture.kind for texture in textures], np.int32)[face_textures]
        lightmap_starts, lightmap_extents = lightmap_frames(lumps)
        check_lighting(lumps, lightmap_extents, face_kinds <= FENCE)
        entities = [FrozenDict(entity) for entity in entities]
        present = meaning.spawned(entities)
        brushes = () if world_only else tuple(meaning.brushes(present, lumps.models))
        alphas = air.texture_alphas(settings, textures, lumps)
        fixed = {
            "lumps": lumps,
            "textures": tuple(textures),
            "palette": palette,
            "entities": tuple(entities),
            "face_textures": face_textures,
            "face_kinds": face_kinds,
            "face_alphas": _face_alphas(lumps, brushes, *(each[face_textures] for each in alphas)),
            "skybox": skybox,
            "sky_fog": air.sky_fog_of(settings),
            "lightmap_starts": lightmap_starts,
            "lightmap_extents": lightmap_extents,
            "brushes": brushes,
            "figures": FrozenDict({} if world_only else figures),
            "switches": _switches(present),
            "viewpoints": meaning.viewpoints(entities),
        }
        freeze(fixed)
        vars(self).update(fixed)
        self.sky, self.steady, self.step, self.brightness = None, steady, step, brightness
        self.camera = next(iter(self.viewpoints.values()), None) or framing(self.bounds, self.up)
        self._props = Props(self)
        self._add_all(self.props.values())
        props = {index: (self.id_of(thing), thing.position) for index, thing in self.props.items()}
        self._works = Works(entities, brushes, props, lumps)

    @property
    def works(self) -> Works:
        """Its machinery, as kernels take it."""
        return self._works

    def find(self, kind: str = "*", *, name: str = "*") -> list[MapEntity]:
        """The entities with a classname and a targetname, which may be like "monster_*"."""
        kind, name = checks.instance(kind, "kind", str), checks.instance(name, "name", str)
        order = self.works.order
        every = (MapEntity(self, number) for number in np.argsort(order).tolist())
        return [e for e in every if fnmatchcase(e.kind, kind) and fnmatchcase(e.name, name)]

    def entity_of(self, id: int) -> MapEntity | None:
        """The entity that shows a number in `frame.ids` or in a ray's hit, if one does."""
        id = checks.whole(id, "the id", -1, 2**31 - 1)
        models = self.lumps.models[[brush.model for brush in self.brushes]]
        owners = np.flatnonzero(
            (id - models["first_face"] >= 0) & (id - models["first_face"] < models["faces"])
        )
        if not len(owners) and id >= 0:
            owners = np.flatnonzero(self.works.machinery.machines["prop"] == id)
        return MapEntity(self, int(owners[0])) if len(owners) else None

    def advance(self, dt: float) -> None:
        """Let time pass for doors, lifts and the like. A walker's `step` does so too."""
        self.answers.run(self, dt)

    @property
    def message(self) -> str:
        """What the map is telling the player just now, or ""."""
        status = self.works.machinery.status
        return self.works.messages[status["message"] * (status["time"] < status["message_until"])]

    @property
    def exit(self) -> str | None:
        """The name of the next map, once a player has reached a way out."""
        number = int(self.works.machinery.status["exit"])
        return None if number == NOBODY else MapEntity(self, number).properties.get("map", "")

    @property
    def props(self) -> Mapping[int, Thing]:
        """The items, torches and monsters that it began with, by their places in `entities`."""
        return FrozenDict(self._props.by_entity)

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


def _face_alphas(
    lumps: Lumps, brushes: tuple[meaning.Brush, ...], on_brush: np.ndarray, in_world: np.ndarray
) -> np.ndarray:
    """A brush entity's own alpha, which its mover holds, replaces that of its liquids."""
    alphas = in_world.copy()
    for brush in brushes:
        first, count = lumps.models[["first_face", "faces"]][brush.model].item()
        faces = slice(first, first + count)
        alphas[faces] = 1 if meaning.number(brush.entity, "alpha") else on_brush[faces]
    return alphas


def _switches(entities: list[meaning.Entity]) -> FrozenDict[str, Switch]:
    """Lights with one targetname share a switch, which starts as the first of them does."""
    found: dict[str, tuple[bool, set[int]]] = {}
    for entity in entities:
        style = int(meaning.number(entity, "style")) if "style" in entity else 0
        is_light = entity.get("classname", "").startswith("light")
        if is_light and FIRST_SWITCHED <= style < STYLE_COUNT:
            is_on = not meaning.flags(entity) & 1
            found.setdefault(entity.get("targetname", str(style)), (is_on, set()))[1].add(style)
    return FrozenDict({name: Switch(on, sorted(styles)) for name, (on, styles) in found.items()})

"""Lights, the sky and fog, into their records."""

import math
from functools import lru_cache
from typing import Any

import numpy as np

from raylume.scenes.grid import NoSky
from raylume.scenes.lights import Light, SpotLight, StandIn, Sun
from raylume.scenes.materials import Fog, Sky
from raylume.scenes.quake.map import QuakeMap
from raylume.scenes.scene import STUDIO_AMBIENT, STUDIO_SKY, Scene
from raylume.world.data import NONE, Atmosphere, LightRecord
from raylume.world.encoding import SRGB, light_of
from raylume.world.optics import EnvironmentRecord, Optics
from raylume.world.packing.environment import as_panorama, environment_row, prefiltered
from raylume.world.packing.pools import row
from raylume.world.packing.poses import placements
from raylume.world.packing.textures import AtlasPacker, Look, Run

_NO_FOG = Fog()


class AirPacker:
    def __init__(self, atlas: AtlasPacker, encoding: int) -> None:
        self.record, self._atlas, self._encoding = Atmosphere.zeros(), atlas, encoding
        self._panorama: Run = ()
        self._as_panorama = lru_cache(1)(as_panorama)
        self._environment, self._prefiltered = EnvironmentRecord.zeros(), prefiltered(None)
        self.environment: Any = None

    def optics(self, details: np.ndarray) -> Optics:
        maps = self._prefiltered
        return Optics(details, self._environment, maps.panoramas, maps.radiances)

    def update(self, scene: Any) -> None:
        sky = scene.sky if isinstance(scene.sky, Sky) else Sky(panorama=scene.sky)
        if _shows_environment(scene) and not isinstance(scene, Scene):
            sky = self._as_panorama(scene.environment)
        fog = scene.fog
        panorama = () if sky.panorama is None else (Look(sky.panorama, keeps_holes=False),)
        number = self._atlas.runs.acquire(panorama) if panorama else NONE
        if self._panorama:
            self._atlas.runs.release(self._panorama)
        self._panorama = panorama
        environment, exposure = scene.environment, getattr(scene, "exposure", 1)
        self.environment, self._prefiltered = environment, prefiltered(environment)
        if environment:
            self._environment[()] = environment_row(environment, scene.up)
        tone = getattr(scene, "tone", "clip") or ("neutral" if environment else "clip")
        has_ambient = not (environment and scene.ambient == STUDIO_AMBIENT)
        self.record[()] = row(
            Atmosphere,
            ambient=light_of(scene.ambient, self._encoding) if has_ambient else 0,
            zenith=light_of(sky.zenith, self._encoding),
            horizon=light_of(sky.horizon, self._encoding),
            nadir=light_of(sky.nadir, self._encoding),
            fog=light_of((fog or _NO_FOG).color, self._encoding),
            fog_start=fog.start if fog else 0,
            fog_rate=fog.density or 1 / (fog.end - fog.start) if fog else 0,
            fog_has_density=bool(fog and fog.density),
            shadow_strength=getattr(scene, "shadow_strength", 1),
            panorama=number,
            is_transparent=getattr(scene, "transparent", False),
            max_depth=getattr(scene, "max_depth", 5),
            encoding=self._encoding,
            film_encoding=self._encoding if isinstance(scene, Scene) else SRGB,
            has_own_sky=isinstance(scene, QuakeMap) and scene.sky is None and not environment,
            has_environment=environment is not None,
            shows_environment=_shows_environment(scene),
            exposure=exposure,
            is_tone_neutral=tone == "neutral",
            is_graded=exposure != 1 or tone == "neutral",
        )


def _shows_environment(scene: Any) -> bool:
    has_no_sky = scene.sky is None or isinstance(scene.sky, NoSky) or scene.sky == STUDIO_SKY
    return scene.environment is not None and has_no_sky


def light_row(light: Light, group: np.ndarray | None, encoding: int) -> tuple[Any, ...]:
    """`group` is the body of the group that holds the light, as an array of one."""
    is_sun, is_hidden = isinstance(light, Sun), not light.visible
    place = [-value for value in light.direction] if is_sun else light.position  # type: ignore[attr-defined]
    axis = light.direction if isinstance(light, SpotLight) else (0, 0, 0)
    if group is not None:
        *axes, origin = placements(group).reshape(4, 3)
        is_hidden |= bool(group["is_hidden"][0])
        if not light.follows_camera:
            turned = np.dot(place, axes)
            place = turned / np.linalg.norm(turned) if is_sun else turned + origin
            axis = np.dot(axis, axes) / (np.linalg.norm(np.dot(axis, axes)) or 1)
    falloff, reach = getattr(light, "falloff", None), getattr(light, "range", None)
    slope, offset = _cone(light) if isinstance(light, SpotLight) else (0, 1)
    return row(
        LightRecord,
        place=place,
        color=[value * light.intensity for value in light_of(light.color, encoding)],
        falloff=falloff**-2 if falloff else 0,
        axis=axis,
        cone_slope=slope,
        cone_offset=offset,
        per_range=1 / reach if reach else 0,
        is_stand_in=isinstance(light, StandIn),
        size=1 - math.cos(math.radians(light.size / 2)) if is_sun else light.size / 2,
        is_path_traced=light.path_traced,
        is_sun=is_sun,
        has_shadows=light.shadows,
        follows_camera=light.follows_camera,
        is_hidden=is_hidden,
    )


def _cone(light: SpotLight) -> tuple[float, float]:
    inner, outer = (math.cos(math.radians(angle)) for angle in (light.inner_angle, light.angle))
    slope = 1 / max(inner - outer, 1e-6)
    return slope, -outer * slope

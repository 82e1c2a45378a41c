"""Materials, into their records."""

import math
from typing import Any, NamedTuple

import numpy as np

from raylume.scenes.materials import PLAIN, Checker, Material
from raylume.world.data import NONE, PERIOD, MaterialRecord
from raylume.world.encoding import light_of, screen_levels
from raylume.world.optics import LAMBERTIAN, DetailRecord
from raylume.world.packing.details import USUAL_MAP, detail_row, has_details, map_row, thickness_of
from raylume.world.packing.pools import Pool, Shared, row
from raylume.world.packing.textures import AtlasPacker, Look, Run

_LAMBERTIAN_ROW = detail_row(PLAIN, 0, lambda _: NONE)


class _Held(NamedTuple):
    material: Material  # kept alive, since its `id` is the key
    number: int
    details: int
    runs: list[Run]


class MaterialPacker:
    """The two encodings are those of `Atmosphere`."""

    def __init__(self, atlas: AtlasPacker, encoding: int, film_encoding: int) -> None:
        self.pool, self.details = Pool(MaterialRecord.zeros, 1), Pool(DetailRecord.zeros, 1)
        self.details.array[self.details.take(1)] = _LAMBERTIAN_ROW
        self._atlas, self._encoding, self._film_encoding = atlas, encoding, film_encoding
        # By identity: hashing all of a material's settings would cost more than it saves.
        self._shared: Shared[int, _Held] = Shared(self._make, self._free)
        self._arriving: Material

    def acquire(self, material: Material) -> int:
        self._arriving = material
        return self._shared.acquire(id(material)).number

    def release(self, material: Material) -> None:
        self._shared.release(id(material))

    def _make(self, _: int) -> _Held:
        material = self._arriving
        details = self.details.take(1) if has_details(material) else LAMBERTIAN
        held = _Held(material, self.pool.take(1), details, [])
        self.pool.array[held.number] = self._row(material, details, held.runs)
        if details != LAMBERTIAN:
            self.details.array[details] = detail_row(
                material, self._film_encoding, lambda look: self._texture(look, held.runs)
            )
        return held

    def _free(self, _: int, held: _Held) -> None:
        self.pool.give_back(held.number, 1)
        self.details.give_back(held.details, held.details != LAMBERTIAN)
        for run in held.runs:
            self._atlas.runs.release(run)

    def _texture(self, look: Look, runs: list[Run]) -> int:
        runs.append((look,))
        return self._atlas.runs.acquire((look,))

    def _row(self, material: Material, details: int, runs: list[Run]) -> tuple[Any, ...]:
        is_physical = material.is_physical and not (material.shadeless or material.unlit)
        transmits = is_physical and max(material.glass, material.transmission) > 0
        is_in_levels = is_physical and self._encoding != self._film_encoding
        color, color_swing = _mean_and_swing(
            material.color, screen_levels if is_in_levels else self._light
        )
        mirror, mirror_swing = _mean_and_swing(material.mirror, float)
        sizes = [c.size for c in (material.color, material.mirror) if isinstance(c, Checker)]
        look = None if material.texture is None else look_of(material, material.texture)
        stops = 1 - 0.7 * max(material.glass, material.transmission)
        opacity = 0 if material.shadow_catcher else material.opacity  # To all but the path tracer.
        stops *= opacity * (0.5 if look is not None and material.alpha == "blend" else 1)
        strength = material.emission_strength if details == LAMBERTIAN else 0
        is_sampled = look is not None and (material.sampler or material.pixelated or is_physical)
        return row(
            MaterialRecord,
            color=color,
            color_swing=color_swing,
            emission=[strength * value for value in self._light(material.emission)],
            mirror=mirror,
            mirror_swing=mirror_swing,
            mirror_takes=not material.mirror_adds,
            checker_rate=PERIOD / 2 / sizes[0] if sizes else 0,
            highlight=0 if is_physical else material.highlight,
            shininess=material.shininess,
            glass=0 if is_physical else material.glass,
            ior=material.ior,
            opacity=opacity,
            is_catcher=material.shadow_catcher,
            lets_through=1 - stops if material.casts_shadow and not material.additive else 1,
            texture_rate=1 / material.texture_size,
            texture=NONE if look is None else self._texture(look, runs),
            has_holes=look is not None and look.keeps_holes,
            blends=material.alpha == "blend",
            has_fullbrights=material.alpha == "fullbright",
            is_unlit=material.unlit or material.shadeless,
            # A ray must find its way out of a volume.
            is_one_sided=material.one_sided and not (transmits and thickness_of(material)),
            is_sky=material.is_sky,
            has_two_colors=isinstance(material.color, Checker),
            is_shadeless=material.shadeless,
            is_additive=material.additive,
            is_physical=is_physical,
            transmits=transmits,
            details=details,
            sampler=map_row(*material.maps["texture"], NONE) if is_sampled else USUAL_MAP,
        )

    def _light(self, color: Any) -> tuple[float, ...]:
        return light_of(color, self._encoding)


def look_of(material: Material, texture: Any) -> Look:
    cutoff = math.ceil(material.alpha_cutoff * 255)
    if material.alpha == "cutout" and texture.least_alpha < cutoff:
        return Look(texture, keeps_holes=True, cutoff=cutoff)
    return Look(texture, keeps_holes=False, keeps_alpha=material.alpha in ("blend", "fullbright"))


def _mean_and_swing(value: Any, convert: Any) -> Any:
    if not isinstance(value, Checker):
        return convert(value), 0
    even, odd = np.array([convert(value.even), convert(value.odd)])
    return (even + odd) / 2, (even - odd) / 2

"""Materials, into their records."""

from collections import Counter
from typing import Any, NamedTuple

import numpy as np

from raylume.scenes.materials import Checker, Material
from raylume.world.data import NONE, PERIOD, MaterialRecord
from raylume.world.encoding import light_of
from raylume.world.packing.approximation import approximated
from raylume.world.packing.pools import Pool, Shared, row
from raylume.world.packing.textures import AtlasPacker, Look, Run

TEXTURED, LIT, SEE_THROUGH = "textured", "lit", "see-through"


class _Held(NamedTuple):
    material: Material  # kept alive, since its `id` is the key
    number: int
    runs: list[Run]


class MaterialPacker:
    """`traits` counts the materials in use that are TEXTURED, LIT or SEE_THROUGH."""

    def __init__(self, atlas: AtlasPacker, encoding: int) -> None:
        self.pool, self.traits = Pool(MaterialRecord.zeros, 1), Counter[str]()
        self._atlas, self._encoding = atlas, encoding
        # By identity: hashing all of a material's settings would cost more than it saves.
        self._shared: Shared[int, _Held] = Shared(self._make, self._free)
        self._arriving: Material

    def acquire(self, material: Material) -> int:
        self._arriving = material
        return self._shared.acquire(id(material)).number

    def release(self, material: Material) -> None:
        self._shared.release(id(material))

    def _make(self, _: int) -> _Held:
        held = _Held(self._arriving, self.pool.take(1), [])
        self.pool.array[held.number] = self._row(approximated(held.material), held.runs)
        self.traits.update(_traits(held.material))
        return held

    def _free(self, _: int, held: _Held) -> None:
        self.pool.give_back(held.number, 1)
        self.traits.subtract(_traits(held.material))
        for run in held.runs:
            self._atlas.runs.release(run)

    def _texture(self, look: Look, runs: list[Run]) -> int:
        runs.append((look,))
        return self._atlas.runs.acquire((look,))

    def _row(self, material: Material, runs: list[Run]) -> tuple[Any, ...]:
        color, color_swing = _mean_and_swing(material.color, self._light)
        mirror, mirror_swing = _mean_and_swing(material.mirror, float)
        sizes = [c.size for c in (material.color, material.mirror) if isinstance(c, Checker)]
        look = None if material.texture is None else look_of(material, material.texture)
        blends = look is not None and look.keeps_alpha
        see_through = 1 - (1 - 0.7 * material.glass) * material.opacity * (0.5 if blends else 1)
        return row(
            MaterialRecord,
            color=color,
            color_swing=color_swing,
            emission=self._light(material.emission),
            mirror=mirror,
            mirror_swing=mirror_swing,
            mirror_takes=not material.mirror_adds,
            checker_rate=PERIOD / 2 / sizes[0] if sizes else 0,
            highlight=material.highlight,
            shininess=material.shininess,
            glass=material.glass,
            ior=material.ior,
            opacity=material.opacity,
            lets_through=see_through if material.casts_shadow and not material.additive else 1,
            texture_rate=1 / material.texture_size,
            texture=NONE if look is None else self._texture(look, runs),
            has_holes=look is not None and look.keeps_holes,
            blends=blends,
            is_pixelated=material.pixelated,
            is_unlit=material.unlit or material.shadeless,
            is_one_sided=material.one_sided,
            is_sky=material.is_sky,
            has_two_colors=isinstance(material.color, Checker),
            is_shadeless=material.shadeless,
            is_additive=material.additive,
        )

    def _light(self, color: Any) -> tuple[float, ...]:
        return light_of(color, self._encoding)


def look_of(material: Material, texture: Any) -> Look:
    has_holes = material.alpha == "cutout" and texture.has_holes
    return Look(texture, has_holes, keeps_alpha=material.alpha == "blend")


def _mean_and_swing(value: Any, convert: Any) -> Any:
    if not isinstance(value, Checker):
        return convert(value), 0
    even, odd = np.array([convert(value.even), convert(value.odd)])
    return (even + odd) / 2, (even - odd) / 2


def _traits(material: Material) -> list[str]:
    is_clear = (
        material.glass or material.transmission or material.opacity < 1 or material.alpha == "blend"
    )
    found = {
        TEXTURED: material.texture is not None,
        LIT: not material.unlit or any(material.emission.rgb),
        SEE_THROUGH: is_clear or material.additive,
    }
    return [trait for trait, is_had in found.items() if is_had]

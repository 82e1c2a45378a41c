"""Which model the game gives an entity, and how it stands when the map starts."""

from typing import NamedTuple

from raylume.scenes.quake.entities import Entity, flags, number


class Role(NamedTuple):
    file: str
    frame: int = 0
    frames: int = 1  # that it loops through
    feet: float | None = None  # how far below its origin it meets the floor; None if it does not
    skin: int | None = None


def _monster(file: str, frame: int, frames: int, feet: float | None = 24) -> Role:
    return Role(f"{file}.mdl", frame, frames, feet)


def _item(file: str, feet: float = 0, skin: int | None = None) -> Role:
    return Role(file, feet=feet, skin=skin)


_ROLES = {
    "item_armor1": _item("armor.mdl", skin=0),
    "item_armor2": _item("armor.mdl", skin=1),
    "item_armorInv": _item("armor.mdl", skin=2),
    "item_artifact_envirosuit": _item("suit.mdl", 24),
    "item_artifact_invisibility": _item("invisibl.mdl", 24),
    "item_artifact_invulnerability": _item("invulner.mdl", 24),
    "item_artifact_super_damage": _item("quaddama.mdl", 24),
    "weapon_supershotgun": _item("g_shot.mdl"),
    "weapon_nailgun": _item("g_nail.mdl"),
    "weapon_supernailgun": _item("g_nail2.mdl"),
    "weapon_grenadelauncher": _item("g_rock.mdl"),
    "weapon_rocketlauncher": _item("g_rock2.mdl"),
    "weapon_lightning": _item("g_light.mdl"),
    "misc_explobox": _item("b_explob.bsp"),
    "misc_explobox2": _item("b_exbox2.bsp"),
    "monster_army": _monster("soldier", 0, 8),
    "monster_dog": _monster("dog", 69, 9),
    "monster_ogre": _monster("ogre", 0, 9),
    "monster_ogre_marksman": _monster("ogre", 0, 9),
    "monster_knight": _monster("knight", 0, 9),
    "monster_hell_knight": _monster("hknight", 0, 9),
    "monster_zombie": _monster("zombie", 0, 15),
    "monster_wizard": _monster("wizard", 0, 8, None),
    "monster_demon1": _monster("demon", 0, 13),
    "monster_shambler": _monster("shambler", 0, 17),
    "monster_enforcer": _monster("enforcer", 0, 7),
    "monster_shalrath": _monster("shalrath", 23, 1),
    "monster_tarbaby": _monster("tarbaby", 0, 1),
    "monster_fish": _monster("fish", 39, 18, None),
    "monster_oldone": _monster("oldone", 0, 46, None),
    "light_torch_small_walltorch": Role("flame.mdl"),
    "light_flame_small_yellow": Role("flame2.mdl"),
    "light_flame_small_white": Role("flame2.mdl"),
    "light_flame_large_yellow": Role("flame2.mdl", 1),
    "light_globe": Role("s_light.spr"),
}
_CRUCIFIED = _monster("zombie", 192, 6, None)
_AMMUNITION = {
    "item_shells": "shell",
    "item_spikes": "nail",
    "item_rockets": "rock",
    "item_cells": "batt",
}
_KEY_STYLES = {0: "w", 1: "m", 2: "b"}
"""By the map's `worldtype`: medieval, metal or base."""


def role_of(entity: Entity, world: Entity) -> Role | None:
    """`world` is the map's first entity."""
    kind, bits = entity.get("classname", ""), flags(entity)
    if kind == "monster_zombie" and bits & 1:
        return _CRUCIFIED
    if kind == "item_health":
        return _item(f"b_bh{10 if bits & 1 else 100 if bits & 2 else 25}.bsp")
    if kind in _AMMUNITION:
        return _item(f"b_{_AMMUNITION[kind]}{bits & 1}.bsp")
    if kind == "item_weapon" and bits & 7:
        name = "rock" if bits & 2 else "nail" if bits & 4 else "shell"
        return _item(f"b_{name}{bits >> 3 & 1}.bsp")
    if kind == "item_sigil":
        return _item(f"end{max((bits & 15).bit_length(), 1)}.mdl", 24)
    if kind in ("item_key1", "item_key2"):
        style = _KEY_STYLES.get(int(number(world, "worldtype")), "w")
        return _item(f"{style}_{'s' if kind == 'item_key1' else 'g'}_key.mdl", 24)
    return _ROLES.get(kind)

"""A map's entities, into machines, with the defaults and flags that the game gives them."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from raylume.scenes.quake import machines as m
from raylume.scenes.quake.entities import (
    Brush,
    Entity,
    angles,
    box_of,
    direction,
    flags,
    forward_right_up,
    model_of,
    number,
    vector,
)
from raylume.scenes.quake.hulls import hulls_of
from raylume.scenes.quake.lumps import Lumps
from raylume.scenes.quake.machines import NOBODY, Errand, Machine, Machinery, Status
from raylume.scenes.quake.styles import FIRST_SWITCHED, STYLE_COUNT

Fields = dict[str, Any]
Box = tuple[np.ndarray, np.ndarray]
_DOOR_REACH = 60, 60, 8
_ITEM_BOX = np.array([(-31, -31, -24), (31, 31, 56)], float)
_PACK_BOX = np.array([(-15, -15, 0), (47, 47, 56)], float)
_MONSTER_BOX = np.array([(-16, -16, -24), (16, 16, 40)], float)
_PACKS = "item_health", "item_shells", "item_spikes", "item_rockets", "item_cells", "item_weapon"
_KEY_ITEMS = {"item_key1": m.SILVER_KEY, "item_key2": m.GOLD_KEY}
_FASTEST = 2000
_SPARE_ERRANDS = 256


def _door(entity: Entity, box: Box) -> Fields:
    bits = flags(entity)
    keys = m.GOLD_KEY if bits & 8 else m.SILVER_KEY if bits & 16 else 0
    wait = -1 if keys else number(entity, "wait", 3)
    return {"kind": m.DOOR, "keys": keys, "wait": wait, "toggles": bits & 32}


def _secret_door(entity: Entity, box: Box) -> Fields:
    """It steps back, or down, and then slides along its angle."""
    bits, size, (forward, right, up) = flags(entity), box[1] - box[0], forward_right_up(entity)
    back = -up if bits & 4 else -right if bits & 2 else right
    corner = vector(entity, "origin") + back * number(entity, "t_width", abs(back @ size))
    return {
        "kind": m.SECRET_DOOR,
        "corner": corner,
        "away": corner + forward * number(entity, "t_length", abs(forward @ size)),
        "speed": 50,
        "wait": -1 if bits & 1 else number(entity, "wait", 5),
        "is_shootable": not entity.get("targetname") or bool(bits & 16),
    }


def _button(entity: Entity, box: Box) -> Fields:
    return {
        "kind": m.BUTTON,
        "speed": number(entity, "speed", 40),
        "wait": number(entity, "wait", 1),
    }


def _lift(entity: Entity, box: Box) -> Fields:
    """It feels a walker in the shaft above its middle."""
    top, size = vector(entity, "origin"), box[1] - box[0]
    drop = number(entity, "height", size[2] - 8)
    inset = np.minimum(25, size / 2) * (1, 1, 0)
    low, high = box[0] + inset, box[1] - inset
    low[2] = high[2] - drop
    high[2] = low[2] + 8 if flags(entity) & 1 else high[2] + 8
    return {
        "kind": m.LIFT,
        "rest": top - (0, 0, drop),
        "away": top,
        "speed": number(entity, "speed", 150),
        "state": m.HELD if entity.get("targetname") else m.AT_REST,
        **_field(low + top, high + top),
    }


def _train(entity: Entity, box: Box) -> Fields:
    is_held = bool(entity.get("targetname"))
    return {"kind": m.TRAIN, "state": m.HELD if is_held else m.AWAY, "timer": 0.1 * (not is_held)}


def _field(low: Any, high: Any) -> Fields:
    return {"has_field": True, "field_low": low, "field_high": high}


def _trigger(entity: Entity, box: Box) -> Fields:
    kind, origin, bits = entity["classname"], vector(entity, "origin"), flags(entity)
    way = direction(entity) * angles(entity).any()
    fields = {"way": way} | (_field(*(origin + box)) if (box[1] > box[0]).all() else {})
    if kind == "trigger_teleport":
        return fields | {"kind": m.TELEPORTER, "is_for_players": bits & 1}
    if kind == "trigger_push":
        throw = np.clip(way * number(entity, "speed", 1000) * 10, -_FASTEST, _FASTEST)
        return fields | {"kind": m.PUSHER, "way": throw, "is_once": bits & 1}
    if kind == "trigger_changelevel":
        return fields | {"kind": m.EXIT, "is_for_players": True}
    if kind == "trigger_hurt":
        return fields | {"kind": m.TRIGGER, "way": 0, "wait": 1, "is_for_players": True}
    is_once = kind != "trigger_multiple" or number(entity, "wait") < 0
    untouched = {"has_field": False} if bits & 1 or number(entity, "health") else {}
    own = {"kind": m.TRIGGER, "is_once": is_once, "wait": number(entity, "wait", 0.2)}
    return fields | own | {"is_for_players": True} | untouched


def _counter(entity: Entity, box: Box) -> Fields:
    return {"kind": m.COUNTER, "count": number(entity, "count", 2), "is_quiet": flags(entity) & 1}


_TRIGGERS = "once multiple secret onlyregistered teleport push changelevel hurt"
_BY_CLASS = {
    "func_door": _door,
    "func_door_secret": _secret_door,
    "func_button": _button,
    "func_plat": _lift,
    "func_train": _train,
    "func_wall": lambda *_: {"kind": m.WALL},
    "trigger_relay": lambda *_: {"kind": m.RELAY},
    "trigger_counter": _counter,
    **{f"trigger_{name}": _trigger for name in _TRIGGERS.split()},
}


def _point(entity: Entity, origin: np.ndarray) -> Fields:
    """What is no brush, and no part of the logic either."""
    kind = entity.get("classname", "")
    if kind.startswith(("item_", "weapon_")):
        box = origin + (_PACK_BOX if kind in _PACKS else _ITEM_BOX)
        keys = _KEY_ITEMS.get(kind, 0)
        return {"kind": m.ITEM, "keys": keys, "is_for_players": True, **_field(*box)}
    if kind.startswith(("monster_", "misc_explobox")):
        low, high = _MONSTER_BOX
        return {"kind": m.MONSTER, "is_shootable": True, "low": low, "high": high}
    if kind.startswith("light"):
        style = int(number(entity, "style"))
        light = {"kind": m.LIGHT, "style": style, "is_lit": not flags(entity) & 1}
        return light if FIRST_SWITCHED <= style < STYLE_COUNT else {}
    rise = 3 if kind == "info_teleport_destination" else -24
    way = forward_right_up(entity)[0]
    return {"wait": number(entity, "wait"), "away": np.add(origin, (0, 0, rise)), "way": way}


def _fields_of(entity: Entity, brush: Brush | None, place: Any, models: np.ndarray) -> Fields:
    origin = brush.origin if brush else vector(entity, "origin") if place is None else place
    model = brush.model if brush else model_of(entity)
    box = box_of(models[model]) if 0 < model < len(models) else (np.zeros(3), np.zeros(3))
    kind, fields = entity.get("classname", ""), {"origin": origin, "low": box[0], "high": box[1]}
    if kind not in _BY_CLASS or (kind.startswith("func_") and brush is None):
        return fields | (_point(entity, np.array(origin)) if brush is None else {})
    fields |= {"is_shootable": number(entity, "health") != 0, "speed": number(entity, "speed", 100)}
    if brush:
        fields |= {"rest": origin, "away": origin + brush.travel}
    return fields | _BY_CLASS[kind](entity, box)


def _link_doors(machines: np.ndarray, entities: Sequence[Entity]) -> None:
    """Each door leads on to the next that touches it. If nothing else opens them, walkers do."""
    doors = np.flatnonzero(machines["kind"] == m.DOOR)
    low, high, is_free = machines["low"][doors], machines["high"][doors], np.ones(len(doors), bool)
    for first, leader in enumerate(doors.tolist()):
        if not is_free[first] or flags(entities[leader]) & 4:
            continue
        chain = [first]
        while True:
            is_free[last := chain[-1]] = False
            touch = ((low[last:] <= high[last]) & (high[last:] >= low[last])).all(axis=1)
            if not (touch := touch & is_free[last:]).any():
                break
            chain.append(last + int(touch.argmax()))
        members = doors[chain]
        machines["leader"][members], machines["follower"][members[:-1]] = leader, members[1:]
        machines["message"][leader] = machines["message"][members].max()
        is_worked = machines["is_named"][members].any() or machines["is_shootable"][members].any()
        if not (is_worked or machines["keys"][leader]):
            origin = vector(entities[leader], "origin")
            machines["has_field"][leader] = True
            machines["field_low"][leader] = low[chain].min(axis=0) + origin - _DOOR_REACH
            machines["field_high"][leader] = high[chain].max(axis=0) + origin + _DOOR_REACH


def _message_of(entity: Entity) -> str:
    kind = entity.get("classname")
    if kind == "trigger_changelevel":
        return f"The way out, to {entity.get('map') or 'nowhere'}"
    usual = "You found a secret!" if kind == "trigger_secret" else ""
    return entity.get("message", "").replace("\\n", "\n") or usual


def _as_codes(messages: list[str]) -> np.ndarray:
    lines = [" ".join(text.split()).encode("ascii", "replace") for text in messages]
    lines = [line[: m.LONGEST_MESSAGE] for line in lines]
    rows = [bytes([len(line)]) + line.ljust(m.LONGEST_MESSAGE) for line in lines]
    return np.frombuffer(b"".join(rows), np.uint8).reshape(len(rows), -1)


def wired(
    entities: Sequence[Entity],
    brushes: Sequence[Brush],
    props: Mapping[int, tuple[int, Any]],
    lumps: Lumps,
) -> tuple[Machinery, list[str]]:
    """With its messages. The brushes' entities come first; a prop is an id and a position."""
    machines = Machine.zeros(len(entities))
    messages = {text: index for index, text in enumerate(m.STOCK_MESSAGES)}
    machines["leader"], machines["follower"] = np.arange(len(entities)), NOBODY
    named: dict[str | None, int] = {}
    for index in reversed(range(len(entities))):
        entity, brush = entities[index], brushes[index] if index < len(brushes) else None
        (prop, place), name = props.get(index, (NOBODY, None)), entity.get("targetname")
        fields = _fields_of(entity, brush, place, lumps.models) | {
            "model": brush.model if brush and brush.is_solid else 0,
            "prop": prop,
            "delay": number(entity, "delay"),
            "message": messages.setdefault(_message_of(entity), len(messages)),
            "shows_alternate": number(entity, "frame") != 0,
            "is_named": bool(name),
            "namesake": named.get(name, NOBODY),
        }
        named |= {name: index} if name else {}
        machine = machines[index]
        for field, value in fields.items():
            machine[field] = value
    for field, key in ("target", "target"), ("victim", "killtarget"):
        machines[field] = [named.get(entity.get(key), NOBODY) for entity in entities]
    machines["speed"] = abs(machines["speed"])
    for train in np.flatnonzero(machines["kind"] == m.TRAIN):
        first = machines["target"][train]
        machines["count"][train] = NOBODY if first == NOBODY else machines["target"][first]
    _link_doors(machines, entities)
    errands, status = Errand.zeros(2 * len(machines) + _SPARE_ERRANDS), Status.of(exit=NOBODY)
    hulls, codes = hulls_of(lumps), _as_codes(list(messages))
    return Machinery(machines, len(brushes), errands, status, hulls, codes), list(messages)

"""A Quake map's machinery, on boxes put in the yard of the example map, and on real maps."""

import copy
import math
import pickle
from functools import cache

import numpy as np
import pytest

import raylume as rl
from raylume.games import USE
from raylume.games.session import Session
from raylume.scenes.quake import lumps as layout
from raylume.viewers import viewer

DT = 1 / 60
START = -300, -300, 46
EAST, WEST, STILL = (200, 0), (-200, 0), (0, 0)
GATE = (-200, -384, 0), (-184, -200, 96)
PATCH = (-250, -384, 0), (-240, -200, 96)
ELSEWHERE = (300, 0, 0), (316, 64, 96)


@cache
def keep():
    return rl.load("example:keep")


def entity(classname, box=None, **keys):
    text = {k: " ".join(map(str, v)) if isinstance(v, tuple) else str(v) for k, v in keys.items()}
    return {"classname": classname, **text}, box


def yard(*placed):
    """The example map, with these entities for its own. A box is a model with no faces."""
    lumps = keep().lumps
    planes, nodes, clipnodes = (list(rows) for rows in (lumps.planes, lumps.nodes, lumps.clipnodes))
    models, entities = list(lumps.models), [{"classname": "worldspawn"}]
    air = ~int(np.argmax(lumps.leaves["contents"] == layout.EMPTY))

    def add_tree(rows, low, high, outside, inside, *rest):
        for side in range(6):
            axis, inner = side // 2, len(rows) + 1 if side < 5 else inside
            planes.append((np.eye(3)[axis], high[axis] if side % 2 else low[axis]))
            rows.append(
                (len(planes) - 1, (outside, inner) if side % 2 else (inner, outside), *rest)
            )
        return len(rows) - 6

    for keys, box in placed:
        entities.append(keys | ({"model": f"*{len(models)}"} if box else {}))
        if box:
            low, high = np.array(box, float)
            node = add_tree(nodes, low, high, air, ~0, low, high, 0, 0)
            grown = low - (16, 16, 32), high + np.array((16, 16, 24))
            clipnode = add_tree(clipnodes, *grown, layout.EMPTY, layout.SOLID)
            models.append((low + 1, high - 1, node, clipnode, 0, 0, 0))
    tables = {"planes": planes, "nodes": nodes, "clipnodes": clipnodes, "models": models}
    lumps = lumps._replace(
        **{
            name: np.array([tuple(row) for row in rows], getattr(lumps, name).dtype)
            for name, rows in tables.items()
        }
    )
    return rl.QuakeMap(lumps, list(keep().textures), keep().palette, entities, {})


def go(walker, velocity, seconds):
    for _ in range(round(seconds / DT)):
        walker.step(velocity, DT)
    return walker.feet


def near(*values, within=0.1):
    return pytest.approx(values, abs=within)


def moved(world, machine, seconds):
    before = machine.position
    world.advance(seconds)
    return tuple(np.subtract(machine.position, before))


def test_touching_doors_open_as_one_for_a_walker_wait_and_close():
    left = entity("func_door", ((-200, -384, 0), (-184, -284, 96)), angle=270)
    right = entity("func_door", ((-200, -284, 0), (-184, -184, 96)), angle=90, wait=1, lip=20)
    world = yard(left, right)
    (first, second), walker = world.find("func_door"), rl.Walker(world, START)
    go(walker, STILL, 1)
    assert first.position == (-192, -334, 48)
    go(walker, EAST, 0.2)
    go(walker, STILL, 9)
    assert (first.position[1], second.position[1]) == (-334 - 92, -234 + 80)
    walker.position = START
    assert moved(world, second, 1.5) == near(0, -50, 0, within=6)
    world.advance(3)
    assert (first.position[1], second.position[1], first.times_fired) == (-334, -234, 1)


def test_a_button_opens_a_named_door_after_its_delay_and_both_come_back():
    door = entity("func_door", ELSEWHERE, angle=-1, targetname="a", wait=2, message="Not yet")
    world = yard(door, entity("func_button", GATE, target="a", delay=1))
    (door,), (button,) = world.find(name="a"), world.find("func_button")
    go(rl.Walker(world, (270, 30, 46)), EAST, 0.5)
    assert world.message == "Not yet" and door.times_fired == 0
    walker = rl.Walker(world, START)
    go(walker, EAST, 0.45)
    go(walker, WEST, 0.4)
    assert button.position[0] == -192 + 12
    assert moved(world, door, 0.8) == (0, 0, 0)
    assert moved(world, door, 1.2) == (0, 0, 88)
    assert moved(world, door, 3) == (0, 0, -88) and button.position[0] == -192
    assert world.message == ""


def test_doors_that_start_open_toggle_or_never_return():
    flags = {"shuts": 1 + 4, "toggles": 32 + 4, "stays": 4}
    world = yard(
        *(
            entity("func_door", GATE, angle=-1, targetname=n, spawnflags=f, wait=-1)
            for n, f in flags.items()
        )
    )
    doors = world.find("func_door")
    for heights in [136, 48, 48], [48, 136, 136], [48, 48, 136]:
        assert [door.position[2] for door in doors] == heights
        for door in doors:
            door.fire()
        world.advance(9)


@pytest.mark.parametrize(("wait", "lowest"), [(1, 88), (-1, 56)])
def test_a_door_that_comes_down_on_a_walker_turns_back_or_waits(wait, lowest):
    world = yard(entity("func_door", GATE, angle=-1, targetname="a", spawnflags=1, wait=wait))
    (door,), walker = world.find("func_door"), rl.Walker(world, (-192, -300, 46))
    door.fire()
    assert go(walker, STILL, 5) == near(-192, -300, 0) and not walker.is_stuck
    assert door.position[2] - 48 == pytest.approx(lowest, abs=2)


def test_a_door_pushes_a_walker_along():
    world = yard(entity("func_door", GATE, angle=180, lip=-100, targetname="a", wait=-1))
    walker = rl.Walker(world, START)
    world.find(name="a")[0].fire()
    assert go(walker, STILL, 2) == near(-316 - 16, -300, 0, within=2)


def test_a_key_is_picked_up_and_spent_on_its_own_door():
    gold = entity("func_door", GATE, angle=-1, spawnflags=8)
    keys = [entity(f"item_key{n}", origin=(-300, y, 24)) for n, y in ((1, -300), (2, -100))]
    world = yard(gold, *keys)
    walker = rl.Walker(world, START)
    assert go(walker, EAST, 2)[0] == pytest.approx(-216, abs=0.1)
    assert walker.keys == {"silver"} and world.message == "You need the gold key"
    assert [key.visible for key in world.find("item_*")] == [False, True]
    walker.position = -300, -100, 46
    go(walker, STILL, 0.1)
    walker.position = START
    assert go(walker, EAST, 3)[0] > -100 and walker.keys == {"silver"}


@pytest.mark.parametrize(("flags", "back"), [(0, (16, 0, 0)), (2, (-16, 0, 0)), (4, (0, 0, -96))])
def test_a_secret_door_steps_back_slides_aside_and_returns(flags, back):
    world = yard(entity("func_door_secret", GATE, angle=90, spawnflags=flags))
    (door,), seconds = world.find("func_door_secret"), max(map(abs, back)) / 50
    door.fire()
    assert moved(world, door, seconds + 0.9) == near(*back)
    assert moved(world, door, 8) == near(0, 184, 0)
    world.advance(9)
    assert door.position == (-192, -292, 48)


def test_a_lift_carries_a_walker_up_stays_under_it_and_returns():
    world = yard(entity("func_plat", ((-250, -350, 0), (-150, -250, 100))))
    (lift,), walker = world.find("func_plat"), rl.Walker(world, START)
    go(walker, EAST, 0.5)
    assert go(walker, STILL, 9) == near(-200, -300, 100) and walker.on_ground
    assert go(walker, WEST, 0.6)[0] < -300
    assert moved(world, lift, 3) == (0, 0, -92)


def test_a_named_lift_waits_at_the_top_until_it_is_fired():
    world = yard(
        entity("func_plat", ((-250, -350, 0), (-150, -250, 100)), targetname="a", height=60)
    )
    (lift,), walker = world.find("func_plat"), rl.Walker(world, (-200, -300, 146))
    assert go(walker, STILL, 5)[2] == pytest.approx(100, abs=0.1)
    lift.fire()
    heights = [go(walker, STILL, DT)[2] for _ in range(120)]
    assert (min(heights), heights[-1]) == near(40, 100, within=2.6)


def test_a_train_follows_its_corners_with_a_rider_and_time_passes_once_for_all():
    world = yard(
        entity("func_train", ((0, 0, 0), (64, 64, 8)), target="a", speed=50),
        entity("path_corner", origin=(-350, -350, 100), targetname="a", target="b"),
        entity("path_corner", origin=(-250, -350, 100), targetname="b", target="c", wait=2),
        entity("path_corner", origin=(-250, -350, 200), targetname="c", target="a", wait=-1),
    )
    rider, other = rl.Walker(world, (-320, -320, 154)), rl.Walker(world, (300, 0, 46))
    for seconds, wanted in (1.1, (-270, 108)), (2, (-220, 108)), (2, (-220, 158)), (9, (-220, 208)):
        for _ in range(round(seconds / DT)):
            other.step(STILL, DT)
            rider.step(STILL, DT)
        assert rider.feet[::2] == near(*wanted, within=3)


@pytest.mark.parametrize("name", ["", "shut"])
def test_a_teleporter_moves_turns_and_throws_a_walker_and_a_named_one_only_when_fired(name):
    world = yard(
        entity("trigger_teleport", PATCH, target="there", targetname=name),
        entity("info_teleport_destination", origin=(300, 100, 0), angle=90, targetname="there"),
    )
    walker = rl.Walker(world, (-245, -300, 46))
    if name:
        assert go(walker, STILL, 1) == near(-245, -300, 0)
        world.find(name=name)[0].fire()
    assert go(walker, STILL, DT) == near(300, 100, 3)
    assert walker.yaw == pytest.approx(90, abs=1e-3) and walker.velocity == near(0, 300, 0)


def test_a_pusher_throws_a_walker():
    world = yard(entity("trigger_push", PATCH, angle=-1, speed=50, spawnflags=1))
    walker = rl.Walker(world, (-245, -300, 46))
    assert max(go(walker, STILL, DT)[2] for _ in range(99)) == pytest.approx(500**2 / 1600, abs=1)
    assert walker.on_ground


def test_triggers_counters_relays_and_killtargets():
    world = yard(
        entity("trigger_multiple", PATCH, target="count", wait=1),
        entity("trigger_counter", targetname="count", count=3, target="relay"),
        entity("trigger_relay", targetname="relay", killtarget="wall", delay=1, message="Gone"),
        entity("func_wall", GATE, targetname="wall"),
    )
    monster = rl.Walker(world, (-245, -250, 46), player=False)
    go(monster, STILL, 5)
    walker = rl.Walker(world, (-245, -300, 46))
    go(walker, STILL, 1.5)
    assert world.message == "One more to go..." and world.contents_at((-190, -300, 9)) == "solid"
    go(walker, STILL, 1.8)
    assert world.message == "Gone" and world.contents_at((-190, -300, 9)) == "air"
    assert go(walker, EAST, 0.5)[0] == pytest.approx(-145)


def test_one_way_triggers_monsters_targets_and_the_exit():
    world = yard(
        entity("trigger_once", PATCH, angle=180),
        entity("monster_army", origin=(0, 100, 24), target="door"),
        entity("func_door", GATE, angle=-1, targetname="door", wait=-1),
        entity("trigger_changelevel", ((-150, -384, 0), (-140, -200, 96)), map="next"),
    )
    (trigger,), walker = world.find("trigger_once"), rl.Walker(world, START)
    go(walker, EAST, 1)
    assert trigger.times_fired == 0 and world.exit is None
    world.find("monster_*")[0].fire()
    go(walker, EAST, 1.5)
    assert world.exit == "next"
    go(walker, WEST, 3)
    assert trigger.times_fired == 1 and not trigger.visible


def test_entities_that_fire_each_other_without_end_do_not_hang():
    world = yard(*[entity("trigger_relay", targetname="a", target="a")] * 3)
    world.find(name="a")[0].fire()
    world.advance(1)
    assert world.find(name="a")[1].times_fired > 20


def test_lights_are_switched():
    lights = [entity("light", targetname="lamp", style=32, spawnflags=1)] * 2
    world = yard(*lights, entity("trigger_relay", target="lamp"))
    for is_on in True, False:
        world.find("trigger_relay")[0].fire()
        assert world.switches["lamp"].on == is_on


@pytest.mark.parametrize("engine", ["raster", "trace"])
def test_engines_rays_and_walkers_see_an_entity_moved_hidden_and_fired(engine):
    world = rl.load("example:keep")
    (door,), eye = world.find("func_door"), (0, 150, 80)
    assert (door.kind, door.name, door.properties["angle"]) == ("func_door", "", "-1")

    def depth():
        camera = rl.Camera(eye, (0, 600, 80))
        frame = rl.render(world, camera, size=(33, 33), engine=engine, outputs=("depth", "ids"))
        hit = rl.cast_rays(world, eye, (0, 1, 0))
        assert frame.depth[16, 16] == pytest.approx(hit.distance, rel=0.01)
        assert world.entity_of(frame.ids[16, 16]) == (door if hit.distance < 400 else None)
        assert world.sees(eye, (0, 500, 80)) == (hit.distance > 400)
        return float(hit.distance)

    assert depth() == pytest.approx(114)
    door.position = np.add(door.position, (0, 100, 0))
    assert depth() == pytest.approx(214) and world.contents_at(door.position) == "solid"
    door.visible = False
    assert depth() == pytest.approx(458)
    door.visible = True
    door.fire()
    world.advance(1)
    assert depth() == pytest.approx(458)


def test_a_copy_or_a_packed_map_has_machinery_of_its_own(tmp_path):
    world = yard(entity("func_door", GATE, angle=-1, targetname="a", wait=-1, speed=10))
    rl.pack(world, tmp_path / "a.rlm")
    world.find(name="a")[0].fire()
    others = copy.copy(world), copy.deepcopy(world), pickle.loads(pickle.dumps(world))
    for other in others:
        assert moved(other, other.find(name="a")[0], 1) == near(0, 0, 10)
    packed = rl.load(tmp_path / "a.rlm")
    packed.find(name="a")[0].fire()
    assert moved(packed, packed.find(name="a")[0], 30) == near(0, 0, 88)
    assert world.find(name="a")[0].position[2] == 48


THROUGH_E1M1 = """
1056,1704,64 912,1752,64 552,1440,48 504,1272,112 696,1128,112 720,528,80 672,-48,32 576,-72,48
0,120,160 -336,-120,192 -432,-48,176 -480,96,176 -504,110,176 -1152,-504,32 -984,-1032,-16
-504,-1176,-16 -408,-480,144 -384,-466,144 -72,-552,144 0,-552,128 48,-696,80 32,-672,80 press
48,-552,80 -72,-528,112 -96,-696,144 -96,-936,192 144,-1128,272 press 144,-504,336 press
-24,-742,411 -1,-1032,490 144,-1128,512 press 144,24,512 120,744,488 -24,864,432 -48,888,256
24,936,256 press -336,864,256 -408,936,256 press -50,1296,296 192,1202,376 120,984,432 -168,960,448
"""


def follow(walker, route):
    """Walk straight to each place for the feet in turn, or into the nearest button."""
    world, dt = walker.scene, 1 / 30
    for word in route.split():
        if word == "press":
            spots = [button.position for button in world.find("func_button")]
            button = min(spots, key=lambda spot: math.dist(spot, walker.position))
            for step in range(110):
                walker.step(np.subtract(button, walker.position)[:2] * 5 * (step < 20), dt)
            continue
        x, y, z = map(float, word.split(","))
        for _ in range(300):
            way = np.subtract((x, y), walker.feet[:2])
            is_there = np.hypot(*way) < 12 and abs(walker.feet[2] - z) < 9 and walker.on_ground
            if is_there or world.exit:
                break
            walker.step(way / max(np.hypot(*way) / 240, dt), dt)
        else:
            pytest.fail(f"{walker} did not reach {word}")


@pytest.fixture
def real(data):
    return lambda name: rl.load(data / f"quake/lq1/maps/{name}.bsp")


def test_lq_e1m1_is_walked_from_start_to_exit(real):
    world = real("lq_e1m1")
    follow(rl.Walker(world, world.viewpoints["start1"].eye), THROUGH_E1M1)
    assert world.exit == "lq_e1m2"


def test_the_button_of_lq_e1m1_raises_its_lift(real):
    walker = rl.Walker(real("lq_e1m1"), (-1472, -1200, 40))
    go(walker, (0, -200), 0.6)
    follow(walker, "-1568,-1200,176")


def test_a_jump_on_the_rising_lift_of_lq_e1m1_ends_on_top_of_it(real):
    fresh = real("lq_e1m1")
    for jumps_at in range(20, 110, 3):
        walker = rl.Walker(copy.copy(fresh), (-760, -384, 150))
        for step in range(240):
            walker.step((240 * (walker.feet[0] < -610), 0), DT, jump=step == jumps_at)
            assert not walker.is_stuck
        assert walker.feet == near(-608, -384, 192, within=3) and walker.on_ground


def test_the_first_portal_of_the_start_map(real):
    world = real("start")
    walker = rl.Walker(world, world.viewpoints["start1"].eye)
    x, y, _ = go(walker, EAST, 1.2)
    assert -320 < x < -200 and y == pytest.approx(-688)


def test_the_lift_of_based_comes_when_it_is_called(real):
    world = real("based")
    (lift,), walker = world.find("func_plat"), rl.Walker(world, (256, 20, -200))
    top = lift.position[2]
    go(walker, (40, 100), 0.5)
    go(walker, (-40, -100), 0.5)
    world.advance(2)
    assert lift.position[2] == top - 272
    follow(walker, "256,128,0")
    go(walker, STILL, 1)
    walker.position = 256, 20, -200
    assert moved(world, lift, 6) == (0, 0, -272)


@pytest.mark.filterwarnings("ignore:.*missing textures")
def test_with_everything_fired_no_real_map_puts_a_walker_in_a_solid(data):
    random = np.random.default_rng(0)
    for path in sorted((data / "quake/lq1/maps").glob("?[!_]*.bsp")):
        world = rl.load(path)
        moving = world.find("func_[dpt]*")
        for brush in (moving[n] for n in random.permutation(len(moving))[:12]):
            try:
                walker = rl.Walker(world, np.add(brush.position, random.normal(size=3) * 30))
            except rl.RaylumeError:
                continue
            for step in range(300):
                if step % 60 == 0:
                    velocity = np.subtract(brush.position, walker.position)[:2] * 4
                    brush.fire()
                walker.step(velocity + random.normal(size=2) * 200, DT, random.random() < 0.05)
                assert world.contents_at(walker.position) != "solid", (path.name, brush)


def test_in_the_viewer_a_shot_works_a_button_and_removes_a_monster():
    world = yard(
        entity("info_player_start", origin=(-300, -300, 24)),
        entity("monster_army", origin=(-240, -300, 24), target="wall"),
        entity("func_wall", ELSEWHERE, targetname="wall"),
        entity("func_button", GATE, health=1, target="lamp", message="Lit"),
        entity("light", targetname="lamp", style=32, spawnflags=1),
    )
    session = Session(viewer(world), (32, 24))
    bsp, seen = session.stage.value.world.value.bsp.value, []
    for frame in range(80):
        session.devices["pressed"], session.devices["seconds"] = USE * (frame % 40 == 5), DT
        session.frame()
        seen.append((bsp.movers["shows_alternate"].tolist(), bsp.styles[32, 1] > 0))
    assert seen[::39] == [([0, 0], False), ([1, 0], False), ([1, 1], True)]

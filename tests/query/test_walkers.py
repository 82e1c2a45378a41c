"""Walkers in each kind of scene. Rays, which share no code with them, check where they go."""

import gc
import math
from itertools import pairwise

import numpy as np
import pytest
from support import room

import raylume as rl

DT = 1 / 60
GROUND = rl.Plane((0, 0, 0), (0, 1, 0))


def go(walker, velocity, seconds, jump=False, each=lambda: None):
    for _ in range(round(seconds / DT)):
        each()
        walker.step(velocity, DT, jump)
    return walker.feet


def near(*values, within=1e-3):
    return pytest.approx(values, abs=within)


def box_mesh(low, high, **settings):
    corners = [(x, y, z) for x in (0, 1) for y in (0, 1) for z in (0, 1)]
    quads = (0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)
    faces = [face for a, b, c, d in quads for face in ((a, b, c), (a, c, d))]
    return rl.Mesh(np.where(corners, high, low), faces, **settings)


def ramp(degrees):
    rise = 10 * math.tan(math.radians(degrees))
    corners = [(1, 0, -9), (1, 0, 9), (11, rise, 9), (11, rise, -9)]
    return rl.Mesh(corners, [(0, 1, 2), (0, 2, 3)])


def wander(walker, seed, steps, speed, each=lambda: None):
    """Where its middle goes, as it walks and jumps at random and at uneven rates."""
    random, up, middles = np.random.default_rng(seed), np.array(walker.scene.up), []
    for step in range(steps):
        if step % 25 == 0:
            velocity, jumps = random.normal(size=3) * speed, random.random() < 0.4
        each()
        walker.step(velocity, random.choice([DT, DT / 4, 0.04]), jumps)
        middles.append(walker.feet + up * walker.height / 2)
    return np.array(middles)


def test_a_start_is_an_eye_a_pair_or_a_point_on_the_floor():
    level = rl.GridLevel(room(5, 5), start=(2.5, 1.5))
    for start in level.camera.eye, (2.5, 1.5), (2.5, 1.5, 0):
        walker = rl.Walker(level, start)
        assert walker.position == near(2.5, 1.5, 0.5, within=1e-6)
        assert walker.feet == near(2.5, 1.5, 0) and walker.on_ground
    assert rl.Walker(level, (1.0, 2.5)).position == near(1.25, 2.5, 0.5)
    assert rl.Walker(rl.Scene([GROUND]), (3, 0, 4)).position == near(3, 1.65, 4)
    assert rl.Walker(rl.Scene([GROUND]), (0, 0, 0), height=180).radius == pytest.approx(30)


def test_bad_arguments_are_refused_and_change_nothing():
    level = rl.GridLevel(room(5, 5))
    walker = rl.Walker(level, (2.5, 2.5))
    for message, act in {
        r"cell \(0, 2\).*inside a solid": lambda: setattr(walker, "position", (0.5, 2.5)),
        "inside a solid": lambda: rl.Walker(level, (-50, 2)),
        "no room": lambda: rl.Walker(level, (2.5, 2.5), height=3),
        "velocity": lambda: walker.step((math.nan, 0), DT),
        "dt": lambda: walker.step((0, 0), -1),
        "radius": lambda: setattr(walker, "radius", 0),
        "eye_height": lambda: setattr(walker, "eye_height", 5),
        "scene": lambda: rl.Walker("level", (0, 0)),
    }.items():
        with pytest.raises(rl.RaylumeError, match=message):
            act()
    assert walker.position == near(2.5, 2.5, 0.5) and walker.radius == 0.25


def test_it_slides_along_walls_and_sees_edits():
    level = rl.GridLevel(room(4, 30))
    walker = rl.Walker(level, (2, 2.5))
    assert go(walker, (2, 2), 2) == near(6, 2.75, 0) and walker.is_blocked
    level.set_wall(8, 2, 1)
    assert go(walker, (2, 0), 2) == near(7.75, 2.75, 0)
    level.set_wall(8, 2, 0)
    assert go(walker, (2, 0), 1) == near(9.75, 2.75, 0) and not walker.is_blocked


@pytest.mark.parametrize("speed", [1, 30, 1e4, 1e9])
def test_no_speed_takes_it_through_a_wall_or_a_corner(speed):
    cells = np.ones((9, 9), int)
    cells[1:4, 1:4] = cells[4:8, 4:8] = 0
    middles = wander(rl.Walker(rl.GridLevel(cells), (2.5, 6.5)), 0, 1000, speed)
    assert np.abs(middles[:, :2] - (2.5, 6.5)).max() <= 1.25
    assert middles[:, 2].min() >= 0.3 and middles[:, 2].max() <= 0.7


def test_it_climbs_low_walls_and_jumps_onto_higher_ones():
    walls = {1: rl.Wall("red", 0.15), 2: rl.Wall("red", 0.4), 3: "red"}
    walker = rl.Walker(rl.GridLevel([[0, 1, 2, 3]], walls, sky="blue"), (0.5, 0.5))
    assert go(walker, (2, 0), 2) == near(1.75, 0.5, 0.15)
    go(walker, (2, 0), 0.1, jump=True)
    assert not walker.on_ground
    assert go(walker, (2, 0), 2) == near(2.75, 0.5, 0.4) and walker.on_ground


def test_doors_block_and_sliding_walls_push_carry_and_trap():
    level = rl.GridLevel([[1] * 6, [0] * 6, [1] * 6], sky="blue")
    door = level.add(rl.Door("red", (2, 1)))
    wall = level.add(rl.SlidingWall("blue", (5, 1), (-1, 0)))
    walker = rl.Walker(level, (0.5, 1.5))
    door.open = 0.4
    assert go(walker, (2, 0), 2)[0] < 2.5
    door.open = 1
    assert go(walker, (2, 0), 2)[0] == pytest.approx(4.75)
    level.remove(door)
    rider = rl.Walker(level, (5.5, 1.5, 1.5))

    def push():
        wall.slid += DT
        rider.step((0, 0), DT)

    assert go(walker, (0, 0), 1.5, each=push)[0] == pytest.approx(3.25, abs=1e-3)
    assert rider.feet == near(4, 1.5, 1)
    level.set_wall(0, 1, 1)
    go(walker, (0, 0), 2.4, each=push)
    assert walker.is_stuck and walker.feet[0] >= 1.25


def test_solid_sprites_and_other_walkers_are_in_the_way():
    level = rl.GridLevel(room(3, 12))
    barrel = level.add(rl.Sprite("red", (4, 1.5), height=0.5, width=0.4))
    walker, guard = rl.Walker(level, (1.5, 1.5)), rl.Walker(level, (8, 1.5))
    barrel.solid = True
    assert go(walker, (3, 0), 2)[0] == pytest.approx(4 - 0.2 - 0.25)
    barrel.visible = False
    assert go(walker, (3, 0), 2)[0] == pytest.approx(7.5)
    guard.solid = False
    assert go(walker, (1, 0), 1)[0] == pytest.approx(8.5)
    guard = rl.Walker(level, (9.5, 1.5))
    del guard
    gc.collect()
    assert go(walker, (3, 0), 2)[0] == pytest.approx(10.75)


def test_a_walker_carries_its_thing_and_is_not_held_by_it():
    scene = rl.Scene([GROUND])
    body = scene.add(rl.Group([rl.Box((-0.2, 0, -0.2), (0.2, 1.8, 0.2))]))
    walker = rl.Walker(scene, (0, 0, 0), thing=body)
    assert go(walker, (1, 2), 1) == near(1, 0, 2) == body.position


@pytest.mark.parametrize("rate", [1, 30, 240])
def test_a_fall_and_a_jump_follow_the_parabola(rate):
    walker = rl.Walker(rl.Scene([GROUND]), (0, 101.65, 0))
    for _ in range(rate):
        walker.step((0, 0), 1 / rate)
    assert walker.feet[1] == pytest.approx(100 - 9.8 / 2)
    go(walker, (0, 0), 5)
    walker.step((0, 0), 0.4, jump=True)
    assert walker.feet[1] == pytest.approx(4 * 0.4 - 4.9 * 0.4**2, abs=1e-6)


@pytest.mark.parametrize("make", [rl.Box, box_mesh])
@pytest.mark.parametrize("speed", [0.3, 6])
def test_stairs_are_walked_up_and_down_without_leaving_the_ground(make, speed):
    stairs = [make((1 + n * 0.3, 0, -2), (9, 0.2 * (n + 1), 2)) for n in range(5)]
    walker = rl.Walker(rl.Scene([GROUND, *stairs, make((4, 0, -2), (9, 1.5, 2))]), (0, 0, 0))

    def check():
        assert walker.on_ground

    assert go(walker, (speed, 0), 4.5 / speed, each=check) == near(3.7, 1, 0)
    assert go(walker, (-speed, 0), 3.7 / speed, each=check)[1] == pytest.approx(0, abs=1e-3)


def test_gentle_slopes_are_climbed_and_steep_ones_slid_down():
    walker = rl.Walker(rl.Scene([GROUND, ramp(30)]), (0, 0, 0))
    x, y, _ = go(walker, (3, 0), 2)
    assert x > 4 and y == pytest.approx((x + 0.3 - 1) * math.tan(math.pi / 6), abs=1e-3)
    assert go(walker, (0, 0), 1) == near(x, y, 0)
    walker = rl.Walker(rl.Scene([GROUND, ramp(60)]), (4, 9, 0))
    assert go(walker, (0, 0), 3)[1] == pytest.approx(0, abs=1e-3)
    assert go(walker, (3, 1), 3) == near(0.7, 0, 3)


def test_it_rides_what_rises_slides_and_turns():
    deck = rl.Group([rl.Cylinder((0, -0.2, 0), (0, 0, 0), 3)])
    walker = rl.Walker(rl.Scene([deck]), (2, 0, 0))

    def move():
        deck.position = np.add(deck.position, (2 * DT, 3 * DT, 0))
        deck.rotation = np.add(deck.rotation, (0, 90 * DT, 0))

    assert go(walker, (0, 0), 1, each=move) == near(2, 3, -2, within=0.01)
    walker.scene.remove(deck)
    assert go(walker, (0, 0), 1)[1] == pytest.approx(3 - 4.9, abs=0.4)


def test_it_swims_in_what_is_liquid_and_flies_with_no_gravity():
    scene = rl.Scene([GROUND, rl.Box((-9, -1, -9), (9, 10, 9), liquid=True)])
    walker = rl.Walker(scene, (0, 8, 0))
    assert 5.5 < go(walker, (0, 0), 1)[1] < 6.3 and walker.in_water
    assert go(walker, (0, 2, 0), 1)[1] > 7
    assert 8.5 < go(walker, (0, 0), 5, jump=True)[1] < 9.5
    bird = rl.Walker(scene, (20, 5, 0), gravity=0)
    assert go(bird, (0, 1, 1), 2) == near(20, 7 - 1.65, 2)


@pytest.mark.parametrize("room", [rl.Sphere((0, 0, 0), 5), rl.Cylinder((0, -1, 0), (0, 2, 0), 5)])
def test_a_round_room_holds_it_and_a_thin_post_does_not(room):
    walker = rl.Walker(
        rl.Scene([GROUND, room, rl.Cylinder((0.1, 0, 0), (0.1, 3, 0), 0.1)]), (0, 0, 0)
    )
    assert walker.feet == near(-0.3, 0, 0, within=0.01)
    go(walker, (0, 5), 2)
    x, _, z = go(walker, (5, 0), 8)
    assert 4 < x < 4.71 and abs(z) < 1
    assert np.linalg.norm(wander(walker, 0, 500, 100)[:, ::2], axis=1).max() < 4.71


def clutter(seed, at):
    random, things = np.random.default_rng(seed), [box_mesh((-7, 0, -7), (7, 6, 7))]
    for _ in range(5):
        spots = random.uniform((-6, 0, -6), (6, 2, 6), (5, 3))
        turned = lambda: {"rotation": random.uniform(0, 360, 3)}  # noqa: E731
        things += [
            rl.Sphere(spots[0], 0.8, scale=(1, 0.5, 2), **turned()),
            rl.Box(spots[1], spots[1] + random.uniform(0, 2, 3), **turned()),
            rl.Cylinder(spots[2], spots[2] + random.normal(size=3), 0.4),
            rl.Capsule(spots[3], spots[3] + random.normal(size=3), 0.3),
            rl.Mesh(spots[4] + random.normal(size=(9, 3)), np.arange(9).reshape(3, 3)),
        ]
    return rl.Scene([rl.Group(things, position=(at, 0, 0))])


@pytest.mark.parametrize(("seed", "at"), [(0, 0), (1, 0), (2, 1e5)])
def test_among_shapes_and_meshes_no_surface_is_ever_inside_it(seed, at):
    scene = clutter(seed, at)
    walker = rl.Walker(scene, (at, 5.8, 0))
    middles = wander(walker, seed, 3000, 4)
    assert (np.abs(middles - (at, 3, 0)) < (7, 3, 7)).all() and not walker.is_stuck
    assert np.ptp(middles[:, 0]) > 8
    turns = np.linspace(0, math.tau, 12, endpoint=False)
    rims = [(0.3 * np.cos(t), y, 0.3 * np.sin(t)) for t in turns for y in (-0.9, 0, 0.9)]
    reach = np.linalg.norm(rims, axis=1) * 0.995
    assert not rl.occluded(scene, middles[:, None], rims, reach).any()


def test_things_added_to_a_level_or_a_map_are_solid():
    level, world = rl.GridLevel(room(3, 9)), rl.load("example:keep")
    level.add(rl.Sphere((5, 1.5, 0.3), 0.5))
    assert go(rl.Walker(level, (1.5, 1.5)), (3, 0), 2)[0] == pytest.approx(4.25, abs=1e-3)
    world.add(box_mesh((-100, -100, -100), (100, -90, 100)))
    walker = rl.Walker(world, world.viewpoints["start1"].eye)
    assert go(walker, (0, -200), 3)[:2] == near(0, -74, within=0.1)


@pytest.mark.parametrize("sizes", [{}, {"height": 30}, {"radius": 24}])
def test_a_map_holds_a_walker_of_any_size(sizes):
    world = rl.load("example:keep")
    walker = rl.Walker(world, world.viewpoints["start1"].eye, **sizes)
    corner = walker.radius - 384
    assert go(walker, (-300, -300), 4) == near(corner, corner, 0, within=0.1)


@pytest.mark.filterwarnings("ignore:.*missing textures")
def test_random_walks_never_pass_through_any_real_map(data):
    for path in sorted((data / "quake/lq1/maps").glob("?[!_]*.bsp")):
        world = rl.load(path)
        for teleporter in world.find("trigger_teleport"):
            teleporter.visible = False
        starts = [view for name, view in world.viewpoints.items() if "intermission" not in name]
        for seed, (view, sizes) in enumerate(
            zip(starts[:1] * 2, [{}, {"height": 40}], strict=True)
        ):
            walker = rl.Walker(world, view.eye, **sizes)
            middles = wander(walker, seed, 1500, 300)
            assert not walker.is_stuck and np.ptp(middles, axis=0).max() > 100, path.name
            points = middles[:-1, None] + np.diff(middles, axis=0)[:, None] * [[0], [0.3], [0.6]]
            assert (leaf_contents(world.lumps, points.reshape(-1, 3)) != -2).all(), path.name


def leaf_contents(lumps, points):
    at = np.full(len(points), lumps.models[0]["node"])
    while len(inner := np.flatnonzero(at >= 0)):
        planes = lumps.planes[lumps.nodes["plane"][at[inner]]]
        is_behind = (points[inner] * planes["normal"]).sum(axis=1) < planes["distance"]
        at[inner] = lumps.nodes["children"][at[inner], is_behind.astype(int)]
    return lumps.leaves["contents"][~at]


def test_contents():
    level = rl.GridLevel([[0, 1]], {1: rl.Wall("red", 0.6)})
    points = (0.5, 0.5), (1.5, 0.5), (1.5, 0.5, 0.7), (0.5, 0.5, -1), (9, 9)
    assert [level.contents_at(p) for p in points] == ["air", "solid", "air", "solid", "solid"]
    pool = rl.Box((4, 0, -1), (6, 1, 1), liquid=True)
    scene = rl.Scene([GROUND, rl.Sphere((0, 1, 0), 1), box_mesh((2, 0, -1), (3, 1, 1)), pool])
    found = [scene.contents_at((x, 0.5, 0)) for x in (0, 1.5, 2.5, 5)]
    assert found == ["solid", "air", "solid", "water"]
    world = rl.load("example:keep")
    assert [world.contents_at((0, 96, z)) for z in (10, -10)] == ["air", "solid"]


def test_sight_stops_at_walls_doors_and_solid_things_but_not_at_its_own_ends():
    level = rl.GridLevel([[1] * 7, [0] * 7, [1] * 7])
    door, guard = level.add(rl.Door("red", (2, 1))), level.add(rl.Sprite("red", (4.5, 1.5)))
    crate = level.add(rl.Group([rl.Box((6.2, 1.2, 0), (6.8, 1.8, 0.8))]))
    player = rl.Walker(level, (0.5, 1.5))
    assert not level.sees(player, guard) and not level.sees((0.5, 1.5), (0.5, 9))
    door.open = 1
    assert level.sees(player, guard) and level.sees(crate, player) and level.sees(player, player)
    assert level.sees(player, crate.parts[0]) and not level.sees(player, (6.9, 1.5))
    guard.solid = True
    assert level.sees(player, guard.position) and not level.sees(player, crate)


@pytest.mark.parametrize("seed", range(4))
def test_paths_are_shortest_and_can_be_walked(seed):
    cells = (np.random.default_rng(seed).random((12, 15)) < 0.3).astype(int)
    cells[-2:, :2] = 0
    level, wanted = rl.GridLevel(cells), np.full(cells.shape, np.inf)
    for _ in range(cells.size):
        wanted[-1, 0], around = 0, np.pad(wanted, 1, constant_values=np.inf)
        best = np.min([around[2:, 1:-1], around[:-2, 1:-1], around[1:-1, 2:], around[1:-1, :-2]], 0)
        wanted = np.where(cells, np.inf, np.minimum(wanted, best + 1))
    np.testing.assert_array_equal(level.steps_to((0.5, 0.5)), wanted)
    row, column = np.unravel_index(np.nan_to_num(wanted, posinf=0).argmax(), cells.shape)
    walker = rl.Walker(level, (column + 0.3, 11.7 - row))
    path = level.path(walker, (0.4, 0.6))
    assert len(path) == wanted[row, column] and path[-1] == (0.4, 0.6)
    assert all(math.dist(a, b) < 1.2 for a, b in pairwise(path))
    for _ in range(20 * len(path)):
        way = np.subtract(level.path(walker, (0.4, 0.6))[0], walker.position[:2])
        walker.step(way / max(np.hypot(*way), 0.2) * 4, 0.04)
    assert walker.feet == near(0.4, 0.6, 0)


def test_paths_lead_through_doors_and_round_solid_things():
    level = rl.GridLevel([[0, 0, 0], [0, 1, 0], [0, 0, 0]], doors=[rl.Door("red", (1, 2))])
    assert level.path((0.5, 0.5), (2.5, 0.5)) == [(1.5, 0.5), (2.5, 0.5)]
    level.add(rl.Sprite("red", (1.5, 0.5), solid=True))
    assert (1.5, 2.5) in level.path((0.5, 0.5), (2.5, 0.5))
    level.add(rl.SlidingWall("red", (2, 1)))
    for goal in (2.5, 0.5), (1.5, 1.5), (-4, 0):
        assert level.path((0.5, 0.5), goal) is None
    assert level.path((0.5, 0.5), (0.6, 0.7)) == [(0.6, 0.7)]

import copy
import gc
import pickle
import threading
import tracemalloc

import numpy as np
import pytest
from support import noise_texture, room, share_within

import raylume as rl
from raylume.world.packing.pools import Pool

FRONT = rl.Camera((0, 0, 6), (0, 0, 0))
QUAD = [(-1, -1, 0), (1, -1, 0), (1, 1, 0), (-1, 1, 0)], [(0, 1, 2), (0, 2, 3)]
CUBE = np.array([(x, y, z) for x in (0, 1) for y in (0, 1) for z in (0, 1)], float)
SIDES = [(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)]
CUBE_FACES = np.array(SIDES)[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3)


def draw(scene, camera=FRONT, **options):
    options = {"size": (48, 48), "outputs": ("color", "depth", "ids")} | options
    return rl.render(scene, camera, **options)


def shown(scene, **options):
    return set(np.unique(draw(scene, **options).ids).tolist()) - {-1}


def flat(color):
    return rl.Material(color, shadeless=True)


def test_ids_never_move_and_are_never_reused():
    left, right = rl.Sphere((-2, 0, 0), 0.5), rl.Sphere((2, 0, 0), 0.5)
    scene = rl.Scene([left, right])
    assert shown(scene) == {0, 1}
    scene.remove(left)
    third = scene.add(rl.Box((-0.5,) * 3, (0.5,) * 3, name="crate"))
    assert shown(scene) == {1, 2} == {scene.id_of(right), scene.id_of(third)}
    assert scene.by_id(np.int32(2)) is scene["crate"] is third
    assert scene.id_of(scene.add(left)) == 3
    assert scene.objects == (right, third, left)
    assert scene.replace(transparent=True).id_of(left) == 3
    for missing in (lambda: scene.by_id(0), lambda: scene["barrel"]):
        with pytest.raises(KeyError) as caught:
            missing()
        assert isinstance(caught.value, rl.RaylumeError)


def test_a_group_moves_and_hides_as_one_and_its_instances_apart():
    wheel = rl.Sphere((1, 0, 0), 0.4, name="wheel")
    car = rl.Group(
        [rl.Group([wheel], rotation=(0, 0, 90)), rl.Box((-0.3,) * 3, (0.3,) * 3)], scale=2
    )
    scene = rl.Scene([car, rl.Sphere((0, -2, 0), 0.3)], [rl.Sun((0, 0, -1))])
    alike = [rl.Sphere((0, 2, 0), 0.8), rl.Box((-0.6,) * 3, (0.6,) * 3), rl.Sphere((0, -2, 0), 0.3)]
    assert np.allclose(draw(scene).depth, draw(rl.Scene(alike)).depth, 1e-4)
    assert scene.id_of(scene.objects[1]) == 1 and scene.id_of(car["wheel"]) in shown(scene)
    other = scene.add(car.instance(position=(2, 0, 0), id=40))
    car.visible = False
    assert shown(scene) == {1, 40} and scene.by_id(40) is other
    assert other["wheel"] is not wheel and scene.id_of(other["wheel"]) == 40
    with pytest.raises(rl.RaylumeError, match="part of a group"):
        scene.remove(wheel)


def test_a_loaded_model_can_stand_in_a_scene_many_times():
    model = rl.load("example:pyramids")
    scene = rl.Scene([rl.Group(model, id=n, position=(n, 0, 0)) for n in (5, 6)])
    assert [scene.by_id(n).position[0] for n in (5, 6)] == [5, 6]
    with pytest.raises(rl.RaylumeError, match="put a loaded model in a Group"):
        scene.add(model)


def test_a_light_in_a_group_goes_with_it():
    def lit(*lights, things=()):
        return draw(rl.Scene([rl.Mesh(*QUAD, scale=4), *things], lights)).rgb

    lamp = rl.Group([rl.PointLight((1, 0, 1), falloff=1)])
    scene = rl.Scene([rl.Mesh(*QUAD, scale=4), lamp], [])
    draw(scene)
    lamp.rotation = 0, 0, 90
    assert share_within(draw(scene).rgb, lit(rl.PointLight((0, 1, 1), falloff=1)), 1) == 1
    lamp.visible = False
    assert share_within(draw(scene).rgb, lit(), 1) == 1


def test_a_shapes_position_is_its_middle_and_its_transform_acts_on_it_as_written():
    turn = np.array([(0.8, -0.6, 0, 0.5), (0.6, 0.8, 0, -1), (0, 0, 1, 0), (0, 0, 0, 1)])
    box, cube = rl.Box((0, 0, 0), (1, 1, 1)), rl.Mesh(CUBE, CUBE_FACES)
    scenes = rl.Scene([box]), rl.Scene([cube])
    for scene in scenes:
        scene.set_transforms(scene.objects, [turn])
    assert np.isclose(*(draw(scene).depth for scene in scenes), 1e-4).mean() > 0.998
    assert np.array_equal(box.transform, turn) and box.position == (0.5, 0.5, 0.5)
    box.position = 3, 3, 3
    assert (box.low, box.high) == ((2.5,) * 3, (3.5,) * 3)


@pytest.mark.parametrize(
    ("matrices", "cause"),
    [
        (np.zeros((1, 3, 4)), "flattens"),
        (np.full((1, 4, 4), np.nan), "finite"),
        ([np.eye(4) + np.eye(4, k=-3)], "transposed"),
        (np.tile(np.eye(4), (2, 1, 1)), "shape"),
    ],
)
def test_bad_transforms_are_refused_and_change_nothing(matrices, cause):
    scene = rl.Scene([ball := rl.Sphere((0, 0, 0), 1)])
    with pytest.raises(rl.RaylumeError, match=cause):
        scene.set_transforms([ball], matrices)
    assert ball.transform is None


def test_new_vertices_bend_one_mesh_and_its_normals_but_not_its_instances():
    mesh = rl.Mesh(*QUAD, smooth=True)
    twin = mesh.instance(position=(9, 0, 0))
    scene = rl.Scene([mesh, twin])
    draw(scene)
    for slope in (0.5, -30):
        tilted = np.array(QUAD[0]) @ [(1, 0, slope), (0, 1, 0), (0, 0, 1)]
        mesh.vertices = tilted
        ours, built = (
            draw(s, outputs=("depth", "normals"))
            for s in (scene, rl.Scene([rl.Mesh(tilted, QUAD[1], smooth=True)]))
        )
        assert np.allclose(ours.depth, built.depth) and np.allclose(ours.normals, built.normals)
    assert np.array_equal(twin.vertices, QUAD[0]) and np.array_equal(mesh.faces, QUAD[1])
    with pytest.raises(rl.RaylumeError, match=r"\(4, 3\)"):
        mesh.vertices = CUBE


def test_a_triangle_that_had_no_area_shows_once_it_has_some():
    scene = rl.Scene([mesh := rl.Mesh(np.zeros((4, 3)), QUAD[1])])
    assert not shown(scene)
    mesh.vertices = QUAD[0]
    assert shown(scene) == {0}


def test_an_assignment_that_could_not_take_effect_raises():
    scene, level, world = (
        rl.Scene([mesh := rl.Mesh(*QUAD)]),
        rl.GridLevel(room(4, 4)),
        rl.load("example:keep"),
    )
    attempts = [
        lambda: setattr(scene, "objects", []),
        lambda: setattr(scene, "ambeint", 1),
        lambda: setattr(scene, "up", (0, 0, 1)),
        lambda: setattr(mesh, "colour", "red"),
        lambda: setattr(mesh, "faces", []),
        lambda: setattr(mesh.geometry, "faces", []),
        lambda: setattr(mesh.material, "color", "red"),
        lambda: mesh.vertices.__setitem__(0, 1),
        lambda: level.cells.__setitem__((1, 1), 1),
        lambda: level.light_levels.__setitem__((1, 1), 0),
        lambda: level.floor.cells.__setitem__((1, 1), 0),
        lambda: level.floor.textures.update({1: "red"}),
        lambda: level.walls.pop(1),
        lambda: setattr(level.walls[1], "height", 2),
        lambda: level.set_wall(4, 0, 1),
        lambda: setattr(world, "lumps", None),
        lambda: world.switches.update(hall=None),
    ]
    for attempt in attempts:
        with pytest.raises((rl.RaylumeError, AttributeError, ValueError)):
            attempt()


@pytest.mark.parametrize(
    "clone", [copy.deepcopy, lambda value: pickle.loads(pickle.dumps(value, 4))]
)
def test_copies_are_as_read_only_as_what_was_checked(clone):
    mesh, world = clone(rl.Mesh(*QUAD, face_materials=[0, 0])), clone(rl.load("example:keep"))
    level = clone(rl.GridLevel(room(3, 3)))
    tiles = clone(level.floor)
    geometry = mesh.geometry
    for array in (geometry.faces, geometry.face_materials, *world.lumps, level.cells, tiles.cells):
        assert not array.flags.writeable


def test_a_frame_unpickled_over_read_only_memory_can_be_drawn_into():
    scene, buffers = rl.Scene([rl.Sphere((0, 0, 0), 1)]), []
    data = pickle.dumps(draw(rl.Scene([])), 5, buffer_callback=buffers.append)
    fixed = [bytes(buffer.raw()) for buffer in buffers]
    before = [bytearray(buffer) for buffer in fixed]
    frame = draw(scene, out=pickle.loads(data, buffers=fixed))
    assert (frame.ids == 0).any() and fixed == before


@pytest.mark.parametrize("engine", ["cast", "trace"])
def test_a_level_that_is_edited_equals_one_that_is_built_so(engine):
    cells, bricks = room(6, 6), noise_texture(1)
    level = rl.GridLevel(cells, start=(1.5, 2.5))
    draw(level, None, engine=engine)
    level.set_wall(4, 2, 5)
    level.walls[1], level.walls[5] = bricks, rl.Wall("teal", 0.3)
    level.set_floor(3, 2, "red")
    level.ceiling, level.sky = None, "navy"
    cells[-1 - 2, 4], tiles = 5, np.ones((6, 6), int)
    tiles[-1 - 2, 3] = 2
    floor = rl.Tiles(tiles, {1: (48, 48, 48), 2: "red"})
    built = rl.GridLevel(
        cells, {1: bricks, 5: rl.Wall("teal", 0.3)}, floor, sky="navy", start=(1.5, 2.5)
    )
    assert np.array_equal(*(draw(one, None, engine=engine).rgb for one in (level, built)))
    assert level.wall_at(4.5, 2.5) == 5


@pytest.mark.parametrize("engine", ["cast", "trace"])
def test_walls_loop_and_a_sprites_animation_can_play_once(engine):
    red, green, blue = (255, 0, 0), (0, 255, 0), (0, 0, 255)
    level = rl.GridLevel(room(3, 6), {1: rl.Wall([red, blue], fps=5)}, start=(1.5, 1.5))

    def middle(*times):
        frames = (draw(level, None, time=time, engine=engine) for time in times)
        return [tuple(frame.rgb[24, 24].tolist()) for frame in frames]

    assert middle(0, 0.3, 0.5, -0.1) == [red, blue, red, blue]
    guard = level.add(rl.Sprite({"walk": [green, red], "die": [red, green, blue]}, (3, 1.5), fps=1))
    assert middle(0, 1, 2) == [green, red, green]
    guard.play("die", 10, once=True)
    assert middle(10, 11, 12, 99) == [red, green, blue, blue]
    assert (guard.has_finished(12.5), guard.has_finished(13), guard.animation) == (
        False,
        True,
        "die",
    )


@pytest.mark.parametrize("engine", ["raster", "trace"])
def test_a_quake_switch_takes_effect_after_a_first_picture(engine):
    world = rl.load("example:keep")
    hall = rl.Camera((0, 200, 60), (0, 380, 100))
    lit = draw(world, hall, engine=engine).rgb.mean()
    world.switches["hall"].on = False
    assert draw(world, hall, engine=engine).rgb.mean() < lit - 0.5


def test_render_follows_the_keys_and_leaves_the_scene_as_it_was():
    ball = rl.Sphere((0, 0, 0), 1)
    keys = [rl.Key(0, ball, center=(0, 0, 0)), rl.Key(2, ball, center=(2, 0, 0))]
    keys += [rl.Key(0, "camera", eye=(0, 0, 6)), rl.Key(2, "camera", eye=(0, 0, 8))]
    scene = rl.Scene([ball], camera=FRONT, keys=keys)
    posed = draw(rl.Scene([rl.Sphere((1, 0, 0), 1)]), FRONT.replace(eye=(0, 0, 7)))
    assert np.array_equal(draw(scene, None, time=1).rgb, posed.rgb)
    assert ball.center == (0, 0, 0) and scene.camera == FRONT


def test_a_frame_that_is_being_drawn_sees_none_of_the_edits_made_meanwhile():
    ball = rl.Sphere((0, 0, 0), 2.5, flat("red"))
    scene, later = rl.Scene([ball], []), []

    def edit_and_draw():
        ball.material = flat("blue")
        scene.add(rl.Sphere((9, 0, 0), 1))
        later.append(draw(scene).rgb[24, 24].tolist())

    def interfere(_):
        thread = threading.Thread(target=edit_and_draw)
        thread.start()
        thread.join()

    frame = draw(scene, size=(512, 512), threads=1, progress=interfere)
    assert len(later) > 2 and later == [[0, 0, 255]] * len(later)
    assert (frame.rgb[frame.ids == 0] == (255, 0, 0)).all()


def traced_bytes(work):
    gc.collect()
    tracemalloc.start()
    try:
        work()
        gc.collect()
        return tracemalloc.get_traced_memory()[0]
    finally:
        tracemalloc.stop()


def test_memory_stays_flat_as_things_come_and_go():
    scene, random = rl.Scene([rl.Sphere((0, 0, 0), 1)]), np.random.default_rng(0)

    def churn(count):
        for number in range(count):
            faces = random.integers(0, 30, (random.integers(1, 400), 3))
            look = rl.Material(texture=noise_texture(number, 32, 32))
            scene.add(rl.Mesh(random.normal(size=(30, 3)), faces, look))
            if len(scene.objects) > 5:
                scene.remove(scene.objects[random.integers(1, 5)])
            if number % 3 == 0:
                draw(scene, size=(2, 2))

    churn(100)
    assert traced_bytes(lambda: churn(600)) < 600_000  # What came and went is twenty times that.


def test_many_sizes_share_one_set_of_working_memory():
    world = rl.load("example:keep")
    one = traced_bytes(lambda: rl.render(world, size=(420, 300), threads=1))
    sizes = [(400 + n, 300) for n in range(20)]
    assert traced_bytes(lambda: [rl.render(world, size=s, threads=1).size for s in sizes]) < one / 4


def test_a_pool_never_hands_a_row_out_twice_and_closes_its_gaps():
    pool, random, held = Pool(np.zeros), np.random.default_rng(1), {}
    for mark in range(1, 2000):
        count = int(random.integers(1, 40))
        start = pool.take(count)
        assert not pool.array[start : start + count].any()
        pool.array[start : start + count], held[start] = mark, count
        while len(held) > (20 if mark < 1999 else 0):
            start = list(held)[random.integers(len(held))]
            pool.give_back(start, held.pop(start))
    assert pool.end == 0 and len(pool.array) < 1500

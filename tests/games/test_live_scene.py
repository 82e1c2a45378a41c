"""The same lines edit and ask a scene in Python and in a compiled game, with the same results."""

from dataclasses import replace
from typing import Annotated

import numpy as np
import pytest
from gltf_builder import arm

import raylume as rl
from raylume.games import Game, GameState
from raylume.games.controls import CONFIRM
from raylume.games.session import Session
from raylume.simd import Array, Vec3, Vec3d, i64, inline

pytestmark = pytest.mark.thorough
SIZE = 96, 64


class Notes(GameState):
    task: i64
    a: Vec3d
    b: Vec3d
    answers: Annotated[Array, np.float64, 16]


@inline
def nothing(state, scene):
    pass


@inline
def no_pose(state, scene, camera):
    pass


@inline
def no_hud(state, scene, screen):
    pass


class Run:
    def __init__(self, scene, step, **options):
        self.game = Game("test", scene, Notes, nothing, step, no_pose, no_hud, **options)
        self.session = Session(self.game, SIZE, seed=1)
        self.state = self.session.play.value.state.states[0]
        self.step()
        self.session.devices["pressed"] = CONFIRM
        self.step()

    def step(self, task=0, **fields):
        for name, value in {"task": task, **fields}.items():
            self.state[name] = value
        self.session.devices["seconds"] = 1 / 60
        self.session.devices["draw_seconds"] = 0
        self.session.frame()
        return self.state["answers"].copy()

    def shows(self, scene, time=0.0):
        """Whether the game's world, with no HUD, looks as the scene does."""
        self.session.painter.paint(self.session.stage, self.session.canvas)
        pixels = self.session.canvas.value.pixels.view(np.uint8).reshape(SIZE[1], SIZE[0], 4)
        wanted = rl.render(scene, size=SIZE, time=time, engine=self.game.engine).rgba
        return (abs(pixels.astype(int) - wanted)[..., :3].max(axis=2) > 3).mean() < 0.002


GHOUL = rl.Sprite(
    {"walk": ["green", "lime"], "die": ["red", "blue"]}, (0, 0), fps=4, name="goule é"
)
GATE = rl.Door("gold", (0, 0), name="gate")


def dungeon():
    level = rl.load("example:dungeon")
    level.set_wall(11, 4, 0)
    level.add(rl.SlidingWall("teal", (11, 6), direction=(0, 1), name="secret"))
    level.add(rl.Door("brown", (10, 5), name="door"))
    level.add(rl.PointLight((9, 6, 0.6), "orange", falloff=2, name="torch", visible=False))
    level.add(rl.Sprite("white", (9.5, 5.5), height=0.3, name="potion"))
    return level


@inline
def edit_level(level, task):
    if task == 1:
        level["secret"].slid, level["door"].open = 0.4, 0.3
        level.set_wall(12.5, 7.5, 2)
        level.set_wall(13, 8, 0)
        level.set_floor(9, 6, 0)
        level.set_light(10, 6, 0.3)
    if task == 2:
        level.ambient = 0.4
        torch = level["torch"]
        torch.visible, torch.position, torch.intensity = True, (9.0, 7.0, 0.5), 2
        level["potion"].height, level["potion"].position = 0.5, (9.0, 6.5, 0.2)
        level["secret"].slid = 1.0
        torch.color = "lime"
    if task == 3:
        level.remove(level["potion"])
        level.remove(level["secret"])
        level["door"].visible = False


@inline
def step_level(state, level, controls, dt):
    edit_level(level, state.task)
    answers = state.answers
    if state.task == 4:
        ghoul = level.add("goule é", state.a)
        ghoul.play("die", state.time, once=True)
        answers[0], answers[1] = int(bool(ghoul)), len(level.find("goule é"))
        level.add("gate", state.b).open = 0.25
    if state.task == 5:
        path, hit = level.path(state.a, state.b), level.cast_ray(state.a, state.b - state.a)
        answers[0], answers[1], answers[2] = int(level.sees(state.a, state.b)), hit.distance, hit.id
        answers[3], answers[4] = len(path), int(level.contents_at(state.a) == "solid")
        if path:
            answers[5], answers[6] = path[0].x, path[0].y
    if state.task == 6:
        level.player.step(state.a, dt, jump=state.b.x > 0)
        state.b = level.player.position
    if state.task == 7:
        for ghoul in level.find("goule é"):
            ghoul.walker.step(state.a, dt)
        hit = level.cast_ray(level.player, level.player.gaze)
        answers[0], answers[1] = int(hit.thing.name == "goule é"), hit.distance
    if state.task == 9:
        level["potion"].position.y += 0.5
        level.set_fog("navy", 1, 6)
    if state.task == 8:
        level.find("gaet")


@pytest.fixture
def in_level():
    return Run(dungeon(), step_level, spares={GHOUL: 2, GATE: 1})


def test_a_level_is_edited_as_in_python_and_a_new_game_puts_it_back(in_level):
    level, time = dungeon(), lambda: in_level.state["time"]
    for task in range(4):
        in_level.step(task)
        edit_level(level, task)
        assert in_level.shows(level, time())
        assert task == 0 or not in_level.shows(dungeon(), time())
    in_level.state["outcome"] = 1
    for _ in range(60):
        in_level.step()
    in_level.session.devices["pressed"] = CONFIRM
    in_level.step()
    assert in_level.shows(dungeon(), time())


def test_fog_and_one_coordinate_can_be_set(in_level):
    level = dungeon()
    in_level.step(9)
    level["potion"].position, level.fog = (9.5, 6), rl.Fog("navy", 1, 6)
    assert in_level.shows(level, in_level.state["time"])


def test_spares_are_added_until_none_is_left(in_level):
    level, start = dungeon(), float(in_level.state["time"])
    assert in_level.step(4, a=(9.5, 6.5, 0), b=(10.2, 7.9, 0))[:2].tolist() == [1, 1]
    level.add(GHOUL.instance(position=(9.5, 6.5))).play("die", start, once=True)
    level.add(rl.Door("gold", (10, 7), 0.25))
    for _ in range(3):
        for _ in range(13):
            in_level.step()
        assert in_level.shows(level, in_level.state["time"])
    assert [in_level.step(4)[:2].tolist() for _ in range(2)] == [[1, 2], [0, 2]]
    assert len(replace(in_level.game, title="again").scene.things) == len(level.things) + 1


def test_sight_rays_and_paths_agree_with_python():
    level = dungeon()
    for barrier in level.walls:  # Python sees between bars, and a game through all of the wall.
        if level.walls[barrier].texture.has_holes:
            level.walls[barrier] = "grey"
    for sprite in level.sprites:
        level.remove(sprite) if not sprite.name else setattr(sprite, "visible", False)
    run, seen = Run(level, step_level, spares={GHOUL: 2, GATE: 1}), 0
    for a, b in np.random.default_rng(1).uniform((0, 0, 0.3), (24, 16, 0.9), (200, 2, 3)):
        sees, distance, id, length, is_solid, x, y = run.step(5, a=a, b=b)[:7]
        assert is_solid == (level.contents_at(a) == "solid")
        if is_solid:
            continue
        path, hit = level.path(a, b), rl.cast_rays(level, a, b - a)
        assert length == len(path or ())
        assert not path or (x, y) == pytest.approx(path[0])
        assert sees == level.sees(a, b)
        seen += sees
        is_door = level.DOOR_ID <= id < level.SPRITE_ID  # It is thicker to a game than it looks.
        if hit.ids >= 0 and not is_door:
            assert (id, distance) == pytest.approx((int(hit.ids), float(hit.distance)), abs=1e-3)
    assert seen > 10


def test_the_player_walks_as_in_python(in_level):
    level, random = dungeon(), np.random.default_rng(2)
    walker = rl.Walker(level, level.camera.eye)
    for _ in range(10):
        velocity, jump = (*random.uniform(-6, 6, 2), 0), random.random() < 0.3
        for _ in range(30):
            walker.step(velocity, 1 / 60, jump)
            in_level.step(6, a=velocity, b=float(jump))
    assert in_level.state["b"] == pytest.approx(walker.position, abs=1e-5)


def test_a_thing_that_walks_is_shot_and_stops_at_the_player(in_level):
    x, y, _ = dungeon().camera.eye
    way = np.array([np.cos(np.radians(10)), np.sin(np.radians(10)), 0])
    in_level.step(4, a=(x, y, 0) + 2 * way, b=(1.5, 1.5, 0))
    assert in_level.step(7, a=0)[:2] == pytest.approx([1, 1.75], abs=1e-3)
    for _ in range(50):
        is_hit, distance = in_level.step(7, a=-2 * way)[:2]
    assert (is_hit, distance) == pytest.approx([1, 0.25], abs=0.01)


def test_a_misspelt_name_is_an_error(in_level):
    with pytest.raises(rl.RaylumeError, match=r"line \d+, in step_level: .*has that name"):
        in_level.step(8)


@inline
def edit_scene(scene, task):
    if task == 1:
        cart = scene["cart"]
        cart.position, cart.rotation, cart.scale = (0.5, 0.2, -1.0), (10, 40, -20), (1, 2.0, 1)
        cart["wheel"].rotation = (0, 70, 0)
        scene["ball"].position = (-1.5, 1.0, 0.0)
    if task == 2:
        scene["ball"].material = scene["cart"]["wheel"].material
        scene["model"].pose("0", 0.7)
        scene["model"].position = (-1.0, 1.0, 1.0)
    if task == 3:
        scene["cart"].visible = False


@inline
def step_scene(state, scene, controls, dt):
    edit_scene(scene, state.task)
    if state.task == 5:
        hit = scene.cast_ray(state.a, state.b - state.a)
        state.answers[0], state.answers[1] = hit.distance, hit.id
        state.answers[2] = int(scene.sees(state.a, scene["ball"]))


def test_groups_lights_and_models_are_edited_and_asked_as_in_python(write):
    def yard():
        wheel = rl.Cylinder((0, 0, -0.1), (0, 0, 0.1), 0.6, "teal", name="wheel")
        lamp = rl.PointLight((1, 2, 1), falloff=3)
        cart = rl.Group([wheel, rl.Box((-1, 0.3, -0.5), (1, 0.6, 0.5), "red"), lamp], name="cart")
        shift = np.eye(4) + np.eye(4, k=3) * 0.3
        ball = rl.Sphere((2, 1, 0), 0.5, "gold", name="ball", transform=shift)
        model = rl.Group(rl.load(write("arm.glb", arm().glb())), name="model", solid=False)
        floor = rl.Plane((0, -1, 0), (0, 1, 0), "grey")
        return rl.Scene([floor, cart, ball, model], camera=rl.Camera((0, 2, 5), (0, 0.5, 0)))

    scene, run = yard(), Run(yard(), step_scene)
    for task in range(4):
        run.step(task)
        edit_scene(scene, task)
        assert run.shows(scene)
        assert task == 0 or not run.shows(yard())
        scene["model"].visible = False
        for a, b in np.random.default_rng(task).uniform(-1, 1, (30, 2, 3)):
            a = 4 * a / np.linalg.norm(a) + (0, 3.1, 0)
            distance, id, sees = run.step(5, a=a, b=b)[:3]
            hit = rl.cast_rays(scene, a, b - a)
            assert (distance, id) == pytest.approx((float(hit.distance), int(hit.ids)), abs=5e-3)
            assert sees == scene.sees(a, scene["ball"])
        scene["model"].visible = True


@inline
def walk_north(state, world, controls, dt):
    if state.task:
        world.player.position = state.a
    world.player.step(Vec3(0, 200, 0), dt)
    state.b = world.player.position
    world.shoot(world.player, world.player.gaze)
    state.answers[0] = int(world.has_exit)


def test_a_maps_doors_open_for_the_player():
    world = rl.load("example:keep")
    run, walker = (
        Run(rl.load("example:keep"), walk_north),
        rl.Walker(world, world.viewpoints["start1"].eye),
    )
    for step in range(150):
        run.step(step == 0, a=walker.position)
        walker.step((0, 200), 1 / 60)
    assert world.find("func_door")[0].times_fired
    assert run.state["b"] == pytest.approx(walker.position, abs=1e-3)

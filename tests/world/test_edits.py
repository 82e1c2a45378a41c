"""After any sequence of edits, the picture is that of a scene packed afresh."""

import copy

import numpy as np
import pytest
from support import GEOMETRY, noise_texture, room, share_within

import raylume as rl

SIZE = 64, 48
SHEET = np.array([(x, y, 0.0) for y in np.linspace(-1, 1, 5) for x in np.linspace(-1, 1, 5)])
CORNERS = np.arange(25).reshape(5, 5)[:-1, :-1].reshape(-1, 1)
FACES = (CORNERS + np.array([0, 1, 6, 0, 6, 5])).reshape(-1, 3)


class Editor:
    """Makes random edits about a point, at a scale."""

    def __init__(self, scene, seed, middle, unit):
        self.scene, self.middle, self.unit = scene, np.array(middle, float), unit
        self.random = np.random.default_rng(seed)

    def pick(self, items):
        items = list(items)
        return items[self.random.integers(len(items))] if items else None

    def color(self):
        return tuple(self.random.integers(40, 256, 3).tolist())

    def texture(self):
        return noise_texture(self.random.integers(12), 8, 8)

    def look(self):
        return self.color() if self.random.random() < 0.6 else self.texture()

    def offset(self):
        return self.random.uniform(-1.5, 1.5, 3) * self.unit * (1, 1, 0.25)

    def matrix(self):
        matrix = np.eye(4)
        matrix[:3] += self.random.normal(0, 0.01, (3, 4)) * (1, 1, 1, self.unit)
        return matrix

    def new_thing(self, at):
        size, look = self.random.uniform(0.1, 0.3) * self.unit, self.look()
        step = self.offset() * 0.2
        cloud = self.random.normal(0, size, (6, 3))
        uvs = SHEET[:, :2]
        return self.pick(
            [
                lambda: rl.Sphere(at, size, look),
                lambda: rl.Box(at - size, at + size, look),
                lambda: rl.Capsule(at, at + step, size / 2, look),
                lambda: rl.Cylinder(at, at + step, size, look),
                lambda: rl.Mesh(SHEET * size, FACES, look, uvs=uvs, smooth=True, position=at),
                lambda: rl.Sprite([self.texture(), self.texture()], at, height=2 * size),
                lambda: rl.Points(cloud, self.color(), size=size / 2, position=at),
                lambda: rl.Lines(cloud.reshape(3, 2, 3), width=size / 3, position=at),
                lambda: rl.Group([self.new_thing(step), self.new_light(-step)], position=at),
                lambda: rl.Group([self.new_thing(step), self.new_thing(-step)], id=7, position=at),
            ]
        )()

    def new_light(self, at):
        return rl.PointLight(at, self.color(), 0.3, falloff=self.unit)

    def edits(self):
        scene, random = self.scene, self.random
        place = self.middle + self.offset()
        yield lambda: scene.add(self.new_thing(place))
        yield lambda: scene.add(self.new_thing(place))
        yield lambda: scene.add(self.new_light(place))
        yield lambda: setattr(scene, "ambient", random.uniform(0.3, 1))
        yield lambda: setattr(scene, "sky", self.color())
        yield lambda: setattr(
            scene, "fog", self.pick([None, rl.Fog(self.color(), 0, 9 * self.unit)])
        )
        if light := self.pick(scene.lights):
            yield lambda: scene.remove(light)
            if isinstance(light, rl.PointLight):
                yield lambda: setattr(light, "position", place)
            yield lambda: setattr(light, "visible", not light.visible)
            yield lambda: setattr(light, "color", self.color())
        if thing := self.pick(scene.things):
            part = self.pick(thing.parts) if isinstance(thing, rl.Group) else thing
            yield lambda: scene.remove(thing)
            yield lambda: (scene.remove(thing), scene.add(thing))
            yield lambda: scene.add(thing.instance(position=place))
            yield lambda: setattr(thing, "position", place)
            yield lambda: setattr(thing, "rotation", random.uniform(0, 360, 3))
            yield lambda: setattr(thing, "scale", random.uniform(0.6, 1.4, 3))
            yield lambda: setattr(thing, "material", self.look())
            yield lambda: setattr(part, "visible", not part.visible)
            yield lambda: scene.set_transforms([thing], [self.matrix()])
        if mesh := self.pick(thing for thing in scene.things if type(thing) is rl.Mesh):
            noise = random.normal(0, self.pick([0.01, 0.3]) * self.unit, mesh.vertices.shape)
            yield lambda: setattr(mesh, "vertices", mesh.vertices + noise)
        if points := self.pick(thing for thing in scene.things if isinstance(thing, rl.Points)):
            yield lambda: points.set(random.normal(0, 0.2 * self.unit, (random.integers(9), 3)))
        if isinstance(scene, rl.GridLevel):
            yield from self.grid_edits(scene)
        if isinstance(scene, rl.QuakeMap):
            switch = self.pick(scene.switches.values())
            yield lambda: setattr(switch, "on", not switch.on)

    def grid_edits(self, level):
        random = self.random
        x, y = random.integers(30, 35), random.integers(2, 6)
        if not level.fixture_at(x, y):
            yield lambda: level.set_wall(x, y, random.integers(4))
            if not level.wall_at(x, y):
                yield lambda: level.add(rl.Door(self.look(), (x, y), 0.3))
                yield lambda: level.add(rl.SlidingWall(self.look(), (x, y), (0, 1)))
        yield lambda: level.set_floor(x, y, self.pick([0, self.look()]))
        yield lambda: level.set_ceiling(x, y, self.look())
        yield lambda: level.set_light(x, y, random.uniform(0, 1.5))
        yield lambda: level.walls.update({random.integers(1, 4): rl.Wall(self.look(), 0.4)})
        yield lambda: level.walls.update({1: rl.Wall([self.texture(), self.texture()], fps=3)})
        yield lambda: setattr(level, self.pick(["floor", "ceiling"]), self.look())
        yield lambda: setattr(level, "side_shade", random.uniform(0.3, 1))
        if door := self.pick(level.doors):
            yield lambda: setattr(door, "open", random.random())
            yield lambda: setattr(door, "texture", self.look())
        if wall := self.pick(level.sliding_walls):
            yield lambda: setattr(wall, "slid", random.uniform(0, 2))
        if fixture := self.pick([*level.doors, *level.sliding_walls]):
            yield lambda: level.remove(fixture)
            yield lambda: setattr(fixture, "visible", not fixture.visible)


def plain_scene():
    ground = rl.Plane((0, 0, -0.6), (0, 0, 1), rl.Checker("white", "grey"))
    scene = rl.Scene([ground], up=(0, 0, 1), camera=rl.Camera((0, -4, 2), (0, 0, 0)))
    return scene, (0, 0, 0), 1


def wide_level():
    """The edits straddle two chunks."""
    return rl.GridLevel(room(8, 40), start=(28.5, 4.2)), (31, 4, 0.4), 1


def keep():
    world = rl.load("example:keep")
    world.camera = camera = world.viewpoints["start1"]
    ahead = np.subtract(camera.target, camera.eye)
    return world, camera.eye + 100 * ahead, 30


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("build", "engines"),
    [
        (plain_scene, ("trace", "raster")),
        (wide_level, ("cast", "trace")),
        (keep, ("raster", "trace")),
    ],
)
def test_an_edited_scene_looks_like_a_fresh_one(build, engines, seed):
    scene, middle, unit = build()
    editor, pictures = Editor(scene, seed, middle, unit), set()
    for turn in range(8 if build is keep else 20):
        for _ in range(editor.random.integers(1, 7)):
            editor.pick(editor.edits())()
        fresh = copy.deepcopy(scene)
        for engine in engines:
            options = {"size": SIZE, "outputs": GEOMETRY, "engine": engine, "time": turn * 0.3}
            ours, expected = rl.render(scene, **options), rl.render(fresh, **options)
            # Surfaces that coincide may be met in another order.
            assert share_within(ours.rgba, expected.rgba, 1) > 0.995, (turn, engine)
            assert (ours.ids == expected.ids).mean() > 0.995
            assert np.isclose(ours.depth, expected.depth, 1e-4).mean() > 0.999
            pictures.add(ours.rgba.tobytes())
    assert len(pictures) > 10

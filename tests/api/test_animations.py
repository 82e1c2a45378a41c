import copy
import pickle

import numpy as np
import pytest
from gltf_builder import QUAD, Gltf, arm, turn
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from support import WasmRunner

import raylume as rl
from raylume.games import HOME, blend_poses
from raylume.games.session import Session
from raylume.rendering.engines import OwnWorld
from raylume.simd import Packed, Vec3, kernel
from raylume.simd.wasm import to_wasm
from raylume.viewers import viewer
from raylume.world.rigs import pose_bodies

pytestmark = pytest.mark.filterwarnings("error::raylume.RaylumeWarning", "error::RuntimeWarning")
FRONT = rl.Camera((1, 0.5, 3), (1, 0.5, 0), fov=90)


@pytest.fixture
def load(write):
    return lambda file, **options: rl.load(write("a.glb", file.glb()), **options)


def placed(mesh):
    return mesh.vertices @ mesh.matrix[:, :3].T + mesh.matrix[:, 3]


def about_z(degrees):
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    return np.array([(cos, sin, 0), (-sin, cos, 0), (0, 0, 1)])


def arm_vertices(degrees, rise=0.0, width=0.2):
    """The arm's and the hand's, worked out by hand."""
    points = np.array([(x, y, 0) for x in (0, 1, 2) for y in (width, -width)])
    bent = (points - (1, 0, 0)) @ about_z(degrees) + (1, 0, 0)
    hand = (QUAD * 0.2 + (1.3, 0, 0)) @ about_z(degrees) + (1, rise, 0)
    return np.concatenate([points + (bent - points) * points[:, :1] / 2 + (0, rise, 0), hand])


def vertices_of(model):
    return np.concatenate([placed(model["arm"]), placed(model["hand"])])


def ids(scene, engine="trace", time=0.0):
    return rl.render(scene, FRONT, size=(96, 96), outputs="ids", engine=engine, time=time).ids


def stiff(things):
    """The same triangles, with no rig."""
    return rl.Scene([rl.Mesh(placed(mesh), mesh.faces) for mesh in things])


def test_skins_morphs_and_nodes_follow_their_keys(load):
    model = load(arm())
    assert [(each, each.duration) for each in model.animations] == [("bend", 2), ("rise", 1)]
    for pose, wanted in [
        (lambda: None, arm_vertices(0)),
        (lambda: model.pose("bend", 0.5), arm_vertices(22.5)),
        (lambda: model.pose(0, 2), arm_vertices(90)),
        (lambda: model.pose(0, 5), arm_vertices(45)),
        (lambda: model.pose(0, -0.5), arm_vertices(67.5)),
        (lambda: model.pose(0, 5, loop=False), arm_vertices(90)),
        (lambda: model.pose("rise", 0.25), arm_vertices(0, rise=5 / 32)),
        (lambda: model.pose("rise", 0.5), arm_vertices(0, rise=0.5, width=0.4)),
        (lambda: model.pose(0, 2, blend=1, blend_time=1, weight=0.25), arm_vertices(67.5, 0.25, 0.25)),
        (lambda: model.pose(None), arm_vertices(0)),
    ]:  # fmt: skip
        pose()
        assert vertices_of(model) == pytest.approx(wanted, abs=1e-5)
        assert model.bounds[1] == pytest.approx(wanted.max(axis=0), abs=1e-5)


@pytest.fixture(scope="module")
def curved(tmp_path_factory):
    """Keys at uneven times, as cubic pieces with tangents of their own."""
    file, keys = Gltf(), np.random.default_rng(1).normal(size=(3, 3, 3)).astype(np.float32)
    file.add("nodes", mesh=file.mesh())
    file.animate("a", (0, "translation", "CUBICSPLINE", [1, 1.5, 4], keys.reshape(9, 3)))
    (path := tmp_path_factory.mktemp("curved") / "a.glb").write_bytes(file.glb())
    return rl.load(path), keys


@given(st.floats(0, 4))
def test_a_cubic_spline_meets_its_keys_at_their_slopes(curved, time):
    (model, keys), first = curved, int(time >= 1.5)
    a, b = [1, 1.5, 4][first : first + 2]
    conditions = [np.vander([a, b], 4)[0], np.vander([a, b], 4)[1]]
    conditions += [(3 * t * t, 2 * t, 1, 0) for t in (a, b)]
    known = [keys[first, 1], keys[first + 1, 1], keys[first, 2], keys[first + 1, 0]]
    wanted = np.vander([max(time, 1)], 4) @ np.linalg.solve(conditions, known)
    model.pose("a", time)
    assert model.bounds.mean(axis=0) == pytest.approx(wanted[0], abs=1e-5)


def test_a_turn_takes_the_short_way_and_equal_keys_do_no_harm(load):
    file = Gltf()
    file.add("nodes", mesh=file.mesh(), matrix=np.diag([2.0, 2, 2, 1]).ravel().tolist())
    file.animate("a", (0, "rotation", "LINEAR", [0, 0, 1, 2], [turn(170), turn(170), turn(-170), turn(-170)]))  # fmt: skip
    model = load(file)
    for time, degrees in ((0, 170), (0.5, 180), (1.5, -170)):
        model.pose("a", time)
        assert placed(model.objects[0]) == pytest.approx(2 * QUAD @ about_z(degrees), abs=1e-5)


@pytest.mark.parametrize("engine", ["trace", "raster"])
def test_pictures_show_each_instance_in_its_own_pose(engine, load):
    first = rl.Group(load(arm()), position=(0, -1.5, 0))
    second = first.instance(position=(0, 1, 0))
    scene = rl.Scene([first, second])
    for edit in [
        lambda: None,
        lambda: first.pose("bend", 1.2),
        lambda: second.pose("rise", 0.7),
        lambda: first.pose("bend", 0.3),
        lambda: setattr(first, "position", (-1, -1, 0)),
        lambda: setattr(first["arm"], "material", "red"),
        lambda: scene.remove(second),
        lambda: scene.add(first.instance(position=(0, 1, 0))).pose("bend", 2),
        lambda: setattr(first["arm"], "vertices", first["arm"].vertices * 0.5),
    ]:
        edit()
        parts = [
            rl.Mesh(placed(part) + offset, part.faces)
            for group in scene.objects
            for part, offset in (
                (group["arm"], group.position),
                (group["hand"], np.add(group.position, (1, 0, 0))),
            )
        ]
        assert ((ids(scene, engine) >= 0) != (ids(rl.Scene(parts), engine) >= 0)).sum() <= 2


def test_the_time_of_a_picture_a_ray_or_a_film_drives_what_plays(load, tmp_path):
    playing, held = load(arm(), animation="bend"), load(arm())
    origins = np.c_[np.random.default_rng(1).uniform(-0.5, 2.5, (20_000, 2)), np.ones(20_000)]
    for time in (1.5, 0.2, 3.0):
        held.pose("bend", time)
        assert (ids(playing, time=time) == ids(held)).all()
        hits = [rl.cast_rays(scene, origins, (0, 0, -1)).ids for scene in (held, stiff(held.objects))]  # fmt: skip
        assert (hits[0] >= 0).sum() > 1000 and (hits[0] != hits[1]).sum() <= 2
    rl.animate(
        playing, tmp_path / "film", size=(32, 32), frames=2, fps=1, move="keys", camera=FRONT
    )
    held.pose("bend", 1)
    last = np.asarray(Image.open(sorted((tmp_path / "film").iterdir())[-1]))
    assert (last[..., :3] == rl.render(held, FRONT, size=(32, 32)).rgb).all()


def test_a_part_may_grow_from_nothing_and_a_skin_may_walk_far(load):
    file = arm()
    file["nodes"][2]["scale"] = [0, 0, 0]
    file.animate("grow", (2, "scale", "LINEAR", [0, 1], [(0, 0, 0), (1, 1, 1)]))
    file.animate("leave", (0, "translation", "STEP", [0], [(1000, 0, 0)]))
    model = load(file)
    assert ids(model).max() == 0
    model.pose("grow", 0.5)
    assert (ids(rl.Scene([model["hand"]])) == 0).sum() == 16 * 16
    at_home = ids(model) == 0
    model.pose("leave")
    model["arm"].position = -1000, 0, 0
    assert ((ids(model) == 0) >= at_home).all()


def test_an_animation_flies_the_camera_and_its_lamp(load):
    file = Gltf(
        extensions={"KHR_lights_punctual": {"lights": [{"type": "point", "intensity": 20}]}}
    )
    file.add("nodes", mesh=file.mesh())
    lamp = {"KHR_lights_punctual": {"light": 0}}
    file.add("nodes", translation=[0, 0, 3], camera=file.add("cameras", perspective={"yfov": 1}), extensions=lamp)  # fmt: skip
    file.animate("fly", (1, "translation", "LINEAR", [0, 1], [(0, 0, 3), (2, 0, 5)]))
    flying = rl.render(load(file, animation="fly"), size=(32, 32), time=0.5).rgb
    session = Session(viewer(load(file, animation="fly")), (32, 32))
    session.devices["seconds"] = 0.25
    for keys in 0, HOME:  # That starts it again.
        session.devices["pressed"] = keys
        session.advance()
        assert session.advance()[..., :3] == pytest.approx(flying.astype(int), abs=1)
    session.devices["wheel"] = 1e-3  # The user takes over.
    session.advance()
    assert session.painter.cameras[0]["eye"] == pytest.approx([1, 0, 4], abs=0.05)
    file["nodes"][1]["translation"] = [1, 0, 4]
    assert flying == pytest.approx(rl.render(load(file), size=(32, 32)).rgb.astype(int), abs=1)


def test_a_scene_file_plays_a_model(load, write):
    playing = load(arm(), animation="bend")
    scene = rl.load(
        write("a.toml", '[[objects]]\ntype = "mesh"\nfile = "a.glb"\nanimation = "bend"')
    )
    assert (ids(scene, time=1.5) == ids(playing, time=1.5)).all()


def test_copies_keep_their_poses_and_their_animations(load):
    model = load(arm(), animation=0)
    for other in (pickle.loads(pickle.dumps(model)), copy.deepcopy(model), model.replace(up=(0, 1, 0))):  # fmt: skip
        assert (ids(other, time=1) == ids(model, time=1)).all()
        assert other.animations[0].duration == 2


def test_what_is_not_an_animation_is_refused(load):
    model = load(arm())
    for wrong in ("Bend", 2, 1.5, True):
        with pytest.raises(rl.RaylumeError, match=r"no animation .*; it has 'bend', 'rise'"):
            model.pose(wrong)
    with pytest.raises(rl.RaylumeError, match="time"):
        model.pose(0, float("nan"))
    with pytest.raises(rl.RaylumeError, match="it has none"):
        rl.Group([rl.Sphere((0, 0, 0), 1)]).pose(0)


@kernel
def one_frame_of_a_game(world):
    blend_poses(world, 0, 0, 2.0, 1, 1.0, 0.25)
    world.bodies[2].position = Vec3(9, 0, 0)
    pose_bodies(world, 0.0)


def test_a_game_poses_and_moves_a_model_here_and_in_a_page(load):
    own = OwnWorld(rl.Scene([rl.Group(load(arm()).objects)]), "raster")
    world, packed = own.live.world, Packed(own.live.world)
    page = WasmRunner(to_wasm({"frame": (one_frame_of_a_game, [packed])}))
    wanted = arm_vertices(67.5, 0.25, 0.25)
    for _ in range(2):
        one_frame_of_a_game(packed)
        page.call("frame")
        for array in (np.asarray, page.array):
            _, skinned, hand = array(world.bodies)
            start = array(world.meshes.models)[skinned["model"]]["points"]
            points = array(world.meshes.points)[start : start + 6] * skinned["axis_x"][0]
            assert points + skinned["position"] == pytest.approx(wanted[:6], abs=1e-5)
            assert hand["position"] == pytest.approx(
                wanted[6:].mean(axis=0) + np.array([9 - 2.3, 0, 0])
            )


def test_the_viewer_plays_an_animation(load):
    model = load(arm(), animation="bend")
    model.camera, model.sky = FRONT, "#0000ff"
    session = Session(viewer(model), (96, 96))
    session.devices["seconds"] = 0.25
    for _ in range(6):
        session.devices["draw_seconds"] = 0
        picture = session.frame()
    is_drawn = (picture[20:70, :, :3] != (0, 0, 255)).any(axis=-1)  # between the lines of text
    assert (is_drawn != (ids(model, time=1.5) >= 0)[20:70]).sum() <= 2

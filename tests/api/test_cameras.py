"""Calibrated cameras, against OpenCV."""

import numpy as np
import pytest
from support import GEOMETRY, room, share_within

import raylume as rl

cv2 = pytest.importorskip("cv2")

SIZE = 200, 150
K = np.array([[170, 0, 104.3], [0, 160, 70.8], [0, 0, 1]])
COEFFICIENTS = [-0.28, 0.09, 0.004, -0.006, -0.01, 0.05, -0.02, 0.004]
COEFFICIENTS += [0.004, -0.002, 0.003, 0.001, 0.03, -0.02]
LENSES = [(0, 0), (0, 12), (4, 0), (5, 0), (8, 0), (12, 0), (14, 0), (14, -9)]
POSE = np.eye(4)
POSE[:3] = np.c_[cv2.Rodrigues(np.array([0.4, -1.1, 0.3]))[0], (1, 2, 3)]
thorough = pytest.mark.thorough


def calibrated(count, skew, **settings):
    skewed = K + [[0, skew, 0], [0, 0, 0], [0, 0, 0]]  # noqa: RUF005
    return rl.Camera.from_intrinsics(
        skewed, POSE, SIZE, distortion=COEFFICIENTS[:count], **settings
    )


def in_world(points):
    return points @ POSE[:3, :3].T + POSE[:3, 3]


def by_opencv(points, count, skew):
    """`projectPoints` overlooks the skew in K, so that is added afterwards."""
    inverse, distortion = np.linalg.inv(POSE), np.array(COEFFICIENTS[:count]) if count else None
    turn = cv2.Rodrigues(inverse[:3, :3])[0]
    pixels = cv2.projectPoints(points, turn, inverse[:3, 3], K, distortion)[0][:, 0]
    pixels[:, 0] += skew * (pixels[:, 1] - K[1, 2]) / K[1, 1]
    return pixels


@pytest.mark.parametrize(("count", "skew"), LENSES)
def test_project_agrees_with_opencv(count, skew):
    points = in_world(np.random.default_rng(0).uniform((-2, -2, 3), (2, 2, 9), (500, 3)))
    camera = calibrated(count, skew)
    np.testing.assert_allclose(
        camera.project(points, SIZE), by_opencv(points, count, skew), atol=1e-6
    )
    np.testing.assert_allclose(camera.pose, POSE, atol=1e-12)
    np.testing.assert_allclose(camera.intrinsics(SIZE), [[170, skew, 104.3], *K[1:]], atol=1e-9)
    assert np.isnan(camera.project(in_world(np.array([0, 0, -1])), SIZE)).all()


def slanted_sheet():
    """Its texture coordinates say which of its points a pixel shows."""
    corners = in_world(np.array([(-9, -9, 3), (9, -9, 7), (9, 9, 8), (-9, 9, 4.0)]))
    sheet = rl.Mesh(corners, [(0, 2, 1), (0, 3, 2)], uvs=[(0, 0), (1, 0), (1, 1), (0, 1)])
    return rl.Scene([sheet]), corners[0], corners[[1, 3]] - corners[0]


@pytest.mark.parametrize(("count", "skew"), LENSES)
def test_each_pixel_has_the_depth_that_opencv_expects(count, skew):
    scene, origin, edges = slanted_sheet()
    depth = rl.render(scene, calibrated(count, skew), size=SIZE, outputs="depth").depth
    points = origin + np.random.default_rng(0).uniform(0.3, 0.6, (2000, 2)) @ edges
    pixels = by_opencv(points, count, skew)
    is_inside = ((pixels > 0) & (pixels < np.subtract(SIZE, 1))).all(axis=1)
    (x, y), (right, down) = pixels[is_inside].astype(int).T, (pixels[is_inside] % 1).T
    above, below = (depth[r, x] * (1 - right) + depth[r, x + 1] * right for r in (y, y + 1))
    expected = (points[is_inside] - POSE[:3, 3]) @ POSE[:3, 2]
    tenth_of_a_pixel = 0.1 * np.abs(np.diff(depth, axis=1)).min()
    assert is_inside.sum() > 1000
    assert np.abs(above * (1 - down) + below * down - expected).max() < tenth_of_a_pixel


@thorough
@pytest.mark.parametrize(("count", "skew"), LENSES)
def test_each_pixel_shows_the_point_that_opencv_puts_there(count, skew):
    scene, origin, edges = slanted_sheet()
    uv = rl.render(scene, calibrated(count, skew), size=SIZE, outputs="uv").uv
    pixels = by_opencv(origin + uv.reshape(-1, 2) @ edges, count, skew).reshape(uv.shape)
    assert np.abs(pixels - np.dstack(np.indices(SIZE[::-1])[::-1])).max() < 0.01


@pytest.mark.parametrize("engine", ["trace", "path"])
def test_dots_are_drawn_where_opencv_puts_them(engine):
    centres = in_world(np.array([(x, y, 5) for x in (-2.6, 0.1, 2.4) for y in (-1.8, 0.2, 2)]))
    glow = rl.Material("black", emission=(1, 1, 1))
    scene = rl.Scene([rl.Sphere(at, 0.09, glow) for at in centres], [], sky="black")
    options = {"engine": engine, "samples": 64, "outputs": ("linear", "ids", "depth")}
    frame = rl.render(scene, calibrated(14, -9), size=SIZE, **options)
    for id, (left, top, right, bottom) in frame.boxes().items():
        rows, columns = np.mgrid[top - 2 : bottom + 2, left - 2 : right + 2]
        light = frame.linear[rows, columns, 0]
        found = [np.average(axis, weights=light) for axis in (columns, rows)]
        assert np.abs(found - by_opencv(centres, 14, -9)[id]).max() < 0.1
    assert len(frame.boxes()) == 9
    assert np.ptp(frame.depth[frame.ids >= 0]) < 0.18


def test_pixels_that_no_ray_reaches_are_empty():
    camera = rl.Camera((0, 0, 0), (0, 0, -1), fov=90, distortion=(-0.4, 0, 0, 0))
    frame = rl.render(
        rl.Scene([rl.Box((-1, -1, -1), (1, 1, 1))]), camera, size=(99, 99), outputs=GEOMETRY
    )
    radii = np.hypot(*np.indices((99, 99)) - 49) / 49.5
    widest = (1 / 1.2) ** 0.5 * 2 / 3  # where r - 0.4 r^3 peaks
    assert (frame.ids[radii < widest - 0.005] == 0).all()
    assert (frame.ids[radii > widest] == -1).all()
    assert (frame.rgba[radii > widest] == (0, 0, 0, 255)).all()


@pytest.mark.parametrize("example", ["dungeon", "keep"])
def test_a_lens_takes_the_tracer_or_is_refused(example):
    scene = rl.load(f"example:{example}")
    scene.camera = scene.camera.replace(skew=1e-9)
    plain = rl.render(scene, scene.camera.replace(skew=0), size=(64, 48), engine="trace")
    assert share_within(rl.render(scene, size=(64, 48)), plain, 8) > 0.98
    with pytest.raises(rl.RaylumeError, match='engine="trace"'):
        rl.render(scene, size=(64, 48), engine="raster")


@pytest.mark.parametrize(
    "camera",
    [
        rl.Camera((3, 4, 5), (0, 0, 0)),
        rl.Camera((3, 4, 5), (0, 0, 0), fov_y=40, shift=(5, -3)),
        rl.Camera((3, 4, 5), (0, 0, 0), (1, 1, 0), 50, 30),
        rl.Camera((0, 0, 7), (0, 0, 0), fov=40, fits=True),
        rl.Camera((0, 7, 0), (0, 0, 0)),
        rl.Camera.orthographic((3, 4, 5), (0, 0, 0), 5),
        rl.Camera.from_angles((-6, 0, 2), 5, -20),
    ],
)
@pytest.mark.parametrize("up", [(0, 1, 0), (0, 0, 1)])
def test_any_camera_projects_as_it_draws(camera, up):
    camera, point = camera.replace(), (0.9, -0.6, 0.7)
    scene = rl.Scene([rl.Sphere(point, 0.2)], up=up)
    frame = rl.render(scene, camera, size=(400, 300), outputs=("ids", "depth"))
    assert (
        np.abs(np.argwhere(frame.ids == 0).mean(0)[::-1] - camera.project(point, frame.size)).max()
        < 0.25
    )
    if not camera.height:
        matrices = camera.intrinsics(frame.size), camera.opengl_pose, frame.size
        again = rl.Camera.from_intrinsics(*matrices, convention="opengl")
        np.testing.assert_allclose(
            rl.render(scene, again, size=frame.size, outputs="depth").depth, frame.depth, rtol=1e-4
        )


def test_a_pose_that_was_given_out_stays_true():
    level = rl.GridLevel(room(5, 5))
    assert level.camera.pose[2, 1] == -1
    camera = rl.Camera((2, 2, 0.5), (3, 2, 0.5))
    assert camera.pose[1, 1] == -1
    with pytest.raises(rl.RaylumeError, match=r"up=\(0.0, 0.0, 1.0\)"):
        rl.render(level, camera, size=(8, 8))


@pytest.mark.parametrize("samples", [1, 4])
@pytest.mark.parametrize("engine", ["trace", "raster", "path"])
def test_the_far_plane_leaves_the_sky(engine, samples):
    near, far = rl.Sphere((0, 0, -4), 1, "red"), rl.Box((-90, -90, -9), (90, 90, -8), "white")
    camera, lights = rl.Camera((0, 0, 0), (0, 0, -1), near=1), [rl.Sun((0, 0, -1))]
    options = {
        "size": (64, 48),
        "engine": engine,
        "samples": samples,
        "outputs": (*GEOMETRY, "linear", "albedo"),
    }
    cut = rl.render(rl.Scene([near, far], lights), camera.replace(far=7.9), **options)
    alone = rl.render(rl.Scene([near], lights), camera, **options)
    for name in "depth", "ids", "normals", "albedo":
        np.testing.assert_allclose(getattr(cut, name), getattr(alone, name), atol=1e-5)
    where = (
        ~cv2.dilate(np.uint8(alone.ids == 0), np.ones((5, 5))).astype(bool)
        if engine == "path"
        else ...
    )
    np.testing.assert_allclose(cut.rgba[where], alone.rgba[where], atol=2)
    np.testing.assert_allclose(cut.linear[where], alone.linear[where], atol=0.01)


@pytest.mark.parametrize(
    ("example", "engine"),
    [("dungeon", None), ("keep", None), ("mirror-room", None), ("whitted", "raster")],
)
def test_the_far_plane_cuts_through_surfaces(example, engine):
    scene = rl.load(f"example:{example}")
    options = {"size": (128, 96), "engine": engine, "outputs": GEOMETRY}
    whole = rl.render(scene, **options)
    far = 1.01 * np.median(whole.depth[whole.ids >= 0])
    scene.camera = scene.camera.replace(far=float(far))
    cut, is_near = rl.render(scene, **options), whole.depth <= far
    np.testing.assert_array_equal(cut.ids, np.where(is_near, whole.ids, -1))
    np.testing.assert_allclose(cut.depth, np.where(is_near, whole.depth, np.inf), rtol=1e-5)
    assert share_within(cut.rgb[is_near], whole.rgb[is_near], 2) > 0.95
    assert share_within(cut.rgb[cut.ids != whole.ids], whole.rgb[cut.ids != whole.ids], 2) < 0.2


@pytest.mark.parametrize("example", ["dungeon", "keep"])
def test_engines_show_the_same_sky_beyond_the_far_plane(example):
    scene = rl.load(f"example:{example}")
    camera = scene.camera.replace(far=0.01)
    own, traced = (rl.render(scene, camera, size=(128, 96), engine=e) for e in (None, "trace"))
    assert np.abs(own.rgb.astype(int) - traced.rgb).mean() < 12


def test_a_batch_may_mix_lenses():
    scene = slanted_sheet()[0]
    cameras = [calibrated(5, 0), calibrated(5, 0), calibrated(0, 0), calibrated(0, 0, far=5.5)]
    batch = rl.render_batch(scene, cameras, size=(40, 30), outputs=GEOMETRY)
    for camera, frame in zip(cameras, batch, strict=True):
        single = rl.render(scene, camera, size=(40, 30), outputs=GEOMETRY)
        assert np.array_equal(frame.depth, single.depth) and np.array_equal(frame.rgba, single.rgba)


@pytest.mark.parametrize("up", [(0, 1, 0), (0, 0, 1)])
@pytest.mark.parametrize("size", [(90, 60), (60, 90)])
def test_an_orbit_frames_the_scene(up, size):
    scene = rl.Scene([rl.Box((10, 20, 30), (14, 21, 32))], up=up)
    cameras = rl.Cameras.orbit(scene, 12, elevation=(-30, 0, 90))
    batch = rl.render_batch(scene, cameras, size=size, outputs="ids")
    boxes = np.array([found[0] for found in batch.boxes()])
    assert (boxes[:, :2] >= 0).all() and (boxes[:, 2:] <= size).all()
    corners = np.array(np.meshgrid(*scene.bounds.T)).reshape(3, -1).T
    pixels = np.array([camera.project(corners, size) for camera in cameras]) + 0.5
    assert 0.95 < np.abs(pixels - np.divide(size, 2)).max() / 30 < 1
    backs = -np.array([camera.pose[:3, 2] for camera in cameras])
    np.testing.assert_allclose(backs @ up, [-0.5, 0, 1] * 4, atol=1e-9)
    np.testing.assert_allclose(backs[1], -backs[7], atol=1e-9)


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: calibrated(3, 0), "4, 5, 8, 12 or 14"),
        (lambda: calibrated(0, 0, near=2, far=1), "beyond near"),
        (lambda: calibrated(0, 0, convention="blender"), "opengl"),
        (lambda: calibrated(0, 0).replace(distortion=[np.nan] * 4), "finite"),
        (lambda: calibrated(0, 0).project([1, 2], SIZE), "shape"),
        (lambda: calibrated(4, 0).record, "a game"),
        (lambda: rl.Camera.from_intrinsics(K.T, POSE, SIZE), "K must"),
        (lambda: rl.Camera.from_intrinsics(K, POSE.T, SIZE), "transposed"),
        (lambda: rl.Camera.orthographic((0, 0, 1), (0, 0, 0), 1, skew=0.1), "orthographic"),
        (lambda: rl.Camera.orthographic((0, 0, 1), (0, 0, 0), 1).intrinsics(SIZE), "orthographic"),
        (lambda: rl.Cameras.orbit(rl.Scene([]), 4, 91), "elevation"),
        (lambda: rl.Cameras.orbit(rl.Scene([]), 4)[4], "no camera 4"),
    ],
)
def test_bad_calibrations_are_refused(make, cause):
    with pytest.raises(rl.RaylumeError, match=cause):
        make()

"""The path tracer, beside Mitsuba: the time to reach the same error, with no denoising."""

import time
from importlib.util import find_spec
from itertools import groupby
from typing import NamedTuple

import numpy as np
from harness import workload
from tracer import ROOM_VIEW, bunny

import raylume as rl

SIZE, SAMPLES, SEGMENTS = (256, 256), 64, 8
SQUARE = np.array([(-1, -1, 0), (1, -1, 0), (1, 1, 0), (-1, 1, 0)], float), [(0, 1, 2), (0, 2, 3)]
CUBE = (
    np.array([(x, y, z) for x in (-1, 1) for y in (-1, 1) for z in (-1, 1)], float),
    np.array([(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)])[
        :, [0, 1, 2, 0, 2, 3]
    ].reshape(-1, 3),
)


class Piece(NamedTuple):
    """Flat-shaded triangles, Lambertian on both sides. They glow on the front alone."""

    vertices: np.ndarray
    faces: np.ndarray
    color: tuple
    glow: tuple = (0, 0, 0)
    mesh: rl.Mesh | None = None  # that it was cut from, as Mitsuba wants one material a shape


class Setting(NamedTuple):
    pieces: list
    camera: rl.Camera
    sky: float = 0.0


def cornell_box(_):
    import mitsuba as mi

    box, pieces = mi.cornell_box(), []
    for part in box.values():
        if isinstance(part, dict) and part["type"] in ("rectangle", "cube"):
            vertices, faces = SQUARE if part["type"] == "rectangle" else CUBE
            matrix, color = (
                np.array(part["to_world"].matrix),
                box[part["bsdf"]["id"]]["reflectance"],
            )
            glow = part["emitter"]["radiance"]["value"] if "emitter" in part else (0, 0, 0)
            placed = vertices @ matrix[:3, :3].T + matrix[:3, 3]
            pieces.append(Piece(placed, faces, color["value"], glow))
    return Setting(pieces, rl.Camera((0, 0, 3.9), (0, 0, 0), fov=box["sensor"]["fov"]))


def level_square(middle, half, faces_up=True):
    vertices = SQUARE[0][:, [0, 2, 1]] * (half, 0, -half if faces_up else half) + middle
    return vertices, SQUARE[1]


def bunny_on_a_floor(bench):
    vertices, faces = bunny(bench)
    floor = Piece(*level_square((0, vertices[:, 1].min(), 0), 5), (0.5, 0.5, 0.5))
    camera = rl.Camera((0, 0.3, 1.6), (0, 0, 0), fov=45)
    return Setting([Piece(vertices, faces, (0.8, 0.7, 0.6)), floor], camera, 1.0)


def plain_pieces(path):
    """A model's triangles in the colours of its materials."""
    for mesh in rl.load(path).objects:
        numbers = mesh.geometry.face_materials
        for number, material in enumerate(mesh.materials):
            faces = mesh.faces if numbers is None else mesh.faces[numbers == number]
            used, faces = np.unique(faces, return_inverse=True)
            if len(used):
                placed = mesh.vertices[used] @ mesh.matrix[:, :3].T + mesh.matrix[:, 3]
                color = np.minimum(material.color.rgb, 0.8)
                yield Piece(placed, faces.reshape(-1, 3), color, mesh=mesh)


def living_room(bench):
    lamp = Piece(*level_square((0.5, 2.4, 5), 0.3, faces_up=False), (0, 0, 0), (60, 55, 45))
    pieces = plain_pieces(bench.data("meshes/living_room/living_room.obj"))
    return Setting([*pieces, lamp], ROOM_VIEW)


def truck_at_dusk(bench):
    pieces = list(plain_pieces(bench.data("meshes/gltf/CesiumMilkTruck.glb")))
    pieces.append(Piece(*level_square((0, 0, 0), 30), (0.4, 0.4, 0.35)))
    pieces.append(Piece(*level_square((3, 6, 1), 0.7, faces_up=False), (0, 0, 0), (60, 45, 30)))
    return Setting(pieces, rl.Camera((5, 3, 6), (0, 1, 0), fov=45), 0.2)


def thousand_lamps(_):
    random = np.random.default_rng(1)
    pieces = [Piece(*level_square((0, 0, 0), 20), (0.6, 0.6, 0.6))]
    for place in random.uniform((-8, 0.4, -8), (8, 0.4, 8), (60, 3)):
        pieces.append(Piece(CUBE[0] * 0.4 + place, CUBE[1], random.uniform(0.2, 0.8, 3)))
    for color in np.eye(3) * 40 + 10:
        squares = [
            level_square(at, 0.05, False) for at in random.uniform((-8, 2, -8), (8, 4, 8), (333, 3))
        ]
        faces = (np.arange(333)[:, None, None] * 4 + SQUARE[1]).reshape(-1, 3)
        pieces.append(Piece(np.vstack([square[0] for square in squares]), faces, (0, 0, 0), color))
    return Setting(pieces, rl.Camera((0, 1.9, 9), (0, -1.5, 0), fov=40))


def viking_room(bench):
    """A cutaway that stands on z, lit by the sky and by a small fire."""
    pieces = [
        piece._replace(vertices=piece.vertices[:, [1, 2, 0]], color=(0.6, 0.45, 0.3))
        for piece in plain_pieces(bench.data("meshes/obj/viking_room.obj"))
    ]
    fire = Piece(*level_square((0, 0.25, 0), 0.04), (0, 0, 0), (60, 30, 8))
    return Setting([*pieces, fire], rl.Camera((1.3, 1.1, 1.3), (0, 0.2, 0), fov=45), 0.4)


def teapots_in_a_hall(bench):
    (teapot,) = plain_pieces(bench.data("meshes/obj/teapot.obj"))
    random = np.random.default_rng(2)
    pieces = [Piece(CUBE[0] * (12, 4, 12) + (0, 4, 0), CUBE[1], (0.6, 0.6, 0.55))]
    for x, z in np.mgrid[-8:9:4, -8:5:4].reshape(2, -1).T:
        placed = teapot.vertices * 0.5 + (x, 0, z)
        pieces.append(Piece(placed, teapot.faces, random.uniform(0.2, 0.8, 3)))
    for x in -6, 0, 6:
        pieces.append(Piece(*level_square((x, 7.9, 0), 1, False), (0, 0, 0), (15, 14, 12)))
    return Setting(pieces, rl.Camera((0, 5, 11), (0, 1, 0), fov=60))


def ours(setting):
    def material(piece):
        strength = max(*piece.glow, 1)
        glow = np.divide(piece.glow, strength)
        return rl.Material(
            tuple(piece.color), emission=glow, emission_strength=strength, one_sided=strength > 1
        )

    def joined(pieces):
        firsts = np.cumsum([0] + [len(piece.vertices) for piece in pieces[:-1]])
        return rl.Mesh(
            np.vstack([piece.vertices for piece in pieces]),
            np.vstack([piece.faces + first for piece, first in zip(pieces, firsts, strict=True)]),
            [material(piece) for piece in pieces],
            face_materials=np.repeat(range(len(pieces)), [len(piece.faces) for piece in pieces]),
        )

    groups = groupby(setting.pieces, lambda piece: id(piece.mesh or piece))
    meshes = [joined(list(pieces)) for _, pieces in groups]
    scene = rl.Scene(meshes, [], camera=setting.camera, sky=(setting.sky,) * 3, max_depth=SEGMENTS)
    options = {"size": SIZE, "engine": "path", "outputs": "linear", "threads": 1}
    return lambda seed, samples=SAMPLES, **more: (
        rl.render(scene, seed=seed, samples=samples, **options | more).linear
    )


def mitsuba(setting, folder):
    import drjit
    import mitsuba as mi
    import trimesh

    def rgb(color):
        return {"type": "rgb", "value": [float(channel) for channel in color]}

    drjit.set_thread_count(1)
    camera = setting.camera
    film = {"type": "hdrfilm", "width": SIZE[0], "height": SIZE[1], "rfilter": {"type": "box"}}
    aim = mi.ScalarTransform4f().look_at(camera.eye, camera.target, (0, 1, 0))
    parts = {"type": "scene", "integrator": {"type": "path", "max_depth": SEGMENTS}}
    parts["sensor"] = {"type": "perspective", "fov": camera.fov, "to_world": aim, "film": film}
    if setting.sky:
        parts["sky"] = {"type": "constant", "radiance": rgb([setting.sky] * 3)}
    for number, piece in enumerate(setting.pieces):
        path = folder / f"piece{number}.ply"
        trimesh.Trimesh(piece.vertices, piece.faces, process=False).export(path)
        look = {"type": "twosided", "bsdf": {"type": "diffuse", "reflectance": rgb(piece.color)}}
        parts[path.stem] = {
            "type": "ply",
            "filename": str(path),
            "face_normals": True,
            "bsdf": look,
        }
        if any(piece.glow):
            parts[path.stem]["emitter"] = {"type": "area", "radiance": rgb(piece.glow)}

    def renderer(sampler):
        parts["sensor"]["sampler"] = {"type": sampler, "sample_count": SAMPLES}
        scene = mi.load_dict(parts)
        return lambda seed: np.array(mi.render(scene, seed=seed, spp=SAMPLES))

    return [renderer("independent"), renderer("multijitter")]


def measure(draw):
    """Milliseconds of processor time, relative squared error, and the mean picture.

    Both renderers are unbiased, so the error is half the squared difference of two pictures.
    """
    pictures, times = [], []
    for seed in (1, 2):
        began = time.process_time()
        pictures.append(draw(seed))
        times.append(time.process_time() - began)
    return min(times) * 1e3, (pictures[0] - pictures[1]) ** 2 / 2, np.mean(pictures, axis=0)


def compare(bench, name, setting):
    results = [measure(draw) for draw in (ours(setting), *mitsuba(setting, bench.folder))]
    weight = 1 / (np.mean([mean for _, _, mean in results], axis=0) ** 2 + 0.01)
    (ms, error, mean), *theirs = [(ms, (e * weight).mean(), m.mean()) for ms, e, m in results]
    their_ms, their_error, their_mean = min(theirs, key=lambda result: result[0] * result[1])
    rates = (np.prod(SIZE) * SAMPLES / time / 1e3 for time in (ms, their_ms))
    print(
        "{}: {:.2f} and {:.2f} million samples a second;".format(name, *rates),
        f"errors {error:.2g} and {their_error:.2g}; means differ by {mean / their_mean - 1:+.2%}",
    )
    draw = ours(setting)
    clean, a, b = draw(3, 16, denoise=True), draw(4, 128), draw(5, 128)
    gain = ((a - b) ** 2 / 2 * weight).mean() / ((clean - a) * (clean - b) * weight).mean()
    print(f"{name}: 128 raw samples have {gain:.2f} times the error of 16 denoised ones")
    bench.report(
        f"{name}, to Mitsuba's error",
        lambda: ms * error / their_error,
        "Mitsuba",
        lambda: their_ms,
        3,
    )


def add_workload(build):
    def run(bench):
        if not find_spec("mitsuba"):
            return print(f"{run.__name__:<44}skipped: Mitsuba is not here")
        import mitsuba as mi

        mi.set_variant("llvm_ad_rgb")
        compare(bench, build.__name__.replace("_", " "), build(bench))

    run.__name__ = f"path_{build.__name__}"
    workload(run)


for build in (
    cornell_box,
    bunny_on_a_floor,
    living_room,
    truck_at_dusk,
    thousand_lamps,
    viking_room,
    teapots_in_a_hall,
):
    add_workload(build)

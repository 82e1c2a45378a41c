"""Textured and physically based models, beside MuJoCo's renderer and three.js."""

import base64
import os
from functools import partial
from shutil import which

import numpy as np
from harness import Frames, best_ms, installed, process_ms, workload

import raylume as rl

SIZE, FOV = (640, 480), 45
BOTTLE, GARDEN = "gltf/models/WaterBottle/glTF/WaterBottle.gltf", "gltf/env/chinese_garden_1k.hdr"
BOTTLE_VIEW = rl.Camera((0.14, 0.12, 0.38), (0, 0, 0), fov_y=40)

THREE_PAGE = """<script type="importmap">{"imports": {"three": "/three/build/three.module.js"}}
</script><script type="module">
import * as THREE from "three";
import { GLTFLoader } from "/three/examples/jsm/loaders/GLTFLoader.js";
import { HDRLoader } from "/three/examples/jsm/loaders/HDRLoader.js";
const renderer = new THREE.WebGLRenderer({ antialias: true, alpha: true });
renderer.setSize(512, 512);
const scene = new THREE.Scene(), camera = new THREE.PerspectiveCamera(40, 1, 0.01, 10);
camera.position.set(%s, %s, %s);
camera.lookAt(0, 0, 0);
scene.add((await new GLTFLoader().loadAsync("/data/%s")).scene);
scene.environment = await new HDRLoader().loadAsync("/data/%s");
scene.environment.mapping = THREE.EquirectangularReflectionMapping;
const gl = renderer.getContext(), pixels = new Uint8Array(512 * 512 * 4);
window.alpha = () =>
  btoa(Array.from({ length: 512 * 512 }, (_, n) => pixels[4 * n + 3] >> 7).join(""));
window.frame = () => {
  const began = performance.now();
  renderer.render(scene, camera);
  gl.readPixels(0, 0, 512, 512, gl.RGBA, gl.UNSIGNED_BYTE, pixels);
  return performance.now() - began;
};
</script>""" % (*BOTTLE_VIEW.eye, BOTTLE, GARDEN)  # noqa: UP031


def _three_js(bench, package, outline):
    """`package` is the folder of the npm package."""
    from playwright.sync_api import sync_playwright

    folders = {"three": package, "data": bench.data("")}

    def serve(route):
        top, _, rest = route.request.url.removeprefix("http://localhost/").partition("/")
        if top in folders:
            return route.fulfill(path=f"{folders[top]}/{rest}")
        return route.fulfill(body=THREE_PAGE, content_type="text/html")

    with sync_playwright() as playwright:
        flags = ["--use-angle=swiftshader", "--enable-unsafe-swiftshader"]
        tab = playwright.chromium.launch(executable_path=which("chromium"), args=flags).new_page()
        tab.route("**/*", serve)
        tab.goto("http://localhost/")
        tab.wait_for_function("window.frame !== undefined", timeout=120_000)
        milliseconds = min(tab.evaluate("frame()") for _ in range(8))
        theirs = np.frombuffer(base64.b64decode(tab.evaluate("alpha()")), "S1") == b"1"
    assert (theirs.reshape(512, 512)[::-1] == outline).mean() > 0.995
    return milliseconds


@workload
def water_bottle(bench):
    """The peer `three` is the folder of its npm package. Both sides use every core."""
    scene = rl.load(bench.data(BOTTLE)).replace(environment=bench.data(GARDEN), transparent=True)
    package, smoothed = bench.commands.get("three"), {"samples": 4, "adaptive": True}
    for engine in ("raster", "trace"):
        ours = Frames(scene, [BOTTLE_VIEW], (512, 512), None, engine=engine, **smoothed)
        peer = package and partial(_three_js, bench, package, ours.frame.rgba[..., 3] > 127)
        bench.report(f"WaterBottle, edges smoothed 4 times, {engine}", ours, "three.js", peer, 3)
        plain = Frames(scene, [BOTTLE_VIEW], (512, 512), engine=engine)
        bench.report(f"WaterBottle, one sample, {engine}", plain)
    options = "--size", "512x512", "--samples", 4, "--adaptive", "--transparent"
    files = bench.data(BOTTLE), "--environment", bench.data(GARDEN), "-o", bench.folder / "a.png"
    bench.report(
        "WaterBottle, from start to file", process_ms("-m", "raylume", "render", *files, *options)
    )


def _mujoco(mesh, frames, camera, depth):
    """It draws `frames` of (N, 3) places for copies of a mesh, lit by its headlight."""
    os.environ.update(LP_NUM_THREADS="0", MUJOCO_GL="osmesa", PYOPENGL_PLATFORM="osmesa")
    import mujoco

    spec, texture = mujoco.MjSpec(), mesh.material.texture
    spec.visual.quality.offsamples = spec.visual.quality.shadowsize = 0
    picture = spec.add_texture(name="t", type=mujoco.mjtTexture.mjTEXTURE_2D, nchannel=3)
    picture.width, picture.height = texture.width, texture.height
    picture.data = texture.pixels[::-1, :, :3].tobytes()
    spec.add_material(name="m").textures[mujoco.mjtTextureRole.mjTEXROLE_RGB] = "t"
    shape = spec.add_mesh(name="s", inertia=mujoco.mjtMeshInertia.mjMESH_INERTIA_SHELL)
    shape.uservert, shape.userface = mesh.vertices.ravel(), mesh.faces.ravel()
    shape.usertexcoord = mesh.geometry.uvs.ravel()
    for _ in frames[0]:
        geom = spec.worldbody.add_body(mocap=True).add_geom(type=mujoco.mjtGeom.mjGEOM_MESH)
        geom.meshname, geom.material, geom.contype, geom.conaffinity = "s", "m", 0, 0
    back = np.subtract(camera.eye, camera.target)
    right = np.cross((0, 1, 0), back)
    spec.worldbody.add_camera(pos=camera.eye, xyaxes=[*right, *np.cross(back, right)], fovy=FOV)
    spec.stat.extent = np.linalg.norm(back)
    model = spec.compile()
    data, colors, depths = mujoco.MjData(model), np.empty((480, 640, 3), np.uint8), depth.copy()
    with mujoco.Renderer(model, *SIZE[::-1]) as renderer:
        renderer.scene.flags[mujoco.mjtRndFlag.mjRND_SHADOW] = 0

        def draw():  # `Renderer.render` would draw once for colour and again for depth.
            for places in frames:
                data.mocap_pos = places
                mujoco.mj_kinematics(model, data)
                mujoco.mj_camlight(model, data)
                renderer.update_scene(data, 0)
                mujoco.mjr_render(renderer._rect, renderer.scene, renderer._mjr_context)
                mujoco.mjr_readPixels(colors, depths, renderer._rect, renderer._mjr_context)

        milliseconds = best_ms(draw) / len(frames)
    assert ((depths[::-1] != depths[-1, 0]) == np.isfinite(depth)).mean() > 0.99
    return milliseconds


def _beside_mujoco(bench, name, path, frames, camera):
    given = rl.load(bench.data(path)).objects[0]
    phong = rl.Material(texture=given.material.texture, highlight=0.3, one_sided=True)
    mesh = rl.Mesh(given.vertices, given.faces, phong, uvs=given.geometry.uvs, smooth=True)
    matrices = np.tile(np.eye(4), (*frames.shape[:2], 1, 1))
    matrices[..., :3, 3] = frames
    options = {"size": SIZE, "outputs": ("color", "depth"), "engine": "raster", "threads": 1}
    for label, material, target in (("", phong, 3), (", physically based", given.material, None)):
        things = [mesh.instance(material=material) for _ in frames[0]]
        headlight = rl.Sun((0, 0, -1), follows_camera=True)
        scene = rl.Scene(things, [headlight], camera=camera, sky="black")
        frame = rl.render(scene, **options)

        def draw(scene=scene, frame=frame):
            for transforms in matrices:
                scene.set_transforms(scene.objects, transforms)
                rl.render(scene, out=frame, **options)

        peer = installed("mujoco", lambda frame=frame: _mujoco(mesh, frames, camera, frame.depth))
        bench.report(name + label, lambda: best_ms(draw) / len(frames), "MuJoCo", peer, target)


@workload
def textured_models(bench):
    camera = rl.Camera((1, 0.7, 3.6), (0, 0, 0), fov_y=FOV)
    _beside_mujoco(
        bench, "Suzanne", "meshes/gltf/Suzanne/Suzanne.gltf", np.zeros((1, 1, 3)), camera
    )
    places = np.array([(80 * (n % 10 - 4.5), 0, 160 * (n // 10 - 4.5)) for n in range(100)])
    frames = places + np.random.default_rng(0).uniform(-9, 9, (4, 100, 3))
    camera = rl.Camera((500, 600, 1100), (0, 0, 100), fov_y=FOV)
    _beside_mujoco(bench, "100 moving foxes", "meshes/gltf/Fox.glb", frames, camera)

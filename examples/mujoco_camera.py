"""Draw a MuJoCo simulation from its geoms, with no OpenGL: python mujoco_camera.py model.xml"""

import sys

import mujoco
import numpy as np

import raylume as rl

SQUARE = np.array([(-1, -1, 0), (1, -1, 0), (1, 1, 0), (-1, 1, 0)])
SIZE = (640, 480)


def thing_of(model, geom):
    (x, y, z), kind = geom.size, mujoco.mjtGeom(geom.type[0]).name.removeprefix("mjGEOM_")
    paint = model.mat(geom.matid[0]) if geom.matid[0] >= 0 else geom
    rgba = paint.rgba if (geom.rgba == (0.5, 0.5, 0.5, 1)).all() else geom.rgba
    look = rl.Material((rgba[:3] * 255).round(), highlight=0.3, opacity=rgba[3])
    if kind == "PLANE":
        size, uvs = (x or 99, y or 99), SQUARE[:, :2] / 2
        if paint is not geom and paint.texid[1] >= 0:
            look = look.replace(texture=model.tex(paint.texid[1]).data)
            uvs *= paint.texrepeat * (size if paint.texuniform or not x else np.ones(2))
        return rl.Mesh(SQUARE * (*size, 0), [(0, 1, 2), (0, 2, 3)], look, uvs=uvs)
    if kind == "MESH":
        mesh = model.mesh(geom.dataid[0])
        vertices = model.mesh_vert[mesh.vertadr[0] :][: mesh.vertnum[0]]
        return rl.Mesh(vertices, model.mesh_face[mesh.faceadr[0] :][: mesh.facenum[0]], look)
    return {
        "SPHERE": lambda: rl.Sphere((0, 0, 0), x, look),
        "ELLIPSOID": lambda: rl.Sphere((0, 0, 0), 1, look, scale=geom.size),
        "CAPSULE": lambda: rl.Capsule((0, 0, -y), (0, 0, y), x, look),
        "CYLINDER": lambda: rl.Cylinder((0, 0, -y), (0, 0, y), x, look),
        "BOX": lambda: rl.Box((-x, -y, -z), (x, y, z), look),
    }[kind]()


def scene_of(model):
    """A geom's number is its id. MuJoCo too hides the groups from 3 on, and what is clear."""
    things = [thing_of(model, model.geom(number)) for number in range(model.ngeom)]
    for thing, group in zip(things, model.geom_group, strict=True):
        thing.visible = group < 3 and thing.material.opacity > 0
    headlight = rl.Sun((0, -0.8, -1), follows_camera=True, shadows=False)
    return rl.Scene(things, [headlight], up=(0, 0, 1), ambient=0.2)


def poses_of(data):
    return np.dstack([data.geom_xmat.reshape(-1, 3, 3), data.geom_xpos])


def camera_of(model, data, number=0):
    eye, axes = data.cam_xpos[number], data.cam_xmat[number].reshape(3, 3)
    return rl.Camera(eye, eye - axes[:, 2], axes[:, 1], fov_y=model.cam_fovy[number])


if __name__ == "__main__":
    model = mujoco.MjModel.from_xml_path(sys.argv[1])
    data, scene = mujoco.MjData(model), scene_of(model)
    for step in range(10):
        mujoco.mj_step(model, data, nstep=30)
        scene.set_transforms(scene.things, poses_of(data))
        camera = camera_of(model, data) if model.ncam else rl.Cameras.orbit(scene, 1)[0]
        frame = rl.render(scene, camera, size=SIZE, engine="raster", outputs=("color", "depth"))
        frame.save(f"step-{step}.png")
        frame.save(f"step-{step}-depth.exr", "depth")

"""`show`."""

import base64
import html
import sys
from importlib import import_module
from typing import Any

from PIL import Image

from raylume import checks
from raylume.errors import RaylumeError
from raylume.formats.loading import as_scene
from raylume.games.game import Game, Viewer
from raylume.games.pacing import STEP
from raylume.games.session import Session
from raylume.hosts.page import largest_picture, page_text
from raylume.rendering import render
from raylume.rendering.engines import Engine
from raylume.scenes.camera import Camera
from raylume.scenes.picture_files import png_of
from raylume.viewers import viewer
from raylume.world.lending import checked_scene

_TITLE = "raylume"


def show(
    scene: Any,
    camera: Camera | None = None,
    *,
    size: tuple[int, int] = (640, 400),
    engine: Engine | None = None,
) -> None:
    """Move about in a scene, or play a `Game`: inline in a notebook, and elsewhere in a window.

    An inline view is a copy of the scene as it is now. It runs in the browser, so it goes on
    working without the kernel, and in a notebook that is saved or exported as HTML.
    """
    size = checks.picture_size(size)
    subject = _subject(scene, camera, engine)
    title = subject.title if isinstance(subject, Game) else _TITLE
    if _is_in_notebook():
        bundle = _inline_view(subject, title, size)
        import_module("IPython.display").display(bundle, raw=True)
    else:
        from raylume.hosts import window  # It starts pygame.

        window.run(Session(subject, window.LARGEST_PICTURE), title, size)


def _subject(scene: Any, camera: Camera | None, engine: Engine | None) -> Game | Viewer:
    if not isinstance(scene, Game):
        camera = None if camera is None else checks.instance(camera, "camera", Camera)
        return viewer(checked_scene(as_scene(scene)), camera, engine)
    if camera is not None or engine is not None:
        raise RaylumeError("a game has its own camera and engine")
    return scene


def _is_in_notebook() -> bool:
    """IPython in a terminal has no kernel."""
    ipython = sys.modules.get("IPython")
    return ipython is not None and hasattr(ipython.get_ipython(), "kernel")


def _still(subject: Game | Viewer, size: tuple[int, int]) -> Image.Image:
    """A game shows its title screen, as its scene means nothing until the rules have set it up."""
    if isinstance(subject, Viewer):
        return render(subject.scene, subject.camera, size=size, engine=subject.engine).image()
    session = Session(subject, size)
    session.devices["seconds"] = STEP
    picture = session.frame()
    assert picture is not None
    return Image.fromarray(picture)


def _inline_view(subject: Game | Viewer, title: str, size: tuple[int, int]) -> dict[str, str]:
    """The exported page, and a still picture for viewers that run no scripts, by MIME type."""
    page = page_text(Session(subject, largest_picture(subject)), title)
    still = base64.b64encode(png_of(_still(subject, size))).decode()
    width, height = size
    # A notebook that is not trusted loses its frames, and shows what is within them instead.
    markup = (
        f'<iframe title="{html.escape(title)}" sandbox="allow-scripts allow-pointer-lock"'
        ' allow="fullscreen *; gamepad *"'
        f' style="border: 0; width: {width}px; max-width: 100%; aspect-ratio: {width} / {height}"'
        f' srcdoc="{html.escape(page)}"><img src="data:image/png;base64,{still}"></iframe>'
    )
    return {"text/html": markup, "image/png": still, "text/plain": f"<a live view: {title}>"}

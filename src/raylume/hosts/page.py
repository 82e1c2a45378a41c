"""A session as one HTML file: its kernels as WebAssembly, an image of its memory and a shell."""

import html
import json
import os
import zlib
from itertools import chain
from pathlib import Path
from string import Template
from typing import Any

import numpy as np

from raylume import limits
from raylume.games.controls import KEYS, MUTE, PAD_BUTTONS, PAUSE, POINTER, TOUCHES
from raylume.games.game import Game, Viewer
from raylume.games.hud_layer import LARGEST_LAYER, Layer, next_patch
from raylume.games.session import Session, finish, tick
from raylume.hosts.web.rebuilding import Rebuilding
from raylume.hosts.web.sharing import UNDRAWN, find_drawn
from raylume.hosts.web.storing import Span, as_base64, as_utf16, spans_of
from raylume.output import replacing
from raylume.reading import read_text
from raylume.rendering.painter import draw_frame
from raylume.scenes.scene import Scene
from raylume.simd.linking import UNKNOWN_CAUSE
from raylume.simd.wasm import STACK_TOP, Program, to_wasm

LARGEST_PAGE_PICTURE = 1920, 1200
_LARGEST_STILL_PICTURE = 2560, 2560
_MOST_MEMORY = 2 << 30
_MOST_AS_BASE64 = 1 << 18
"""Bytes besides the code. With more, a file is in UTF-16, which holds them with little waste."""
_FOLDER = Path(__file__).with_name("web")
_SCRIPTS = "unpack.js", "crew.js", "input.js", "sound.js", "screen.js", "shell.js"


def _fault_of(session: Session, program: Program) -> dict[str, Any] | None:
    """What a page needs to say where a user's rules stopped. It names no folder of theirs."""
    if session.rules is None:
        return None
    code = session.rules.code
    places = [str(site._replace(file=Path(site.file).name)) for site in code.script.sites]
    return {"at": program.address_of(code.fault) // 8, "sites": places, "cause": UNKNOWN_CAUSE}


def largest_picture(subject: Game | Viewer) -> tuple[int, int]:
    """Only a model is shown at rest, with time to fill a dense screen; that takes much memory."""
    is_model = isinstance(subject, Viewer) and isinstance(subject.scene, Scene)
    return _LARGEST_STILL_PICTURE if is_model else LARGEST_PAGE_PICTURE


def write_page(session: Session, title: str, path: str | os.PathLike[str]) -> None:
    manifest, parts = _contents(session)
    code = zlib.compress(b"".join(parts["code"]), 1)
    payload = _compressed(parts)
    encoding = "utf-16" if len(payload) - len(code) > _MOST_AS_BASE64 else "utf-8"
    with replacing(path) as draft:  # A byte order mark overrules what a server says of the file.
        draft.write_bytes(_page(title, manifest, payload, encoding).encode(encoding, "replace"))


def page_text(session: Session, title: str) -> str:
    """The page, to go within other HTML."""
    manifest, parts = _contents(session)
    return _page(title, manifest, _compressed(parts), "utf-8")


def _compressed(parts: dict[str, list[bytes]]) -> bytes:
    return zlib.compress(b"".join(chain(*parts.values())))


def _page(title: str, manifest: dict[str, Any], payload: bytes, encoding: str) -> str:
    is_base64 = encoding == "utf-8"
    manifest = {**manifest, "isBase64": is_base64, "packedSize": len(payload)}
    return Template(read_text(_FOLDER / "page.html")).substitute(
        title=html.escape(title),
        manifest=json.dumps(manifest, separators=(",", ":")).replace("<", "\\u003c"),
        payload=as_base64(payload) if is_base64 else as_utf16(payload),
        machine=read_text(_FOLDER / "machine.js"),
        helper=read_text(_FOLDER / "helper.js"),
        shell="\n".join(read_text(_FOLDER / name) for name in _SCRIPTS),
    )


def _contents(session: Session) -> tuple[dict[str, Any], dict[str, list[bytes]]]:
    """What the page's scripts must know, and its files by their kind."""
    painter, pixels, rebuilding = session.painter, session.canvas.value.pixels, Rebuilding(session)
    layer, runs = Layer.zeros(), np.zeros(len(pixels) + 1, np.int32)
    program = to_wasm(
        {
            "tick": (tick, [session.play]),
            "draw": (draw_frame, [session.stage, session.canvas, painter.workers[0]]),
            "find_drawn": (find_drawn, [pixels, painter.order, runs]),
            "finish": (finish, [session.finishing]),
            "next_patch": (next_patch, [session.hud, layer]),
            **rebuilding.calls,
        }
    )
    limits.enforce(program.memory_bytes, _MOST_MEMORY, "bytes of memory in a page")
    spans, filled = _memory_of(program, rebuilding.remains)
    textures, images = rebuilding.textures()
    game = session.game
    sounds = [*game.sounds, *filter(None, [game.music])] if game else []
    parts = {
        "code": [program.code],
        "spans": [span.data for span in spans],
        "images": images,
        "sounds": [sound.data for sound in sounds],
    }
    records = {
        "devices": session.devices,
        "report": session.report,
        "order": painter.order,
        "turn": painter.workers[0].value.tally,
        "layer": layer,
    }
    bench = rebuilding.bench._asdict() if textures else {}
    manifest = {
        "sizes": {kind: list(map(len, own)) for kind, own in parts.items()},
        "spans": [(span.address, span.stride, span.form) for span in spans],
        "filled": filled,
        "textures": textures,
        "bench": {name: program.address_of(array) for name, array in bench.items()},
        "memory": program.memory_bytes,
        "stack": STACK_TOP,
        "calls": program.arguments,
        **{name: _fields_of(program, record) for name, record in records.items()},
        "shared": [
            (program.address_of(record) // 8, record.nbytes // 8)
            for record in (session.devices, session.report)
        ],
        "largestLayer": LARGEST_LAYER,
        "pixels": program.address_of(pixels),
        "runs": program.address_of(runs),
        "fault": _fault_of(session, program),
        "undrawn": UNDRAWN,
        "keys": KEYS,
        "pad": list(PAD_BUTTONS.values()),
        "bits": {"pointer": POINTER, "pause": PAUSE, "mute": MUTE},
        "isGame": session.game is not None,
        "touches": TOUCHES,
        "volumes": [sound.volume for sound in sounds],
        "hasMusic": bool(game and game.music),
        "seed": int(session.devices["seed"]) if session.is_seeded else None,
    }
    return manifest, parts


def _memory_of(
    program: Program, remains: dict[int, np.ndarray]
) -> tuple[list[Span], list[tuple[int, int]]]:
    """What to store; and the address and length of all that a started page has filled in."""
    spans, filled = list[Span](), list[tuple[int, int]]()
    for address, array in program.segments:
        own = list(spans_of(address, remains.get(id(array), array)))
        spans += own
        stored = [(span.address, len(span.data)) for span in own]
        filled += [(address, array.nbytes)] if id(array) in remains else stored
    return spans, filled


def _fields_of(program: Program, record: Any) -> dict[str, int]:
    """Where each field lies, counted in words of eight bytes."""
    address = program.address_of(record)
    return {name: (address + at) // 8 for name, (_, at) in record.dtype.fields.items()}

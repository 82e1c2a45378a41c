"""A session as one HTML file: its kernels as WebAssembly, an image of its memory and a shell."""

import base64
import html
import json
import os
import zlib
from pathlib import Path
from string import Template
from typing import Any

import numpy as np

from raylume import limits
from raylume.games.controls import KEYS, MUTE, PAD_BUTTONS, PAUSE, POINTER, TOUCHES
from raylume.games.hud_layer import LARGEST_LAYER, Layer, next_patch
from raylume.games.session import Session, finish, tick
from raylume.hosts.web.sharing import UNDRAWN, find_drawn
from raylume.output import replacing
from raylume.reading import read_text
from raylume.rendering.painter import draw_frame
from raylume.simd.linking import UNKNOWN_CAUSE
from raylume.simd.wasm import STACK_TOP, Program, to_wasm

LARGEST_PAGE_PICTURE = 2560, 2560
_MOST_MEMORY = 2 << 30
_FOLDER = Path(__file__).with_name("web")
_SCRIPTS = "crew.js", "input.js", "sound.js", "screen.js", "shell.js"


def program_of(session: Session, layer: np.ndarray, runs: np.ndarray) -> Program:
    painter = session.painter
    return to_wasm(
        {
            "tick": (tick, [session.play]),
            "draw": (draw_frame, [session.stage, session.canvas, painter.workers[0]]),
            "find_drawn": (find_drawn, [session.canvas.value.pixels, painter.order, runs]),
            "finish": (finish, [session.finishing]),
            "next_patch": (next_patch, [session.hud, layer]),
        }
    )


def _fault_of(session: Session, program: Program) -> dict[str, Any] | None:
    """What a page needs to say where a user's rules stopped. It names no folder of theirs."""
    if session.rules is None:
        return None
    code = session.rules.code
    places = [str(site._replace(file=Path(site.file).name)) for site in code.script.sites]
    return {"at": program.address_of(code.fault) // 8, "sites": places, "cause": UNKNOWN_CAUSE}


def write_page(session: Session, title: str, path: str | os.PathLike[str]) -> None:
    pixels = session.canvas.value.pixels
    layer, runs = Layer.zeros(), np.zeros(len(pixels) + 1, np.int32)
    program = program_of(session, layer, runs)
    limits.enforce(program.memory_bytes, _MOST_MEMORY, "bytes of memory in a page")
    game = session.game
    sounds = [*game.sounds, *filter(None, [game.music])] if game else []
    parts = [program.code, *(data for _, data in program.segments), *(s.data for s in sounds)]

    def fields_of(record: Any) -> dict[str, int]:
        """Where each field lies, counted in words of eight bytes."""
        return {
            name: (program.address_of(record) + at) // 8
            for name, (_, at) in record.dtype.fields.items()
        }

    manifest = {
        "sizes": list(map(len, parts)),
        "addresses": [address for address, _ in program.segments],
        "memory": program.memory_bytes,
        "stack": STACK_TOP,
        "calls": program.arguments,
        "devices": fields_of(session.devices),
        "report": fields_of(session.report),
        "shared": [
            (program.address_of(record) // 8, record.nbytes // 8)
            for record in (session.devices, session.report)
        ],
        "order": fields_of(session.painter.order),
        "turn": fields_of(session.painter.workers[0].value.tally),
        "layer": fields_of(layer),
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
        "payload": base64.b64encode(zlib.compress(b"".join(parts), 9)).decode(),
    }
    page = Template(read_text(_FOLDER / "page.html")).substitute(
        title=html.escape(title),
        manifest=json.dumps(manifest).replace("<", "\\u003c"),
        machine=read_text(_FOLDER / "machine.js"),
        helper=read_text(_FOLDER / "helper.js"),
        shell="\n".join(read_text(_FOLDER / name) for name in _SCRIPTS),
    )
    with replacing(path) as draft:
        draft.write_text(page, "utf-8", "replace")

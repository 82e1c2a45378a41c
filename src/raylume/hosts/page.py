"""A session as one HTML file: its kernels as WebAssembly, an image of its memory and a shell."""

import base64
import html
import json
import os
import zlib
from pathlib import Path
from string import Template
from typing import Any

from raylume import limits
from raylume.games.controls import KEYS, MUTE, PAD_BUTTONS, PAUSE, POINTER, TOUCHES
from raylume.games.session import Session, overlay, tick
from raylume.games.sound import SAMPLE_RATE
from raylume.output import replacing
from raylume.reading import read_text
from raylume.rendering.painter import draw_frame
from raylume.simd.wasm import STACK_TOP, Program, to_wasm

LARGEST_PAGE_PICTURE = 1920, 1200
_MOST_MEMORY = 2 << 30


def program_of(session: Session) -> Program:
    draw = draw_frame, [session.stage, session.canvas, session.painter.workers[0]]
    return to_wasm(
        {"tick": (tick, [session.play]), "draw": draw, "overlay": (overlay, [session.play])}
    )


def write_page(session: Session, title: str, path: str | os.PathLike[str]) -> None:
    program = program_of(session)
    limits.enforce(program.memory_bytes, _MOST_MEMORY, "bytes of memory in a page")
    sounds = [
        sound.astype("<i2").tobytes() for sound in (session.game.sounds if session.game else ())
    ]
    parts = [program.code, *(data for _, data in program.segments), *sounds]

    def fields_of(record: Any) -> dict[str, int]:
        """Where each field lies, counted in float64."""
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
        "pixels": program.address_of(session.canvas.value.pixels),
        "keys": KEYS,
        "pad": list(PAD_BUTTONS.values()),
        "bits": {"pointer": POINTER, "pause": PAUSE, "mute": MUTE},
        "isGame": session.game is not None,
        "touches": TOUCHES,
        "sampleRate": SAMPLE_RATE,
        "seed": int(session.devices["seed"]) if session.is_seeded else None,
        "payload": base64.b64encode(zlib.compress(b"".join(parts), 9)).decode(),
    }
    folder = Path(__file__).parent
    page = Template(read_text(folder / "page.html")).substitute(
        title=html.escape(title),
        manifest=json.dumps(manifest),
        shell=read_text(folder / "shell.js"),
    )
    with replacing(path) as draft:
        draft.write_text(page, "utf-8", "replace")

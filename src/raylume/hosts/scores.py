"""Best scores: one small text file a game, replaced whole, so a kill cannot lose the old one."""

import hashlib
import os
import re
from pathlib import Path

from raylume.errors import RaylumeError, warn
from raylume.folders import data_folder
from raylume.output import replacing


def _path(title: str) -> Path:
    folder = data_folder()
    if folder is None:
        raise RaylumeError("this user has no home folder; set HOME")
    name = re.sub(r"[^a-z0-9]+", "-", title.lower())[:40]
    return folder / "scores" / f"{name}-{hashlib.sha256(title.encode()).hexdigest()[:8]}.txt"


def best_score(title: str) -> int:
    try:
        return int(_path(title).read_text())
    except (OSError, ValueError, RaylumeError):
        return 0


def keep_score(title: str, score: int) -> None:
    if score <= best_score(title):  # Another window may have done better meanwhile.
        return
    try:
        _path(title).parent.mkdir(parents=True, exist_ok=True)
        with replacing(_path(title)) as draft, draft.open("w") as file:
            print(score, file=file, flush=True)
            os.fsync(file.fileno())
    except (OSError, RaylumeError) as error:
        warn(f"the best score could not be kept: {error}")

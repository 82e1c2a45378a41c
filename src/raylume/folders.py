"""The user's own folders. A user with no home has none, as a shared one would not be private."""

import os
from collections.abc import Callable
from pathlib import Path

import platformdirs


def cache_folder() -> Path | None:
    chosen = os.environ.get("RAYLUME_CACHE")
    return _expanded(lambda: chosen or platformdirs.user_cache_dir("raylume"))


def data_folder() -> Path | None:
    return _expanded(lambda: platformdirs.user_data_dir("raylume"))


def _expanded(find: Callable[[], str]) -> Path | None:
    try:
        return Path(find()).expanduser()
    except RuntimeError:  # There is no HOME, and no entry in the password database.
        return None

"""Machine code on disk, under a key that covers every piece of source that went into it."""

import hashlib
import os
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from numbers import Number
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import llvmlite
import numpy as np
import platformdirs

from raylume.errors import RaylumeError
from raylume.output import replacing
from raylume.simd.language import Function, Vec3

_CHECKSUM_BYTES = 32


def cached(ingredients: object, build: Callable[[], bytes]) -> bytes:
    """What `build` returned for these ingredients before, or else what it returns now."""
    folder = Path(os.environ.get("RAYLUME_CACHE") or platformdirs.user_cache_dir("raylume"))
    if str(folder).startswith("~"):  # No home, and a shared folder could hold a stranger's code.
        return build()
    path = folder / f"{fingerprint(ingredients)}.o"
    with suppress(OSError):
        stored = path.read_bytes()
        checksum, code = stored[:_CHECKSUM_BYTES], stored[_CHECKSUM_BYTES:]
        if hashlib.sha256(code).digest() == checksum:
            return code
    code = build()
    with suppress(OSError, RaylumeError):  # Without a cache we only start slowly.
        folder.mkdir(parents=True, exist_ok=True)
        with replacing(path) as draft:
            draft.write_bytes(hashlib.sha256(code).digest() + code)
    return code


def fingerprint(ingredients: object) -> str:
    """A digest of values and functions, and of all the helpers and constants that those name."""
    digest = hashlib.sha256(_compiler_digest())
    seen: dict[Function, int] = {}

    def add(value: Any, names: tuple[str, ...] = ()) -> None:
        match value:
            case Function() if value in seen:
                add(seen[value])
            case Function(source=FunctionType() as source):
                seen[value] = len(seen)
                code = source.__code__
                add((value.inlined, code, [c.cell_contents for c in source.__closure__ or ()]))
                for name in code.co_names:
                    add(source.__globals__.get(name), code.co_names)
            case CodeType():
                add((value.co_code, value.co_consts, value.co_names, value.co_varnames))
            case ModuleType():
                add([vars(value).get(name) for name in names])
            case type() | FunctionType():
                shape = [getattr(value, name, None) for name in ("_fields", "dtype")]
                add((value.__qualname__, [s for s in shape if isinstance(s, tuple | np.dtype)]))
            case np.ndarray():
                add((value.dtype, value.shape, value.tobytes()))
            case tuple() | list():
                add(len(value))
                for item in value:
                    add(item)
            case Number() | str() | bytes() | np.dtype() | np.generic() | Vec3() | None:
                digest.update(f"{value!r},".encode())

    add(ingredients)
    return digest.hexdigest()[:32]


@cache
def _compiler_digest() -> bytes:
    digest = hashlib.sha256(llvmlite.__version__.encode())
    for path in sorted(Path(__file__).parent.rglob("*.py")):
        digest.update(path.read_bytes())
    return digest.digest()

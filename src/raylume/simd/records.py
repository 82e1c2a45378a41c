"""Records: rows of NumPy structured arrays, whose fields kernels read and write by name."""

import math
from collections import defaultdict
from typing import Annotated, Any, ClassVar, TypeAlias, get_args, get_origin, get_type_hints

import numpy as np

from raylume import checks
from raylume.errors import RaylumeError, located
from raylume.simd.colors import is_for_color, named_color
from raylume.simd.language import Array, Vec3
from raylume.simd.widths import Width

f32: TypeAlias = Annotated[Any, np.float32]
f64: TypeAlias = Annotated[Any, np.float64]
i32: TypeAlias = Annotated[Any, np.int32]
i64: TypeAlias = Annotated[Any, np.int64]
Vec3d: TypeAlias = Annotated[Vec3, (np.float64, (3,))]


_CACHE_LINE = 64
PACKET = "lanes"
"""The only field of a packet's dtype."""
_PLAIN = {
    plain: np.dtype(stored, metadata={"is_plain": True})
    for plain, stored in {int: np.int64, float: np.float64, bool: np.bool_}.items()
}
_plain_parts: dict[int, tuple[np.dtype, Any]] = {}  # by `id`, with the dtype to keep that its own
_classes: dict[np.dtype, dict[tuple[str, str], type["Record"]]] = defaultdict(dict)
"""For a dtype, the newest class of each name that has it."""


class RecordClass(type):
    """Lets the compiler know a record's class when it sees one."""


class Record(metaclass=RecordClass):
    """Declares a structured dtype by annotation.

    A field is an `int`, a `float`, a `bool`, a number of a stated size such as `f32`, a `Vec3`
    (three float32), a `Vec3d`, another record, or an `array`. It may have a default.
    """

    dtype: ClassVar[np.dtype]
    _blank: ClassVar[np.ndarray]

    def __init_subclass__(cls) -> None:
        hints = get_type_hints(cls, include_extras=True)
        hints = {name: hint for name, hint in hints.items() if get_origin(hint) is not ClassVar}
        blanks = {}
        for name, hint in hints.items():
            with located(f"{cls.__name__}.{name}"):
                blanks[name] = _blank_of(hint)
        cls.dtype = np.dtype([(name, dtype) for name, (dtype, _) in blanks.items()], align=True)
        cls._blank = cls.zeros()
        for name, (_, inner) in blanks.items():
            if inner is not None:
                cls._blank[name] = inner
            if hasattr(cls, name) and not hasattr(Record, name):
                what = f"the default of {cls.__name__}.{name}"
                _set_default(cls._blank, name, getattr(cls, name), what)
        _classes[cls.dtype][cls.__module__, cls.__qualname__] = cls

    @classmethod
    def zeros(cls, *shape: int) -> Any:
        """An array of these records; with no shape, a single one. It begins a cache line."""
        size = math.prod(shape) * cls.dtype.itemsize
        memory = np.zeros(size + _CACHE_LINE, np.uint8)
        start = -memory.ctypes.data % _CACHE_LINE
        return memory[start : start + size].view(cls.dtype).reshape(shape)

    @classmethod
    def of(cls, **fields: Any) -> Any:
        """A single record. A field that is not given has its default, or else zero."""
        record = cls.zeros()
        record[...] = cls._blank
        for name, value in fields.items():
            record[name] = _as_numbers(value)
        return record


def array(item: Any, *shape: int) -> Any:
    """The type of a field that holds a fixed number of items: `array(int, 8, 8)`."""
    if not shape:
        raise RaylumeError("an array needs a length, as in `array(int, 8)`")
    return Annotated[
        (Array, item, *[checks.whole(n, "an array's length", 0, 2**31) for n in shape])
    ]


def packet_field(element: Any, width: int, vector: bool = False) -> Any:
    """The dtype of a field that kernels read and write as one packet, or as a Vec3 of them."""
    if isinstance(width, Width) and len(set(width.values)) > 1:
        raise TypeError("records are the same on every target, so a packet field has a fixed width")
    return np.dtype([(PACKET, element, (3, width) if vector else (width,))])


def is_declared(dtype: np.dtype) -> bool:
    """Whether it is that of a subclass of `Record`."""
    return bool(_classes.get(dtype))


def is_plain(dtype: np.dtype) -> bool:
    """Whether it was declared as Python's own `int`, `float` or `bool`."""
    return "is_plain" in (dtype.metadata or ())


def plain_parts(dtype: np.dtype) -> Any:
    """Which of its parts are plain. Dtypes that differ only in this compare as equal."""
    if dtype.names is None:
        return plain_parts(dtype.base) if dtype.shape else is_plain(dtype)
    if id(dtype) not in _plain_parts:
        _plain_parts[id(dtype)] = dtype, tuple(plain_parts(dtype[name]) for name in dtype.names)
    return _plain_parts[id(dtype)][1]


def _blank_of(hint: Any) -> tuple[np.dtype, np.ndarray | None]:
    """A field's dtype, and the value with which each record in the field starts."""
    if get_origin(hint) is Annotated:
        _, element, *shape = get_args(hint)
        dtype, blank = _blank_of(element)
        return np.dtype((dtype, tuple(shape))) if shape else dtype, blank
    if isinstance(hint, RecordClass):
        return hint.dtype, hint._blank  # type: ignore[attr-defined]
    if isinstance(hint, np.dtype):
        return hint, _blank_for(hint)
    if hint is Vec3:
        return np.dtype((np.float32, (3,))), None
    if isinstance(hint, tuple) or (
        isinstance(hint, type) and issubclass(hint, np.number | np.bool_)
    ):
        return np.dtype(hint), None
    if isinstance(hint, type) and hint in _PLAIN:
        return _PLAIN[hint], None
    raise RaylumeError(
        "a field is an int, a float, a bool, a Vec3, a subclass of Record, or an array of those "
        f"such as `array(int, 8)`; not {getattr(hint, '__name__', hint)}"
    )


def _blank_for(dtype: np.dtype) -> np.ndarray | None:
    """The defaults of the class whose dtype this is."""
    classes = list(_classes[dtype].values())
    if len({kind._blank.tobytes() for kind in classes}) > 1:
        names = " and ".join(kind.__name__ for kind in classes)
        raise RaylumeError(f"{names} have one dtype but different defaults. Leave out `.dtype`")
    return classes[0]._blank if classes else None


def _as_numbers(value: Any) -> Any:
    if isinstance(value, Vec3):
        return value.x, value.y, value.z
    return type(value)(map(_as_numbers, value)) if type(value) in (list, tuple) else value


def _set_default(record: np.ndarray, name: str, default: Any, what: str) -> None:
    field = record[name]
    try:
        value = np.asarray(_as_numbers(default))
        if value.dtype.kind == "U" and is_for_color(name):
            value = np.vectorize(named_color)(value)
        loses_fraction = field.dtype.kind in "iub" and value.dtype.kind == "f" and (value % 1).any()
        if value.dtype.kind not in "biufV" or loses_fraction:
            raise TypeError
        field[...] = value if value.dtype.kind == "V" else value.tolist()
    except (TypeError, ValueError, OverflowError):
        raise checks.refusal(what, "a value that the field can hold", default) from None

"""Films on disk, by the output's name."""

import os
from collections.abc import Callable, Iterator
from fractions import Fraction
from pathlib import Path
from typing import Any

import numpy as np

from raylume import limits
from raylume.errors import RaylumeError, extra
from raylume.hosts.film.film import Film
from raylume.output import replacing, writing
from raylume.reading import read_text
from raylume.scenes.picture_files import save_image

Draw = Callable[[list[int]], Iterator[np.ndarray]]
_STAMP = ".raylume-film"
_CODECS = {
    ".mp4": ("libx264", {"crf": "18", "preset": "veryfast"}),
    ".webm": ("libvpx-vp9", {"crf": "28", "b": "0", "deadline": "realtime", "cpu-used": "7"}),
}
_BT_601 = 6
"""What PyAV converts colours by. Unless told, players assume another matrix for large pictures."""


def write_film(film: Film, name: str | os.PathLike[str], draw: Draw) -> None:
    path = Path(name)
    if path.is_dir() or not path.suffix or str(name).endswith(("/", os.sep)):
        _write_folder(film, path, draw)
    elif path.suffix.lower() in (".gif", ".webp"):
        _write_animated_image(film, path, draw)
    elif path.suffix.lower() in _CODECS:
        _write_video(film, path, draw)
    else:
        raise RaylumeError(
            f"{path}: unknown kind of film; end the name with .gif, .webp, .mp4 or .webm, "
            "or name a folder for numbered PNGs"
        )


def _write_folder(film: Film, folder: Path, draw: Draw) -> None:
    stamp, fingerprint = folder / _STAMP, film.fingerprint()
    with writing(folder):
        folder.mkdir(exist_ok=True)
    finished = {path.name for path in folder.glob("frame-*.png")}
    if finished and not (stamp.exists() and read_text(stamp) == fingerprint):
        raise RaylumeError(
            f"{folder} holds frames of another scene, or of other settings; "
            "remove them, or name another folder"
        )
    with replacing(stamp) as draft:
        draft.write_text(fingerprint)
    digits = max(5, len(str(film.count - 1)))
    names = {number: f"frame-{number:0{digits}}.png" for number in range(film.count)}
    numbers = [number for number, name in names.items() if name not in finished]
    for number, picture in zip(numbers, draw(numbers), strict=True):
        save_image(film.image(picture), folder / names[number])


def _write_animated_image(film: Film, path: Path, draw: Draw) -> None:
    width, height = film.settings["size"]
    limits.enforce(
        film.count * width * height, limits.ANIMATED_PIXELS, "pixels in a GIF or WebP (try .mp4)"
    )
    is_gif = path.suffix.lower() == ".gif"
    if not is_gif:
        limits.enforce(max(width, height), limits.WEBP_SIDE, "pixels along a side of a WebP")
    # GIF counts in hundredths of a second, and browsers slow down any frame shorter than two.
    tick, fps = (10, min(film.fps, 50)) if is_gif else (1, film.fps)
    delays = np.diff(np.rint(np.arange(film.count + 1) * 1000 / fps / tick)).astype(int) * tick
    options: Any = {"disposal": 2} if is_gif else {"quality": 90}
    with replacing(path) as draft:
        draft.touch()  # A bad path should fail before the work is done.
        pictures = map(film.image, draw(list(range(film.count))))
        next(pictures).save(
            draft,
            save_all=True,
            append_images=pictures if is_gif else list(pictures),
            duration=delays.tolist() if film.count > 1 else int(delays[0]),
            loop=0,
            **options,
        )


def _write_video(film: Film, path: Path, draw: Draw) -> None:
    av, (codec, options) = extra("av", "video"), _CODECS[path.suffix.lower()]
    width, height = film.settings["size"]
    # The H.264 that every player knows has even sides, so an odd one repeats its last pixels.
    right, below = (width % 2, height % 2) if codec == "libx264" else (0, 0)
    with replacing(path) as draft, draft.open("wb") as file:
        try:
            with av.open(file, "w", path.suffix[1:].lower()) as video:
                rate = Fraction(film.fps).limit_denominator(1001)
                stream = video.add_stream(codec, rate, options)
                encoder = stream.codec_context
                encoder.width, encoder.height = width + right, height + below
                encoder.pix_fmt, encoder.colorspace = "yuv420p", _BT_601
                for picture in draw(list(range(film.count))):
                    if right or below:
                        picture = np.pad(picture, ((0, below), (0, right), (0, 0)), "edge")
                    video.mux(stream.encode(av.VideoFrame.from_ndarray(picture, "rgba")))
                video.mux(stream.encode())
        except av.FFmpegError as error:
            raise RaylumeError(
                f"{path}: cannot encode: {error}. Check the free space, or try a smaller size"
            ) from error

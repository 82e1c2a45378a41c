"""Films on disk, by the output's name."""

import os
from collections.abc import Callable, Iterator
from fractions import Fraction
from pathlib import Path
from typing import IO, Any

import numpy as np

from raylume import checks, limits
from raylume.errors import RaylumeError, extra, warn
from raylume.hosts.film.film import Film
from raylume.output import replacing, spooling, tidy_termination, writing
from raylume.reading import read_text
from raylume.scenes.picture_files import encoded, save_image

Draw = Callable[[list[int]], Iterator[np.ndarray]]
_STAMP = ".raylume-film"
_CODECS = {
    ".mp4": ("libx264", {"crf": "18", "preset": "veryfast"}),
    ".webm": ("libvpx-vp9", {"crf": "28", "b": "0", "deadline": "realtime", "cpu-used": "7"}),
}
_BT_601 = 6
"""What PyAV converts colours by. Unless told, players assume another matrix for large pictures."""
_USUAL_FPS = 60
_FASTEST_FPS = {".gif": 50, ".webp": 90}
"""Browsers show a frame of 10 ms or less for 100 ms, and a GIF counts in tens."""


def playable(
    name: str | os.PathLike[str], fps: float | None, frames: int | None
) -> tuple[float, int | None]:
    """A rate that this kind of film can play at, and the frames that take as long at that rate."""
    fastest = _FASTEST_FPS.get(_kind(name), np.inf)
    frames = None if frames is None else checks.whole(frames, "frames", 1, limits.FRAMES)
    fps = min(_USUAL_FPS, fastest) if fps is None else checks.number(fps, "fps", 0.1, 1000)
    if fps <= fastest:
        return fps, frames
    warn(f"{name}: drawn at {fastest} frames a second, the most that a {_kind(name)} plays")
    return fastest, frames and max(1, round(frames * fastest / fps))


def _kind(name: str | os.PathLike[str]) -> str:
    """The suffix, or nothing for a folder."""
    is_folder = os.path.isdir(name) or str(name).endswith(("/", os.sep))  # noqa: PTH112
    return "" if is_folder else Path(name).suffix.lower()


@tidy_termination()
def write_film(film: Film, name: str | os.PathLike[str], draw: Draw) -> None:
    path, kind = Path(name), _kind(name)
    if not kind:
        _write_folder(film, path, draw)
    elif kind in (".gif", ".webp"):
        _write_animated_image(film, path, draw)
    elif kind in _CODECS:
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
    tick = 10 if is_gif else 1  # in milliseconds
    starts = np.rint(np.arange(film.count + 1) * 1000 / film.fps / tick).astype(int) * tick
    delays = np.diff(starts).tolist()
    options: Any = {"disposal": 2} if is_gif else {"quality": 90}
    with spooling(path) as file:
        pictures = map(film.image, draw(list(range(film.count))))
        content = encoded(
            next(pictures),
            "GIF" if is_gif else "WEBP",
            save_all=True,
            append_images=pictures if is_gif else list(pictures),
            duration=delays if film.count > 1 else delays[0],
            loop=0,
            **options,
        )
        file.write(content)


def _write_video(film: Film, path: Path, draw: Draw) -> None:
    av, (codec, options) = extra("av", "video"), _CODECS[path.suffix.lower()]
    width, height = film.settings["size"]
    # The H.264 that every player knows has even sides, so an odd one repeats its last pixels.
    right, below = (width % 2, height % 2) if codec == "libx264" else (0, 0)
    spool = spooling(path, _copy_with_index_first) if codec == "libx264" else spooling(path)
    try:
        with spool as file, av.open(file, "w", path.suffix[1:].lower()) as video:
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


def _copy_with_index_first(spool: IO[bytes], draft: Path) -> None:
    """So that a browser can play it as it arrives. FFmpeg moves the index only in a named file."""
    av, options = extra("av", "video"), {"movflags": "+faststart"}
    with (
        av.open(spool, "r", "mp4") as source,
        av.open(f"file:{draft}", "w", "mp4", options) as copy,
    ):
        stream = copy.add_stream_from_template(source.streams.video[0])
        for packet in source.demux():
            if packet.size:  # The last is empty.
                packet.stream = stream
                copy.mux(packet)

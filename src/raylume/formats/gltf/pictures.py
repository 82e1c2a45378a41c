"""A glTF file's images, decoded on all cores while the rest of it is read."""

import os
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import unquote

from raylume import limits
from raylume.errors import RaylumeError, warn
from raylume.formats.gltf import schema
from raylume.formats.gltf.buffers import Buffers, inline_data
from raylume.formats.gltf.document import item
from raylume.reading import find_beside, once, read_bytes
from raylume.scenes.textures import Texture, as_texture


@contextmanager
def decoding(
    path: Path, document: schema.Document, buffers: Buffers, textures: Iterable[int]
) -> Iterator[dict[int, Texture]]:
    """Yield a dictionary that, after the block, has each of these textures that could be read."""
    sources = {index: _source(item(document.textures, index, "texture")) for index in textures}
    failures = [f"texture {n} has no PNG, JPEG or WebP" for n, s in sources.items() if s is None]
    contents: dict[int, bytes] = {}
    for source in sorted({source for source in sources.values() if source is not None}):
        image = item(document.images, source, "image")
        try:
            contents[source] = _content(path, image, buffers)
        except RaylumeError as error:
            failures.append(f"image {source}: {error}")

    found: dict[int, Texture] = {}
    decoded: dict[int, Texture] = {}
    with _pool() as pool:
        jobs: dict[bytes, Future[Texture]] = {}
        for content in sorted(set(contents.values()), key=len, reverse=True):
            jobs[content] = pool.submit(as_texture, content, exif=False)
        yield found
        texels = 0
        for job in jobs.values():
            texels += 0 if job.exception() else job.result().width * job.result().height
            limits.enforce(texels, limits.SCENE_TEXELS, "pixels in all textures")
    for source, content in contents.items():
        try:
            decoded[source] = jobs[content].result()
        except RaylumeError as error:
            failures.append(f"image {source}: {error}")
    found |= {index: decoded[source] for index, source in sources.items() if source in decoded}
    for failure in failures:
        warn(f"{path}: drawn without a texture: {failure}")


@contextmanager
def _pool() -> Iterator[ThreadPoolExecutor]:
    pool = ThreadPoolExecutor(os.cpu_count(), "raylume")
    try:
        yield pool
    finally:
        pool.shutdown(cancel_futures=True)


def _source(texture: schema.Texture) -> int | None:
    webp = texture.extensions.webp.source
    return texture.source if webp is None else webp


def _content(path: Path, image: schema.Image, buffers: Buffers) -> bytes:
    if image.buffer_view is not None:
        return bytes(buffers.view(image.buffer_view))
    if image.uri is None:
        raise RaylumeError("it has no data")
    inline = inline_data(image.uri)
    return once(read_bytes, find_beside(path, unquote(image.uri))) if inline is None else inline

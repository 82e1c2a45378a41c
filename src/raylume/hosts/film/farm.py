"""Where a film's frames are drawn: on a thread here, or on a Dask cluster."""

import pickle
import threading
from collections.abc import Generator
from concurrent.futures import CancelledError, ThreadPoolExecutor
from functools import partial
from typing import Any

import numpy as np

from raylume.hosts.film.film import Film
from raylume.rendering.cluster import in_order, on_cluster

_posing = threading.Lock()
Pictures = Generator[np.ndarray, None, None]


def drawn_here(film: Film, numbers: list[int], threads: int | None) -> Pictures:
    film, is_over = pickle.loads(pickle.dumps(film)), False  # The caller's scene stays as it is.

    def stop_if_over(_: float) -> None:
        if is_over:
            raise CancelledError

    with ThreadPoolExecutor(1) as pool:
        try:
            options = {"threads": threads, "progress": stop_if_over}
            yield from in_order(lambda n: pool.submit(film.picture, n, **options), numbers, 2)
        finally:
            is_over = True


def _draw_on_worker(film: Film, number: int, threads: int | None) -> np.ndarray:
    with _posing:  # A worker's threads share the film, and one frame already uses every core.
        return film.picture(number, threads=threads)


def drawn_on_cluster(film: Film, numbers: list[int], threads: int | None, client: Any) -> Pictures:
    return on_cluster(partial(_draw_on_worker, film, threads=threads), numbers, client)

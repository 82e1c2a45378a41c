"""Where a film's frames are drawn: on a thread here, or on a Dask cluster."""

import pickle
import threading
import warnings
from collections import deque
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import ExitStack
from typing import Any

import numpy as np

from raylume.errors import RaylumeError, extra
from raylume.hosts.film.film import Film

_PATIENCE = 5
"""Seconds to wait for a scheduler, and then for its first worker."""
_posing = threading.Lock()
Pictures = Generator[np.ndarray, None, None]


def _in_order(submit: Callable[[int], Any], numbers: list[int], ahead: int) -> Iterator[Any]:
    """Only so many frames are under way at once, which keeps memory flat."""
    waiting = deque(map(submit, numbers[:ahead]))
    for following in range(ahead, ahead + len(numbers)):
        picture = waiting.popleft().result()
        waiting.extend(map(submit, numbers[following : following + 1]))
        yield picture


def drawn_here(film: Film, numbers: list[int], threads: int | None) -> Pictures:
    film, is_over = pickle.loads(pickle.dumps(film)), False  # The caller's scene stays as it is.

    def stop_if_over(_: float) -> None:
        if is_over:
            raise CancelledError

    with ThreadPoolExecutor(1) as pool:
        try:
            options = {"threads": threads, "progress": stop_if_over}
            yield from _in_order(lambda n: pool.submit(film.picture, n, **options), numbers, 2)
        finally:
            is_over = True


def _draw_on_worker(film: Film, number: int, threads: int | None) -> np.ndarray:
    with _posing:  # A worker's threads share the film, and one frame already uses every core.
        return film.picture(number, threads=threads)


def drawn_on_cluster(film: Film, numbers: list[int], threads: int | None, client: Any) -> Pictures:
    distributed = extra("distributed", "cluster")
    with ExitStack() as stack:
        try:
            if isinstance(client, str):
                distributed.comm.resolve_address(client)  # A client with a bad one is slow to die.
                client = distributed.Client(client, timeout=_PATIENCE, set_as_default=False)
                stack.enter_context(client)
            client.wait_for_workers(1, timeout=_PATIENCE)
        except (OSError, ValueError) as error:
            raise RaylumeError(
                f"no cluster to draw on: {error}. Start one with `dask scheduler` and "
                "`dask worker ADDRESS`, and give an address such as tcp://HOST:8786"
            ) from error
        # As a task, unlike scattered data, the film outlives any worker that holds it.
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            shared = client.submit(pickle.loads, pickle.dumps(film), pure=False)
        try:
            yield from _in_order(
                lambda number: client.submit(_draw_on_worker, shared, number, threads, pure=False),
                numbers,
                4 * len(client.nthreads()),
            )
        except (distributed.KilledWorker, CancelledError) as error:
            raise RaylumeError(f"the cluster could not finish the film: {error}") from error

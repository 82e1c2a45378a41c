"""Sharing work among the workers of a Dask cluster."""

import pickle
import warnings
from collections import deque
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager
from typing import Any

from raylume.errors import RaylumeError, extra

_PATIENCE = 5
"""Seconds to wait for a scheduler, and then for its first worker."""


def in_order(submit: Callable[[int], Any], numbers: list[int], ahead: int) -> Iterator[Any]:
    """Only so many tasks are under way at once, which keeps memory flat."""
    waiting = deque(map(submit, numbers[:ahead]))
    for following in range(ahead, ahead + len(numbers)):
        result = waiting.popleft().result()
        waiting.extend(map(submit, numbers[following : following + 1]))
        yield result


def _call(work: Callable[[int], Any], number: int) -> Any:
    return work(number)


@contextmanager
def connected(client: Any) -> Iterator[Any]:
    """A client that has a worker. An address is connected to for as long as the block lasts."""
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
        yield client


def on_cluster(
    work: Callable[[int], Any], numbers: list[int], client: Any
) -> Generator[Any, None, None]:
    """`work(number)` for each number in turn. `client` may be a scheduler's address."""
    distributed = extra("distributed", "cluster")
    with connected(client) as client:
        # As a task, unlike scattered data, the scene outlives any worker that holds it.
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            shared = client.submit(pickle.loads, pickle.dumps(work), pure=False)
        try:
            yield from in_order(
                lambda number: client.submit(_call, shared, number, pure=False),
                numbers,
                4 * len(client.nthreads()),
            )
        except (distributed.KilledWorker, CancelledError) as error:
            raise RaylumeError(f"the cluster could not finish: {error}") from error

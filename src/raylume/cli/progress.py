"""A progress bar that appears only if the work turns out to be long, and a preview window."""

import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

_PATIENCE = 0.5


@contextmanager
def watching(label: str, preview_size: tuple[int, int] | None) -> Iterator[Callable[..., None]]:
    """Yields a function that takes the fraction done and, for a preview, the picture so far."""
    bar: Any = None
    began = None

    def report(done: float, rgba: Any = None) -> None:
        nonlocal bar, began
        if preview_size and rgba is not None:
            show(rgba)
        began = began or time.monotonic()
        if bar is None and time.monotonic() - began > _PATIENCE:
            from rich.console import Console
            from rich.progress import Progress

            bar = stack.enter_context(Progress(console=Console(stderr=True)))
            bar.add_task(label, total=1)
            stack.push(lambda failed, *_: None if failed else report(1))
        if bar is not None:
            bar.update(bar.task_ids[0], completed=done)

    with ExitStack() as stack:
        if preview_size:
            from raylume.hosts.window import preview

            show = stack.enter_context(preview(preview_size))
        yield report

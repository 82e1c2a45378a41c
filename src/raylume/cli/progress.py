"""A progress bar that appears only if the work turns out to be long."""

import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

_PATIENCE = 0.5


@contextmanager
def progress_bar(label: str) -> Iterator[Callable[[float], None]]:
    """Yields a function that takes the fraction done."""
    bar: Any = None
    began = None

    def report(done: float) -> None:
        nonlocal bar, began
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
        yield report

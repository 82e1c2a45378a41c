"""`make_dataset`."""

import warnings
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from raylume.errors import warn
from raylume.hosts.dataset import folder as folders
from raylume.hosts.dataset.naming import folders_for
from raylume.hosts.dataset.views import Drawn, Views
from raylume.hosts.dataset.workers import Tell, Workers, cause_of
from raylume.output import tidy_termination, writing
from raylume.reading import FileState, noting_reads
from raylume.rendering.cluster import connected, in_order, on_cluster
from raylume.rendering.threads import thread_count

_REPORT_SECONDS = 0.2


@dataclass
class Outcome:
    drawn: int = 0
    kept: int = 0  # from an earlier run
    failures: dict[str, str] = field(default_factory=dict)  # the cause, by model


class _Job(NamedTuple):
    model: str
    folder: Path
    options: str
    prepare: Callable[[str], Views]


class _Loaded(NamedTuple):
    views: Views
    inputs: dict[Path, FileState]


@tidy_termination()
def make_dataset(
    models: list[str],
    output: Path,
    prepare: Callable[[str], Views],
    options: str,
    threads: int | None,
    client: Any,
    progress: Callable[[float], object],
) -> Outcome:
    """`prepare` loads a model, in another process. `options` stands for all else that it uses."""
    cores, outcome = thread_count(threads), Outcome()
    with ExitStack() as stack:
        client = None if client is None else stack.enter_context(connected(client))
        with writing(output):
            output.mkdir(parents=True, exist_ok=True)
            jobs = [_Job(*named, options, prepare) for named in folders_for(models, output)]
        lanes = max(cores, len(client.nthreads()) if client else 0)
        pool = stack.enter_context(ThreadPoolExecutor(lanes))
        workers = stack.enter_context(closing(Workers(cores)))
        left: dict[str, float] = {}  # of each model that is under way

        def make(job: _Job) -> bool:
            if folders.is_finished(job.folder, options):
                return False
            listen = partial(_listen, left, job.model)
            if client is None:
                share = max(1, cores // (len(jobs) - outcome.kept))
                workers.call(partial(_make_here, job, share), listen)
            else:
                loaded = workers.call(partial(_load, job), listen)
                work = partial(loaded.views.draw, threads=threads or 1)
                numbers = list(range(len(loaded.views.cameras)))
                _write(job, loaded, on_cluster(work, numbers, client), listen)
            return True

        waiting, running = iter(jobs), dict[Future[bool], _Job]()
        while True:
            running |= {pool.submit(make, j): j for j in islice(waiting, 2 * lanes - len(running))}
            if not running:
                break
            for future in wait(running, _REPORT_SECONDS, FIRST_COMPLETED).done:
                job = running.pop(future)
                left.pop(job.model, None)
                _count(outcome, job, future)
            done = outcome.drawn + outcome.kept + len(outcome.failures)
            progress((done + sum(1 - share for share in list(left.values()))) / len(jobs))

    # If no model came out, the options may be mistyped, which must not cost the earlier results.
    for job in (job for job in jobs if job.model in outcome.failures):
        if outcome.drawn or outcome.kept or folders.have_inputs_changed(job.folder):
            folders.discard(job.folder)
    return outcome


def _count(outcome: Outcome, job: _Job, future: Future[bool]) -> None:
    if (error := future.exception()) is not None:
        outcome.failures[job.model] = cause_of(error)
    elif future.result():
        outcome.drawn += 1
    else:
        outcome.kept += 1


def _listen(left: dict[str, float], model: str, news: float | str) -> None:
    """News is the fraction that is done, or a warning."""
    if isinstance(news, str):
        warn(news if model in news else f"{model}: {news}")
    else:
        left[model] = 1 - news


def _load(job: _Job, tell: Tell) -> _Loaded:
    with noting_reads() as inputs, warnings.catch_warnings(record=True) as caught:
        views = job.prepare(job.model)
    for warning in caught:
        tell(str(warning.message))
    return _Loaded(views, inputs)


def _make_here(job: _Job, threads: int, tell: Tell) -> None:
    """Where there are threads to spare, each takes a view, so that compressing is shared too."""
    loaded = _load(job, tell)
    numbers = list(range(len(loaded.views.cameras)))
    lanes = min(threads, len(numbers))
    draw = partial(loaded.views.draw, threads=threads // lanes)
    if lanes == 1:
        return _write(job, loaded, map(draw, numbers), tell)
    with ThreadPoolExecutor(lanes) as pool:
        _write(job, loaded, in_order(partial(pool.submit, draw), numbers, 2 * lanes), tell)


def _write(job: _Job, loaded: _Loaded, drawn: Iterable[Drawn], tell: Tell) -> None:
    def told() -> Iterator[Drawn]:
        for done, view in enumerate(drawn, 1):
            yield view
            tell(done / len(loaded.views.cameras))

    files = loaded.views.files(folders.source_name(job.model, job.folder.parent), told())
    folders.fill(job.folder, job.model, job.options, loaded.inputs, files)

"""Jobs run one at a time, each in a process that a deletion can stop and a crash can't spread from.

A job is stored until it is done, so the next start takes it up again, from its cache.
"""

import multiprocessing
import secrets
import shutil
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import replace
from multiprocessing.process import BaseProcess

import psutil

from aesfeat import AesfeatError, Context, Model, Recipe, Workspace, load_model
from aesfeat.server.desk.documents import Card, Job, JobKind, Outcome, Picks
from aesfeat.server.desk.forms import LABELS, without_path
from aesfeat.server.desk.progress import Bar
from aesfeat.server.desk.store import Folder, Missing
from aesfeat.server.running import belong_to_server

NOT_DOWNLOADED = (
    "aesfeat could not download its language models (600 MB), which it does once. Check that this "
    "computer is online and that its disk has room. A school’s network may block huggingface.co."
)
DIED = "The work stopped unexpectedly, most often for lack of memory. Close other programs."


class Jobs:
    def __init__(self, recipe: Recipe, workspace: Workspace) -> None:
        self._given = recipe, workspace
        self._queue, self._lock = ThreadPoolExecutor(1), threading.Lock()
        self._running: dict[Folder, BaseProcess] = {}
        self._is_closed = False

    def start(self, folder: Folder, kind: JobKind) -> None:
        """A second click, or a second tab, joins the job that is under way."""
        with self._lock:
            if (job := folder.find(Job)) is None or job.error:
                folder.put(Job(kind=kind))
                self.queue(folder)

    def queue(self, folder: Folder) -> None:
        self._queue.submit(self._run, folder)

    def resume(self, folder: Folder) -> None:
        if (job := folder.find(Job)) and not job.error:
            folder.put(Job(kind=job.kind, is_resumed=True))
            self.queue(folder)

    @contextmanager
    def changing(self, folder: Folder) -> Iterator[None]:
        """The folder's job is stopped, so that it keeps nothing stale, and then starts afresh."""
        with self._lock:
            self._stop(folder)
            try:
                with folder.together():
                    yield
                    if (job := folder.find(Job)) is None or job.error:
                        is_begun = folder.find(Picks) or folder.find(Outcome)
                        folder.put(Job(kind="catch-up" if is_begun else "pick"))
            finally:
                if (job := folder.find(Job)) and not job.error:
                    folder.put(Job(kind=job.kind))
                    self.queue(folder)

    def give_up(self, folder: Folder) -> None:
        """A failed job would hide the earlier scores."""
        with self._lock:
            if (job := folder.find(Job)) and job.error:
                folder.put(drop=Job)

    def delete(self, folder: Folder) -> None:
        with self._lock:
            self._stop(folder)
            folder.delete()

    def close(self) -> None:
        with self._lock:
            self._is_closed = True
            for folder in list(self._running):
                self._stop(folder)

    def _stop(self, folder: Folder) -> None:
        if process := self._running.pop(folder, None):
            with suppress(psutil.NoSuchProcess):
                # Its workers would go on writing to the cache.
                for one in (own := psutil.Process(process.pid), *own.children(recursive=True)):
                    with suppress(psutil.NoSuchProcess):
                        one.kill()
            process.join()

    def _run(self, folder: Folder) -> None:
        with suppress(Missing):
            with self._lock:
                if self._is_closed or (job := folder.find(Job)) is None or job.error:
                    return
                folder.put(job.model_copy(update={"stage": "Starting", "share": 0}))
                spawn = multiprocessing.get_context("spawn")
                process = spawn.Process(target=_work, args=(folder, *self._given))
                process.start()
                self._running[folder] = process
            process.join()
            with self._lock:
                if self._running.pop(folder, None) and process.exitcode:
                    folder.put(Job(kind=folder.get(Job).kind, error=DIED))


def _work(folder: Folder, recipe: Recipe, workspace: Workspace) -> None:
    belong_to_server()
    job = folder.get(Job)
    bar = Bar(folder, job)
    workspace = replace(workspace, cache_dir=folder.path / "cache")
    try:
        with Context(bar.hear, bar.advance, options=LABELS):
            if job.kind == "pick":
                _pick(folder, recipe, workspace)
            elif job.kind == "catch-up":
                folder.put(*_caught_up(folder, recipe, workspace), drop=Job)
            else:
                _score(folder, recipe, workspace, folder.borrowed if job.kind == "reuse" else None)
    except (AesfeatError, OSError) as error:
        is_unfetched = bar.is_downloading and "download" in str(error)
        cause = NOT_DOWNLOADED if is_unfetched else without_path(error, folder.path)
        folder.put(Job(kind=job.kind, error=cause))


def _pick(folder: Folder, recipe: Recipe, workspace: Workspace) -> None:
    earlier = (folder.find(Picks) or Picks()).ids
    picks = Picks.of(folder.classroom().pick(recipe, workspace, earlier=earlier))
    folder.put(picks, *_caught_up(folder, recipe, workspace), drop=Job)


def _caught_up(folder: Folder, recipe: Recipe, workspace: Workspace) -> list[Outcome]:
    """Late essays and new drafts are scored by the model that scored the others."""
    classroom, outcome = folder.classroom(), folder.find(Outcome)
    if not outcome or {one.id for one in outcome.feedback}.issuperset(classroom.essays.ids):
        return []
    place = (
        folder.borrowed.path if outcome.borrowed and folder.borrowed else folder.path / outcome.run
    )
    model = load_model(place / "model", plugins=recipe.plugins, workspace=workspace)
    with folder.scratch() as scratch:
        later = classroom.score(scratch / "run", model, workspace)
    scoring = outcome.scoring(folder.classroom(with_removed=True)).with_late(later)
    return [Outcome.of(dict(outcome) | vars(scoring))]


def _score(folder: Folder, recipe: Recipe, workspace: Workspace, borrowed: Folder | None) -> None:
    classroom, run = folder.classroom(), folder.path / f"run-{secrets.token_hex(8)}"
    using: Recipe | Model = recipe
    if borrowed:
        using = load_model(borrowed.path / "model", plugins=recipe.plugins, workspace=workspace)
    scoring = classroom.score(run, using, workspace)
    card = borrowed.get(Card) if borrowed else None
    origin = {"run": run.name, "ratings": classroom.ratings, "borrowed": card}
    folder.put(Outcome.of(vars(scoring) | origin), drop=Job)
    for earlier in set(folder.path.glob("run-*")) - {run}:
        shutil.rmtree(earlier)

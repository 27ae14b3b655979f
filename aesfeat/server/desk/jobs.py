"""Jobs run one at a time, each in a process that a deletion can stop and a crash can't spread from.

A job is stored until it is done, so the next start takes it up again, from its cache.
"""

import multiprocessing
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from multiprocessing.process import BaseProcess

import psutil

from aesfeat.server.desk.documents import Job, JobKind, Outcome, Picks
from aesfeat.server.desk.store import Folder, Missing
from aesfeat.server.desk.work import work
from aesfeat.server.running import belong_to_server
from aesfeat.workflows import Advice, Marker

DIED = "The work stopped unexpectedly, most often for lack of memory. Close other programs."


class Jobs:
    def __init__(self, marker: Marker) -> None:
        self.marker = marker
        self._queue, self._lock = ThreadPoolExecutor(1), threading.Lock()
        self._running: dict[Folder, BaseProcess] = {}
        self._is_closed = False

    def advice(self, folder: Folder) -> Advice:
        picks = folder.find(Picks) or Picks()
        return self.marker.advice(folder.classroom(), picks.strays, picks.carried)

    def start(self, folder: Folder, kind: JobKind) -> None:
        """A second click, or a second tab, joins the job that is under way."""
        with self._lock:
            # Every other kind does the work of catching up too.
            if (job := folder.find(Job)) is None or job.error or job.kind == "catch-up" != kind:
                self._stop(folder)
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
                process = spawn.Process(target=_work_for_server, args=(folder, self.marker))
                process.start()
                self._running[folder] = process
            process.join()
            with self._lock:
                if self._running.pop(folder, None) and process.exitcode:
                    folder.put(Job(kind=folder.get(Job).kind, error=DIED))


def _work_for_server(folder: Folder, marker: Marker) -> None:
    belong_to_server()
    work(folder, marker)

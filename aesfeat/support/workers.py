"""Run tasks in this process, in local processes or on a Dask cluster, with the same results."""

import multiprocessing
import os
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import cache, lru_cache, partial
from typing import Any, TypeVar

from aesfeat.support.context import Context, Tally, current, progress
from aesfeat.support.messages import AesfeatError, notice
from aesfeat.support.workspace import Workspace

Work = TypeVar("Work")
Result = TypeVar("Result")
Outcome = tuple[Any, list[str], Tally]

# Below this many essays, starting processes takes longer than the work.
ESSAYS_WORTH_PROCESSES = 600
MOST_WORKER_GROWTH = 1_500_000_000

ONE_THREAD_AT_A_TIME = threading.RLock()
"""Held while an encoder loads or reads, and while a featurizer measures or a scorer predicts.

Loading changes PyTorch's default type, reading hooks into shared layers, and plugins keep state.
"""

_blas_limit, _blas_lock, _blas_users = ExitStack(), threading.Lock(), list[None]()


def run_tasks(
    function: Callable[[Work], Result],
    tasks: Sequence[Work],
    workspace: Workspace,
    description: str,
    essays: Sequence[int],
) -> Iterator[Result]:
    """Yield each task's result, in order. `essays` says how many essays each task handles."""
    if not tasks:
        return
    run = current()
    remote = partial(_run_in_worker, function, Context(None, options=run.options, id=run.id))
    results: Iterable[Result]
    if run.is_worker:
        results = map(function, tasks)
    elif workspace.scheduler:
        from aesfeat.support.cluster import run_on_cluster

        results = map(_merge, run_on_cluster(remote, tasks, workspace))
    elif len(tasks) > 1 and sum(essays) >= ESSAYS_WORTH_PROCESSES and workspace.processes > 1:
        results = map(_merge, _run_in_processes(remote, tasks, workspace.processes))
    else:
        results = map(function, tasks)
    with progress(description, sum(essays)) as advance:
        for result, count in zip(results, essays, strict=True):
            advance(count)
            yield result


def stop_processes() -> None:
    """Free the memory of idle local workers. The next tasks start new ones."""
    if multiprocessing.active_children() and not current().is_worker:
        from joblib.externals.loky import get_reusable_executor

        get_reusable_executor(reuse=True).shutdown()


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """After each product, NumPy's idle threads spin on the cores that the encoder needs."""
    with _blas_lock:
        if not _blas_users:
            _blas_limit.enter_context(_thread_pools().limit(limits=1, user_api="blas"))
        _blas_users.append(None)
    try:
        yield
    finally:
        with _blas_lock:
            _blas_users.pop()
            if not _blas_users:  # The limit is the whole process's, so the last thread lifts it.
                _blas_limit.close()


@cache
def _thread_pools() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


def _run_in_worker(function: Callable[[Work], Result], run: Context, task: Work) -> Outcome:
    with replace(run, is_worker=True, notices=[], work=Tally(), memory=_memory(run.id)) as context:
        return function(task), context.notices, context.work


@lru_cache(1)
def _memory(run: str) -> dict[str, Any]:
    """A worker's tasks of one run share their analyses."""
    return {}


def _merge(outcome: Outcome) -> Any:
    result, notices, work = outcome
    for message in notices:
        notice(message)
    current().work.update(work)
    return result


def _run_in_processes(
    function: Callable[[Work], Outcome], tasks: Sequence[Work], processes: int
) -> Iterator[Outcome]:
    from concurrent.futures.process import BrokenProcessPool

    from joblib import Parallel, delayed, parallel_config

    with parallel_config("loky", inner_max_num_threads=1):
        pool = Parallel(processes, return_as="generator", max_nbytes=None, batch_size=1)
    try:
        yield from pool(delayed(_run_as_child)(function, task, os.getpid()) for task in tasks)
    except BrokenProcessPool as error:
        raise AesfeatError(
            "A worker process died, most often for lack of memory. Run again with a lower --jobs; "
            "finished work is in the cache."
        ) from error


def _run_as_child(function: Callable[[Work], Outcome], task: Work, parent: int) -> Outcome:
    if os.getpid() != parent:
        _set_up_child(parent)
    return function(task)


@cache
def _set_up_child(parent: int) -> None:
    import psutil
    from joblib.externals.loky import process_executor

    os.environ["TOKENIZERS_PARALLELISM"] = "false"
    # loky restarts a worker that grows by 300 MB, which loading spaCy or the encoder does.
    process_executor._MAX_MEMORY_LEAK_SIZE = MOST_WORKER_GROWTH

    def watch() -> None:
        # A killed run must not leave its workers holding memory and the terminal.
        # On Windows a process keeps its dead parent's number.
        while os.getppid() == parent and psutil.pid_exists(parent):
            time.sleep(0.5)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()

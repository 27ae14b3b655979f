"""Run tasks in this process, in local processes or on a Dask cluster, with the same results."""

import multiprocessing
import os
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import cache, lru_cache, partial
from itertools import cycle
from pathlib import Path
from typing import Any, TypeVar

from aesfeat.support import VERSION
from aesfeat.support.context import Context, Tally, current, progress
from aesfeat.support.files import probe_file
from aesfeat.support.messages import AesfeatError, notice, option
from aesfeat.support.workspace import HARDWARE, Workspace, may_be_gpu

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

_blas_limit = ExitStack()
_blas_lock = threading.Lock()
_blas_users: list[None] = []

CONNECT_SECONDS = 20
WORKER_WAIT_SECONDS = 120
QUEUED_FOR_EACH_THREAD = 3

_clients: dict[tuple[str, Path], Any] = {}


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
    is_much = len(tasks) > 1 and sum(essays) >= ESSAYS_WORTH_PROCESSES
    if workspace.scheduler and not run.is_worker:
        results = map(_merge, run_on_cluster(remote, tasks, workspace))
    elif is_much and not run.is_worker and workspace.processes > 1:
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


def share_cores(workers: int) -> None:
    """In one of several worker processes, each of which would start a thread for every core."""
    from joblib import cpu_count

    threads = max(1, cpu_count(only_physical_cores=True) // workers)
    if "OMP_NUM_THREADS" not in os.environ:
        os.environ["OMP_NUM_THREADS"] = str(threads)  # For the libraries that have yet to load.
        _thread_pools().limit(limits=threads)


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
    run = partial(_run_as_child, function, os.getpid(), dict(HARDWARE))
    try:
        yield from pool(map(delayed(run), tasks))
    except BrokenProcessPool as error:
        raise AesfeatError(
            "A worker process died, most often for lack of memory. Finished work is in the cache.",
            f"Run again with a lower {option('jobs')}.",
        ) from error


def _run_as_child(
    function: Callable[[Work], Outcome], parent: int, hardware: dict[Any, Any], task: Work
) -> Outcome:
    if os.getpid() != parent:
        HARDWARE.update(hardware)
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


def run_on_cluster(
    function: Callable[[Any], Any], tasks: Sequence[Any], workspace: Workspace
) -> Iterator[Any]:
    """Yield results in order. Dask gives the tasks of a worker that dies to another."""
    client = _connect(str(workspace.scheduler), workspace.cache)
    import cloudpickle
    import dask
    from distributed import KilledWorker
    from distributed.client import ClosedClientError

    feeders = _gpu_feeders(client, workspace.device) if workspace.jobs == 1 else []
    # A feeder has one task at a time, since idle workers would take any that waited for it.
    ahead = len(feeders) or QUEUED_FOR_EACH_THREAD * max(1, sum(client.nthreads().values()))
    places = [{"workers": [feeder], "allow_other_workers": True} for feeder in feeders]
    running: deque[Any] = deque()
    try:
        for task, place in zip(tasks, cycle(places or [{}])):
            # As bytes, so that Dask does not search a corpus for tasks of its own.
            call = cloudpickle.dumps(partial(function, task))
            with dask.config.set({"distributed.admin.large-graph-warning-threshold": "2GB"}):
                running.append(client.submit(_call, call, pure=False, **place))
            if len(running) >= ahead:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
    except KilledWorker as error:
        raise AesfeatError(
            "One task killed several Dask workers in turn, most often for lack of memory. "
            "Give the workers a higher --memory-limit; finished work is in the cache."
        ) from error
    except (CancelledError, ClosedClientError) as error:
        raise AesfeatError(
            f"The Dask scheduler at {workspace.scheduler} went away. "
            "Start it and run again; finished work is in the cache."
        ) from error
    finally:
        if running and client.status == "running":
            client.cancel(list(running))


def _gpu_feeders(client: Any, device: str) -> list[str]:
    """One worker for each GPU, the same every time, so that only one holds the encoder there."""
    from distributed.comm import get_address_host

    seen = sorted(client.run(_visible_gpus, device, on_error="ignore").items())
    feeders = {(get_address_host(worker), gpus): worker for worker, gpus in seen if gpus}
    return list(feeders.values())


def _visible_gpus(device: str) -> str:
    return os.environ.get("CUDA_VISIBLE_DEVICES", "all") if may_be_gpu(device) else ""


def _call(call: bytes) -> Any:
    import cloudpickle

    return cloudpickle.loads(call)()


def _connect(address: str, cache_folder: Path) -> Any:
    """One client serves all of a process's runs, for as long as its scheduler lives."""
    if (client := _clients.get((address, cache_folder))) and client.status == "running":
        return client
    try:
        from distributed import Client
    except ImportError as error:
        raise AesfeatError(
            f"{option('scheduler')} needs Dask. Install the extra [dask]."
        ) from error
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        client.wait_for_workers(1, timeout=WORKER_WAIT_SECONDS)
    except (OSError, ValueError) as error:
        raise AesfeatError(
            f"No Dask scheduler with a worker answers at {address}: {error}. "
            "Start one with `dask scheduler` and `dask worker`.",
            f"Or leave {option('scheduler')} out.",
        ) from error
    try:
        _check_workers(client, cache_folder)
    except AesfeatError:
        client.close()
        raise
    _clients[address, cache_folder] = client
    return client


def _check_workers(client: Any, cache_folder: Path) -> None:
    def look(probe: str) -> tuple[str | None, bool]:
        import os
        from importlib.metadata import distributions

        found = next(iter(distributions(name="aesfeat")), None)
        return found.version if found else None, os.access(probe, os.R_OK)

    with probe_file(cache_folder) as probe:
        answers = client.run(look, str(probe))
    threads = client.nthreads()
    for worker, (version, sees_cache) in answers.items():
        if version != VERSION:
            raise AesfeatError(f"The Dask worker {worker} lacks aesfeat {VERSION}. Install it.")
        if not sees_cache:
            raise AesfeatError(
                f"The Dask worker {worker} does not see the cache {cache_folder}.",
                f"Give {option('cache_dir')} a folder that every worker has at the same path.",
                "Run the workers as the user who runs aesfeat.",
            )
        if threads.get(worker, 1) > 1:
            raise AesfeatError(
                f"The Dask worker {worker} has several threads, and LIBSVM and PyTorch's seeds "
                "belong to a whole process. Start workers with --nthreads 1 and more --nworkers."
            )

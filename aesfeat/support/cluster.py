"""Running tasks on a Dask cluster."""

import os
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from functools import partial
from itertools import cycle
from pathlib import Path
from typing import Any

from aesfeat.support import VERSION
from aesfeat.support.devices import may_be_gpu
from aesfeat.support.files import probe_file
from aesfeat.support.messages import AesfeatError
from aesfeat.support.workspace import Workspace

CONNECT_SECONDS = 20
WORKER_WAIT_SECONDS = 120
QUEUED_FOR_EACH_THREAD = 3

_clients: dict[tuple[str, Path], Any] = {}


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
        raise AesfeatError("--scheduler needs Dask. Install the extra [dask].") from error
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        client.wait_for_workers(1, timeout=WORKER_WAIT_SECONDS)
    except (OSError, ValueError) as error:
        raise AesfeatError(
            f"No Dask scheduler with a worker answers at {address}: {error}. "
            "Start one with `dask scheduler` and `dask worker`, or leave --scheduler out."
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
                f"The Dask worker {worker} does not see the cache {cache_folder}. "
                "Give --cache-dir a folder that every worker has at the same path, and run the "
                "workers as the user who runs this command."
            )
        if threads.get(worker, 1) > 1:
            raise AesfeatError(
                f"The Dask worker {worker} has several threads, and LIBSVM and PyTorch's seeds "
                "belong to a whole process. Start workers with --nthreads 1 and more --nworkers."
            )

"""The Dask side of `blocks`: strips of whole rows, tasks over them, and waiting for a result."""

import operator
import pickle
import warnings
from collections.abc import Callable, Iterator
from typing import Any

import cloudpickle
import dask
import dask.array as da
import numpy as np
from dask.base import get_scheduler
from dask.callbacks import Callback
from dask.utils import parse_bytes

from rmtlearn._core.reporting.messages import progress
from rmtlearn._core.reporting.pulse import PULSE_SECONDS, Pulse
from rmtlearn._core.reporting.summary import count_of
from rmtlearn._core.typing import Array, Matrix

_UNFINISHED_STATES = ("waiting", "no-worker", "queued", "processing")


def reduce_strips(
    summarize: Callable[..., Any], merge: Callable[..., Any], X: Matrix, *aligned: Array, least: int
) -> Any:
    """Summarize every strip, and merge in row order. Thin chunks are joined up to `least` rows."""
    tasks = list(_tasks(summarize, _strips(X, least=least), aligned))
    # In pairs, so that about log₂(strips) partial results wait at once: each may be p × p.
    while len(tasks) > 1:
        merged = list(map(dask.delayed(merge), tasks[::2], tasks[1::2]))
        tasks = merged + tasks[2 * len(merged) :]
    return compute(tasks[0])


def map_strips(function: Callable[..., Array], X: Matrix, *aligned: Array) -> Matrix:
    """Stack the results for every strip, and compute none of them."""
    probe = function(*(np.ones((1, *array.shape[1:]), array.dtype) for array in (X, *aligned)))
    X, empty = _strips(X, width=probe.size), probe[:0]
    # A chunk of unknown size may turn out to have no rows.
    tasks = _tasks(lambda *strips: function(*strips) if strips[0].shape[0] else empty, X, aligned)
    shapes = ((height, *probe.shape[1:]) for height in X.chunks[0])
    return da.concatenate(
        [da.from_delayed(*part, meta=empty) for part in zip(tasks, shapes, strict=True)]
    )


def compute(job: Any) -> Any:
    """Compute on the current scheduler, and say how much is left if that takes long."""
    client = getattr(get_scheduler(), "__self__", None)
    if hasattr(client, "run_on_scheduler"):
        return _compute_on_cluster(client, job)
    pulse = Pulse()

    def after_task(_key: Any, _result: Any, _graph: Any, state: Any, _worker: Any) -> None:
        pulse(f"{count_of(len(state['waiting']) + len(state['ready']), 'task')} left in this pass")

    with Callback(posttask=after_task):
        return job.compute()


def _compute_on_cluster(client: Any, job: Any) -> Any:
    from distributed import CancelledError, KilledWorker

    with warnings.catch_warnings():
        # Dask advises scattering instead, but what was scattered is lost with its worker.
        warnings.filterwarnings("ignore", "Sending large graph")
        future = client.compute(job)
    try:
        while not _finishes_soon(future):
            tasks, workers = client.run_on_scheduler(_backlog)
            progress(f"{count_of(tasks, 'task')} left for {count_of(workers, 'worker')}")
        return future.result()
    except KilledWorker as error:
        raise MemoryError(
            "One task ended every worker that tried it, most likely for lack of memory. Use "
            "smaller chunks, or give each worker more memory."
        ) from error
    except CancelledError as error:
        raise ConnectionError("The Dask cluster was lost, or it cancelled the work.") from error
    finally:
        # Stops an interrupted pass. It also clears a finished one before the next arrives, which
        # may fuse the same tasks in another way; a scheduler that holds both can fail.
        if client.status == "running":
            client.cancel(future)


def _finishes_soon(future: Any) -> bool:
    try:
        future.exception(timeout=PULSE_SECONDS)
    except TimeoutError:
        return False
    return True


def _backlog(dask_scheduler: Any) -> tuple[int, int]:
    groups = dask_scheduler.task_groups.values()
    tasks = sum(group.states[state] for group in groups for state in _UNFINISHED_STATES)
    return tasks, len(dask_scheduler.workers)


def _strips(X: Matrix, *, least: int = 0, width: int = 0) -> Matrix:
    """Rechunk X into whole rows, in strips that fit a worker even if widened to `width` columns.

    Joining the columns and no more would gather an array that is chunked by columns alone.
    """
    if np.isnan(X.shape[0]) or not X.shape[0]:
        return X.rechunk({1: -1})
    cells = max(np.prod(X.chunksize), parse_bytes(dask.config.get("array.chunk-size")) // 8)
    most = max(int(cells // max(X.shape[1], width, 1)), 1)
    heights = [0]
    for size in X.chunks[0]:
        if heights[-1] + size <= min(least, most):
            heights[-1] += size
        else:
            heights += [most] * (size // most) + [size % most]
    return X.rechunk((tuple(filter(None, heights)), -1))


def _tasks(function: Callable[..., Any], X: Matrix, aligned: tuple[Array, ...]) -> Iterator[Any]:
    """Yield a call for each strip of X, which carries only its own rows of the other arrays."""
    # A task of its own, so that what the function holds is sent once to each worker. Pickling it
    # now also keeps a lazy result from changing if its estimator is fitted again.
    shared = dask.delayed(pickle.loads)(cloudpickle.dumps(function))
    call, start = dask.delayed(operator.call), 0
    for strip, height in zip(X.to_delayed().ravel(), X.chunks[0], strict=True):
        yield call(shared, strip, *(array[start : start + height] for array in aligned))
        start += height

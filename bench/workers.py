"""Gives each engine a process of its own, and times the engines in turn."""

import contextlib
import ctypes
import gc
import mmap
import multiprocessing
import os
import signal
import statistics
import time
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from engines import ENGINES, Call
from workloads import Workload

CORES = len(os.sched_getaffinity(0))
# From glibc's malloc.h and Linux's prctl.h.
M_TRIM_THRESHOLD, M_MMAP_MAX, PR_SET_PDEATHSIG = -1, -4, 1
LARGE_BYTES = 900 << 20

Key = TypeVar("Key")

# Workers are forked, so they find here the workloads that were entered before, which need not pickle.
WORKLOADS: dict[str, Workload] = {}
_loaded: list[Call] = []


class Failure(Exception):
    """An engine could not run a workload, or gave a wrong result."""


def _start(cores: int, keeps_memory: bool) -> None:
    warnings.simplefilter("ignore")
    os.environ["TF_CPP_MIN_LOG_LEVEL"] = "3"  # XLA logs each slow constant fold as an error.
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[-cores:])
    libc = ctypes.CDLL(None)
    # A stopped worker would otherwise outlive the benchmark.
    libc.prctl(PR_SET_PDEATHSIG, signal.SIGKILL)
    if keeps_memory:
        libc.mallopt(M_MMAP_MAX, 0)
        libc.mallopt(M_TRIM_THRESHOLD, -1)


def _apply(function: Callable[..., Any], name: str, *arguments: Any) -> Any:
    try:
        return function(WORKLOADS[name], *arguments)
    except Exception as error:  # A peer's own exception may not pickle.
        raise Failure(f"{type(error).__name__}: {error}".splitlines()[0]) from error


class Worker:
    """A process on some of the cores. With `keeps_memory`, its `free` gives no pages back, which spares page faults."""

    def __init__(self, cores: int = CORES, keeps_memory: bool = False) -> None:
        self._options = cores, keeps_memory
        self._fork()

    def _fork(self) -> None:
        self._pool = ProcessPoolExecutor(1, multiprocessing.get_context("fork"), _start, self._options)
        self._pid = self._pool.submit(os.getpid).result()

    def __enter__(self) -> "Worker":
        return self

    def __exit__(self, *exception: object) -> None:
        self._signal(signal.SIGKILL)
        self._pool.shutdown()

    def renew_if_large(self) -> None:
        """Starts again if the process holds much memory, which the peers never give back."""
        _, resident, shared, *_ = map(int, Path(f"/proc/{self._pid}/statm").read_text().split())
        if (resident - shared) * mmap.PAGESIZE > LARGE_BYTES:
            self.__exit__()
            self._fork()

    def _signal(self, number: int) -> None:
        with contextlib.suppress(ProcessLookupError):
            os.kill(self._pid, number)

    def begin(self, function: Callable[..., Any], workload: Workload, *arguments: Any) -> Future[Any]:
        """Starts `function(workload, *arguments)` in the process."""
        self._signal(signal.SIGCONT)
        return self._pool.submit(_apply, function, workload.name, *arguments)

    def finish(self, begun: Future[Any]) -> Any:
        """Waits for the result, then stops the process, so that none of its threads spins while another is timed."""
        try:
            return begun.result()
        except BrokenProcessPool:
            self._fork()
            raise Failure("the process crashed") from None
        finally:
            self._signal(signal.SIGSTOP)

    def run(self, function: Callable[..., Any], workload: Workload, *arguments: Any) -> Any:
        return self.finish(self.begin(function, workload, *arguments))


@contextlib.contextmanager
def engine_workers(keys: Sequence[tuple[str, int]]) -> Iterator[dict[tuple[str, int], Worker]]:
    """A worker for each engine and count of cores. Only the peers get a tuned allocator."""
    with contextlib.ExitStack() as stack:
        yield {key: stack.enter_context(Worker(key[1], not key[0].startswith("shale"))) for key in keys}


def prepare(workload: Workload) -> None:
    workload.prepare()


def load(workload: Workload, engine: str, setting: str, threads: int) -> None:
    """Makes the workload the one that `time_calls` times. The call that checks its result is also its warm-up."""
    _loaded.clear()
    gc.collect()
    call = ENGINES[engine].load(workload, setting, threads)
    if not workload.is_right(np.asarray(call())):
        raise ValueError("wrong result")
    _loaded.append(call)


def time_calls(workload: Workload, seconds: float, clock: Callable[[], float] = time.perf_counter) -> list[float]:
    """The milliseconds of each of as many calls as take `seconds`."""
    (call,) = _loaded
    times: list[float] = []
    end = clock() + seconds
    while not times or clock() < end:
        start = clock()
        call()
        times.append((clock() - start) * 1e3)
    return times


def time_in_turn(workers: Mapping[Key, Worker], workload: Workload, rounds: int, seconds: float) -> dict[Key, float]:
    """The median of each worker's best round, in milliseconds. Other work only ever makes a round slower."""
    times: dict[Key, list[float]] = {key: [] for key in workers}
    for _ in range(rounds):
        for key, worker in workers.items():
            times[key].append(statistics.median(worker.run(time_calls, workload, seconds)))
    return {key: min(values) for key, values in times.items()}

"""Finds each peer's best setting for a workload, once."""

import dataclasses
import functools
import time

import cache
import workers
from engines import ENGINES
from workloads import KernelWorkload, ModelWorkload, Workload

SECONDS = {KernelWorkload: 0.08, ModelWorkload: 0.4}
# A larger batch tries at most this many of the settings that were best at batch 1, if they were this close to the best.
# If they all fail, it tries the others in turn.
FINALISTS, CLOSE = 2, 1.25


def _trial(engine: str, workload: Workload, setting: str, worker: workers.Worker) -> float | str:
    """The fastest call's milliseconds, or why there are none. Other work disturbs CPU time on one core least."""
    worker.renew_if_large()
    try:
        worker.run(workers.load, workload, engine, setting, 1)
        return float(min(worker.run(workers.time_calls, workload, SECONDS[type(workload)], time.process_time)))
    except workers.Failure as failure:
        return str(failure)


def ranked(trials: dict[str, float | str]) -> list[tuple[float, str]]:
    return sorted((ms, setting) for setting, ms in trials.items() if isinstance(ms, float))


def trials(engine: str, workload: Workload, worker: workers.Worker) -> dict[str, float | str]:
    """What each setting gave, in a worker on one core. Where there is nothing to choose, nothing is run."""
    settings = ENGINES[engine].settings(workload)
    if len(settings) == 1:
        return {settings[0]: 0.0}
    spares: list[str] = []
    if isinstance(workload, ModelWorkload) and workload.batch > 1:
        best = ranked(trials(engine, dataclasses.replace(workload, batch=1), worker))
        settings = [setting for ms, setting in best[:FINALISTS] if ms <= CLOSE * best[0][0]] or settings[:1]
        spares = [setting for _, setting in best if setting not in settings]
    key = engine, workload.key, cache.versions(ENGINES[engine].package)
    tried: dict[str, float | str] = {}
    for setting in settings + spares:
        if setting in settings or not ranked(tried):
            trial = functools.partial(_trial, engine, workload, setting, worker)
            tried[setting] = cache.kept_value("trial", (key, setting), trial)
    return tried


def best_setting(engine: str, workload: Workload, worker: workers.Worker) -> str:
    tried = trials(engine, workload, worker)
    best = ranked(tried)
    return best[0][1] if best else next(iter(tried))

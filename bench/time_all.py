#!/usr/bin/env python3
"""Checks and times the kernels and the models on Shale and all its peers, and reports on each target."""

import argparse
import contextlib
import json
import re
import sys
import time
from pathlib import Path
from typing import Any

import cache
import engines
import footprint
import limits
import report
import targets
import tuning
import workers
from engines import ENGINES
from programs import GROUPS
from workers import CORES, Failure, Worker
from workloads import KernelWorkload, ModelWorkload, Workload
from zoo import MODELS

BATCHES = 1, 8
THREADS = sorted({1, CORES})
# The rounds of each row, and the seconds that an engine has in each.
KERNEL_ROUNDS, MODEL_ROUNDS = (5, 0.03), (3, 0.15)
COMPILES = 3
PROFILES_PER_MISS = 3

Workers = dict[tuple[str, int], Worker]


def all_workloads() -> list[Workload]:
    kernels = [KernelWorkload(name, kernel) for group in GROUPS.values() for name, kernel in group.items()]
    return [*kernels, *(ModelWorkload(family, batch) for family in MODELS for batch in BATCHES)]


def choose_settings(workload: Workload, names: list[str], pool: Workers) -> dict[str, str]:
    settings = {name: tuning.best_setting(name, workload, pool[name, 1]) for name in names if name in ENGINES}
    if targets.TWIN in names:
        if isinstance(workload, ModelWorkload):
            settings[targets.TWIN] = "dynamic"
        elif isinstance(workload, KernelWorkload) and workload.kernel.dynamic:
            settings[targets.TWIN] = "static"
    return settings


def time_engines(workload: Workload, settings: dict[str, str], pool: Workers) -> dict[int, dict[str, float | str]]:
    """For each count of threads and each engine, the milliseconds of a call, or why there are none."""
    loading = {
        (name, threads): worker.begin(workers.load, workload, name.removesuffix("-twin"), settings[name], threads)
        for (name, threads), worker in pool.items()
        if name in settings
    }
    cells: dict[tuple[str, int], float | str] = {}
    for key, begun in loading.items():
        try:
            pool[key].finish(begun)
        except Failure as failure:
            cells[key] = str(failure)
    ready = {key: pool[key] for key in loading if key not in cells}
    rounds = MODEL_ROUNDS if isinstance(workload, ModelWorkload) else KERNEL_ROUNDS
    cells |= workers.time_in_turn(ready, workload, *rounds)
    return {threads: {name: cells[name, threads] for name in settings} for threads in THREADS}


def in_new_process(function: Any, workload: Workload, *arguments: Any, cores: int = CORES) -> Any:
    with Worker(cores) as worker:
        return worker.run(function, workload, *arguments)


def shale_footprint(workload: Workload) -> dict[str, float]:
    """The fastest of some compiles. The first goes on to two calls, for its memory."""
    first, *others = (in_new_process(footprint.compile_and_call, workload, 0 if i else 2) for i in range(COMPILES))
    return dict(first) | {clock: min(run[clock] for run in (first, *others)) for clock in ("wall_s", "cpu_s")}


def measure(workload: Workload, names: list[str], pool: Workers, helper: Worker) -> targets.Row:
    for worker in (helper, *pool.values()):
        worker.renew_if_large()
    helper.run(workers.prepare, workload)
    settings = choose_settings(workload, names, pool)
    row = {
        "kind": "model" if isinstance(workload, ModelWorkload) else "kernel",
        "settings": settings,
        "needs": helper.run(limits.needs, workload),
        "ms": time_engines(workload, settings, pool),
        "machine": {threads: in_new_process(limits.machine, workload, cores=threads) for threads in THREADS},
        "shale": shale_footprint(workload),
    }
    if "iree" in names:
        with contextlib.suppress(Failure):
            row["iree"] = helper.run(engines.compile_with_iree, workload, settings["iree"])[1]
    return row


def profile_misses(results: targets.Results, command: str) -> dict[str, str]:
    """Profiles of the worst rows of each missed target that is about the time of a call."""
    profiles = {}
    for target in targets.judge(results):
        for case in target.misses()[:PROFILES_PER_MISS]:
            if case.threads and case.label not in profiles:
                workload = workers.WORKLOADS[case.workload]
                profiles[case.label] = footprint.profile(workload, command, case.threads, case.dynamic or None)
    return profiles


def main() -> int:
    everything = [*ENGINES, targets.TWIN]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pattern", nargs="?", default="", help="only the rows whose name this finds, such as b1$")
    parser.add_argument("--peers", default=",".join(everything[1:]), help="by default %(default)s")
    parser.add_argument("--shale", default="build/bin/shale", help="the command, for profiles")
    parser.add_argument("--output", type=Path, default=report.RESULTS, help="the figures, for report.py")
    options = parser.parse_args()
    names = ["shale", *filter(None, options.peers.split(","))]
    workloads = [workload for workload in all_workloads() if re.search(options.pattern, workload.name)]
    if not workloads or not set(names) <= set(everything):
        parser.error("there is no such row or peer")

    smallest = KernelWorkload("smallest", GROUPS["dense"]["matmul-32"])
    workers.WORKLOADS.update({workload.name: workload for workload in (*workloads, smallest)})
    packages = {ENGINES[name].package for name in names if name in ENGINES} - {""}
    results: targets.Results = {
        "processor": cache.PROCESSOR,
        "cores": CORES,
        "versions": cache.versions(*sorted(packages)),
    }
    results |= {"empty_process": shale_footprint(smallest), "rows": {}}
    with workers.engine_workers([(name, n) for name in names for n in THREADS]) as pool, Worker() as helper:
        for workload in workloads:
            start = time.perf_counter()
            row = results["rows"][workload.name] = measure(workload, names, pool, helper)
            cells = ", ".join(f"{name} {report.milliseconds(ms)}" for name, ms in row["ms"][CORES].items())
            print(f"{workload.name} ({time.perf_counter() - start:.0f} s): {cells}", file=sys.stderr, flush=True)
            options.output.write_text(json.dumps(results, indent=1))
    results = json.loads(options.output.read_text())
    results["profiles"] = profile_misses(results, options.shale)
    options.output.write_text(json.dumps(results, indent=1))
    print(report.everything(results))
    return int(any(isinstance(cells["shale"], str) for row in results["rows"].values() for cells in row["ms"].values()))


if __name__ == "__main__":
    sys.exit(main())

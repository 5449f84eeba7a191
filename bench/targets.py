"""The targets that Shale sets itself, and how the results of time_all.py stand against each."""

import operator
import statistics
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

Results = dict[str, Any]
Row = dict[str, Any]

# Shale on the other variant of a workload: with dynamic sizes for a model, and with static ones for a dynamic kernel.
TWIN = "shale-twin"


@dataclass(frozen=True)
class Case:
    """One figure that a target is about. Without `threads`, it is not the time of a call."""

    workload: str
    value: float
    threads: int = 0
    dynamic: bool = False

    @property
    def label(self) -> str:
        cores = f" on {self.threads} core{'s' * (self.threads > 1)}" if self.threads else ""
        return f"{self.workload}{' (dynamic)' * self.dynamic}{cores}"


@dataclass(frozen=True)
class Target:
    """Met if every case holds against `bar`, and their geometric mean against `mean_bar`."""

    work: str
    cases: list[Case]
    holds: Callable[[float, float], bool]
    bar: float
    style: str = "{:.2f}x"
    mean_bar: float | None = field(default=None, kw_only=True)

    def mean(self) -> float:
        return statistics.geometric_mean(case.value for case in self.cases)

    def worst_first(self) -> list[Case]:
        return sorted(self.cases, key=lambda case: case.value, reverse=self.holds in (operator.lt, operator.le))

    def misses(self) -> list[Case]:
        """The cases to blame, the worst first."""
        bar = self.mean_bar if self.mean_bar and not self.holds(self.mean(), self.mean_bar) else self.bar
        return [case for case in self.worst_first() if not self.holds(case.value, bar)]


def timings(results: Results, kind: str | None = None) -> Iterator[tuple[str, int, dict[str, float]]]:
    """Each row's name, threads and the milliseconds of the engines that ran it, if Shale is one."""
    for name, row in results["rows"].items():
        for threads, cells in row["ms"].items():
            times = {engine: ms for engine, ms in cells.items() if not isinstance(ms, str)}
            if kind in (None, row["kind"]) and "shale" in times:
                yield name, int(threads), times


def fma_peak(results: Results, threads: int) -> float:
    """The best that any row's probe reached, in operations a second."""
    return float(max(row["machine"][str(threads)]["operations_per_s"] for row in results["rows"].values()))


def limits_ms(results: Results, name: str, threads: int) -> dict[str, float]:
    """How long a row would take if only its arithmetic counted, and if only its memory traffic did."""
    row = results["rows"][name]
    return {
        "FMA": row["needs"]["operations"] / fma_peak(results, threads) * 1e3,
        "memory": row["needs"]["touched_bytes"] / row["machine"][str(threads)]["bytes_per_s"] * 1e3,
    }


def speedups(results: Results, kind: str, *peers: str) -> list[Case]:
    """Over the fastest of the peers, in each row that one of them ran."""
    return [
        Case(name, min(times[peer] for peer in peers if peer in times) / times["shale"], threads)
        for name, threads, times in timings(results, kind)
        if times.keys() & peers
    ]


def dynamic_over_static(results: Results) -> list[Case]:
    cases = []
    for name, threads, times in timings(results):
        if TWIN in times:
            twin_is_dynamic = results["rows"][name]["settings"][TWIN] == "dynamic"
            ratio = times[TWIN] / times["shale"]
            cases.append(Case(name, ratio if twin_is_dynamic else 1 / ratio, threads, twin_is_dynamic))
    return cases


def held_bytes(results: Results, row: Row, phase: str) -> float:
    """The peak memory of a phase, beyond that of a process which holds only a tiny program."""
    return float(row["shale"][f"{phase}_bytes"] - results["empty_process"]["running_bytes"])


def needed_bytes(row: Row) -> float:
    return float(row["needs"]["weight_bytes"] + row["needs"]["live_bytes"])


def judge(results: Results) -> list[Target]:
    """The targets that the results say anything about."""
    rows, cores = results["rows"], results["cores"]
    at_least, above, at_most, under = operator.ge, operator.gt, operator.le, operator.lt
    kernels = speedups(results, "kernel", "xla", "torch")
    of_peak = [
        Case(name, limits_ms(results, name, cores)["FMA"] / times["shale"], cores)
        for name, threads, times in timings(results)
        if name in ("matmul-1024", "conv-3x3") and threads == cores
    ]
    over_iree = [
        Case(name, row["iree"]["cpu_s"] / row["shale"]["cpu_s"]) for name, row in rows.items() if "iree" in row
    ]
    seconds = [
        Case(name, row["shale"]["wall_s"]) for name, row in rows.items() if name.startswith(("resnet18", "minilm"))
    ]
    memory = [
        Case(name, held_bytes(results, row, "running") / needed_bytes(row))
        for name, row in rows.items()
        if row["kind"] == "model"
    ]
    targets = [
        *(
            Target(
                f"Kernels over the faster of XLA and PyTorch, on {which}",
                [case for case in kernels if case.threads == threads],
                at_least,
                0.95,
                mean_bar=1.4,
            )
            for threads, which in {1: "one core", cores: "all cores"}.items()
        ),
        Target("Large matmul and 3x3 convolution, of the FMA peak", of_peak, at_least, 0.9, "{:.0%}"),
        Target("Models over IREE", speedups(results, "model", "iree"), at_least, 2),
        Target("Models over PyTorch", speedups(results, "model", "torch"), at_least, 1.5),
        Target("Models over ONNX Runtime", speedups(results, "model", "onnx"), above, 1),
        Target("Models over `torch.compile`", speedups(results, "model", "inductor"), above, 1),
        Target("Compiling, faster than IREE", over_iree, at_least, 10, "{:.1f}x"),
        Target("Compiling ResNet-18 and MiniLM from bytecode", seconds, under, 1, "{:.2f} s"),
        Target("Time with dynamic sizes over static", dynamic_over_static(results), at_most, 1.1),
        Target("Memory over weights and live activations", memory, under, 1.3),
    ]
    return [target for target in targets if target.cases]

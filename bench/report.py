#!/usr/bin/env python3
"""Prints the tables of a run of time_all.py, or writes them and the chart into docs/performance.md."""

import argparse
import json
import operator
import re
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

import cache
import targets
from engines import ENGINES
from targets import Results

ROOT = Path(__file__).resolve().parent.parent
RESULTS = cache.FOLDER.parent / "results.json"
PAGE, CHART = ROOT / "docs" / "performance.md", ROOT / "docs" / "performance.svg"
RELATIONS: dict[object, str] = {
    operator.ge: "at least",
    operator.gt: "above",
    operator.le: "at most",
    operator.lt: "under",
}


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(cells)} |" for cells in (header, ["---"] * len(header), *rows))


def milliseconds(ms: float | str) -> str:
    """Three digits, or a word for a failure."""
    if isinstance(ms, str):
        return "wrong" if "wrong result" in ms else "fails"
    return f"{ms:.0f}" if ms >= 100 else f"{ms:#.3g}".rstrip(".")


def machine(results: Results) -> str:
    cores = results["cores"]
    largest = max(results["rows"].values(), key=lambda row: row["needs"]["touched_bytes"])
    peaks = (f"{targets.fma_peak(results, threads) / 1e9:.0f}" for threads in (1, cores))
    bandwidths = (f"{largest['machine'][str(threads)]['bytes_per_s'] / 1e9:.0f}" for threads in (1, cores))
    versions = ", ".join(f"{package} {version}" for package, version in results["versions"].items())
    return (
        f"Measured on {cores} cores of an {results['processor']}. On one and on all of them, the f32 FMA peak is "
        f"{' and '.join(peaks)} GFLOP/s,\nand the bandwidth over {largest['needs']['touched_bytes'] / 1e6:.0f} MB is "
        f"{' and '.join(bandwidths)} GB/s.\nThe peers are {versions}."
    )


def verdicts(results: Results) -> str:
    rows = []
    for target in targets.judge(results):
        show, worst = target.style.format, target.worst_first()[0]
        bar = f"each {RELATIONS[target.holds]} {show(target.bar)}"
        bar += f"; mean {show(target.mean_bar)}" if target.mean_bar else ""
        misses = len(target.misses())
        verdict = f"**missed** in {misses} of {len(target.cases)}" if misses else "met"
        rows.append([target.work, bar, show(target.mean()), f"{show(worst.value)}, {worst.label}", verdict])
    return table(["Work", "Target", "Geometric mean", "Worst", "Verdict"], rows)


def times(results: Results, kind: str) -> str:
    rows = []
    failures: dict[str, str] = {}
    engines = [engine for engine in ENGINES if any(engine in row["settings"] for row in results["rows"].values())]
    for name, threads, ran in targets.timings(results, kind):
        cells = results["rows"][name]["ms"][str(threads)]
        failures |= {f"{ENGINES[e].title} on {name}": cells[e] for e in engines if e not in ran}
        best = min((ran[engine] for engine in engines[1:] if engine in ran), default=None)
        lead = (
            ""
            if best is None
            else f"{best / ran['shale']:.2f}x"
            if best >= ran["shale"]
            else f"**{best / ran['shale']:.2f}x**"
        )
        limit, limit_ms = max(targets.limits_ms(results, name, threads).items(), key=lambda item: item[1])
        share = f"{limit_ms / ran['shale']:.0%} {limit}"
        rows.append([name, str(threads), *(milliseconds(cells[engine]) for engine in engines), lead, share])
    header = [
        kind.title(),
        "Cores",
        *(ENGINES[engine].title for engine in engines),
        "Over the best peer",
        "Of the limit",
    ]
    notes = "".join(f"\n- {what}: `{why[:100].replace('`', ' ')}`" for what, why in failures.items())
    return table(header, rows) + (f"\n{notes}" if notes else "")


def compiling(results: Results) -> str:
    rows = []
    for name, row in results["rows"].items():
        if "iree" in row:
            seconds = (f"{row[engine][clock]:.2f}" for engine in ("shale", "iree") for clock in ("wall_s", "cpu_s"))
            rows.append(
                [name, *seconds, f"{row['iree']['cpu_s'] / row['shale']['cpu_s']:.1f}x", row["settings"]["iree"]]
            )
    return table(["Program", "Shale, s", "CPU s", "IREE, s", "CPU s", "CPU ratio", "IREE's best setting"], rows)


def dynamic(results: Results) -> str:
    ratios: dict[str, list[str]] = {}
    for case in targets.dynamic_over_static(results):
        ratios.setdefault(case.workload, []).append(f"{case.value:.2f}x")
    for name, row in results["rows"].items():
        if targets.TWIN in row["settings"]:
            ratios.setdefault(name, ["fails"] * len(row["ms"]))
    header = ["Program", "One core", "All cores"][: 2 + (results["cores"] > 1)]
    return table(header, ([name, *cells] for name, cells in ratios.items()))


def memory(results: Results) -> str:
    rows = []
    for name, row in results["rows"].items():
        if row["kind"] == "model":
            running, compiling = (targets.held_bytes(results, row, phase) for phase in ("running", "compiling"))
            sizes = row["needs"]["weight_bytes"], row["needs"]["live_bytes"], running, compiling
            *before, last = (f"{size / 1e6:.0f}" for size in sizes)
            rows.append([name, *before, f"{running / targets.needed_bytes(row):.2f}x", last])
    return table(["Model", "Weights, MB", "Live, MB", "Once compiled, MB", "Ratio", "While compiling, MB"], rows)


# The page has each between the comments `<!-- NAME -->` and `<!-- end -->`.
SECTIONS: dict[str, Callable[[Results], str]] = {
    "machine": machine,
    "models": lambda results: times(results, "model"),
    "kernels": lambda results: times(results, "kernel"),
    "compiling": compiling,
    "dynamic sizes": dynamic,
    "memory": memory,
    "targets": verdicts,
}


def misses(results: Results) -> str:
    """Each missed target with its cases, and the profiles of the worst."""
    parts, profiles = [], dict(results.get("profiles", {}))
    for target in targets.judge(results):
        if cases := target.misses():
            listed = ", ".join(f"{case.label} {target.style.format(case.value)}" for case in cases)
            parts.append(f"MISSED: {target.work}: {listed}")
            parts += [f"{case.label}:\n{profiles.pop(case.label)}" for case in cases if case.label in profiles]
    return "\n\n".join(parts)


def everything(results: Results) -> str:
    sections = (f"## {name.capitalize()}\n\n{write(results)}" for name, write in SECTIONS.items())
    return "\n\n".join([*sections, misses(results)])


def update_docs(results: Results) -> None:
    import chart

    page = PAGE.read_text()
    for name, write in SECTIONS.items():
        (old,) = re.findall(rf"<!-- {name} -->.*?<!-- end -->", page, re.S)
        page = page.replace(old, f"<!-- {name} -->\n{write(results)}\n<!-- end -->")
    PAGE.write_text(page)
    chart.draw(results, CHART)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", nargs="?", type=Path, default=RESULTS)
    parser.add_argument("--docs", action="store_true", help="rewrite the page and its chart")
    options = parser.parse_args()
    results = json.loads(options.results.read_text())
    if options.docs:
        update_docs(results)
    else:
        print(everything(results))


if __name__ == "__main__":
    main()

"""Draws how each peer's time compares with Shale's, row by row."""

from pathlib import Path

import matplotlib
import targets
from engines import ENGINES
from matplotlib.figure import Figure
from targets import Results

# Shapes as well as colours tell the peers apart.
MARKS = {
    "iree": ("D", "#CC79A7"),
    "xla": ("^", "#009E73"),
    "torch": ("o", "#D55E00"),
    "inductor": ("s", "#E69F00"),
    "onnx": ("X", "#0072B2"),
}
TICKS = [0.5, 1, 2, 4, 8, 16]
MARGIN = 1.15


def draw(results: Results, path: Path) -> None:
    names = sorted(results["rows"], key=lambda name: results["rows"][name]["kind"] != "model")
    models = sum(row["kind"] == "model" for row in results["rows"].values())
    panels = {1: "One core", results["cores"]: f"All {results['cores']} cores"}
    figure = Figure(figsize=(9, 1.4 + 0.23 * len(names)), layout="constrained")
    for axes, (threads, title) in zip(figure.subplots(1, len(panels), sharey=True, squeeze=False)[0], panels.items()):
        for peer, (marker, colour) in MARKS.items():
            cases = [
                c for kind in ("model", "kernel") for c in targets.speedups(results, kind, peer) if c.threads == threads
            ]
            ratios = [min(max(case.value, TICKS[0]), TICKS[-1]) for case in cases]
            places = [names.index(case.workload) for case in cases]
            axes.scatter(
                ratios, places, 26, colour, marker, label=ENGINES[peer].title, alpha=0.85, linewidths=0, zorder=3
            )
        axes.axvspan(TICKS[0] / MARGIN, 1, color="#F6E3E3")
        axes.axvline(1, color="black", linewidth=1)
        axes.axhline(models - 0.5, color="grey", linewidth=0.8)
        axes.set(title=title, xscale="log", xlim=(TICKS[0] / MARGIN, TICKS[-1] * MARGIN), ylim=(len(names) - 0.4, -0.6))
        axes.set_xticks(TICKS, [f"≤{TICKS[0]}x", *(f"{tick}x" for tick in TICKS[1:-1]), f"≥{TICKS[-1]}x"])
        axes.set_yticks(range(len(names)), names)
        axes.minorticks_off()
        axes.grid(color="#E4E4E4", linewidth=0.6)
    figure.legend(*axes.get_legend_handles_labels(), loc="outside upper center", ncols=len(MARKS), frameon=False)
    figure.supxlabel(
        "The peer's time over Shale's. Shale is faster right of the line, and slower in the shade.", size=10
    )
    # Text stays text, and the same results give the same file.
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "shale"}):
        figure.savefig(path, metadata={"Date": None, "Creator": None} if path.suffix == ".svg" else None)

"""What Shale takes to compile and hold a workload, and where the time of a call goes."""

import re
import subprocess
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import numpy as np
from workloads import Workload

PROFILE_LINES, PROFILE_WIDTH = 5, 150


def _peak_resident_bytes() -> int:
    return int(re.findall(r"VmHWM:\s*(\d+) kB", Path("/proc/self/status").read_text())[0]) * 1024


def compile_and_call(workload: Workload, calls: int) -> dict[str, float]:
    """Measures a process that has not yet imported Shale. The time runs from that import to being ready to call."""
    source = workload.mlir()
    wall, cpu = time.perf_counter(), time.process_time()
    import shale

    program = shale.compile(source)
    figures = {"wall_s": time.perf_counter() - wall, "cpu_s": time.process_time() - cpu}
    figures["compiling_bytes"] = _peak_resident_bytes()
    Path("/proc/self/clear_refs").write_text("5")  # Resets the peak.
    inputs = workload.inputs()
    for _ in range(calls):
        program(*inputs)
    return figures | {"running_bytes": _peak_resident_bytes()}


def profile(workload: Workload, command: str, threads: int, dynamic: bool | None) -> str:
    """The costliest kernels of `shale run --profile`, with those that are described alike added up."""
    with tempfile.TemporaryDirectory() as folder:
        np.savez(f"{folder}/in.npz", *workload.inputs())
        flags = ["--input", f"{folder}/in.npz", "--output", f"{folder}/out.npy", f"--threads={threads}", "--profile"]
        printed = subprocess.run(
            [command, "run", workload.mlir(dynamic), *flags], capture_output=True, text=True, check=True
        )
    *lines, total = printed.stderr.splitlines()
    kernels = defaultdict(list)
    for line in lines:
        if found := re.fullmatch(r" *[\d.]+ +([\d.]+)% +(\d+%)? +(.*)", line):
            kernels[re.sub(r", lines? \d[\d, ]*", "", found[3])].append((float(found[1]), found[2] or ""))
    costliest = sorted(kernels.items(), key=lambda kernel: -sum(share for share, _ in kernel[1]))[:PROFILE_LINES]
    rows = (
        f"{sum(share for share, _ in alike):5.1f}% {alike[0][1]:>8} {len(alike):6}  {text}"[:PROFILE_WIDTH]
        for text, alike in costliest
    )
    return "\n".join(["of all  of peak  count  kernel", *rows, total.strip()])

"""Exports pretrained models, runs them with `shale run`, and prints a table. Fails if one differs from PyTorch."""

import argparse
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import shale.torch
import torch
from torch.utils.benchmark import Timer
from zoo import MODELS

TOLERANCE = 1e-4
COLUMNS = "Model", "Input", "Error", "Compile (s)", "Call (ms)", "PyTorch (ms)", "Peak memory (MB)", "File (MB)"


def run_shale(command, program, arguments):
    """The result, the benchmark's figures, and the process's peak resident bytes."""
    inputs, output, peak = (program.with_suffix(suffix) for suffix in (".npz", ".npy", ".peak"))
    np.savez(inputs, *(argument.numpy() for argument in arguments))
    # A child of this process would start with PyTorch's memory on its account.
    metered = ["/usr/bin/time", "--format=%M", f"--output={peak}"]
    flags = ["--input", inputs, "--output", output, "--benchmark=json"]
    printed = subprocess.check_output([*metered, command, "run", program, *flags], text=True)
    return np.load(output), json.loads(printed), int(peak.read_text()) * 1024


def measure(name, options):
    """Prints a row for each call, and yields its error."""
    model, program = MODELS[name], options.folder / f"{name}.mlirbc"
    network = model.load(model.source).eval()
    torch.manual_seed(0)
    calls = model.calls()
    if not program.exists():
        program.write_bytes(shale.torch.export(network, *calls[0], dynamic_shapes=model.dynamic_shapes))
    for arguments in calls:
        result, figures, peak = run_shale(options.shale, program, arguments)
        expected = network(*arguments).numpy()
        error = np.abs(result - expected).max() / np.abs(expected).max() if result.shape == expected.shape else np.inf
        timer = Timer("call(*on)", globals={"call": network, "on": arguments}, num_threads=torch.get_num_threads())
        eager_ms = timer.blocked_autorange(min_run_time=0.3).median * 1e3
        print(
            f"| {name} | {'x'.join(map(str, arguments[0].shape))} | {error:.1e} | {figures['compile_ms'] / 1e3:.2f} "
            f"| {figures['median_ms']:.1f} | {eager_ms:.1f} | {peak / 1e6:.0f} | {program.stat().st_size / 1e6:.0f} |",
            flush=True,
        )
        yield error


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=list(MODELS), help=f"any of {', '.join(MODELS)}")
    parser.add_argument("--shale", default="build/bin/shale", help="the command")
    parser.add_argument("--folder", type=Path, default=Path("build-models/exports"), help="keeps the exported models")
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    print(f"| {' | '.join(COLUMNS)} |\n|{' --- |' * len(COLUMNS)}")
    with torch.no_grad():
        wrong = [name for name in options.names for error in measure(name, options) if not error <= TOLERANCE]
    return f"These differ from PyTorch by more than {TOLERANCE}: {', '.join(wrong)}" if wrong else 0


if __name__ == "__main__":
    sys.exit(main())

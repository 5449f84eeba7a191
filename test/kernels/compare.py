"""Runs random programs natively and interpreted, and compares. Usage: compare.py FIRST_SEED COUNT [RUN_FLAGS...]"""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from programs import Program


def run(text, inputs, results, flags):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        command = ["shale", "run", "-", *flags]
        for i, array in enumerate(inputs):
            np.save(folder / f"in{i}.npy", array)
            command += ["--input", folder / f"in{i}.npy"]
        outputs = [folder / f"out{i}.npy" for i in range(results)]
        command += [part for path in outputs for part in ("--output", path)]
        subprocess.run(command, input=text, text=True, check=True, timeout=120)
        return [np.load(path) for path in outputs]


def agrees(seed, flags):
    program = Program(seed)
    native, expected = (run(program.text(), program.inputs, len(program.results), f) for f in (flags, ["--interpret"]))
    return all(
        a.shape == b.shape and np.allclose(a, b, 1e-4 * program.is_float, 1e-4 * program.is_float * abs(b).max(initial=0))
        for a, b in zip(native, expected)
    )


if __name__ == "__main__":
    first, count = map(int, sys.argv[1:3])
    wrong = [seed for seed in range(first, first + count) if not agrees(seed, sys.argv[3:])]
    sys.exit(f"wrong results for seeds {wrong}" if wrong else 0)

"""Runs programs natively and interpreted, and compares.

Usage: compare.py FIRST_SEED:COUNT [RUN_FLAGS...]   random programs
       compare.py FILE.mlir [RUN_FLAGS...]          each function, on random inputs, and on 1 and 5 threads

A comment "// Inputs: SHAPE..." on the line before a function gives the sizes of its dynamic arguments.

With --target=ARCH, the native code comes from `shale compile`, and runs under --qemu=MODEL if that is given.
"""

import re
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import standalone
from programs import Program


def run(text, inputs, results, flags):
    """An input is an array, or what to write after --input."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        if standalone.flag(flags, "target"):
            return standalone.run(folder, text, inputs, flags, run)
        command = ["shale", "run", "-", *flags]
        for i, given in enumerate(inputs):
            if not isinstance(given, str):
                np.save(folder / f"in{i}.npy", given)
            command += ["--input", given if isinstance(given, str) else folder / f"in{i}.npy"]
        outputs = [folder / f"out{i}.npy" for i in range(results)]
        command += [part for path in outputs for part in ("--output", path)]
        subprocess.run(command, input=text, text=True, check=True, timeout=600)
        return [np.load(path) for path in outputs]


def are_close(found, expected, flags):
    if found.shape != expected.shape or found.dtype.kind not in "fc" or "--strict-fp" in flags:
        return np.array_equal(found, expected, found.dtype.kind == "f")
    scale = abs(expected[np.isfinite(expected)]).max(initial=0)
    return np.allclose(found, expected, 1e-4, 2e-5 * scale, equal_nan=True)


def seed_agrees(seed, flags):
    program = Program(seed)
    both = (run(program.text(), program.inputs, len(program.results), f) for f in (flags, ["--interpret"]))
    return all(are_close(found, expected, flags) for found, expected in zip(*both))


def function_agrees(text, name, inputs, flags):
    variants = [[*flags, "--threads=1"], [*flags, "--threads=5"], ["--interpret"]]
    (one,), (five,), (expected,) = (run(text, inputs, 1, ["-e", name, *f]) for f in variants)
    return one.tobytes() == five.tobytes() and are_close(one, expected, flags)


def main(what, *flags):
    if what.endswith(".mlir"):
        text = Path(what).read_text()
        functions = re.findall(r"(?:// Inputs: (.*)\n)?func\.func @(\w+)\((.*)\) ->", text)
        assert functions
        inputs = {
            name: [f"random:{shape}" for shape in shapes.split()] or ["random"] * arguments.count("%")
            for shapes, name, arguments in functions
        }
        return [name for name in inputs if not function_agrees(text, name, inputs[name], flags)]
    first, count = map(int, what.split(":"))
    return [seed for seed in range(first, first + count) if not seed_agrees(seed, flags)]


if __name__ == "__main__":
    wrong = main(*sys.argv[1:])
    sys.exit(f"wrong results: {wrong}" if wrong else 0)

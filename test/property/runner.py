"""Compares the interpreter with mlir-runner on generated scalar and vector programs: runner.py COUNT."""

import subprocess
import sys

LOWERING = [
    "--lower-vector-mask",
    "--lower-vector-multi-reduction",
    "--convert-vector-to-scf",
    "--lower-affine",
    "--convert-complex-to-standard",
    # First, since MLIR's expansion of maximumf and minimumf loses the order of zeros.
    "--convert-arith-to-llvm",
    "--arith-expand",
    "--convert-scf-to-cf",
    "--convert-vector-to-llvm",
    "--convert-to-llvm",
    "--reconcile-unrealized-casts",
]


def output(command, text=""):
    return subprocess.run(command, input=text, capture_output=True, text=True, timeout=60).stdout


count, runner = int(sys.argv[1]), sys.argv[2:]
compared = 0
for seed in range(count):
    program = output(["shale-properties", "--print", "--scalar", "--count=1", f"--seed={seed}"])
    theirs = output(runner, output(["mlir-opt-22", *LOWERING], program))
    ours = output(["shale", "run", "--interpret", "-"], program)
    # MLIR cannot lower everything, and the sign of a NaN means nothing.
    compared += bool(theirs)
    if theirs and theirs.replace("-nan", "nan") != ours.replace("-nan", "nan"):
        print(f"seed {seed}: the interpreter prints\n{ours}and mlir-runner\n{theirs}")
        sys.exit(1)
print(f"{compared} of {count} programs ran under mlir-runner, all with the same printout")
assert compared > count / 2

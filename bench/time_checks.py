#!/usr/bin/env python3
"""What the run-time checks cost: each tensor kernel, with static and dynamic sizes, against itself without them."""

import argparse
import statistics
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from programs import GROUPS, Array, gelu, matmul, mlp, scale_shift_relu, softmax
from workloads import KernelWorkload

import shale

ROUNDS = 15
SECONDS = 0.1
# The others compute with their sizes as they are traced.
TAKE_ANY_SIZES = (scale_shift_relu, gelu, softmax, matmul, mlp)


def cost(source: Path, inputs: list[Array]) -> float:
    """The best call with checks over the best without, on one thread. The two take turns."""
    programs = [shale.compile(source, threads=1, checked=checked) for checked in (True, False)]
    best = [float("inf")] * len(programs)
    end, rounds = time.perf_counter() + SECONDS, 0
    while rounds < ROUNDS or time.perf_counter() < end:
        rounds += 1
        for index, program in enumerate(programs):
            start = time.perf_counter()
            program(*inputs)
            best[index] = min(best[index], time.perf_counter() - start)
    return best[0] / best[1]


def kernel_costs(dynamic: bool) -> Iterator[tuple[str, float]]:
    for kernels in GROUPS.values():
        for name, kernel in kernels.items():
            if not dynamic or kernel.function in TAKE_ANY_SIZES:
                workload = KernelWorkload(name, kernel)
                yield name, cost(workload.mlir(dynamic), workload.inputs())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", nargs=2, type=Path, action="append", metavar=("IR", "NPZ"), help="time this instead")
    models = parser.parse_args().model
    for source, inputs in models or []:
        print(f"{source.name}: {cost(source, list(np.load(inputs).values())) - 1:+.1%}", flush=True)
    for dynamic in () if models else (False, True):
        costs = dict(kernel_costs(dynamic))
        worst = max(costs, key=costs.__getitem__)
        mean = statistics.geometric_mean(costs.values())
        sizes = "dynamic" if dynamic else "static"
        print(f"{len(costs)} kernels, {sizes}: {mean - 1:+.1%}, at worst {costs[worst] - 1:+.1%} ({worst})", flush=True)


if __name__ == "__main__":
    main()

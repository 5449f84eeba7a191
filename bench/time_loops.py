#!/usr/bin/env python3
"""Times plain loop nests, such as PolyBench's, with checks on, beside MLIR's own lowering and clang -O3 -march=native.

In each file it calls the first function with "kernel" in its name. Every integer argument is taken for a size.
"""

import argparse
import ctypes
import math
import re
import statistics
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np

PASSES = "lower-affine,convert-scf-to-cf,func.func(llvm-request-c-wrappers),convert-to-llvm,reconcile-unrealized-casts"
ELEMENTS: dict[str, Any] = {"i8": ctypes.c_int8, "i32": ctypes.c_int32, "f32": ctypes.c_float, "f64": ctypes.c_double}
LEAST_SIZE = 60
SECONDS = 0.08


def compile_stock(source: Path, library: Path) -> None:
    text = source.read_bytes()
    clang = ["clang-22", "-w", "-O3", "-march=native", "-shared", "-fPIC", "-x", "ir", "-", "-lm", "-o", str(library)]
    lower = ["mlir-opt-22", f"--pass-pipeline=builtin.module({PASSES})"]
    for command in (lower, ["mlir-translate-22", "--mlir-to-llvmir"], clang):
        text = subprocess.run(command, input=text, stdout=subprocess.PIPE, check=True).stdout


def speedup(text: str, name: str, parameters: list[str], libraries: list[Path]) -> float:
    size = max(LEAST_SIZE, *map(int, re.findall(r"to (\d+)", text + "to 0")))
    arrays, arguments = [], []
    for parameter in parameters:
        if not parameter.startswith("memref"):
            arguments.append(ELEMENTS[parameter](size if parameter == "i32" else 1))
            continue
        *sizes, element = parameter.removeprefix("memref<").removesuffix(">").split("x")
        # Stencils reach one element past each end.
        array = np.empty([size + 2 if length == "?" else int(length) for length in sizes], ELEMENTS[element])
        words = [0, array.ctypes.data, 0, *array.shape, *(stride // array.itemsize for stride in array.strides)]
        arrays.append((array, (1 + np.arange(array.size) % 7).reshape(array.shape).astype(array.dtype)))
        arguments.append((ctypes.c_int64 * len(words))(*words))

    functions = [ctypes.CDLL(str(library))[f"_mlir_ciface_{name}"] for library in libraries]
    best = [math.inf] * len(functions)
    end = time.perf_counter() + SECONDS
    while time.perf_counter() < end:
        for index, function in enumerate(functions):
            for array, contents in arrays:
                array[...] = contents
            start = time.perf_counter()
            function(*arguments)
            best[index] = min(best[index], time.perf_counter() - start)
    return best[0] / best[1]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--tool", default="build/bin/shale")
    options = parser.parse_args()
    speedups = {}
    for source in options.files:
        text = source.read_text()
        kernel = re.search(r"func.func +@(\w*kernel\w*)\((.*?)\)", text)
        if not kernel:
            parser.error(f"{source} has no kernel")
        with tempfile.TemporaryDirectory() as folder:
            stock, ours = Path(folder, "stock.so"), Path(folder, "ours.so")
            compile_stock(source, stock)
            subprocess.run([options.tool, "compile", source, "-o", ours], check=True)
            speedups[source.stem] = speedup(text, kernel[1], re.findall(r": ([^,]+)", kernel[2]), [stock, ours])
        print(f"{source.stem:32}{speedups[source.stem]:6.2f}x", flush=True)
    mean, worst = statistics.geometric_mean(speedups.values()), min(speedups, key=speedups.__getitem__)
    print(f"Shale over MLIR and clang: {mean:.2f}x, worst {speedups[worst]:.2f}x ({worst})")


if __name__ == "__main__":
    main()

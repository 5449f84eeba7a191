"""Times the same work through the commands, Python, the C++ API and a compiled library, as a Markdown table."""

import argparse
import functools
import json
import statistics
import subprocess
import tempfile
import timeit
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

import shale

JOBS = ["text to text", "bytecode to bytecode", "canonicalize, cse", "compile", "call", "interpret", "check cse"]
# Rows, width and layers of a perceptron whose weights are constants.
SIZES = {"tiny": (1, 4, 1), "large": (24, 720, 16)}


def perceptron(rows: int, width: int, layers: int) -> str:
    data, square = f"tensor<{rows}x{width}xf32>", f"tensor<{width}x{width}xf32>"
    lines = [f"func.func @main(%x0: {data}) -> {data} {{", f"%zero = arith.constant dense<0.0> : {data}"]
    random = np.random.default_rng(0)
    for i in range(layers):
        weights = (random.standard_normal((width, width)) * (2 / width) ** 0.5).astype(np.float32)
        lines += [
            f'%w{i} = arith.constant dense<"0x{weights.tobytes().hex().upper()}"> : {square}',
            f"%y{i} = linalg.matmul ins(%x{i}, %w{i} : {data}, {square}) outs(%zero : {data}) -> {data}",
            f"%x{i + 1} = arith.maximumf %y{i}, %zero : {data}",
        ]
    return "\n".join([*lines, f"return %x{layers} : {data}", "}"])


def seconds(work: Callable[[], Any]) -> float:
    """The median of five batches of about 20 ms, or of five runs if one takes longer."""
    number = max(1, int(0.02 / timeit.timeit(work, number=1)))
    return statistics.median(timeit.repeat(work, number=number, repeat=5)) / number


def run(*command: str | Path) -> str:
    return subprocess.check_output(command, text=True)


def time_commands(tools: Path, text: Path, bytecode: Path) -> dict[str, float]:
    opt, command, out = tools / "shale-opt", tools / "shale", text.with_name("out")
    calling: list[str | Path] = [command, "run", text, "--input", "random"]
    processes: dict[str, list[str | Path]] = {
        "text to text": [opt, text, "-o", out],
        "bytecode to bytecode": [opt, bytecode, "--emit-bytecode", "-o", out],
        "canonicalize, cse": [opt, text, "--canonicalize", "--cse", "-o", out],
        "compile": [*calling, "--output", out],
        "interpret": [*calling, "--output", out, "--interpret"],
        "check cse": [command, "check", text, "--cse", "--trials=1"],
    }
    times = {job: seconds(functools.partial(run, *line)) for job, line in processes.items()}
    return times | {"call": json.loads(run(*calling, "--benchmark=json"))["median_ms"] / 1e3}


def time_python(text: Path, bytecode: bytes, argument: Any) -> dict[str, float]:
    def simplify() -> str:
        fresh = shale.load(text)
        fresh.optimize("canonicalize,cse")
        return str(fresh)

    module, program = shale.load(text), shale.compile(text)
    jobs: dict[str, Callable[[], Any]] = {
        "text to text": lambda: str(shale.load(text)),
        "bytecode to bytecode": lambda: shale.parse(bytecode).bytecode(),
        "canonicalize, cse": simplify,
        "compile": lambda: shale.compile(text),
        "call": functools.partial(program.main, argument),
        "interpret": lambda: shale.interpret(module, argument),
        "check cse": lambda: shale.check(module, passes="cse", trials=1),
    }
    return {job: seconds(work) for job, work in jobs.items()}


def measure(tools: Path, folder: Path, size: tuple[int, int, int]) -> list[dict[str, float]]:
    """The seconds for each job, through each interface in turn."""
    text, bytecode, library = folder / "net.mlir", folder / "net.mlirbc", folder / "net.so"
    text.write_text(perceptron(*size))
    bytecode.write_bytes(shale.load(text).bytecode())
    building = seconds(lambda: run(tools / "shale", "compile", text, "-o", library))
    lines = run(tools / "shale-time-api", text, library).splitlines()
    api = {job: float(time) for job, time in (line.split("\t") for line in lines)}
    argument = np.random.default_rng(0).standard_normal(size[:2], np.float32)
    return [
        time_commands(tools, text, bytecode),
        time_python(text, bytecode.read_bytes(), argument),
        api,
        {"compile": building, "call": api["library call"]},
    ]


def milliseconds(time: float) -> str:
    return np.format_float_positional(1e3 * time, precision=3, unique=False, fractional=False, trim="-")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tools", type=Path, default=Path("build/bin"), help="where shale and shale-time-api are")
    tools = parser.parse_args().tools
    print("| Program | Job | Commands, ms | Python, ms | C++, ms | Library, ms |\n" + "| --- " * 6 + "|")
    for name, size in SIZES.items():
        with tempfile.TemporaryDirectory() as folder:
            columns = measure(tools, Path(folder), size)
        for job in JOBS:
            cells = [milliseconds(column[job]) if job in column else "" for column in columns]
            print("|", " | ".join([name, job, *cells]), "|", flush=True)


if __name__ == "__main__":
    main()

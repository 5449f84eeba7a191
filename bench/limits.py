"""The least that a workload needs, in operations and bytes, and the most that the machine gives."""

import ctypes
import functools
import os
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import cache
import numpy as np
from workloads import Workload

SOURCE = Path(__file__).with_name("limits.c")
# Each probe is the best of this many tries, of a few milliseconds.
TRIES, MULTIPLY_REPEATS, BYTES_PER_TRY = 6, 1_000_000, 300_000_000
ALIGNMENT = 64


def _live_bytes(graph: Any) -> int:
    """The most bytes of inputs and activations that are in use at once, if the ops run in order and views are free."""
    import torch
    from torch.utils._pytree import tree_leaves

    def storages(node: Any) -> list[Any]:
        return [x.untyped_storage() for x in tree_leaves(node.meta.get("val")) if isinstance(x, torch.Tensor)]

    nodes = list(graph.graph.nodes)
    weights = {
        storage
        for node in nodes
        if node.op == "placeholder" and node.name not in graph.graph_signature.user_inputs
        for storage in storages(node)
    }
    uses: dict[Any, list[int]] = {}
    for step, node in enumerate(nodes):
        for storage in (storage for used in (node, *node.all_input_nodes) for storage in storages(used)):
            if storage not in weights:
                uses.setdefault(storage, []).append(step)
    return max(
        sum(int(storage.nbytes()) for storage, steps in uses.items() if steps[0] <= step <= steps[-1])
        for step in range(len(nodes))
    )


def needs(workload: Workload) -> dict[str, int]:
    """The operations of its products and direct convolutions; the bytes it must touch; and those it must hold."""

    def count() -> dict[str, int]:
        import torch
        from torch.nn.attention import SDPBackend, sdpa_kernel
        from torch.utils.flop_counter import FlopCounterMode

        module, inputs = workload.in_torch(), workload.tensors()
        # The counter does not know the fused attention of the CPU.
        with sdpa_kernel(SDPBackend.MATH), FlopCounterMode(display=False) as counter:
            result = module(*inputs)
        weights = sum(x.nbytes for x in (*module.parameters(), *module.buffers()))
        return {
            "operations": counter.get_total_flops(),
            "touched_bytes": weights + sum(x.nbytes for x in (*inputs, result)),
            "weight_bytes": weights,
            "live_bytes": _live_bytes(torch.export.export(module, tuple(inputs))) if weights else 0,
        }

    return dict(cache.kept_value("needs", workload.key, count))


@functools.cache
def _loops() -> ctypes.CDLL:
    def build(library: Path) -> None:
        subprocess.check_call(["clang-22", "-O2", "-march=native", "-shared", "-fPIC", SOURCE, "-o", library])

    return ctypes.CDLL(str(cache.kept_file("limits.so", SOURCE.read_text(), build)))


def _rate(name: str, size: int, repeats: int) -> float:
    """What a loop gets through in a second, on all of this process's cores at once, each with `size` bytes."""
    loop, cores = _loops()[name], sorted(os.sched_getaffinity(0))
    loop.argtypes, loop.restype = [ctypes.c_void_p, ctypes.c_size_t, ctypes.c_size_t], ctypes.c_double
    together = threading.Barrier(len(cores))

    def tries(core: int) -> list[tuple[float, float, float]]:
        os.sched_setaffinity(0, [core])
        memory = np.full(size + ALIGNMENT, 0, np.uint8)
        address = memory.ctypes.data + -memory.ctypes.data % ALIGNMENT
        spans = []
        for _ in range(TRIES):
            together.wait()
            spans.append((time.perf_counter(), loop(address, size, repeats), time.perf_counter()))
        return spans

    with ThreadPoolExecutor(len(cores)) as pool:
        each_try = [list(zip(*spans)) for spans in zip(*pool.map(tries, cores))]
    return max(float(sum(amounts) / (max(ends) - min(starts))) for starts, amounts, ends in each_try)


def machine(workload: Workload) -> dict[str, float]:
    """The f32 FMA peak, and the bandwidth over as much memory as the workload touches, on this process's cores."""
    share = needs(workload)["touched_bytes"] // len(os.sched_getaffinity(0))
    repeats = max(1, BYTES_PER_TRY // share)
    return {
        "operations_per_s": _rate("multiplyLoop", ALIGNMENT, MULTIPLY_REPEATS),
        "bytes_per_s": max(_rate(loop, share, repeats) for loop in ("readLoop", "copyLoop")),
    }

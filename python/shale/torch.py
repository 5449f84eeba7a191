"""Runs PyTorch models through torch-mlir. `torch.compile(model, backend="shale")` calls `backend`."""

import functools
import io
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch._dynamo.backends.common import aot_autograd
from torch.fx.experimental.symbolic_shapes import statically_known_true

import shale

try:
    from torch_mlir import fx
    from torch_mlir.extras.fx_decomp_util import get_decomposition_table
except ModuleNotFoundError as missing:
    raise shale.Error("error: PyTorch models need torch-mlir: pip install 'shale-mlir[torch]'") from missing

__all__ = ["backend", "export"]

# How many sets of sizes one graph keeps compiled.
KEPT_PROGRAMS = 32
VIEWS = (torch.ops.aten.view.default, torch.ops.aten._unsafe_view.default)


def _shared_sizes(first: Sequence[Any], second: Sequence[Any]) -> int:
    """How many sizes at the start of both shapes are provably equal, leaving at least one of each."""
    equal = [statically_known_true(a == b) for a, b in zip(first[:-1], second[:-1])]
    return [*equal, False].index(False)


def _flatten_merging_views(graph: Any) -> None:
    """Makes a flatten of each view that only merges dimensions. Given a view, torch-mlir may assume that one is 1."""
    for node in [node for node in graph.nodes if node.target in VIEWS]:
        source = node.args[0]
        old, new = source.meta["val"].shape, node.meta["val"].shape
        before = _shared_sizes(old, new)
        after = _shared_sizes(old[before:][::-1], new[before:][::-1])
        if len(old) > len(new) == before + 1 + after:
            node.target, node.args = torch.ops.aten.flatten.using_ints, (source, before, len(old) - after - 1)


def ignore_strides(module: Any) -> None:
    """Lets each view of a graph that mutates nothing copy, should its source lie otherwise than when it was traced."""
    for node in module.graph.nodes:
        if node.target in VIEWS:
            node.target = torch.ops.aten.reshape.default
    module.recompile()


def export(model: Any, *arguments: Any, dynamic_shapes: Any = None) -> bytes:
    """MLIR bytecode for a `torch.nn.Module`, with its weights. The other parameters are `torch.export.export`'s."""
    with torch.no_grad():
        program = torch.export.export(model, arguments, dynamic_shapes=dynamic_shapes, strict=False)
        # Decomposing attention changes the strides of its result.
        program = program.run_decompositions({})
        ignore_strides(program.graph_module)
        program = program.run_decompositions(get_decomposition_table())
        # torch-mlir looks for every buffer in the state, but PyTorch keeps those that are not persistent elsewhere.
        for name in program.graph_signature.non_persistent_buffers:
            program.state_dict[name] = program.constants[name]
        kept = None
        if dynamic_shapes is not None:
            _flatten_merging_views(program.graph)
            kept = ["aten.flatten.using_ints"]
        module = fx.export_and_import(
            program, output_type="linalg-on-tensors", decomposition_table={}, backend_legal_ops=kept
        )
    bytecode = io.BytesIO()
    module.operation.write_bytecode(bytecode)
    return bytecode.getvalue()


def _tensors(values: Sequence[Any]) -> list[Any]:
    return [value for value in values if isinstance(value, torch.Tensor)]


def _describe(values: Sequence[Any]) -> tuple[Any, ...]:
    """Each tensor as its shape and dtype, and anything else, such as a size, as itself."""
    return tuple((tuple(v.shape), v.dtype) if isinstance(v, torch.Tensor) else v for v in values)


def _fill(described: Sequence[Any], make: Callable[[Any, Any], Any]) -> list[Any]:
    """Undoes `_describe`, with `make(shape, dtype)` for each tensor."""
    return [make(*value) if isinstance(value, tuple) else value for value in described]


def _from_array(array: Any, dtype: Any) -> Any:
    # PyTorch takes no bfloat16 from NumPy, and MLIR's integers have no signedness.
    return torch.from_numpy(array.view("int16") if dtype == torch.bfloat16 else array).view(dtype)


def _specialize(graph: Any, inputs: tuple[Any, ...], options: dict[str, Any]) -> Callable[[Sequence[Any]], list[Any]]:
    """Compiles a graph for the described inputs."""
    outputs: list[Any] = []

    def on_tensors(*tensors: Any) -> tuple[Any, ...]:
        remaining = iter(tensors)
        results = graph(*_fill(inputs, lambda shape, dtype: next(remaining)))
        outputs[:] = _describe(results)
        return tuple(_tensors(results))

    module = torch.nn.Module()
    module.forward = on_tensors
    examples = _tensors(_fill(inputs, lambda shape, dtype: torch.empty(shape, dtype=dtype)))
    program = shale.compile(export(module, *examples), **options)

    def call(arguments: Sequence[Any]) -> list[Any]:
        results = program(*(tensor.detach() for tensor in _tensors(arguments)))
        remaining = iter(results if isinstance(results, tuple) else [results])
        return _fill(outputs, lambda shape, dtype: _from_array(next(remaining), dtype))

    return call


def _compile_graph(options: dict[str, Any], graph: Any, example_inputs: Sequence[Any]) -> Any:
    # Tensors reach the program in row-major order, whatever strides the graph was traced with.
    ignore_strides(graph)
    program_for = functools.lru_cache(KEPT_PROGRAMS)(lambda inputs: _specialize(graph, inputs, options))

    def call(arguments: Sequence[Any]) -> list[Any]:
        return program_for(_describe(arguments))(arguments)

    call._boxed_call = True  # type: ignore[attr-defined]
    return call


def backend(graph: Any, example_inputs: Sequence[Any], options: dict[str, Any] | None = None) -> Any:
    """The back end for `torch.compile`. `options` are the keywords of `shale.compile`."""
    compiler = functools.partial(_compile_graph, options or {})
    return aot_autograd(fw_compiler=compiler, decompositions=get_decomposition_table())(graph, example_inputs)

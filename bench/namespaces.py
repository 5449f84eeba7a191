"""Gives a kernel the array namespace of NumPy, PyTorch or JAX. tracing.py has the one that writes MLIR."""

import functools
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from programs import Array, Kernel

# The names that PyTorch and JAX share.
ELEMENTS = {"f64": "float64", "f16": "float16", "bf16": "bfloat16", "i8": "int8"}


def grouped(convolve: Callable[..., Array], permute: Callable[..., Array]) -> Callable[..., Array]:
    """tracing.py's `grouped_conv2d`, from `convolve(x, weights, stride, dilation, groups)` on NCHW and FCHW."""

    def grouped_conv2d(x: Array, weights: Array, stride: int, dilation: int, channels_last: bool) -> Array:
        if channels_last:
            x, weights = permute(x, (0, 3, 4, 1, 2)), permute(weights, (0, 1, 4, 2, 3))
        groups = len(weights)
        x, weights = x.reshape(len(x), -1, *x.shape[3:]), weights.reshape(-1, *weights.shape[2:])
        y = convolve(x, weights, stride, dilation, groups)
        y = y.reshape(len(y), groups, -1, *y.shape[2:])
        return permute(y, (0, 3, 4, 1, 2)) if channels_last else y

    return grouped_conv2d


def namespace(module: Any, convolve: Callable[..., Array], **own: Callable[..., Array]) -> SimpleNamespace:
    def conv2d(x: Array, weights: Array, stride: int) -> Array:
        weights, groups = (weights, 1) if weights.ndim == 4 else (weights[:, None], len(weights))
        return convolve(x, weights, stride, 1, groups)

    return SimpleNamespace(
        conv2d=conv2d,
        grouped_conv2d=grouped(convolve, own["permute"]),
        **{name: getattr(module, name) for name in ("exp", "log", "tanh", "sqrt", "einsum")},
        sum=lambda x, axis: module.sum(x, axis, keepdims=True),
        max=lambda x, axis: module.amax(x, axis, keepdims=True),
        **own,
    )


def reference(kernel: Kernel, inputs: list[Array]) -> Array:
    """The right answer, from NumPy in f64."""

    def windows(x: Array, size: int, stride: int, border: float, dilation: int = 1) -> Array:
        pad = size // 2 * dilation
        x = np.pad(x, [(0, 0)] * 2 + [(pad, pad)] * 2, constant_values=border)
        all_windows = sliding_window_view(x, (2 * pad + 1, 2 * pad + 1), (2, 3))
        return all_windows[:, :, ::stride, ::stride, ::dilation, ::dilation]

    def convolve(x: Array, weights: Array, stride: int, dilation: int, groups: int) -> Array:
        parts = zip(np.split(windows(x, weights.shape[-1], stride, 0, dilation), groups, 1), np.split(weights, groups))
        return np.concatenate([np.einsum("nchwij,fcij->nfhw", *part, optimize=True) for part in parts], 1)

    xp = namespace(
        np,
        convolve,
        relu=lambda x: np.maximum(x, 0),
        permute=np.transpose,
        typed_matmul=lambda a, b, element: np.trunc(a) @ np.trunc(b) if element == "i8" else a @ b,
        take=lambda table, picks, axis: np.take(table, abs(picks).astype(int) % table.shape[axis], axis),
        max_pool=lambda x, size, stride: windows(x, size, stride, -np.inf).max((-2, -1)),
    )
    xp.einsum = functools.partial(np.einsum, optimize=True)
    return kernel.function(xp, *(x.astype(np.float64) for x in inputs))


def in_torch(kernel: Kernel) -> Any:
    """A `torch.nn.Module`, which makes PyTorch's fused library call wherever one covers the whole kernel."""
    import torch
    from torch.nn import functional

    fused: dict[str, Callable[..., Array]] = {
        "gelu": lambda xp, x: functional.gelu(x, approximate="tanh"),
        "softmax": lambda xp, x: torch.softmax(x, -1),
        "layer_norm": lambda xp, x, gain, bias: functional.layer_norm(x, gain.shape, gain, bias),
        "attention": lambda xp, *qkv: functional.scaled_dot_product_attention(*(t[None] for t in qkv))[0],
    }
    function = fused.get(kernel.function.__name__, kernel.function)

    def convolve(x: Array, weights: Array, stride: int, dilation: int, groups: int) -> Array:
        return functional.conv2d(x, weights, None, stride, weights.shape[-1] // 2 * dilation, dilation, groups)

    def typed_matmul(a: Array, b: Array, element: str) -> Array:
        multiply, dtype = torch._int_mm if element == "i8" else torch.mm, getattr(torch, ELEMENTS[element])
        return multiply(a.to(dtype), b.to(dtype)).float()

    xp = namespace(
        torch,
        convolve,
        relu=torch.relu,
        permute=torch.permute,
        typed_matmul=typed_matmul,
        take=lambda table, picks, axis: table.index_select(axis, picks.abs().long() % table.shape[axis]),
        max_pool=lambda x, size, stride: functional.max_pool2d(x, size, stride, size // 2),
    )

    class Module(torch.nn.Module):  # type: ignore[misc]
        def forward(self, *inputs: Array) -> Array:
            return function(xp, *inputs).contiguous()

    return Module().eval()


def in_jax(kernel: Kernel) -> Callable[..., Array]:
    import jax

    def convolve(x: Array, weights: Array, stride: int, dilation: int, groups: int) -> Array:
        padding = [(weights.shape[-1] // 2 * dilation,) * 2] * 2
        return jax.lax.conv_general_dilated(
            x, weights, (stride, stride), padding, rhs_dilation=(dilation, dilation), feature_group_count=groups
        )

    def typed_matmul(a: Array, b: Array, element: str) -> Array:
        with jax.enable_x64(element == "f64"):
            a, b = a.astype(ELEMENTS[element]), b.astype(ELEMENTS[element])
            return jax.lax.dot(a, b, preferred_element_type="int32" if element == "i8" else None).astype("float32")

    def max_pool(x: Array, size: int, stride: int) -> Array:
        padding = [(0, 0)] * 2 + [(size // 2, size // 2)] * 2
        return jax.lax.reduce_window(x, -np.inf, jax.lax.max, (1, 1, size, size), (1, 1, stride, stride), padding)

    xp = namespace(
        jax.numpy,
        convolve,
        relu=jax.nn.relu,
        permute=jax.numpy.transpose,
        max_pool=max_pool,
        typed_matmul=typed_matmul,
        take=lambda table, picks, axis: jax.numpy.take(table, abs(picks).astype("int32") % table.shape[axis], axis),
    )
    return lambda *inputs: kernel.function(xp, *inputs)

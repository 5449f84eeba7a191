"""Gives a kernel the array namespace of NumPy, PyTorch or JAX. tracing.py has the one that writes MLIR."""

import functools
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from programs import Array, Kernel


def namespace(module: Any, **own: Callable[..., Array]) -> SimpleNamespace:
    return SimpleNamespace(
        **{name: getattr(module, name) for name in ("exp", "log", "tanh", "sqrt", "einsum")},
        sum=lambda x, axis: module.sum(x, axis, keepdims=True),
        max=lambda x, axis: module.amax(x, axis, keepdims=True),
        **own,
    )


def reference(kernel: Kernel, inputs: list[Array]) -> Array:
    """The right answer, from NumPy in f64."""

    def windows(x: Array, size: int, stride: int, border: float) -> Array:
        x = np.pad(x, [(0, 0)] * 2 + [(size // 2, size // 2)] * 2, constant_values=border)
        all_windows = sliding_window_view(x, (size, size), (2, 3))  # type: ignore[call-overload]
        return all_windows[:, :, ::stride, ::stride]

    def conv2d(x: Array, weights: Array, stride: int) -> Array:
        formula = "nchwij,fcij->nfhw" if weights.ndim == 4 else "nchwij,cij->nchw"
        return np.einsum(formula, windows(x, weights.shape[-1], stride, 0), weights, optimize=True)

    xp = namespace(
        np,
        relu=lambda x: np.maximum(x, 0),
        permute=np.transpose,
        conv2d=conv2d,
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

    def conv2d(x: Array, weights: Array, stride: int) -> Array:
        weights, groups = (weights, 1) if weights.ndim == 4 else (weights[:, None], len(weights))
        return functional.conv2d(x, weights, stride=stride, padding=weights.shape[-1] // 2, groups=groups)

    xp = namespace(
        torch,
        relu=torch.relu,
        permute=torch.permute,
        conv2d=conv2d,
        max_pool=lambda x, size, stride: functional.max_pool2d(x, size, stride, size // 2),
    )

    class Module(torch.nn.Module):  # type: ignore[misc]
        def forward(self, *inputs: Array) -> Array:
            return function(xp, *inputs).contiguous()

    return Module().eval()


def in_jax(kernel: Kernel) -> Callable[..., Array]:
    import jax

    def conv2d(x: Array, weights: Array, stride: int) -> Array:
        pad = weights.shape[-1] // 2
        weights, groups = (weights, 1) if weights.ndim == 4 else (weights[:, None], len(weights))
        return jax.lax.conv_general_dilated(x, weights, (stride, stride), [(pad, pad)] * 2, feature_group_count=groups)

    def max_pool(x: Array, size: int, stride: int) -> Array:
        padding = [(0, 0)] * 2 + [(size // 2, size // 2)] * 2
        return jax.lax.reduce_window(x, -np.inf, jax.lax.max, (1, 1, size, size), (1, 1, stride, stride), padding)

    xp = namespace(jax.numpy, relu=jax.nn.relu, permute=jax.numpy.transpose, conv2d=conv2d, max_pool=max_pool)
    return lambda *inputs: kernel.function(xp, *inputs)

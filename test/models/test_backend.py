"""Tests `torch.compile(backend="shale")`, `shale.torch.export` and a JAX function against their frameworks."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
import shale.torch
import torch
from iree.compiler.tools import binaries
from torch import nn
from torch.testing import assert_close

import shale


def compiled(function, **keywords):
    return torch.compile(function, backend=shale.torch.backend, **keywords)


@torch.no_grad()
def test_module_follows_its_weights_and_sizes():
    model = nn.Sequential(nn.Conv2d(3, 8, 3), nn.BatchNorm2d(8), nn.ReLU(), nn.Flatten(), nn.Linear(288, 4)).eval()
    fast = compiled(model, options={"threads": 1})
    for batch in (2, 2, 5):
        x = torch.randn(batch, 3, 8, 8)
        assert_close(fast(x), model(x))
        model[0].weight.data.add_(0.1)


def test_gradients():
    model, x = nn.Sequential(nn.Linear(6, 5), nn.Tanh(), nn.Linear(5, 2)), torch.randn(3, 6)
    weights = list(model.parameters())
    assert_close(*(torch.autograd.grad(run(x).square().sum(), weights) for run in (compiled(model), model)))


def test_mutation_strides_and_dtypes():
    def function(x):
        x.add_(1)
        return x.t().view(-1), x > 1, x.to(torch.bfloat16), x.abs().to(torch.uint8), x.sum()

    x = torch.randn(4, 3).t()
    y = x.clone()
    assert_close(compiled(function)(x), function(y))
    assert_close(x, y)


def test_ops_outside_linalg():
    def function(x, rows, updates):
        return x.cumsum(1), *x.sort(dim=1, descending=True), *x.topk(3, 0), x.index_put((rows,), updates, True)

    arguments = torch.randn(5, 37), torch.tensor([4, 1, 4]), torch.randn(3, 37)
    assert_close(compiled(function)(*arguments), function(*arguments))


@torch.no_grad()
def test_views_of_dynamic_sizes():
    class Heads(nn.Linear):
        def forward(self, x):
            heads = super().forward(x).view(*x.shape[:2], -1, 4).transpose(1, 2)
            return (heads @ heads.mT @ heads).transpose(1, 2).reshape(x.shape)

    model, sizes = Heads(8, 8), {0: torch.export.Dim("batch"), 1: torch.export.Dim("length")}
    program = shale.compile(shale.torch.export(model, torch.randn(2, 3, 8), dynamic_shapes=(sizes,)))
    for x in (torch.randn(3, 5, 8), torch.randn(1, 1, 8)):
        assert_close(torch.from_numpy(program(x)), model(x))


def test_random_numbers_advance():
    class Noise(nn.Module):
        def forward(self, x):
            return torch.rand_like(x)

    x = torch.zeros(10000)
    program = shale.compile(shale.torch.export(Noise(), x))
    first, second = program(x), program(x)
    assert (first.mean(), second.mean(), np.abs(first - second).mean()) == pytest.approx((0.5, 0.5, 1 / 3), abs=0.02)


def test_jax_through_stablehlo():
    def block(x, w):
        scores = jax.nn.softmax(x @ x.T / 8)
        return jax.nn.standardize(x + jax.nn.gelu(scores @ x @ w))

    x, w = jax.random.normal(jax.random.key(0), (32, 64)), jnp.eye(64) + 0.01
    stablehlo = jax.jit(block).lower(x, w).as_text()
    lower = [binaries.find_tool("iree-opt"), "--iree-stablehlo-input-transformation-pipeline"]
    linalg = binaries.invoke_immediate(lower, immediate_input=stablehlo.encode())
    assert b"linalg.matmul" in linalg
    np.testing.assert_allclose(shale.compile(linalg)(x, w), block(x, w), atol=1e-5)

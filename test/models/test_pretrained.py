"""Exports the pretrained models of bench/zoo.py, and holds Shale's results to PyTorch's."""

import pytest
import torch
from workloads import MODEL_TOLERANCE, relative_error
from zoo import MODELS

import shale


def assert_agrees(program, network, inputs):
    expected = network(*map(torch.from_numpy, inputs)).numpy()
    assert relative_error(program(*inputs), expected) <= MODEL_TOLERANCE


@pytest.mark.parametrize("name", MODELS)
def test_static_sizes(name):
    model = MODELS[name]
    assert_agrees(shale.compile(model.export(batch=1)), model.load(), model.inputs(1))


@pytest.mark.parametrize(
    ("name", "sizes"),
    [("minilm", [(2, 64), (5, 37), (1, 512), (1, 1)]), ("resnet18", [(1,), (3,)]), ("distilgpt2", [(3, 9), (1, 40)])],
)
def test_one_export_serves_all_sizes(name, sizes):
    model = MODELS[name]
    program, network = shale.compile(model.export(batch=None)), model.load()
    for size in sizes:
        assert_agrees(program, network, model.inputs(*size))

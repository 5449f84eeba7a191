"""What the benchmark times: a kernel, or a pretrained model at one batch size, in the form that each engine reads."""

import functools
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cache
import namespaces
import numpy as np
from programs import Array, Kernel
from tracing import trace
from zoo import MODELS, Model

# A model's largest difference from PyTorch may be this share of PyTorch's largest output.
MODEL_TOLERANCE = 1e-4


class Workload(ABC):
    name: str

    @property
    @abstractmethod
    def key(self) -> object:
        """All that the peers' compiled forms depend on."""

    @abstractmethod
    def inputs(self) -> list[Array]: ...

    @abstractmethod
    def mlir(self, dynamic: bool | None = None) -> Path:
        """The IR that Shale and IREE read, or its variant with all or no sizes dynamic."""

    @abstractmethod
    def in_torch(self) -> Any: ...

    @abstractmethod
    def in_jax(self) -> Callable[..., Array]: ...

    @abstractmethod
    def prepare(self) -> None:
        """Works out the right result. `is_right` may then be called in any process."""

    @abstractmethod
    def is_right(self, result: Array) -> bool: ...

    def tensors(self) -> list[Array]:
        import torch

        return [torch.from_numpy(x) for x in self.inputs()]


@dataclass(frozen=True)
class KernelWorkload(Workload):
    name: str
    kernel: Kernel

    def _text(self, dynamic: bool | None = None) -> str:
        return trace(
            self.kernel.function, self.kernel.shapes, "main", self.kernel.dynamic if dynamic is None else dynamic
        )

    @functools.cached_property
    def key(self) -> object:
        return self._text(), self.kernel.shapes

    def inputs(self) -> list[Array]:
        random = np.random.default_rng(0)
        return [random.standard_normal(shape, np.float32) for shape in self.kernel.shapes]

    def mlir(self, dynamic: bool | None = None) -> Path:
        text = self._text(dynamic)
        return cache.kept_file("kernel.mlir", text, lambda path: path.write_text(text))

    def in_torch(self) -> Any:
        return namespaces.in_torch(self.kernel)

    def in_jax(self) -> Callable[..., Array]:
        return namespaces.in_jax(self.kernel)

    def prepare(self) -> None:
        np.save(cache.location("expected.npy", self.key), namespaces.reference(self.kernel, self.inputs()))

    def is_right(self, result: Array) -> bool:
        expected = np.load(cache.location("expected.npy", self.key))
        tolerance = self.kernel.tolerance * np.abs(expected).max()
        return result.shape == expected.shape and np.allclose(result, expected, 1e-4, tolerance)


@dataclass(frozen=True)
class ModelWorkload(Workload):
    family: str
    batch: int

    @property
    def name(self) -> str:  # type: ignore[override]
        return f"{self.family}-b{self.batch}"

    @property
    def model(self) -> Model:
        return MODELS[self.family]

    @functools.cached_property
    def _origin(self) -> object:
        return self.model.source, cache.versions("timm", "torch", "torch-mlir", "transformers")

    @functools.cached_property
    def key(self) -> object:
        return self._origin, [x.shape for x in self.inputs()]

    def inputs(self) -> list[Array]:
        return self.model.inputs(self.batch)

    def mlir(self, dynamic: bool | None = None) -> Path:
        batch, key = (None, self._origin) if dynamic else (self.batch, self.key)
        return cache.kept_file(f"{self.family}.mlirbc", key, lambda path: path.write_bytes(self.model.export(batch)))

    def in_torch(self) -> Any:
        return self.model.load()

    def in_jax(self) -> Callable[..., Array]:
        """Through torchax. The weights are constants, with which XLA is faster than with arguments."""
        import shale.torch
        import torch
        import torchax.export

        # Otherwise torchax cannot take GPT-2's views of a batch.
        exported = torch.export.export(self.in_torch(), tuple(self.tensors())).run_decompositions({})
        shale.torch.ignore_strides(exported.graph_module)
        weights, function = torchax.export.exported_program_to_jax(exported)
        return lambda *inputs: function(weights, inputs)[0]

    def _expected(self) -> Path:
        def write(path: Path) -> None:
            np.save(path, self.in_torch()(*self.tensors()).numpy())

        return cache.kept_file(f"{self.family}.npy", self.key, write)

    def prepare(self) -> None:
        self._expected()
        self.mlir()

    def is_right(self, result: Array) -> bool:
        return bool(relative_error(result, np.load(self._expected(), mmap_mode="r")) <= MODEL_TOLERANCE)


def relative_error(result: Array, expected: Array) -> float:
    """The largest difference over the largest expected value; infinite or NaN if the two cannot be compared."""
    if result.shape != expected.shape:
        return np.inf
    difference = result - expected
    return float(np.maximum(difference.max(), -difference.min()) / max(expected.max(), -expected.min()))

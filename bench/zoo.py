"""The pretrained models of `make bench` and `make test-models`. PyTorch is imported only to load one."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from programs import Array

LONGEST_TEXT, LARGEST_BATCH = 512, 1024

# For each task, the class of `transformers` that loads it, the output that is kept, and what loading is told.
HEADS: dict[str, tuple[str, str, dict[str, bool]]] = {
    "classify": ("AutoModelForImageClassification", "logits", {}),
    "encode": ("AutoModel", "last_hidden_state", {}),
    "predict": ("AutoModelForCausalLM", "logits", {"use_cache": False}),
}


@dataclass(frozen=True)
class Model:
    source: str
    task: Literal["classify", "encode", "predict"]
    has_attention: bool = True

    @property
    def takes_images(self) -> bool:
        return self.task == "classify"

    def inputs(self, batch: int, length: int = 128) -> list[Array]:
        """Random images, or token numbers and a mask in which the last eighth of the last row is padding."""
        random = np.random.default_rng(0)
        if self.takes_images:
            return [random.standard_normal((batch, 3, 224, 224), np.float32)]
        mask = np.ones((batch, length), np.int64)
        mask[-1, length - length // 8 :] = 0
        return [random.integers(1000, 30000, (batch, length)), mask]

    def load(self) -> Any:
        """A `torch.nn.Module` from positional inputs to one tensor."""
        import torch

        if self.source.startswith("timm/"):
            import timm

            return timm.create_model(f"hf-hub:{self.source}", pretrained=True).eval().requires_grad_(False)

        import transformers

        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        kind, output, options = HEADS[self.task]
        names = ["pixel_values"] if self.takes_images else ["input_ids", "attention_mask"]

        class OneOutput(torch.nn.Module):  # type: ignore[misc]
            def forward(self, *inputs: Array) -> Array:
                return self.model(**dict(zip(names, inputs)))[output]

        module = OneOutput()
        module.model = getattr(transformers, kind).from_pretrained(self.source, **options)
        return module.eval().requires_grad_(False)

    def export(self, batch: int | None) -> bytes:
        """MLIR bytecode. Without a batch size, that and the length of a text are dynamic."""
        import shale.torch
        import torch

        inputs = [torch.from_numpy(x) for x in self.inputs(batch or 2)]
        if batch:
            return shale.torch.export(self.load(), *inputs)
        sizes = {0: torch.export.Dim("batch", max=LARGEST_BATCH)}
        if not self.takes_images:
            sizes[1] = torch.export.Dim("length", max=LONGEST_TEXT)
        dynamic = torch.export.ShapesCollection()
        for tensor in inputs:
            dynamic[tensor] = sizes
        return shale.torch.export(self.load(), *inputs, dynamic_shapes=dynamic)


MODELS = {
    "resnet18": Model("timm/resnet18.a1_in1k", "classify", has_attention=False),
    "resnet50": Model("microsoft/resnet-50", "classify", has_attention=False),
    "minilm": Model("sentence-transformers/all-MiniLM-L6-v2", "encode"),
    "distilgpt2": Model("distilbert/distilgpt2", "predict"),
    "vit": Model("google/vit-base-patch16-224", "classify"),
}

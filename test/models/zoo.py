"""The pretrained models that `make test-models` runs, with their inputs."""

from collections.abc import Callable
from dataclasses import dataclass

import timm
import torch
import transformers


class Output(torch.nn.Module):
    """Gives one named output of a Hugging Face model."""

    def __init__(self, kind, name, output, inputs, **options):
        super().__init__()
        self.model, self.output, self.inputs = kind.from_pretrained(name, **options), output, inputs

    def forward(self, *arguments):
        return self.model(**dict(zip(self.inputs, arguments)))[self.output]


def classifier(name):
    return Output(transformers.AutoModelForImageClassification, name, "logits", ["pixel_values"])


def encoder(name):
    return Output(transformers.AutoModel, name, "last_hidden_state", ["input_ids", "attention_mask"])


def decoder(name):
    return Output(transformers.AutoModelForCausalLM, name, "logits", ["input_ids", "attention_mask"], use_cache=False)


def image():
    return (torch.randn(1, 3, 224, 224),)


def tokens(batch, length):
    """Token numbers, and a mask in which the last tokens of the last row are padding."""
    mask = torch.ones(batch, length, dtype=torch.int64)
    mask[-1, length - length // 8 :] = 0
    return torch.randint(1000, 30000, (batch, length)), mask


@dataclass(frozen=True)
class Model:
    source: str
    load: Callable
    # Each call's arguments. The first is timed, and is the example for the export.
    calls: Callable
    dynamic_shapes: object = None


TEXT = {0: torch.export.Dim("batch", max=1024), 1: torch.export.Dim("length", max=512)}
MINILM = "sentence-transformers/all-MiniLM-L6-v2"
MODELS = {
    "resnet18": Model(
        "timm/resnet18.a1_in1k", lambda name: timm.create_model(f"hf-hub:{name}", pretrained=True), lambda: [image()]
    ),
    "minilm": Model(MINILM, encoder, lambda: [tokens(1, 128)]),
    "minilm-dynamic": Model(
        MINILM, encoder, lambda: [tokens(2, 64), tokens(5, 37), tokens(1, 512), tokens(1, 1)], ((TEXT, TEXT),)
    ),
    "distilgpt2": Model("distilbert/distilgpt2", decoder, lambda: [tokens(1, 128)]),
    "resnet50": Model("microsoft/resnet-50", classifier, lambda: [image()]),
    "vit": Model("google/vit-base-patch16-224", classifier, lambda: [image()]),
}

"""MiniLM and ResNet-18 in PyTorch's functional API, for the tests and the benchmark."""

import json
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file
from torch.nn import functional


class Bert:
    def __init__(self, folder: Path) -> None:
        self.config = json.loads((folder / "config.json").read_text())
        self.weights = {k: v.clone() for k, v in load_file(folder / "model.safetensors").items()}

    def __call__(self, ids: Any, mask: Any) -> Any:
        batch, tokens = ids.shape
        x = functional.embedding(ids, self.weights["embeddings.word_embeddings.weight"])
        x += self.weights["embeddings.token_type_embeddings.weight"][0]
        x += self.weights["embeddings.position_embeddings.weight"][:tokens]
        x = self.norm(x, "embeddings.LayerNorm")
        for layer in range(self.config["num_hidden_layers"]):
            at = f"encoder.layer.{layer}."
            query, key, value = (
                self.linear(x, at + "attention.self." + name)
                .view(batch, tokens, self.config["num_attention_heads"], -1)
                .transpose(1, 2)
                for name in ("query", "key", "value")
            )
            mixed = functional.scaled_dot_product_attention(query, key, value, mask[:, None, None])
            mixed = self.linear(mixed.transpose(1, 2).flatten(2), at + "attention.output.dense")
            x = self.norm(mixed.add_(x), at + "attention.output.LayerNorm")
            hidden = functional.gelu(self.linear(x, at + "intermediate.dense"))
            x = self.norm(self.linear(hidden, at + "output.dense").add_(x), at + "output.LayerNorm")
        return x

    def affine(self, module: str) -> tuple[Any, Any]:
        return self.weights[module + ".weight"], self.weights[module + ".bias"]

    def linear(self, x: Any, module: str) -> Any:
        return functional.linear(x, *self.affine(module))

    def norm(self, x: Any, module: str) -> Any:
        epsilon = self.config["layer_norm_eps"]
        return functional.layer_norm(x, x.shape[-1:], *self.affine(module), epsilon)


class ResNet18:
    """The network as it was trained, with each batch normalisation a step of its own."""

    def __init__(self, folder: Path) -> None:
        self.weights = load_file(folder / "model.safetensors")

    def __call__(self, images: Any) -> Any:
        x = functional.max_pool2d(self.unit(images, "conv1", "bn1", 2).relu_(), 3, 2, 1)
        for stage in range(1, 5):
            for block in range(2):
                at = f"layer{stage}.{block}."
                stride = 2 if stage > 1 and block == 0 else 1
                y = self.unit(x, at + "conv1", at + "bn1", stride).relu_()
                y = self.unit(y, at + "conv2", at + "bn2", 1)
                if stride == 2:
                    x = self.unit(x, at + "downsample.0", at + "downsample.1", 2)
                x = y.add_(x).relu_()
        return functional.linear(x.mean((2, 3)), self.weights["fc.weight"], self.weights["fc.bias"])

    def statistics(self, norm: str) -> list[Any]:
        return [
            self.weights[f"{norm}.{n}"] for n in ("running_mean", "running_var", "weight", "bias")
        ]

    def unit(self, x: Any, conv: str, norm: str, stride: int) -> Any:
        weight = self.weights[conv + ".weight"]
        x = functional.conv2d(x, weight, None, stride, weight.shape[-1] // 2)
        return functional.batch_norm(x, *self.statistics(norm))


class FastResNet18(ResNet18):
    """The same, set up for inference: normalisations folded in, and channels last."""

    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        self.folded: dict[str, tuple[Any, Any]] = {}

    def __call__(self, images: Any) -> Any:
        return super().__call__(images.contiguous(memory_format=torch.channels_last))

    def unit(self, x: Any, conv: str, norm: str, stride: int) -> Any:
        if conv not in self.folded:
            mean, variance, gain, shift = self.statistics(norm)
            scale = gain * torch.rsqrt(variance + 1e-5)
            weight = self.weights[conv + ".weight"] * scale.view(-1, 1, 1, 1)
            weight = weight.contiguous(memory_format=torch.channels_last)
            self.folded[conv] = weight, shift - mean * scale
        weight, bias = self.folded[conv]
        return functional.conv2d(x, weight, bias, stride, weight.shape[-1] // 2)

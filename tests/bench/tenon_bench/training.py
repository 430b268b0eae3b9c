"""A whole training step in PyTorch. TrainingStep.java has the same models."""

import math
import sys
from itertools import accumulate
from typing import Any

import torch
from torch.nn import functional as F

WIDTH, HEADS = 384, 12
WEIGHTS = {
    "mlp": [(512, 784), (512, 512), (10, 512)],
    "cnn": [(32, 1, 3, 3), (64, 32, 3, 3), (128, 64 * 7 * 7), (10, 128)],
    "transformer": [
        *[(WIDTH, WIDTH)] * 4,
        *[(WIDTH,), (4 * WIDTH, WIDTH), (WIDTH, 4 * WIDTH), (WIDTH,), (10, WIDTH)],
    ],
}
Layers = list[tuple[Any, Any]]


def mlp(p: Layers, x: Any) -> Any:
    return F.linear(F.linear(F.linear(x, *p[0]).relu_(), *p[1]).relu_(), *p[2])


def cnn(p: Layers, x: Any) -> Any:
    for layer in p[:2]:
        x = F.max_pool2d(F.conv2d(x, *layer, padding=1).relu_(), 2)
    return F.linear(F.linear(x.flatten(1), *p[2]).relu_(), *p[3])


def transformer(p: Layers, x: Any) -> Any:
    query, key, value = (F.linear(x, *w).unflatten(2, (HEADS, -1)).transpose(1, 2) for w in p[:3])
    mixed = F.scaled_dot_product_attention(query, key, value).transpose(1, 2).flatten(2)
    x = F.layer_norm(F.linear(mixed, *p[3]) + x, (WIDTH,), *p[4])
    x = F.layer_norm(F.linear(F.gelu(F.linear(x, *p[5])), *p[6]) + x, (WIDTH,), *p[7])
    return F.linear(x.mean(1), *p[8])


class Step:
    """Takes two steps at once, so that the loss that is compared depends on the updates."""

    def __init__(self, model: str, batch: Any, labels: Any, numbers: Any) -> None:
        self.model = {"mlp": mlp, "cnn": cnn, "transformer": transformer}[model]
        self.layers: Layers = []
        with torch.inference_mode(False):
            self.batch, self.labels, start = batch.clone(), labels.clone(), 0
            for shape in WEIGHTS[model]:
                cut = numbers[start : start + math.prod(shape)].clone().view(shape)
                weight, bias = cut / math.sqrt(math.prod(shape[1:])), torch.zeros(shape[0])
                self.layers.append((weight.requires_grad_(), bias.requires_grad_()))
                start += math.prod(shape)
            # The fused one is PyTorch's fastest.
            self.optimizer = torch.optim.AdamW(
                [x for p in self.layers for x in p], 1e-4, fused=True
            )
        self()
        self()

    def __call__(self) -> Any:
        with torch.inference_mode(False):
            self.optimizer.zero_grad()
            loss = F.cross_entropy(self.model(self.layers, self.batch), self.labels)
            loss.backward()
            self.optimizer.step()
            return loss.detach()


def peak_bytes(model: str, shape: list[int]) -> int:
    """The most that PyTorch's allocator holds at once, with the batch and the optimizer's state."""
    numbers = torch.randn(1 << 21)
    batch, labels = torch.randn(shape), torch.zeros(shape[0], dtype=torch.int64)
    with torch.profiler.profile(profile_memory=True) as profile:
        Step(model, batch, labels, numbers)
    events = sorted(profile.profiler.kineto_results.events(), key=lambda event: event.start_ns())
    return int(max(accumulate(event.nbytes() for event in events if event.name() == "[memory]")))


if __name__ == "__main__":
    print(peak_bytes(sys.argv[1], list(map(int, sys.argv[2:]))))

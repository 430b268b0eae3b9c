"""Trains in PyTorch, for FineTuneTest.

usage: training_reference.py minilm MODEL_DIR batches.npz   prints the loss of each step
       training_reference.py optimizers                     prints where each one ends
"""

import sys
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch.nn import functional


def minilm(folder: str, file: str) -> None:
    """Each text of a batch's first half is to be nearest to its partner in the second."""
    from transformers import BertModel

    model = BertModel.from_pretrained(folder, add_pooling_layer=False).eval()
    optimizer = torch.optim.AdamW(model.parameters(), 2e-5)
    for ids in torch.from_numpy(np.load(file)["ids"]):
        mask = ids != 0
        states = model(ids, mask).last_hidden_state
        first, second = functional.normalize((states * mask[..., None]).sum(1)).chunk(2)
        loss = functional.cross_entropy(first @ second.T * 5, torch.arange(len(first)))
        optimizer.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.step()
        print(loss.item())


def optimizers() -> None:
    makers: list[Callable[[Any], Any]] = [
        lambda p: torch.optim.SGD(p, 0.1),
        lambda p: torch.optim.SGD(p, 0.1, momentum=0.9, weight_decay=0.2),
        lambda p: torch.optim.SGD(p, 0.1, momentum=0.8, nesterov=True),
        lambda p: torch.optim.AdamW(p, 0.1),
        lambda p: torch.optim.AdamW(p, 0.1, (0.7, 0.9), 0.01, 0.3),
    ]
    for make in makers:
        x = torch.arange(5.0, dtype=torch.float64).requires_grad_()
        optimizer = make([x])
        for _ in range(20):
            optimizer.zero_grad()
            (x.sin() * x).sum().backward()
            optimizer.step()
        print(*x.tolist())


if __name__ == "__main__":
    if sys.argv[1] == "minilm":
        minilm(*sys.argv[2:])
    else:
        optimizers()

"""Writes PyTorch's logits for the tensor "input" of an npz file.

usage: classify_reference.py MODEL_DIR IN.npz OUT.npy
"""

import sys
from pathlib import Path

import numpy as np
import torch
from torch_models import ResNet18

if __name__ == "__main__":
    folder, saved, output = map(Path, sys.argv[1:])
    np.save(output, ResNet18(folder)(torch.from_numpy(np.load(saved)["input"])).numpy())

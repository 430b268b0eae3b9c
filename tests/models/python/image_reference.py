"""Draws pictures into a folder, each with timm's input tensor for it as Pillow computes it.

usage: image_reference.py FOLDER
"""

import sys
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageDraw

SIDE, SCALED = 224, int(224 / 0.95)
MEAN, STD = np.array([0.485, 0.456, 0.406]), np.array([0.229, 0.224, 0.225])

PICTURES = {
    "wide.jpg": ("RGB", 641, 427),
    "tall.png": ("RGB", 301, 500),
    "small.png": ("RGB", 50, 37),
    "grey.jpg": ("L", 400, 300),
    "palette.gif": ("P", 300, 240),
    "transparent.png": ("RGBA", 260, 260),
}


def draw(mode: str, width: int, height: int) -> Any:
    random = np.random.default_rng(width)
    colours = random.integers(0, 256, (6, 6, 4), dtype=np.uint8)
    picture = Image.fromarray(colours).resize((width, height), Image.Resampling.BICUBIC)
    pen = ImageDraw.Draw(picture)
    for x, y, radius in random.random((12, 3)) * (width, height, width / 8):
        pen.circle((x, y), radius, tuple(random.integers(0, 256, 4).tolist()), "black")
    return picture if mode == "RGBA" else picture.convert("RGB").convert(mode)


def prepare(file: Path) -> Any:
    picture = Image.open(file).convert("RGB")
    width, height = (SCALED * side // min(picture.size) for side in picture.size)
    left, top = round((width - SIDE) / 2), round((height - SIDE) / 2)
    picture = picture.resize((width, height), Image.Resampling.BICUBIC)
    pixels = np.asarray(picture.crop((left, top, left + SIDE, top + SIDE))) / 255
    return ((pixels - MEAN) / STD).transpose(2, 0, 1)[None].astype(np.float32)


if __name__ == "__main__":
    for name, form in PICTURES.items():
        file = Path(sys.argv[1], name)
        draw(*form).save(file)
        np.save(f"{file}.npy", prepare(file))

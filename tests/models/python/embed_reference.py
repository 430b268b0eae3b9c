"""What Hugging Face's tokenizers and ONNX Runtime make of text.

usage: embed_reference.py embed SENTENCES OUT.npy   embeds each line by itself, without padding
       embed_reference.py tokens SENTENCES          prints the ids of each line
       embed_reference.py characters                prints code points, each with the ids of a_b
"""

import sys
import unicodedata
from pathlib import Path

import numpy as np
import onnxruntime
from model_cache import MINILM_ONNX, model_folder
from tokenizers import Tokenizer, Truncation

FOLDER = model_folder(MINILM_ONNX)
SETTINGS = Tokenizer.from_file(FOLDER / "tokenizer.json")
SETTINGS.padding = None
SETTINGS.truncation = Truncation(max_length=256)
TOKENIZER = SETTINGS.compile()


def tokens(file: str) -> list[list[int]]:
    lines = Path(file).read_bytes().decode().removesuffix("\n").split("\n")
    return [TOKENIZER.encode(line).ids for line in lines]


def embed(file: str, output: str) -> None:
    session = onnxruntime.InferenceSession(FOLDER / "onnx/model.onnx")
    rows = []
    for line in tokens(file):
        ids = np.array([line])
        inputs = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
        mean = session.run(None, inputs)[0][0].mean(0)
        rows.append(mean / np.linalg.norm(mean))
    np.save(output, np.stack(rows))


def characters() -> None:
    """Those whose category has stood since Unicode 3.2, on which any two libraries must agree."""
    for character in map(chr, range(0xF0100)):
        category = unicodedata.ucd_3_2_0.category(character)
        if category == unicodedata.category(character) and category not in ("Cn", "Cs"):
            print(ord(character), TOKENIZER.encode(f"a{character}b").ids)


if __name__ == "__main__":
    if sys.argv[1] == "embed":
        embed(*sys.argv[2:])
    elif sys.argv[1] == "tokens":
        print(*tokens(sys.argv[2]), sep="\n")
    else:
        characters()

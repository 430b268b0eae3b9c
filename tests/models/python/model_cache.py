"""Downloads a model from Hugging Face into the tools cache, and prints its folder.

usage: model_cache.py NAME   (with gradle/tools on PYTHONPATH)
"""

import sys
from pathlib import Path

from tools_cache import cached

MINILM = "sentence-transformers/all-MiniLM-L6-v2"
MINILM_WHOLE = MINILM + "+modules"
MINILM_ONNX = "Xenova/all-MiniLM-L6-v2"
RESNET = "timm/resnet18.a1_in1k"
SMOLLM = "HuggingFaceTB/SmolLM2-135M-Instruct"

FILES = {
    MINILM: ["model.safetensors", "config.json", "vocab.txt"],
    MINILM_WHOLE: [
        *["model.safetensors", "config.json", "tokenizer.json", "tokenizer_config.json"],
        *["modules.json", "sentence_bert_config.json", "1_Pooling/config.json"],
    ],
    MINILM_ONNX: ["onnx/model.onnx", "tokenizer.json"],
    SMOLLM: ["model.safetensors", "config.json", "tokenizer.json", "tokenizer_config.json"],
    RESNET: ["model.safetensors", "config.json"],
}


def model_folder(name: str) -> Path:
    def install(folder: Path) -> None:
        from huggingface_hub import hf_hub_download

        for file in FILES[name]:
            hf_hub_download(name.partition("+")[0], file, local_dir=folder)

    return cached("model-" + name.replace("/", "-"), FILES[name], install)


if __name__ == "__main__":
    print(model_folder(sys.argv[1]))

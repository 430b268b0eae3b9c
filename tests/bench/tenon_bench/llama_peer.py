"""llama.cpp, through its C API, doing what Generate does with --ids and --json.

usage: llama_peer.py convert MODEL_DIR model.gguf
       llama_peer.py run model.gguf 1,2,3 TOKENS THREADS flash|plain
"""

import ctypes
import json
import sys
import time
from pathlib import Path
from typing import Any

import numpy as np


def convert(folder: str, file: str) -> None:
    """Writes F16 weights, and no vocabulary."""
    import gguf
    from safetensors.torch import load_file

    config = json.loads(Path(folder, "config.json").read_text())
    heads, key_heads = config["num_attention_heads"], config["num_key_value_heads"]
    writer = gguf.GGUFWriter(file, "llama")
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(heads)
    writer.add_head_count_kv(key_heads)
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_vocab_size(config["vocab_size"])
    writer.add_tokenizer_model("no_vocab")
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    for name, tensor in load_file(Path(folder, "model.safetensors")).items():
        values = tensor.float().numpy()
        count = heads if "q_proj" in name else key_heads if "k_proj" in name else 0
        if count:
            # Its rotary embedding pairs neighbours.
            values = (
                values.reshape(count, 2, -1, values.shape[1]).swapaxes(1, 2).reshape(values.shape)
            )
        stored = values.astype(np.float16) if values.ndim == 2 else values
        writer.add_tensor(names.get_name(name, try_suffixes=(".weight",)), stored)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def run(file: str, ids: str, tokens: str, threads: str, attention: str) -> None:
    import llama_cpp as api

    quiet = api.llama_log_callback(lambda level, text, data: None)
    api.llama_log_set(quiet, None)
    api.llama_backend_init()
    model = api.llama_model_load_from_file(file.encode(), api.llama_model_default_params())
    settings = api.llama_context_default_params()
    settings.n_threads = settings.n_threads_batch = int(threads)
    settings.flash_attn_type = int(attention == "flash")
    context = api.llama_init_from_model(model, settings)
    size = api.llama_vocab_n_tokens(api.llama_model_get_vocab(model))

    def read(unread: list[int]) -> int:
        array = (ctypes.c_int32 * len(unread))(*unread)
        if api.llama_decode(context, api.llama_batch_get_one(array, len(unread))) != 0:
            sys.exit("llama.cpp could not decode")
        return int(np.ctypeslib.as_array(api.llama_get_logits_ith(context, -1), (size,)).argmax())

    def generate(prompt: list[int]) -> dict[str, Any]:
        api.llama_memory_clear(api.llama_get_memory(context), True)
        start = time.perf_counter()
        made = [read(prompt)]
        first = time.perf_counter()
        while len(made) < int(tokens):
            made.append(read(made[-1:]))
        return {
            "ids": made,
            "promptTokensPerSecond": len(prompt) / (first - start),
            "tokensPerSecond": (len(made) - 1) / (time.perf_counter() - first),
        }

    prompt = list(map(int, ids.split(",")))
    generate(prompt)
    print(json.dumps(generate(prompt)))


if __name__ == "__main__":
    if sys.argv[1] == "convert":
        convert(*sys.argv[2:])
    else:
        run(*sys.argv[2:])

"""Generates with transformers in float32, for GenerateTest.

usage: generate_reference.py tiny FOLDER                   writes a random model, in shards
       generate_reference.py FOLDER 1,2,3 TOKENS out.npz   writes the greedy ids, and their logits
"""

import sys

import numpy as np
import torch
from transformers import LlamaConfig, LlamaForCausalLM


def tiny(folder: str) -> None:
    """With what SmolLM2 lacks: a head and a head size of its own, and Llama 3's rotation."""
    torch.manual_seed(1)
    rotation = {"rope_type": "llama3", "rope_theta": 500.0, "factor": 8.0}
    rotation |= {"low_freq_factor": 1.0, "high_freq_factor": 4.0}
    config = LlamaConfig(
        vocab_size=300,
        hidden_size=40,
        intermediate_size=70,
        num_hidden_layers=2,
        num_attention_heads=4,
        num_key_value_heads=2,
        head_dim=16,
        max_position_embeddings=1024,
        rope_scaling=rotation | {"original_max_position_embeddings": 64},
        initializer_range=0.2,
    )
    LlamaForCausalLM(config).half().save_pretrained(folder, max_shard_size="40KB")


def generate(folder: str, ids: str, tokens: str, file: str) -> None:
    model = LlamaForCausalLM.from_pretrained(folder, dtype=torch.float32)
    unread, cache, made, logits = torch.tensor([list(map(int, ids.split(",")))]), None, [], []
    with torch.inference_mode():
        for _ in range(int(tokens)):
            output = model(unread, past_key_values=cache, use_cache=True)
            unread, cache = output.logits[:, -1:].argmax(-1), output.past_key_values
            made.append(unread.item())
            logits.append(output.logits[0, -1].numpy())
    np.savez(file, ids=made, logits=logits)


if __name__ == "__main__":
    if sys.argv[1] == "tiny":
        tiny(sys.argv[2])
    else:
        generate(*sys.argv[1:])

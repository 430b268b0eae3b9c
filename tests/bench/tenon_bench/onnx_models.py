"""The models in ONNX Runtime: MiniLM's published export, and a ResNet-18 made from its weights."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from onnx import TensorProto, helper, numpy_helper
from safetensors.numpy import load_file


def session(model: str | bytes, threads: int) -> Any:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])


def bert(folder: Path, threads: int) -> Callable[..., Any]:
    encoder = session(str(folder / "onnx/model.onnx"), threads)
    return lambda ids, mask: encoder.run(
        None,
        {
            "input_ids": ids,
            "attention_mask": mask.astype(np.int64),
            "token_type_ids": np.zeros_like(ids),
        },
    )


def resnet(folder: Path, threads: int, shape: tuple[int, ...]) -> Callable[..., Any]:
    weights = load_file(folder / "model.safetensors")
    nodes: list[Any] = []

    def node(op: str, *inputs: str, **attributes: Any) -> str:
        output = f"value{len(nodes)}"
        nodes.append(helper.make_node(op, inputs, [output], **attributes))
        return output

    def unit(x: str, conv: str, norm: str, stride: int) -> str:
        padding = weights[conv + ".weight"].shape[-1] // 2
        x = node("Conv", x, conv + ".weight", strides=[stride] * 2, pads=[padding] * 4)
        names = ("weight", "bias", "running_mean", "running_var")
        return node("BatchNormalization", x, *(f"{norm}.{name}" for name in names))

    x = node("Relu", unit("image", "conv1", "bn1", 2))
    x = node("MaxPool", x, kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)
    for at in (f"layer{stage}.{block}." for stage in "1234" for block in "01"):
        halves = at + "downsample.0.weight" in weights
        first = node("Relu", unit(x, at + "conv1", at + "bn1", 2 if halves else 1))
        second = unit(first, at + "conv2", at + "bn2", 1)
        shortcut = unit(x, at + "downsample.0", at + "downsample.1", 2) if halves else x
        x = node("Relu", node("Add", second, shortcut))
    x = node(
        "Gemm", node("Flatten", node("GlobalAveragePool", x)), "fc.weight", "fc.bias", transB=1
    )

    graph = helper.make_graph(
        nodes,
        "resnet18",
        [helper.make_tensor_value_info("image", TensorProto.FLOAT, shape)],
        [helper.make_tensor_value_info(x, TensorProto.FLOAT, None)],
        [numpy_helper.from_array(value, name) for name, value in weights.items() if value.ndim],
    )
    model = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)])
    network = session(model.SerializeToString(), threads)
    return lambda image: network.run(None, {"image": image})

"""What NumPy's users write for the ops that it lacks, without needless temporaries."""

from typing import Any

import numpy as np


def softmax(x: Any) -> Any:
    result = x - x.max(-1, keepdims=True)
    np.exp(result, out=result)
    result /= result.sum(-1, keepdims=True)
    return result


def layer_norm(x: Any, weight: Any, bias: Any) -> Any:
    result = x - x.mean(-1, keepdims=True)
    result /= np.sqrt(np.vecdot(result, result)[..., None] / x.shape[-1] + 1e-5)
    result *= weight
    result += bias
    return result


def top_k(x: Any, k: int) -> tuple[Any, Any]:
    chosen = np.argpartition(x, -k)[..., -k:]
    order = np.argsort(np.take_along_axis(x, chosen, -1))[..., ::-1]
    indices = np.take_along_axis(chosen, order, -1)
    return np.take_along_axis(x, indices, -1), indices


def assigned(x: Any, values: Any, indices: Any) -> Any:
    result = x.copy()
    result[indices] = values
    return result


def added_at(x: Any, values: Any, indices: Any) -> Any:
    result = x.copy()
    np.add.at(result, indices, values)
    return result


def nms(boxes: Any, scores: Any, threshold: float) -> Any:
    areas = (boxes[:, 2:] - boxes[:, :2]).prod(1)
    rest, kept = np.argsort(-scores, kind="stable"), []
    while len(rest):
        best, rest = rest[0], rest[1:]
        kept.append(best)
        low = np.maximum(boxes[best, :2], boxes[rest, :2])
        shared = (np.minimum(boxes[best, 2:], boxes[rest, 2:]) - low).clip(0).prod(1)
        rest = rest[shared / (areas[best] + areas[rest] - shared) <= threshold]
    return np.array(kept)


def rotary(x: Any, cos: Any, sin: Any) -> Any:
    first, second = np.split(x, 2, -1)
    return np.concat([first * cos - second * sin, second * cos + first * sin], -1)


def replaced(table: Any, row: Any) -> Any:
    for i in range(len(table)):
        table[i] = row
    return table[-1]


def appended(row: Any, count: int) -> Any:
    rows = []
    while len(rows) < count:
        rows.append(row)
    return np.stack(rows)

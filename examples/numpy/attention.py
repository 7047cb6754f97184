"""../attention.cpp in NumPy."""

import numpy as np
from samples import Array, made_up, show, softmax


def attention(x: Array, weights: list[Array], heads: int, width: int) -> Array:
    q, k, v = ((x @ w).reshape(-1, heads, width) for w in weights[:3])
    scores = np.einsum("qhd,khd->hqk", q, k) / np.sqrt(width)
    focus = softmax(np.where(np.tri(len(x), dtype=bool), scores, -np.inf))
    result: Array = np.einsum("hqk,khd->qhd", focus, v).reshape(len(x), -1) @ weights[3]
    return result


for length in (1, 5, 33):
    y = attention(made_up((length, 64), 35), [made_up((64, 64), seed, 0.3) for seed in (1, 2, 3, 4)], 4, 16)
    show("start of the last row", y[-1, :6])

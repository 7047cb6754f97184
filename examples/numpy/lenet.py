"""../lenet.cpp in NumPy."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from samples import Array, made_up, show, softmax


def conv2d(x: Array, kernel: Array, padding: int = 0) -> Array:
    padded = np.pad(x, [(0, 0), (padding, padding), (padding, padding), (0, 0)])
    windows = sliding_window_view(padded, (1, *kernel.shape[:3]))[:, :, :, 0, 0]
    result: Array = np.einsum("nhwijc,ijco->nhwo", windows, kernel)
    return result


def max_pool2d(x: Array) -> Array:
    n, h, w, c = x.shape
    result: Array = x.reshape(n, h // 2, 2, w // 2, 2, c).max((2, 4))
    return result


def lenet(images: Array, weights: list[Array]) -> Array:
    k1, b1, k2, b2, w3, b3, w4, b4, w5, b5 = weights
    x1 = max_pool2d(np.maximum(conv2d(images, k1, padding=2) + b1, 0))
    x2 = max_pool2d(np.maximum(conv2d(x1, k2) + b2, 0))
    x3 = np.maximum(x2.reshape(len(x2), -1) @ w3 + b3, 0)
    x4 = np.maximum(x3 @ w4 + b4, 0)
    return softmax(x4 @ w5 + b5)


SIZES = [(5, 5, 1, 6), (6,), (5, 5, 6, 16), (16,), (400, 120), (120,), (120, 84), (84,), (84, 10), (10,)]
chances = lenet(made_up((2, 28, 28, 1), 36), [made_up(sizes, i + 1, 0.2) for i, sizes in enumerate(SIZES)])
show("image 0", chances[0])
show("image 1", chances[1])

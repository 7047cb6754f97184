"""The twin of ../samples.hpp. Each program here prints what the C++ example of the same name must print."""

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]


def made_up(sizes: tuple[int, ...], seed: int, scale: float = 1) -> Array:
    i = np.arange(np.prod(sizes))
    values: Array = scale * ((7 * i * i + 13 * i + 29 * seed) % 1009 - 504) / 504
    return values.reshape(sizes)


def softmax(x: Array) -> Array:
    powers: Array = np.exp(x - x.max(-1, keepdims=True))
    powers /= powers.sum(-1, keepdims=True)
    return powers


def show(label: str, values: Array) -> None:
    print(f"{label}:", *(f"{value:.3f}" for value in values))

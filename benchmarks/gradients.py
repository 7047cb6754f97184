#!/usr/bin/env python3
"""Times jax.jit(jax.value_and_grad(loss)) against `xshape grad` of the exported loss, once they agree. Needs JAX."""

import pathlib
import subprocess
import tempfile
from collections.abc import Callable
from typing import Any

import numpy as np
import racing

options = racing.start(__doc__)

import jax  # noqa: E402
import jax.numpy as jnp  # noqa: E402
from jax import Array, lax  # noqa: E402

random = np.random.default_rng(0)


def weights(*sizes: int) -> Any:
    return random.standard_normal(sizes, np.float32) / np.float32(np.prod(sizes[:-1])) ** 0.5


def cross_entropy(scores: Array) -> Array:
    count, classes = scores.shape
    return -(jax.nn.log_softmax(scores) * jax.nn.one_hot(jnp.arange(count) % classes, classes)).sum() / count


def perceptron(x: Array, w1: Array, b1: Array, w2: Array, b2: Array, w3: Array) -> Array:
    return cross_entropy(jax.nn.relu(jax.nn.relu(x @ w1 + b1) @ w2 + b2) @ w3)


def convolutional(x: Array, k1: Array, b1: Array, k2: Array, b2: Array, w: Array) -> Array:
    for kernel, bias in (k1, b1), (k2, b2):
        x = lax.conv_general_dilated(x, kernel, (1, 1), "SAME", dimension_numbers=("NHWC", "HWIO", "NHWC"))
        x = lax.reduce_window(jax.nn.relu(x + bias), -jnp.inf, lax.max, (1, 2, 2, 1), (1, 2, 2, 1), "VALID")
    return cross_entropy(x.reshape(len(x), -1) @ w)


def transformer(x: Array, qkv: Array, out: Array, up: Array, down: Array, gain: Array) -> Array:
    q, k, v = jnp.moveaxis((jax.nn.standardize(x) * gain @ qkv).reshape(*x.shape[:2], 3, 4, -1), 2, 0)
    chances = jax.nn.softmax(jnp.einsum("bqhd,bkhd->bhqk", q, k) / 8)
    x = x + jnp.einsum("bhqk,bkhd->bqhd", chances, v).reshape(x.shape) @ out
    x = x + jax.nn.gelu(jax.nn.standardize(x) @ up) @ down
    return (x * x).mean()


def recurrent(x: Array, across: Array, inward: Array, outward: Array) -> Array:
    def step(state: Array, row: Array) -> tuple[Array, Array]:
        state = jnp.tanh(state @ across + row @ inward)
        return state, state @ outward

    predictions = lax.scan(step, jnp.zeros(len(across)), x[:-1])[1]
    return ((predictions - x[1:]) ** 2).mean()


MODELS: list[tuple[str, Callable[..., Array], list[tuple[int, ...]]]] = [
    ("perceptron", perceptron, [(128, 784), (784, 512), (512,), (512, 512), (512,), (512, 10)]),
    ("convolutional", convolutional, [(32, 32, 32, 3), (3, 3, 3, 32), (32,), (3, 3, 32, 64), (64,), (4096, 10)]),
    ("transformer", transformer, [(8, 128, 256), (256, 768), (256, 256), (256, 1024), (1024, 256), (256,)]),
    ("recurrent_2000", recurrent, [(2000, 16), (64, 64), (16, 64), (64, 16)]),
    ("recurrent_20000", recurrent, [(20000, 16), (64, 64), (16, 64), (64, 16)]),
]


def race_one(
    race: racing.Race, name: str, loss: Callable[..., Array], sizes: list[tuple[int, ...]], folder: pathlib.Path
) -> str:
    """The data is integers, so that only the weights get gradients."""
    arguments = [random.integers(-64, 64, sizes[0], np.int32), *(weights(*each) for each in sizes[1:])]

    def of_numbers(x: Array, *parameters: Array) -> Array:
        return loss(x / 32, *parameters)

    forward = racing.export(jax.jit(of_numbers), arguments, folder)
    both = [str(folder / "both.hlo"), forward[1]]
    pathlib.Path(both[0]).write_bytes(subprocess.check_output([options.xshape, "grad", forward[0]]))
    step, resident = jax.jit(jax.value_and_grad(of_numbers, range(1, len(sizes)))), jax.device_put(arguments)
    race.result(both, folder)
    for i, want in enumerate(jax.tree.leaves(step(*resident))):
        racing.check_agreement(name, np.load(folder / f"out{i}.npy"), want)
    race.run(name, lambda: jax.block_until_ready(step(*resident)), both)
    times = [(race.own_ms(both), race.own_ms(forward)) for _ in range(options.rounds)]
    return f"{name} {min(each[0] for each in times) / min(each[1] for each in times):.2f}"


def main() -> None:
    race = racing.Race(options, "XLA")
    with tempfile.TemporaryDirectory() as folder:
        costs = [race_one(race, *model, pathlib.Path(folder)) for model in MODELS if race.takes(model[0])]
    race.finish()
    print("over xshape's own forward pass:", ", ".join(costs))


if __name__ == "__main__":
    main()

#!/usr/bin/env python3
"""Times whole JAX programs under jax.jit and under `xshape bench`, once their results agree. Needs JAX."""

import pathlib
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
Program = Callable[..., Array]
programs: list[tuple[str, Program, tuple[Any, ...]]] = []


def normal(*sizes: int) -> Any:
    return random.standard_normal(sizes, np.float32)


def weights(*sizes: int) -> Any:
    return normal(*sizes) / np.float32(np.prod(sizes[:-1])) ** 0.5


def below(end: int, *sizes: int) -> Any:
    return random.integers(0, end, sizes, np.int32)


def signed_bytes(*sizes: int) -> Any:
    return random.integers(-128, 128, sizes, np.int8)


def on(*arguments: Any) -> Callable[[Program], Program]:
    def add(function: Program) -> Program:
        programs.append((function.__name__, function, arguments))
        return function

    return add


@on(normal(16, 5000))
def row_medians(x: Array) -> Array:
    return jnp.median(x, axis=1)


@on(below(50, 30000), normal(30000))
def order_by_two_keys(group: Array, score: Array) -> Array:
    return jnp.lexsort((score, group))


@on(normal(32, 64), normal(20000, 64))
def nearest_neighbours(queries: Array, points: Array) -> Array:
    return lax.top_k(2 * queries @ points.T - (points**2).sum(1), 10)[0]


@on(normal(50000, 96), below(50000, 256, 40))
def embedding_means(table: Array, tokens: Array) -> Array:
    return table[tokens].mean(1)


@on(normal(5000, 48), below(5000, 40000), below(5000, 40000), weights(48, 48))
def message_passing(nodes: Array, sources: Array, targets: Array, w: Array) -> Array:
    return jnp.tanh(jax.ops.segment_sum(nodes[sources], targets, len(nodes)) @ w)


@on(below(100, 400000), below(100, 400000))
def confusion_matrix(truth: Array, guess: Array) -> Array:
    return jnp.zeros((100, 100), jnp.int32).at[truth, guess].add(1)


@on(normal(400, 600), 4 * normal(2, 400, 600))
def optical_flow(image: Array, flow: Array) -> Array:
    return jax.scipy.ndimage.map_coordinates(image, list(jnp.indices(image.shape) + flow), order=1)


@on(normal(500, 512))
def power_spectra(frames: Array) -> Array:
    return jnp.abs(jnp.fft.rfft(frames * jnp.hanning(512))) ** 2


@on(normal(240, 320), weights(240, 320))
def blur_by_fft(image: Array, kernel: Array) -> Array:
    return jnp.fft.irfft2(jnp.fft.rfft2(image) * jnp.fft.rfft2(kernel))


@on(normal(1000, 300), normal(1000, 20))
def ridge_regression(x: Array, y: Array) -> Array:
    return jax.scipy.linalg.solve(x.T @ x + jnp.eye(300), x.T @ y, assume_a="pos")


@on(weights(200, 200) + 3 * np.eye(200, dtype=np.float32), normal(200))
def lu_solve(a: Array, b: Array) -> Array:
    return jnp.linalg.solve(a, b)


@on(signed_bytes(96, 1024), signed_bytes(1024, 512))
def int8_dense(x: Array, w: Array) -> Array:
    return jnp.matmul(x, w, preferred_element_type=jnp.int32)


@on(signed_bytes(1, 32, 32, 48), signed_bytes(3, 3, 48, 96))
def int8_convolution(x: Array, w: Array) -> Array:
    return lax.conv_general_dilated(
        x, w, (1, 1), "SAME", dimension_numbers=("NHWC", "HWIO", "NHWC"), preferred_element_type=jnp.int32
    )


def decode(x: Array, ups: Array, downs: Array) -> Array:
    """One token through the dense layers of a language model, whose weights are stacked and exceed the caches."""

    def layer(x: Array, both: tuple[Array, Array]) -> tuple[Array, None]:
        x = x + jax.nn.gelu(x @ both[0].astype(jnp.float32) / 2048) @ both[1].astype(jnp.float32) / 4096
        return x / x.std(), None

    return lax.scan(layer, x, (ups, downs))[0]


stacks = signed_bytes(12, 768, 3072), signed_bytes(12, 3072, 768)
for label, stored in [("f32", np.float32), ("bf16", jnp.bfloat16), ("int8", np.int8)]:
    programs.append((f"decode_{label}", decode, (normal(768), *(stack.astype(stored) for stack in stacks))))


@on(weights(3, 3, 16, 32), normal(16, 32, 32, 16))
def pooling_gradient(w: Array, images: Array) -> Array:
    def loss(w: Array) -> Array:
        y = lax.conv_general_dilated(images, w, (1, 1), "SAME", dimension_numbers=("NHWC", "HWIO", "NHWC"))
        return (lax.reduce_window(y, -jnp.inf, lax.max, (1, 2, 2, 1), (1, 2, 2, 1), "VALID") ** 2).mean()

    return jax.grad(loss)(w)


@on(np.int32(7))
def estimate_pi(seed: Array) -> Array:
    return 4 * ((jax.random.uniform(jax.random.key(seed), (2, 300000)) ** 2).sum(0) < 1).mean()


@on(np.array([1, 0], np.float32))
def pendulum(start: Array) -> Array:
    def step(_: int, state: Array) -> Array:
        speed = state[1] - 0.01 * jnp.sin(state[0])
        return jnp.stack([state[0] + 0.01 * speed, speed])

    return lax.fori_loop(0, 5000, step, start)


@on(normal(200, 300))
def heat_on_a_torus(start: Array) -> Array:
    def step(_: int, u: Array) -> Array:
        return 0.2 * (u + jnp.roll(u, 1, 0) + jnp.roll(u, -1, 0) + jnp.roll(u, 1, 1) + jnp.roll(u, -1, 1))

    return lax.fori_loop(0, 50, step, start)


@on(normal(512, 96), normal(96, 48), normal(96, 48), normal(48))
def diagonal_state_space(x: Array, real: Array, imaginary: Array, angles: Array) -> Array:
    def combine(a: tuple[Array, Array], b: tuple[Array, Array]) -> tuple[Array, Array]:
        return a[0] * b[0], b[0] * a[1] + b[1]

    basis = (real + 1j * imaginary) / 10
    driven = x @ basis
    decay = jnp.broadcast_to(0.9 * jnp.exp(1j * angles), driven.shape)
    return (lax.associative_scan(combine, (decay, driven))[1] @ basis.conj().T).real


@on(normal(4, 10007))
def spectrum_of_prime_length(x: Array) -> Array:
    return jnp.abs(jnp.fft.rfft(x))


@on(normal(300, 700))
def quantise_to_8_bits(x: Array) -> Array:
    return x - (16 * x).astype(jnp.float8_e5m2).astype(jnp.float32) / 16


@on(normal(70000))
def normal_tails(x: Array) -> Array:
    return lax.erfc(x) + lax.erf_inv(jnp.tanh(x / 4))


@on(normal(60000), normal(60000))
def bearings(x: Array, y: Array) -> Array:
    return jnp.arctan2(y, x) + jnp.arcsinh(x)


@on(normal(50000), np.sort(normal(300)), normal(300))
def table_lookup(x: Array, knots: Array, values: Array) -> Array:
    return jnp.interp(x, knots, values)


@on(normal(20000), normal(20000))
def incomplete_gamma(a: Array, x: Array) -> Array:
    return jax.scipy.special.gammainc(1 + 3 * jnp.abs(a), 4 * jnp.abs(x))


@on(normal(60, 8, 48), weights(2, 48, 96), weights(2, 96, 96))
def gates_joined_in_a_loop(xs: Array, inner: Array, outer: Array) -> Array:
    def step(h: Array, x: Array) -> tuple[Array, None]:
        keep, new = jnp.split(x @ jnp.hstack([*inner]) + h @ jnp.hstack([*outer]), 2, axis=1)
        return jax.nn.sigmoid(keep) * h + jnp.tanh(new) / 2, None

    return lax.scan(step, jnp.zeros((8, 96)), xs)[0]


def race_one(race: racing.Race, name: str, function: Program, arguments: tuple[Any, ...]) -> None:
    jitted = jax.jit(function, keep_unused=True)
    resident = jax.device_put(arguments)
    with tempfile.TemporaryDirectory() as folder:
        files = racing.export(jitted, arguments, pathlib.Path(folder))
        racing.check_agreement(name, race.result(files, pathlib.Path(folder)), jitted(*resident))
        race.run(name, lambda: jitted(*resident).block_until_ready(), files)


def main() -> None:
    race = racing.Race(options, "XLA")
    for name, function, arguments in programs:
        if race.takes(name):
            race_one(race, name, function, arguments)
    race.finish()


if __name__ == "__main__":
    main()

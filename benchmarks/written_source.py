#!/usr/bin/env python3
"""Times small loops under jax.jit and as the C++ that `xshape print --cpp` writes. Needs JAX, and uses $CXX at -O2."""

import os
import pathlib
import subprocess
import tempfile
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import racing

options = racing.start(__doc__)

import jax  # noqa: E402
import jax.numpy as jnp  # noqa: E402
from jax import Array, lax  # noqa: E402

HERE = pathlib.Path(__file__).resolve().parent
random = np.random.default_rng(0)
Program = Callable[..., Array]
programs: list[tuple[Program, tuple[Any, ...]]] = []


def normal(*sizes: int) -> Any:
    return random.standard_normal(sizes, np.float32)


def on(*arguments: Any) -> Callable[[Program], None]:
    return lambda function: programs.append((function, arguments))


def runge_kutta(slope: Callable[[Array], Array], y: Array, h: float) -> Array:
    a = slope(y)
    b = slope(y + h / 2 * a)
    c = slope(y + h / 2 * b)
    return y + h / 6 * (a + 2 * b + 2 * c + slope(y + h * c))


def cart_pole(x: Array, force: Array | float) -> Array:
    sine, cosine = jnp.sin(x[1]), jnp.cos(x[1])
    push = (force + 0.05 * x[3] ** 2 * sine) / 1.1
    turn = (9.8 * sine - cosine * push) / (0.5 * (4 / 3 - cosine**2 / 11))
    return jnp.stack([x[2], x[3], push - turn * cosine / 22, turn]) - 0.3 * x


@on(normal(4))
def cart_pole_rollout(x: Array) -> Array:
    return lax.fori_loop(0, 1000, lambda _, x: runge_kutta(lambda y: cart_pole(y, 0.1), x, 0.002), x)


@on(normal(4), normal(150, 2) / 10)
def extended_kalman(x: Array, seen: Array) -> Array:
    def step(state: tuple[Array, Array], z: Array) -> tuple[tuple[Array, Array], Array]:
        x, p = state
        a = jnp.eye(4) + 0.01 * jax.jacfwd(cart_pole)(x, 0.0)
        x, p = x + 0.01 * cart_pole(x, 0.0), a @ p @ a.T + 0.01 * jnp.eye(4)
        gain = jnp.linalg.solve(p[:2, :2] + jnp.eye(2), p[:2]).T
        return (x + gain @ (z - x[:2]), p - gain @ p[:2]), x

    return lax.scan(step, (x, jnp.eye(4)), seen)[1]


@on(normal(8, 8) / 4, normal(8, 3))
def riccati(a: Array, b: Array) -> Array:
    def step(_: Array, p: Array) -> Array:
        return jnp.eye(8) + a.T @ p @ (a - b @ jnp.linalg.solve(jnp.eye(3) + b.T @ p @ b, b.T @ p @ a))

    return lax.fori_loop(0, 200, step, jnp.eye(8))


@on(normal(4000, 3))
def attitude(rates: Array) -> Array:
    def step(q: Array, w: Array) -> tuple[Array, Array]:
        q = q + 0.005 * jnp.concatenate([-(q[1:] @ w)[None], q[0] * w + jnp.cross(q[1:], w)])
        q = q / jnp.linalg.norm(q)
        return q, jnp.arctan2(2 * (q[0] * q[3] + q[1] * q[2]), 1 - 2 * (q[2] ** 2 + q[3] ** 2))

    return lax.scan(step, jnp.array([1.0, 0, 0, 0]), rates)[1]


@on(normal(10000))
def saturating_pid(targets: Array) -> Array:
    def step(state: tuple[Array, ...], target: Array) -> tuple[tuple[Array, ...], Array]:
        y, total, last = state
        error = target - y
        wanted = 2 * error + total + 0.1 * (error - last)
        drive = jnp.clip(wanted, -1, 1)
        return (0.9 * y + 0.1 * drive, jnp.where(drive == wanted, total + 0.05 * error, total), error), drive

    return lax.scan(step, (jnp.zeros(()),) * 3, targets)[1]


@on(normal(8000))
def compressor(samples: Array) -> Array:
    def step(level: Array, x: Array) -> tuple[Array, Array]:
        level = level + jnp.where(jnp.abs(x) > level, 0.2, 0.01) * (jnp.abs(x) - level)
        return level, jnp.tanh(x * jnp.exp(-0.75 * jnp.maximum(jnp.log(level + 1e-6), 0)))

    return lax.scan(step, jnp.zeros(()), samples)[1]


@on(normal(12, 12), normal(1500, 12))
def viterbi(moves: Array, scores: Array) -> Array:
    def forwards(best: Array, score: Array) -> tuple[Array, Array]:
        ways = best[:, None] + moves
        return ways.max(0) + score, ways.argmax(0)

    best, sources = lax.scan(forwards, jnp.zeros(12), scores)
    return lax.scan(lambda state, source: (source[state], state), best.argmax(), sources, reverse=True)[1]


@on(normal(5000))
def median_filter(samples: Array) -> Array:
    def step(window: Array, x: Array) -> tuple[Array, Array]:
        window = jnp.roll(window, 1).at[0].set(x)
        return window, jnp.sort(window)[3]

    return lax.scan(step, jnp.zeros(7), samples)[1]


@on(normal(4000), normal(4000))
def adaptive_filter(samples: Array, wanted: Array) -> Array:
    def step(state: tuple[Array, Array], pair: tuple[Array, Array]) -> tuple[tuple[Array, Array], Array]:
        taps, line = state[0], jnp.concatenate([pair[0][None], state[1][:-1]])
        error = pair[1] - taps @ line
        return (taps + 0.1 * error * line / (1 + line @ line), line), error

    return lax.scan(step, (jnp.zeros(32), jnp.zeros(32)), (samples, wanted))[1]


@on(normal(40, 40) / 12, normal(40))
def thresholding(a: Array, b: Array) -> Array:
    def step(_: Array, x: Array) -> Array:
        moved = x - 0.5 * (a @ x - b) @ a
        return jnp.where(jnp.abs(moved) > 0.01, moved - 0.01 * jnp.sign(moved), 0)

    return lax.fori_loop(0, 500, step, jnp.zeros(40))


@on(normal(6, 3), normal(6, 3))
def six_bodies(x: Array, v: Array) -> Array:
    def step(_: Array, state: tuple[Array, Array]) -> tuple[Array, Array]:
        gaps = state[0][None] - state[0][:, None]
        v = state[1] + 0.001 * (gaps * lax.rsqrt((gaps**2).sum(-1, keepdims=True) + 0.1) ** 3).sum(1)
        return state[0] + 0.001 * v, v

    return lax.fori_loop(0, 1000, step, (x, v))[0]


@on(random.integers(0, 256, 4000).astype(np.uint32))
def checksum(octets: Array) -> Array:
    def step(crc: Array, octet: Array) -> tuple[Array, Array]:
        crc = lax.fori_loop(0, 8, lambda _, c: (c >> 1) ^ (c & 1) * np.uint32(0xEDB88320), crc ^ octet)
        return crc, crc >> 16

    return lax.scan(step, jnp.uint32(0), octets)[1]


class SourceRace(racing.Race):
    def own_ms(self, arguments: Sequence[str]) -> float:
        return float(subprocess.check_output(arguments, text=True))


def built(module: str, arguments: Sequence[Any], folder: pathlib.Path) -> list[str]:
    """Returns the command that times it, and leaves its result in out.npy."""
    (folder / "model.hpp").write_bytes(subprocess.check_output([options.xshape, "print", module, "--cpp", "model"]))
    flags = ["-std=c++20", "-O2", f"-I{HERE.parent / 'include'}", f"-I{folder}", f"-o{folder / 'model'}"]
    subprocess.run([os.environ.get("CXX", "g++"), *flags, HERE / "written_source/time_run.cpp"], check=True)
    inputs = [str(folder / f"in{i}.npy") for i in range(len(arguments))]
    for path, array in zip(inputs, arguments, strict=True):
        np.save(path, array)
    return [str(folder / "model"), str(folder / "out.npy"), *inputs]


def race_one(race: racing.Race, function: Program, arguments: tuple[Any, ...]) -> None:
    jitted = jax.jit(function, keep_unused=True)
    resident = jax.device_put(arguments)
    with tempfile.TemporaryDirectory() as name:
        folder = pathlib.Path(name)
        command = built(racing.export(jitted, arguments, folder)[0], arguments, folder)
        race.run(function.__name__, lambda: jitted(*resident).block_until_ready(), command)
        racing.check_agreement(function.__name__, np.load(folder / "out.npy"), jitted(*resident))


def main() -> None:
    race = SourceRace(options, "XLA")
    for function, arguments in programs:
        if race.takes(function.__name__):
            race_one(race, function, arguments)
    race.finish()


if __name__ == "__main__":
    main()

#!/usr/bin/env python3
"""Times the attention example and the same function under jax.jit, in turns, on one core. Needs JAX."""

import argparse
import os
import subprocess
import time

os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})  # before XLA counts the cores

import jax  # noqa: E402
import jax.numpy as jnp  # noqa: E402
import numpy as np  # noqa: E402


def made_up(rows: int, seed: int, scale: float) -> jax.Array:
    i = np.arange(rows * 768).reshape(rows, 768)
    return jnp.asarray(scale * ((7 * i * i + 13 * i + 29 * seed) % 1009 - 504) / 504, jnp.float32)


def attention(x: jax.Array, weights: list[jax.Array]) -> jax.Array:
    q, k, v = ((x @ w).reshape(-1, 12, 64) for w in weights[:3])
    scores = jnp.einsum("qhd,khd->hqk", q, k) / 8
    focus = jax.nn.softmax(jnp.where(jnp.tri(len(x), dtype=bool), scores, -jnp.inf))
    return jnp.einsum("hqk,khd->qhd", focus, v).reshape(len(x), -1) @ weights[3]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", help="everyday.cpp, compiled")
    program = parser.parse_args().program

    arguments = (made_up(128, 0, 1), [made_up(768, seed, 0.05) for seed in (1, 2, 3, 4)])
    jitted = jax.jit(attention)
    expected = float(jitted(*arguments)[-1, -1])
    ours = theirs = float("inf")
    for _ in range(5):
        words = subprocess.run([program, "attention"], check=True, capture_output=True, text=True).stdout.split()
        if abs(float(words[-1]) - expected) > 1e-4:
            raise SystemExit(f"the results differ: {words[-1]} and {expected}")
        ours = min(ours, float(words[1]))
        for _ in range(60):
            start = time.perf_counter()
            jitted(*arguments).block_until_ready()
            theirs = min(theirs, 1e3 * (time.perf_counter() - start))
    print(f"attention: xshape {ours:.2f} ms, jax.jit {theirs:.2f} ms, ratio {theirs / ours:.2f}")


if __name__ == "__main__":
    main()

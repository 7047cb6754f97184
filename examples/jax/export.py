"""Exports a JAX function for ../jax_model.cpp, and prints what that program must print."""

from pathlib import Path

import jax
import jax.numpy as jnp

weights = jax.random.normal(jax.random.key(0), (4, 3))


def classify(x: jax.Array) -> jax.Array:
    return jax.nn.softmax(jnp.tanh(x @ weights))


x = jnp.array([[1.0, 2.0, 3.0, 4.0], [0.5, 0.0, -1.0, 0.0]])
text = jax.jit(classify, keep_unused=True).trace(x).lower(lowering_platforms=("xshape",)).as_text("hlo")
Path(__file__).with_name("model.inc").write_text(f'R"hlo({text.strip()})hlo"\n')

for i, row in enumerate(classify(x)):
    print(f"row {i}:", *(f"{value:.3f}" for value in row))

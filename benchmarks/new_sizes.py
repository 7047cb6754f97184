#!/usr/bin/env python3
"""Times the first run at each of 16 lengths of a transformer with 24 MiB of fixed weights. Needs JAX and g++."""

import argparse
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, export

HERE = Path(__file__).resolve().parent
WIDTH, HEADS, LAYERS = 256, 4, 8


def transformer(layers: list[list[Any]], x: Array) -> Array:
    for query, key, value, out, up, down in layers:
        q, k, v = ((jax.nn.standardize(x) @ w).reshape(-1, HEADS, WIDTH // HEADS) for w in (query, key, value))
        shares = jax.nn.softmax(jnp.einsum("qhd,khd->hqk", q, k) / 8)
        x = x + jnp.einsum("hqk,khd->qhd", shares, v).reshape(-1, WIDTH) @ out
        x = x + jax.nn.gelu(jax.nn.standardize(x) @ up) @ down
    return x


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--include", default=HERE.parent / "include", help="the headers to time")
    options = parser.parse_args()
    random = np.random.default_rng(0)
    sizes = [(WIDTH, WIDTH)] * 4 + [(WIDTH, 4 * WIDTH), (4 * WIDTH, WIDTH)]
    layers = [[random.standard_normal(each, np.float32) / 16 for each in sizes] for _ in range(LAYERS)]
    x = jax.ShapeDtypeStruct(export.symbolic_shape(f"length, {WIDTH}"), np.float32)
    exports = {
        "weights as parameters": export.export(jax.jit(transformer))(layers, x),
        "weights in the text": export.export(jax.jit(lambda x: transformer(layers, x)))(x),
    }
    with tempfile.TemporaryDirectory() as folder:
        program, module = Path(folder, "time_sizes"), Path(folder, "model.mlir")
        source = HERE / "new_sizes/time_sizes.cpp"
        subprocess.run(["g++", "-std=c++20", "-O2", f"-I{options.include}", source, "-o", program], check=True)
        for name, exported in exports.items():
            module.write_text(exported.mlir_module())
            print(f"{name}: {subprocess.check_output([program, module], text=True)}", end="")


if __name__ == "__main__":
    main()

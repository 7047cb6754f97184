"""Writes model.mlir and model.safetensors, and some rows to try them on with what JAX gives for those."""

from pathlib import Path

import jax
import numpy as np
from jax import export
from safetensors.numpy import save_file


def predict(params: dict[str, dict[str, jax.Array]], x: jax.Array) -> jax.Array:
    hidden = jax.nn.gelu(x @ params["dense"]["w"] + params["dense"]["b"])
    return jax.nn.softmax(hidden @ params["out"]["w"])


random = np.random.default_rng(0)
w1, b1, w2, rows = (random.standard_normal(shape, np.float32) for shape in [(4, 16), (16,), (16, 3), (5, 4)])
params = {"dense": {"w": w1, "b": b1}, "out": {"w": w2}}

x = jax.ShapeDtypeStruct(export.symbolic_shape("batch, 4"), np.float32)
Path("model.mlir").write_text(export.export(jax.jit(predict))(params, x).mlir_module())
save_file({"dense.w": w1, "dense.b": b1, "out.w": w2}, "model.safetensors")

np.save("x.npy", rows)
np.save("expected.npy", jax.jit(predict)(params, rows))

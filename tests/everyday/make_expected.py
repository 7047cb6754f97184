#!/usr/bin/env python3
"""Writes expected.inc: what JAX gives for each call in this folder. Run it with a Python that has JAX."""

from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax


def x(*sizes, seed=0):
    """The same values as `sample` in tests/samples.hpp."""
    i = np.arange(np.prod(sizes, dtype=int))
    return jnp.asarray((((7 * i * i + 13 * i + 29 * seed) % 41 - 20) / 8).reshape(sizes), jnp.float32)


def conv(image, kernel, strides=(1, 1), padding="VALID", layout=("NHWC", "HWIO", "NHWC"), **options):
    return lax.conv_general_dilated(image, kernel, strides, padding, dimension_numbers=layout, **options)


def pool(image, start, op, window, strides, padding):
    return lax.reduce_window(image, start, op, window, strides, padding)


def average(image, window, strides, padding):
    sums, counts = (pool(each, 0.0, lax.add, window, strides, padding) for each in (image, jnp.ones_like(image)))
    return sums / counts


def filtered(total, inputs):
    gain, row = inputs
    return total * gain + row.sum(), (total, row.max())


a = x(2, 3, 4)
labels = jnp.array([[2, 0, -1], [1, 3, -4]])
key = jax.random.PRNGKey(42)
image = x(2, 5, 6, 2)
square = x(2, 4, 4)
definite = square @ square.mT + jnp.eye(4)
CASES = {
    "sum": jnp.sum(a),
    "sum of one axis": jnp.sum(a, 1),
    "sum kept": jnp.sum(a, (-1, 0), keepdims=True),
    "sum of pred": jnp.sum(a > 0, 2),
    "mean": jnp.mean(a, (0, 2)),
    "mean of integers": jnp.mean(a.astype(jnp.int32), -1, keepdims=True),
    "max": jnp.max(a, -2),
    "min": jnp.min(a),
    "min of integers": jnp.min(a.astype(jnp.int8), 1),
    "argmax": jnp.argmax(a, 1),
    "argmax of all": jnp.argmax(a, keepdims=True),
    "argmax with NaN": jnp.argmax(jnp.log(a), -1),
    "argmin": jnp.argmin(a, -1),
    "any": jnp.any(a > 1.5, 2),
    "all": jnp.all(a > -1.5, 1),
    "cumsum": jnp.cumsum(a, -2),
    "cumsum of all": jnp.cumsum(a),
    "matmul": x(2, 3) @ x(3, 4, seed=1),
    "matmul by a vector": a @ x(4, seed=1),
    "matmul of a vector": x(3) @ x(2, 3, 4, seed=1),
    "matmul of batches": x(2, 1, 2, 3) @ x(3, 3, 2, seed=1),
    "einsum": jnp.einsum("qhd,khd->hqk", a, x(5, 3, 4, seed=1)),
    "einsum of three": jnp.einsum("bi,ijk,bj->kb", x(2, 3), x(3, 4, 2, seed=1), x(2, 4, seed=2)),
    "einsum diagonal": jnp.einsum("bii->i", square),
    "einsum implicit": jnp.einsum("...kj,...ji", x(2, 1, 2, 3), x(3, 3, 2, seed=1)),
    "solve": jnp.linalg.solve(square, x(2, 4, 3, seed=1)),
    "solve a vector": jnp.linalg.solve(x(4, 4), x(4, seed=1)),
    "solve positive definite": jnp.linalg.solve(definite, x(2, 4, 3, seed=1)),
    "inverse": jnp.linalg.inv(square),
    "inverse positive definite": jnp.linalg.inv(definite),
    "relu": jax.nn.relu(a),
    "gelu": jax.nn.gelu(a),
    "gelu_exact": jax.nn.gelu(a, approximate=False),
    "softmax": jax.nn.softmax(a),
    "softmax of large values": jax.nn.softmax(a * 100, axis=1),
    "layer_norm": jax.nn.standardize(a),
    "layer_norm scaled": jax.nn.standardize(a, epsilon=0.5) * x(4, seed=1) + x(4, seed=2),
    "names from C++": jnp.exp(jnp.sin(a)) + jnp.cos(a) * jnp.log1p(jax.nn.sigmoid(a)) - jnp.pow(jnp.expm1(a), 2),
    "conv2d": conv(image, x(3, 2, 2, 3, seed=1)),
    "conv2d same": conv(image, x(3, 2, 2, 3, seed=1), (2, 2), "SAME"),
    "conv2d in full": conv(
        x(2, 2, 5, 6),
        x(2, 1, 2, 2, seed=1),
        (1, 2),
        "SAME",
        ("NCHW", "OIHW", "NCHW"),
        rhs_dilation=(2, 1),
        feature_group_count=2,
    ),
    "max_pool2d": pool(image, -jnp.inf, lax.max, (1, 2, 2, 1), (1, 2, 2, 1), "VALID"),
    "max_pool2d same": pool(image, -jnp.inf, lax.max, (1, 1, 3, 3), (1, 1, 2, 2), "SAME"),
    "average_pool2d": average(image, (1, 2, 3, 1), (1, 2, 3, 1), "VALID"),
    "average_pool2d same": average(image, (1, 3, 3, 1), (1, 2, 2, 1), "SAME"),
    "zeros_like": jnp.zeros_like(a),
    "ones_like": jnp.ones_like(a > 0),
    "full_like": jnp.full_like(a, 2.5),
    "iota_like": jnp.indices(a.shape)[-2],
    "broadcast_like": jnp.broadcast_to(x(3, 1, seed=1), a.shape),
    "eye": x(2, 3) + jnp.eye(2, 3),
    "eye_like": jnp.broadcast_to(jnp.eye(3, 4), a.shape),
    "stack": jnp.stack([x(2, 3), x(2, 3, seed=1)], -1),
    "split": jnp.split(a, 2, -1)[1] - jnp.split(a, 2, -1)[0],
    "squeeze": jnp.squeeze(x(2, 1, 3, 1), -3),
    "expand_dims": jnp.expand_dims(a, (1, -1)),
    "flatten": a.ravel(),
    "flatten a batch": a.reshape(2, -1),
    "reshape": a.reshape(-1, 3, 2),
    "prod": jnp.prod(a, 1),
    "var": jnp.var(a, (0, 2)),
    "stddev": jnp.std(a, -1, keepdims=True),
    "norm": jnp.linalg.norm(a),
    "norm of complex rows": jnp.linalg.norm(lax.complex(a, a * a), axis=-1),
    "logsumexp": jax.nn.logsumexp(a * 100, 1),
    "log_softmax": jax.nn.log_softmax(a * 10),
    "members": a[1][:, 1:4:2] + a[:, 2][0:1, -2:],
    "take one": jnp.take(a, -1, 1),
    "take": jnp.take(a, labels, -1, mode="wrap"),
    "take from all": jnp.take(a, labels * 5),
    "take_along_axis": jnp.take_along_axis(a, jnp.argsort(a, 1)[:, :2], 1),
    "take_along_axis stretched": jnp.take_along_axis(a, labels[:, :1, None], -1),
    "block": a[1:, :-1],
    "update": a.at[:, 1].set(x(4, seed=1)),
    "update_block": a.at[:, 1:3, -1:].set(7),
    "transpose": a.T,
    "matrix_transpose": a.mT,
    "cross": jnp.cross(x(2, 3), x(3, seed=1)),
    "outer": jnp.outer(x(2), x(3, seed=1)),
    "diag of a vector": jnp.diag(x(3)),
    "diag of a matrix": jnp.diag(x(4, 3)),
    "diagonal": jnp.linalg.diagonal(a),
    "matrix_trace": jnp.linalg.trace(square),
    "det": jnp.linalg.det(square),
    "det of five": jnp.linalg.det(x(5, 5) + jnp.eye(5)),
    "det of a singular matrix": jnp.linalg.det(jnp.triu(x(4, 4), 1)),
    "tril": jnp.tril(a),
    "triu": jnp.triu(a, -1),
    "block_matrix": jnp.block([[x(2, 3), x(2, 1, seed=1)], [x(2, 1, seed=1), x(2, 3)]]),
    "where": jnp.where(x(3, 1) > 0, x(4, seed=1), -1),
    "clip": jnp.clip(a, -1, x(4, seed=1)),
    "one_hot": jax.nn.one_hot(labels, 3),
    "roll": jnp.roll(a, -5, 1),
    "roll all": jnp.roll(a, 3),
    "argsort": jnp.argsort(jnp.log(jnp.floor(a))),
    "arange and linspace": x(4) + jnp.arange(7, -3, -3) * jnp.linspace(-1, 2, 4) + jnp.arange(4),
    "conv1d": conv(x(2, 7, 2), x(3, 2, 3, seed=1), (2,), "SAME", ("NWC", "WIO", "NWC")),
    "conv1d in full": conv(
        x(2, 2, 7), x(4, 1, 2, seed=1), (1,), "VALID", ("NCW", "OIW", "NCW"), rhs_dilation=(3,), feature_group_count=2
    ),
    "tree_map": a * a - x(4) * (x(4) + 1),
    "scan": lax.scan(lambda h, row: (jnp.tanh(h + row), h * row), x(3, seed=1), x(5, 3))[1],
    "scan of tuples": sum(jax.tree.leaves(lax.scan(filtered, 0.5, (x(4), x(4, 2, seed=1))))),
    "key": (key.astype(jnp.int32) + jax.random.fold_in(key, 9).astype(jnp.int32)) % 1000,
    "random split": jax.random.split(key, 3).astype(jnp.int32) % 1000,
    "uniform": jax.random.uniform(key, (3, 5)),
    "uniform between": jax.random.uniform(key, (2, 4), minval=x(4), maxval=3),
    "uniform narrow": jax.random.uniform(key, (6,), jnp.float16).astype(jnp.float32)
    + jax.random.uniform(key, (6,), jnp.bfloat16),
    "normal": jax.random.normal(key, (4, 8)),
}
with jax.enable_x64(True):
    # The digits that f32 lacks.
    wide = [draw(jax.random.PRNGKey(2**40 + 1), (8,), jnp.float64) for draw in (jax.random.uniform, jax.random.normal)]
    CASES["random f64"] = (jnp.concatenate(wide) * 1e9 % 1).astype(jnp.float32)

TYPES = {"float32": "f32", "int32": "s32", "int8": "s8", "bool": "pred"}
lines = [
    f"{name}|{TYPES[str(value.dtype)]}[{','.join(map(str, value.shape))}]|"
    + " ".join(f"{float(each):.7g}" for each in np.ravel(value))
    for name, value in CASES.items()
]
text = f'// Written by make_expected.py with JAX {jax.__version__}.\nR"(\n' + "\n".join(lines) + '\n)"\n'
Path(__file__).with_name("expected.inc").write_text(text)

#!/usr/bin/env python3
"""Times networks under ONNX Runtime and under `xshape bench --fast-convolution`, with the same weights fixed on both
sides, once their results agree. Needs JAX, onnx and onnxruntime."""

import dataclasses
import pathlib
import tempfile
from collections.abc import Callable
from typing import Any

import numpy as np
import racing

options = racing.start(__doc__)

import jax  # noqa: E402
import jax.numpy as jnp  # noqa: E402
import onnx  # noqa: E402
import onnxruntime  # noqa: E402


@dataclasses.dataclass
class Layer:
    """An output in both forms: its name in ONNX, with channels first, and its value in JAX, with channels last."""

    name: str
    value: jax.Array


class Network:
    """Writes the ONNX graph while JAX traces. Batch norms are taken as folded into the weights."""

    def __init__(self) -> None:
        self.random = np.random.default_rng(0)
        self.nodes: list[Any] = []
        self.constants: list[Any] = []

    def node(self, kind: str, inputs: list[Any], value: jax.Array, **attributes: Any) -> Layer:
        names = []
        for each in inputs:
            if not isinstance(each, Layer):
                self.constants.append(onnx.numpy_helper.from_array(np.float32(each), f"w{len(self.constants)}"))
            names.append(each.name if isinstance(each, Layer) else self.constants[-1].name)
        self.nodes.append(onnx.helper.make_node(kind, names, [f"y{len(self.nodes)}"], **attributes))
        return Layer(self.nodes[-1].output[0], value)

    def draw(self, *sizes: int) -> Any:
        return np.float32(self.random.standard_normal(sizes) / np.prod(sizes[:-1]) ** 0.5)

    def convolve(self, x: Layer, side: int, features: int, stride: int = 1, groups: int = 1) -> Layer:
        w, bias = self.draw(side, side, x.value.shape[-1] // groups, features), self.draw(features)
        padding = [(side // 2, side // 2)] * 2
        layouts = ("NHWC", "HWIO", "NHWC")
        y = jax.lax.conv_general_dilated(x.value, w, (stride, stride), padding, None, None, layouts, groups)
        inputs = [x, w.transpose(3, 2, 0, 1), bias]
        return self.node("Conv", inputs, y + bias, strides=[stride] * 2, pads=[side // 2] * 4, group=groups)

    def dense(self, x: Layer, features: int) -> Layer:
        w, bias = self.draw(x.value.shape[-1], features), self.draw(features)
        return self.node("Gemm", [x, w, bias], x.value @ w + bias)

    def relu(self, x: Layer) -> Layer:
        return self.node("Relu", [x], jnp.maximum(x.value, 0))

    def relu6(self, x: Layer) -> Layer:
        return self.node("Clip", [x, np.array(0), np.array(6)], jnp.clip(x.value, 0, 6))

    def add(self, a: Layer, b: Layer) -> Layer:
        return self.node("Add", [a, b], a.value + b.value)

    def pool(self, x: Layer) -> Layer:
        padding = [(0, 0), (1, 1), (1, 1), (0, 0)]
        y = jax.lax.reduce_window(x.value, -jnp.inf, jax.lax.max, (1, 3, 3, 1), (1, 2, 2, 1), padding)
        return self.node("MaxPool", [x], y, kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)

    def classes(self, x: Layer) -> Layer:
        means = self.node("GlobalAveragePool", [x], x.value.mean((1, 2)))
        return self.dense(self.node("Flatten", [means], means.value), 1000)


def perceptron(net: Network, x: Layer) -> Layer:
    for _ in range(3):
        x = net.relu(net.dense(x, 512))
    return x


def resnet18(net: Network, x: Layer) -> Layer:
    x = net.pool(net.relu(net.convolve(x, 7, 64, 2)))
    for block in range(8):
        features = 64 << block // 2
        stride = features // x.value.shape[-1]
        shortcut = net.convolve(x, 1, features, 2) if stride == 2 else x
        x = net.relu(net.add(net.convolve(net.relu(net.convolve(x, 3, features, stride)), 3, features), shortcut))
    return net.classes(x)


def mobilenet_v2(net: Network, x: Layer) -> Layer:
    x = net.convolve(net.relu6(net.convolve(net.relu6(net.convolve(x, 3, 32, 2)), 3, 32, groups=32)), 1, 16)
    for features in [24] * 2 + [32] * 3 + [64] * 4 + [96] * 3 + [160] * 3 + [320]:
        before = x.value.shape[-1]
        stride = 1 if features in (before, 96, 320) else 2
        wide = net.relu6(net.convolve(net.relu6(net.convolve(x, 1, 6 * before)), 3, 6 * before, stride, 6 * before))
        narrow = net.convolve(wide, 1, features)
        x = net.add(x, narrow) if features == before else narrow
    return net.classes(net.relu6(net.convolve(x, 1, 1280)))


def race_one(race: racing.Race, name: str, build: Callable[[Network, Layer], Layer], sizes: tuple[int, ...]) -> None:
    net = Network()
    x = net.random.standard_normal(sizes, np.float32)
    feed = {"x": np.ascontiguousarray(np.moveaxis(x, -1, 1))}
    with tempfile.TemporaryDirectory() as folder:
        files = racing.export(jax.jit(lambda x: build(net, Layer("x", x)).value), [x], pathlib.Path(folder))
        files.append("--fast-convolution")
        ends = [("x", feed["x"].shape), (net.nodes[-1].output[0], None)]
        first, last = (onnx.helper.make_tensor_value_info(end, onnx.TensorProto.FLOAT, shape) for end, shape in ends)
        graph = onnx.helper.make_graph(net.nodes, name, [first], [last], net.constants)
        model = onnx.helper.make_model(graph, opset_imports=[onnx.helper.make_opsetid("", 17)], ir_version=8)
        settings = onnxruntime.SessionOptions()
        settings.intra_op_num_threads = options.threads
        settings.add_session_config_entry("session.force_spinning_stop", "1")
        session = onnxruntime.InferenceSession(model.SerializeToString(), settings)
        racing.check_agreement(name, race.result(files, pathlib.Path(folder)), session.run(None, feed)[0])
        race.run(name, lambda: session.run(None, feed), files)


def main() -> None:
    race = racing.Race(options, "ONNX Runtime")
    for name, build, sizes in [
        ("perceptron_batch1", perceptron, (1, 784)),
        ("perceptron_batch64", perceptron, (64, 784)),
        ("resnet18", resnet18, (1, 224, 224, 3)),
        ("mobilenet_v2", mobilenet_v2, (1, 224, 224, 3)),
    ]:
        if race.takes(name):
            race_one(race, name, build, sizes)
    race.finish()


if __name__ == "__main__":
    main()

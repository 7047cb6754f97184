"""Files of weights, as the command reads and writes them."""

import json
import unittest

import numpy as np
from support import CommandTest

MODEL = """
func.func @main(%w: tensor<2x3xf32> loc("p['dense']['w']"), %b: tensor<2x3xf32> loc("p['layers'][0]['bias']"),
                %x: tensor<2x3xf32> loc("x")) -> tensor<2x3xf32> {
  %0 = stablehlo.multiply %w, %x : tensor<2x3xf32>
  %1 = stablehlo.add %0, %b : tensor<2x3xf32>
  return %1 : tensor<2x3xf32>
}"""
W, B, X = np.arange(18, dtype="f4").reshape(3, 2, 3)


def safetensors(arrays):
    header, end = {}, 0
    for name, array in arrays.items():
        header[name] = {"dtype": "F32", "shape": array.shape, "data_offsets": [end, end := end + array.nbytes]}
    text = json.dumps(header).encode()
    text += b" " * (1 - len(text) % 2)  # so that no array is aligned
    return len(text).to_bytes(8, "little") + text + b"".join(array.tobytes() for array in arrays.values())


class Weights(CommandTest):
    def test_each_kind_of_file_gives_the_same_result(self):
        weights = {"layers.0.bias": B, "dense/w": W}
        np.savez(self.folder / "plain.npz", **weights)
        np.savez_compressed(self.folder / "small.npz", **weights)
        for file in "plain.npz", "small.npz", self.write("w.safetensors", safetensors(weights)):
            for flags in [], ["--reference"]:
                got = self.result("-", file, self.write("x.npy", X), *flags, text=MODEL)
                np.testing.assert_array_equal(got, W * X + B)

    def test_names_that_are_missing_or_left_over_are_listed(self):
        file = self.write("w.safetensors", safetensors({"dense.w": W, "layers.1.bias": B}))
        for cause in "layers.1.bias", "p['layers'][0]['bias']":
            self.assert_refused(cause, "run", "-", file, text=MODEL)

    def test_an_unused_array_may_be_allowed(self):
        file = self.write("w.safetensors", safetensors({"dense.w": W, "layers.0.bias": B, "head": B}))
        self.assert_refused("--allow-unused", "run", "-", file, self.write("x.npy", X), text=MODEL)
        np.testing.assert_array_equal(self.result("-", file, "x.npy", "--allow-unused", text=MODEL), W * X + B)

    def test_shards_are_read_by_their_index(self):
        shards = {"dense.w": self.write("1", safetensors({"dense.w": W}))}
        shards["layers.0.bias"] = self.write("2", safetensors({"layers.0.bias": B}))
        index = self.write("model.safetensors.index.json", json.dumps({"weight_map": shards}))
        np.testing.assert_array_equal(self.result("-", index, self.write("x.npy", X), text=MODEL), W * X + B)

    def test_an_archive_that_inflates_past_the_budget_is_refused(self):
        np.savez_compressed(self.folder / "bomb.npz", x=np.zeros(5_000_000, "f4"))
        self.assert_refused("inflates too far", "run", "-", "bomb.npz", "--memory", "1M", text=MODEL)

    def test_results_are_saved_as_an_archive(self):
        self.output("run", "-", *[self.write("x.npy", X)] * 3, "--save", "y.npz", text=MODEL)
        np.testing.assert_array_equal(np.load(self.folder / "y.npz")["out0"], X * X + X)

    def test_four_bit_weights_run(self):
        text = """
        func.func @main(%packed: tensor<2xui8>) -> tensor<2x2xf32> {
          %0 = stablehlo.bitcast_convert %packed : (tensor<2xui8>) -> tensor<2x2xi4>
          %c = stablehlo.constant dense<[[1, 0], [-1, 2]]> : tensor<2x2xi4>
          %1 = stablehlo.add %0, %c : tensor<2x2xi4>
          %2 = stablehlo.convert %1 : (tensor<2x2xi4>) -> tensor<2x2xf32>
          return %2 : tensor<2x2xf32>
        }"""
        for flags in [], ["--reference"]:
            got = self.result("-", self.write("w.npy", np.array([0xF7, 0x38], "u1")), *flags, text=text)
            np.testing.assert_array_equal(got, [[-8, -1], [7, 5]])


if __name__ == "__main__":
    unittest.main()

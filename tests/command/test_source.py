"""The text that `print --cpp` writes, and what it refuses. tests/source compiles and runs such text."""

import re
import unittest
from pathlib import Path

from support import CommandTest, module

EXAMPLE = Path(__file__).resolve().parents[2] / "examples/microcontroller"
MODULES = Path(__file__).resolve().parents[1] / "source/modules"
SYMBOLIC = """func.func public @main(%x: tensor<?xf32> loc("x")) -> tensor<?xf32> {
  %0 = stablehlo.negate %x : tensor<?xf32>
  return %0 : tensor<?xf32>
}"""


class Source(CommandTest):
    def source(self, text, *options):
        return self.output("print", "-", "--cpp", "model", *options, text=text)

    def test_the_example_is_what_the_command_writes(self):
        written = self.output("print", EXAMPLE / "controller.mlir", "--cpp", "controller")
        self.assertEqual(written, (EXAMPLE / "controller.hpp").read_text())
        self.assertIn("(const auto& estimate, const auto& covariance,", written)
        self.assertIn("const auto torque = ", written)

    def test_a_loop_is_one_of_cpp_and_writes_its_rows_in_place(self):
        source = self.source((MODULES / "dynamics.hlo").read_text())
        self.assertIn("for (s32 i = 0; i < 3; ++i) {", source)
        self.assertIn("detail::slope(", source)
        self.assertRegex(source, r"xs::compute_into\((\w+), xs::dynamic_update_slice, \1, ")
        self.assertNotIn("tuple", source)

    def test_an_update_waits_for_the_other_readers_of_its_array(self):
        lines = "x = f32[99] parameter(0)", "i = s32[] parameter(1)", "u = f32[1] parameter(2)"
        lines += "first = dynamic-update-slice(x, u, i)", "second = dynamic-update-slice(first, u, i)"
        lines += "old = dynamic-slice(first, i), dynamic_slice_sizes={2}", "r = tuple(second, old)"
        self.assertEqual(self.source(module(*lines)).count("= variable("), 1)

    def test_only_large_chains_are_fused(self):
        chain = module("x = f32[SIZE] parameter(0)", "y = multiply(x, x)", "z = tanh(y)")
        self.assertIn("xs::fuse(", self.source(chain.replace("SIZE", "5000")))
        self.assertIn("return xs::tanh(x * x);", self.source(chain.replace("SIZE", "50")))

    def test_only_a_true_argmax_is_written_as_one(self):
        self.assertEqual(re.findall(r"xs::argm\w+<\d>", self.source((MODULES / "searches.hlo").read_text())),
                         ["xs::argmax<0>", "xs::argmax<1>"])

    def test_text_from_the_module_stays_text(self):
        source = self.source((MODULES / "names.mlir").read_text())
        self.assertTrue(source.isascii())
        directives = re.findall(r"^[ \t]*#.*", source, re.MULTILINE)
        self.assertEqual(directives, ["#pragma once", "#include <xshape/tensor.hpp>"])
        self.assertNotRegex(source, r"\\\n|\?\?")

    def test_what_cannot_be_written_is_refused_by_name(self):
        x, n = "x = f32[4] parameter(0)", "n = s32[] parameter(1)"
        many = ", ".join(str(i % 7) for i in range(100_001))
        for cause, text in {
            "parameter arg0 has the shape f32[?]": SYMBOLIC.replace(' loc("x")', "").replace("%x", "%arg0"),
            "set-dimension-size y has the shape f32[<=4]": module(x, n, "y = set-dimension-size(x, n), dimensions={0}"),
            "my_kernel": module(x, 'y = f32[4] custom-call(x), custom_call_target="my_kernel"'),
            "constant c was printed as {...}": module("c = f32[40] constant({...})"),
            "bitcast y has a tiled": module(x, "y = f32[2,2]{1,0:T(2,1)} bitcast(x)"),
            "pass weights as parameters": module(f"c = bf16[100001] constant({{{many}}})"),
        }.items():
            self.assert_refused(cause, "print", "-", "--cpp", "model", text=text)

    def test_the_name_is_a_namespace(self):
        self.assertIn("namespace robot::arm {", self.output("print", MODULES / "steered.hlo", "--cpp", "robot::arm"))
        for name in ["2d", "int", "a b", "a::", "x{}", "xs"]:
            self.assert_refused("a name for a namespace", "print", "-", "--cpp", name, status=2)
        self.assert_refused("exclude each other", "print", "-", "--cpp", "model", "--dot", status=2)


if __name__ == "__main__":
    unittest.main()

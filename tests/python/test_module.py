"""The Python module, which must be on PYTHONPATH. Expected values are NumPy's."""

import pathlib
import re
import signal
import unittest

import numpy as np
import xshape
from numpy.testing import assert_allclose, assert_array_equal
from xshape import Builder, Shape


def scalar_function(op, dtype, **attributes):
    builder = Builder()
    operands = [builder.parameter(Shape(dtype, ())) for _ in range(2)]
    return builder.build(getattr(builder, op)(*operands, **attributes))


NAMED = """
func.func @main(%x: tensor<2xf32> loc("x")) -> (tensor<2xf32> {jax.result_info = "result['logits']"}) {
  %0 = stablehlo.negate %x : tensor<2xf32>
  return %0 : tensor<2xf32>
}"""


def run(builder, *arguments):
    return builder.build().compile()(*arguments)


class Shapes(unittest.TestCase):
    def test_parts(self):
        shape = Shape(np.float32, (2, None), minor_to_major=(0, 1))
        self.assertEqual((shape.dtype, shape.dimensions, shape.minor_to_major), (np.float32, (2, None), (0, 1)))
        self.assertEqual((str(shape), repr(shape)), ("f32[2,?]", "xshape.Shape('f32[2,?]{0,1}')"))
        self.assertEqual(Shape.tuple([shape]).elements, (shape,))

    def test_equality_counts_type_sizes_and_layout(self):
        shape = Shape("int8", (2, 3))
        self.assertEqual({shape}, {Shape("s8[2,3]{1,0}")})
        for other in Shape("u8[2,3]"), Shape("s8[3,2]"), Shape("s8[2,3]{0,1}"), "s8[2,3]":
            self.assertNotEqual(shape, other)

    def test_bad_shapes_raise(self):
        for arguments in ("f32[2",), (np.float32, (-1,)), (np.float32, (2,), (1,)), (str, ()):
            self.assertRaises(xshape.Error, Shape, *arguments)


class Building(unittest.TestCase):
    def test_the_return_shape_is_the_last_value_s(self):
        builder = Builder()
        total = builder.add(builder.constant(np.float32(1.25)), builder.constant(np.float32(3)))
        self.assertEqual(builder.shape(total), builder.return_shape())
        self.assertEqual(repr(builder.program_shape()), "() -> f32[]")
        self.assertEqual(run(builder), 4.25)

    def test_operators_take_numbers_and_arrays(self):
        builder = Builder()
        x = builder.parameter(Shape(np.float32, (None,)), "x")
        self.assertEqual((1 - np.float32(3) * -x / 0.5).shape, x.shape)
        for size in 2, 5:
            assert_array_equal(run(builder, np.ones(size, np.float32)), np.full(size, 7, np.float32), strict=True)

    def test_named_sizes(self):
        builder = Builder()
        x = builder.parameter(Shape(np.float32, ("n", 3)), "x")
        y = builder.parameter(Shape("f32[m,3]"), "y")
        self.assertEqual(builder.concatenate(x + x, y, dimensions=[0]).shape.dimensions, ("m+n", 3))
        self.assertEqual(builder.build().specialize(n=2, m=1).program_shape.result, Shape("f32[3,3]"))
        self.assertEqual(run(builder, np.ones((1, 3), np.float32), np.ones((4, 3), np.float32)).shape, (5, 3))
        self.assertRaisesRegex(xshape.Error, "dimension 0 is n", lambda: x + y)

    def test_each_form_of_attribute(self):
        x = np.arange(6, dtype=np.float32).reshape(2, 3)
        total = scalar_function("add", np.float32)
        greater = scalar_function("compare", np.float32, direction="GT")
        for op, extra, attributes, wanted in [
            ("transpose", (), {"dimensions": (1, 0)}, x.T),
            ("reshape", (), {"shape": Shape("f32[6]")}, x.ravel()),
            ("reduce", (0,), {"dimensions": [1], "to_apply": total}, x.sum(1)),
            ("sort", (), {"dimensions": [1], "is_stable": True, "to_apply": greater}, x[:, ::-1]),
            ("reduce_window", (0,), {"window": "{size=2x1}", "to_apply": total}, x.sum(0, keepdims=True)),
            ("pad", (9,), {"padding": "0_0x1_0"}, np.pad(x, ((0, 0), (1, 0)), constant_values=9)),
            ("dot", (x,), {"lhs_contracting_dims": [1], "rhs_contracting_dims": [1]}, x @ x.T),
            ("add", (x[:, 0],), {"broadcast_dimensions": [0]}, x + x[:, :1]),
            ("dynamic_slice", (1, 1), {"dynamic_slice_sizes": (1, 2)}, x[1:, 1:]),
            ("fft", (), {"fft_type": "RFFT", "fft_length": [3]}, np.fft.rfft(x)),
        ]:
            with self.subTest(op):
                builder = Builder()
                getattr(builder, op)(builder.parameter(Shape(x.dtype, x.shape)), *extra, **attributes)
                assert_allclose(run(builder, x), wanted, rtol=1e-6)

    def test_errors_name_the_cause(self):
        for words, misuse in [
            ("has size 2", lambda b, x: b.add(x, np.zeros(3, np.int8))),
            ("did you mean dimensions", lambda b, x: b.reverse(x, dimension=[0])),
            ("needs the attribute dimensions", lambda b, x: b.reverse(x)),
            ("cannot keep sharding", lambda b, x: b.negate(x, sharding="{replicated}")),
            ("a float cannot go with s8", lambda b, x: x * 0.5),
            ("300 is no value of s8", lambda b, x: x + 300),
            ("belongs to builder", lambda b, x: Builder("other").negate(x)),
            ("must be 1", lambda b, x: b.negate(x, x)),
            (r"argument 0 is f64\[2\]", lambda b, x: run(b, np.zeros(2))),
        ]:
            with self.subTest(words), self.assertRaisesRegex(xshape.Error, words):
                builder = Builder()
                misuse(builder, builder.parameter(Shape("s8[2]")))

    def test_a_target_stays_text(self):
        builder = Builder()
        builder.custom_call(shape=Shape("f32[]"), custom_call_target='a", sharding="b')
        with self.assertRaisesRegex(xshape.Error, 'the target "a", sharding="b" has no handler'):
            xshape.parse_hlo(builder.build().to_hlo()).compile()()


class Running(unittest.TestCase):
    def test_any_array_goes_in_and_comes_out(self):
        for dtype in "?", "i1", "u2", ">i4", "u8", "f2", ">f8", "c8", "c16":
            x = np.arange(6).astype(dtype).reshape(2, 3).T
            builder = Builder()
            builder.parameter(Shape.tuple([Shape(x.dtype, x.shape), Shape(x.dtype, (0,))]))
            same, empty = run(builder, (x, x[:0, 0]))
            assert_array_equal(same, x)
            self.assertEqual((same.dtype.name, empty.shape), (x.dtype.name, (0,)))

    def test_a_signal_ends_an_endless_loop(self):
        same = Builder()
        same.parameter(Shape("pred[]"))
        builder = Builder()
        builder.while_loop(builder.parameter(Shape("pred[]")), condition=same.build(), body=same.build())
        loop = builder.build().compile()
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        with self.assertRaises(KeyboardInterrupt):
            signal.setitimer(signal.ITIMER_REAL, 0.05)
            loop(True)

    def test_an_export_runs_and_keeps_its_names(self):
        computation = xshape.parse_stablehlo(xshape.parse_stablehlo(NAMED).to_stablehlo())
        self.assertEqual(computation.program_shape.result_names, ("result['logits']",))
        self.assertEqual(xshape.parse_stablehlo(NAMED).program_shape.parameter_names, ("x",))
        assert_array_equal(computation.compile()(np.array([1, 2], "f4")), [-1, -2])

    def test_the_manual_s_examples_run(self):
        manual = pathlib.Path(__file__).parents[2] / "docs/python.md"
        blocks = re.findall(r"```python\n(.*?)```", manual.read_text(), re.DOTALL)
        self.assertTrue(blocks)
        exec("\n".join(blocks), {})


if __name__ == "__main__":
    unittest.main()

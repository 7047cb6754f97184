"""What docs/jax.md says, with JAX itself. The arguments are the command and the built examples/jax/classifier.cpp."""

import os
import re
import subprocess
import sys
import unittest
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
from jax import export
from safetensors.numpy import load_file
from support import CommandTest, module

CLASSIFIER = Path(sys.argv.pop(1)).resolve()
ROOT = Path(__file__).resolve().parents[2]


class Jax(CommandTest):
    def load(self, name):
        return np.load(self.folder / name)

    def test_the_page_from_its_export_to_its_two_runs(self):
        page = (ROOT / "docs/jax.md").read_text()
        script = ROOT / "examples/jax/classifier.py"
        self.assertIn(re.search(r"```python\n(.*?)```", page, re.DOTALL)[1], script.read_text())
        self.assertIn(re.search(r"```cpp\n(.*?)```", page, re.DOTALL)[1], script.with_suffix(".cpp").read_text())
        subprocess.run([sys.executable, script], cwd=self.folder, check=True)
        self.assertIn(self.output("check", "model.mlir"), page)

        for rows in 1, 5:
            self.write("rows.npy", self.load("x.npy")[:rows])
            self.output("run", "model.mlir", "model.safetensors", "rows.npy", "--save", "y.safetensors")
            got = load_file(self.folder / "y.safetensors")["out0"]
            np.testing.assert_allclose(got, self.load("expected.npy")[:rows], atol=1e-6)
        subprocess.run([CLASSIFIER], cwd=self.folder, check=True)
        np.testing.assert_allclose(self.load("y.npy"), self.load("expected.npy"), atol=1e-6)

    def test_factorisations_of_a_symbolic_batch(self):
        def factors(a):
            square = a @ a.mT.conj() + jnp.eye(4)
            return (
                jnp.linalg.eigvalsh(square),
                jnp.linalg.pinv(a),
                jnp.linalg.qr(a)[1],
                jnp.linalg.solve(square, a),
                jnp.linalg.cholesky(square),
                jax.lax.linalg.lu(a)[0],
            )

        parts = np.random.default_rng(1).standard_normal((2, 3, 4, 5), np.float32)
        for a in parts[0], parts[0] + 1j * parts[1]:
            spec = jax.ShapeDtypeStruct(export.symbolic_shape("n, 4, 5"), a.dtype)
            text = export.export(jax.jit(factors))(spec).mlir_module()
            self.output("run", "-", self.write("a.npy", a), "--save", "all.npz", text=text)
            for got, want in zip(self.load("all.npz").values(), factors(a), strict=True):
                np.testing.assert_allclose(got, want, rtol=1e-4, atol=2e-4)

    def test_results_keep_their_names_and_sizes_can_be_given(self):
        spec = jax.ShapeDtypeStruct(export.symbolic_shape("n"), "f4")
        text = export.export(jax.jit(lambda x: {"logits": x * 2, "aux": {"loss": x.sum()}}))(spec).mlir_module()
        self.output("run", "-", self.write("x.npy", np.ones(3, "f4")), "--save", "y.npz", "--names", text=text)
        saved = {name: array.tolist() for name, array in self.load("y.npz").items()}
        self.assertEqual(saved, {"aux.loss": 3, "logits": [2, 2, 2]})
        self.assert_refused("--size NAME=N", "print", "-", text=text)
        self.assertIn("f32[7]", self.output("print", "-", "--size", "n=7", text=text))

    def test_check_says_that_run_will_refuse_a_custom_call(self):
        def foreign(x):
            return jax.ffi.ffi_call("mine", x)(x)

        unchecked = [export.DisabledSafetyCheck.custom_call("mine")]
        text = export.export(jax.jit(foreign), disabled_checks=unchecked)(np.ones(3, "f4")).mlir_module()
        done = self.call("check", "-", text=text)
        self.assertEqual(done.returncode, 0)
        self.assertRegex(done.stderr, r"run will refuse it: .*test_jax.py:\d+")

    def test_written_text_runs_split_over_four_devices(self):
        text = module(
            "x = f32[8,3] parameter(0)",
            "w = f32[3,2] parameter(1)",
            "y = dot(x, w), lhs_contracting_dims={1}, rhs_contracting_dims={0}",
            "z = tanh(y)",
        )
        x, w = np.linspace(-1, 1, 24, dtype="f4").reshape(8, 3), np.eye(3, 2, dtype="f4") + 1
        files = self.write("m.mlir", self.output("print", "-", "--stablehlo", text=text))
        command = [
            sys.executable,
            ROOT / "tools/run_stablehlo.py",
            files,
            self.write("x.npy", x),
            self.write("w.npy", w),
        ]
        environment = {**os.environ, "JAX_NUM_CPU_DEVICES": "4"}
        said = subprocess.check_output([*command, "--split=0", "--save=y.npz"], cwd=self.folder, env=environment)
        self.assertIn(b"as [2, 2] on each device", said)
        np.testing.assert_allclose(self.load("y.npz")["out0"], np.tanh(x @ w), atol=1e-6)


if __name__ == "__main__":
    unittest.main()

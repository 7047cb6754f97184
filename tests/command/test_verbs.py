"""Each verb, input as people save it, near misses, and results that are whole or absent."""

import io
import resource
import shutil
import signal
import subprocess
import time
import unittest

import numpy as np
from numpy.testing import assert_array_equal
from support import XSHAPE, CommandTest, module

SHIFT = module(
    "x.1 = f32[2,3] parameter(0)",
    "p__b__.1 = f32[3] parameter(1)",
    "wide = f32[2,3] broadcast(p__b__.1), dimensions={1}",
    "y = add(x.1, wide)",
    before="HloModule shift\n",
)
X = np.arange(6, dtype=np.float32).reshape(2, 3)
B = np.float32([10, 20, 30])


class WithFiles(CommandTest):
    def setUp(self):
        super().setUp()
        for name, content in {"m.hlo": SHIFT, "x.npy": X, "b.npy": B}.items():
            self.write(name, content)


class Verbs(WithFiles):
    def test_shape(self):
        self.assertEqual(self.output("shape", "f32[2, 3]"), "f32[2,3]{1,0}\n")
        self.assertEqual(self.output("shape", "--no-layout", "--", "f32[2,3]{0,1}"), "f32[2,3]\n")
        proto = self.output("shape", "--proto", "s8[<=4,?]{0,1}").strip()
        self.assertEqual(self.output("shape", "--from-proto", proto), "s8[<=4,?]{0,1}\n")
        self.assertEqual(self.output("shape", "--names", "f32[t * 2, b]{0,1}"), "f32[2*t,b]{0,1}\n")
        self.assert_refused("add --names", "shape", "f32[n]")
        self.assert_refused("not an element type", "shape", "float[2]")
        self.assert_refused("pairs of hexadecimal digits", "shape", "--from-proto", "10b")

    def test_check_and_print(self):
        self.assertEqual(self.output("check", "m.hlo"), "(x.1: f32[2,3], p__b__.1: f32[3]) -> f32[2,3]\n")
        self.assertIn("ROOT %y = f32[2,3]{1,0} add(%x.1, %wide)", self.output("print", "-", text=SHIFT))

    @unittest.skipUnless(shutil.which("dot"), "needs Graphviz")
    def test_graphviz_draws_the_shapes(self):
        text = module("x = f32[7] parameter(0)", r'y = s8[5] custom-call(x), custom_call_target="a\"]\\"')
        drawing = self.output("print", "-", "--dot", text=text)
        drawn = subprocess.run(["dot", "-Tsvg"], input=drawing, capture_output=True, text=True, check=True)
        self.assertEqual(drawn.stderr, "")
        self.assertIn(">s8[5]<", drawn.stdout)

    def test_stablehlo_of_a_bitcast_follows_the_layout_of_a_copy(self):
        text = module("x = f32[2,3] parameter(0)", "c = f32[2,3]{0,1} copy(x)", "b = f32[6] bitcast(c)")
        written = self.output("print", "-", "--stablehlo", text=text)
        assert_array_equal(self.result("-", "x.npy", text=written), X.T.ravel())

    def test_grad(self):
        lines = "x = f32[3] parameter(0)", "n = s32[3] parameter(1)", "y = f32[3] parameter(2)", "c = f32[3] convert(n)"
        text = module(*lines, "z = multiply(y, c)", "r = dot(x, z), lhs_contracting_dims={0}, rhs_contracting_dims={0}")
        self.write("n.npy", np.int32([1, 2, 3]))
        printed = self.output("run", "-", "b.npy", "n.npy", "b.npy", text=self.output("grad", "-", text=text))
        self.assertEqual(printed, "out0: f32[]\n3600.0\nout1: f32[3]\n[10. 40. 90.]\nout2: f32[3]\n[10. 40. 90.]\n")
        self.assert_refused("gives f32[2,3], but needs to give one floating scalar", "grad", "m.hlo")
        self.assert_refused("no floating parameter", "grad", "-", text=module("n = s32[] parameter(0)"))

    def test_run(self):
        for flags in [], ["--reference"], ["--threads", "2"], ["--threads=3"]:
            assert_array_equal(self.result("m.hlo", "x.npy", "b.npy", *flags), X + B, strict=True)
        self.assertEqual(self.output("run", "m.hlo", "x.npy", "b.npy"), f"out0: f32[2,3]\n{X + B}\n")

    def test_tuples_travel_as_their_arrays_depth_first(self):
        self.output("run", "-", "x.npy", "b.npy", "--out", "a/b", text=module("t = ((f32[2,3]), f32[3]) parameter(0)"))
        self.assertEqual(sorted(path.name for path in (self.folder / "a/b").iterdir()), ["out0.npy", "out1.npy"])
        assert_array_equal(np.load(self.folder / "a/b/out1.npy"), B)

    def test_dynamic_sizes_come_from_the_inputs(self):
        for shape in "f32[?,3]", "f32[<=5,3]":
            for flags in [], ["--reference"]:
                text = module(f"x = {shape} parameter(0)", "y = negate(x)")
                assert_array_equal(self.result("-", "x.npy", *flags, text=text), -X, strict=True)

    def test_bench(self):
        self.assertRegex(self.output("bench", "m.hlo"), r"^median \d+\.\d+ ms\n$")
        self.assertRegex(self.output("bench", "m.hlo", "x.npy", "b.npy", "--profile"), r"ms\n +[\d.]+ ms +[\d.]+% ")

    def test_what_cannot_run_is_checked_but_refused_by_name(self):
        for line, cause in [
            ("c.4 = f32[99] constant({...})", 'export with as_text("hlo")'),
            ('c = f32[] custom-call(), custom_call_target="cusolver_geqrf_ffi"', 'export with platforms=["cpu"]'),
        ]:
            checked = self.call("check", "-", text=module(line))
            self.assertEqual(checked.returncode, 0)
            self.assertIn(cause, checked.stderr)
            for flags in [], ["--reference"]:
                self.assert_refused(cause, "run", "-", *flags, text=module(line))

    def test_wrong_usage_has_status_2(self):
        self.assertIn("xshape run FILE", self.output("--help"))
        for cause, *arguments in [
            ["a command is needed"],
            ["no command 'walk'", "walk"],
            ["check needs a FILE", "check"],
            ["check takes one FILE", "check", "m.hlo", "x.npy"],
            ["run has no option --dot", "run", "m.hlo", "--dot"],
            ["--out needs a value", "run", "m.hlo", "--out"],
            ["--threads takes a whole number", "run", "m.hlo", "--threads", "0"],
            ["--memory takes", "run", "m.hlo", "--memory", "lots"],
            ["exclude each other", "shape", "--proto", "--no-layout", "f32[]"],
        ]:
            self.assert_refused(cause, *arguments, status=2)


class SavedInput(WithFiles):
    def test_text_from_other_editors_and_paths(self):
        windows = SHIFT.replace("\n", "\r\n")
        commented = "// größe\n" + SHIFT.replace(" = ", "\t=\t/* shape */").strip()
        for content in windows, SHIFT.encode("utf-8-sig"), windows.encode("utf-16"), commented:
            files = self.write("模型 é.hlo", content), self.write("größe.npy", X), "b.npy"
            assert_array_equal(self.result(*files), X + B)

    def test_npy_versions_orders_and_byte_orders(self):
        for version in 1, 2, 3:
            for x in X, np.asfortranarray(X), X.astype(">f4"):
                file = io.BytesIO()
                np.lib.format.write_array(file, x, version=(version, 0))
                assert_array_equal(self.result("m.hlo", self.write("x.npy", file.getvalue()), "b.npy"), X + B)

    def test_scalars_empty_arrays_and_each_dtype(self):
        arrays = {"f64[]": np.float64(2.5), "s32[3,0]": np.zeros((3, 0), np.int32), "pred[3]": B > 15}
        arrays |= {"f16[3]": B.astype("f2"), "u64[3]": B.astype("u8"), "c128[3]": (B * 1j).astype("c16")}
        arrays |= {"bf16[6]": B.view("V2"), "f8e4m3fn[12]": B.view("V1")}
        for shape, array in arrays.items():
            result = self.result("-", self.write("x.npy", array), text=module(f"x = {shape} parameter(0)"))
            self.assertEqual(
                (result.dtype, result.shape, result.tobytes()), (array.dtype, array.shape, array.tobytes())
            )

    def test_npz_by_position_or_name(self):
        for by_position, by_name, others in [
            ([X, B], {}, []),
            ([], {"p__b__": B, "x": X}, []),
            ([], {"x.1": X, "p['b']": B}, []),
            ([], {"p__b__": B}, ["x.npy"]),
        ]:
            np.savez(self.folder / "in.npz", *by_position, **by_name)
            assert_array_equal(self.result("m.hlo", "in.npz", *others), X + B)


class NearMisses(WithFiles):
    def test_modules(self):
        for content, cause in [
            ("module @jit_f {\n  func.func public @main() {", "is the file truncated?"),
            (b"ML\xefR\x0dStableHLO_v1", "MLIR bytecode, not text; save lowered.as_text()"),
            (b"\x1c\0\0\0jit_f\0ML\xefR\x0d", "a serialized export, not text"),
            (b"\n\x05jit_f\x12\x06main.1\x1a\xb0\x01", "serialized HloModuleProto"),
            ("", "the text is empty"),
            (SHIFT[:70], "is the file truncated?"),
            (
                SHIFT.replace("add", "addd"),
                "bad.hlo:6:5: addd is not an opcode that xshape supports; did you mean add?",
            ),
            (SHIFT.replace("wide)", "wise)"), "did you mean wide?"),
        ]:
            self.assert_refused(cause, "check", self.write("bad.hlo", content))
        self.assert_refused("cannot read absent.hlo: No such file", "check", "absent.hlo")
        self.assert_refused("Is a directory", "check", ".")

    def test_inputs(self):
        np.savez(self.folder / "other.npz", x=X, bias=B)
        for cause, *arguments in [
            [
                'float64, but f32 is wanted; convert it with .astype("float32")',
                self.write("d.npy", X.astype("f8")),
                "b.npy",
            ],
            ["takes 2 inputs (x.1: f32[2,3], p__b__.1: f32[3]), but got 1; there is none for p__b__.1", "x.npy"],
            ["but got 3; JAX drops unused arguments", "x.npy", "b.npy", "b.npy"],
            ["it would fit p__b__.1, so check the order", "b.npy", "x.npy"],
            ["for parameter x.1: f32[2,3]: the array is f32[3,2]", self.write("t.npy", X.T), "b.npy"],
            ["the file is empty", self.write("empty.npy", ""), "b.npy"],
            ["is truncated", self.write("cut.npy", (self.folder / "x.npy").read_bytes()[:-1]), "b.npy"],
            ["other.npz[bias] matches none of the parameters", "other.npz"],
        ]:
            self.assert_refused(cause, "run", "m.hlo", *arguments)
        self.assert_refused("the module comes first", "run", "x.npy", "m.hlo")


class WholeResults(WithFiles):
    LARGE = module(
        "a = s32[4] iota(), iota_dimension=0", "b = s32[8000000] iota(), iota_dimension=0", "t = tuple(a, b)"
    )

    def test_a_refused_run_writes_nothing(self):
        self.assert_refused("but got 0", "run", "m.hlo", "--out", "results")
        self.assertFalse((self.folder / "results").exists())
        self.assert_refused("cannot create the folder", "run", "m.hlo", "x.npy", "b.npy", "--out", "x.npy")

    def test_a_full_disk_is_an_error_that_leaves_earlier_results_alone(self):
        self.result("m.hlo", "x.npy", "b.npy")
        self.limits = [(resource.RLIMIT_FSIZE, 100_000)]
        self.assert_refused("out1.npy: File too large", "run", "-", "--out", "results", text=self.LARGE)
        self.assertEqual([path.name for path in (self.folder / "results").iterdir()], ["out0.npy"])
        assert_array_equal(np.load(self.folder / "results/out0.npy"), X + B)
        with open("/dev/full", "w") as full:
            self.assert_refused("No space left on device", "print", "m.hlo", stdout=full)

    def test_a_result_keeps_the_permissions_and_the_links_of_the_file_that_it_replaces(self):
        for option, given, name in ("--out", ".", "out0.npy"), ("--save", "all.npz", "all.npz"):
            link, target = self.folder / name, self.folder / f"target-{name}"
            link.symlink_to(target.name)
            for mode in None, 0o600, 0o664:
                if mode is not None:
                    target.write_text("old")
                    target.chmod(mode)
                subprocess.run([XSHAPE, "run", "m.hlo", "x.npy", "b.npy", option, given], cwd=self.folder, check=True)
                self.assertTrue(link.is_symlink())
                self.assertGreater(target.stat().st_size, 100)
                self.assertIn(mode, [None, target.stat().st_mode & 0o777])

    def test_a_save_that_is_interrupted_leaves_only_the_whole_file(self):
        results = self.folder / "saved"
        results.mkdir()
        command = [XSHAPE, "run", self.folder / self.write("large.hlo", self.LARGE), "--save", results / "all.npz"]
        with subprocess.Popen([*command, "--threads", "2"]) as process:
            while process.poll() is None and not any(results.iterdir()):
                time.sleep(0.001)
            process.terminate()
        self.assertEqual([path.name for path in results.iterdir()], ["all.npz"])
        self.assertEqual(np.load(results / "all.npz")["out1"][-1], 7999999)

    def test_a_run_that_is_stopped_while_writing_leaves_only_whole_results(self):
        for stop in signal.SIGINT, signal.SIGTERM, signal.SIGKILL:
            results = self.folder / stop.name
            results.mkdir()
            command = [XSHAPE, "run", self.folder / self.write("large.hlo", self.LARGE), "--out", results]
            with subprocess.Popen(command) as process:
                while process.poll() is None and not any(results.iterdir()):
                    time.sleep(0.001)
                process.send_signal(stop)
            for path in results.glob("out*"):
                self.assertIn(np.load(path)[-1], [3, 7999999])
            if stop != signal.SIGKILL:
                self.assertEqual(sorted(path.name for path in results.iterdir()), ["out0.npy", "out1.npy"])


if __name__ == "__main__":
    unittest.main()

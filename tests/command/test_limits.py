"""Each limit of docs/limits.md, from both sides, with 2 GB of address space and a small stack."""

import resource
import unittest

import numpy as np
from support import XSHAPE, CommandTest, module

ENGINES = [], ["--reference"]
ONE = "x0 = f32[] constant(1)"
SUM = "sum {\na = f32[] parameter(0)\nb = f32[] parameter(1)\nc = add(a, b)\n}\n"


def calls(depth):
    text = "f1 {\nx = f32[] parameter(0)\ny = negate(x)\n}\n"
    for i in range(2, depth):
        text += f"f{i} {{\nx = f32[] parameter(0)\ny = call(x), to_apply=f{i - 1}\n}}\n"
    return module(ONE, f"y = call(x0), to_apply=f{depth - 1}", before=text)


def ones(count):
    return module(ONE, f"y = f32[{count}] broadcast(x0), dimensions={{}}")


@unittest.skipIf(b"__asan_init" in XSHAPE.read_bytes(), "AddressSanitizer cannot start in 2 GB of address space")
class Limits(CommandTest):
    limits = (resource.RLIMIT_AS, 2 << 30), (resource.RLIMIT_STACK, 1 << 20)

    def assert_gives(self, want, text, *arguments):
        for flags in ENGINES:
            np.testing.assert_array_equal(self.result("-", *arguments, *flags, text=text).ravel(), want)

    def test_rank(self):
        def through_rank(rank):
            sizes = ",".join("1" * rank)
            return module(ONE, f"a = f32[{sizes}] reshape(x0)", "b = add(a, a)", "c = f32[] reshape(b)")

        self.assert_gives(2, through_rank(64))
        self.assert_refused("above the limit of 64", "check", "-", text=through_rank(65))
        self.assert_refused("above the limit of 64", "check", "-", text=through_rank(1_000_000))

    def test_tuple_depth(self):
        def nested(depth):
            return module(ONE, *(f"x{i + 1} = tuple(x{i})" for i in range(depth)))

        self.assert_gives(1, nested(64))
        self.assert_refused("more than 64 deep", "check", "-", text=nested(65))
        self.assert_refused("more than 64 deep", "check", "-", text=module("x = " + "(" * 1_000_000))
        self.assert_refused("more than 64 deep", "shape", "(" * 50_000)

    def test_tuple_elements(self):
        def wide(count):
            members = [f"y{i} = get-tuple-element(t), index={i}" for i in range(count)]
            return module(ONE, f"t = tuple({', '.join(['x0'] * count)})", *members)

        self.assert_gives(1, wide(65_536))
        self.assert_refused("more than 65536 elements", "check", "-", text=wide(65_537))
        doubling = [f"x{i + 1} = tuple(x{i}, x{i})" for i in range(60)]
        self.assert_refused("more than 65536 elements", "check", "-", text=module(ONE, *doubling))
        copies = [f"y{i} = copy(x14)" for i in range(10_000)]
        self.assert_refused(
            "too large for a module of this length", "check", "-", text=module(ONE, *doubling[:14], *copies)
        )

    def test_written_source(self):
        def wide(count):
            return module("x = f32[] parameter(0)", f"t = tuple({', '.join(['x'] * count)})")

        def branches(depth, copies):
            text = "f0 {\np = s32[] parameter(0)\ny = negate(p)\n}\n"
            for i in range(depth):
                callees = ", ".join([f"f{i}"] * copies + ["f0"])
                text += f"f{i + 1} {{\np = s32[] parameter(0)\n"
                text += f"y = conditional(p{', p' * (copies + 1)}), branch_computations={{{callees}}}\n}}\n"
            return module("p = s32[] parameter(0)", f"y = call(p), to_apply=f{depth}", before=text)

        chain = module("x0 = f32[] parameter(0)", *(f"x{i + 1} = negate(x{i})" for i in range(50_000)))
        for text in wide(4096), branches(126, 1), chain:
            self.assertIn("namespace model", self.output("print", "-", "--cpp", "model", text=text))
        self.assert_refused("more than 4096 arrays", "print", "-", "--cpp", "model", text=wide(4097))
        self.assert_refused("more than 1000000 values", "print", "-", "--cpp", "model", text=branches(40, 2))

    def test_a_wide_tuple_of_dynamic_sizes(self):
        members = [f"y{i} = get-tuple-element(t), index={i}" for i in range(65_536)]
        text = module("x = f32[?] parameter(0)", f"t = tuple({', '.join(['x'] * 65_536)})", *members)
        self.assertEqual(self.result("-", self.write("x.npy", np.float32([3, 4])), text=text).tolist(), [3, 4])

    def test_stablehlo_regions_and_length(self):
        def function(body, result):
            start = "func.func @main() -> tensor<i32> {\n%0 = stablehlo.constant dense<1> : tensor<i32>"
            return f"{start}\n{body}\nreturn {result} : tensor<i32>\n}}"

        def nested(depth):
            body = "".join(f'%r{i} = "stablehlo.case"(%0) ({{\n' for i in range(depth))
            for i in reversed(range(depth)):
                inner = f"%r{i + 1}" if i + 1 < depth else "%0"
                body += f"stablehlo.return {inner} : tensor<i32>\n}}) : (tensor<i32>) -> tensor<i32>\n"
            return function(body, "%r0")

        self.assert_gives(1, nested(100))
        self.assert_refused("128 deep", "check", "-", text=nested(50_000))
        chain = "\n".join(f"%{i + 1} = stablehlo.add %{i}, %0 : tensor<i32>" for i in range(200_000))
        self.assert_gives(200_001, function(chain, "%200000"))

    def test_call_depth(self):
        self.assert_gives(-1, calls(128))
        self.assert_refused("more than 128 deep", "check", "-", text=calls(129))
        self.assert_refused("more than 128 deep", "check", "-", text=calls(50_000))

    def test_calls_that_double_at_each_depth_are_not_all_inlined(self):
        text = "f0 {\nx = f32[] parameter(0)\ny = negate(x)\n}\n"
        for i in range(60):
            text += f"f{i + 1} {{\nx = f32[] parameter(0)\ny = call(x), to_apply=f{i}\nz = call(y), to_apply=f{i}\n}}\n"
        lines = "p = pred[] parameter(0)", ONE, "y = conditional(p, x0, x0), true_computation=f60, false_computation=f0"
        self.assert_gives(-1, module(*lines, before=text), self.write("p.npy", np.bool_(False)))

    def test_sizes_that_overflow(self):
        self.assertIn("2305843009213693951", self.output("check", "-", text=ones(2**61 - 1)))
        self.assert_refused("overflows 64 bits", "check", "-", text=ones(2**61))
        self.assert_refused("does not fit in 64 bits", "check", "-", text=ones(2**63))
        padded = module(ONE, "a = f32[1] reshape(x0)", f"b = pad(a, x0), padding={2**63 - 1}_{2**63 - 1}")
        self.assert_refused("overflow", "check", "-", text=padded)

    def test_replica_ids(self):
        def grouped(count):
            return module(ONE, f"y = all-reduce(x0), to_apply=sum, replica_groups=[1,{count}]<=[{count}]", before=SUM)

        self.assertEqual(self.call("check", "-", text=grouped(65_536)).returncode, 0)
        self.assert_refused("65536 ids at most", "check", "-", text=grouped(65_537))
        line = "y{} = all-reduce(x0), to_apply=sum, replica_groups=[1,65536]<=[65536]"
        many = module(ONE, *map(line.format, range(10_000)), before=SUM)
        self.assert_refused("too large for a module of this length", "check", "-", text=many)

    def test_memory_budget(self):
        for flags in ENGINES:
            self.assertIn("f32[50000000]", self.output("run", "-", *flags, text=ones(50_000_000)))
            for count in 600_000_000, 10**15:
                self.assert_refused("memory budget", "run", "-", *flags, text=ones(count))
            self.assert_refused("memory budget is 1048576", "run", "-", "--memory", "1M", *flags, text=ones(300_000))
        self.assert_refused("memory budget", "bench", "-", text=module("x = f32[600000000] parameter(0)"))

    def test_files_that_are_too_large_or_claim_to_be(self):
        with (self.folder / "sparse").open("wb") as file:
            file.truncate(3 << 30)
        self.assert_refused("memory budget", "check", "sparse")
        self.assert_refused("memory budget", "run", "-", "sparse", text=module("x = f32[?] parameter(0)"))
        self.assert_refused("the text ends before", "check", "-", text=module("x = f32[4000000000] constant({1})"))
        with (self.folder / "claim.npy").open("wb") as file:
            np.lib.format.write_array_header_1_0(file, {"descr": "<f4", "fortran_order": False, "shape": (10**12,)})
        self.assert_refused("is truncated", "run", "-", "claim.npy", text=module("x = f32[?] parameter(0)"))

    def test_a_long_chain(self):
        steps = (f"x{i + 1} = f32[4] add(x{i}, x0)" for i in range(200_000))
        text = module("x0 = f32[4] parameter(0)", *steps)
        self.assert_gives(200_001, text, self.write("x.npy", np.ones(4, np.float32)))
        self.assertEqual(self.output("print", "-", text=text).count(" add("), 200_000)

    def test_a_long_chain_that_cannot_be_fused(self):
        steps = ["x{1} = reverse(x{0}), dimensions={{0}}", "x{1} = sort(x{0}), dimensions={{0}}, to_apply=less"]
        less = SUM.replace("sum", "less").replace("add(a, b)", "compare(a, b), direction=LT")
        text = module("x0 = f32[3] parameter(0)", *(steps[i % 2].format(i, i + 1) for i in range(200_000)), before=less)
        self.assert_gives([1, 2, 3], text, self.write("x.npy", np.float32([2, 3, 1])))

    def test_a_loop_that_never_ends(self):
        parts = "go {\nx = f32[] parameter(0)\ny = pred[] constant(true)\n}\nstep {\nx = f32[] parameter(0)\n}\n"
        text = module(ONE, "y = while(x0), condition=go, body=step", before=parts)
        for flags in ENGINES:
            self.assert_refused("not done after", "run", "-", "--max-iterations", "1000", *flags, text=text)
        self.assert_refused("not done after", "bench", "-", "--max-iterations", "1000", text=text)


if __name__ == "__main__":
    unittest.main()

#!/usr/bin/env python3
"""Shows that static and run-time shapes agree, on a seeded sample of generated calls of every op.

Each call is made twice. Once its shapes are types and its attributes are template arguments, so the compiler gives a
result type or a sentence. Once its shapes are parsed and its attributes are passed at run time. The two must give the
same shape or the same sentence. About half of the calls are damaged first, and some sizes are made dynamic.
"""

import argparse
import math
import random
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

INCLUDE = Path(__file__).resolve().parent.parent / "include"
TYPES = ("pred", "s4", "s32", "u8", "f16", "bf16", "f32", "f64", "c64")

PROGRAM = """\
#include <cstdio>
#include <xshape/shapes.hpp>
namespace xs = xshape;

constexpr auto unchanged = [](const auto& x) { return x; };
constexpr auto always = [](const auto&) { return xs::Shape<xs::pred>{}; };
constexpr auto first_two = [](const auto& a, const auto& b, const auto&, const auto&) { return xs::tuple(a, b); };

xs::DynShape parsed(const char* text) { return xs::parse_shape(text).value(); }
xs::Text outcome(const xs::Result<xs::DynShape>& result) {
  return result.ok() ? xs::to_string_with_layout(*result) : "refused: " + result.error().message();
}
template <class Op, class... Arguments>
xs::Text static_outcome(const Op& op, const Arguments&... arguments) {
  if constexpr (Op::template accepts<Arguments...>) {
    static_assert(xs::static_shape<decltype(op(arguments...))>);
    return xs::to_string_with_layout(decltype(op(arguments...)){});
  } else {
    return xs::Text("refused: ") + xs::detail::sentence<typename Op::template Call<Arguments...>>.text;
  }
}
void print(const xs::Text& a, const xs::Text& b) { std::printf("%s\\t%s\\n", a.c_str(), b.c_str()); }

int main() {
CALLS}
"""


@dataclass
class Array:
    sizes: Sequence[int | str]
    type: str = "f32"
    in_tuple: bool = False
    layout: str = ""

    def __str__(self) -> str:
        text = f"{self.type}[{','.join(map(str, self.sizes))}]{self.layout}"
        return f"({text})" if self.in_tuple else text


@dataclass
class Call:
    op: str
    operands: list[Array]
    static: str | None = None  # the template arguments, if the op is a template
    run_time: str | None = None  # the same attributes as arguments, where they are spelled otherwise
    functions: list[str] = field(default_factory=list)

    def statement(self) -> str:
        op = f"xs::{self.op}" if self.static is None else f"xs::{self.op}<{self.static}>"
        types = [f'xs::shape_t<"{operand}">{{}}' for operand in self.operands]
        values = [f'parsed("{operand}")' for operand in self.operands]
        attributes = [] if self.static is None else [self.run_time or self.static]
        at_run_time = f"xs::{self.op}{'<>' if attributes else ''}({joined(values + self.functions + attributes)})"
        return f"  print(static_outcome({joined([op, *types, *self.functions])}), outcome({at_run_time}));\n"


def joined(values: Iterable[object]) -> str:
    return ", ".join(map(str, values))


def braced(*fields: int | Sequence[int]) -> str:
    return "{" + joined(each if isinstance(each, int) else braced(*each) for each in fields) + "}"


def listed(op: str, operands: list[Array], values: Sequence[int], *functions: str) -> Call:
    return Call(op, operands, joined(values), "xs::Dims" + braced(*values), list(functions))


def sizes(least_rank: int = 0, most_rank: int = 3) -> list[int]:
    return [random.randint(1, 6) for _ in range(random.randint(least_rank, most_rank))]


def numbers(count: int, low: int, high: int) -> list[int]:
    return [random.randint(low, high) for _ in range(count)]


def some_dimensions(rank: int) -> list[int]:
    return random.sample(range(rank), random.randint(0, rank))


def window(extents: list[int]) -> str:
    n = len(extents)
    return "xs::Window" + braced(extents, *(numbers(n, *span) for span in ((1, 3), (-1, 2), (-1, 2), (1, 2), (1, 2))))


def elementwise() -> list[Call]:
    x, kind, along = sizes(1), random.choice(TYPES), sorted(random.sample(range(3), 2))
    cube = sizes(3)
    unary = random.choice(("abs", "tanh", "negate", "bit_not", "popcnt", "real", "is_finite", "floor"))
    binary = random.choice(("add", "power", "bit_xor", "shift_left", "complex", "atan2", "eq", "lt"))
    target = random.choice(("u8", "f16", "f32", "s64"))
    return [
        Call(unary, [Array(x, kind)]),
        Call(binary, [Array(x, kind), Array([random.choice((1, n)) for n in x], kind)]),
        listed("add_in_dim", [Array(cube), Array([cube[i] for i in along])], along),
        Call("select", [Array(random.choice((x, [])), "pred"), Array(x), Array(x)]),
        Call("clamp", [Array([]), Array(x), Array(x)]),
        Call("convert", [Array(x, kind)], f"xs::{target}", f"xs::ElementType::{target}"),
        Call("bitcast_convert", [Array([*x, 2])], f"xs::{target}", f"xs::ElementType::{target}"),
        Call("reduce_precision", [Array(x)], joined(numbers(2, 0, 8))),
    ]


def arranging() -> list[Call]:
    x = sizes(1)
    rank, axis = len(x), random.randrange(len(x))
    order, part = random.sample(range(rank), rank), [random.randint(1, n) for n in x]
    starts = random.choice(([Array([rank], "s32")], [Array([], "s32") for _ in x]))
    padding = braced(numbers(rank, -2, 2), numbers(rank, -2, 2), numbers(rank, 0, 2))
    return [
        Call("copy", [Array(x)]),
        listed("broadcast", [Array(x)], sizes()),
        Call("broadcast_in_dim", [Array([x[i] for i in order])], "xs::BroadcastDims" + braced([*x, 2], order)),
        listed("reshape", [Array(x)], [math.prod(x[axis:]), math.prod(x[:axis])]),
        Call("reshape_in_order", [Array(x)], "xs::ReshapeDims" + braced(order, [math.prod(x)])),
        listed("transpose", [Array(x)], order),
        listed("reverse", [Array(x)], some_dimensions(rank)),
        Call("slice", [Array(x)], "xs::Slice" + braced(numbers(rank, 0, 1), part, numbers(rank, 1, 3))),
        Call("pad", [Array(x), Array([])], "xs::Padding" + padding),
        Call("concatenate", [Array(x), Array([*x[:axis], 7, *x[axis + 1 :]])], str(axis)),
        Call("iota", [Array(x)], str(axis)),
        listed("dynamic_slice", [Array(x), *starts], part),
        Call("dynamic_update_slice", [Array(x), Array(part), *starts]),
        Call("get_dimension_size", [Array(x)], str(axis)),
        Call("set_dimension_size", [Array(x), Array([], "s32")], str(axis)),
    ]


def indexing() -> list[Call]:
    x, batch = sizes(1), sizes(0, 2)
    indices, rest = Array([*batch, 1], "s32"), x[1:]
    lists = braced(range(len(batch), len(batch) + len(rest)), [0], [0], len(batch))
    return [
        Call("gather", [Array(x), indices], f"xs::GatherDims{lists[:-1]}, {braced(1, *rest)}}}"),
        Call("scatter", [Array(x), indices, Array(batch + rest)], "xs::ScatterDims" + lists, None, ["xs::add"]),
    ]


def algebra() -> list[Call]:
    (b, m, k, n), extents = numbers(4, 1, 6), numbers(2, 1, 3)
    kind = random.choice(("fft", "ifft", "rfft", "irfft"))
    signal = Array([b, n // 2 + 1 if kind == "irfft" else n], "f32" if kind == "rfft" else "c64")
    groups = random.randint(1, 2)
    convolving = f"{window(extents)}, xs::nhwc, xs::ConvGroups{{{groups}}}"
    x, vector, by_column = Array([b, n]), Array([n]), "xs::BatchNorm{1}"
    return [
        Call("dot", [Array([m, k][random.randint(0, 1) :]), Array([k, n][: random.randint(1, 2)])]),
        Call("dot_general", [Array([k, b, m]), Array([b, n, k])], "xs::DotDims" + braced([0], [2], [1], [0])),
        Call("convolution", [Array([b, m, n, k * groups]), Array([*extents, k, 4])], convolving),
        Call("fft", [signal], f"xs::FftType::{kind}, {n}", f"xs::FftType::{kind}, xs::Dims{{{n}}}"),
        Call("cholesky", [Array([b, n, n])]),
        Call("triangular_solve", [Array([n, n]), Array([n, m])], "xs::TriangularSolveOptions{}"),
        Call("batch_norm_training", [x, vector, vector], by_column),
        Call("batch_norm_inference", [x, vector, vector, vector, vector], by_column),
        Call("batch_norm_grad", [x, vector, vector, vector, x], by_column),
        Call("rng_bit_generator", [Array([2], "u64")], "xs::RandomBits" + braced(sizes())),
    ]


def with_functions() -> list[Call]:
    x = sizes(1)
    array, zero, axis, sliding = Array(x), Array([]), str(random.randrange(len(x))), window(numbers(len(x), 1, 3))
    two = [array, Array(x, "s32"), zero, Array([], "s32")]
    pooling = "xs::Window" + braced([2] * len(x), [2] * len(x))
    return [
        listed("reduce", [array, zero], some_dimensions(len(x)), "xs::add"),
        listed("reduce", two, some_dimensions(len(x)), "first_two"),
        Call("reduce_window", [array, zero], sliding, None, ["xs::maximum"]),
        Call("select_and_scatter", [array, Array([n // 2 for n in x]), zero], pooling, None, ["xs::ge", "xs::add"]),
        Call("map", [array, array], functions=["xs::lt"]),
        Call("sort", [array], axis, None, ["xs::lt"]),
        Call("topk", [array], str(random.randint(1, 3))),
        Call("tuple", [array, zero]),
        Call("get_tuple_element", [Array(x, in_tuple=True)], str(random.choice((0, 0, 1)))),
        Call("tuple_select", [Array([], "pred"), Array(x, in_tuple=True), Array(x, in_tuple=True)]),
        Call("call", [array, array], functions=["xs::add"]),
        Call("while_loop", [array], functions=["always", random.choice(("unchanged", "unchanged", "always"))]),
        Call("conditional", [Array([], "pred"), array, array], functions=["unchanged", "xs::negate"]),
    ]


def collectives() -> list[Call]:
    count = random.randint(1, 3)
    array, shards = Array([count * 2, *sizes(1)]), "xs::Shards" + braced(0, count)
    return [
        Call("all_reduce", [array], functions=["xs::add"]),
        Call("all_gather", [array], shards),
        Call("reduce_scatter", [array], shards, None, ["xs::add"]),
        Call("all_to_all", [array], "xs::AllToAll" + braced(0, 1, count)),
        Call("all_to_all_tuple", [array] * count),
        listed("collective_permute", [array], numbers(4, 0, 3)),
    ]


def varied(array: Array, is_damaged: bool) -> Array:
    """A copy with some sizes dynamic and perhaps another layout. A damaged one has another size, rank, type or form."""
    result, dims = Array([], array.type, array.in_tuple), list(array.sizes)
    damage = random.choice(("size", "size", "rank", "type", "form")) if is_damaged else ""
    if damage == "size" and dims:
        dims[random.randrange(len(dims))] = random.choice((0, 7, 9))
    elif damage in ("size", "rank"):
        dims = dims[1:] if dims and random.random() < 0.5 else [*dims, 2]
    elif damage == "type":
        result.type = random.choice(TYPES)
    elif damage == "form":
        result.in_tuple = not array.in_tuple
    result.sizes = [random.choices((size, f"<={size}", "?"), (8, 1, 1))[0] for size in dims]
    if dims and random.random() < 0.1:
        result.layout = f"{{{','.join(map(str, random.sample(range(len(dims)), len(dims))))}:T(2)}}"
    return result


def generate(rounds: int) -> list[Call]:
    families: list[Callable[[], list[Call]]] = [elementwise, arranging, indexing, algebra, with_functions, collectives]
    calls = [call for _ in range(rounds) for family in families for call in family()]
    for call in calls:
        damaged = random.randrange(2 * len(call.operands))
        call.operands = [varied(operand, i == damaged) for i, operand in enumerate(call.operands)]
    return calls


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("compiler", nargs="*", default=["g++"], help="the command, after --")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--rounds", type=int, default=4, help="how many calls to make of each op")
    options = parser.parse_args()

    random.seed(options.seed)
    calls = generate(options.rounds)
    source = PROGRAM.replace("CALLS", "".join(call.statement() for call in calls))
    with tempfile.TemporaryDirectory() as scratch:
        program = Path(scratch, "cases")
        command = [*options.compiler, "-std=c++20", f"-I{INCLUDE}", "-xc++", "-", "-o", str(program)]
        if subprocess.run(command, input=source, text=True, check=False).returncode != 0:
            sys.exit("the generated calls do not compile")
        outcomes = [line.split("\t") for line in subprocess.check_output([program], text=True).splitlines()]

    differing = 0
    for call, (static, run_time) in zip(calls, outcomes, strict=True):
        if static != run_time:
            differing += 1
            print(f"{call.statement()}    static:   {static}\n    run time: {run_time}")
    refused = sum(static.startswith("refused") for static, _ in outcomes)
    print(f"{len(calls)} calls, {len(calls) - refused} accepted and {refused} refused; {differing} differ")
    sys.exit(differing > 0 or refused in (0, len(calls)))


if __name__ == "__main__":
    main()

#!/usr/bin/env python3
"""Runs StableHLO text through JAX, on whatever devices JAX has, and saves the results in an .npz file.

From Python, `as_function(text)` is a JAX function, to use under jax.jit with any sharding.
"""

import argparse
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import jax
import numpy as np
from jax.extend.core import Primitive
from jax.interpreters import mlir
from jaxlib import lapack
from jaxlib.mlir import ir
from jaxlib.mlir.dialects import func

DTYPES = [np.bool_, np.int8, np.int16, np.int32, np.int64, np.uint8, np.uint16, np.uint32, np.uint64, np.float16]
DTYPES += [np.float32, np.float64, np.complex64, np.complex128, jax.numpy.bfloat16, jax.numpy.int4, jax.numpy.uint4]
DTYPES += [jax.numpy.float8_e4m3fn, jax.numpy.float8_e5m2]


def signature(text: str) -> tuple[list[Any], list[Any]]:
    """The abstract arrays that @main takes, and those that it gives."""
    with mlir.make_ir_context():
        dtypes = {str(mlir.dtype_to_ir_type(np.dtype(dtype))): dtype for dtype in DTYPES}
        module = ir.Module.parse(text)
        main = ir.SymbolTable(module.operation)["main"].type
        inputs, outputs = (
            [jax.core.ShapedArray(each.shape, dtypes[str(each.element_type)]) for each in types]
            for types in (main.inputs, main.results)
        )
    return inputs, outputs


def as_function(text: str) -> Callable[..., Sequence[jax.Array]]:
    primitive = Primitive("stablehlo_text")
    primitive.multiple_results = True
    outputs = signature(text)[1]
    primitive.def_abstract_eval(lambda *_: outputs)

    def lower(context: Any, *operands: ir.Value) -> Sequence[ir.Value]:
        module = ir.Module.parse(text)
        types = ir.SymbolTable(module.operation)["main"].type.results
        name = mlir.merge_mlir_modules(
            context.module_context.module, "text", module, context.module_context.symbol_table
        )
        return list(func.CallOp(types, name, list(operands)).results)

    mlir.register_lowering(primitive, lower)
    if "lapack_" in text:
        lapack.prepare_lapack_call("getrf_ffi", np.float32)  # This loads all of LAPACK.
    function: Callable[..., Sequence[jax.Array]] = jax.jit(primitive.bind)
    return function


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("module", type=Path)
    parser.add_argument("inputs", nargs="*", type=Path, help="an .npy file for each argument")
    parser.add_argument("--save", type=Path, required=True, help="gets out0, out1, ...")
    parser.add_argument(
        "--split", default="", help="arguments, such as 0,2, whose first axis is split over all devices"
    )
    options = parser.parse_args()

    jax.config.update("jax_enable_x64", True)
    text = options.module.read_text(encoding="utf-8-sig")
    wanted = signature(text)[0]
    arrays = [np.load(path) for path in options.inputs]
    if len(arrays) != len(wanted):
        parser.error(f"@main takes {len(wanted)} arrays, but {len(arrays)} were given")
    mesh = jax.sharding.Mesh(jax.devices(), ("devices",))
    arguments = []
    for number, (array, each) in enumerate(zip(arrays, wanted, strict=True)):
        typed = array.view(each.dtype) if array.dtype.kind == "V" else array  # NumPy saves bf16 as raw bytes
        if (typed.shape, typed.dtype) != (each.shape, each.dtype):
            parser.error(f"argument {number} is {typed.dtype}{list(typed.shape)}, but @main takes {each.str_short()}")
        axes = ["devices"] if str(number) in options.split.split(",") else []
        arguments.append(jax.device_put(typed, jax.NamedSharding(mesh, jax.P(*axes))))
    results: dict[str, Any] = {f"out{number}": each for number, each in enumerate(as_function(text)(*arguments))}
    for name, result in results.items():
        shard = result.addressable_shards[0].data
        print(f"{name}: {result.dtype}{list(result.shape)}, as {list(shard.shape)} on each device")
    np.savez(options.save, **results)


if __name__ == "__main__":
    main()

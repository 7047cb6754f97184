"""Runs modules that xshape built on XLA, and compares the values. Needs jax; exits with 77 without it.

Usage: compare.py [COMPILER...]
"""

import importlib.util
import os
import pathlib
import subprocess
import sys
import tempfile

HERE = pathlib.Path(__file__).resolve().parent


def load(folder, prefix, dtypes):
    import numpy as np

    return [np.load(folder / f"{prefix}{i}.npy").view(dtype) for i, dtype in enumerate(dtypes)]


def run_on_xla(case):
    """For each replica, the arrays of its result."""
    import jax
    import numpy as np
    from jaxlib import _hlo, _jax

    proto = _hlo.hlo_module_from_text((case / "module.hlo").read_text()).as_serialized_hlo_module_proto()
    dtypes = [shape.numpy_dtype() for shape in _hlo.XlaComputation(proto).program_shape().parameter_shapes()]
    inputs = [load(replica, "in", dtypes) for replica in sorted(case.glob("replica*"))]
    devices = jax.devices()[: len(inputs)]
    options = _jax.CompileOptions()
    options.num_replicas = len(devices)
    compiled = devices[0].client.compile_and_load(_jax.mlir.hlo_to_stablehlo(proto), devices, options)

    # Each device holds its own replica's argument, though the sharding calls them copies of one array.
    sharding = jax.NamedSharding(jax.sharding.Mesh(devices, "replicas"), jax.P())
    arguments = [
        jax.make_array_from_single_device_arrays(parts[0].shape, sharding, list(map(jax.device_put, parts, devices)))
        for parts in zip(*inputs, strict=True)
    ]
    results = compiled.execute_sharded(arguments).disassemble_into_single_device_arrays()
    return [[np.asarray(parts[replica]) for parts in results] for replica in range(len(devices))]


def differences(case):
    import jax
    import numpy as np

    try:
        results = run_on_xla(case)
    except jax.errors.JaxRuntimeError as refusal:
        results = []
        yield f"XLA refuses it: {refusal}"
    for replica, wanted in enumerate(results):
        folder = case / f"replica{replica}"
        for way in "planned", "reference":
            if len(list(folder.glob(f"{way}*"))) != len(wanted):
                yield f"{way}: XLA gives {len(wanted)} arrays"
                continue
            ours = load(folder, way, [each.dtype for each in wanted])
            for i, (got, want) in enumerate(zip(ours, wanted, strict=True)):
                if want.dtype.kind in "biu" or case.name.endswith("exact"):
                    same = got.tobytes() == want.tobytes()
                else:
                    tolerance = 2e-2 if want.dtype.itemsize <= 2 else 2e-5
                    same = got.shape == want.shape and np.allclose(
                        got.astype(complex), want.astype(complex), tolerance, tolerance, equal_nan=True
                    )
                if got.shape != want.shape or not same:
                    yield f"{way}, replica {replica}, result {i}: {got.ravel()[:8]}, but XLA gives {want.ravel()[:8]}"


def main():
    if not (importlib.util.find_spec("jax") and importlib.util.find_spec("jaxlib")):
        print("skipped: this Python has no jaxlib")
        return 77
    os.environ.update(JAX_PLATFORMS="cpu", JAX_NUM_CPU_DEVICES="2", JAX_ENABLE_X64="1")
    with tempfile.TemporaryDirectory() as scratch:
        program, cases = pathlib.Path(scratch, "make_modules"), pathlib.Path(scratch, "cases")
        flags = ["-std=c++20", f"-I{HERE.parents[1] / 'include'}"]
        subprocess.run([*(sys.argv[1:] or ["c++"]), *flags, HERE / "make_modules.cpp", "-o", program], check=True)
        subprocess.run([program, cases], check=True)
        faults = {case.name: list(differences(case)) for case in sorted(cases.iterdir())}
    for name, found in faults.items():
        print(f"{name}: {'differs' if found else 'same'}", *found, sep="\n  ")
    return 1 if any(faults.values()) or not faults else 0


if __name__ == "__main__":
    sys.exit(main())

"""Passes arrays, saved in every way that NumPy can, through `shale run`."""

import os
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np

os.chdir(sys.argv[1])
TYPES = {"b1": "i1", "u1": "ui8", "i2": "i16", "f2": "f16", "f4": "f32", "f8": "f64", "c8": "complex<f32>"}


def identity(arrays, inputs):
    types = ", ".join(f"tensor<{'?x' * array.ndim}{TYPES[array.dtype.str[1:]]}>" for array in arrays)
    names = [f"%a{i}" for i in range(len(arrays))]
    arguments = ", ".join(f"{name}: {type}" for name, type in zip(names, types.split(", "), strict=True))
    text = f"func.func @f({arguments}) -> ({types}) {{ return {', '.join(names)} : {types} }}"
    flags = [f"--input={path}" for path in inputs] + [f"--output=out{i}.npy" for i in range(len(arrays))]
    return subprocess.run(["shale", "run", *flags], input=text, capture_output=True, text=True, check=False)


def expect_same(arrays, inputs):
    done = identity(arrays, inputs)
    assert done.returncode == 0, done.stderr
    for i, array in enumerate(arrays):
        result = np.load(f"out{i}.npy")
        assert result.dtype.str[1:] == array.dtype.str[1:] and np.array_equal(result, array), (result, array)


def expect_refusal(contents, cause):
    Path("bad.npy").write_bytes(contents)
    done = identity([np.zeros(1, "f4")], ["bad.npy"])
    assert done.returncode == 1 and cause in done.stderr, done.stderr


cube = np.arange(24).reshape(2, 3, 4)
arrays = [cube.astype(dtype) for dtype in TYPES]
arrays += [np.asfortranarray(cube.astype(">f8")), (cube * 1j + 1).astype(">c8"), np.array(2.5, "f4"), np.zeros((3, 0))]
for i, array in enumerate(arrays):
    with open(f"{i}.npy", "wb") as file:
        np.lib.format.write_array(file, array, version=(i % 3 + 1, 0))
expect_same(arrays, [f"{i}.npy" for i in range(len(arrays))])
for save in (np.savez, np.savez_compressed):
    save("all.npz", *arrays)
    expect_same(arrays, ["all.npz"])

expect_refusal(Path("4.npy").read_bytes()[:-1], "truncated")
expect_refusal(Path("all.npz").read_bytes()[:200], "truncated")
expect_refusal(pickle.dumps(cube), "pickled")
expect_refusal(Path("5.npy").read_bytes(), "wants tensor<?xf32>, but got an array of 2x3x4xf64")
np.save("objects.npy", np.array([{}]))
expect_refusal(Path("objects.npy").read_bytes(), "pickled")

"""Compiling and calling programs."""

import multiprocessing
import pickle
import resource
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import shale

ADD = """
func.func @forward(%a: tensor<?x?xf32>, %b: tensor<?x?xf32>) -> tensor<?x?xf32> {
  %sum = linalg.add ins(%a, %b : tensor<?x?xf32>, tensor<?x?xf32>) outs(%a : tensor<?x?xf32>) -> tensor<?x?xf32>
  return %sum : tensor<?x?xf32>
}"""
BUMP = """
func.func @bump(%m: memref<?xi32>, %by: i32) -> i32 {
  %c1 = arith.constant 1 : index
  %old = memref.load %m[%c1] : memref<?xi32>
  %new = arith.addi %old, %by : i32
  memref.store %new, %m[%c1] : memref<?xi32>
  return %old : i32
}"""
GRID = np.arange(24, dtype=np.float32).reshape(4, 6)


@pytest.fixture(scope="module")
def add():
    return shale.compile(ADD)


@pytest.fixture(params=["native", "interpreted"])
def runner(request):
    if request.param == "native":
        return shale.compile
    return lambda text: lambda *arguments: shale.interpret(text, *arguments)


class OnlyDLPack:
    def __init__(self, array):
        self.array = array

    def __dlpack__(self, **options):
        return self.array.__dlpack__(**options)


@pytest.mark.parametrize("a", [GRID, GRID.T, GRID[::2, ::-3], np.asfortranarray(GRID), GRID[:0], GRID[:1, :1]])
def test_any_layout_gives_the_right_result_and_is_not_written(add, a):
    before = a.copy()
    np.testing.assert_array_equal(add.forward(a, a), 2 * before)
    np.testing.assert_array_equal(add(OnlyDLPack(a), a), 2 * before)
    np.testing.assert_array_equal(a, before)


@pytest.mark.parametrize(
    ("element", "dtype"),
    [("i1", "?"), ("i8", "i1"), ("ui16", "u2"), ("index", "i8"), ("f16", "f2"), ("complex<f64>", "c16")],
)
def test_element_types_and_rank_zero(runner, element, dtype):
    same = runner(f"func.func @f(%a: tensor<{element}>) -> tensor<{element}> {{ return %a : tensor<{element}> }}")
    given = np.ones((), dtype)
    result = same(given)
    assert (result.dtype, result.shape, result) == (given.dtype, (), given)
    assert not np.shares_memory(result, given)


def test_memrefs_are_updated_and_must_be_writable(runner):
    bump, cells = runner(BUMP), np.arange(6, dtype=np.int32)
    assert bump(cells[::2], 40) == 2
    assert cells.tolist() == [0, 1, 42, 3, 4, 5]
    cells.flags.writeable = False
    with pytest.raises(shale.Error, match="must be writable"):
        bump(cells, 1)


@pytest.mark.parametrize("wrong", [GRID.astype(np.float64), GRID.astype(">f4"), GRID[0], [[1.0]], None])
def test_a_wrong_argument_is_named(add, wrong):
    with pytest.raises(shale.Error, match=r"argument 1 .* wants tensor<\?x\?xf32>"):
        add(GRID, wrong)


@pytest.mark.parametrize("wrong", [2**32, 1.5])
def test_a_scalar_is_never_cast_silently(runner, wrong):
    with pytest.raises(shale.Error, match="argument 1"):
        runner(BUMP)(np.zeros(2, np.int32), wrong)


def test_a_failed_check_is_a_located_error(runner):
    with pytest.raises(shale.Error, match=r":3:10: error"):
        runner(ADD)(GRID, GRID[:2])


def test_results_outlive_their_program():
    result = shale.compile(ADD)(GRID, GRID)
    shale.compile(ADD)(GRID + 1, GRID)
    np.testing.assert_array_equal(result, 2 * GRID)


def test_threads_fork_and_pickle(add):
    big = np.ones((600, 600), np.float32)
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda n: add(big * n, big).mean(), range(16))) == list(range(1, 17))
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply(add, (big, big)).mean() == 2
    assert pickle.loads(pickle.dumps(add))(big, big).mean() == 2


def test_threads_may_fail_at_once():
    fresh = shale.compile(ADD)

    def message(second):
        with pytest.raises(shale.Error) as caught:
            fresh(GRID, second)
        return str(caught.value)

    wrong = [GRID[:2], GRID[0], *(GRID.astype(dtype) for dtype in "BHILbhlFD")] * 20
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(message, wrong)) == list(map(message, wrong))


def test_memory_stays_flat(add):
    def peak_after(calls):
        for _ in range(calls):
            add(GRID, GRID)
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss

    start = peak_after(1000)
    assert peak_after(100_000) - start < 1024


def test_ctrl_c_stops_the_interpreter():
    forever = "func.func @main() { cf.br ^again ^again: cf.br ^again }"
    interrupt = "threading.Timer(0.2, os.kill, (os.getpid(), 2)).start()"
    script = f"import os, shale, threading; {interrupt}; shale.interpret({forever!r})"
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, timeout=60)
    assert done.returncode == -signal.SIGINT
    assert "KeyboardInterrupt" in done.stderr


def test_check():
    assert shale.check(ADD)
    assert shale.check(ADD, passes="linalg-generalize-named-ops,canonicalize")
    (verdict,) = shale.check(ADD, ADD.replace("linalg.add", "linalg.mul")).verdicts
    assert (verdict.function, verdict.kind) == ("forward", "different")


def test_the_command():
    done = subprocess.run([sys.executable, "-m", "shale", "opt"], input=ADD, capture_output=True, text=True)
    assert done.stdout.strip() == str(shale.parse(ADD)).strip()


def with_weights(weights, picked="%i"):
    """A product with `weights`, plus the row of them that is `picked`."""
    size = len(weights)
    square, row = f"tensor<{size}x{size}xf32>", f"tensor<1x{size}xf32>"
    return f"""
    func.func @main(%x: {row}, %i: index) -> {row} {{
      %w = arith.constant dense<"0x{weights.tobytes().hex()}"> : {square}
      %picked = tensor.extract_slice %w[{picked}, 0] [1, {size}] [1, 1] : {square} to {row}
      %y = linalg.matmul ins(%x, %w : {row}, {square}) outs(%picked : {row}) -> {row}
      return %y : {row}
    }}"""


@pytest.mark.parametrize("form", ["text", "bytecode"])
def test_a_file_may_be_overwritten_once_it_is_read(tmp_path, form):
    weights = np.arange(256 * 256, dtype=np.float32).reshape(256, 256) % 7
    text, path = with_weights(weights), tmp_path / "net"
    path.write_bytes(text.encode() if form == "text" else shale.parse(text).bytecode())
    module, program = shale.load(path), shale.compile(path)
    path.write_bytes(b"")
    assert str(module) == str(shale.parse(text))
    x = np.ones((1, 256), np.float32)
    for each in (program, pickle.loads(pickle.dumps(program))):
        np.testing.assert_array_equal(each(x, 3), x @ weights + weights[3])


def test_a_program_holds_its_weights_once():
    def resident():
        return int(Path("/proc/self/statm").read_text().split()[1]) * resource.getpagesize()

    weights = np.random.default_rng(0).standard_normal((3072, 3072), np.float32)
    bytecode = shale.parse(with_weights(weights, picked=5)).bytecode()
    shale.compile(with_weights(weights[:64, :64]))
    before = resident()
    program = shale.compile(bytecode)
    np.testing.assert_array_equal(program(np.zeros((1, 3072), np.float32), 0)[0], weights[5])
    assert resident() - before < 1.3 * weights.nbytes


def test_compiling_needs_no_temporary_folder(monkeypatch, tmp_path):
    monkeypatch.setenv("TMPDIR", str(tmp_path / "absent"))
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(shale.compile(ADD)))(GRID, GRID), 2 * GRID)

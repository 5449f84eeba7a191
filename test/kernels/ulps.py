"""Holds vector math to 4 ULP, and to exact NaNs, infinities and zeros. Usage: ulps.py [RUN_FLAGS...]"""

import math
import os
import sys

import numpy as np
from compare import run

COUNT = int(os.environ.get("POINTS", "4000"))
FUNCTIONS = {name: getattr(np, name) for name in ("exp", "exp2", "expm1", "log", "log2", "log10", "log1p", "tanh")}
FUNCTIONS |= {name: getattr(np, name) for name in ("sin", "cos", "tan", "sinh", "cosh")}
FUNCTIONS |= {f"a{name}": getattr(np, f"arc{name}") for name in ("sin", "cos", "tan", "sinh", "cosh", "tanh")}
BINARY = {"powf": np.power, "atan2": np.arctan2}
FUNCTIONS["rsqrt"] = lambda x: 1 / np.sqrt(x)
FUNCTIONS["erf"] = lambda x: np.vectorize(math.erf)(x.astype(np.float64))


def points(dtype):
    """Special values, random bit patterns, and the ranges in which the functions vary."""
    random, info = np.random.default_rng(0), np.finfo(dtype)
    special = [0, np.inf, np.nan, 1, 2, info.tiny, info.smallest_subnormal, info.max, info.eps, np.log(info.max)]
    patterns = np.frombuffer(random.bytes(COUNT * info.bits // 8), dtype)
    ranges = [random.uniform(0, end, COUNT).astype(dtype) for end in (0.01, 1, 5, 30, 1.2 * info.maxexp, 6e4)]
    ranges.append((np.arange(COUNT) % 40000 * np.pi / 2).astype(dtype))
    positive = np.concatenate([np.array(special, dtype), patterns, *ranges])
    return np.concatenate([positive, -positive])


def pairs(x):
    """Every pair of special values, then `x` with shuffled points and with small whole numbers."""
    special = np.array([0, np.inf, np.nan, 0.5, 1, 2, 3, np.finfo(x.dtype).smallest_subnormal, np.finfo(x.dtype).max])
    special = np.concatenate([special, -special]).astype(x.dtype)
    random = np.random.default_rng(1)
    others = np.where(random.random(len(x)) < 0.8, random.permutation(x), random.integers(-9, 9, len(x)))
    firsts, seconds = (grid.ravel() for grid in np.meshgrid(special, special))
    # The C library's result for a signalling NaN differs from that for a quiet one.
    return [
        np.where(np.isnan(v), np.nan, v).astype(x.dtype) for v in (np.append(firsts, x), np.append(seconds, others))
    ]


def worst_error(found, exact):
    rounded = exact.astype(found.dtype)
    ordinary = np.isfinite(rounded) & (exact != 0)
    # A result may round either way at the edge of overflow, so the largest number stands for infinity.
    clipped, wanted = (np.nan_to_num(v[~ordinary], nan=0.5) for v in (found, rounded))
    if clipped.tobytes() != wanted.tobytes():
        return np.inf
    return np.max(abs(found - exact)[ordinary] / np.spacing(np.nextafter(abs(rounded), found.dtype.type(0)))[ordinary])


def quotient_error():
    """Of exponentials over their row's divisor, which may be extreme. Only where `exp` itself has all its digits."""
    divisors = points(np.float32)[:: COUNT // 20]
    divisors = np.concatenate([points(np.float32)[:10], divisors, np.float32([-0.0, 1e-39, 3e38, -1e38])])[:, None]
    x = np.random.default_rng(2).uniform(-87, 88, (len(divisors), 203)).astype(np.float32)
    rows, terms, column = (f"tensor<{len(x)}x{width}f32>" for width in ("203x", "4x", ""))
    text = f"""func.func @main(%x: {rows}, %terms: {terms}) -> {rows} {{
      %zero = arith.constant dense<-0.0> : {column}
      %sums = linalg.reduce {{ arith.addf }} ins(%terms : {terms}) outs(%zero : {column}) dimensions = [1]
      %spread = linalg.broadcast ins(%sums : {column}) outs(%x : {rows}) dimensions = [1]
      %grown = math.exp %x : {rows}
      %r = arith.divf %grown, %spread : {rows}
      return %r : {rows}
    }}"""
    (found,) = run(text, [x, np.pad(divisors, [(0, 0), (0, 3)], constant_values=-0.0)], 1, sys.argv[1:])
    return worst_error(found, np.exp(x.astype(np.longdouble)) / divisors)


def main():
    error = quotient_error()
    print(f"exp over a divisor: {error:.2f} ULP")
    failed = not error <= 4
    for element, dtype in (("f16", np.float16), ("f32", np.float32), ("f64", np.float64)):
        x, y = pairs(points(dtype))
        tensor = f"tensor<{len(x)}x{element}>"
        every = FUNCTIONS | BINARY
        body = "".join(f"%{name} = math.{name} %x{', %y' * (name in BINARY)} : {tensor}\n" for name in every)
        names, types = ", ".join(f"%{name}" for name in every), ", ".join([tensor] * len(every))
        text = f"func.func @main(%x: {tensor}, %y: {tensor}) -> ({types}) {{\n{body}return {names} : {types}\n}}"
        for (name, function), found in zip(every.items(), run(text, [x, y], len(every), sys.argv[1:])):
            error = worst_error(found, function(*(v.astype(np.longdouble) for v in [x, y][: 1 + (name in BINARY)])))
            print(f"{name} {element}: {error:.2f} ULP")
            failed |= not error <= 4
    return failed


if __name__ == "__main__":
    with np.errstate(all="ignore"):
        sys.exit(int(main()))

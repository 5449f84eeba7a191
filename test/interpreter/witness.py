"""Holds every scalar evaluator against mlir-runner on edge values, since folding and interpreting share their bugs.

`witness.py` writes the program; `witness.py OURS THEIRS` compares two printouts of it.
"""

import itertools
import math
import struct
import sys
from pathlib import Path

WIDTHS = [1, 7, 32, 64]
FLOATS = [0.0, -0.0, 1.0, -1.0, 0.5, 1.5, 2.5, -2.5, 0.1, 3.0, 100.25, -300.0, math.inf, -math.inf, math.nan]
FORMATS = {"f16": "e", "f32": "f", "f64": "d"}
COMPLEX = [(1.0, 2.5), (-0.5, 0.3), (3.0, -4.0), (1e-3, -3e-3), (-2.0, -1.0)]


def integers(width):
    least = -(1 << width - 1)
    return sorted(n for n in {0, 1, -1, 2, 3, -5, 6, width - 1, least, least + 1, ~least} if least <= n <= ~least)


def integer_cases():
    for width in WIDTHS:
        t, values = f"i{width}", integers(width)
        pairs = list(itertools.product(values, values))
        divisions = [(a, b) for a, b in pairs if b != 0 and (a, b) != (values[0], -1)]
        shifts = [(a, b) for a, b in pairs if 0 <= b < width]
        compares = [f"cmpi {p}," for p in ["eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge"]]
        for names, inputs, result in [
            (["addi", "subi", "muli", "andi", "ori", "xori", "maxsi", "minsi", "maxui", "minui"], pairs, t),
            (["divsi", "divui", "remsi", "remui", "ceildivsi", "ceildivui", "floordivsi"] * (width > 1), divisions, t),
            (["shli", "shrsi", "shrui"], shifts, t),
            (compares, pairs, "i1"),
        ]:
            yield from ((f"%r = arith.{name} %a, %b : {t}", t, result, inputs) for name in names)
        for name in ("mulsi", "mului"):
            yield f"%low, %r = arith.{name}_extended %a, %b : {t}", t, t, pairs
        yield f"%sum, %r = arith.addui_extended %a, %b : {t}, i1", t, "i1", pairs
        singles = [(a, a) for a in values]
        yield from ((f"%r = math.{name} %a : {t}", t, t, singles) for name in ["absi", "ctlz", "cttz", "ctpop"])
        for name, to in [("sitofp", "f32"), ("uitofp", "f64"), ("index_cast", "index"), ("index_castui", "index")]:
            yield f"%r = arith.{name} %a : {t} to {to}", t, to, singles


def float_cases():
    pairs, singles = list(itertools.product(FLOATS, FLOATS)), [(a, a) for a in FLOATS]
    for t in FORMATS:
        for name in ["addf", "subf", "mulf", "divf", "remf"]:
            yield f"%r = arith.{name} %a, %b : {t}", t, t, pairs
        for name in ["maximumf", "minimumf", "maxnumf", "minnumf"]:  # MLIR's expansions do not order two zeros.
            yield f"%r = arith.{name} %a, %b : {t}", t, t, [(a, b) for a, b in pairs if a or b]
        for p in ["oeq", "ogt", "oge", "olt", "ole", "one", "ord", "ueq", "ugt", "uge", "ult", "ule", "une", "uno"]:
            yield f"%r = arith.cmpf {p}, %a, %b : {t}", t, "i1", pairs
        for name in ["absf", "ceil", "floor", "round", "roundeven", "trunc", "sqrt"]:
            yield f"%r = math.{name} %a : {t}", t, t, singles
        for name in ("isfinite", "isnan"):  # MLIR cannot lower the other two tests.
            yield f"%r = math.{name} %a : {t}", t, "i1", singles
        yield f"%r = arith.fptosi %a : {t} to i16", t, "i16", [p for p in singles if math.isfinite(p[0])]
    for t in ("f32", "f64"):
        for name in ("powf", "atan2", "copysign"):
            yield f"%r = math.{name} %a, %b : {t}", t, t, pairs
        yield f"%r = math.fma %a, %b, %a : {t}", t, t, pairs
        functions = "rsqrt cbrt exp exp2 log log2 log10 sin cos tan asin acos atan sinh cosh tanh erf erfc"
        yield from ((f"%r = math.{name} %a : {t}", t, t, singles) for name in functions.split())
        for name in ("expm1", "log1p"):  # MLIR's lowerings lose the sign of a zero.
            yield f"%r = math.{name} %a : {t}", t, t, [p for p in singles if p[0]]
        yield f"%r = arith.truncf %a : {t} to f16", t, "f16", singles


def complex_cases():
    t = "complex<f64>"
    functions = "neg conj sign sqrt rsqrt exp expm1 log log1p sin cos tan tanh"
    unary = [f"{name} %a" for name in functions.split()]
    binary = [f"{name} %a, %b" for name in ["add", "sub", "mul", "div", "pow", "atan2"]]
    pairs = list(itertools.permutations(COMPLEX, 2))
    for op, part in itertools.product(unary + binary, ("re", "im")):
        yield f"%z = complex.{op} : {t}\n%r = complex.{part} %z : {t}", t, "f64", pairs
    yield from ((f"%r = complex.{name} %a : {t}", t, "f64", pairs) for name in ("abs", "angle"))


def literal(value, t):
    if t in FORMATS:
        return "0x" + struct.pack(">" + FORMATS[t], value).hex()
    return str(value & 1 if t == "i1" else value)


def write_program():
    calls = []
    for n, (op, t, result, inputs) in enumerate([*integer_cases(), *float_cases(), *complex_cases()]):
        table = f"memref<{len(inputs)}x2x{t}>"
        rows = ", ".join(f"[{literal(a, t)}, {literal(b, t)}]" for a, b in inputs)
        print(f"""memref.global "private" @inputs{n} : {table} = dense<[{rows}]>
func.func @case{n}() {{
  vector.print str "\\n{op.splitlines()[0]} |"
  %inputs = memref.get_global @inputs{n} : {table}
  affine.for %i = 0 to {len(inputs)} {{
    %a = affine.load %inputs[%i, 0] : {table}
    %b = affine.load %inputs[%i, 1] : {table}
    {op}
    vector.print %r : {result} punctuation <comma>
  }}
  return
}}""")
        calls.append(f"  call @case{n}() : () -> ()")
    print("func.func @main() {", *calls, "  return\n}", sep="\n")


def agree(op, ours, theirs):
    if ours == theirs or ("nan" in ours and "nan" in theirs):
        return True
    return "arith." not in op and float(ours) != 0 and math.isclose(float(ours), float(theirs), rel_tol=2e-5)


def compare(ours, theirs):
    assert len(ours) == len(theirs) > 300
    faults = []
    for our_line, their_line in zip(ours, theirs, strict=True):
        op, _, results = our_line.partition("|")
        for index, (a, b) in enumerate(zip(results.split(", "), their_line.partition("|")[2].split(", "), strict=True)):
            if not agree(op, a, b):
                faults.append(f"{op}on input {index} gives {a}, but {b} under mlir-runner")
    sys.exit("\n".join(faults) or None)


if len(sys.argv) == 3:
    compare(*(Path(name).read_text().splitlines() for name in sys.argv[1:]))
else:
    write_program()

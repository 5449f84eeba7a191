"""Usage: generate.py KIND. Prints a large or extreme input."""

import sys
from pathlib import Path

DEPTH = 100_000
FUNCTION = """func.func @f{0}(%x: index) -> index {{
  %c = arith.constant {0} : index loc(#late)
  %y = affine.apply affine_map<(i) -> (i * {0})>(%x)
  return %y : index
}}
"""
FUNCTIONS = "".join(FUNCTION.format(i) for i in range(6000)) + '#late = loc("late")\n'
DOUBLING = "#a0 = 1\n" + "".join(f"#a{i + 1} = [#a{i}, #a{i}]\n" for i in range(64))
BODY = (Path(__file__).parent / "repeats.mlir").read_text()
SIGNATURE = "(%m: memref<?x?xf32>, %i: index, %j: index, %k: i32, %l: i32)"
REPEATS = "".join(f"func.func @f{i}{SIGNATURE} {{\n{BODY}return\n}}\n" for i in range(20))
print(
    {
        "regions": "module {" * DEPTH,
        "types": "!t = " + "tuple<" * DEPTH,
        "attributes": "#a = " + "[" * DEPTH,
        "affine": "#a = affine_map<(i) -> (" + "(" * DEPTH,
        "aliases": DOUBLING,
        "functions": FUNCTIONS,
        "repeats": REPEATS,
        "no-repeats": "".join(f"{line} // {i}\n" for i, line in enumerate(REPEATS.splitlines())),
        "wrong-repeat": REPEATS.replace("@f19" + SIGNATURE, "@f19" + SIGNATURE.replace("%l: i32", "%l: i64")),
        "late-error": FUNCTIONS.replace("constant 5000 : index", "constant 5000 : f32"),
        "outer-value": FUNCTIONS + "%y = arith.constant 0 : index\n" + FUNCTIONS.replace("@f", "@g"),
    }[sys.argv[1]]
)

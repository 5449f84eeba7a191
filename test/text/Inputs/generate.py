"""Usage: generate.py KIND. Prints a large or extreme input."""

import sys

DEPTH = 100_000
FUNCTION = """func.func @f{0}(%x: index) -> index {{
  %c = arith.constant {0} : index loc(#late)
  %y = affine.apply affine_map<(i) -> (i * {0})>(%x)
  return %y : index
}}
"""
FUNCTIONS = "".join(FUNCTION.format(i) for i in range(6000)) + '#late = loc("late")\n'
DOUBLING = "#a0 = 1\n" + "".join(f"#a{i + 1} = [#a{i}, #a{i}]\n" for i in range(64))
print(
    {
        "regions": "module {" * DEPTH,
        "types": "!t = " + "tuple<" * DEPTH,
        "attributes": "#a = " + "[" * DEPTH,
        "affine": "#a = affine_map<(i) -> (" + "(" * DEPTH,
        "aliases": DOUBLING,
        "functions": FUNCTIONS,
        "late-error": FUNCTIONS.replace("constant 5000 : index", "constant 5000 : f32"),
        "outer-value": FUNCTIONS + "%y = arith.constant 0 : index\n" + FUNCTIONS.replace("@f", "@g"),
    }[sys.argv[1]]
)

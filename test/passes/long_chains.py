"""Prints a function that is one long chain of ops, for long-chains.test."""

import sys

LENGTH = 300
TENSOR = "tensor<?xf32>"
MEMREF = "memref<?xf32, strided<[1], offset: ?>>"
DIM = "%d{i} = tensor.dim %v{i}, %c0 : {t}\n"
STEPS = {
    "layers": DIM + "%e{i} = tensor.empty(%d{i}) : {t}\n%v{j} = linalg.exp ins(%v{i} : {t}) outs(%e{i} : {t}) -> {t}",
    "updates": DIM + "%h{i} = arith.subi %d{i}, %n : index\n%v{j} = tensor.insert %x into %v{i}[%h{i}] : {t}",
    "subviews": "%v{j} = memref.subview %v{i}[1] [%n] [1] : {t} to {t}",
}

type_ = MEMREF if sys.argv[1] == "subviews" else TENSOR
print(f"func.func @chain(%v0: {type_}, %n: index, %x: f32) -> {type_} {{\n%c0 = arith.constant 0 : index")
for i in range(LENGTH):
    print(STEPS[sys.argv[1]].format(i=i, j=i + 1, t=type_))
print(f"return %v{LENGTH} : {type_}\n}}")

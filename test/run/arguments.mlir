// Literals, random inputs, printed results, and the errors for inputs that do not fit.
// RUN: shale run %s -e add --input '[[1, 2.5], [nan, -4]]' --input 1 | FileCheck %s --check-prefix=ADD
// RUN: shale run - -e add --input '[[1, 2.5], [nan, -4]]' --input 1 --interpret < %s | FileCheck %s --check-prefix=ADD
// ADD:      {{\[\[}} 2., 3.5],
// ADD-NEXT:  [nan, -3.]]

// RUN: shale run %s -e add --input random:100x3 --input random --benchmark=json | FileCheck %s --check-prefix=JSON
// JSON: {"compile_ms": {{[0-9.]+}}, "median_ms": {{[0-9.]+}}, "min_ms": {{[0-9.]+}}, "runs": {{[0-9]+}}}

// RUN: shale run %s -e same --input true --input '(1, -2)' --input '[[1, 0, 1], [0, 0, 1]]' --input '[[], []]' \
// RUN:   --input -5 --input '[7, 8]' | FileCheck %s --check-prefix=SAME --match-full-lines
// SAME:      true
// SAME-NEXT: 1.-2.j
// SAME-NEXT: {{\[\[}} true, false, true],
// SAME-NEXT: [false, false, true]]
// SAME-NEXT: []
// SAME-NEXT: -5
// SAME-NEXT: [7, 8]

// RUN: not shale run %s 2>&1 | FileCheck %s --check-prefix=WHICH
// WHICH: there is no function 'main', so name the one to run; the public functions are add, same
// RUN: not shale run %s -e add --input 1 2>&1 | FileCheck %s --check-prefix=COUNT
// COUNT: @add takes 2 arguments (tensor<?x?xf32>, f32), but got 1
// RUN: not shale run %s -e add --input '[1]' --input 1 2>&1 | FileCheck %s --check-prefix=SHAPE
// SHAPE: argument 0 of @add wants tensor<?x?xf32>, but got an array of 1xf32
// RUN: not shale run %s -e add --input random --input 1 2>&1 | FileCheck %s --check-prefix=SIZES
// SIZES: argument 0 of @add: tensor<?x?xf32> has dynamic sizes, so give them
// RUN: not shale run %s -e add --input '[[1], [2, 3]]' --input 1 2>&1 | FileCheck %s --check-prefix=RAGGED
// RAGGED: one list has 1 items, and another beside it has 2
// RUN: not shale run %s -e same --input 2 2>&1 | FileCheck %s --check-prefix=RANGE
// RANGE: argument 0 of @same: 2 does not fit in i1

func.func @add(%x: tensor<?x?xf32>, %y: f32) -> tensor<?x?xf32> {
  %sum = linalg.map ins(%x : tensor<?x?xf32>) outs(%x : tensor<?x?xf32>) (%a: f32, %unused: f32) {
    %b = arith.addf %a, %y : f32
    linalg.yield %b : f32
  }
  return %sum : tensor<?x?xf32>
}

func.func @same(%a: i1, %b: complex<f32>, %c: vector<2x3xi1>, %d: tensor<2x0xf16>, %e: tensor<i24>, %f: memref<*xi64>)
    -> (i1, complex<f32>, vector<2x3xi1>, tensor<2x0xf16>, tensor<i24>, memref<*xi64>) {
  return %a, %b, %c, %d, %e, %f : i1, complex<f32>, vector<2x3xi1>, tensor<2x0xf16>, tensor<i24>, memref<*xi64>
}

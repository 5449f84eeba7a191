// RUN: shale-opt %s --resolve-shaped-type-result-dims --mlir-print-local-scope | FileCheck %s
// RUN: shale-opt %s --resolve-ranked-shaped-type-result-dims --mlir-print-local-scope | FileCheck %s

// CHECK-LABEL: @reshapes(
// CHECK-NEXT: %c1 = arith.constant 1
// CHECK-NEXT: %c0 = arith.constant 0
// CHECK-NEXT: %dim = tensor.dim %arg0, %c0
// CHECK-NEXT: %dim_0 = tensor.dim %arg0, %c1
// CHECK-NEXT: %0 = affine.apply affine_map<()[s0, s1] -> (s0 * s1)>()[%dim, %dim_0]
// CHECK-NEXT: %dim_1 = tensor.dim %arg0, %c0
// CHECK-NEXT: %dim_2 = tensor.dim %arg0, %c0
// CHECK-NEXT: %1 = affine.apply affine_map<()[s0, s1] -> (s0 + s1)>()[%dim_1, %dim_2]
// CHECK-NEXT: return %0, %arg1, %1
func.func @reshapes(%t: tensor<?x?xf32>, %n: index) -> (index, index, index) {
  %c0 = arith.constant 0 : index
  %0 = tensor.collapse_shape %t [[0, 1]] : tensor<?x?xf32> into tensor<?xf32>
  %a = tensor.dim %0, %c0 : tensor<?xf32>
  %1 = tensor.expand_shape %t [[0, 1], [2]] output_shape [%n, 2, %n] : tensor<?x?xf32> into tensor<?x2x?xf32>
  %b = tensor.dim %1, %c0 : tensor<?x2x?xf32>
  %2 = tensor.concat dim(0) %t, %t : (tensor<?x?xf32>, tensor<?x?xf32>) -> tensor<?x?xf32>
  %c = tensor.dim %2, %c0 : tensor<?x?xf32>
  return %a, %b, %c : index, index, index
}

// A slice that keeps its rank drops nothing, and only a static 1 is ever dropped.
// CHECK-LABEL: @slices(
// CHECK-NEXT: %c1 = arith.constant 1
// CHECK-NEXT: %0 = affine.apply affine_map<()[s0] -> (s0 * 2 + 2)>()[%arg1]
// CHECK-NEXT: return %c1, %c1, %0
func.func @slices(%t: tensor<?x?x?xf32>, %n: index, %x: f32) -> (index, index, index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %0 = tensor.extract_slice %t[0, 0, 0] [%c1, %n, 1] [1, 1, 1] : tensor<?x?x?xf32> to tensor<?x?xf32>
  %a = tensor.dim %0, %c0 : tensor<?x?xf32>
  %1 = tensor.extract_slice %0[0, 0] [%c1, %n] [1, 1] : tensor<?x?xf32> to tensor<?x?xf32>
  %2 = tensor.pad %1 low[0, 2] high[0, %n] {
  ^bb0(%i: index, %j: index):
    tensor.yield %x : f32
  } : tensor<?x?xf32> to tensor<?x?xf32>
  %b = tensor.dim %2, %c0 : tensor<?x?xf32>
  %c = tensor.dim %2, %c1 : tensor<?x?xf32>
  return %a, %b, %c : index, index, index
}

// CHECK-LABEL: @subview(
// CHECK-NEXT: return %arg1
func.func @subview(%m: memref<?x?x?xf32, strided<[?, ?, ?]>>, %n: index) -> index {
  %c1 = arith.constant 1 : index
  %0 = memref.subview %m[0, 0, 0] [1, %n, 1] [1, 1, 1] : memref<?x?x?xf32, strided<[?, ?, ?]>> to memref<1x?xf32, strided<[?, ?]>>
  %a = memref.dim %0, %c1 : memref<1x?xf32, strided<[?, ?]>>
  return %a : index
}

// RUN: shale-opt %s --fold-memref-alias-ops --fold-tensor-subset-ops --mlir-print-local-scope | FileCheck %s

// CHECK-LABEL: @scalars(
// CHECK-NEXT: %0 = affine.apply affine_map<()[s0] -> (s0 * 3 + 2)>()[%arg2]
// CHECK-NEXT: %1 = memref.load %arg0[%arg1, %0]
// CHECK-NEXT: %2 = affine.linearize_index disjoint [%arg2, %arg2] by (4, 4)
// CHECK-NEXT: memref.store %1, %arg0[%arg1, %2]
// CHECK-NEXT: %3:2 = affine.delinearize_index %arg1 into (8, 16)
// CHECK-NEXT: %4 = memref.load %arg0[%3#0, %3#1]
// CHECK-NEXT: return %4
func.func @scalars(%m: memref<8x16xf32>, %i: index, %j: index) -> f32 {
  %0 = memref.subview %m[%i, 2] [1, 4] [1, 3] : memref<8x16xf32> to memref<4xf32, strided<[3], offset: ?>>
  %a = memref.load %0[%j] : memref<4xf32, strided<[3], offset: ?>>
  %1 = memref.expand_shape %m [[0], [1, 2]] output_shape [8, 4, 4] : memref<8x16xf32> into memref<8x4x4xf32>
  memref.store %a, %1[%i, %j, %j] : memref<8x4x4xf32>
  %2 = memref.collapse_shape %m [[0, 1]] : memref<8x16xf32> into memref<128xf32>
  %b = memref.load %2[%i] : memref<128xf32>
  return %b : f32
}

// CHECK-LABEL: @nested_subviews(
// CHECK-NEXT: %subview = memref.subview %arg0[%arg1, 5] [1, 2] [1, 1] : {{.*}} memref<2xf32, strided<[1], offset: ?>>
// CHECK-NEXT: return %subview : memref<2xf32, strided<[1], offset: ?>>
func.func @nested_subviews(%m: memref<8x16xf32>, %i: index) -> memref<2xf32, strided<[1], offset: ?>> {
  %0 = memref.subview %m[%i, 2] [1, 8] [1, 1] : memref<8x16xf32> to memref<8xf32, strided<[1], offset: ?>>
  %1 = memref.subview %0[3] [2] [1] : memref<8xf32, strided<[1], offset: ?>> to memref<2xf32, strided<[1], offset: ?>>
  return %1 : memref<2xf32, strided<[1], offset: ?>>
}

// Only the first read would see the same elements in the whole buffer.
// CHECK-LABEL: @vectors(
// CHECK-NEXT: %0 = vector.transfer_read %arg0[%arg1, %arg1], %arg2 {in_bounds = [true], permutation_map = affine_map<(d0, d1) -> (d0)>}
// CHECK-NEXT: %expand_shape = memref.expand_shape %arg0 {{\[\[}}0], [1, 2]] output_shape [8, 4, 4] : {{.*}} memref<8x4x4xf32>
// CHECK-NEXT: %1 = vector.transfer_read %expand_shape[%arg1, %arg1, %arg1], %arg2 : memref<8x4x4xf32>, vector<4xf32>
// CHECK-NEXT: %collapse_shape = memref.collapse_shape %arg0 {{\[\[}}0, 1]] : {{.*}} memref<128xf32>
// CHECK-NEXT: %2 = vector.load %collapse_shape[%arg1] : memref<128xf32>, vector<4xf32>
// CHECK-NEXT: return %0, %1, %2
func.func @vectors(%m: memref<8x16xf32>, %i: index, %pad: f32) -> (vector<4xf32>, vector<4xf32>, vector<4xf32>) {
  %0 = memref.subview %m[0, %i] [8, 1] [1, 1] : memref<8x16xf32> to memref<8xf32, strided<[16], offset: ?>>
  %a = vector.transfer_read %0[%i], %pad {in_bounds = [true]} : memref<8xf32, strided<[16], offset: ?>>, vector<4xf32>
  %1 = memref.expand_shape %m [[0], [1, 2]] output_shape [8, 4, 4] : memref<8x16xf32> into memref<8x4x4xf32>
  %b = vector.transfer_read %1[%i, %i, %i], %pad : memref<8x4x4xf32>, vector<4xf32>
  %2 = memref.collapse_shape %m [[0, 1]] : memref<8x16xf32> into memref<128xf32>
  %c = vector.load %2[%i] : memref<128xf32>, vector<4xf32>
  return %a, %b, %c : vector<4xf32>, vector<4xf32>, vector<4xf32>
}

// CHECK-LABEL: @tensor_slices(
// CHECK-NEXT: %c0 = arith.constant 0
// CHECK-NEXT: %0 = affine.apply affine_map<()[s0] -> (s0 + 2)>()[%arg2]
// CHECK-NEXT: %1 = vector.transfer_read %arg0[%arg2, %0], %arg3 {in_bounds = [true]}
// CHECK-NEXT: %2 = vector.transfer_write %1, %arg0[%c0, %arg2] {in_bounds = [true], permutation_map = affine_map<(d0, d1) -> (d0)>}
// CHECK-NEXT: %inserted_slice = tensor.insert_slice %arg1 into %2[%arg2, 5] [1, 4] [1, 1] : {{.*}} tensor<8x16xf32>
// CHECK-NEXT: return %inserted_slice : tensor<8x16xf32>
func.func @tensor_slices(%t: tensor<8x16xf32>, %p: tensor<4xf32>, %i: index, %pad: f32) -> tensor<8x16xf32> {
  %c0 = arith.constant 0 : index
  %0 = tensor.extract_slice %t[%i, 2] [1, 8] [1, 1] : tensor<8x16xf32> to tensor<8xf32>
  %v = vector.transfer_read %0[%i], %pad {in_bounds = [true]} : tensor<8xf32>, vector<4xf32>
  %1 = vector.transfer_write %v, %p[%c0] {in_bounds = [true]} : vector<4xf32>, tensor<4xf32>
  %2 = tensor.insert_slice %1 into %t[0, %i] [4, 1] [1, 1] : tensor<4xf32> into tensor<8x16xf32>
  %e = tensor.empty() : tensor<1x4xf32>
  %3 = tensor.insert_slice %p into %e[0, 0] [1, 4] [1, 1] : tensor<4xf32> into tensor<1x4xf32>
  %4 = tensor.insert_slice %3 into %2[%i, 5] [1, 4] [1, 1] : tensor<1x4xf32> into tensor<8x16xf32>
  return %4 : tensor<8x16xf32>
}

// The write leaves half of the tile as it was.
// CHECK-LABEL: @partial_write(
// CHECK-NEXT: %c0 = arith.constant 0
// CHECK-NEXT: %0 = vector.transfer_write %arg2, %arg1[%c0] {in_bounds = [true]}
// CHECK-NEXT: %inserted_slice = tensor.insert_slice %0 into %arg0[1] [4] [1] : {{.*}} tensor<8xf32>
// CHECK-NEXT: return %inserted_slice : tensor<8xf32>
func.func @partial_write(%t: tensor<8xf32>, %tile: tensor<4xf32>, %v: vector<2xf32>) -> tensor<8xf32> {
  %c0 = arith.constant 0 : index
  %0 = vector.transfer_write %v, %tile[%c0] {in_bounds = [true]} : vector<2xf32>, tensor<4xf32>
  %1 = tensor.insert_slice %0 into %t[1] [4] [1] : tensor<4xf32> into tensor<8xf32>
  return %1 : tensor<8xf32>
}

// RUN: shale-opt %s --canonicalize --mlir-print-local-scope | FileCheck %s

// CHECK-LABEL: @whole_tiles_need_no_padding
// CHECK-NEXT: %pack = linalg.pack %arg0 inner_dims_pos = [1] inner_tiles = [4] into %arg1
// CHECK-NEXT: return %pack : tensor<?x2x4xf32>
func.func @whole_tiles_need_no_padding(%x: tensor<?x8xf32>, %y: tensor<?x2x4xf32>, %f: f32) -> tensor<?x2x4xf32> {
  %0 = linalg.pack %x padding_value(%f : f32) inner_dims_pos = [1] inner_tiles = [4] into %y : tensor<?x8xf32> -> tensor<?x2x4xf32>
  return %0 : tensor<?x2x4xf32>
}

// CHECK-LABEL: @untiled_size_spreads
// CHECK-NEXT: %cast = tensor.cast %arg0 : tensor<?x8xf32> to tensor<5x8xf32>
// CHECK-NEXT: %pack = linalg.pack %cast inner_dims_pos = [1] inner_tiles = [4] into %arg1
// CHECK-NEXT: return %pack : tensor<5x2x4xf32>
func.func @untiled_size_spreads(%x: tensor<?x8xf32>, %y: tensor<5x2x4xf32>) -> tensor<5x2x4xf32> {
  %0 = linalg.pack %x inner_dims_pos = [1] inner_tiles = [4] into %y : tensor<?x8xf32> -> tensor<5x2x4xf32>
  return %0 : tensor<5x2x4xf32>
}

// CHECK-LABEL: @splat
// CHECK-NEXT: %cst = arith.constant dense<1.000000e+00> : tensor<2x4xf32>
// CHECK-NEXT: return %cst
func.func @splat(%y: tensor<2x4xf32>) -> tensor<2x4xf32> {
  %one = arith.constant dense<1.0> : tensor<8xf32>
  %0 = linalg.pack %one inner_dims_pos = [0] inner_tiles = [4] into %y : tensor<8xf32> -> tensor<2x4xf32>
  return %0 : tensor<2x4xf32>
}

// CHECK-LABEL: @unpack_into_less
// CHECK-NEXT: %extracted_slice = tensor.extract_slice %arg0[0] [6] [1] : tensor<8xf32> to tensor<6xf32>
// CHECK-NEXT: %unpack = linalg.unpack %arg1 inner_dims_pos = [0] inner_tiles = [4] into %extracted_slice
// CHECK-NEXT: return %unpack : tensor<6xf32>
func.func @unpack_into_less(%y: tensor<8xf32>, %x: tensor<2x4xf32>, %f: f32) -> tensor<6xf32> {
  %0 = linalg.fill ins(%f : f32) outs(%y : tensor<8xf32>) -> tensor<8xf32>
  %1 = linalg.unpack %x inner_dims_pos = [0] inner_tiles = [4] into %0 : tensor<2x4xf32> -> tensor<8xf32>
  %2 = tensor.extract_slice %1[0] [6] [1] : tensor<8xf32> to tensor<6xf32>
  return %2 : tensor<6xf32>
}

// Only the first init is known to be as long as what was packed.
// CHECK-LABEL: @unpack_may_trim
// CHECK-NEXT: %pack = linalg.pack %arg0 inner_dims_pos = [0] inner_tiles = [4] into %arg1
// CHECK-NEXT: %unpack = linalg.unpack %pack inner_dims_pos = [0] inner_tiles = [4] into %arg2
// CHECK-NEXT: return %arg0, %unpack : tensor<?xf32>, tensor<?xf32>
func.func @unpack_may_trim(%x: tensor<?xf32>, %y: tensor<?x4xf32>, %z: tensor<?xf32>) -> (tensor<?xf32>, tensor<?xf32>) {
  %c0 = arith.constant 0 : index
  %0 = linalg.pack %x inner_dims_pos = [0] inner_tiles = [4] into %y : tensor<?xf32> -> tensor<?x4xf32>
  %n = tensor.dim %x, %c0 : tensor<?xf32>
  %1 = tensor.empty(%n) : tensor<?xf32>
  %2 = linalg.unpack %0 inner_dims_pos = [0] inner_tiles = [4] into %1 : tensor<?x4xf32> -> tensor<?xf32>
  %3 = linalg.unpack %0 inner_dims_pos = [0] inner_tiles = [4] into %z : tensor<?x4xf32> -> tensor<?xf32>
  return %2, %3 : tensor<?xf32>, tensor<?xf32>
}

// CHECK-LABEL: @sizes_too_large_together
// CHECK-NEXT: linalg.pack %arg0
func.func @sizes_too_large_together(%t: tensor<4611686018427387904x?xf32>, %u: tensor<?x8x2xf32>) -> tensor<?x8x2xf32> {
  %0 = linalg.pack %t inner_dims_pos = [0] inner_tiles = [2] into %u : tensor<4611686018427387904x?xf32> -> tensor<?x8x2xf32>
  return %0 : tensor<?x8x2xf32>
}

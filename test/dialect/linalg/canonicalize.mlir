// RUN: shale-opt %s --canonicalize | FileCheck %s

// CHECK-LABEL: @sizes_spread
// CHECK: linalg.copy ins(%arg0 : tensor<3xf32>) outs(%{{.*}} : tensor<3xf32>)
func.func @sizes_spread(%x: tensor<3xf32>, %y: tensor<?xf32>) -> tensor<?xf32> {
  %r = linalg.copy ins(%x : tensor<3xf32>) outs(%y : tensor<?xf32>) -> tensor<?xf32>
  return %r : tensor<?xf32>
}

// CHECK-LABEL: @sizes_that_disagree_stay_dynamic
// CHECK: tensor.cast
func.func @sizes_that_disagree_stay_dynamic(%x: tensor<3xf32>, %y: tensor<2xf32>) -> tensor<2xf32> {
  %loose = tensor.cast %x : tensor<3xf32> to tensor<?xf32>
  %r = linalg.copy ins(%loose : tensor<?xf32>) outs(%y : tensor<2xf32>) -> tensor<2xf32>
  return %r : tensor<2xf32>
}

// CHECK-LABEL: @widening_copy_of_fill
// CHECK: linalg.copy
func.func @widening_copy_of_fill(%v: i8, %x: tensor<2xi8>, %y: tensor<2xi32>) -> tensor<2xi32> {
  %f = linalg.fill ins(%v : i8) outs(%x : tensor<2xi8>) -> tensor<2xi8>
  %r = linalg.copy ins(%f : tensor<2xi8>) outs(%y : tensor<2xi32>) -> tensor<2xi32>
  return %r : tensor<2xi32>
}

// CHECK-LABEL: @strided_insert_of_pad
// CHECK: tensor.insert_slice %arg1 into %{{.*}}[7] [2] [3]
func.func @strided_insert_of_pad(%v: f32, %x: tensor<2xf32>, %y: tensor<16xf32>) -> tensor<16xf32> {
  %f = linalg.fill ins(%v : f32) outs(%y : tensor<16xf32>) -> tensor<16xf32>
  %p = tensor.pad %x low[2] high[0] {
  ^bb0(%i: index):
    tensor.yield %v : f32
  } : tensor<2xf32> to tensor<4xf32>
  %r = tensor.insert_slice %p into %f[1] [4] [3] : tensor<4xf32> into tensor<16xf32>
  return %r : tensor<16xf32>
}

// CHECK-LABEL: @diagonal_copy
// CHECK: linalg.generic
#diagonal = affine_map<(i) -> (i, i)>
func.func @diagonal_copy(%x: tensor<2x2xf32>, %y: tensor<2x2xf32>) -> tensor<2x2xf32> {
  %r = linalg.generic {indexing_maps = [#diagonal, #diagonal], iterator_types = ["parallel"]}
      ins(%x : tensor<2x2xf32>) outs(%y : tensor<2x2xf32>) {
  ^bb0(%a: f32, %b: f32):
    linalg.yield %a : f32
  } -> tensor<2x2xf32>
  return %r : tensor<2x2xf32>
}

// CHECK-LABEL: @round_trip
// CHECK-NEXT: return %arg0
func.func @round_trip(%x: tensor<8xf32>, %t: tensor<2x4xf32>, %y: tensor<8xf32>) -> tensor<8xf32> {
  %p = linalg.pack %x inner_dims_pos = [0] inner_tiles = [4] into %t : tensor<8xf32> -> tensor<2x4xf32>
  %r = linalg.unpack %p inner_dims_pos = [0] inner_tiles = [4] into %y : tensor<2x4xf32> -> tensor<8xf32>
  return %r : tensor<8xf32>
}

// CHECK-LABEL: @idle_update_of_another_buffer
// CHECK-NEXT: linalg.generic
func.func @idle_update_of_another_buffer(%a: memref<2xf32>, %b: memref<2xf32>) {
  linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      ins(%a : memref<2xf32>) outs(%b : memref<2xf32>) {
  ^bb0(%in: f32, %out: f32):
    linalg.yield %out : f32
  }
  return
}

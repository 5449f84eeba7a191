// RUN: shale-opt %s --canonicalize | FileCheck %s

// CHECK-LABEL: @constants
// CHECK-DAG: dense<{{\[}}[1, 2, 3], [4, 5, 6]]> : vector<2x3xi8>
// CHECK-DAG: dense<[5, 6]> : vector<2xi8>
// CHECK-DAG: dense<[6, 1]> : vector<2xi8>
// CHECK-DAG: dense<7> : vector<[2]x4xi8>
// CHECK-DAG: dense<1799> : vector<[2]x2xi16>
// CHECK-NOT: vector.
func.func @constants() -> (vector<2x3xi8>, vector<2xi8>, vector<2xi8>, vector<[2]x4xi8>, vector<[2]x2xi16>) {
  %c = arith.constant dense<[1, 2, 3, 4, 5, 6]> : vector<6xi8>
  %seven = arith.constant dense<7> : vector<[8]xi8>
  %0 = vector.shape_cast %c : vector<6xi8> to vector<2x3xi8>
  %row = vector.extract %0[1] : vector<3xi8> from vector<2x3xi8>
  %1 = vector.extract_strided_slice %row {offsets = [1], sizes = [2], strides = [1]} : vector<3xi8> to vector<2xi8>
  %2 = vector.shuffle %row, %c [2, 3] : vector<3xi8>, vector<6xi8>
  %3 = vector.shape_cast %seven : vector<[8]xi8> to vector<[2]x4xi8>
  %4 = vector.bitcast %3 : vector<[2]x4xi8> to vector<[2]x2xi16>
  return %0, %1, %2, %3, %4 : vector<2x3xi8>, vector<2xi8>, vector<2xi8>, vector<[2]x4xi8>, vector<[2]x2xi16>
}

// CHECK-LABEL: @extract_finds_the_source
// CHECK-NEXT: %0 = vector.extract %arg0[4] : f32 from vector<6xf32>
// CHECK-NEXT: return %0, %arg1
func.func @extract_finds_the_source(%v: vector<6xf32>, %s: f32) -> (f32, f32) {
  %0 = vector.shape_cast %v : vector<6xf32> to vector<2x3xf32>
  %1 = vector.insert %s, %0[0, 2] : f32 into vector<2x3xf32>
  %2 = vector.transpose %1, [1, 0] : vector<2x3xf32> to vector<3x2xf32>
  %3 = vector.broadcast %2 : vector<3x2xf32> to vector<5x3x2xf32>
  %a = vector.extract %3[4, 1, 1] : f32 from vector<5x3x2xf32>
  %b = vector.extract %3[0, 2, 0] : f32 from vector<5x3x2xf32>
  return %a, %b : f32, f32
}

// CHECK-LABEL: @masks
// CHECK-NEXT: %0 = vector.constant_mask [3, 1] : vector<4x2xi1>
// CHECK-NEXT: return %0
func.func @masks() -> vector<4x2xi1> {
  %two = arith.constant 2 : index
  %three = arith.constant 3 : index
  %0 = vector.create_mask %two, %three : vector<3x4xi1>
  %1 = vector.transpose %0, [1, 0] : vector<3x4xi1> to vector<4x3xi1>
  %2 = vector.extract_strided_slice %1 {offsets = [0, 1], sizes = [4, 2], strides = [1, 1]} : vector<4x3xi1> to vector<4x2xi1>
  return %2 : vector<4x2xi1>
}

// CHECK-LABEL: @gather_of_neighbours
// CHECK-NEXT: vector.load %arg0[%arg1] : memref<?xf32>, vector<4xf32>
func.func @gather_of_neighbours(%m: memref<?xf32>, %i: index, %v: vector<4xf32>) -> vector<4xf32> {
  %all = vector.constant_mask [4] : vector<4xi1>
  %lanes = vector.step : vector<4xindex>
  %0 = vector.gather %m[%i][%lanes], %all, %v : memref<?xf32>, vector<4xindex>, vector<4xi1>, vector<4xf32> into vector<4xf32>
  return %0 : vector<4xf32>
}

// CHECK-LABEL: @read_after_write
// CHECK-NEXT: return %arg1
func.func @read_after_write(%t: tensor<8xf32>, %a: vector<4xf32>, %b: vector<4xf32>, %pad: f32) -> vector<4xf32> {
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  %0 = vector.transfer_write %a, %t[%c0] : vector<4xf32>, tensor<8xf32>
  %1 = vector.transfer_write %b, %0[%c4] : vector<4xf32>, tensor<8xf32>
  %2 = vector.transfer_read %1[%c0], %pad : tensor<8xf32>, vector<4xf32>
  return %2 : vector<4xf32>
}

// The rest are rewrites that would be wrong.

// CHECK-LABEL: @reshape_moves_the_repeated_axis
// CHECK: vector.shape_cast
func.func @reshape_moves_the_repeated_axis(%v: vector<3x1xi8>) -> vector<3x3x1xi8> {
  %0 = vector.broadcast %v : vector<3x1xi8> to vector<3x3xi8>
  %1 = vector.shape_cast %0 : vector<3x3xi8> to vector<3x3x1xi8>
  return %1 : vector<3x3x1xi8>
}

// CHECK-LABEL: @accumulator_counts
// CHECK-NEXT: %0 = arith.addf %arg1, %arg0
// CHECK-NEXT: %1 = arith.mulf %arg1, %arg0
// CHECK-NEXT: arith.select %arg2, %1, %arg1
func.func @accumulator_counts(%v: vector<2xf32>, %acc: vector<2xf32>, %k: vector<2xi1>) -> (vector<2xf32>, vector<2xf32>) {
  %0 = vector.multi_reduction <add>, %v, %acc [] : vector<2xf32> to vector<2xf32>
  %1 = vector.mask %k { vector.multi_reduction <mul>, %v, %acc [] : vector<2xf32> to vector<2xf32> } : vector<2xi1> -> vector<2xf32>
  return %0, %1 : vector<2xf32>, vector<2xf32>
}

// CHECK-LABEL: @slice_overlaps_a_later_insert
// CHECK: %[[BOTH:.*]] = vector.insert_strided_slice %arg2
// CHECK: vector.extract_strided_slice %[[BOTH]]
func.func @slice_overlaps_a_later_insert(%v: vector<8xi8>, %a: vector<4xi8>, %b: vector<2xi8>) -> vector<3xi8> {
  %0 = vector.insert_strided_slice %a, %v {offsets = [0], strides = [1]} : vector<4xi8> into vector<8xi8>
  %1 = vector.insert_strided_slice %b, %0 {offsets = [2], strides = [1]} : vector<2xi8> into vector<8xi8>
  %2 = vector.extract_strided_slice %1 {offsets = [0], sizes = [3], strides = [1]} : vector<8xi8> to vector<3xi8>
  return %2 : vector<3xi8>
}

// CHECK-LABEL: @scalable_may_overrun
// CHECK-NOT: in_bounds
func.func @scalable_may_overrun(%m: memref<4xf32>, %pad: f32) -> vector<[4]xf32> {
  %c0 = arith.constant 0 : index
  %0 = vector.transfer_read %m[%c0], %pad : memref<4xf32>, vector<[4]xf32>
  return %0 : vector<[4]xf32>
}

// CHECK-LABEL: @masked_write_back
// CHECK: vector.transfer_write
func.func @masked_write_back(%t: tensor<4xf32>, %k: vector<4xi1>, %pad: f32) -> tensor<4xf32> {
  %c0 = arith.constant 0 : index
  %0 = vector.transfer_read %t[%c0], %pad, %k : tensor<4xf32>, vector<4xf32>
  %1 = vector.transfer_write %0, %t[%c0] : vector<4xf32>, tensor<4xf32>
  return %1 : tensor<4xf32>
}

// CHECK-LABEL: @columns_that_overlap
// CHECK: vector.transfer_read
func.func @columns_that_overlap(%t: tensor<8x8xf32>, %a: vector<4xf32>, %b: vector<4xf32>, %pad: f32) -> vector<4xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %0 = vector.transfer_write %a, %t[%c0, %c0] {permutation_map = affine_map<(i, j) -> (i)>} : vector<4xf32>, tensor<8x8xf32>
  %1 = vector.transfer_write %b, %0[%c1, %c0] {permutation_map = affine_map<(i, j) -> (i)>} : vector<4xf32>, tensor<8x8xf32>
  %2 = vector.transfer_read %1[%c0, %c0], %pad {permutation_map = affine_map<(i, j) -> (i)>} : tensor<8x8xf32>, vector<4xf32>
  return %2 : vector<4xf32>
}

// CHECK-LABEL: @only_a_sum_takes_the_addend
// CHECK: arith.addi
func.func @only_a_sum_takes_the_addend(%v: vector<2xi32>, %x: i32) -> i32 {
  %zero = arith.constant 0 : i32
  %0 = vector.contract {indexing_maps = [affine_map<(k) -> (k)>, affine_map<(k) -> (k)>, affine_map<(k) -> ()>],
                        iterator_types = ["reduction"], kind = #vector.kind<maxsi>} %v, %v, %zero : vector<2xi32>, vector<2xi32> into i32
  %1 = arith.addi %0, %x : i32
  return %1 : i32
}

// RUN: shale-opt %s --canonicalize --mlir-print-local-scope | FileCheck %s

// CHECK-LABEL: @transposes_merge
// CHECK-NEXT: %0 = vector.transpose %arg0, [2, 1, 0]
// CHECK-NEXT: return %0
func.func @transposes_merge(%x: vector<2x3x4xf32>) -> vector<4x3x2xf32> {
  %0 = vector.transpose %x, [1, 2, 0] : vector<2x3x4xf32> to vector<3x4x2xf32>
  %1 = vector.transpose %0, [1, 0, 2] : vector<3x4x2xf32> to vector<4x3x2xf32>
  return %1 : vector<4x3x2xf32>
}

// CHECK-LABEL: @moves_of_a_broadcast
// CHECK-NEXT: %0 = vector.broadcast %arg0 : vector<4xf32> to vector<3x2x4xf32>
// CHECK-NEXT: %1 = vector.broadcast %arg0 : vector<4xf32> to vector<6x4xf32>
// CHECK-NEXT: %2 = vector.broadcast %arg0 : vector<4xf32> to vector<3x4xf32>
// CHECK-NEXT: %3 = vector.extract_strided_slice %arg0 {offsets = [1], sizes = [2], strides = [1]}
// CHECK-NEXT: %4 = vector.broadcast %3 : vector<2xf32> to vector<1x3x2xf32>
// CHECK-NEXT: return %0, %1, %2, %4
func.func @moves_of_a_broadcast(%x: vector<4xf32>) -> (vector<3x2x4xf32>, vector<6x4xf32>, vector<3x4xf32>, vector<1x3x2xf32>) {
  %0 = vector.broadcast %x : vector<4xf32> to vector<2x3x4xf32>
  %1 = vector.transpose %0, [1, 0, 2] : vector<2x3x4xf32> to vector<3x2x4xf32>
  %2 = vector.shape_cast %0 : vector<2x3x4xf32> to vector<6x4xf32>
  %3 = vector.extract %0[1] : vector<3x4xf32> from vector<2x3x4xf32>
  %4 = vector.extract_strided_slice %0 {offsets = [0, 0, 1], sizes = [1, 3, 2], strides = [1, 1, 1]} : vector<2x3x4xf32> to vector<1x3x2xf32>
  return %1, %2, %3, %4 : vector<3x2x4xf32>, vector<6x4xf32>, vector<3x4xf32>, vector<1x3x2xf32>
}

// CHECK-LABEL: @inserts_become_a_list
// CHECK-NEXT: %0 = vector.from_elements %arg2, %arg1
// CHECK-NEXT: return %0
func.func @inserts_become_a_list(%x: vector<2xf32>, %f: f32, %g: f32) -> vector<2xf32> {
  %0 = vector.insert %f, %x [1] : f32 into vector<2xf32>
  %1 = vector.insert %g, %0 [0] : f32 into vector<2xf32>
  return %1 : vector<2xf32>
}

// CHECK-LABEL: @lists
// CHECK-NEXT: %0 = vector.broadcast %arg2 : f32 to vector<2xf32>
// CHECK-NEXT: %1 = vector.extract %arg1[1]
// CHECK-NEXT: %2 = vector.shape_cast %1 : vector<2xf32> to vector<1x2xf32>
// CHECK-NEXT: return %arg0, %0, %2
func.func @lists(%x: vector<2xf32>, %y: vector<3x2xf32>, %f: f32) -> (vector<2xf32>, vector<2xf32>, vector<1x2xf32>) {
  %0:2 = vector.to_elements %x : vector<2xf32>
  %1 = vector.from_elements %0#0, %0#1 : vector<2xf32>
  %2 = vector.from_elements %f, %f : vector<2xf32>
  %3 = vector.extract %y[1, 0] : f32 from vector<3x2xf32>
  %4 = vector.extract %y[1, 1] : f32 from vector<3x2xf32>
  %5 = vector.from_elements %3, %4 : vector<1x2xf32>
  return %1, %2, %5 : vector<2xf32>, vector<2xf32>, vector<1x2xf32>
}

// CHECK-LABEL: @shuffles
// CHECK-NEXT: %0 = vector.interleave %arg0, %arg1
// CHECK-NEXT: return %arg1, %0
func.func @shuffles(%x: vector<2xf32>, %y: vector<2xf32>) -> (vector<2xf32>, vector<4xf32>) {
  %0 = vector.shuffle %x, %y [2, 3] : vector<2xf32>, vector<2xf32>
  %1 = vector.shuffle %x, %y [0, 2, 1, 3] : vector<2xf32>, vector<2xf32>
  return %0, %1 : vector<2xf32>, vector<4xf32>
}

// CHECK-LABEL: @contiguous_slice_is_an_extract
// CHECK-NEXT: %0 = vector.extract %arg0[2]
// CHECK-NEXT: %1 = vector.shape_cast %0 : vector<4xf32> to vector<1x4xf32>
// CHECK-NEXT: return %1
func.func @contiguous_slice_is_an_extract(%x: vector<3x4xf32>) -> vector<1x4xf32> {
  %0 = vector.extract_strided_slice %x {offsets = [2], sizes = [1], strides = [1]} : vector<3x4xf32> to vector<1x4xf32>
  return %0 : vector<1x4xf32>
}

// CHECK-LABEL: @lane_numbers_are_small
// CHECK-NEXT: %cst = arith.constant dense<true> : vector<4xi1>
// CHECK-NEXT: %cst_0 = arith.constant dense<3> : vector<4xindex>
// CHECK-NEXT: %0 = vector.step
// CHECK-NEXT: %1 = arith.cmpi ult, %0, %cst_0
// CHECK-NEXT: return %cst, %1
func.func @lane_numbers_are_small() -> (vector<4xi1>, vector<4xi1>) {
  %0 = vector.step : vector<4xindex>
  %four = arith.constant dense<4> : vector<4xindex>
  %three = arith.constant dense<3> : vector<4xindex>
  %1 = arith.cmpi ult, %0, %four : vector<4xindex>
  %2 = arith.cmpi ult, %0, %three : vector<4xindex>
  return %1, %2 : vector<4xi1>, vector<4xi1>
}

// CHECK-LABEL: @masks_that_are_all_on_or_off
// CHECK-NEXT: %0 = vector.load %arg0[%arg2]
// CHECK-NEXT: %1 = vector.reduction <add>, %0
// CHECK-NEXT: return %1
func.func @masks_that_are_all_on_or_off(%m: memref<?xf32>, %x: vector<2xf32>, %i: index, %j: index) -> f32 {
  %on = vector.constant_mask [2] : vector<2xi1>
  %off = vector.constant_mask [0] : vector<2xi1>
  %0 = vector.maskedload %m[%i], %on, %x : memref<?xf32>, vector<2xi1>, vector<2xf32> into vector<2xf32>
  vector.maskedstore %m[%j], %off, %0 : memref<?xf32>, vector<2xi1>, vector<2xf32>
  %1 = vector.mask %on { vector.reduction <add>, %0 : vector<2xf32> into f32 } : vector<2xi1> -> f32
  return %1 : f32
}

// CHECK-LABEL: @overwritten_write_goes
// CHECK-NEXT: %c0 = arith.constant 0 : index
// CHECK-NEXT: %c2 = arith.constant 2 : index
// CHECK-NEXT: %0 = vector.transfer_write %arg0, %arg1[%c2] {in_bounds = [true]}
// CHECK-NEXT: %1 = vector.transfer_write %arg2, %0[%c0] {in_bounds = [true]}
// CHECK-NEXT: return %1
func.func @overwritten_write_goes(%x: vector<2xf32>, %t: tensor<4xf32>, %y: vector<2xf32>) -> tensor<4xf32> {
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index
  %0 = vector.transfer_write %x, %t[%c0] : vector<2xf32>, tensor<4xf32>
  %1 = vector.transfer_write %x, %0[%c2] : vector<2xf32>, tensor<4xf32>
  %2 = vector.transfer_write %y, %1[%c0] : vector<2xf32>, tensor<4xf32>
  return %2 : tensor<4xf32>
}

// CHECK-LABEL: @transposed_read_of_a_write
// CHECK-NEXT: %0 = vector.transpose %arg0, [1, 0]
// CHECK-NEXT: return %0
func.func @transposed_read_of_a_write(%x: vector<2x3xf32>, %t: tensor<2x3xf32>, %f: f32) -> vector<3x2xf32> {
  %c0 = arith.constant 0 : index
  %0 = vector.transfer_write %x, %t[%c0, %c0] : vector<2x3xf32>, tensor<2x3xf32>
  %1 = vector.transfer_read %0[%c0, %c0], %f {permutation_map = affine_map<(a, b) -> (b, a)>} : tensor<2x3xf32>, vector<3x2xf32>
  return %1 : vector<3x2xf32>
}

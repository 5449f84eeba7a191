// RUN: shale-opt %s --lower-vector-mask --lower-vector-multi-reduction --convert-vector-to-scf | FileCheck %s
// RUN: shale-opt %s --lower-vector-multi-reduction=lowering-strategy=inner-reduction | FileCheck %s --check-prefix=ROWS

// CHECK-LABEL: @masked_read
// CHECK-NEXT: %0 = vector.transfer_read %arg0[%arg1], %arg2, %arg3 :
// CHECK-NEXT: arith.select %arg3, %0, %arg4
func.func @masked_read(%m: memref<?xf32>, %i: index, %pad: f32, %k: vector<4xi1>, %old: vector<4xf32>) -> vector<4xf32> {
  %0 = vector.mask %k, %old { vector.transfer_read %m[%i], %pad : memref<?xf32>, vector<4xf32> } : vector<4xi1> -> vector<4xf32>
  return %0 : vector<4xf32>
}

// CHECK-LABEL: @row_sums
// CHECK: vector.transpose
// CHECK-COUNT-3: arith.addi {{.*}} : vector<2xi32>
// ROWS-LABEL: @row_sums
// ROWS-COUNT-2: vector.reduction <add>, {{.*}} : vector<3xi32> into i32
func.func @row_sums(%v: vector<2x3xi32>, %acc: vector<2xi32>) -> vector<2xi32> {
  %0 = vector.multi_reduction <add>, %v, %acc [1] : vector<2x3xi32> to vector<2xi32>
  return %0 : vector<2xi32>
}

// CHECK-LABEL: @rows
// CHECK: scf.if
// CHECK: vector.transfer_write {{.*}} {in_bounds = [true]} : vector<4xf32>
// CHECK: scf.if
// CHECK: vector.transfer_write {{.*}} {in_bounds = [true]} : vector<4xf32>
func.func @rows(%v: vector<2x4xf32>, %m: memref<?x?xf32>, %i: index) {
  vector.transfer_write %v, %m[%i, %i] {in_bounds = [false, true]} : vector<2x4xf32>, memref<?x?xf32>
  return
}

// CHECK-LABEL: @column
// CHECK: scf.for
// CHECK: scf.if
// CHECK: memref.load
func.func @column(%m: memref<?x?xf32>, %i: index, %pad: f32) -> vector<4xf32> {
  %0 = vector.transfer_read %m[%i, %i], %pad {permutation_map = affine_map<(i, j) -> (i)>} : memref<?x?xf32>, vector<4xf32>
  return %0 : vector<4xf32>
}

// RUN: shale-opt %s --canonicalize | FileCheck %s

// CHECK-LABEL: @constants
// CHECK-DAG: arith.constant dense<[-128, 4]> : vector<2xi8>
// CHECK-DAG: arith.constant dense<3.000000e+00> : tensor<1048576x1048576xf16>
// CHECK-DAG: arith.constant dense<> : tensor<0xi8>
// CHECK-DAG: arith.constant 0x7FC00000 : f32
// CHECK-DAG: arith.constant -4 : i100
// CHECK-NOT: arith.
func.func @constants() -> (vector<2xi8>, tensor<1048576x1048576xf16>, tensor<0xi8>, f32, i100) {
  %lanes = arith.constant dense<[127, 3]> : vector<2xi8>
  %ones = arith.constant dense<1> : vector<2xi8>
  %0 = arith.addi %lanes, %ones : vector<2xi8>
  %huge = arith.constant dense<1.5> : tensor<1048576x1048576xf16>
  %1 = arith.addf %huge, %huge : tensor<1048576x1048576xf16>
  %none = arith.constant dense<> : tensor<0xi32>
  %2 = arith.trunci %none : tensor<0xi32> to tensor<0xi8>
  %zero = arith.constant 0.0 : f32
  %3 = arith.divf %zero, %zero : f32
  %a = arith.constant -7 : i100
  %b = arith.constant 2 : i100
  %4 = arith.floordivsi %a, %b : i100
  return %0, %1, %2, %3, %4 : vector<2xi8>, tensor<1048576x1048576xf16>, tensor<0xi8>, f32, i100
}

// CHECK-LABEL: @undefined_or_lossy
// CHECK: arith.divsi
// CHECK: arith.shli
// CHECK: arith.truncf
// CHECK: arith.fptoui
// CHECK: arith.xori
func.func @undefined_or_lossy(%t: tensor<?xi8>) -> (i8, i8, f16, i8, tensor<?xi8>) {
  %least = arith.constant -128 : i8
  %minus = arith.constant -1 : i8
  %tenth = arith.constant -1.1 : f32
  %0 = arith.divsi %least, %minus : i8
  %1 = arith.shli %minus, %minus : i8
  %2 = arith.truncf %tenth : f32 to f16
  %3 = arith.fptoui %tenth : f32 to i8
  %4 = arith.xori %t, %t : tensor<?xi8>
  return %0, %1, %2, %3, %4 : i8, i8, f16, i8, tensor<?xi8>
}

// CHECK-LABEL: @promises_survive_only_exact_sums
// CHECK: arith.addi %arg0, %c101_i8 overflow<nsw> : i8
// CHECK: arith.addi %arg0, %c-56_i8 : i8
func.func @promises_survive_only_exact_sums(%x: i8) -> (i8, i8) {
  %one = arith.constant 1 : i8
  %hundred = arith.constant 100 : i8
  %0 = arith.addi %x, %hundred overflow<nsw> : i8
  %1 = arith.addi %0, %one overflow<nsw> : i8
  %2 = arith.addi %0, %hundred overflow<nsw> : i8
  return %1, %2 : i8, i8
}

// CHECK-LABEL: @chains_of_casts
// CHECK: %[[NARROW:.*]] = arith.index_cast %arg0 : index to i16
// CHECK: %[[BACK:.*]] = arith.index_cast %[[NARROW]] : i16 to index
// CHECK: %[[BYTE:.*]] = arith.trunci %arg1 : i64 to i8
// CHECK: %[[ONCE:.*]] = arith.sitofp %[[NARROW]] : i16 to f32
// CHECK: %[[TWICE:.*]] = arith.truncf
// CHECK: return %[[BACK]], %[[BYTE]], %[[ONCE]], %[[TWICE]]
func.func @chains_of_casts(%i: index, %n: i64) -> (index, i8, f32, f32) {
  %0 = arith.index_cast %i : index to i16
  %1 = arith.index_cast %0 : i16 to index
  %2 = arith.trunci %n : i64 to i32
  %3 = arith.trunci %2 overflow<nuw> : i32 to i8
  %4 = arith.sitofp %0 : i16 to f64
  %5 = arith.truncf %4 : f64 to f32
  %6 = arith.sitofp %n : i64 to f64
  %7 = arith.truncf %6 : f64 to f32
  return %1, %3, %5, %7 : index, i8, f32, f32
}

// CHECK-LABEL: @compare_as_integers
// CHECK: %[[BELOW:.*]] = arith.cmpi sle, %arg0, %c2_i8
// CHECK: return %[[BELOW]], %false
func.func @compare_as_integers(%x: i8) -> (i1, i1) {
  %real = arith.sitofp %x : i8 to f32
  %near = arith.constant 2.5 : f32
  %far = arith.constant 127.5 : f32
  %0 = arith.cmpf olt, %real, %near : f32
  %1 = arith.cmpf ugt, %real, %far : f32
  return %0, %1 : i1, i1
}

// CHECK-LABEL: @signed_zeros
// CHECK: %[[SUM:.*]] = arith.addf %arg0
// CHECK: return %[[SUM]], %arg0
func.func @signed_zeros(%x: f32) -> (f32, f32) {
  %plus = arith.constant 0.0 : f32
  %minus = arith.constant -0.0 : f32
  %0 = arith.addf %x, %plus : f32
  %1 = arith.addf %minus, %x : f32
  return %0, %1 : f32, f32
}

// RUN: shale-opt %s --canonicalize | FileCheck %s

// CHECK-DAG: %[[ROOTS:.*]] = arith.constant dense<[2.000000e+00, 3.000000e+00]> : vector<2xf64>
// CHECK-DAG: %[[ZERO:.*]] = arith.constant 0.000000e+00 : f32
// CHECK: %[[LOG:.*]] = math.log
// CHECK: return %[[ROOTS]], %[[ZERO]], %[[LOG]], %c-27_i8, %c0_i8
func.func @folds() -> (vector<2xf64>, f32, f32, i8, i8) {
  %squares = arith.constant dense<[4.0, 9.0]> : vector<2xf64>
  %zero = arith.constant 0.0 : f32
  %negative = arith.constant -2.0 : f32
  %base = arith.constant -3 : i8
  %three = arith.constant 3 : i8
  %0 = math.sqrt %squares : vector<2xf64>
  %1 = math.atan2 %zero, %zero : f32
  %2 = math.log %negative : f32
  %3 = math.ipowi %base, %three : i8
  %4 = math.ipowi %three, %base : i8
  return %0, %1, %2, %3, %4 : vector<2xf64>, f32, f32, i8, i8
}

// RUN: shale-opt %s --canonicalize | FileCheck %s

// CHECK-LABEL: @parts
// CHECK-NEXT: %[[NEGATED:.*]] = arith.negf %arg1
// CHECK-NEXT: return %[[NEGATED]], %arg2
func.func @parts(%a: f32, %b: f32, %z: complex<f32>) -> (f32, complex<f32>) {
  %0 = complex.create %a, %b : complex<f32>
  %1 = complex.neg %0 : complex<f32>
  %2 = complex.im %1 : complex<f32>
  %3 = complex.re %z : complex<f32>
  %4 = complex.im %z : complex<f32>
  %5 = complex.create %3, %4 : complex<f32>
  return %2, %5 : f32, complex<f32>
}

// CHECK-LABEL: @cancels_only_with_leave
// CHECK: %[[KEPT:.*]] = complex.sub
// CHECK: %[[LOG:.*]] = complex.log
// CHECK: return %[[KEPT]], %arg0, %[[LOG]]
func.func @cancels_only_with_leave(%a: complex<f32>, %b: complex<f32>) -> (complex<f32>, complex<f32>, complex<f32>) {
  %0 = complex.add %a, %b fastmath<reassoc> : complex<f32>
  %1 = complex.sub %0, %b : complex<f32>
  %2 = complex.sub %0, %b fastmath<reassoc> : complex<f32>
  %3 = complex.exp %a fastmath<fast> : complex<f32>
  %4 = complex.log %3 fastmath<fast> : complex<f32>
  return %1, %2, %4 : complex<f32>, complex<f32>, complex<f32>
}

// RUN: shale-opt %s --mlir-print-op-generic | shale-opt | FileCheck %s

func.func @all(%n: index, %w: i32, %c: i1, %x: f32, %t: tensor<?xf32>) {
  // CHECK: scf.for unsigned %arg5 = %arg1 to %arg1 step %arg1 iter_args(%arg6 = %arg3) -> (f32) : i32 {
  %a = scf.for unsigned %i = %w to %w step %w iter_args(%s = %x) -> f32 : i32 {
    scf.yield %s : f32
  }
  // CHECK: scf.execute_region -> f32 no_inline {
  %b = scf.execute_region -> f32 no_inline { scf.yield %x : f32 }
  // CHECK: scf.forall (%arg5) = (1) to (%arg0) step (2) shared_outs(%arg6 = %arg4) -> (tensor<?xf32>) {
  %d = scf.forall (%i) = (1) to (%n) step (2) shared_outs(%o = %t) -> tensor<?xf32> {
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %t into %o[0] [%n] [1] : tensor<?xf32> into tensor<?xf32>
    }
  }
  // CHECK: scf.forall (%arg5, %arg6) in (4, %arg0) {
  scf.forall (%i, %j) = (0, 0) to (4, %n) step (1, 1) {}
  // CHECK: scf.parallel (%arg5) = (%arg0) to (%arg0) step (%arg0) init (%arg3) -> f32 {
  // CHECK-NEXT: scf.reduce(%arg3 : f32) {
  %e = scf.parallel (%i) = (%n) to (%n) step (%n) init (%x) -> f32 {
    scf.reduce(%x : f32) {
    ^bb0(%l: f32, %r: f32):
      scf.reduce.return %l : f32
    }
  }
  // CHECK: scf.while (%arg5 = %arg3) : (f32) -> i32 {
  // CHECK-NEXT: scf.condition(%arg2) %arg1 : i32
  %f = scf.while (%s = %x) : (f32) -> i32 {
    scf.condition(%c) %w : i32
  } do {
  ^bb0(%k: i32):
    scf.yield %x : f32
  }
  // CHECK: scf.index_switch %arg0 -> f32
  // CHECK-NEXT: case -2 {
  %g = scf.index_switch %n -> f32 case -2 { scf.yield %x : f32 } default { scf.yield %a : f32 }
  // CHECK: scf.if %arg2 {
  // CHECK-NEXT: } else {
  scf.if %c {} else {}
  return
}

// RUN: shale-opt %s --lower-affine | FileCheck %s --implicit-check-not=affine.
// RUN: shale-opt %s --lower-affine --inline | FileCheck %s --check-prefix=VALUES

// CHECK-LABEL: @loops
// CHECK: arith.minsi
// CHECK: scf.for
// CHECK: scf.if
// CHECK: memref.store
// CHECK: scf.parallel
// CHECK: memref.load
// CHECK: scf.reduce
// CHECK: arith.mulf
func.func @loops(%m: memref<?xf32>, %n: index, %x: f32) -> f32 {
  affine.for %i = 0 to min affine_map<()[n] -> (n, 8)>()[%n] {
    affine.if affine_set<(i) : (i - 2 >= 0)>(%i) { affine.store %x, %m[%i - 2] : memref<?xf32> }
  }
  %r = affine.parallel (%i) = (0) to (symbol(%n)) reduce ("mulf") -> f32 {
    %e = affine.load %m[%i] : memref<?xf32>
    affine.yield %e : f32
  }
  return %r : f32
}

func.func private @divide(%n: index) -> (index, index, index, index) {
  %down = affine.apply affine_map<(i) -> (i floordiv 10)>(%n)
  %up = affine.apply affine_map<(i) -> (i ceildiv 10)>(%n)
  %d:2 = affine.delinearize_index %n into (10) : index, index
  %back = affine.linearize_index [%d#1, %d#1] by (100) : index
  return %down, %up, %d#1, %back : index, index, index, index
}

// VALUES: return %c-922337203685477581, %c-922337203685477580, %c2, %c202
func.func @least() -> (index, index, index, index) {
  %n = arith.constant -9223372036854775808 : index
  %r:4 = call @divide(%n) : (index) -> (index, index, index, index)
  return %r#0, %r#1, %r#2, %r#3 : index, index, index, index
}

// RUN: shale-opt %s --canonicalize --mlir-print-local-scope | FileCheck %s

// CHECK-LABEL: @composes
// CHECK-NEXT: affine.apply affine_map<()[s0] -> (s0 * 2 + 5)>()[%arg0]
func.func @composes(%n: index) -> index {
  %three = arith.constant 3 : index
  %a = affine.apply affine_map<(i) -> (i + 1)>(%n)
  %b = affine.apply affine_map<(i, j) -> (i * 2 + j)>(%a, %three)
  return %b : index
}

// CHECK-LABEL: @uses_loop_bounds
// CHECK: affine.for %[[I:.*]] = 0 to 64 step 8
// CHECK-NEXT: affine.for %[[J:.*]] = 0 to 8
// CHECK-NEXT: affine.store %arg1, %arg0[%[[I]] floordiv 8, %[[J]]]
func.func @uses_loop_bounds(%m: memref<8x8xf32>, %x: f32) {
  affine.for %i = 0 to 64 step 8 {
    affine.for %j = 0 to min affine_map<(i) -> (8, 64 - i + 1)>(%i) {
      affine.store %x, %m[(%i + %j) floordiv 8, (%i + %j) mod 8] : memref<8x8xf32>
    }
  }
  return
}

// CHECK-LABEL: @merges_minima
// CHECK-NEXT: affine.min affine_map<()[s0, s1] -> (16, s1, s0)>
// CHECK-NEXT: return
func.func @merges_minima(%a: index, %b: index) -> index {
  %x = affine.min affine_map<(i) -> (i, 16)>(%a)
  %y = affine.min affine_map<(i, j) -> (i, j, 16)>(%x, %b)
  return %y : index
}

// CHECK-LABEL: @round_trips
// CHECK-NEXT: return %arg0, %arg0
func.func @round_trips(%n: index) -> (index, index) {
  %d:2 = affine.delinearize_index %n into (4, 8) : index, index
  %a = affine.linearize_index [%d#0, %d#1] by (4, 8) : index
  %b = affine.apply affine_map<(i, j) -> (i * 8 + j)>(%d#0, %d#1)
  return %a, %b : index, index
}

// CHECK-LABEL: @yields_counter
// CHECK: affine.for
func.func @yields_counter(%n: index) -> index {
  %r = affine.for %i = 1 to 9 step 3 iter_args(%s = %n) -> index { affine.yield %i : index }
  return %r : index
}

// CHECK-LABEL: @overflow_is_not_folded
// CHECK: affine.apply
func.func @overflow_is_not_folded() -> index {
  %least = arith.constant -9223372036854775808 : index
  %r = affine.apply affine_map<(i) -> (i floordiv -1)>(%least)
  return %r : index
}

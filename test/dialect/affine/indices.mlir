// RUN: shale-opt %s --canonicalize --mlir-print-local-scope | FileCheck %s

// CHECK-LABEL: @constants
// CHECK-NEXT: %c1 = arith.constant 1 : index
// CHECK-NEXT: %c2 = arith.constant 2 : index
// CHECK-NEXT: %c3 = arith.constant 3 : index
// CHECK-NEXT: %c7 = arith.constant 7 : index
// CHECK-NEXT: return %c1, %c2, %c3, %c7
func.func @constants() -> (index, index, index, index) {
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %c23 = arith.constant 23 : index
  %0:3 = affine.delinearize_index %c23 into (2, 3, 4) : index, index, index
  %1 = affine.linearize_index [%c1, %c2] by (%c3, 5) : index
  return %0#0, %0#1, %0#2, %1 : index, index, index, index
}

// CHECK-LABEL: @unit_sizes
// CHECK-NEXT: %c0 = arith.constant 0 : index
// CHECK-NEXT: %0:2 = affine.delinearize_index %arg0 into (4, 8)
// CHECK-NEXT: %1 = affine.linearize_index disjoint [%arg0, %arg2] by (4, 8)
// CHECK-NEXT: return %0#0, %c0, %0#1, %1
func.func @unit_sizes(%i: index, %j: index, %k: index) -> (index, index, index, index) {
  %c0 = arith.constant 0 : index
  %0:3 = affine.delinearize_index %i into (4, 1, 8) : index, index, index
  %1 = affine.linearize_index disjoint [%c0, %i, %j, %k] by (2, 4, 1, 8) : index
  return %0#0, %0#1, %0#2, %1 : index, index, index, index
}

// CHECK-LABEL: @common_tail_cancels
// CHECK-NEXT: %0 = affine.linearize_index disjoint [%arg0, %arg1] by (2, 6)
// CHECK-NEXT: %1:2 = affine.delinearize_index %0 into (3, 4)
// CHECK-NEXT: return %1#0, %1#1, %arg2
func.func @common_tail_cancels(%i: index, %j: index, %k: index) -> (index, index, index) {
  %0 = affine.linearize_index disjoint [%i, %j, %k] by (2, 6, 5) : index
  %1:3 = affine.delinearize_index %0 into (3, 4, 5) : index, index, index
  return %1#0, %1#1, %1#2 : index, index, index
}

// CHECK-LABEL: @last_index_splits_alone
// CHECK-NEXT: %0:2 = affine.delinearize_index %arg1 into (4, 5)
// CHECK-NEXT: return %arg0, %0#0, %0#1
func.func @last_index_splits_alone(%i: index, %j: index) -> (index, index, index) {
  %0 = affine.linearize_index disjoint [%i, %j] by (3, 20) : index
  %1:3 = affine.delinearize_index %0 into (3, 4, 5) : index, index, index
  return %1#0, %1#1, %1#2 : index, index, index
}

// CHECK-LABEL: @run_cancels
// CHECK-NEXT: %0:2 = affine.delinearize_index %arg0 into (2, 12)
// CHECK-NEXT: %1 = affine.linearize_index [%arg1, %0#1] by (7, 12)
// CHECK-NEXT: return %1
func.func @run_cancels(%i: index, %j: index) -> index {
  %0:3 = affine.delinearize_index %i into (2, 3, 4) : index, index, index
  %1 = affine.linearize_index [%j, %0#1, %0#2] by (7, 3, 4) : index
  return %1 : index
}

// CHECK-LABEL: @sum_puts_parts_together
// CHECK-NEXT: %0 = affine.apply affine_map<()[s0] -> (s0 + 1)>()[%arg0]
// CHECK-NEXT: return %0
func.func @sum_puts_parts_together(%i: index) -> index {
  %0:2 = affine.delinearize_index %i into (3, 4) : index, index
  %1 = affine.apply affine_map<(a, b) -> (a * 4 + b + 1)>(%0#0, %0#1)
  return %1 : index
}

// CHECK-LABEL: @slack_bound
// CHECK-NEXT: affine.for %arg0 = 0 to 8 {
// CHECK-NEXT: affine.for %arg1 = 0 to affine_map<(d0) -> (d0 + 1)>(%arg0) {
// CHECK-NEXT: vector.print %arg1
// CHECK-NEXT: }
// CHECK-NEXT: }
// CHECK-NEXT: return
func.func @slack_bound() {
  affine.for %a = 0 to 8 {
    affine.for %b = 0 to min affine_map<(a) -> (a + 1, 20)>(%a) {
      vector.print %b : index
    }
  }
  return
}

// CHECK-LABEL: @known_and_empty_branches
// CHECK-NEXT: vector.print %arg1
// CHECK-NEXT: affine.if affine_set<()[s0]
// CHECK-NEXT: vector.print %arg0
// CHECK-NEXT: }
// CHECK-NEXT: return
func.func @known_and_empty_branches(%i: index, %j: index) {
  affine.if affine_set<() : (1 == 0)>() {
    vector.print %i : index
  } else {
    vector.print %j : index
  }
  %0 = affine.apply affine_map<(a) -> (a + 2)>(%i)
  affine.if affine_set<(a) : (a - 5 >= 0)>(%0) {
    vector.print %i : index
  } else {
  }
  return
}

// RUN: shale-opt %s --canonicalize --mlir-print-local-scope | FileCheck %s

// CHECK-LABEL: @outer_values_are_selected
// CHECK-NEXT: %0 = arith.select %arg2, %arg0, %arg1
// CHECK-NEXT: %1 = scf.if %arg2 -> (index) {
// CHECK-NEXT: %2 = arith.muli %arg0, %arg0
// CHECK-NEXT: scf.yield %2 : index
// CHECK-NEXT: } else {
// CHECK-NEXT: scf.yield %arg1 : index
// CHECK-NEXT: }
// CHECK-NEXT: return %0, %1
func.func @outer_values_are_selected(%i: index, %j: index, %p: i1) -> (index, index) {
  %0:2 = scf.if %p -> (index, index) {
    %square = arith.muli %i, %i : index
    scf.yield %i, %square : index, index
  } else {
    scf.yield %j, %j : index, index
  }
  return %0#0, %0#1 : index, index
}

// CHECK-LABEL: @condition_is_known_inside
// CHECK-NEXT: %false = arith.constant false
// CHECK-NEXT: scf.if %arg1 {
// CHECK-NEXT: vector.print %arg0
// CHECK-NEXT: } else {
// CHECK-NEXT: vector.print %false
// CHECK-NEXT: }
// CHECK-NEXT: return
func.func @condition_is_known_inside(%i: index, %p: i1) {
  %true = arith.constant true
  %not = arith.xori %p, %true : i1
  scf.if %not {
    vector.print %p : i1
  } else {
    vector.print %i : index
  }
  return
}

// CHECK-LABEL: @constant_case
// CHECK-NEXT: return %arg1
func.func @constant_case(%i: index, %j: index, %k: index) -> index {
  %c3 = arith.constant 3 : index
  %0 = scf.index_switch %c3 -> index
  case 2 {
    scf.yield %i : index
  }
  case 3 {
    scf.yield %j : index
  }
  default {
    scf.yield %k : index
  }
  return %0 : index
}

// CHECK-LABEL: @blocks_of_a_region_are_inlined
// CHECK-NEXT: cf.cond_br %arg2, ^bb1, ^bb2(%arg1 : index)
// CHECK-NEXT: ^bb1:
// CHECK-NEXT: vector.print %arg0
// CHECK-NEXT: cf.br ^bb2(%arg0 : index)
// CHECK-NEXT: ^bb2(%0: index):
// CHECK-NEXT: return %0
func.func @blocks_of_a_region_are_inlined(%i: index, %j: index, %p: i1) -> index {
  %0 = scf.execute_region -> index {
    cf.cond_br %p, ^first, ^second
  ^first:
    vector.print %i : index
    scf.yield %i : index
  ^second:
    scf.yield %j : index
  }
  return %0 : index
}

// CHECK-LABEL: @while_body_knows_its_test
// CHECK-NEXT: %false = arith.constant false
// CHECK-NEXT: %0 = scf.while (%arg3 = %arg0) : (index) -> index {
// CHECK-NEXT: %1 = arith.cmpi slt, %arg3, %arg1
// CHECK-NEXT: scf.condition(%1) %arg3 : index
// CHECK-NEXT: } do {
// CHECK-NEXT: ^bb0(%arg3: index):
// CHECK-NEXT: vector.print %false
// CHECK-NEXT: %1 = arith.addi %arg3, %arg2
// CHECK-NEXT: scf.yield %1 : index
// CHECK-NEXT: }
// CHECK-NEXT: return %0
func.func @while_body_knows_its_test(%i: index, %j: index, %k: index) -> index {
  %0 = scf.while (%a = %i) : (index) -> index {
    %below = arith.cmpi slt, %a, %j : index
    scf.condition(%below) %a : index
  } do {
  ^bb0(%b: index):
    %done = arith.cmpi sge, %b, %j : index
    vector.print %done : i1
    %next = arith.addi %b, %k : index
    scf.yield %next : index
  }
  return %0 : index
}

// CHECK-LABEL: @one_trip_reduces
// CHECK-NEXT: %c4 = arith.constant 4 : index
// CHECK-NEXT: %0 = arith.subi %arg0, %c4
// CHECK-NEXT: return %0
func.func @one_trip_reduces(%i: index) -> index {
  %c2 = arith.constant 2 : index
  %c4 = arith.constant 4 : index
  %c5 = arith.constant 5 : index
  %0 = scf.parallel (%a) = (%c4) to (%c5) step (%c2) init (%i) -> index {
    scf.reduce(%a : index) {
    ^bb0(%total: index, %part: index):
      %difference = arith.subi %total, %part : index
      scf.reduce.return %difference : index
    }
  }
  return %0 : index
}

// CHECK-LABEL: @forall_sheds_what_is_idle
// CHECK-NEXT: %c0 = arith.constant 0 : index
// CHECK-NEXT: scf.forall (%arg2) in (%arg1) {
// CHECK-NEXT: vector.print %c0
// CHECK-NEXT: vector.print %arg2
// CHECK-NEXT: } {test.kept}
// CHECK-NEXT: return %arg0
func.func @forall_sheds_what_is_idle(%x: tensor<4xf32>, %i: index) -> tensor<4xf32> {
  %c1 = arith.constant 1 : index
  %0 = scf.forall (%a, %b) in (%c1, %i) shared_outs(%out = %x) -> tensor<4xf32> {
    vector.print %a : index
    vector.print %b : index
  } {test.kept}
  return %0 : tensor<4xf32>
}

// CHECK-LABEL: @step_that_is_not_positive
// CHECK-NEXT: return %arg2
func.func @step_that_is_not_positive(%i: index, %j: index, %k: index) -> index {
  %c0 = arith.constant 0 : index
  %0 = scf.for %a = %i to %j step %c0 iter_args(%last = %k) -> index {
    scf.yield %a : index
  }
  return %0 : index
}

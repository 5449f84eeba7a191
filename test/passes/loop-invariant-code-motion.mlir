// RUN: shale-opt %s --loop-invariant-code-motion | FileCheck %s

// CHECK-LABEL: @may_not_run
// CHECK-NEXT: arith.muli
// CHECK-NEXT: scf.for
// CHECK-NEXT: arith.remsi
// CHECK-NEXT: affine.for
// CHECK-NEXT: vector.print
func.func @may_not_run(%m: index, %n: index, %x: i32, %y: i32) {
  scf.for %i = %m to %n step %n {
    affine.for %j = 0 to 4 {
      %a = arith.muli %x, %y : i32
      %b = arith.remsi %a, %y : i32
      vector.print %b : i32
    }
  }
  return
}

// CHECK-LABEL: @checked_first
// CHECK-NEXT: affine.for
// CHECK-NEXT: cf.assert
// CHECK-NEXT: tensor.extract
func.func @checked_first(%t: tensor<?xi32>, %at: index, %fits: i1) {
  affine.for %i = 0 to 4 {
    cf.assert %fits, "out of bounds"
    %e = tensor.extract %t[%at] : tensor<?xi32>
    vector.print %e : i32
  }
  return
}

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

// CHECK-LABEL: @only_a_slice_that_is_inside
// CHECK: memref.subview %arg0[0] [4]
// CHECK-NEXT: affine.for
// CHECK-NEXT: memref.subview %arg1[0] [4]
func.func @only_a_slice_that_is_inside(%known: memref<8xf32>, %unknown: memref<?xf32>, %n: index) {
  affine.for %i = 0 to %n {
    %a = memref.subview %known[0] [4] [1] : memref<8xf32> to memref<4xf32, strided<[1]>>
    %b = memref.subview %unknown[0] [4] [1] : memref<?xf32> to memref<4xf32, strided<[1]>>
    memref.copy %a, %b : memref<4xf32, strided<[1]>> to memref<4xf32, strided<[1]>>
  }
  return
}

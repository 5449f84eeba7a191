// RUN: shale-opt %s --cse --symbol-dce | FileCheck %s

// CHECK-LABEL: @differ_only_inside
// CHECK: return %generated, %generated_0, %generated_0, %generated :
func.func @differ_only_inside(%x: i32, %y: i32) -> (tensor<i32>, tensor<i32>, tensor<i32>, tensor<i32>) {
  %0 = tensor.generate { tensor.yield %x : i32 } : tensor<i32>
  %1 = tensor.generate { tensor.yield %y : i32 } : tensor<i32>
  %2 = tensor.generate { tensor.yield %y : i32 } : tensor<i32>
  %3 = tensor.generate { tensor.yield %x : i32 } : tensor<i32>
  return %0, %1, %2, %3 : tensor<i32>, tensor<i32>, tensor<i32>, tensor<i32>
}

// CHECK-LABEL: @commutes
// CHECK-NEXT: %0 = arith.addi
// CHECK-NEXT: %1 = arith.subi %arg0, %arg1
// CHECK-NEXT: %2 = arith.subi %arg1, %arg0
// CHECK-NEXT: return %0, %0, %1, %2
func.func @commutes(%a: i32, %b: i32) -> (i32, i32, i32, i32) {
  %0 = arith.addi %a, %b : i32
  %1 = arith.addi %b, %a : i32
  %2 = arith.subi %a, %b : i32
  %3 = arith.subi %b, %a : i32
  return %0, %1, %2, %3 : i32, i32, i32, i32
}

// CHECK-LABEL: @loads_merge_until_a_write
// CHECK: return %0, %0, %1
func.func @loads_merge_until_a_write(%m: memref<i32>, %other: memref<i32>) -> (i32, i32, i32) {
  %0 = memref.load %m[] : memref<i32>
  %1 = memref.load %m[] : memref<i32>
  func.call @called(%other) : (memref<i32>) -> ()
  %2 = memref.load %m[] : memref<i32>
  return %0, %1, %2 : i32, i32, i32
}

// CHECK: func.func private @called
func.func private @called(memref<i32>)

// CHECK-NOT: @calls_only_itself
func.func private @calls_only_itself() {
  call @calls_only_itself() : () -> ()
  return
}

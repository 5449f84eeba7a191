// RUN: not shale-opt %s --split-input-file 2>&1 | FileCheck %s

// CHECK: :[[@LINE+2]]:3: error: 'func.return' has (i32) as its operands, but the function's results are (f32)
func.func @wrong_result(%a: i32) -> f32 {
  return %a : i32
}

// -----
func.func @missing() {
  // CHECK: :[[@LINE+1]]:3: error: 'func.call' refers to @nowhere, but no function has that name
  call @nowhere() : () -> ()
  return
}

// -----
func.func private @twice()
// CHECK: :[[@LINE+2]]:1: error: 'func.func' defines @twice a second time
// CHECK: :[[@LINE-2]]:1: note: the first is here
func.func private @twice()

// -----
func.func @too_early() -> i32 {
  // CHECK: :[[@LINE+1]]:10: error: 'arith.addi' uses %later as operand 0 where it may not be defined yet
  %sum = arith.addi %later, %later : i32
  %later = arith.constant 1 : i32
  return %sum : i32
}

// -----
// CHECK: :[[@LINE+1]]:1: error: 'func.func' has no body, so cannot be public
func.func @declared()

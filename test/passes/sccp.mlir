// RUN: shale-opt %s --sccp | FileCheck %s

// CHECK-LABEL: @next
// CHECK: return %c6_i32
func.func private @next(%x: i32) -> i32 {
  %one = arith.constant 1 : i32
  %r = arith.addi %x, %one : i32
  return %r : i32
}

// CHECK-LABEL: @through_loop_branch_and_call
// CHECK: %[[R:.*]]:2 = scf.for
// CHECK: return %c6_i32, %[[R]]#1
func.func @through_loop_branch_and_call(%m: index, %n: index, %other: i32) -> (i32, i32) {
  %five = arith.constant 5 : i32
  %r:2 = scf.for %i = %m to %n step %n iter_args(%same = %five, %sum = %five) -> (i32, i32) {
    %still = arith.cmpi eq, %same, %five : i32
    %v = scf.if %still -> i32 { scf.yield %same : i32 } else { scf.yield %other : i32 }
    %more = arith.addi %sum, %same : i32
    vector.print %more : i32
    scf.yield %v, %more : i32, i32
  }
  %six = call @next(%r#0) : (i32) -> i32
  return %six, %r#1 : i32, i32
}

// CHECK-LABEL: @address_taken
// CHECK: return %arg0
func.func private @address_taken(%x: i32) -> i32 { return %x : i32 }

func.func @takes_address() -> (i32, (i32) -> i32) {
  %one = arith.constant 1 : i32
  %r = call @address_taken(%one) : (i32) -> i32
  %f = constant @address_taken : (i32) -> i32
  return %r, %f : i32, (i32) -> i32
}

// Which functions --inline removes, and which --sccp takes to have unknown callers.
// RUN: shale-opt %s --allow-unregistered-dialect --split-input-file --inline | FileCheck %s --check-prefix=INLINE
// RUN: shale-opt %s --allow-unregistered-dialect --split-input-file --sccp | FileCheck %s --check-prefix=SCCP

// The unused function goes, but its call keeps the callee.
// INLINE-NOT: @unused
// INLINE: private @square
// INLINE-NOT: @unused
// INLINE: @nine
// INLINE-NEXT: arith.constant 9
// SCCP-LABEL: private @square
// SCCP: return %c9_i32
func.func private @square(%x: i32) -> i32 {
  %0 = arith.muli %x, %x : i32
  return %0 : i32
}
func.func private @unused(%x: i32) -> i32 {
  %0 = call @square(%x) : (i32) -> i32
  return %0 : i32
}
func.func @nine() -> i32 {
  %three = arith.constant 3 : i32
  %0 = call @square(%three) : (i32) -> i32
  return %0 : i32
}

// -----

// An unregistered op with a region may be a symbol table, so anything may call the function.
// SCCP-LABEL: private @double
// SCCP-NEXT: arith.addi %arg0, %arg0
func.func private @double(%x: i32) -> i32 {
  %0 = arith.addi %x, %x : i32
  return %0 : i32
}
func.func @six() -> i32 {
  "other.scope"() ({}) : () -> ()
  %three = arith.constant 3 : i32
  %0 = call @double(%three) : (i32) -> i32
  return %0 : i32
}

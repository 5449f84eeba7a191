// With bare pointers, a memref is passed and returned as the address of its elements.
// RUN: shale-opt %s --convert-func-to-llvm=use-bare-ptr-memref-call-conv --convert-to-llvm > %t
// RUN: FileCheck %s < %t
// RUN: shale run %t | FileCheck %s --check-prefix=RESULT
// RUN: shale-opt %s --finalize-memref-to-llvm=use-generic-functions | FileCheck %s --check-prefix=GENERIC
// RUN: echo 'func.func private @f(memref<?xf32>)' \
// RUN:   | not shale-opt --convert-func-to-llvm=use-bare-ptr-memref-call-conv 2>&1 | FileCheck %s --check-prefix=DYNAMIC
// DYNAMIC: error: 'func.func' cannot pass memref<?xf32> as a bare pointer

// CHECK: llvm.func @duplicate(%arg0: !llvm.ptr, %arg1: i32) -> !llvm.struct<(ptr, i32)>
func.func @duplicate(%m: memref<2x3xi32>, %x: i32) -> (memref<2x3xi32>, i32) {
  // GENERIC: llvm.call @_mlir_memref_to_llvm_aligned_alloc
  %copy = memref.alloc() {alignment = 256} : memref<2x3xi32>
  memref.copy %m, %copy : memref<2x3xi32> to memref<2x3xi32>
  return %copy, %x : memref<2x3xi32>, i32
}

func.func @main() {
  %c1 = arith.constant 1 : index
  %seven = arith.constant 7 : i32
  %m = memref.alloca() : memref<2x3xi32>
  memref.store %seven, %m[%c1, %c1] : memref<2x3xi32>
  %copy, %x = call @duplicate(%m, %seven) : (memref<2x3xi32>, i32) -> (memref<2x3xi32>, i32)
  %y = memref.load %copy[%c1, %c1] : memref<2x3xi32>
  %product = arith.muli %x, %y : i32
  // RESULT: 49
  vector.print %product : i32
  // GENERIC: llvm.call @_mlir_memref_to_llvm_free
  memref.dealloc %copy : memref<2x3xi32>
  return
}

// RUN: shale-opt %s --buffer-deallocation-pipeline | FileCheck %s --implicit-check-not=memref.realloc
// RUN: shale check %s --buffer-deallocation-pipeline

// CHECK-LABEL: @grows
// CHECK: scf.for
// CHECK: memref.dealloc
// CHECK-NEXT: }
// CHECK-NEXT: scf.yield
// CHECK: memref.load
// CHECK: memref.dealloc
func.func @grows(%x: f32) -> f32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c5 = arith.constant 5 : index
  %first = memref.alloc(%c1) : memref<?xf32>
  memref.store %x, %first[%c0] : memref<?xf32>
  %last = scf.for %n = %c1 to %c5 step %c1 iter_args(%buffer = %first) -> memref<?xf32> {
    %longer = memref.realloc %buffer(%n) : memref<?xf32> to memref<?xf32>
    scf.yield %longer : memref<?xf32>
  }
  %y = memref.load %last[%c0] : memref<?xf32>
  return %y : f32
}

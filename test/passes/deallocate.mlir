// RUN: shale-opt %s --buffer-deallocation-pipeline | FileCheck %s --implicit-check-not=memref.dealloc
// RUN: shale check %s --buffer-deallocation-pipeline

// CHECK-LABEL: @after_the_last_use_of_any_view
// CHECK: memref.load
// CHECK-NEXT: memref.dealloc %alloc
// CHECK-NEXT: arith.addf
func.func @after_the_last_use_of_any_view(%x: f32) -> f32 {
  %buffer = memref.alloc() : memref<1xf32>
  linalg.fill ins(%x : f32) outs(%buffer : memref<1xf32>)
  %view = memref.collapse_shape %buffer [] : memref<1xf32> into memref<f32>
  %y = memref.load %view[] : memref<f32>
  %z = arith.addf %y, %y : f32
  return %z : f32
}

// Each iteration frees the last one's buffer, and the argument is copied if it is what comes out.
// CHECK-LABEL: @carried_by_a_loop
// CHECK: scf.for {{.*}} iter_args(%[[OLD:.*]] = %arg0, %[[OWNED:.*]] = %false)
// CHECK: scf.if %[[OWNED]]
// CHECK-NEXT: memref.dealloc %[[OLD]]
// CHECK: scf.yield %alloc, %true
// CHECK: } else {
// CHECK-NEXT: bufferization.clone
func.func @carried_by_a_loop(%start: memref<2xf32>, %n: index) -> memref<2xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %last = scf.for %i = %c0 to %n step %c1 iter_args(%old = %start) -> memref<2xf32> {
    %new = memref.alloc() : memref<2xf32>
    memref.copy %old, %new : memref<2xf32> to memref<2xf32>
    scf.yield %new : memref<2xf32>
  }
  return %last : memref<2xf32>
}

// CHECK-LABEL: @freed_by_hand
// CHECK: memref.dealloc
func.func @freed_by_hand(%x: f32) -> f32 {
  %buffer = memref.alloc() : memref<f32>
  memref.store %x, %buffer[] : memref<f32>
  %y = memref.load %buffer[] : memref<f32>
  memref.dealloc %buffer : memref<f32>
  return %y : f32
}

// CHECK-LABEL: @frees_a_view
// CHECK: memref.dealloc
func.func private @frees_a_view(%buffer: memref<?xf32>) {
  %view = memref.cast %buffer : memref<?xf32> to memref<2xf32>
  memref.dealloc %view : memref<2xf32>
  return
}

// CHECK-LABEL: @passes_on
func.func private @passes_on(%kept: memref<f32>, %buffer: memref<?xf32>) {
  call @frees_a_view(%buffer) : (memref<?xf32>) -> ()
  return
}

// CHECK-LABEL: @freed_by_a_callee
// CHECK: memref.dealloc %{{.*}} : memref<f32>
func.func @freed_by_a_callee() {
  %two = arith.constant 2 : index
  %kept = memref.alloc() : memref<f32>
  %buffer = memref.alloc(%two) : memref<?xf32>
  call @passes_on(%kept, %buffer) : (memref<f32>, memref<?xf32>) -> ()
  return
}

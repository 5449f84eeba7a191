// RUN: shale-opt %s --buffer-results-to-out-params=hoist-static-allocs | FileCheck %s
// RUN: shale check %s --buffer-results-to-out-params

// CHECK: func.func private @make(%arg0: f32, %arg1: memref<f32>) -> f32 {
// CHECK-NEXT: memref.store %arg0, %arg1[]
func.func private @make(%x: f32) -> (memref<f32>, f32) {
  %buffer = memref.alloc() : memref<f32>
  memref.store %x, %buffer[] : memref<f32>
  return %buffer, %x : memref<f32>, f32
}

// CHECK: %alloc = memref.alloc()
// CHECK-NEXT: call @make(%arg0, %alloc)
func.func @use(%x: f32) -> f32 {
  %buffer, %same = call @make(%x) : (f32) -> (memref<f32>, f32)
  %y = memref.load %buffer[] : memref<f32>
  return %y : f32
}

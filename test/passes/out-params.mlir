// RUN: shale-opt %s --buffer-results-to-out-params="hoist-static-allocs hoist-dynamic-allocs" | FileCheck %s
// RUN: shale check %s --buffer-results-to-out-params=hoist-dynamic-allocs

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

// CHECK: @twice(%arg0: f32, %arg1: index, %arg2: memref<?xf32>, %arg3: memref<?xf32>) {
// CHECK-NEXT: linalg.fill
// CHECK-NEXT: memref.copy %arg2, %arg3
func.func private @twice(%x: f32, %n: index) -> (memref<?xf32>, memref<?xf32>) {
  %buffer = memref.alloc(%n) : memref<?xf32>
  linalg.fill ins(%x : f32) outs(%buffer : memref<?xf32>)
  return %buffer, %buffer : memref<?xf32>, memref<?xf32>
}

// CHECK-LABEL: @dynamic
// CHECK-COUNT-2: memref.alloc(%c3)
func.func @dynamic(%x: f32) -> f32 {
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %r:2 = call @twice(%x, %c3) : (f32, index) -> (memref<?xf32>, memref<?xf32>)
  %y = memref.load %r#1[%c2] : memref<?xf32>
  return %y : f32
}

// CHECK: @address_taken(%arg0: memref<f32>) -> memref<f32>
func.func private @address_taken(%buffer: memref<f32>) -> memref<f32> { return %buffer : memref<f32> }

func.func @takes_address(%buffer: memref<f32>) {
  %f = constant @address_taken : (memref<f32>) -> memref<f32>
  %same = call_indirect %f(%buffer) : (memref<f32>) -> memref<f32>
  return
}

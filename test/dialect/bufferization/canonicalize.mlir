// RUN: shale-opt %s --canonicalize --mlir-print-local-scope | FileCheck %s

// CHECK-LABEL: @round_trips(
// CHECK-NEXT: %c0 = arith.constant 0
// CHECK-NEXT: %cast = memref.cast %arg1 : {{.*}} memref<?xf32, strided<[?], offset: ?>>
// CHECK-NEXT: %dim = memref.dim %arg2, %c0
// CHECK-NEXT: %alloc = memref.alloc(%dim) : memref<?xf32>
// CHECK-NEXT: memref.copy %arg2, %alloc : {{.*}} memref<?xf32>
// CHECK-NEXT: %dim_0 = memref.dim %arg1, %c0
// CHECK-NEXT: %alloc_1 = memref.alloc(%dim_0) : memref<?xf32, 1>
// CHECK-NEXT: memref.copy %arg1, %alloc_1 : {{.*}} memref<?xf32, 1>
// CHECK-NEXT: return %arg0, %arg1, %cast, %alloc, %alloc_1 : tensor<?xf32>, memref<?xf32>, memref<?xf32, strided<[?], offset: ?>>, memref<?xf32>, memref<?xf32, 1>
func.func @round_trips(%t: tensor<?xf32>, %m: memref<?xf32>, %s: memref<?xf32, strided<[?], offset: ?>>) -> (tensor<?xf32>, memref<?xf32>, memref<?xf32, strided<[?], offset: ?>>, memref<?xf32>, memref<?xf32, 1>) {
  %0 = bufferization.to_buffer %t : tensor<?xf32> to memref<?xf32>
  %1 = bufferization.to_tensor %0 : memref<?xf32> to tensor<?xf32>
  %2 = bufferization.to_tensor %m : memref<?xf32> to tensor<?xf32>
  %3 = bufferization.to_buffer %2 : tensor<?xf32> to memref<?xf32>
  %4 = bufferization.to_buffer %2 : tensor<?xf32> to memref<?xf32, strided<[?], offset: ?>>
  %5 = bufferization.to_tensor %s : memref<?xf32, strided<[?], offset: ?>> to tensor<?xf32>
  %6 = bufferization.to_buffer %5 : tensor<?xf32> to memref<?xf32>
  %7 = bufferization.to_buffer %2 : tensor<?xf32> to memref<?xf32, 1>
  return %1, %3, %4, %6, %7 : tensor<?xf32>, memref<?xf32>, memref<?xf32, strided<[?], offset: ?>>, memref<?xf32>, memref<?xf32, 1>
}

// CHECK-LABEL: @through_conversions(
// CHECK-NEXT: %dim = tensor.dim %arg0, %arg3
// CHECK-NEXT: %extracted = tensor.extract %arg0[%arg3]
// CHECK-NEXT: %dim_0 = memref.dim %arg2, %arg3
// CHECK-NEXT: %0 = bufferization.to_buffer %arg1 read_only
// CHECK-NEXT: %cast = memref.cast %0 : {{.*}} memref<?xf32, 1>
// CHECK-NEXT: %1 = bufferization.to_buffer %arg1
// CHECK-NEXT: %cast_1 = memref.cast %1 : {{.*}} memref<?xf32, strided<[?], offset: ?>>
// CHECK-NEXT: %2 = bufferization.materialize_in_destination %arg0 in %arg1
// CHECK-NEXT: %cast_2 = tensor.cast %2 : {{.*}} tensor<?xf32>
// CHECK-NEXT: return %dim, %extracted, %dim_0, %cast, %cast_1, %cast_2 : index, f32, index, memref<?xf32, 1>, memref<?xf32, strided<[?], offset: ?>>, tensor<?xf32>
func.func @through_conversions(%t: tensor<?xf32>, %u: tensor<4xf32>, %m: memref<?xf32>, %i: index) -> (index, f32, index, memref<?xf32, 1>, memref<?xf32, strided<[?], offset: ?>>, tensor<?xf32>) {
  %0 = bufferization.to_buffer %t : tensor<?xf32> to memref<?xf32>
  %a = memref.dim %0, %i : memref<?xf32>
  %b = memref.load %0[%i] : memref<?xf32>
  %1 = bufferization.to_tensor %m : memref<?xf32> to tensor<?xf32>
  %c = tensor.dim %1, %i : tensor<?xf32>
  %2 = tensor.cast %u : tensor<4xf32> to tensor<?xf32>
  %3 = bufferization.to_buffer %2 read_only : tensor<?xf32> to memref<?xf32, 1>
  %4 = bufferization.to_buffer %2 : tensor<?xf32> to memref<?xf32, strided<[?], offset: ?>>
  %5 = bufferization.materialize_in_destination %t in %2 : (tensor<?xf32>, tensor<?xf32>) -> tensor<?xf32>
  return %a, %b, %c, %3, %4, %5 : index, f32, index, memref<?xf32, 1>, memref<?xf32, strided<[?], offset: ?>>, tensor<?xf32>
}

// CHECK-LABEL: @new_tensors(
// CHECK-NEXT: %c0 = arith.constant 0
// CHECK-NEXT: %0 = bufferization.alloc_tensor(%arg1) : tensor<?x3xf32>
// CHECK-NEXT: %cast = tensor.cast %0 : {{.*}} tensor<?x?xf32>
// CHECK-NEXT: %1 = bufferization.alloc_tensor() copy(%arg0) : tensor<?xf32>
// CHECK-NEXT: %dim = tensor.dim %arg0, %c0
// CHECK-NEXT: return %cast, %arg1, %dim : tensor<?x?xf32>, index, index
func.func @new_tensors(%t: tensor<?xf32>, %n: index) -> (tensor<?x?xf32>, index, index) {
  %c0 = arith.constant 0 : index
  %c3 = arith.constant 3 : index
  %0 = bufferization.alloc_tensor(%n, %c3) : tensor<?x?xf32>
  %a = tensor.dim %0, %c0 : tensor<?x?xf32>
  %1 = bufferization.alloc_tensor() copy(%t) : tensor<?xf32>
  %b = tensor.dim %1, %c0 : tensor<?xf32>
  return %0, %a, %b : tensor<?x?xf32>, index, index
}

// CHECK-LABEL: @clones(
// CHECK-NEXT: %0 = memref.load %arg0[%arg2]
// CHECK-NEXT: return %0, %arg1
func.func @clones(%m: memref<4xf32>, %n: memref<4xf32>, %i: index) -> (f32, memref<4xf32>) {
  %unused = bufferization.clone %m : memref<4xf32> to memref<4xf32>
  %0 = bufferization.clone %m : memref<4xf32> to memref<?xf32>
  %a = memref.load %0[%i] : memref<?xf32>
  memref.dealloc %0 : memref<?xf32>
  %1 = bufferization.clone %n : memref<4xf32> to memref<4xf32>
  memref.dealloc %n : memref<4xf32>
  return %a, %1 : f32, memref<4xf32>
}

// CHECK-LABEL: @deallocs(
// CHECK-NEXT: %false = arith.constant false
// CHECK-NEXT: %0 = arith.ori %arg2, %arg3
// CHECK-NEXT: %1 = bufferization.dealloc (%arg0 : memref<4xf32>) if (%0) retain (%arg1 : memref<4xf32>)
// CHECK-NEXT: return %1, %1, %false
func.func @deallocs(%m: memref<4xf32>, %n: memref<4xf32>, %p: i1, %q: i1) -> (i1, i1, i1) {
  %false = arith.constant false
  %0:2 = bufferization.dealloc (%m, %m, %n : memref<4xf32>, memref<4xf32>, memref<4xf32>) if (%p, %q, %false) retain (%n, %n : memref<4xf32>, memref<4xf32>)
  %a = memref.alloc() : memref<4xf32>
  %parts:4 = memref.extract_strided_metadata %a : memref<4xf32> -> memref<f32>, index, index, index
  %1 = bufferization.dealloc (%parts#0 : memref<f32>) if (%p) retain (%m : memref<4xf32>)
  return %0#0, %0#1, %1 : i1, i1, i1
}

// CHECK-LABEL: @load_after_store(
// CHECK: memref.store
// CHECK-NEXT: memref.load
func.func @load_after_store(%t: tensor<f32>, %x: f32) -> f32 {
  %0 = bufferization.to_buffer %t : tensor<f32> to memref<f32>
  memref.store %x, %0[] : memref<f32>
  %1 = memref.load %0[] : memref<f32>
  return %1 : f32
}

// CHECK-LABEL: @load_beside_other_readers(
// CHECK: tensor.extract %arg0
func.func @load_beside_other_readers(%t: tensor<4xf32>, %m: memref<2xf32>, %i: index) -> f32 {
  %0 = bufferization.to_buffer %t : tensor<4xf32> to memref<4xf32>
  %1 = memref.subview %0[0] [2] [1] : memref<4xf32> to memref<2xf32, strided<[1]>>
  linalg.copy ins(%1 : memref<2xf32, strided<[1]>>) outs(%m : memref<2xf32>)
  %2 = memref.load %0[%i] : memref<4xf32>
  return %2 : f32
}

// CHECK-LABEL: @stores_through_aliases(
// CHECK: bufferization.clone
// CHECK: memref.load
func.func @stores_through_aliases(%t: tensor<f32>, %m: memref<f32>, %n: memref<f32>, %x: f32, %c: i1) -> f32 {
  %copy = bufferization.clone %m : memref<f32> to memref<f32>
  %either = arith.select %c, %copy, %n : memref<f32>
  memref.store %x, %either[] : memref<f32>
  memref.dealloc %copy : memref<f32>
  %0 = bufferization.to_buffer %t : tensor<f32> to memref<f32>
  %1 = scf.if %c -> memref<f32> {
    scf.yield %0 : memref<f32>
  } else {
    %fresh = memref.alloc() : memref<f32>
    scf.yield %fresh : memref<f32>
  }
  memref.store %x, %1[] : memref<f32>
  %2 = memref.load %0[] : memref<f32>
  return %2 : f32
}

// RUN: shale-opt %s --expand-realloc --memref-expand --mlir-print-local-scope | FileCheck %s

// CHECK-LABEL: @grow(
// CHECK-NEXT: %c0 = arith.constant 0
// CHECK-NEXT: %dim = memref.dim %arg0, %c0
// CHECK-NEXT: %0 = arith.cmpi ult, %dim, %arg1
// CHECK-NEXT: %1 = scf.if %0 -> (memref<?xf32>) {
// CHECK-NEXT: %alloc = memref.alloc(%arg1) {alignment = 8 : i64} : memref<?xf32>
// CHECK-NEXT: %subview = memref.subview %alloc[0] [%dim] [1] : {{.*}} memref<?xf32, strided<[1]>>
// CHECK-NEXT: memref.copy %arg0, %subview : {{.*}} memref<?xf32, strided<[1]>>
// CHECK-NEXT: memref.dealloc %arg0 : memref<?xf32>
// CHECK-NEXT: scf.yield %alloc : memref<?xf32>
// CHECK-NEXT: } else {
// CHECK-NEXT: %reinterpret_cast = memref.reinterpret_cast %arg0 to offset: [0], sizes: [%arg1], strides: [1] : {{.*}} memref<?xf32>
// CHECK-NEXT: scf.yield %reinterpret_cast : memref<?xf32>
// CHECK-NEXT: }
// CHECK-NEXT: return %1
func.func @grow(%m: memref<?xf32>, %n: index) -> memref<?xf32> {
  %0 = memref.realloc %m(%n) {alignment = 8} : memref<?xf32> to memref<?xf32>
  return %0 : memref<?xf32>
}

// CHECK-LABEL: @shrink(
// CHECK-NEXT: %c8 = arith.constant 8
// CHECK-NEXT: %c2 = arith.constant 2
// CHECK-NEXT: %0 = arith.cmpi ult, %c8, %c2
// CHECK-NEXT: %1 = scf.if %0 -> (memref<2xf32>) {
// CHECK-NEXT: %alloc = memref.alloc() : memref<2xf32>
// CHECK-NEXT: %cast = memref.cast %alloc : {{.*}} memref<?xf32>
// CHECK-NEXT: %subview = memref.subview %cast[0] [8] [1] : {{.*}} memref<8xf32, strided<[1]>>
// CHECK-NEXT: memref.copy %arg0, %subview : {{.*}} memref<8xf32, strided<[1]>>
// CHECK-NEXT: memref.dealloc %arg0 : memref<8xf32>
// CHECK-NEXT: scf.yield %alloc : memref<2xf32>
// CHECK-NEXT: } else {
// CHECK-NEXT: %reinterpret_cast = memref.reinterpret_cast %arg0 to offset: [0], sizes: [2], strides: [1] : {{.*}} memref<2xf32>
// CHECK-NEXT: scf.yield %reinterpret_cast : memref<2xf32>
// CHECK-NEXT: }
// CHECK-NEXT: return %1
func.func @shrink(%m: memref<8xf32>) -> memref<2xf32> {
  %0 = memref.realloc %m : memref<8xf32> to memref<2xf32>
  return %0 : memref<2xf32>
}

// CHECK-LABEL: @reshape(
// CHECK-NEXT: %c2 = arith.constant 2
// CHECK-NEXT: %0 = memref.load %arg1[%c2]
// CHECK-NEXT: %1 = arith.index_cast %0 : {{.*}} index
// CHECK-NEXT: %c1 = arith.constant 1
// CHECK-NEXT: %2 = arith.muli %c1, %1
// CHECK-NEXT: %c2_0 = arith.constant 2
// CHECK-NEXT: %3 = arith.muli %2, %c2_0
// CHECK-NEXT: %c0 = arith.constant 0
// CHECK-NEXT: %4 = memref.load %arg1[%c0]
// CHECK-NEXT: %5 = arith.index_cast %4 : {{.*}} index
// CHECK-NEXT: %reinterpret_cast = memref.reinterpret_cast %arg0 to offset: [0], sizes: [%5, 2, %1], strides: [%3, %2, 1] : {{.*}} memref<?x2x?xf32>
// CHECK-NEXT: return %reinterpret_cast : memref<?x2x?xf32>
func.func @reshape(%m: memref<*xf32>, %s: memref<3xi32>) -> memref<?x2x?xf32> {
  %0 = memref.reshape %m(%s) : (memref<*xf32>, memref<3xi32>) -> memref<?x2x?xf32>
  return %0 : memref<?x2x?xf32>
}

// CHECK-LABEL: @reshape_to_another_space(
// CHECK: memref.reinterpret_cast {{.*}} to memref<2x2xf32>
// CHECK-NEXT: memref.memory_space_cast {{.*}} to memref<2x2xf32, 1>
func.func @reshape_to_another_space(%m: memref<4xf32>, %s: memref<2xindex>) -> memref<2x2xf32, 1> {
  %0 = memref.reshape %m(%s) : (memref<4xf32>, memref<2xindex>) -> memref<2x2xf32, 1>
  return %0 : memref<2x2xf32, 1>
}

// RUN: shale-opt %s --canonicalize --mlir-print-local-scope | FileCheck %s

// CHECK-LABEL: @allocations(
// CHECK-NEXT: %alloc = memref.alloc(%arg0) {alignment = 64 : i64} : memref<3x?xf32>
// CHECK-NEXT: %cast = memref.cast %alloc : {{.*}} memref<?x?xf32>
// CHECK-NEXT: return %cast : memref<?x?xf32>
func.func @allocations(%n: index, %x: f32) -> memref<?x?xf32> {
  %c3 = arith.constant 3 : index
  %0 = memref.alloc(%c3, %n) {alignment = 64} : memref<?x?xf32>
  %1 = memref.alloca(%n) : memref<?xf32>
  memref.store %x, %1[%n] : memref<?xf32>
  %2 = memref.alloc() : memref<4xf32>
  %3 = memref.realloc %2 : memref<4xf32> to memref<8xf32>
  memref.dealloc %3 : memref<8xf32>
  return %0 : memref<?x?xf32>
}

// CHECK-LABEL: @scopes(
// CHECK-NEXT: %c1 = arith.constant 1
// CHECK-NEXT: %c0 = arith.constant 0
// CHECK-NEXT: %0 = memref.load %arg0[]
// CHECK-NEXT: memref.store %0, %arg0[]
// CHECK-NEXT: memref.alloca_scope  {
// CHECK-NEXT: %alloca = memref.alloca() : memref<f32>
// CHECK-NEXT: memref.copy %alloca, %arg0 : {{.*}} memref<f32>
// CHECK-NEXT: }
// CHECK-NEXT: scf.for %arg2 = %c0 to %arg1 step %c1 {
// CHECK-NEXT: %alloca = memref.alloca() : memref<f32>
// CHECK-NEXT: memref.copy %alloca, %arg0 : {{.*}} memref<f32>
// CHECK-NEXT: }
// CHECK-NEXT: return
func.func @scopes(%m: memref<f32>, %n: index) {
  memref.alloca_scope {
    %v = memref.load %m[] : memref<f32>
    memref.store %v, %m[] : memref<f32>
  }
  memref.alloca_scope {
    %a = memref.alloca() : memref<f32>
    memref.copy %a, %m : memref<f32> to memref<f32>
  }
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.for %i = %c0 to %n step %c1 {
    memref.alloca_scope {
      %a = memref.alloca() : memref<f32>
      memref.copy %a, %m : memref<f32> to memref<f32>
    }
  }
  return
}

// CHECK-LABEL: @users_of_casts(
// CHECK-NEXT: %cast = memref.cast %arg0 : {{.*}} memref<?xf32>
// CHECK-NEXT: %0 = memref.load %arg0[%arg2]
// CHECK-NEXT: memref.store %arg3, %arg0[%arg2]
// CHECK-NEXT: memref.prefetch %arg0[%arg2], read, locality<1>, data
// CHECK-NEXT: %1 = memref.atomic_rmw addf %arg3, %arg0[%arg2]
// CHECK-NEXT: %assume_align = memref.assume_alignment %arg0, 16
// CHECK-NEXT: %intptr = memref.extract_aligned_pointer_as_index %cast : {{.*}} index
// CHECK-NEXT: memref.dealloc %arg0 : memref<4xf32>
// CHECK-NEXT: return %0, %arg0, %arg0, %assume_align, %intptr
func.func @users_of_casts(%m: memref<4xf32>, %z: memref<0xf32>, %i: index, %x: f32) -> (f32, memref<4xf32>, memref<4xf32>, memref<4xf32>, index) {
  %0 = memref.cast %m : memref<4xf32> to memref<?xf32>
  %1 = memref.load %0[%i] : memref<?xf32>
  memref.store %x, %0[%i] : memref<?xf32>
  memref.prefetch %0[%i], read, locality<1>, data : memref<?xf32>
  %2 = memref.atomic_rmw addf %x, %0[%i] : (f32, memref<?xf32>) -> f32
  memref.copy %0, %m : memref<?xf32> to memref<4xf32>
  %3 = memref.cast %z : memref<0xf32> to memref<?xf32>
  %4 = memref.alloc(%i) : memref<?xf32>
  memref.copy %3, %4 : memref<?xf32> to memref<?xf32>
  %5 = memref.cast %0 : memref<?xf32> to memref<*xf32>
  %6 = memref.cast %5 : memref<*xf32> to memref<4xf32>
  %7 = memref.memory_space_cast %m : memref<4xf32> to memref<4xf32, 1>
  %8 = memref.memory_space_cast %7 : memref<4xf32, 1> to memref<4xf32>
  %9 = memref.assume_alignment %m, 16 : memref<4xf32>
  %10 = memref.assume_alignment %9, 16 : memref<4xf32>
  %11 = memref.extract_aligned_pointer_as_index %0 : memref<?xf32> -> index
  memref.dealloc %5 : memref<*xf32>
  return %1, %6, %8, %10, %11 : f32, memref<4xf32>, memref<4xf32>, memref<4xf32>, index
}

// CHECK-LABEL: @dims(
// CHECK-NEXT: %c2 = arith.constant 2
// CHECK-NEXT: %c1 = arith.constant 1
// CHECK-NEXT: %c0 = arith.constant 0
// CHECK-NEXT: %0 = memref.load %arg2[%c1]
// CHECK-NEXT: %1 = arith.index_cast %0 : {{.*}} index
// CHECK-NEXT: %reinterpret_cast = memref.reinterpret_cast %arg0 to offset: [0], sizes: [%arg4], strides: [1] : {{.*}} memref<?xf32>
// CHECK-NEXT: %dim = memref.dim %reinterpret_cast, %c0 : memref<?xf32>
// CHECK-NEXT: %expand_shape = memref.expand_shape %reinterpret_cast {{\[\[}}0, 1]] output_shape [%arg3, 2] : {{.*}} memref<?x2xf32>
// CHECK-NEXT: %dim_0 = memref.dim %expand_shape, %c0 : memref<?x2xf32>
// CHECK-NEXT: return %arg4, %arg3, %arg4, %1, %dim, %c2, %dim_0
func.func @dims(%m: memref<?x?xf32>, %b: memref<?xi8>, %s: memref<2xi32>, %n: index, %k: index) -> (index, index, index, index, index, index, index) {
  %c1 = arith.constant 1 : index
  %c0 = arith.constant 0 : index
  %0 = memref.alloc(%n, %k) : memref<?x?xf32>
  %a = memref.dim %0, %c1 : memref<?x?xf32>
  %1 = memref.subview %m[0, 0] [1, %n] [1, 1] : memref<?x?xf32> to memref<?xf32, strided<[1]>>
  %c = memref.dim %1, %c0 : memref<?xf32, strided<[1]>>
  %2 = memref.view %b[%n][%k] : memref<?xi8> to memref<2x?xf32>
  %d = memref.dim %2, %c1 : memref<2x?xf32>
  %3 = memref.reshape %m(%s) : (memref<?x?xf32>, memref<2xi32>) -> memref<?x?xf32>
  %e = memref.dim %3, %c1 : memref<?x?xf32>
  %4 = memref.reinterpret_cast %m to offset: [0], sizes: [%k], strides: [1] : memref<?x?xf32> to memref<?xf32>
  %f = memref.dim %4, %c0 : memref<?xf32>
  %g = memref.rank %m : memref<?x?xf32>
  %5 = memref.expand_shape %4 [[0, 1]] output_shape [%n, 2] : memref<?xf32> into memref<?x2xf32>
  %h = memref.dim %5, %c0 : memref<?x2xf32>
  return %a, %c, %d, %e, %f, %g, %h : index, index, index, index, index, index, index
}

// CHECK-LABEL: @subviews(
// CHECK-NEXT: %subview = memref.subview %arg0[1, 2] [1, 2] [1, 2] : {{.*}} memref<2xf32, strided<[2], offset: 10>>
// CHECK-NEXT: %cast = memref.cast %subview : {{.*}} memref<?xf32, strided<[?], offset: ?>>
// CHECK-NEXT: %subview_0 = memref.subview %arg0[%arg1, 0] [2, 1] [1, 1] : {{.*}} memref<2xf32, strided<[8], offset: ?>>
// CHECK-NEXT: %cast_1 = memref.cast %subview_0 : {{.*}} memref<2xf32, strided<[?], offset: ?>>
// CHECK-NEXT: %cast_2 = memref.cast %arg0 : {{.*}} memref<8x8xf32, strided<[8, 1]>>
// CHECK-NEXT: %subview_3 = memref.subview %arg0[%arg1, 0] [%arg1, 8] [1, 1] : {{.*}} memref<?x8xf32, strided<[8, 1], offset: ?>>
// CHECK-NEXT: return %cast, %cast_1, %cast_2, %subview_3 : memref<?xf32, strided<[?], offset: ?>>, memref<2xf32, strided<[?], offset: ?>>, memref<8x8xf32, strided<[8, 1]>>, memref<?x8xf32, strided<[8, 1], offset: ?>>
func.func @subviews(%m: memref<8x8xf32>, %i: index) -> (memref<?xf32, strided<[?], offset: ?>>, memref<2xf32, strided<[?], offset: ?>>, memref<8x8xf32, strided<[8, 1]>>, memref<?x8xf32, strided<[8, 1], offset: ?>>) {
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %0 = memref.subview %m[%c1, %c2] [1, %c2] [1, %c2] : memref<8x8xf32> to memref<?xf32, strided<[?], offset: ?>>
  %1 = memref.cast %m : memref<8x8xf32> to memref<?x?xf32>
  %2 = memref.subview %1[%i, 0] [2, 1] [1, 1] : memref<?x?xf32> to memref<2xf32, strided<[?], offset: ?>>
  %3 = memref.subview %m[0, 0] [8, 8] [1, 1] : memref<8x8xf32> to memref<8x8xf32, strided<[8, 1]>>
  %4 = memref.subview %m[%i, 0] [%i, 8] [1, 1] : memref<8x8xf32> to memref<?x8xf32, strided<[8, 1], offset: ?>>
  %5 = memref.subview %4[0, 0] [%i, 8] [1, 1] : memref<?x8xf32, strided<[8, 1], offset: ?>> to memref<?x8xf32, strided<[8, 1], offset: ?>>
  return %0, %2, %3, %5 : memref<?xf32, strided<[?], offset: ?>>, memref<2xf32, strided<[?], offset: ?>>, memref<8x8xf32, strided<[8, 1]>>, memref<?x8xf32, strided<[8, 1], offset: ?>>
}

// CHECK-LABEL: @reshapes(
// CHECK-NEXT: %collapse_shape = memref.collapse_shape %arg0 {{\[\[}}0, 1], [2]] : {{.*}} memref<6x4xf32>
// CHECK-NEXT: %collapse_shape_0 = memref.collapse_shape %arg0 {{\[\[}}0, 1], [2]] : {{.*}} memref<6x4xf32>
// CHECK-NEXT: %cast = memref.cast %collapse_shape_0 : {{.*}} memref<?x4xf32>
// CHECK-NEXT: %cast_1 = memref.cast %arg1 : {{.*}} memref<?xf32>
// CHECK-NEXT: %expand_shape = memref.expand_shape %arg1 {{\[\[}}0, 1]] output_shape [2, 4] : {{.*}} memref<2x4xf32>
// CHECK-NEXT: %cast_2 = memref.cast %expand_shape : {{.*}} memref<?x4xf32>
// CHECK-NEXT: %expand_shape_3 = memref.expand_shape %cast_1 {{\[\[}}0, 1]] output_shape [%arg2, 4] : {{.*}} memref<?x4xf32>
// CHECK-NEXT: %transpose = memref.transpose %arg0 (d0, d1, d2) -> (d2, d1, d0) : {{.*}} memref<4x3x2xf32, strided<[1, 4, 12]>>
// CHECK-NEXT: return %collapse_shape, %cast, %cast_2, %expand_shape_3, %transpose : memref<6x4xf32>, memref<?x4xf32>, memref<?x4xf32>, memref<?x4xf32>, memref<4x3x2xf32, strided<[1, 4, 12]>>
func.func @reshapes(%m: memref<2x3x4xf32>, %v: memref<8xf32>, %n: index) -> (memref<6x4xf32>, memref<?x4xf32>, memref<?x4xf32>, memref<?x4xf32>, memref<4x3x2xf32, strided<[1, 4, 12]>>) {
  %c2 = arith.constant 2 : index
  %0 = memref.collapse_shape %m [[0, 1, 2]] : memref<2x3x4xf32> into memref<24xf32>
  %1 = memref.expand_shape %0 [[0, 1]] output_shape [6, 4] : memref<24xf32> into memref<6x4xf32>
  %2 = memref.cast %m : memref<2x3x4xf32> to memref<?x3x4xf32>
  %3 = memref.collapse_shape %2 [[0, 1], [2]] : memref<?x3x4xf32> into memref<?x4xf32>
  %4 = memref.cast %v : memref<8xf32> to memref<?xf32>
  %5 = memref.expand_shape %4 [[0, 1]] output_shape [%c2, 4] : memref<?xf32> into memref<?x4xf32>
  %6 = memref.expand_shape %4 [[0, 1]] output_shape [%n, 4] : memref<?xf32> into memref<?x4xf32>
  %7 = memref.transpose %m (a, b, c) -> (b, c, a) : memref<2x3x4xf32> to memref<3x4x2xf32, strided<[4, 1, 12]>>
  %8 = memref.transpose %7 (a, b, c) -> (b, a, c) : memref<3x4x2xf32, strided<[4, 1, 12]>> to memref<4x3x2xf32, strided<[1, 4, 12]>>
  return %1, %3, %5, %6, %8 : memref<6x4xf32>, memref<?x4xf32>, memref<?x4xf32>, memref<?x4xf32>, memref<4x3x2xf32, strided<[1, 4, 12]>>
}

// CHECK-LABEL: @reinterpretations(
// CHECK-NEXT: %cast = memref.cast %arg0 : {{.*}} memref<?x?xf32, strided<[?, ?], offset: ?>>
// CHECK-NEXT: %reinterpret_cast = memref.reinterpret_cast %arg0 to offset: [2], sizes: [%arg2], strides: [2] : {{.*}} memref<?xf32, strided<[2], offset: 2>>
// CHECK-NEXT: %cast_0 = memref.cast %reinterpret_cast : {{.*}} memref<?xf32, strided<[?], offset: ?>>
// CHECK-NEXT: %reinterpret_cast_1 = memref.reinterpret_cast %arg1 to offset: [0], sizes: [4], strides: [1] : {{.*}} memref<?xf32>
// CHECK-NEXT: return %cast, %cast_0, %arg1, %reinterpret_cast_1 : memref<?x?xf32, strided<[?, ?], offset: ?>>, memref<?xf32, strided<[?], offset: ?>>, memref<8xf32>, memref<?xf32>
func.func @reinterpretations(%m: memref<?x4xf32>, %v: memref<8xf32>, %n: index) -> (memref<?x?xf32, strided<[?, ?], offset: ?>>, memref<?xf32, strided<[?], offset: ?>>, memref<8xf32>, memref<?xf32>) {
  %c2 = arith.constant 2 : index
  %b, %o, %s:2, %t:2 = memref.extract_strided_metadata %m : memref<?x4xf32> -> memref<f32>, index, index, index, index, index
  %0 = memref.reinterpret_cast %b to offset: [%o], sizes: [%s#0, %s#1], strides: [%t#0, %t#1] : memref<f32> to memref<?x?xf32, strided<[?, ?], offset: ?>>
  %1 = memref.reinterpret_cast %b to offset: [%c2], sizes: [%n], strides: [%c2] : memref<f32> to memref<?xf32, strided<[?], offset: ?>>
  %2 = memref.subview %v[0] [4] [1] : memref<8xf32> to memref<4xf32, strided<[1]>>
  %3 = memref.reinterpret_cast %2 to offset: [0], sizes: [8], strides: [1] : memref<4xf32, strided<[1]>> to memref<8xf32>
  %4 = memref.reinterpret_cast %v to offset: [0], sizes: [4], strides: [1] : memref<8xf32> to memref<?xf32>
  return %0, %1, %3, %4 : memref<?x?xf32, strided<[?, ?], offset: ?>>, memref<?xf32, strided<[?], offset: ?>>, memref<8xf32>, memref<?xf32>
}

// CHECK-LABEL: @metadata_of_casts(
// CHECK-NEXT: %c0 = arith.constant 0
// CHECK-NEXT: %c4 = arith.constant 4
// CHECK-NEXT: %c1 = arith.constant 1
// CHECK-NEXT: %base_buffer, %offset, %sizes, %strides = memref.extract_strided_metadata %arg0
// CHECK-NEXT: %base_buffer_0, %offset_1, %sizes_2, %strides_3 = memref.extract_strided_metadata %arg1
// CHECK-NEXT: return %base_buffer, %c0, %c4, %c1, %base_buffer_0, %c4
func.func @metadata_of_casts(%m: memref<4xf32>, %d: memref<?xf32>) -> (memref<f32>, index, index, index, memref<f32>, index) {
  %0 = memref.cast %m : memref<4xf32> to memref<?xf32, strided<[?], offset: ?>>
  %a:4 = memref.extract_strided_metadata %0 : memref<?xf32, strided<[?], offset: ?>> -> memref<f32>, index, index, index
  %1 = memref.cast %d : memref<?xf32> to memref<4xf32>
  %b:4 = memref.extract_strided_metadata %1 : memref<4xf32> -> memref<f32>, index, index, index
  return %a#0, %a#1, %a#2, %a#3, %b#0, %b#2 : memref<f32>, index, index, index, memref<f32>, index
}

// CHECK-LABEL: @views(
// CHECK-NEXT: %alloc = memref.alloc() : memref<64xi8>
// CHECK-NEXT: %view = memref.view %alloc[%arg0][%arg0] : {{.*}} memref<2x?xf32>
// CHECK-NEXT: %cast = memref.cast %view : {{.*}} memref<?x?xf32>
// CHECK-NEXT: return %cast, %arg1 : memref<?x?xf32>, memref<8xi8>
func.func @views(%n: index, %b: memref<8xi8>) -> (memref<?x?xf32>, memref<8xi8>) {
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index
  %0 = memref.alloc() : memref<64xi8>
  %1 = memref.cast %0 : memref<64xi8> to memref<?xi8>
  %2 = memref.view %1[%n][%c2, %n] : memref<?xi8> to memref<?x?xf32>
  %3 = memref.view %b[%c0][] : memref<8xi8> to memref<8xi8>
  return %2, %3 : memref<?x?xf32>, memref<8xi8>
}

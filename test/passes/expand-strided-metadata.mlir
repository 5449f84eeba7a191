// RUN: shale-opt %s --expand-strided-metadata --mlir-print-local-scope | FileCheck %s

// CHECK-LABEL: @subview(
// CHECK-NEXT: %base_buffer, %offset, %sizes:2, %strides:2 = memref.extract_strided_metadata %arg0
// CHECK-NEXT: %0 = affine.apply affine_map<()[s0] -> (s0 * 3)>()[%strides#0]
// CHECK-NEXT: %1 = affine.apply affine_map<()[s0, s1] -> (s0 * s1 + 2)>()[%arg1, %strides#0]
// CHECK-NEXT: %reinterpret_cast = memref.reinterpret_cast %base_buffer to offset: [%1], sizes: [%arg2], strides: [%0] : {{.*}} memref<?xf32, strided<[?], offset: ?>>
// CHECK-NEXT: return %reinterpret_cast : memref<?xf32, strided<[?], offset: ?>>
func.func @subview(%m: memref<?x?xf32>, %i: index, %n: index) -> memref<?xf32, strided<[?], offset: ?>> {
  %0 = memref.subview %m[%i, 2] [%n, 1] [3, 1] : memref<?x?xf32> to memref<?xf32, strided<[?], offset: ?>>
  return %0 : memref<?xf32, strided<[?], offset: ?>>
}

// CHECK-LABEL: @expand(
// CHECK-NEXT: %base_buffer, %offset, %sizes, %strides = memref.extract_strided_metadata %arg0
// CHECK-NEXT: %0 = affine.apply affine_map<()[s0] -> (s0 floordiv 6)>()[%sizes]
// CHECK-NEXT: %1 = affine.apply affine_map<()[s0, s1] -> ((s0 floordiv 2) * s1)>()[%sizes, %strides]
// CHECK-NEXT: %2 = affine.apply affine_map<()[s0] -> (s0 * 3)>()[%strides]
// CHECK-NEXT: %reinterpret_cast = memref.reinterpret_cast %base_buffer to offset: [0], sizes: [2, %0, 3], strides: [%1, %2, %strides] : {{.*}} memref<2x?x3xf32, strided<[?, ?, ?]>>
// CHECK-NEXT: return %reinterpret_cast : memref<2x?x3xf32, strided<[?, ?, ?]>>
func.func @expand(%m: memref<?xf32, strided<[?]>>, %n: index) -> memref<2x?x3xf32, strided<[?, ?, ?]>> {
  %0 = memref.expand_shape %m [[0, 1, 2]] output_shape [2, %n, 3] : memref<?xf32, strided<[?]>> into memref<2x?x3xf32, strided<[?, ?, ?]>>
  return %0 : memref<2x?x3xf32, strided<[?, ?, ?]>>
}

// The source's size cannot give these sizes.
// CHECK-LABEL: @expand_by_output_shape(
// CHECK-NEXT: %base_buffer, %offset, %sizes, %strides = memref.extract_strided_metadata %arg0
// CHECK-NEXT: %reinterpret_cast = memref.reinterpret_cast %base_buffer to offset: [0], sizes: [%arg1, %arg2], strides: [%arg2, 1] : {{.*}} memref<?x?xf32>
// CHECK-NEXT: %base_buffer_0, %offset_1, %sizes_2, %strides_3 = memref.extract_strided_metadata %arg0
// CHECK-NEXT: %reinterpret_cast_4 = memref.reinterpret_cast %base_buffer_0 to offset: [0], sizes: [%arg1, 0], strides: [0, 1] : {{.*}} memref<?x0xf32>
// CHECK-NEXT: return %reinterpret_cast, %reinterpret_cast_4 : memref<?x?xf32>, memref<?x0xf32>
func.func @expand_by_output_shape(%m: memref<?xf32>, %n: index, %k: index) -> (memref<?x?xf32>, memref<?x0xf32>) {
  %0 = memref.expand_shape %m [[0, 1]] output_shape [%n, %k] : memref<?xf32> into memref<?x?xf32>
  %1 = memref.expand_shape %m [[0, 1]] output_shape [%n, 0] : memref<?xf32> into memref<?x0xf32>
  return %0, %1 : memref<?x?xf32>, memref<?x0xf32>
}

// If the inner size is 1, the elements are a row apart.
// CHECK-LABEL: @collapse_column(
// CHECK-NEXT: %c8 = arith.constant 8
// CHECK-NEXT: %c1 = arith.constant 1
// CHECK-NEXT: %base_buffer, %offset, %sizes:2, %strides:2 = memref.extract_strided_metadata %arg0
// CHECK-NEXT: %0 = affine.apply affine_map<()[s0] -> (s0 * 4)>()[%sizes#1]
// CHECK-NEXT: %1 = arith.cmpi eq, %sizes#1, %c1
// CHECK-NEXT: %2 = arith.select %1, %c8, %c1
// CHECK-NEXT: %reinterpret_cast = memref.reinterpret_cast %base_buffer to offset: [0], sizes: [%0], strides: [%2] : {{.*}} memref<?xf32, strided<[?]>>
// CHECK-NEXT: return %reinterpret_cast : memref<?xf32, strided<[?]>>
func.func @collapse_column(%m: memref<4x?xf32, strided<[8, 1]>>) -> memref<?xf32, strided<[?]>> {
  %0 = memref.collapse_shape %m [[0, 1]] : memref<4x?xf32, strided<[8, 1]>> into memref<?xf32, strided<[?]>>
  return %0 : memref<?xf32, strided<[?]>>
}

// CHECK-LABEL: @metadata_of_alloc(
// CHECK-NEXT: %alloc = memref.alloc(%arg0) : memref<2x3x?xf32>
// CHECK-NEXT: %0 = affine.apply affine_map<()[s0] -> (s0 * 3)>()[%arg0]
// CHECK-NEXT: %reinterpret_cast = memref.reinterpret_cast %alloc to offset: [0], sizes: [], strides: [] : {{.*}} memref<f32>
// CHECK-NEXT: return %reinterpret_cast, %arg0, %0 : memref<f32>, index, index
func.func @metadata_of_alloc(%n: index) -> (memref<f32>, index, index) {
  %a = memref.alloc(%n) : memref<2x3x?xf32>
  %0:8 = memref.extract_strided_metadata %a : memref<2x3x?xf32> -> memref<f32>, index, index, index, index, index, index, index
  return %0#0, %0#4, %0#5 : memref<f32>, index, index
}

// A view moves the aligned pointer.
// CHECK-LABEL: @pointers(
// CHECK-NEXT: %view = memref.view %arg0[%arg1][] : {{.*}} memref<4xf32>
// CHECK-NEXT: %intptr = memref.extract_aligned_pointer_as_index %view : {{.*}} index
// CHECK-NEXT: return %intptr
func.func @pointers(%b: memref<64xi8>, %n: index) -> index {
  %0 = memref.view %b[%n][] : memref<64xi8> to memref<4xf32>
  %1 = memref.cast %0 : memref<4xf32> to memref<?xf32>
  %2 = memref.extract_aligned_pointer_as_index %1 : memref<?xf32> -> index
  return %2 : index
}

// RUN: shale-opt %s --canonicalize --mlir-print-local-scope | FileCheck %s

// CHECK-LABEL: @casts(
// CHECK-NEXT: %cast = tensor.cast %arg0 : {{.*}} tensor<?x8xf32>
// CHECK-NEXT: %cast_0 = tensor.cast %arg1 : {{.*}} tensor<4x?xf32>
// CHECK-NEXT: %cast_1 = tensor.cast %cast_0 : {{.*}} tensor<?x8xf32>
// CHECK-NEXT: %0 = tensor.bitcast %arg2 : {{.*}} tensor<4xf32>
// CHECK-NEXT: return %cast, %cast_1, %0 : tensor<?x8xf32>, tensor<?x8xf32>, tensor<4xf32>
func.func @casts(%t: tensor<4x?xf32>, %u: tensor<?x?xf32>, %b: tensor<4xi32>) -> (tensor<?x8xf32>, tensor<?x8xf32>, tensor<4xf32>) {
  %0 = tensor.cast %t : tensor<4x?xf32> to tensor<?x?xf32>
  %1 = tensor.cast %0 : tensor<?x?xf32> to tensor<?x8xf32>
  %2 = tensor.cast %u : tensor<?x?xf32> to tensor<4x?xf32>
  %3 = tensor.cast %2 : tensor<4x?xf32> to tensor<?x8xf32>
  %4 = tensor.bitcast %b : tensor<4xi32> to tensor<4xui32>
  %5 = tensor.bitcast %4 : tensor<4xui32> to tensor<4xf32>
  return %1, %3, %5 : tensor<?x8xf32>, tensor<?x8xf32>, tensor<4xf32>
}

// CHECK-LABEL: @cast_into_producer(
// CHECK-NEXT: %extracted_slice = tensor.extract_slice %arg0[0, 1, 2] [1, %arg1, 3] [1, 1, 1] : {{.*}} tensor<?x3xf32>
// CHECK-NEXT: %0 = tensor.empty(%arg1) : tensor<2x?xf32>
// CHECK-NEXT: return %extracted_slice, %0 : tensor<?x3xf32>, tensor<2x?xf32>
func.func @cast_into_producer(%t: tensor<9x9x9xf32>, %n: index) -> (tensor<?x3xf32>, tensor<2x?xf32>) {
  %0 = tensor.extract_slice %t[0, 1, 2] [1, %n, %n] [1, 1, 1] : tensor<9x9x9xf32> to tensor<?x?xf32>
  %1 = tensor.cast %0 : tensor<?x?xf32> to tensor<?x3xf32>
  %2 = tensor.empty(%n, %n) : tensor<?x?xf32>
  %3 = tensor.cast %2 : tensor<?x?xf32> to tensor<2x?xf32>
  return %1, %3 : tensor<?x3xf32>, tensor<2x?xf32>
}

// CHECK-LABEL: @constant_sizes(
// CHECK-NEXT: %c3 = arith.constant 3
// CHECK-NEXT: %c-1 = arith.constant -1
// CHECK-NEXT: %0 = tensor.empty(%arg0, %c-1) : tensor<3x?x?xf32>
// CHECK-NEXT: %cast = tensor.cast %0 : {{.*}} tensor<?x?x?xf32>
// CHECK-NEXT: %generated = tensor.generate  {
// CHECK-NEXT: ^bb0(%arg2: index):
// CHECK-NEXT: tensor.yield %arg1
// CHECK-NEXT: } : tensor<3xf32>
// CHECK-NEXT: %cast_0 = tensor.cast %generated : {{.*}} tensor<?xf32>
// CHECK-NEXT: %splat = tensor.splat %arg1[%c3]
// CHECK-NEXT: return %cast, %cast_0, %splat : tensor<?x?x?xf32>, tensor<?xf32>, tensor<?xf32>
func.func @constant_sizes(%n: index, %x: f32) -> (tensor<?x?x?xf32>, tensor<?xf32>, tensor<?xf32>) {
  %c3 = arith.constant 3 : index
  %minus = arith.constant -1 : index
  %0 = tensor.empty(%c3, %n, %minus) : tensor<?x?x?xf32>
  %1 = tensor.generate %c3 {
  ^bb0(%i: index):
    tensor.yield %x : f32
  } : tensor<?xf32>
  %2 = tensor.splat %x[%c3] : tensor<?xf32>
  return %0, %1, %2 : tensor<?x?x?xf32>, tensor<?xf32>, tensor<?xf32>
}

// CHECK-LABEL: @dims(
// CHECK-NEXT: %c2 = arith.constant 2
// CHECK-NEXT: %c1 = arith.constant 1
// CHECK-NEXT: %extracted = tensor.extract %arg1[%arg2]
// CHECK-NEXT: %0 = arith.index_cast %extracted : {{.*}} index
// CHECK-NEXT: %dim = tensor.dim %arg0, %c1
// CHECK-NEXT: return %0, %dim, %arg2, %c2
func.func @dims(%t: tensor<?x?xf32>, %s: tensor<2xi32>, %n: index, %x: f32) -> (index, index, index, index) {
  %c1 = arith.constant 1 : index
  %0 = tensor.reshape %t(%s) : (tensor<?x?xf32>, tensor<2xi32>) -> tensor<?x?xf32>
  %a = tensor.dim %0, %n : tensor<?x?xf32>
  %1 = tensor.insert %x into %t[%n, %n] : tensor<?x?xf32>
  %b = tensor.dim %1, %c1 : tensor<?x?xf32>
  %2 = tensor.empty(%n) : tensor<4x?xf32>
  %3 = tensor.cast %2 : tensor<4x?xf32> to tensor<*xf32>
  %c = tensor.dim %3, %c1 : tensor<*xf32>
  %d = tensor.rank %t : tensor<?x?xf32>
  return %a, %b, %c, %d : index, index, index, index
}

// CHECK-LABEL: @dims_of_reshapes(
// CHECK-NEXT: %c0 = arith.constant 0
// CHECK-NEXT: %collapsed = tensor.collapse_shape %arg0 {{\[\[}}0, 1]] : {{.*}} tensor<?xf32>
// CHECK-NEXT: %dim = tensor.dim %collapsed, %c0
// CHECK-NEXT: %expanded = tensor.expand_shape %arg0 {{\[\[}}0, 1], [2]] output_shape [%arg1, 2, %arg1] : {{.*}} tensor<?x2x?xf32>
// CHECK-NEXT: %dim_0 = tensor.dim %expanded, %c0
// CHECK-NEXT: %extracted_slice = tensor.extract_slice %arg0[0, 0] [1, %arg1] [1, 1] : {{.*}} tensor<?xf32>
// CHECK-NEXT: %dim_1 = tensor.dim %extracted_slice, %c0 : tensor<?xf32>
// CHECK-NEXT: return %dim, %dim_0, %dim_1
func.func @dims_of_reshapes(%t: tensor<?x?xf32>, %n: index) -> (index, index, index) {
  %c0 = arith.constant 0 : index
  %0 = tensor.collapse_shape %t [[0, 1]] : tensor<?x?xf32> into tensor<?xf32>
  %a = tensor.dim %0, %c0 : tensor<?xf32>
  %1 = tensor.expand_shape %t [[0, 1], [2]] output_shape [%n, 2, %n] : tensor<?x?xf32> into tensor<?x2x?xf32>
  %b = tensor.dim %1, %c0 : tensor<?x2x?xf32>
  %2 = tensor.extract_slice %t[0, 0] [1, %n] [1, 1] : tensor<?x?xf32> to tensor<?xf32>
  %c = tensor.dim %2, %c0 : tensor<?xf32>
  return %a, %b, %c : index, index, index
}

// CHECK-LABEL: @extracts(
// CHECK-NEXT: %c7_i32 = arith.constant 7
// CHECK-NEXT: %c4_i32 = arith.constant 4
// CHECK-NEXT: %inserted = tensor.insert %arg2 into %arg0[%arg1]
// CHECK-NEXT: %extracted = tensor.extract %inserted[%arg1]
// CHECK-NEXT: %extracted_0 = tensor.extract %arg0[%arg1]
// CHECK-NEXT: %0 = arith.index_cast %extracted_0 : {{.*}} index
// CHECK-NEXT: %1 = arith.addi %arg1, %arg1
// CHECK-NEXT: %splat = tensor.splat %arg2
// CHECK-NEXT: %extracted_1 = tensor.extract %splat[%arg1]
// CHECK-NEXT: %extracted_slice = tensor.extract_slice %arg0[1] [2] [1] : {{.*}} tensor<2xi32>
// CHECK-NEXT: %extracted_2 = tensor.extract %extracted_slice[%arg1] : tensor<2xi32>
// CHECK-NEXT: return %c4_i32, %arg3, %extracted, %0, %1, %c7_i32, %extracted_1, %extracted_2, %arg0
func.func @extracts(%t: tensor<4xi32>, %i: index, %x: i32, %y: i32) -> (i32, i32, i32, index, index, i32, i32, i32, tensor<4xi32>) {
  %c1 = arith.constant 1 : index
  %k = arith.constant dense<[[1, 2], [3, 4]]> : tensor<2x2xi32>
  %a = tensor.extract %k[%c1, %c1] : tensor<2x2xi32>
  %0 = tensor.from_elements %x, %y : tensor<2xi32>
  %b = tensor.extract %0[%c1] : tensor<2xi32>
  %1 = tensor.insert %x into %t[%i] : tensor<4xi32>
  %c = tensor.extract %1[%i] : tensor<4xi32>
  %2 = arith.index_cast %t : tensor<4xi32> to tensor<4xindex>
  %d = tensor.extract %2[%i] : tensor<4xindex>
  %3 = tensor.generate {
  ^bb0(%j: index):
    %twice = arith.addi %j, %j : index
    tensor.yield %twice : index
  } : tensor<4xindex>
  %e = tensor.extract %3[%i] : tensor<4xindex>
  %s = arith.constant sparse<[[1]], [7]> : tensor<3xi32>
  %f = tensor.extract %s[%c1] : tensor<3xi32>
  %4 = tensor.splat %x : tensor<4xi32>
  %g = tensor.extract %4[%i] : tensor<4xi32>
  %5 = tensor.extract_slice %t[1] [2] [1] : tensor<4xi32> to tensor<2xi32>
  %h = tensor.extract %5[%i] : tensor<2xi32>
  %6 = tensor.collapse_shape %t [[0]] : tensor<4xi32> into tensor<4xi32>
  return %a, %b, %c, %d, %e, %f, %g, %h, %6 : i32, i32, i32, index, index, i32, i32, i32, tensor<4xi32>
}

// CHECK-LABEL: @constants(
// CHECK-NEXT: %c6_i32 = arith.constant 6
// CHECK-NEXT: %c1 = arith.constant 1
// CHECK-NEXT: %cst = arith.constant dense<[5, 6]>
// CHECK-NEXT: %cst_0 = arith.constant dense<5>
// CHECK-NEXT: %cst_1 = arith.constant dense<5>
// CHECK-NEXT: %cst_2 = arith.constant dense<5>
// CHECK-NEXT: %cst_3 = arith.constant dense<{{\[\[}}5, 6]]>
// CHECK-NEXT: %cst_4 = arith.constant dense<5>
// CHECK-NEXT: %inserted = tensor.insert %c6_i32 into %cst_0[%c1]
// CHECK-NEXT: %extracted_slice = tensor.extract_slice %cst[1] [1] [1] : {{.*}} tensor<1xi32>
// CHECK-NEXT: %concat = tensor.concat dim(0) %cst, %cst_0 : {{.*}} tensor<6xi32>
// CHECK-NEXT: return %cst_0, %cst_1, %cst_2, %cst_3, %cst_4, %inserted, %extracted_slice, %concat : tensor<4xi32>, tensor<2xi32>, tensor<2x2xi32>, tensor<1x2xi32>, tensor<3xi32>, tensor<4xi32>, tensor<1xi32>, tensor<6xi32>
func.func @constants(%i: index, %at: tensor<2x1xindex>, %s: tensor<2xindex>) -> (tensor<4xi32>, tensor<2xi32>, tensor<2x2xi32>, tensor<1x2xi32>, tensor<3xi32>, tensor<4xi32>, tensor<1xi32>, tensor<6xi32>) {
  %x = arith.constant 5 : i32
  %y = arith.constant 6 : i32
  %c1 = arith.constant 1 : index
  %0 = tensor.from_elements %x, %y : tensor<2xi32>
  %1 = tensor.splat %x : tensor<4xi32>
  %2 = tensor.insert %x into %1[%i] : tensor<4xi32>
  %3 = tensor.gather %1[%at] gather_dims([0]) : (tensor<4xi32>, tensor<2x1xindex>) -> tensor<2xi32>
  %4 = tensor.reshape %1(%s) : (tensor<4xi32>, tensor<2xindex>) -> tensor<2x2xi32>
  %5 = tensor.expand_shape %0 [[0, 1]] output_shape [1, 2] : tensor<2xi32> into tensor<1x2xi32>
  %6 = tensor.extract_slice %1[%i] [3] [1] : tensor<4xi32> to tensor<3xi32>
  %7 = tensor.insert %y into %1[%c1] : tensor<4xi32>
  %8 = tensor.extract_slice %0[1] [1] [1] : tensor<2xi32> to tensor<1xi32>
  %9 = tensor.concat dim(0) %0, %1 : (tensor<2xi32>, tensor<4xi32>) -> tensor<6xi32>
  return %2, %3, %4, %5, %6, %7, %8, %9 : tensor<4xi32>, tensor<2xi32>, tensor<2x2xi32>, tensor<1x2xi32>, tensor<3xi32>, tensor<4xi32>, tensor<1xi32>, tensor<6xi32>
}

// CHECK-LABEL: @reshapes(
// CHECK-NEXT: %reshape = tensor.reshape %arg0(%arg2) : {{.*}} tensor<?xf32>
// CHECK-NEXT: return %arg0, %reshape : tensor<?x4xf32>, tensor<?xf32>
func.func @reshapes(%t: tensor<?x4xf32>, %s: tensor<3xindex>, %r: tensor<1xindex>) -> (tensor<?x4xf32>, tensor<?xf32>) {
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  %n = tensor.dim %t, %c0 : tensor<?x4xf32>
  %same = tensor.from_elements %n, %c4 : tensor<2xindex>
  %0 = tensor.reshape %t(%same) : (tensor<?x4xf32>, tensor<2xindex>) -> tensor<?x4xf32>
  %1 = tensor.reshape %t(%s) : (tensor<?x4xf32>, tensor<3xindex>) -> tensor<?x?x?xf32>
  %2 = tensor.reshape %1(%r) : (tensor<?x?x?xf32>, tensor<1xindex>) -> tensor<?xf32>
  return %0, %2 : tensor<?x4xf32>, tensor<?xf32>
}

// CHECK-LABEL: @collapse_of_expand(
// CHECK-NEXT: %c2 = arith.constant 2
// CHECK-NEXT: %0 = arith.muli %arg2, %arg3
// CHECK-NEXT: %1 = arith.muli %0, %c2
// CHECK-NEXT: %expanded = tensor.expand_shape %arg0 {{\[\[}}0, 1], [2]] output_shape [%1, 3, %arg3] : {{.*}} tensor<?x3x?xf32>
// CHECK-NEXT: %expanded_0 = tensor.expand_shape %arg1 {{\[\[}}0], [1, 2], [3]] output_shape [%arg2, 2, 3, 4] : {{.*}} tensor<?x2x3x4xf32>
// CHECK-NEXT: %collapsed = tensor.collapse_shape %arg1 {{\[\[}}0], [1, 2]] : {{.*}} tensor<?x24xf32>
// CHECK-NEXT: %collapsed_1 = tensor.collapse_shape %expanded_0 {{\[\[}}0, 1], [2, 3]] : {{.*}} tensor<?x12xf32>
// CHECK-NEXT: return %expanded, %arg0, %collapsed, %collapsed_1
func.func @collapse_of_expand(%t: tensor<?x?xf32>, %u: tensor<?x6x4xf32>, %a: index, %b: index) -> (tensor<?x3x?xf32>, tensor<?x?xf32>, tensor<?x24xf32>, tensor<?x12xf32>) {
  %0 = tensor.expand_shape %t [[0, 1, 2, 3], [4]] output_shape [%a, 2, %b, 3, %b] : tensor<?x?xf32> into tensor<?x2x?x3x?xf32>
  %1 = tensor.collapse_shape %0 [[0, 1, 2], [3], [4]] : tensor<?x2x?x3x?xf32> into tensor<?x3x?xf32>
  %2 = tensor.collapse_shape %0 [[0, 1, 2, 3], [4]] : tensor<?x2x?x3x?xf32> into tensor<?x?xf32>
  %3 = tensor.expand_shape %u [[0], [1, 2], [3]] output_shape [%a, 2, 3, 4] : tensor<?x6x4xf32> into tensor<?x2x3x4xf32>
  %4 = tensor.collapse_shape %3 [[0], [1, 2, 3]] : tensor<?x2x3x4xf32> into tensor<?x24xf32>
  %5 = tensor.collapse_shape %3 [[0, 1], [2, 3]] : tensor<?x2x3x4xf32> into tensor<?x12xf32>
  return %1, %2, %4, %5 : tensor<?x3x?xf32>, tensor<?x?xf32>, tensor<?x24xf32>, tensor<?x12xf32>
}

// CHECK-LABEL: @expand_of_collapse(
// CHECK-NEXT: %collapsed = tensor.collapse_shape %arg0 {{\[\[}}0, 1, 2], [3, 4]] : {{.*}} tensor<24x?xf32>
// CHECK-NEXT: %collapsed_0 = tensor.collapse_shape %arg0 {{\[\[}}0, 1], [2], [3], [4]] : {{.*}} tensor<6x4x?x5xf32>
// CHECK-NEXT: %expanded = tensor.expand_shape %arg0 {{\[\[}}0], [1], [2, 3], [4], [5]] output_shape [2, 3, 2, 2, %arg2, 5] : {{.*}} tensor<2x3x2x2x?x5xf32>
// CHECK-NEXT: %expanded_1 = tensor.expand_shape %collapsed {{\[\[}}0, 1], [2]] output_shape [3, 8, %arg2] : {{.*}} tensor<3x8x?xf32>
// CHECK-NEXT: %expanded_2 = tensor.expand_shape %arg1 {{\[\[}}0], [1, 2]] output_shape [1, 1, 1] : {{.*}} tensor<1x1x1xf32>
// CHECK-NEXT: return %collapsed_0, %expanded, %expanded_1, %expanded_2
func.func @expand_of_collapse(%t: tensor<2x3x4x?x5xf32>, %u: tensor<1x1xf32>, %a: index) -> (tensor<6x4x?x5xf32>, tensor<2x3x2x2x?x5xf32>, tensor<3x8x?xf32>, tensor<1x1x1xf32>) {
  %0 = tensor.collapse_shape %t [[0, 1, 2], [3, 4]] : tensor<2x3x4x?x5xf32> into tensor<24x?xf32>
  %1 = tensor.expand_shape %0 [[0, 1], [2, 3]] output_shape [6, 4, %a, 5] : tensor<24x?xf32> into tensor<6x4x?x5xf32>
  %2 = tensor.expand_shape %0 [[0, 1, 2, 3], [4, 5]] output_shape [2, 3, 2, 2, %a, 5] : tensor<24x?xf32> into tensor<2x3x2x2x?x5xf32>
  %3 = tensor.expand_shape %0 [[0, 1], [2]] output_shape [3, 8, %a] : tensor<24x?xf32> into tensor<3x8x?xf32>
  %4 = tensor.collapse_shape %u [] : tensor<1x1xf32> into tensor<f32>
  %5 = tensor.expand_shape %4 [] output_shape [1, 1, 1] : tensor<f32> into tensor<1x1x1xf32>
  return %1, %2, %3, %5 : tensor<6x4x?x5xf32>, tensor<2x3x2x2x?x5xf32>, tensor<3x8x?xf32>, tensor<1x1x1xf32>
}

// CHECK-LABEL: @reshape_chains(
// CHECK-NEXT: %collapsed = tensor.collapse_shape %arg0 {{\[\[}}0, 1, 2]] : {{.*}} tensor<24xf32>
// CHECK-NEXT: %expanded = tensor.expand_shape %arg1 {{\[\[}}0, 1, 2]] output_shape [%arg2, 2, 2] : {{.*}} tensor<?x2x2xf32>
// CHECK-NEXT: %splat = tensor.splat %arg3
// CHECK-NEXT: %from_elements = tensor.from_elements %arg3
// CHECK-NEXT: %0 = tensor.empty() : tensor<2x2xf32>
// CHECK-NEXT: %collapsed_0 = tensor.collapse_shape %0 {{\[\[}}0, 1]] : {{.*}} tensor<4xf32>
// CHECK-NEXT: return %collapsed, %expanded, %splat, %from_elements, %collapsed_0
func.func @reshape_chains(%t: tensor<2x3x4xf32>, %u: tensor<?xf32>, %a: index, %x: f32) -> (tensor<24xf32>, tensor<?x2x2xf32>, tensor<4xf32>, tensor<1xf32>, tensor<4xf32>) {
  %0 = tensor.collapse_shape %t [[0, 1], [2]] : tensor<2x3x4xf32> into tensor<6x4xf32>
  %1 = tensor.collapse_shape %0 [[0, 1]] : tensor<6x4xf32> into tensor<24xf32>
  %2 = tensor.expand_shape %u [[0, 1]] output_shape [%a, 4] : tensor<?xf32> into tensor<?x4xf32>
  %3 = tensor.expand_shape %2 [[0], [1, 2]] output_shape [%a, 2, 2] : tensor<?x4xf32> into tensor<?x2x2xf32>
  %4 = tensor.splat %x : tensor<2x2xf32>
  %5 = tensor.collapse_shape %4 [[0, 1]] : tensor<2x2xf32> into tensor<4xf32>
  %6 = tensor.from_elements %x : tensor<f32>
  %7 = tensor.expand_shape %6 [] output_shape [1] : tensor<f32> into tensor<1xf32>
  %8 = tensor.empty() : tensor<2x2xf32>
  %9 = tensor.collapse_shape %8 [[0, 1]] : tensor<2x2xf32> into tensor<4xf32>
  return %1, %3, %5, %7, %9 : tensor<24xf32>, tensor<?x2x2xf32>, tensor<4xf32>, tensor<1xf32>, tensor<4xf32>
}

// CHECK-LABEL: @reshape_of_cast(
// CHECK-NEXT: %c2 = arith.constant 2
// CHECK-NEXT: %expanded = tensor.expand_shape %arg0 {{\[\[}}0, 1], [2, 3]] output_shape [2, 4, %c2, %arg1] : {{.*}} tensor<2x4x?x?xf32>
// CHECK-NEXT: %cast = tensor.cast %expanded : {{.*}} tensor<?x4x?x?xf32>
// CHECK-NEXT: %collapsed = tensor.collapse_shape %arg0 {{\[\[}}0, 1]] : {{.*}} tensor<?xf32>
// CHECK-NEXT: %expanded_0 = tensor.expand_shape %arg0 {{\[\[}}0], [1, 2]] output_shape [8, %c2, 4] : {{.*}} tensor<8x?x4xf32>
// CHECK-NEXT: return %cast, %collapsed, %expanded_0 : tensor<?x4x?x?xf32>, tensor<?xf32>, tensor<8x?x4xf32>
func.func @reshape_of_cast(%t: tensor<8x?xf32>, %a: index) -> (tensor<?x4x?x?xf32>, tensor<?xf32>, tensor<8x?x4xf32>) {
  %c2 = arith.constant 2 : index
  %0 = tensor.cast %t : tensor<8x?xf32> to tensor<?x?xf32>
  %1 = tensor.expand_shape %0 [[0, 1], [2, 3]] output_shape [%c2, 4, %c2, %a] : tensor<?x?xf32> into tensor<?x4x?x?xf32>
  %2 = tensor.collapse_shape %0 [[0, 1]] : tensor<?x?xf32> into tensor<?xf32>
  %3 = tensor.expand_shape %t [[0], [1, 2]] output_shape [8, %c2, 4] : tensor<8x?xf32> into tensor<8x?x4xf32>
  return %1, %2, %3 : tensor<?x4x?x?xf32>, tensor<?xf32>, tensor<8x?x4xf32>
}

// CHECK-LABEL: @concats(
// CHECK-NEXT: %cast = tensor.cast %arg0 : {{.*}} tensor<2x3xf32>
// CHECK-NEXT: %cast_0 = tensor.cast %arg0 : {{.*}} tensor<2x3xf32>
// CHECK-NEXT: %concat = tensor.concat dim(0) %cast_0, %arg1 : {{.*}} tensor<?x3xf32>
// CHECK-NEXT: %cast_1 = tensor.cast %concat : {{.*}} tensor<?x?xf32>
// CHECK-NEXT: %concat_2 = tensor.concat dim(0) %arg2, %arg1 : {{.*}} tensor<?x3xf32>
// CHECK-NEXT: %concat_3 = tensor.concat dim(0) %concat_2, %arg1 : {{.*}} tensor<?x3xf32>
// CHECK-NEXT: %cast_4 = tensor.cast %arg0 : {{.*}} tensor<2x3xf32>
// CHECK-NEXT: %concat_5 = tensor.concat dim(0) %cast_4, %arg1 : {{.*}} tensor<?x3xf32>
// CHECK-NEXT: %cast_6 = tensor.cast %concat_5 : {{.*}} tensor<7x?xf32>
// CHECK-NEXT: return %cast, %cast_1, %concat_3, %cast_6 : tensor<2x3xf32>, tensor<?x?xf32>, tensor<?x3xf32>, tensor<7x?xf32>
func.func @concats(%t: tensor<2x?xf32>, %u: tensor<?x3xf32>, %z: tensor<0x3xf32>) -> (tensor<2x3xf32>, tensor<?x?xf32>, tensor<?x3xf32>, tensor<7x?xf32>) {
  %0 = tensor.concat dim(0) %t : (tensor<2x?xf32>) -> tensor<2x3xf32>
  %1 = tensor.concat dim(0) %t, %u : (tensor<2x?xf32>, tensor<?x3xf32>) -> tensor<?x?xf32>
  %2 = tensor.concat dim(0) %z, %u : (tensor<0x3xf32>, tensor<?x3xf32>) -> tensor<?x3xf32>
  %3 = tensor.concat dim(0) %2, %u : (tensor<?x3xf32>, tensor<?x3xf32>) -> tensor<?x3xf32>
  %4 = tensor.concat dim(0) %t, %u : (tensor<2x?xf32>, tensor<?x3xf32>) -> tensor<7x?xf32>
  return %0, %1, %3, %4 : tensor<2x3xf32>, tensor<?x?xf32>, tensor<?x3xf32>, tensor<7x?xf32>
}

// CHECK-LABEL: @slices(
// CHECK-NEXT: %extracted_slice = tensor.extract_slice %arg0[1, %arg3] [1, 2] [1, 2] : {{.*}} tensor<2xf32>
// CHECK-NEXT: %cast = tensor.cast %extracted_slice : {{.*}} tensor<?xf32>
// CHECK-NEXT: %cast_0 = tensor.cast %arg1 : {{.*}} tensor<2xf32>
// CHECK-NEXT: %inserted_slice = tensor.insert_slice %cast_0 into %arg0[1, %arg3] [1, 2] [1, 1] : {{.*}} tensor<8x8xf32>
// CHECK-NEXT: %cast_1 = tensor.cast %arg0 : {{.*}} tensor<?x?xf32>
// CHECK-NEXT: %extracted_slice_2 = tensor.extract_slice %arg0[%arg3, 0] [2, 2] [1, 1] : {{.*}} tensor<2x2xf32>
// CHECK-NEXT: %inserted_slice_3 = tensor.insert_slice %arg2 into %arg0[0, 0] [2, 1] [1, 1] : {{.*}} tensor<8x8xf32>
// CHECK-NEXT: %cast_4 = tensor.cast %inserted_slice_3 : {{.*}} tensor<?x?xf32>
// CHECK-NEXT: %extracted_slice_5 = tensor.extract_slice %cast_1[7, 0] [2, 2] [1, 1] : {{.*}} tensor<2x2xf32>
// CHECK-NEXT: %extracted_slice_6 = tensor.extract_slice %extracted_slice_2[0, 0] [1, 2] [1, 1] : {{.*}} tensor<2xf32>
// CHECK-NEXT: return %cast, %inserted_slice, %extracted_slice_2, %cast_4, %extracted_slice_5, %extracted_slice_6 : tensor<?xf32>, tensor<8x8xf32>, tensor<2x2xf32>, tensor<?x?xf32>, tensor<2x2xf32>, tensor<2xf32>
func.func @slices(%t: tensor<8x8xf32>, %p: tensor<?xf32>, %q: tensor<2xf32>, %i: index) -> (tensor<?xf32>, tensor<8x8xf32>, tensor<2x2xf32>, tensor<?x?xf32>, tensor<2x2xf32>, tensor<2xf32>) {
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %0 = tensor.extract_slice %t[%c1, %i] [1, %c2] [1, %c2] : tensor<8x8xf32> to tensor<?xf32>
  %1 = tensor.insert_slice %p into %t[%c1, %i] [1, %c2] [1, 1] : tensor<?xf32> into tensor<8x8xf32>
  %2 = tensor.cast %t : tensor<8x8xf32> to tensor<?x?xf32>
  %3 = tensor.extract_slice %2[%i, 0] [2, 2] [1, 1] : tensor<?x?xf32> to tensor<2x2xf32>
  %4 = tensor.cast %q : tensor<2xf32> to tensor<?xf32>
  %5 = tensor.insert_slice %4 into %2[0, 0] [%i, 1] [1, 1] : tensor<?xf32> into tensor<?x?xf32>
  %6 = tensor.extract_slice %2[7, 0] [2, 2] [1, 1] : tensor<?x?xf32> to tensor<2x2xf32>
  %7 = tensor.extract_slice %3[0, 0] [1, 2] [1, 1] : tensor<2x2xf32> to tensor<2xf32>
  return %0, %1, %3, %5, %6, %7 : tensor<?xf32>, tensor<8x8xf32>, tensor<2x2xf32>, tensor<?x?xf32>, tensor<2x2xf32>, tensor<2xf32>
}

// CHECK-LABEL: @slice_pairs(
// CHECK-NEXT: %inserted_slice = tensor.insert_slice %arg2 into %arg0[%arg4] [2] [1] : {{.*}} tensor<8xf32>
// CHECK-NEXT: %0 = tensor.empty() : tensor<8xf32>
// CHECK-NEXT: %extracted_slice = tensor.extract_slice %0[0] [2] [1] : {{.*}} tensor<2xf32>
// CHECK-NEXT: return %arg1, %inserted_slice, %arg0, %arg1, %arg0, %arg0, %extracted_slice : tensor<2xf32>, tensor<8xf32>, tensor<8xf32>, tensor<2xf32>, tensor<8xf32>, tensor<8xf32>, tensor<2xf32>
func.func @slice_pairs(%t: tensor<8xf32>, %p: tensor<2xf32>, %q: tensor<2xf32>, %z: tensor<0xf32>, %i: index) -> (tensor<2xf32>, tensor<8xf32>, tensor<8xf32>, tensor<2xf32>, tensor<8xf32>, tensor<8xf32>, tensor<2xf32>) {
  %0 = tensor.insert_slice %p into %t[%i] [2] [1] : tensor<2xf32> into tensor<8xf32>
  %1 = tensor.extract_slice %0[%i] [2] [1] : tensor<8xf32> to tensor<2xf32>
  %2 = tensor.insert_slice %q into %0[%i] [2] [1] : tensor<2xf32> into tensor<8xf32>
  %3 = tensor.extract_slice %t[%i] [2] [1] : tensor<8xf32> to tensor<2xf32>
  %4 = tensor.insert_slice %3 into %t[%i] [2] [1] : tensor<2xf32> into tensor<8xf32>
  %5 = tensor.insert_slice %p into %q[0] [2] [1] : tensor<2xf32> into tensor<2xf32>
  %6 = tensor.insert_slice %z into %t[%i] [0] [1] : tensor<0xf32> into tensor<8xf32>
  %7 = tensor.extract_slice %t[0] [8] [1] : tensor<8xf32> to tensor<8xf32>
  %8 = tensor.empty() : tensor<8xf32>
  %9 = tensor.extract_slice %8[0] [2] [1] : tensor<8xf32> to tensor<2xf32>
  return %1, %2, %4, %5, %6, %7, %9 : tensor<2xf32>, tensor<8xf32>, tensor<8xf32>, tensor<2xf32>, tensor<8xf32>, tensor<8xf32>, tensor<2xf32>
}

// CHECK-LABEL: @pads(
// CHECK-NEXT: %cast = tensor.cast %arg0 : {{.*}} tensor<?xf32>
// CHECK-NEXT: %padded = tensor.pad %arg0 low[1] high[2] {
// CHECK-NEXT: ^bb0(%arg3: index):
// CHECK-NEXT: tensor.yield %arg2
// CHECK-NEXT: } {kept} : {{.*}} tensor<7xf32>
// CHECK-NEXT: %cast_0 = tensor.cast %padded : {{.*}} tensor<?xf32>
// CHECK-NEXT: %0 = affine.apply affine_map<()[s0] -> (s0 + 1)>()[%arg1]
// CHECK-NEXT: %1 = affine.apply affine_map<()[s0] -> (s0 + 2)>()[%arg1]
// CHECK-NEXT: %padded_1 = tensor.pad %arg0 low[%1] high[%0] {
// CHECK-NEXT: ^bb0(%arg3: index):
// CHECK-NEXT: tensor.yield %arg2
// CHECK-NEXT: } : {{.*}} tensor<11xf32>
// CHECK-NEXT: %padded_2 = tensor.pad %arg0 nofold low[0] high[0] {
// CHECK-NEXT: ^bb0(%arg3: index):
// CHECK-NEXT: tensor.yield %arg2
// CHECK-NEXT: } : {{.*}} tensor<4xf32>
// CHECK-NEXT: return %cast_0, %padded_1, %cast, %padded_2 : tensor<?xf32>, tensor<11xf32>, tensor<?xf32>, tensor<4xf32>
func.func @pads(%t: tensor<4xf32>, %n: index, %x: f32) -> (tensor<?xf32>, tensor<11xf32>, tensor<?xf32>, tensor<4xf32>) {
  %c2 = arith.constant 2 : index
  %0 = tensor.cast %t : tensor<4xf32> to tensor<?xf32>
  %1 = tensor.pad %0 low[1] high[%c2] {
  ^bb0(%i: index):
    tensor.yield %x : f32
  } {kept} : tensor<?xf32> to tensor<?xf32>
  %2 = tensor.pad %t low[%n] high[1] {
  ^bb0(%i: index):
    tensor.yield %x : f32
  } : tensor<4xf32> to tensor<?xf32>
  %3 = tensor.pad %2 low[2] high[%n] {
  ^bb0(%i: index):
    tensor.yield %x : f32
  } : tensor<?xf32> to tensor<?xf32>
  %4 = tensor.cast %3 : tensor<?xf32> to tensor<11xf32>
  %5 = tensor.pad %0 low[0] high[0] {
  ^bb0(%i: index):
    tensor.yield %x : f32
  } : tensor<?xf32> to tensor<?xf32>
  %6 = tensor.pad %t nofold low[0] high[0] {
  ^bb0(%i: index):
    tensor.yield %x : f32
  } : tensor<4xf32> to tensor<4xf32>
  return %1, %4, %5, %6 : tensor<?xf32>, tensor<11xf32>, tensor<?xf32>, tensor<4xf32>
}

// CHECK-LABEL: @orthogonal_pads(
// CHECK-NEXT: %cst = arith.constant 0.000000e+00
// CHECK-NEXT: %extracted_slice = tensor.extract_slice %arg0[16, 4] [%arg1, %arg2] [1, 1] : {{.*}} tensor<?x?xf32>
// CHECK-NEXT: %padded = tensor.pad %extracted_slice nofold low[0, 0] high[%arg3, %arg4] {
// CHECK-NEXT: ^bb0(%arg5: index, %arg6: index):
// CHECK-NEXT: tensor.yield %cst
// CHECK-NEXT: } : {{.*}} tensor<8x4xf32>
// CHECK-NEXT: return %padded
func.func @orthogonal_pads(%t: tensor<64x64xf32>, %a: index, %b: index, %p: index, %q: index) -> tensor<8x4xf32> {
  %zero = arith.constant 0.0 : f32
  %0 = tensor.extract_slice %t[16, 0] [%a, 64] [1, 1] : tensor<64x64xf32> to tensor<?x64xf32>
  %1 = tensor.pad %0 low[0, 0] high[%p, 0] {
  ^bb0(%i: index, %j: index):
    tensor.yield %zero : f32
  } : tensor<?x64xf32> to tensor<8x64xf32>
  %2 = tensor.extract_slice %1[0, 4] [8, %b] [1, 1] : tensor<8x64xf32> to tensor<8x?xf32>
  %3 = tensor.pad %2 nofold low[0, 0] high[0, %q] {
  ^bb0(%i: index, %j: index):
    tensor.yield %zero : f32
  } : tensor<8x?xf32> to tensor<8x4xf32>
  return %3 : tensor<8x4xf32>
}

// CHECK-LABEL: @insert_into_cast(
// CHECK-NEXT: %inserted = tensor.insert %arg2 into %arg0[%arg1]
// CHECK-NEXT: %cast = tensor.cast %inserted : {{.*}} tensor<?xf32>
// CHECK-NEXT: return %cast : tensor<?xf32>
func.func @insert_into_cast(%t: tensor<4xf32>, %i: index, %x: f32) -> tensor<?xf32> {
  %0 = tensor.cast %t : tensor<4xf32> to tensor<?xf32>
  %1 = tensor.insert %x into %0[%i] : tensor<?xf32>
  return %1 : tensor<?xf32>
}

// Both types are ?x?, but the sizes may differ.
// CHECK-LABEL: @another_split(
// CHECK-NEXT: %collapsed = tensor.collapse_shape %arg0 {{\[\[}}0, 1]] : {{.*}} tensor<?xf32>
// CHECK-NEXT: %expanded = tensor.expand_shape %collapsed {{\[\[}}0, 1]] output_shape [%arg2, %arg3] : {{.*}} tensor<?x?xf32>
// CHECK-NEXT: %collapsed_0 = tensor.collapse_shape %arg1 {{\[\[}}0, 1]] : {{.*}} tensor<?xf32>
// CHECK-NEXT: %expanded_1 = tensor.expand_shape %collapsed_0 {{\[\[}}0, 1]] output_shape [%arg2, 0] : {{.*}} tensor<?x0xf32>
// CHECK-NEXT: return %expanded, %expanded_1
func.func @another_split(%t: tensor<?x?xf32>, %z: tensor<?x0xf32>, %a: index, %b: index) -> (tensor<?x?xf32>, tensor<?x0xf32>) {
  %0 = tensor.collapse_shape %t [[0, 1]] : tensor<?x?xf32> into tensor<?xf32>
  %1 = tensor.expand_shape %0 [[0, 1]] output_shape [%a, %b] : tensor<?xf32> into tensor<?x?xf32>
  %2 = tensor.collapse_shape %z [[0, 1]] : tensor<?x0xf32> into tensor<?xf32>
  %3 = tensor.expand_shape %2 [[0, 1]] output_shape [%a, 0] : tensor<?xf32> into tensor<?x0xf32>
  return %1, %3 : tensor<?x?xf32>, tensor<?x0xf32>
}

// The same dimension stays dropped, and the empty slice at the end keeps a size that is not static.
// CHECK-LABEL: @sizes_become_static(
// CHECK-NEXT: %c0 = arith.constant 0
// CHECK-NEXT: %c3 = arith.constant 3
// CHECK-NEXT: %extracted_slice = tensor.extract_slice %arg0[0, 0, 0] [1, %arg1, 1] [1, 1, 1] : {{.*}} tensor<1x?xf32>
// CHECK-NEXT: %cast = tensor.cast %extracted_slice : {{.*}} tensor<?x?xf32>
// CHECK-NEXT: %extracted_slice_0 = tensor.extract_slice %arg0[%c3, 0, 0] [%c0, 1, 1] [1, 1, 1] : {{.*}} tensor<?xf32>
// CHECK-NEXT: return %cast, %extracted_slice_0 : tensor<?x?xf32>, tensor<?xf32>
func.func @sizes_become_static(%t: tensor<3x6x2xf32>, %n: index) -> (tensor<?x?xf32>, tensor<?xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %0 = tensor.extract_slice %t[0, 0, 0] [%c1, %n, 1] [1, 1, 1] : tensor<3x6x2xf32> to tensor<?x?xf32>
  %1 = tensor.extract_slice %t[%c3, 0, 0] [%c0, 1, 1] [1, 1, 1] : tensor<3x6x2xf32> to tensor<?xf32>
  return %0, %1 : tensor<?x?xf32>, tensor<?xf32>
}

// CHECK-LABEL: @shifting_pad(
// CHECK-NEXT: %padded = tensor.pad %arg0 low[-1] high[1] {
// CHECK-NEXT: ^bb0(%arg2: index):
// CHECK-NEXT: tensor.yield %arg1
// CHECK-NEXT: } : {{.*}} tensor<4xf32>
// CHECK-NEXT: return %padded
func.func @shifting_pad(%t: tensor<4xf32>, %x: f32) -> tensor<4xf32> {
  %0 = tensor.pad %t low[-1] high[1] {
  ^bb0(%i: index):
    tensor.yield %x : f32
  } : tensor<4xf32> to tensor<4xf32>
  return %0 : tensor<4xf32>
}

// CHECK-LABEL: @generate_that_reads(
// CHECK-NEXT: %generated = tensor.generate  {
// CHECK-NEXT: ^bb0(%arg3: index):
// CHECK-NEXT: %0 = memref.load %arg0[%arg3]
// CHECK-NEXT: tensor.yield %0
// CHECK-NEXT: } : tensor<4xf32>
// CHECK-NEXT: memref.store %arg2, %arg0[%arg1]
// CHECK-NEXT: %extracted = tensor.extract %generated[%arg1]
// CHECK-NEXT: return %extracted
func.func @generate_that_reads(%m: memref<4xf32>, %i: index, %x: f32) -> f32 {
  %0 = tensor.generate {
  ^bb0(%j: index):
    %old = memref.load %m[%j] : memref<4xf32>
    tensor.yield %old : f32
  } : tensor<4xf32>
  memref.store %x, %m[%i] : memref<4xf32>
  %1 = tensor.extract %0[%i] : tensor<4xf32>
  return %1 : f32
}

// CHECK-LABEL: @huge_sizes(
// CHECK-NEXT: %c4294967296 = arith.constant 4294967296
// CHECK-NEXT: %0 = tensor.empty(%c4294967296, %c4294967296) : tensor<?x?xf32>
// CHECK-NEXT: return %0
func.func @huge_sizes() -> tensor<?x?xf32> {
  %big = arith.constant 4294967296 : index
  %0 = tensor.empty(%big, %big) : tensor<?x?xf32>
  return %0 : tensor<?x?xf32>
}

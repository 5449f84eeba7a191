// RUN: shale-opt %s --linalg-fuse-elementwise-ops --mlir-print-local-scope | FileCheck %s

// CHECK-LABEL: @transposed_producer_with_index
// CHECK-NEXT: %0 = linalg.generic
// CHECK-SAME: -> (d0, d1)>
// CHECK-SAME: outs(%arg1 : tensor<3x2xindex>)
// CHECK-NEXT: ^bb0
// CHECK-NEXT: %1 = linalg.index 1
// CHECK-NEXT: %2 = arith.addi %1, %out
// CHECK-NEXT: linalg.yield %2
// CHECK-NEXT: }
// CHECK-NEXT: return %0
func.func @transposed_producer_with_index(%x: tensor<2x3xindex>, %y: tensor<3x2xindex>) -> tensor<3x2xindex> {
  %0 = linalg.generic {indexing_maps = [affine_map<(a, b) -> (a, b)>],
      iterator_types = ["parallel", "parallel"]}
      outs(%x : tensor<2x3xindex>) {
  ^bb0(%old: index):
    %row = linalg.index 0 : index
    linalg.yield %row : index
  } -> tensor<2x3xindex>
  %1 = linalg.generic {indexing_maps = [affine_map<(a, b) -> (b, a)>, affine_map<(a, b) -> (a, b)>],
      iterator_types = ["parallel", "parallel"]}
      ins(%0 : tensor<2x3xindex>) outs(%y : tensor<3x2xindex>) {
  ^bb0(%in: index, %old: index):
    %sum = arith.addi %in, %old : index
    linalg.yield %sum : index
  } -> tensor<3x2xindex>
  return %1 : tensor<3x2xindex>
}

// The yield must follow the argument that stays.
// CHECK-LABEL: @repeated_input_is_yielded
// CHECK-NEXT: %0 = tensor.empty() : tensor<2xf32>
// CHECK-NEXT: %1 = linalg.generic
// CHECK-SAME: -> ()>{{.*}}-> (d0)>
// CHECK-SAME: ins(%arg2 : f32) outs(%0 : tensor<2xf32>)
// CHECK-NEXT: ^bb0
// CHECK-NEXT: vector.print %in
// CHECK-NEXT: linalg.yield %in
// CHECK-NEXT: }
// CHECK-NEXT: return %1
func.func @repeated_input_is_yielded(%x: tensor<2xf32>, %y: tensor<2xf32>, %f: f32) -> tensor<2xf32> {
  %0 = linalg.generic {indexing_maps = [affine_map<(a) -> ()>, affine_map<(a) -> (a)>, affine_map<(a) -> ()>, affine_map<(a) -> (a)>],
      iterator_types = ["parallel"]}
      ins(%f, %x, %f : f32, tensor<2xf32>, f32) outs(%y : tensor<2xf32>) {
  ^bb0(%first: f32, %in: f32, %second: f32, %old: f32):
    vector.print %first : f32
    linalg.yield %second : f32
  } -> tensor<2xf32>
  return %0 : tensor<2xf32>
}

// CHECK-LABEL: @fill_and_splat_become_scalars
// CHECK-NEXT: %cst = arith.constant 2.000000e+00 : f32
// CHECK-NEXT: %0 = tensor.empty() : tensor<4xf32>
// CHECK-NEXT: %1 = linalg.generic
// CHECK-SAME: -> (d0)>
// CHECK-SAME: outs(%0 : tensor<4xf32>)
// CHECK-NEXT: ^bb0
// CHECK-NEXT: %2 = arith.subf %arg1, %cst
// CHECK-NEXT: linalg.yield %2
// CHECK-NEXT: }
// CHECK-NEXT: return %1
func.func @fill_and_splat_become_scalars(%x: tensor<4xf32>, %f: f32) -> tensor<4xf32> {
  %two = arith.constant dense<2.0> : tensor<4xf32>
  %0 = linalg.fill ins(%f : f32) outs(%x : tensor<4xf32>) -> tensor<4xf32>
  %1 = linalg.generic {indexing_maps = [affine_map<(a) -> (a)>, affine_map<(a) -> (a)>, affine_map<(a) -> (a)>],
      iterator_types = ["parallel"]}
      ins(%0, %two : tensor<4xf32>, tensor<4xf32>) outs(%x : tensor<4xf32>) {
  ^bb0(%a: f32, %b: f32, %old: f32):
    %difference = arith.subf %a, %b : f32
    linalg.yield %difference : f32
  } -> tensor<4xf32>
  return %1 : tensor<4xf32>
}

// CHECK-LABEL: @unused_accumulation
// CHECK-NEXT: %0 = linalg.generic
// CHECK-SAME: -> (d0)>{{.*}}-> ()>
// CHECK-SAME: ins(%arg0 : tensor<4xf32>) outs(%arg1 : tensor<f32>)
// CHECK-NEXT: ^bb0
// CHECK-NEXT: %1 = arith.mulf %in, %out
// CHECK-NEXT: linalg.yield %1
// CHECK-NEXT: }
// CHECK-NEXT: return %0
func.func @unused_accumulation(%x: tensor<4xf32>, %y: tensor<f32>) -> tensor<f32> {
  %0:2 = linalg.generic {indexing_maps = [affine_map<(a) -> (a)>, affine_map<(a) -> ()>, affine_map<(a) -> ()>],
      iterator_types = ["reduction"]}
      ins(%x : tensor<4xf32>) outs(%y, %y : tensor<f32>, tensor<f32>) {
  ^bb0(%in: f32, %a: f32, %b: f32):
    %sum = arith.addf %in, %a : f32
    %product = arith.mulf %in, %b : f32
    linalg.yield %sum, %product : f32, f32
  } -> (tensor<f32>, tensor<f32>)
  return %0#1 : tensor<f32>
}

// CHECK-LABEL: @constant_is_transposed
// CHECK-NEXT{LITERAL}: %cst = arith.constant dense<[[1, 4], [2, 5], [3, 6]]> : tensor<3x2xi8>
// CHECK-NEXT: return %cst
func.func @constant_is_transposed(%y: tensor<3x2xi8>) -> tensor<3x2xi8> {
  %table = arith.constant dense<[[1, 2, 3], [4, 5, 6]]> : tensor<2x3xi8>
  %0 = linalg.transpose ins(%table : tensor<2x3xi8>) outs(%y : tensor<3x2xi8>) permutation = [1, 0]
  return %0 : tensor<3x2xi8>
}

// CHECK-LABEL: @producer_is_expanded
// CHECK-NEXT{LITERAL}: %expanded = tensor.expand_shape %arg0 [[0, 1]] output_shape [2, 3] : tensor<6xindex> into tensor<2x3xindex>
// CHECK-NEXT: %0 = linalg.generic
// CHECK-SAME: -> (d0, d1)>
// CHECK-SAME: outs(%expanded : tensor<2x3xindex>)
// CHECK-NEXT: ^bb0
// CHECK-NEXT: %1 = linalg.index 1
// CHECK-NEXT: %2 = linalg.index 0
// CHECK-NEXT: %3 = affine.apply affine_map<()[s0, s1] -> (s0 + s1 * 3)>()[%1, %2]
// CHECK-NEXT: %4 = arith.addi %3, %out
// CHECK-NEXT: linalg.yield %4
// CHECK-NEXT: }
// CHECK-NEXT: return %0
func.func @producer_is_expanded(%x: tensor<6xindex>) -> tensor<2x3xindex> {
  %0 = linalg.generic {indexing_maps = [affine_map<(a) -> (a)>],
      iterator_types = ["parallel"]}
      outs(%x : tensor<6xindex>) {
  ^bb0(%old: index):
    %at = linalg.index 0 : index
    %sum = arith.addi %at, %old : index
    linalg.yield %sum : index
  } -> tensor<6xindex>
  %1 = tensor.expand_shape %0 [[0, 1]] output_shape [2, 3] : tensor<6xindex> into tensor<2x3xindex>
  return %1 : tensor<2x3xindex>
}

// CHECK-LABEL: @pad_goes_before_collapse
// CHECK-NEXT: %padded = tensor.pad %arg0 low[0, 0, 1] high[0, 0, 2] {
// CHECK-NEXT: ^bb0(%arg2: index, %arg3: index, %arg4: index):
// CHECK-NEXT: tensor.yield %arg1
// CHECK-NEXT: } : tensor<2x3x?xf32> to tensor<2x3x?xf32>
// CHECK-NEXT{LITERAL}: %collapsed = tensor.collapse_shape %padded [[0, 1], [2]] : tensor<2x3x?xf32> into tensor<6x?xf32>
// CHECK-NEXT: return %collapsed
func.func @pad_goes_before_collapse(%x: tensor<2x3x?xf32>, %f: f32) -> tensor<6x?xf32> {
  %c1 = arith.constant 1 : index
  %0 = tensor.collapse_shape %x [[0, 1], [2]] : tensor<2x3x?xf32> into tensor<6x?xf32>
  %1 = tensor.pad %0 low[0, %c1] high[0, 2] {
  ^bb0(%row: index, %column: index):
    tensor.yield %f : f32
  } : tensor<6x?xf32> to tensor<6x?xf32>
  return %1 : tensor<6x?xf32>
}

// CHECK-LABEL: @reshapes_change_places
// CHECK-NEXT{LITERAL}: %expanded = tensor.expand_shape %arg0 [[0], [1], [2, 3]] output_shape [2, 3, 4, 5] : tensor<2x3x20xf32> into tensor<2x3x4x5xf32>
// CHECK-NEXT{LITERAL}: %collapsed = tensor.collapse_shape %expanded [[0, 1], [2], [3]] : tensor<2x3x4x5xf32> into tensor<6x4x5xf32>
// CHECK-NEXT: return %collapsed
func.func @reshapes_change_places(%x: tensor<2x3x20xf32>) -> tensor<6x4x5xf32> {
  %0 = tensor.collapse_shape %x [[0, 1], [2]] : tensor<2x3x20xf32> into tensor<6x20xf32>
  %1 = tensor.expand_shape %0 [[0], [1, 2]] output_shape [6, 4, 5] : tensor<6x20xf32> into tensor<6x4x5xf32>
  return %1 : tensor<6x4x5xf32>
}

// Its sizes need fit only if the branch is taken.
// CHECK-LABEL: @guarded_expansion_stays
// CHECK-NEXT: %0 = linalg.fill ins(%arg3{{.*}}) outs(%arg0{{.*}})
// CHECK-NEXT: %1 = scf.if %arg4 -> (tensor<?x2xf32>) {
// CHECK-NEXT{LITERAL}: %expanded = tensor.expand_shape %0 [[0, 1]] output_shape [%arg2, 2] : tensor<?xf32> into tensor<?x2xf32>
// CHECK-NEXT: scf.yield %expanded : tensor<?x2xf32>
// CHECK-NEXT: } else {
// CHECK-NEXT: scf.yield %arg1 : tensor<?x2xf32>
// CHECK-NEXT: }
// CHECK-NEXT: return %1
func.func @guarded_expansion_stays(%x: tensor<?xf32>, %y: tensor<?x2xf32>, %i: index, %f: f32, %p: i1) -> tensor<?x2xf32> {
  %0 = linalg.fill ins(%f : f32) outs(%x : tensor<?xf32>) -> tensor<?xf32>
  %1 = scf.if %p -> tensor<?x2xf32> {
    %pairs = tensor.expand_shape %0 [[0, 1]] output_shape [%i, 2] : tensor<?xf32> into tensor<?x2xf32>
    scf.yield %pairs : tensor<?x2xf32>
  } else {
    scf.yield %y : tensor<?x2xf32>
  }
  return %1 : tensor<?x2xf32>
}

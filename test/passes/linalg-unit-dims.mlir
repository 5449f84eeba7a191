// RUN: shale-opt %s --linalg-fold-unit-extent-dims --mlir-print-local-scope | FileCheck %s

// CHECK-LABEL: @unit_reduction_becomes_elementwise
// CHECK-NEXT: %c0 = arith.constant 0 : index
// CHECK-NEXT: %dim = tensor.dim %arg1, %c0
// CHECK-NEXT: %0 = tensor.empty(%dim) : tensor<?xf32>
// CHECK-NEXT{LITERAL}: %collapsed = tensor.collapse_shape %arg0 [[0, 1]] : tensor<?x1xf32> into tensor<?xf32>
// CHECK-NEXT: %1 = linalg.generic
// CHECK-SAME: -> (d0)>{{.*}}-> (d0)>{{.*}}-> (d0)>
// CHECK-SAME: ins(%collapsed, %arg1 : tensor<?xf32>, tensor<?xf32>) outs(%0 : tensor<?xf32>)
// CHECK-NEXT: ^bb0
// CHECK-NEXT: %2 = arith.addf %in, %in_0
// CHECK-NEXT: linalg.yield %2
// CHECK-NEXT: }
// CHECK-NEXT: return %1
func.func @unit_reduction_becomes_elementwise(%x: tensor<?x1xf32>, %y: tensor<?xf32>) -> tensor<?xf32> {
  %0 = linalg.generic {indexing_maps = [affine_map<(a, b) -> (a, b)>, affine_map<(a, b) -> (a)>],
      iterator_types = ["parallel", "reduction"]}
      ins(%x : tensor<?x1xf32>) outs(%y : tensor<?xf32>) {
  ^bb0(%in: f32, %old: f32):
    %sum = arith.addf %in, %old : f32
    linalg.yield %sum : f32
  } -> tensor<?xf32>
  return %0 : tensor<?xf32>
}

// CHECK-LABEL: @indices_are_renumbered
// CHECK-NEXT: %c0 = arith.constant 0 : index
// CHECK-NEXT{LITERAL}: %collapse_shape = memref.collapse_shape %arg0 [[0, 1]] : memref<1x5xindex> into memref<5xindex>
// CHECK-NEXT: linalg.generic
// CHECK-SAME: -> (d0)>
// CHECK-SAME: outs(%collapse_shape : memref<5xindex>)
// CHECK-NEXT: ^bb0
// CHECK-NEXT: %0 = linalg.index 0
// CHECK-NEXT: %1 = arith.subi %c0, %0
// CHECK-NEXT: linalg.yield %1
// CHECK-NEXT: }
// CHECK-NEXT: return
func.func @indices_are_renumbered(%x: memref<1x5xindex>) {
  linalg.generic {indexing_maps = [affine_map<(a, b) -> (a, b)>],
      iterator_types = ["parallel", "parallel"]}
      outs(%x : memref<1x5xindex>) {
  ^bb0(%old: index):
    %row = linalg.index 0 : index
    %column = linalg.index 1 : index
    %difference = arith.subi %row, %column : index
    linalg.yield %difference : index
  }
  return
}

// CHECK-LABEL: @pad
// CHECK-NEXT{LITERAL}: %collapsed = tensor.collapse_shape %arg0 [[0, 1]] : tensor<1x3xf32> into tensor<3xf32>
// CHECK-NEXT: %padded = tensor.pad %collapsed low[%arg1] high[2] {
// CHECK-NEXT: ^bb0(%arg3: index):
// CHECK-NEXT: tensor.yield %arg2
// CHECK-NEXT: } : tensor<3xf32> to tensor<?xf32>
// CHECK-NEXT: %0 = affine.apply affine_map<()[s0] -> (s0 + 5)>()[%arg1]
// CHECK-NEXT{LITERAL}: %expanded = tensor.expand_shape %padded [[0, 1]] output_shape [1, %0] : tensor<?xf32> into tensor<1x?xf32>
// CHECK-NEXT: return %expanded
func.func @pad(%x: tensor<1x3xf32>, %i: index, %f: f32) -> tensor<1x?xf32> {
  %c2 = arith.constant 2 : index
  %0 = tensor.pad %x low[0, %i] high[0, %c2] {
  ^bb0(%row: index, %column: index):
    tensor.yield %f : f32
  } : tensor<1x3xf32> to tensor<1x?xf32>
  return %0 : tensor<1x?xf32>
}

// CHECK-LABEL: @slices
// CHECK-NEXT: %extracted_slice = tensor.extract_slice %arg0[%arg1, 0] [1, 4] [1, 1] : tensor<4x4xf32> to tensor<4xf32>
// CHECK-NEXT: %inserted_slice = tensor.insert_slice %extracted_slice into %arg0[%arg2, 0] [1, 4] [1, 1] : tensor<4xf32> into tensor<4x4xf32>
// CHECK-NEXT: return %inserted_slice
func.func @slices(%x: tensor<4x4xf32>, %i: index, %j: index) -> tensor<4x4xf32> {
  %0 = tensor.extract_slice %x[%i, 0] [1, 4] [1, 1] : tensor<4x4xf32> to tensor<1x4xf32>
  %1 = tensor.insert_slice %0 into %x[%j, 0] [1, 4] [1, 1] : tensor<1x4xf32> into tensor<4x4xf32>
  return %1 : tensor<4x4xf32>
}

// One step of a stride-2 window leaves the last element unread, which a plain loop over the taps could not.
// CHECK-LABEL: @window_short_of_the_end
// CHECK: linalg.generic {{.*}} ins(%arg0, %arg1 : tensor<3xi32>, tensor<2xi32>) outs(%arg2 : tensor<1xi32>)
func.func @window_short_of_the_end(%x: tensor<3xi32>, %taps: tensor<2xi32>, %init: tensor<1xi32>) -> tensor<1xi32> {
  %y = linalg.generic {
      indexing_maps = [affine_map<(i, k) -> (i * 2 + k)>, affine_map<(i, k) -> (k)>, affine_map<(i, k) -> (i)>],
      iterator_types = ["parallel", "reduction"]}
      ins(%x, %taps : tensor<3xi32>, tensor<2xi32>) outs(%init : tensor<1xi32>) {
  ^bb0(%a: i32, %w: i32, %sum: i32):
    %product = arith.muli %a, %w : i32
    %next = arith.addi %sum, %product : i32
    linalg.yield %next : i32
  } -> tensor<1xi32>
  return %y : tensor<1xi32>
}

// RUN: shale-opt %s --canonicalize --mlir-print-local-scope | FileCheck %s

// CHECK-LABEL: @transposes_merge
// CHECK-NEXT: %transposed = linalg.transpose ins(%arg0{{.*}}) outs(%arg2{{.*}}) permutation = [2, 1, 0]
// CHECK-NEXT: return %transposed
func.func @transposes_merge(%x: tensor<2x3x4xf32>, %y: tensor<3x4x2xf32>, %z: tensor<4x3x2xf32>) -> tensor<4x3x2xf32> {
  %0 = linalg.transpose ins(%x : tensor<2x3x4xf32>) outs(%y : tensor<3x4x2xf32>) permutation = [1, 2, 0]
  %1 = linalg.transpose ins(%0 : tensor<3x4x2xf32>) outs(%z : tensor<4x3x2xf32>) permutation = [1, 0, 2]
  return %1 : tensor<4x3x2xf32>
}

// CHECK-LABEL: @transpose_goes_before_broadcast
// CHECK-NEXT: %0 = tensor.empty() : tensor<3x2xf32>
// CHECK-NEXT: %transposed = linalg.transpose ins(%arg0{{.*}}) outs(%0{{.*}}) permutation = [1, 0]
// CHECK-NEXT: %broadcasted = linalg.broadcast ins(%transposed{{.*}}) outs(%arg2{{.*}}) dimensions = [0]
// CHECK-NEXT: return %broadcasted : tensor<5x3x2xf32>
func.func @transpose_goes_before_broadcast(%x: tensor<2x3xf32>, %y: tensor<2x5x3xf32>, %z: tensor<5x3x2xf32>) -> tensor<5x3x2xf32> {
  %0 = linalg.broadcast ins(%x : tensor<2x3xf32>) outs(%y : tensor<2x5x3xf32>) dimensions = [1]
  %1 = linalg.transpose ins(%0 : tensor<2x5x3xf32>) outs(%z : tensor<5x3x2xf32>) permutation = [1, 2, 0]
  return %1 : tensor<5x3x2xf32>
}

// CHECK-LABEL: @broadcasts_merge
// CHECK-NEXT: %broadcasted = linalg.broadcast ins(%arg0{{.*}}) outs(%arg2{{.*}}) dimensions = [0, 2]
// CHECK-NEXT: return %broadcasted : tensor<5x2x3xf32>
func.func @broadcasts_merge(%x: tensor<2xf32>, %y: tensor<2x3xf32>, %z: tensor<5x2x3xf32>) -> tensor<5x2x3xf32> {
  %0 = linalg.broadcast ins(%x : tensor<2xf32>) outs(%y : tensor<2x3xf32>) dimensions = [1]
  %1 = linalg.broadcast ins(%0 : tensor<2x3xf32>) outs(%z : tensor<5x2x3xf32>) dimensions = [0]
  return %1 : tensor<5x2x3xf32>
}

// CHECK-LABEL: @users_of_a_fill
// CHECK-NEXT{LITERAL}: %collapsed = tensor.collapse_shape %arg0 [[0, 1]] : tensor<2x3xf32> into tensor<6xf32>
// CHECK-NEXT: %0 = linalg.fill ins(%arg3{{.*}}) outs(%collapsed{{.*}})
// CHECK-NEXT: %1 = linalg.fill ins(%arg3{{.*}}) outs(%arg1{{.*}})
// CHECK-NEXT: return %arg3, %0, %1, %arg0
func.func @users_of_a_fill(%x: tensor<2x3xf32>, %y: tensor<3x2xf32>, %i: index, %f: f32) -> (f32, tensor<6xf32>, tensor<3x2xf32>, tensor<2x3xf32>) {
  %0 = linalg.fill ins(%f : f32) outs(%x : tensor<2x3xf32>) -> tensor<2x3xf32>
  %1 = tensor.extract %0[%i, %i] : tensor<2x3xf32>
  %2 = tensor.collapse_shape %0 [[0, 1]] : tensor<2x3xf32> into tensor<6xf32>
  %3 = linalg.transpose ins(%0 : tensor<2x3xf32>) outs(%y : tensor<3x2xf32>) permutation = [1, 0]
  %4 = linalg.copy ins(%x : tensor<2x3xf32>) outs(%0 : tensor<2x3xf32>) -> tensor<2x3xf32>
  return %1, %2, %3, %4 : f32, tensor<6xf32>, tensor<3x2xf32>, tensor<2x3xf32>
}

// CHECK-LABEL: @pad_of_a_fill
// CHECK-NEXT: %0 = affine.apply affine_map<()[s0] -> (s0 + 5)>()[%arg1]
// CHECK-NEXT: %1 = tensor.empty(%0) : tensor<?xf32>
// CHECK-NEXT: %2 = linalg.fill ins(%arg2{{.*}}) outs(%1{{.*}})
// CHECK-NEXT: return %2
func.func @pad_of_a_fill(%x: tensor<2xf32>, %i: index, %f: f32) -> tensor<?xf32> {
  %0 = linalg.fill ins(%f : f32) outs(%x : tensor<2xf32>) -> tensor<2xf32>
  %1 = tensor.pad %0 low[%i] high[3] {
  ^bb0(%at: index):
    tensor.yield %f : f32
  } : tensor<2xf32> to tensor<?xf32>
  return %1 : tensor<?xf32>
}

// The source may be empty, and then starts at the end, where no literal offset may.
// CHECK-LABEL: @all_padding_at_the_end
// CHECK-NEXT: %c4 = arith.constant 4 : index
// CHECK-NEXT: %c0 = arith.constant 0 : index
// CHECK-NEXT: %0 = linalg.fill ins(%arg3{{.*}}) outs(%arg0{{.*}})
// CHECK-NEXT: %dim = tensor.dim %arg1, %c0
// CHECK-NEXT: %inserted_slice = tensor.insert_slice %arg1 into %0[%c4] [%dim] [1] : tensor<?xf32> into tensor<4xf32>
// CHECK-NEXT: return %inserted_slice
func.func @all_padding_at_the_end(%x: tensor<4xf32>, %y: tensor<?xf32>, %i: index, %f: f32) -> tensor<4xf32> {
  %0 = linalg.fill ins(%f : f32) outs(%x : tensor<4xf32>) -> tensor<4xf32>
  %1 = tensor.pad %y low[3] high[0] {
  ^bb0(%at: index):
    tensor.yield %f : f32
  } : tensor<?xf32> to tensor<?xf32>
  %2 = tensor.insert_slice %1 into %0[1] [%i] [1] : tensor<?xf32> into tensor<4xf32>
  return %2 : tensor<4xf32>
}

// CHECK-LABEL: @cast_goes_on_the_init
// CHECK-NEXT: %cast = tensor.cast %arg0 : tensor<?xf32> to tensor<7xf32>
// CHECK-NEXT: %0 = linalg.fill ins(%arg1{{.*}}) outs(%cast{{.*}})
// CHECK-NEXT: return %0
func.func @cast_goes_on_the_init(%x: tensor<?xf32>, %f: f32) -> tensor<7xf32> {
  %0 = linalg.fill ins(%f : f32) outs(%x : tensor<?xf32>) -> tensor<?xf32>
  %1 = tensor.cast %0 : tensor<?xf32> to tensor<7xf32>
  return %1 : tensor<7xf32>
}

// CHECK-LABEL: @idle_ops_on_buffers
// CHECK-NEXT: linalg.fill ins(%arg2{{.*}}) outs(%arg0{{.*}})
// CHECK-NEXT: return
func.func @idle_ops_on_buffers(%x: memref<3xf32>, %y: memref<3x0xf32>, %f: f32) {
  linalg.copy ins(%x : memref<3xf32>) outs(%x : memref<3xf32>)
  linalg.fill ins(%f : f32) outs(%y : memref<3x0xf32>)
  %0 = memref.cast %x : memref<3xf32> to memref<?xf32>
  linalg.fill ins(%f : f32) outs(%0 : memref<?xf32>)
  return
}

// Without the cast, this would not verify.
// CHECK-LABEL: @buffers_that_disagree_stay_cast
// CHECK-NEXT: %cast = memref.cast %arg0 : memref<3xf32> to memref<?xf32>
// CHECK-NEXT: linalg.copy ins(%arg1{{.*}}) outs(%cast{{.*}})
// CHECK-NEXT: return
func.func @buffers_that_disagree_stay_cast(%x: memref<3xf32>, %y: memref<2xf32>) {
  %0 = memref.cast %x : memref<3xf32> to memref<?xf32>
  linalg.copy ins(%y : memref<2xf32>) outs(%0 : memref<?xf32>)
  return
}

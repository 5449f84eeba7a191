// Work that is cut into blocks or slices for the cache, with ragged ends, gives the interpreter's results on any number
// of threads.
// RUN: %python -B %S/compare.py %s --tiles-for=avx2
// RUN: shale compile %s --emit=mlir -o %t --explain --tiles-for=avx2 --threads=2 2>&1 | FileCheck %s

// The 301 rows do not divide evenly, so the last block overlaps the one before.
// CHECK: contraction, rows, contraction, lines
func.func @attention(%q: tensor<301x4xf32>, %k: tensor<4x270xf32>, %v: tensor<270x5xf32>) -> tensor<301x5xf32> {
  %zeros = arith.constant dense<0.0> : tensor<301x270xf32>
  %init = arith.constant dense<0.0> : tensor<301x5xf32>
  %0 = linalg.matmul ins(%q, %k : tensor<301x4xf32>, tensor<4x270xf32>) outs(%zeros : tensor<301x270xf32>) -> tensor<301x270xf32>
  %1 = linalg.softmax dimension(1) ins(%0 : tensor<301x270xf32>) outs(%zeros : tensor<301x270xf32>) -> tensor<301x270xf32>
  %2 = linalg.matmul ins(%1, %v : tensor<301x270xf32>, tensor<270x5xf32>) outs(%init : tensor<301x5xf32>) -> tensor<301x5xf32>
  return %2 : tensor<301x5xf32>
}

// CHECK-NOT: plain loops
// CHECK: contraction, rows, contraction, lines
// CHECK-NEXT: tasks: ?
// Inputs: 3x157x4 3x4x37 3x37x5
func.func @dynamic_attention(%q: tensor<?x?x4xf32>, %k: tensor<?x4x?xf32>, %v: tensor<?x?x5xf32>) -> tensor<?x?x5xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : f32
  %heads = tensor.dim %q, %c0 : tensor<?x?x4xf32>
  %rows = tensor.dim %q, %c1 : tensor<?x?x4xf32>
  %columns = tensor.dim %v, %c1 : tensor<?x?x5xf32>
  %zeros = tensor.splat %zero[%heads, %rows, %columns] : tensor<?x?x?xf32>
  %init = tensor.splat %zero[%heads, %rows] : tensor<?x?x5xf32>
  %0 = linalg.batch_matmul ins(%q, %k : tensor<?x?x4xf32>, tensor<?x4x?xf32>) outs(%zeros : tensor<?x?x?xf32>) -> tensor<?x?x?xf32>
  %1 = linalg.softmax dimension(2) ins(%0 : tensor<?x?x?xf32>) outs(%zeros : tensor<?x?x?xf32>) -> tensor<?x?x?xf32>
  %2 = linalg.batch_matmul ins(%1, %v : tensor<?x?x?xf32>, tensor<?x?x5xf32>) outs(%init : tensor<?x?x5xf32>) -> tensor<?x?x5xf32>
  return %2 : tensor<?x?x5xf32>
}

// CHECK: copy, fill, reduction, lines
func.func @padded_pool(%x: tensor<1x37x50x50xf32>, %window: tensor<3x3xf32>, %init: tensor<1x37x25x25xf32>) -> tensor<1x37x25x25xf32> {
  %border = arith.constant 0.5 : f32
  %padded = tensor.pad %x low[0, 0, 1, 1] high[0, 0, 1, 1] {
  ^bb0(%n: index, %c: index, %i: index, %j: index):
    tensor.yield %border : f32
  } : tensor<1x37x50x50xf32> to tensor<1x37x52x52xf32>
  %0 = linalg.pooling_nchw_max {strides = dense<2> : vector<2xi64>, dilations = dense<1> : vector<2xi64>}
      ins(%padded, %window : tensor<1x37x52x52xf32>, tensor<3x3xf32>) outs(%init : tensor<1x37x25x25xf32>) -> tensor<1x37x25x25xf32>
  return %0 : tensor<1x37x25x25xf32>
}

// Only the last slice applies the tanh.
// CHECK: f32 [{{.*}} lanes, {{[2-9]}}, 19 by {{.*}}] over [{{[0-9]+}}]
func.func @slices(%a: tensor<19x7000xf32>, %b: tensor<7000x23xf32>, %c: tensor<19x23xf32>) -> tensor<19x23xf32> {
  %0 = linalg.matmul ins(%a, %b : tensor<19x7000xf32>, tensor<7000x23xf32>) outs(%c : tensor<19x23xf32>) -> tensor<19x23xf32>
  %small = arith.constant dense<0.01> : tensor<19x23xf32>
  %1 = arith.mulf %0, %small : tensor<19x23xf32>
  %2 = math.tanh %1 : tensor<19x23xf32>
  return %2 : tensor<19x23xf32>
}

// CHECK: f32 [? in 1x8 lanes, ?, ? by {{.}}] over [4096]{{.*}}instead, if the loop in lanes has up to 8
// Inputs: 11x4200 4200x7 11x7
func.func @dynamic_slices(%a: tensor<?x?xf32>, %b: tensor<?x?xf32>, %c: tensor<?x?xf32>) -> tensor<?x?xf32> {
  %0 = linalg.matmul ins(%a, %b : tensor<?x?xf32>, tensor<?x?xf32>) outs(%c : tensor<?x?xf32>) -> tensor<?x?xf32>
  return %0 : tensor<?x?xf32>
}

// Each key serves three heads, and is read in place.
// CHECK-NOT: copy
// CHECK: contraction, line [[#@LINE+5]]
func.func @shared_keys(%q: tensor<6x5x8xf32>, %k: tensor<2x8x20xf32>, %init: tensor<6x5x20xf32>) -> tensor<6x5x20xf32> {
  %empty = tensor.empty() : tensor<2x3x8x20xf32>
  %repeated = linalg.broadcast ins(%k : tensor<2x8x20xf32>) outs(%empty : tensor<2x3x8x20xf32>) dimensions = [1]
  %keys = tensor.collapse_shape %repeated [[0, 1], [2], [3]] : tensor<2x3x8x20xf32> into tensor<6x8x20xf32>
  %0 = linalg.batch_matmul ins(%q, %keys : tensor<6x5x8xf32>, tensor<6x8x20xf32>) outs(%init : tensor<6x5x20xf32>) -> tensor<6x5x20xf32>
  return %0 : tensor<6x5x20xf32>
}

// CHECK: 6 by 6, 6 by 6, 32 in 1x8 lanes
// Inputs: 2x14x14x32 3x3x32x32 2x12x12x32
func.func @winograd_of_any_batch(%x: tensor<?x14x14x32xf32>, %w: tensor<3x3x32x32xf32>, %y: tensor<?x12x12x32xf32>) -> tensor<?x12x12x32xf32> {
  %0 = linalg.conv_2d_nhwc_hwcf ins(%x, %w : tensor<?x14x14x32xf32>, tensor<3x3x32x32xf32>) outs(%y : tensor<?x12x12x32xf32>) -> tensor<?x12x12x32xf32>
  return %0 : tensor<?x12x12x32xf32>
}

// The matrix is read eight whole rows at a time, and only the last slice applies the tanh.
// CHECK: f32 [38, 603 in {{.*}}, 3 by 3] over [8], streamed along rows
func.func @streams(%a: tensor<3x301xf32>, %b: tensor<301x603xf32>, %c: tensor<3x603xf32>) -> tensor<3x603xf32> {
  %0 = linalg.matmul ins(%a, %b : tensor<3x301xf32>, tensor<301x603xf32>) outs(%c : tensor<3x603xf32>) -> tensor<3x603xf32>
  %1 = math.tanh %0 : tensor<3x603xf32>
  return %1 : tensor<3x603xf32>
}

// CHECK: f32 [2, 38, 603 in {{.*}}] over [8], streamed along rows
func.func @streamed_columns(%x: tensor<2x301x603xf32>, %init: tensor<2x603xf32>) -> tensor<2x603xf32> {
  %0 = linalg.reduce { arith.maximumf } ins(%x : tensor<2x301x603xf32>) outs(%init : tensor<2x603xf32>) dimensions = [1]
  return %0 : tensor<2x603xf32>
}

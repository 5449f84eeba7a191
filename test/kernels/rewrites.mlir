// Products that are rewritten to need fewer multiplications give the interpreter's results.
// RUN: %python -B %S/compare.py %s
// RUN: shale compile %s --emit=mlir -o %t --explain --tiles-for=avx2 2>&1 | FileCheck %s

// Of the three taps each way, a phase has one or two.
// CHECK-DAG: over [5, 2, 2
// CHECK-DAG: over [5]
func.func @transposed_convolution(%x: tensor<2x5x6x7xf32>, %w: tensor<9x5x3x3xf32>, %y: tensor<2x9x11x14xf32>) -> tensor<2x9x11x14xf32> {
  %zeros = arith.constant dense<0.0> : tensor<2x5x13x16xf32>
  %spread = tensor.insert_slice %x into %zeros[0, 0, 1, 2] [2, 5, 6, 7] [1, 1, 2, 2] : tensor<2x5x6x7xf32> into tensor<2x5x13x16xf32>
  %0 = linalg.conv_2d_nchw_fchw ins(%spread, %w : tensor<2x5x13x16xf32>, tensor<9x5x3x3xf32>) outs(%y : tensor<2x9x11x14xf32>) -> tensor<2x9x11x14xf32>
  return %0 : tensor<2x9x11x14xf32>
}

// One phase in three has no tap at all.
func.func @stride_beyond_the_window(%x: tensor<1x20x4xf32>, %w: tensor<2x4x6xf32>, %y: tensor<1x66x6xf32>) -> tensor<1x66x6xf32> {
  %zeros = arith.constant dense<0.0> : tensor<1x67x4xf32>
  %spread = tensor.insert_slice %x into %zeros[0, 4, 0] [1, 20, 4] [1, 3, 1] : tensor<1x20x4xf32> into tensor<1x67x4xf32>
  %0 = linalg.conv_1d_nwc_wcf ins(%spread, %w : tensor<1x67x4xf32>, tensor<2x4x6xf32>) outs(%y : tensor<1x66x6xf32>) -> tensor<1x66x6xf32>
  return %0 : tensor<1x66x6xf32>
}

func.func @spread_over_ones(%x: tensor<5x19xf32>) -> tensor<17x40xf32> {
  %ones = arith.constant dense<1.0> : tensor<17x40xf32>
  %0 = tensor.insert_slice %x into %ones[4, 1] [5, 19] [3, 2] : tensor<5x19xf32> into tensor<17x40xf32>
  return %0 : tensor<17x40xf32>
}

// CHECK: i32 [{{.*}}] over [21]
func.func @signed_pairs(%a: tensor<33x42xi8>, %b: tensor<42x37xi8>, %c: tensor<33x37xi32>) -> tensor<33x37xi32> {
  %scale = arith.constant dense<37> : tensor<33x42xi8>
  %wrapped = arith.muli %a, %scale : tensor<33x42xi8>
  %low = arith.constant -128 : i32
  %high = arith.constant 100 : i32
  %0 = linalg.quantized_matmul ins(%wrapped, %b, %low, %high : tensor<33x42xi8>, tensor<42x37xi8>, i32, i32) outs(%c : tensor<33x37xi32>) -> tensor<33x37xi32>
  return %0 : tensor<33x37xi32>
}

// Unsigned 16-bit numbers do not fit in signed halves.
// CHECK: i32 [{{.*}}] over [42]
func.func @too_wide_for_pairs(%a: tensor<33x42xi16>, %b: tensor<42x37xi16>, %c: tensor<33x37xi32>) -> tensor<33x37xi32> {
  %scale = arith.constant dense<7001> : tensor<33x42xi16>
  %wrapped = arith.muli %a, %scale : tensor<33x42xi16>
  %0 = linalg.matmul {cast = #linalg.type_fn<cast_unsigned>} ins(%wrapped, %b : tensor<33x42xi16>, tensor<42x37xi16>) outs(%c : tensor<33x37xi32>) -> tensor<33x37xi32>
  return %0 : tensor<33x37xi32>
}

func.func @bf16_pairs(%x: tensor<1x9x9x6xbf16>, %w: tensor<3x3x6x35xbf16>, %y: tensor<1x7x7x35xf32>) -> tensor<1x7x7x35xf32> {
  %0 = linalg.conv_2d_nhwc_hwcf ins(%x, %w : tensor<1x9x9x6xbf16>, tensor<3x3x6x35xbf16>) outs(%y : tensor<1x7x7x35xf32>) -> tensor<1x7x7x35xf32>
  return %0 : tensor<1x7x7x35xf32>
}

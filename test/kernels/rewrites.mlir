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

// CHECK: i32 [{{.*}}] over [22]
func.func @bytes_with_zero_points(%a: tensor<33x44xi8>, %b: tensor<44x37xi8>, %c: tensor<33x37xi32>) -> tensor<33x37xi32> {
  %scale = arith.constant dense<37> : tensor<33x44xi8>
  %wrapped = arith.muli %a, %scale : tensor<33x44xi8>
  %low = arith.constant -128 : i32
  %high = arith.constant 100 : i32
  %0 = linalg.quantized_matmul ins(%wrapped, %b, %low, %high : tensor<33x44xi8>, tensor<44x37xi8>, i32, i32) outs(%c : tensor<33x37xi32>) -> tensor<33x37xi32>
  return %0 : tensor<33x37xi32>
}

// CHECK: i32 [{{.*}}] over [22]
func.func @unsigned_pairs(%a: tensor<33x44xi16>, %b: tensor<44x37xi16>, %c: tensor<33x37xi32>) -> tensor<33x37xi32> {
  %scale = arith.constant dense<7001> : tensor<33x44xi16>
  %wrapped = arith.muli %a, %scale : tensor<33x44xi16>
  %0 = linalg.matmul {cast = #linalg.type_fn<cast_unsigned>} ins(%wrapped, %b : tensor<33x44xi16>, tensor<44x37xi16>) outs(%c : tensor<33x37xi32>) -> tensor<33x37xi32>
  return %0 : tensor<33x37xi32>
}

func.func @bf16_pairs(%x: tensor<1x9x9x6xbf16>, %w: tensor<3x3x6x35xbf16>, %y: tensor<1x7x7x35xf32>) -> tensor<1x7x7x35xf32> {
  %0 = linalg.conv_2d_nhwc_hwcf ins(%x, %w : tensor<1x9x9x6xbf16>, tensor<3x3x6x35xbf16>) outs(%y : tensor<1x7x7x35xf32>) -> tensor<1x7x7x35xf32>
  return %0 : tensor<1x7x7x35xf32>
}

func.func @unsigned_bytes(%a: tensor<33x44xi8>, %b: tensor<44x37xi8>, %c: tensor<33x37xi32>) -> tensor<33x37xi32> {
  %scale = arith.constant dense<37> : tensor<44x37xi8>
  %wrapped = arith.muli %b, %scale : tensor<44x37xi8>
  %0 = linalg.matmul {cast = #linalg.type_fn<cast_unsigned>} ins(%a, %wrapped : tensor<33x44xi8>, tensor<44x37xi8>) outs(%c : tensor<33x37xi32>) -> tensor<33x37xi32>
  return %0 : tensor<33x37xi32>
}

// The sines are found once, and not for each row.
// CHECK: f32 [21 in 1x8 lanes]
// CHECK: f32 [40, 21 in 1x8 lanes]
func.func @repeated_part(%x: tensor<40x21xf32>, %angles: tensor<21xf32>) -> tensor<40x21xf32> {
  %0 = linalg.generic {indexing_maps = [affine_map<(i, j) -> (j)>, affine_map<(i, j) -> (i, j)>], iterator_types = ["parallel", "parallel"]}
      ins(%angles : tensor<21xf32>) outs(%x : tensor<40x21xf32>) {
  ^bb0(%angle: f32, %old: f32):
    %sine = math.sin %angle : f32
    %new = arith.mulf %old, %sine : f32
    linalg.yield %new : f32
  } -> tensor<40x21xf32>
  return %0 : tensor<40x21xf32>
}

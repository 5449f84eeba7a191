// RUN: shale-opt %s | FileCheck %s
// RUN: shale-opt %s --mlir-print-op-generic | shale-opt | FileCheck %s
// RUN: shale-opt %s --linalg-generalize-named-ops --mlir-print-local-scope | FileCheck %s --check-prefix=BODY

// BODY-LABEL: @window
// BODY: (d0, d1, d2, d3, d4) -> (d0, d1 * 2 + d3 * 3, d4)
// BODY-SAME: ["parallel", "parallel", "parallel", "reduction", "reduction"]
// BODY: arith.sitofp %in : i8 to f32
// BODY: arith.mulf
// BODY: arith.addf %out
// CHECK: linalg.conv_1d_nwc_wcf {dilations = dense<3> : tensor<1xi64>, strides = dense<2> : tensor<1xi64>} ins(
func.func @window(%x: memref<1x8x2xi8>, %w: memref<2x2x5xf32>, %y: memref<1x3x5xf32>) {
  linalg.conv_1d_nwc_wcf {strides = dense<2> : tensor<1xi64>, dilations = dense<3> : tensor<1xi64>}
    ins(%x, %w : memref<1x8x2xi8>, memref<2x2x5xf32>) outs(%y : memref<1x3x5xf32>)
  return
}

// BODY-LABEL: @transposed
// BODY: arith.extui
// CHECK: linalg.matmul indexing_maps = [#{{.*}}] {cast = #linalg.type_fn<cast_unsigned>} ins(
// CHECK: linalg.matmul ins(
func.func @transposed(%a: memref<2x2xi8>, %c: memref<2x2xi32>) {
  linalg.matmul indexing_maps = [affine_map<(m, n, k) -> (k, m)>, affine_map<(m, n, k) -> (k, n)>, affine_map<(m, n, k) -> (m, n)>]
    {cast = #linalg.type_fn<cast_unsigned>} ins(%a, %a : memref<2x2xi8>, memref<2x2xi8>) outs(%c : memref<2x2xi32>)
  linalg.matmul ins(%a, %a : memref<2x2xi8>, memref<2x2xi8>) outs(%c : memref<2x2xi32>)
  return
}

// Only the accumulator-first order has a short form.
// CHECK: %reduced = linalg.reduce { arith.subf } ins(
// CHECK: %reduced_0 = linalg.reduce ins(
// CHECK: arith.subf %in, %init
func.func @short(%x: tensor<3xf32>, %s: tensor<f32>) -> tensor<f32> {
  %a = linalg.reduce { arith.subf } ins(%x : tensor<3xf32>) outs(%s : tensor<f32>) dimensions = [0]
  %b = linalg.reduce ins(%x : tensor<3xf32>) outs(%a : tensor<f32>) dimensions = [0] (%e: f32, %sum: f32) {
    %d = arith.subf %e, %sum : f32
    linalg.yield %d : f32
  }
  return %b : tensor<f32>
}

// CHECK: %pack = linalg.pack %arg0 padding_value(%arg3 : f32) outer_dims_perm = [1, 0] inner_dims_pos = [0] inner_tiles = [%arg2] into
func.func @tiles(%x: tensor<5x2xf32>, %t: tensor<2x?x?xf32>, %n: index, %z: f32) -> tensor<2x?x?xf32> {
  %p = linalg.pack %x padding_value(%z : f32) outer_dims_perm = [1, 0] inner_dims_pos = [0] inner_tiles = [%n] into %t
    : tensor<5x2xf32> -> tensor<2x?x?xf32>
  return %p : tensor<2x?x?xf32>
}

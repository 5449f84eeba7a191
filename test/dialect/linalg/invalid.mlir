// RUN: shale-opt %s --split-input-file --verify-diagnostics

func.func @f(%x: memref<2x4xf32>, %w: memref<5x3xf32>, %z: memref<2x3xf32>) {
  // expected-error @+1 {{contracts a dimension of 4 with one of 5}}
  linalg.matmul ins(%x, %w : memref<2x4xf32>, memref<5x3xf32>) outs(%z : memref<2x3xf32>)
  return
}

// -----

func.func @f(%x: memref<4xf32>, %w: memref<3xf32>) {
  // expected-error @+1 {{reaches index 4 through d0 + d1}}
  linalg.conv_1d ins(%x, %w : memref<4xf32>, memref<3xf32>) outs(%w : memref<3xf32>)
  return
}

// -----

func.func @f(%x: memref<4xi32>) {
  // expected-error @+1 {{cannot apply 'exp' to elements of type i32}}
  linalg.exp ins(%x : memref<4xi32>) outs(%x : memref<4xi32>)
  return
}

// -----

func.func @f(%x: memref<4xindex>) {
  // expected-error @+1 {{needs conditions of type i1}}
  linalg.select ins(%x, %x, %x : memref<4xindex>, memref<4xindex>, memref<4xindex>) outs(%x : memref<4xindex>)
  return
}

// -----

func.func @f(%x: tensor<5xf32>, %t: tensor<2x4xf32>) {
  // expected-error @+1 {{needs a padding value, since the size 5 is not a multiple of 4}}
  %p = linalg.pack %x inner_dims_pos = [0] inner_tiles = [4] into %t : tensor<5xf32> -> tensor<2x4xf32>
  return
}

// -----

func.func @f(%x: f64, %m: memref<2xf32>) {
  // expected-error @+1 {{cannot fill memref<2xf32> with f64}}
  "linalg.fill"(%x, %m) <{operandSegmentSizes = array<i32: 1, 1>}> ({
  ^bb0(%in: f64, %out: f32):
    %0 = arith.truncf %in : f64 to f32
    linalg.yield %0 : f32
  }) : (f64, memref<2xf32>) -> ()
  return
}

// -----

func.func @unknown_short_body(%x: tensor<4xf32>, %init: tensor<f32>) {
  // expected-error @below {{there is no op 'arith.adf'}}
  %0 = linalg.reduce { arith.adf } ins(%x : tensor<4xf32>) outs(%init : tensor<f32>) dimensions = [0]
  return
}

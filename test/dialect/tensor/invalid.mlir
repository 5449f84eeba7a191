// RUN: shale-opt %s --split-input-file --verify-diagnostics

func.func @f(%t: tensor<4xf32>) {
  // expected-error @below {{cannot take tensor<4xf32> to tensor<5xf32>}}
  tensor.cast %t : tensor<4xf32> to tensor<5xf32>
  return
}

// -----

func.func @f(%t: tensor<4xf32>) {
  // expected-error @below {{one element width}}
  tensor.bitcast %t : tensor<4xf32> to tensor<4xi16>
  return
}

// -----

func.func @f(%t: tensor<f32>, %i: index) {
  // expected-error @below {{which has none}}
  tensor.dim %t, %i : tensor<f32>
  return
}

// -----

func.func @f(%i: index) {
  // expected-error @below {{is given 1 size}}
  tensor.empty(%i) : tensor<4xf32>
  return
}

// -----

func.func @f(%t: tensor<4xf32>) {
  // expected-error @below {{has 0 indices}}
  tensor.extract %t[] : tensor<4xf32>
  return
}

// -----

func.func @f(%t: tensor<4xf32>) {
  // expected-error @below {{leaves dimension 0}}
  tensor.extract_slice %t[1] [3] [2] : tensor<4xf32> to tensor<3xf32>
  return
}

// -----

func.func @f(%t: tensor<4x4xf32>, %i: index) {
  // expected-error @below {{only dimensions of a static 1}}
  tensor.extract_slice %t[0, 0] [%i, 2] [1, 1] : tensor<4x4xf32> to tensor<2xf32>
  return
}

// -----

func.func @f(%t: tensor<4xf32>) {
  // expected-error @below {{has 2 offsets, but needs 1}}
  tensor.insert_slice %t into %t[0, 0] [4] [1] : tensor<4xf32> into tensor<4xf32>
  return
}

// -----

func.func @f(%t: tensor<4xf32>) {
  // expected-error @below {{every size must be 1}}
  tensor.collapse_shape %t [] : tensor<4xf32> into tensor<f32>
  return
}

// -----

func.func @f(%t: tensor<2x3xf32>) {
  // expected-error @below {{in order}}
  tensor.collapse_shape %t [[1, 0]] : tensor<2x3xf32> into tensor<6xf32>
  return
}

// -----

func.func @f(%t: tensor<?xf32>) {
  // expected-error @below {{multiply to 6}}
  tensor.expand_shape %t [[0, 1]] output_shape [2, 3] : tensor<?xf32> into tensor<2x3xf32>
  return
}

// -----

func.func @f(%t: tensor<4x3xf32>, %s: tensor<1xindex>) {
  // expected-error @below {{cannot turn 12 elements into 10}}
  tensor.reshape %t(%s) : (tensor<4x3xf32>, tensor<1xindex>) -> tensor<10xf32>
  return
}

// -----

func.func @f(%t: tensor<2x3xf32>, %u: tensor<2x4xf32>) {
  // expected-error @below {{both 3 and 4}}
  tensor.concat dim(0) %t, %u : (tensor<2x3xf32>, tensor<2x4xf32>) -> tensor<4x?xf32>
  return
}

// -----

func.func @f(%t: tensor<f32>, %x: i32) {
  // expected-error @below {{yields i32}}
  tensor.pad %t low[] high[] { tensor.yield %x : i32 } : tensor<f32> to tensor<f32>
  return
}

// -----

func.func @f(%t: tensor<4x4xf32>, %at: tensor<2xindex>) {
  // expected-error @below {{rising dimensions}}
  tensor.gather %t[%at] gather_dims([1, 0]) : (tensor<4x4xf32>, tensor<2xindex>) -> tensor<f32>
  return
}

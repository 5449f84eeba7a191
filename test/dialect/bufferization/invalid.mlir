// RUN: shale-opt %s --split-input-file --verify-diagnostics

func.func @f(%m: memref<4xf32>) {
  // expected-error @below {{one shape}}
  bufferization.to_tensor %m : memref<4xf32> to tensor<?xf32>
  return
}

// -----

func.func @f(%t: tensor<?xf32>, %i: index) {
  // expected-error @below {{cannot list any}}
  bufferization.alloc_tensor(%i) copy(%t) : tensor<?xf32>
  return
}

// -----

func.func @f(%t: tensor<f32>, %m: memref<f32>) {
  // expected-error @below {{needs `writable`}}
  bufferization.materialize_in_destination %t in %m : (tensor<f32>, memref<f32>) -> ()
  return
}

// -----

func.func @f(%m: memref<f32>, %c: i1) {
  // expected-error @below {{a condition for each}}
  bufferization.dealloc (%m : memref<f32>) if (%c, %c)
  return
}

// -----

// expected-error @below {{a function with a body}}
func.func private @f(tensor<f32> {bufferization.writable = true})

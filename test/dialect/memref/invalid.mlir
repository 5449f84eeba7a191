// RUN: shale-opt %s --split-input-file --verify-diagnostics

func.func @f() {
  // expected-error @below {{is given 0 symbols}}
  memref.alloc() : memref<4xf32, strided<[?]>>
  return
}

// -----

func.func @f() {
  // expected-error @below {{power of two}}
  memref.alloc() {alignment = 3} : memref<4xf32>
  return
}

// -----

func.func @f(%m: memref<4xf32>) {
  // expected-error @below {{cannot take}}
  memref.cast %m : memref<4xf32> to memref<4xf32, strided<[2]>>
  return
}

// -----

func.func @f(%m: memref<4xf32>) {
  // expected-error @below {{selects memref<2xf32, strided<[1], offset: 1>>}}
  memref.subview %m[1] [2] [1] : memref<4xf32> to memref<2xf32>
  return
}

// -----

func.func @f(%m: memref<2x2xf32, strided<[4, 1]>>) {
  // expected-error @below {{contiguous}}
  memref.collapse_shape %m [[0, 1]] : memref<2x2xf32, strided<[4, 1]>> into memref<4xf32>
  return
}

// -----

func.func @f(%m: memref<4xf32>, %i: index) {
  // expected-error @below {{has the offset [?]}}
  memref.reinterpret_cast %m to offset: [%i], sizes: [2], strides: [1] : memref<4xf32> to memref<2xf32>
  return
}

// -----

func.func @f(%m: memref<2x3xf32>) {
  // expected-error @below {{gives memref<3x2xf32, strided<[1, 3]>>}}
  memref.transpose %m (i, j) -> (j, i) : memref<2x3xf32> to memref<3x2xf32>
  return
}

// -----

func.func @f(%m: memref<4xf32>, %i: index) {
  // expected-error @below {{source of i8}}
  memref.view %m[%i][] : memref<4xf32> to memref<f32>
  return
}

// -----

func.func @f(%m: memref<4xf32>, %n: memref<5xf32>) {
  // expected-error @below {{one shape}}
  memref.copy %m, %n : memref<4xf32> to memref<5xf32>
  return
}

// -----

func.func @f(%m: memref<f32>, %x: f32) {
  // expected-error @below {{cannot apply addi to f32}}
  memref.atomic_rmw addi %x, %m[] : (f32, memref<f32>) -> f32
  return
}

// -----

func.func @f(%m: memref<f32>, %i: index) {
  // expected-error @below {{for each stride}}
  "memref.dma_start"(%m, %m, %i, %m, %i) : (memref<f32>, memref<f32>, index, memref<f32>, index) -> ()
  return
}

// -----

func.func @f() {
  // expected-error @below {{no memref.global}}
  memref.get_global @missing : memref<f32>
  return
}

// -----

// expected-error @below {{static shape}}
memref.global @g : memref<?xf32>

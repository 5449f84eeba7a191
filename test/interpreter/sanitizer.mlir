// DEFINE: %{stops} = not shale run --interpret %s -e
// RUN: %{stops} bounds 2>&1 | FileCheck %s --check-prefix=BOUNDS
// RUN: %{stops} sizes 2>&1 | FileCheck %s --check-prefix=SIZES
// RUN: %{stops} division 2>&1 | FileCheck %s --check-prefix=DIVISION
// RUN: %{stops} freed 2>&1 | FileCheck %s --check-prefix=FREED
// RUN: %{stops} twice 2>&1 | FileCheck %s --check-prefix=TWICE
// RUN: %{stops} scope 2>&1 | FileCheck %s --check-prefix=SCOPE
// RUN: %{stops} constant 2>&1 | FileCheck %s --check-prefix=CONSTANT
// RUN: %{stops} poison 2>&1 | FileCheck %s --check-prefix=POISON
// RUN: %{stops} uninitialised 2>&1 | FileCheck %s --check-prefix=UNINITIALISED
// RUN: %{stops} promise 2>&1 | FileCheck %s --check-prefix=PROMISE
// RUN: %if !tsan %{ %{stops} runaway 2>&1 | FileCheck %s --check-prefix=RUNAWAY %}

func.func private @fifth(%m: memref<?xf32>) -> f32 {
  %c4 = arith.constant 4 : index
  // BOUNDS: :[[#@LINE+1]]:{{.*}} index 4 is outside dimension 0, whose size is 3
  %x = memref.load %m[%c4] : memref<?xf32>
  return %x : f32
}
func.func @bounds() {
  %c3 = arith.constant 3 : index
  %m = memref.alloca(%c3) : memref<?xf32>
  // BOUNDS: :[[#@LINE+1]]:{{.*}} called from here, in @bounds
  %x = call @fifth(%m) : (memref<?xf32>) -> f32
  return
}

func.func @sizes() {
  %c3 = arith.constant 3 : index
  %a = tensor.empty(%c3) : tensor<?xf32>
  %b = tensor.empty() : tensor<2xf32>
  // SIZES: :[[#@LINE+1]]:{{.*}} dimension 0 of %a is 3, but dimension 0 of %b is 2
  %c = linalg.copy ins(%a : tensor<?xf32>) outs(%b : tensor<2xf32>) -> tensor<2xf32>
  return
}

func.func @division() {
  %t = arith.constant dense<[5, 0]> : tensor<2xi8>
  // DIVISION: :[[#@LINE+2]]:{{.*}} 'arith.remui' divides by zero
  %r = linalg.map ins(%t : tensor<2xi8>) outs(%t : tensor<2xi8>) (%x: i8, %out: i8) {
    %y = arith.remui %x, %x : i8
    linalg.yield %y : i8
  }
  return
}

func.func @freed() {
  %m = memref.alloc() : memref<f32>
  memref.dealloc %m : memref<f32>
  // FREED: :[[#@LINE+2]]:{{.*}} reads memory after it was freed
  // FREED: :[[#@LINE-2]]:{{.*}} it was freed here
  %x = memref.load %m[] : memref<f32>
  return
}

func.func @twice() {
  %m = memref.alloc() : memref<0xf32>
  memref.dealloc %m : memref<0xf32>
  // TWICE: :[[#@LINE+1]]:{{.*}} frees memory twice
  memref.dealloc %m : memref<0xf32>
  return
}

func.func @scope() {
  %m = memref.alloca_scope -> memref<f32> {
    %inner = memref.alloca() : memref<f32>
    memref.alloca_scope.return %inner : memref<f32>
  }
  // SCOPE: :[[#@LINE+1]]:{{.*}} after its scope ended
  %x = memref.load %m[] : memref<f32>
  return
}

memref.global "private" constant @table : memref<i1> = dense<true>
func.func @constant() {
  %m = memref.get_global @table : memref<i1>
  %no = arith.constant false
  // CONSTANT: :[[#@LINE+1]]:{{.*}} writes to a constant
  memref.store %no, %m[] : memref<i1>
  return
}

func.func @poison() {
  %most = arith.constant 127 : i8
  %sum = arith.addi %most, %most overflow<nsw> : i8
  %test = arith.cmpi eq, %sum, %most : i8
  // POISON: :[[#@LINE+1]]:{{.*}} depends on %test, which is poison
  scf.if %test {
  }
  return
}

func.func @uninitialised() {
  %c0 = arith.constant 0 : index
  %one = arith.constant 1.0 : f32
  %empty = tensor.empty() : tensor<2xf32>
  %half = tensor.insert %one into %empty[%c0] : tensor<2xf32>
  %sum = linalg.add ins(%half, %half : tensor<2xf32>, tensor<2xf32>) outs(%empty : tensor<2xf32>) -> tensor<2xf32>
  %v = vector.transfer_read %sum[%c0], %one : tensor<2xf32>, vector<2xf32>
  // UNINITIALISED: :[[#@LINE+1]]:{{.*}} element [1] is uninitialised
  vector.print %v : vector<2xf32>
  return
}

func.func @promise() {
  %c2 = arith.constant 2 : index
  %pad = arith.constant 0 : i8
  %t = tensor.empty() : tensor<2x2xi8>
  // PROMISE: :[[#@LINE+1]]:{{.*}} index 2 is outside dimension 0
  %v = vector.transfer_read %t[%c2, %c2], %pad : tensor<2x2xi8>, vector<4xi8>
  return
}

func.func @runaway() {
  // RUNAWAY: :[[#@LINE+1]]:{{.*}} recurses too deeply
  call @runaway() : () -> ()
  return
}

// RUN: shale-opt %s --insert-runtime-checks | FileCheck %s

// CHECK-LABEL: @proved
// CHECK-NOT: shale.check
func.func @proved(%m: memref<?xf32>, %t: tensor<?xf32>) -> tensor<?xf32> {
  %c0 = arith.constant 0 : index
  %c8 = arith.constant 8 : index
  %n = memref.dim %m, %c0 : memref<?xf32>
  scf.for %i = %c0 to %n step %c8 {
    %size = affine.min affine_map<(i)[n] -> (8, n - i)>(%i)[%n]
    %tile = memref.subview %m[%i] [%size] [1] : memref<?xf32> to memref<?xf32, strided<[1], offset: ?>>
    affine.for %j = 0 to %n {
      %x = affine.load %m[%j floordiv 2] : memref<?xf32>
      affine.store %x, %m[symbol(%n) - %j - 1] : memref<?xf32>
    }
  }
  %a = math.exp %t : tensor<?xf32>
  %r = linalg.add ins(%a, %t : tensor<?xf32>, tensor<?xf32>) outs(%a : tensor<?xf32>) -> tensor<?xf32>
  return %r : tensor<?xf32>
}

// The second access needs nothing more than the first.
// CHECK-LABEL: @hoisted
// CHECK: shale.check {{.*}}'affine.load' reaches index {} of dimension 0
// CHECK: shale.check {{.*}}'affine.load' reaches index {} of dimension 1
// CHECK-NOT: shale.check
// CHECK: affine.for
// CHECK-NOT: shale.check
func.func @hoisted(%m: memref<?x?xf32>, %n: index) {
  affine.for %i = 0 to %n {
    affine.for %j = 0 to %n {
      %x = affine.load %m[%i, %j + 1] : memref<?x?xf32>
      affine.store %x, %m[%i, %j + 1] : memref<?x?xf32>
    }
  }
  return
}

// What a loop prints before it fails must still be printed, and a guarded access may never run.
// CHECK-LABEL: @in_place
// CHECK-NOT: shale.check
// CHECK: affine.for
// CHECK: shale.check
// CHECK: scf.if
// CHECK: shale.check
func.func @in_place(%m: memref<4xf32>, %n: index, %c: i1) {
  affine.for %i = 0 to %n {
    %x = affine.load %m[%i] : memref<4xf32>
    vector.print %x : f32
  }
  affine.for %i = 0 to %n {
    scf.if %c {
      %x = memref.load %m[%i] : memref<4xf32>
    }
  }
  return
}

// CHECK-LABEL: @tensor_division
// CHECK: shale.check {{.*}}needs equal sizes
// CHECK: linalg.generic
// CHECK: shale.check {{.*}}divides by zero
// CHECK: shale.check {{.*}}least integer by -1
func.func @tensor_division(%a: tensor<?xi32>, %b: tensor<?xi32>) -> tensor<?xi32> {
  %r = arith.divsi %a, %b : tensor<?xi32>
  return %r : tensor<?xi32>
}

// A broadcast of dynamic size, written as a gather.
// CHECK-LABEL: @choice
// CHECK: shale.check
// CHECK: linalg.generic
// CHECK-NOT: shale.check
func.func @choice(%x: tensor<?xf32>, %y: tensor<?xf32>) -> tensor<?xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %r = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>], iterator_types = ["parallel"]} outs(%y : tensor<?xf32>) {
  ^bb0(%old: f32):
    %i = linalg.index 0 : index
    %n = tensor.dim %x, %c0 : tensor<?xf32>
    %isUnit = arith.cmpi eq, %n, %c1 : index
    %j = arith.select %isUnit, %c0, %i : index
    %e = tensor.extract %x[%j] : tensor<?xf32>
    linalg.yield %e : f32
  } -> tensor<?xf32>
  return %r : tensor<?xf32>
}

// Only arithmetic that cannot wrap is followed.
// CHECK-LABEL: @narrow_counter
// CHECK: shale.check {{.*}}'memref.load'
// CHECK: scf.for
// CHECK-NOT: 'memref.load'
// CHECK: shale.check {{.*}}'memref.store'
func.func @narrow_counter(%m: memref<?xf32>, %n: i8) {
  %c0 = arith.constant 0 : i8
  %c1 = arith.constant 1 : i8
  scf.for %i = %c0 to %n step %c1 : i8 {
    %j = arith.index_cast %i : i8 to index
    %x = memref.load %m[%j] : memref<?xf32>
    %twice = arith.addi %i, %i : i8
    %k = arith.index_cast %twice : i8 to index
    memref.store %x, %m[%k] : memref<?xf32>
  }
  return
}

// RUN: shale-opt %s --convert-elementwise-to-linalg --linalg-fuse-elementwise-ops | FileCheck %s --check-prefix=FUSE
// RUN: shale-opt %s --convert-elementwise-to-linalg --linalg-fold-unit-extent-dims | FileCheck %s --check-prefix=UNIT
// RUN: shale-opt %s --convert-linalg-to-loops | FileCheck %s --check-prefix=SCF
// RUN: shale-opt %s --convert-linalg-to-affine-loops | FileCheck %s --check-prefix=AFFINE
// RUN: shale-opt %s --convert-linalg-to-parallel-loops | FileCheck %s --check-prefix=PARALLEL

// FUSE-LABEL: @chain
// FUSE: linalg.generic {{.*}} ins(%arg0 : tensor<2x1x3xf32>)
// FUSE-NEXT: ^bb0
// FUSE-NEXT: math.exp
// FUSE-NEXT: arith.mulf %{{.*}}, %cst
// FUSE-NEXT: linalg.yield
// FUSE-NOT: linalg.generic
// FUSE: tensor.collapse_shape
// UNIT-LABEL: @chain
// UNIT: linalg.generic {{.*}} ins(%{{.*}} : tensor<2x3xf32>)
func.func @chain(%x: tensor<2x1x3xf32>) -> tensor<6xf32> {
  %two = arith.constant dense<2.0> : tensor<6xf32>
  %e = math.exp %x : tensor<2x1x3xf32>
  %flat = tensor.collapse_shape %e [[0, 1, 2]] : tensor<2x1x3xf32> into tensor<6xf32>
  %r = arith.mulf %flat, %two : tensor<6xf32>
  return %r : tensor<6xf32>
}

// An init that is only partly written keeps the rest of its elements.
// FUSE-LABEL: @diagonal
// FUSE-NOT: tensor.empty
// FUSE: outs(%arg1
// UNIT-LABEL: @diagonal
// UNIT-NOT: tensor.empty
// UNIT: outs(%arg1
func.func @diagonal(%v: f32, %y: tensor<2x2xf32>) -> tensor<2x2xf32> {
  %r = linalg.generic {indexing_maps = [affine_map<(i) -> (i, i)>], iterator_types = ["parallel"]} outs(%y : tensor<2x2xf32>) {
  ^bb0(%old: f32):
    linalg.yield %v : f32
  } -> tensor<2x2xf32>
  return %r : tensor<2x2xf32>
}

// SCF-LABEL: @matvec
// SCF: scf.for %[[I:.*]] = %c0 to %dim
// SCF-NEXT: scf.for %[[J:.*]] = %c0 to %c4
// SCF-NEXT: memref.load %arg0[%[[I]], %[[J]]]
// SCF: memref.store %{{.*}}, %arg2[%[[I]]]
// AFFINE-LABEL: @matvec
// AFFINE: affine.for %{{.*}} = 0 to %dim
// AFFINE-NEXT: affine.for %{{.*}} = 0 to 4
// AFFINE: affine.store
// PARALLEL-LABEL: @matvec
// PARALLEL: scf.parallel (%{{.*}}) = (%c0) to (%dim)
// PARALLEL-NEXT: scf.for
func.func @matvec(%a: memref<?x4xf32>, %x: memref<4xf32>, %y: memref<?xf32>) {
  linalg.matvec ins(%a, %x : memref<?x4xf32>, memref<4xf32>) outs(%y : memref<?xf32>)
  return
}

// RUN: shale-opt %s --loop-invariant-code-motion --mlir-print-local-scope | FileCheck %s

// The loop may not run, so only what is defined for all sizes leaves it.
// CHECK-LABEL: @sizes_that_may_disagree
// CHECK-NEXT: %c0 = arith.constant 0 : index
// CHECK-NEXT: %dim = tensor.dim %arg0, %c0
// CHECK-NEXT: %cast = tensor.cast %arg0 : tensor<?xf32> to tensor<*xf32>
// CHECK-NEXT: %0 = tensor.empty(%dim) : tensor<?xf32>
// CHECK-NEXT: %1 = linalg.fill ins(%arg4{{.*}}) outs(%arg0{{.*}})
// CHECK-NEXT: %2 = arith.addf %arg0, %arg0
// CHECK-NEXT: affine.for %arg5 = 0 to %arg2 {
// CHECK-NEXT: %cast_0 = tensor.cast %arg0 : tensor<?xf32> to tensor<4xf32>
// CHECK-NEXT: %3 = tensor.empty(%arg3) : tensor<?xf32>
// CHECK-NEXT: %4 = linalg.copy ins(%arg0{{.*}}) outs(%arg1{{.*}})
// CHECK-NEXT: %5 = arith.addf %arg0, %arg1
// CHECK-NEXT{LITERAL}: %expanded = tensor.expand_shape %arg0 [[0, 1]] output_shape [%arg3, 2] : tensor<?xf32> into tensor<?x2xf32>
// CHECK-NEXT: }
// CHECK-NEXT: return
func.func @sizes_that_may_disagree(%x: tensor<?xf32>, %y: tensor<?xf32>, %i: index, %j: index, %f: f32) {
  %c0 = arith.constant 0 : index
  %n = tensor.dim %x, %c0 : tensor<?xf32>
  affine.for %a = 0 to %i {
    %0 = tensor.cast %x : tensor<?xf32> to tensor<*xf32>
    %1 = tensor.empty(%n) : tensor<?xf32>
    %2 = linalg.fill ins(%f : f32) outs(%x : tensor<?xf32>) -> tensor<?xf32>
    %3 = arith.addf %x, %x : tensor<?xf32>
    %4 = tensor.cast %x : tensor<?xf32> to tensor<4xf32>
    %5 = tensor.empty(%j) : tensor<?xf32>
    %6 = linalg.copy ins(%x : tensor<?xf32>) outs(%y : tensor<?xf32>) -> tensor<?xf32>
    %7 = arith.addf %x, %y : tensor<?xf32>
    %8 = tensor.expand_shape %x [[0, 1]] output_shape [%j, 2] : tensor<?xf32> into tensor<?x2xf32>
  }
  return
}

// CHECK-LABEL: @any_step_runs_once
// CHECK-NEXT: %c0 = arith.constant 0 : index
// CHECK-NEXT: %c4 = arith.constant 4 : index
// CHECK-NEXT: %cast = tensor.cast %arg0 : tensor<?xf32> to tensor<4xf32>
// CHECK-NEXT: scf.for %arg2 = %c0 to %c4 step %arg1 {
// CHECK-NEXT: }
// CHECK-NEXT: return
func.func @any_step_runs_once(%x: tensor<?xf32>, %i: index) {
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  scf.for %a = %c0 to %c4 step %i {
    %0 = tensor.cast %x : tensor<?xf32> to tensor<4xf32>
  }
  return
}

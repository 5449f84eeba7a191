// RUN: shale-opt %s --mlir-print-op-generic | shale-opt --mlir-print-local-scope | FileCheck %s

func.func @all(%n: index, %m: memref<?x?xf32>, %fast: memref<8xf32, 1>, %tag: memref<1xi32>) {
  // CHECK: affine.for %arg4 = max affine_map<()[s0] -> (s0, 0)>()[%arg0] to %arg0 step 2 {
  affine.for %i = max affine_map<()[s0] -> (s0, 0)>()[%n] to %n step 2 {
    // CHECK: affine.load %arg1[%arg4 + symbol(%arg0), 3] : memref<?x?xf32>
    %x = affine.load %m[symbol(%n) + %i, 3] : memref<?x?xf32>
    // CHECK: affine.store %{{.*}}, %arg2[%arg4 mod 8]
    affine.store %x, %fast[%i - (%i floordiv 8) * 8] : memref<8xf32, 1>
    // CHECK: affine.vector_load %arg2[0] : memref<8xf32, 1>, vector<4xf32>
    %v = affine.vector_load %fast[0] : memref<8xf32, 1>, vector<4xf32>
    // CHECK: affine.prefetch %arg1[%arg4, 1], write, locality<2>, instr
    affine.prefetch %m[%i, 1], write, locality<2>, instr : memref<?x?xf32>
    // CHECK: affine.dma_start %arg1[%arg4, 1], %arg2[0], %arg3[0], %arg0 : memref<?x?xf32>, memref<8xf32, 1>, memref<1xi32>
    affine.dma_start %m[%i, 1], %fast[0], %tag[0], %n : memref<?x?xf32>, memref<8xf32, 1>, memref<1xi32>
    // CHECK: affine.dma_wait %arg3[0], %arg0 : memref<1xi32>
    affine.dma_wait %tag[0], %n : memref<1xi32>
    // CHECK: affine.if affine_set<(d0)[s0] : (d0 - s0 >= 0)>(%arg4)[%arg0] {
    affine.if affine_set<(i)[n] : (i - n >= 0)>(%i)[%n] {}
  }
  // CHECK: affine.parallel (%arg4, %arg5) = (0, 0) to (min(symbol(%arg0), 9), 4) step (2, 1) reduce ("addf") -> (f32) {
  %sum = affine.parallel (%i, %j) = (0, 0) to (min(symbol(%n), 9), 4) step (2, 1) reduce ("addf") -> f32 {
    %x = affine.load %m[%i, %j] : memref<?x?xf32>
    affine.yield %x : f32
  }
  // CHECK: affine.delinearize_index %arg0 into (%arg0, 4) : index, index, index
  %d:3 = affine.delinearize_index %n into (%n, 4) : index, index, index
  // CHECK: affine.linearize_index disjoint [%arg0, %arg0] by (4) : index
  %l = affine.linearize_index disjoint [%n, %n] by (4) : index
  return
}

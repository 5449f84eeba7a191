// Each kind of schedule is chosen where it should be, gives the interpreter's result, and the same bits on any number
// of threads.
// RUN: %python -B %S/compare.py %s --tiles-for=avx2
// RUN: shale compile %s --emit=mlir -o %t --explain --tiles-for=avx2 --threads=2 2>&1 | FileCheck %s
// RUN: shale compile %s -e row_of_strided --emit=mlir -o %t --print-after=bufferize 2>&1 | FileCheck %s --check-prefix=COPIES

// CHECK: contraction, lines [[#@LINE+5]], [[#@LINE+6]], [[#@LINE+7]]
// CHECK-NEXT: f32 [150 in 2x8 lanes, 50 by {{.}}] over [70], transposed in registers, a panel packed
func.func @transposed_matmul_with_epilogue(%a: tensor<50x70xf32>, %b: tensor<150x70xf32>, %c: tensor<50x150xf32>) -> tensor<50x150xf32> {
  %empty = tensor.empty() : tensor<70x150xf32>
  %bt = linalg.transpose ins(%b : tensor<150x70xf32>) outs(%empty : tensor<70x150xf32>) permutation = [1, 0]
  %0 = linalg.matmul ins(%a, %bt : tensor<50x70xf32>, tensor<70x150xf32>) outs(%c : tensor<50x150xf32>) -> tensor<50x150xf32>
  %1 = math.tanh %0 : tensor<50x150xf32>
  %2 = arith.addf %1, %c : tensor<50x150xf32>
  return %2 : tensor<50x150xf32>
}

// CHECK-NEXT: rows, line [[#@LINE+3]]
// CHECK-NEXT: a row staged
func.func @softmax(%x: tensor<90x203xf32>) -> tensor<90x203xf32> {
  %0 = linalg.softmax dimension(1) ins(%x : tensor<90x203xf32>) outs(%x : tensor<90x203xf32>) -> tensor<90x203xf32>
  return %0 : tensor<90x203xf32>
}

// CHECK-NEXT: reduction
// CHECK-NEXT: f32 [5] over [16384 in 4x8 lanes]
// CHECK-NOT: plain loops
func.func @deep_sum(%x: tensor<70001xf32>, %init: tensor<f32>) -> tensor<f32> {
  %0 = linalg.reduce { arith.addf } ins(%x : tensor<70001xf32>) outs(%init : tensor<f32>) dimensions = [0]
  return %0 : tensor<f32>
}

// CHECK: f32 [{{.*}}4 by 4, 4 by 4, 32 in 1x8 lanes]
func.func @winograd_2(%x: tensor<3x32x9x8xf32>, %w: tensor<33x32x3x3xf32>, %y: tensor<3x33x7x6xf32>) -> tensor<3x33x7x6xf32> {
  %0 = linalg.conv_2d_nchw_fchw ins(%x, %w : tensor<3x32x9x8xf32>, tensor<33x32x3x3xf32>) outs(%y : tensor<3x33x7x6xf32>) -> tensor<3x33x7x6xf32>
  return %0 : tensor<3x33x7x6xf32>
}

// CHECK: f32 [{{.*}}6 by 6, 6 by 6, 32 in 1x8 lanes]
func.func @winograd_4(%x: tensor<1x23x24x32xf32>, %w: tensor<3x3x32x32xf32>, %y: tensor<1x21x22x32xf32>) -> tensor<1x21x22x32xf32> {
  %0 = linalg.conv_2d_nhwc_hwcf ins(%x, %w : tensor<1x23x24x32xf32>, tensor<3x3x32x32xf32>) outs(%y : tensor<1x21x22x32xf32>) -> tensor<1x21x22x32xf32>
  return %0 : tensor<1x21x22x32xf32>
}

// CHECK: i32 [{{.*}} in {{.*}}x8 lanes
func.func @quantized(%a: tensor<21x40xi8>, %b: tensor<40x37xi8>, %za: i32, %zb: i32, %c: tensor<21x37xi32>) -> tensor<21x37xi32> {
  %0 = linalg.quantized_matmul ins(%a, %b, %za, %zb : tensor<21x40xi8>, tensor<40x37xi8>, i32, i32) outs(%c : tensor<21x37xi32>) -> tensor<21x37xi32>
  return %0 : tensor<21x37xi32>
}

// CHECK: f32 [{{.*}} in {{.*}}x8 lanes
func.func @narrow_floats(%a: tensor<21x40xf16>, %b: tensor<40x37xbf16>, %c: tensor<21x37xf32>) -> tensor<21x37xf32> {
  %0 = linalg.matmul ins(%a, %b : tensor<21x40xf16>, tensor<40x37xbf16>) outs(%c : tensor<21x37xf32>) -> tensor<21x37xf32>
  return %0 : tensor<21x37xf32>
}

// CHECK: complex<f32> [
func.func @complex(%a: tensor<9x11xcomplex<f32>>, %b: tensor<11x5xcomplex<f32>>, %c: tensor<9x5xcomplex<f32>>) -> tensor<9x5xcomplex<f32>> {
  %0 = linalg.matmul ins(%a, %b : tensor<9x11xcomplex<f32>>, tensor<11x5xcomplex<f32>>) outs(%c : tensor<9x5xcomplex<f32>>) -> tensor<9x5xcomplex<f32>>
  return %0 : tensor<9x5xcomplex<f32>>
}

// CHECK: i1 [
func.func @bools(%a: tensor<19x43xi1>, %b: tensor<43x19xi1>) -> tensor<43x19xi1> {
  %t = linalg.transpose ins(%a : tensor<19x43xi1>) outs(%b : tensor<43x19xi1>) permutation = [1, 0]
  %0 = arith.xori %t, %b : tensor<43x19xi1>
  return %0 : tensor<43x19xi1>
}

// The lanes past the end hold zeros, which must not be divided by.
// CHECK: i32 [13 in
func.func @division(%a: tensor<13xi32>, %b: tensor<13xi32>) -> tensor<13xi32> {
  %one = arith.constant dense<1> : tensor<13xi32>
  %1 = arith.ori %b, %one : tensor<13xi32>
  %2 = arith.divui %a, %1 : tensor<13xi32>
  return %2 : tensor<13xi32>
}

// Logarithms of negative numbers are NaNs, which a maximum must keep.
// CHECK: f32 [40 in
func.func @maximum_of_nans(%x: tensor<40x3xf32>, %init: tensor<40xf32>) -> tensor<40xf32> {
  %log = math.log %x : tensor<40x3xf32>
  %negated = arith.negf %log : tensor<40x3xf32>
  %0 = linalg.reduce { arith.maximumf } ins(%negated : tensor<40x3xf32>) outs(%init : tensor<40xf32>) dimensions = [1]
  %1 = linalg.reduce { arith.minimumf } ins(%log : tensor<40x3xf32>) outs(%init : tensor<40xf32>) dimensions = [1]
  %isNaN = math.isnan %0 : tensor<40xf32>
  %2 = arith.select %isNaN, %init, %1 : tensor<40xi1>, tensor<40xf32>
  return %2 : tensor<40xf32>
}

// CHECK: contraction, line [[#@LINE+5]]
func.func @on_buffers(%a: memref<30x50xf32>, %c: memref<40x60xf32>) -> memref<40x60xf32> {
  %window = memref.subview %c[3, 5] [30, 30] [1, 1] : memref<40x60xf32> to memref<30x30xf32, strided<[60, 1], offset: 185>>
  %t = memref.transpose %a (i, j) -> (j, i) : memref<30x50xf32> to memref<50x30xf32, strided<[1, 50]>>

  linalg.matmul ins(%a, %t : memref<30x50xf32>, memref<50x30xf32, strided<[1, 50]>>) outs(%window : memref<30x30xf32, strided<[60, 1], offset: 185>>)
  return %c : memref<40x60xf32>
}

// Each element is copied from the one that was just written.
func.func @overlapping_buffers(%x: memref<1000xf32>) -> memref<1000xf32> {
  %from = memref.subview %x[0] [999] [1] : memref<1000xf32> to memref<999xf32, strided<[1]>>
  %to = memref.subview %x[1] [999] [1] : memref<1000xf32> to memref<999xf32, strided<[1], offset: 1>>
  linalg.abs ins(%from : memref<999xf32, strided<[1]>>) outs(%to : memref<999xf32, strided<[1], offset: 1>>)
  return %x : memref<1000xf32>
}

// CHECK-NOT: plain loops
func.func @inside_a_loop(%a: tensor<24x33xf32>, %b: tensor<33x20xf32>, %c: tensor<24x20xf32>) -> tensor<24x20xf32> {
  %c0 = arith.constant 0 : index
  %c8 = arith.constant 8 : index
  %c24 = arith.constant 24 : index
  %0 = scf.for %i = %c0 to %c24 step %c8 iter_args(%all = %c) -> tensor<24x20xf32> {
    %rows = tensor.extract_slice %a[%i, 0] [8, 33] [1, 1] : tensor<24x33xf32> to tensor<8x33xf32>
    %old = tensor.extract_slice %all[%i, 0] [8, 20] [1, 1] : tensor<24x20xf32> to tensor<8x20xf32>
    %new = linalg.matmul ins(%rows, %b : tensor<8x33xf32>, tensor<33x20xf32>) outs(%old : tensor<8x20xf32>) -> tensor<8x20xf32>
    %next = tensor.insert_slice %new into %all[%i, 0] [8, 20] [1, 1] : tensor<8x20xf32> into tensor<24x20xf32>
    scf.yield %next : tensor<24x20xf32>
  }
  return %0 : tensor<24x20xf32>
}

// CHECK: f32 [37 in 1x8 lanes, 3 by 3]
func.func @woven(%x: tensor<3x37xf32>, %init: tensor<37x3xf32>) -> tensor<37x3xf32> {
  %0 = linalg.transpose ins(%x : tensor<3x37xf32>) outs(%init : tensor<37x3xf32>) permutation = [1, 0]
  return %0 : tensor<37x3xf32>
}

// A copy of the whole strided buffer for each row would take quadratic time.
// CHECK: map, line [[#@LINE+8]]
// COPIES-LABEL: func.func @row_of_strided
func.func @row_of_strided(%a: memref<30x100xf32>) -> tensor<30x50xf32> {
  %view = memref.subview %a[0, 0] [30, 50] [1, 1] : memref<30x100xf32> to memref<30x50xf32, strided<[100, 1]>>
  %strided = bufferization.to_tensor %view restrict : memref<30x50xf32, strided<[100, 1]>> to tensor<30x50xf32>
  %empty = tensor.empty() : tensor<30x50xf32>
  %0 = scf.forall (%i) in (30) shared_outs(%all = %empty) -> tensor<30x50xf32> {
    %row = tensor.extract_slice %strided[%i, 0] [1, 50] [1, 1] : tensor<30x50xf32> to tensor<50xf32>
    %new = math.exp %row : tensor<50xf32>
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %new into %all[%i, 0] [1, 50] [1, 1] : tensor<50xf32> into tensor<30x50xf32>
    }
  }
  // COPIES-NOT: memref.copy {{.*}} to memref<30x50xf32>
  // COPIES: return
  return %0 : tensor<30x50xf32>
}

// Each function fails natively, at its own line and with the actual values.
// RUN: not shale run %s -e gather 2>&1 | FileCheck %s --check-prefix=GATHER
// RUN: not shale run %s -e window --input 4 2>&1 | FileCheck %s --check-prefix=WINDOW
// RUN: not shale run %s -e cyclic 2>&1 | FileCheck %s --check-prefix=CYCLIC
// RUN: not shale run %s -e split --input 4 2>&1 | FileCheck %s --check-prefix=SPLIT
// RUN: not shale run %s -e masked --input 3 2>&1 | FileCheck %s --check-prefix=MASKED
// RUN: not shale run %s -e view --input 12 2>&1 | FileCheck %s --check-prefix=VIEW
// RUN: not shale run %s -e quotient --input=-1 2>&1 | FileCheck %s --check-prefix=QUOTIENT

func.func @gather() -> tensor<2x1xi32> {
  %t = arith.constant dense<[1, 2, 3]> : tensor<3xi32>
  %at = arith.constant dense<[[2], [7]]> : tensor<2x1xi16>
  // GATHER: [[@LINE+1]]:8: error: 'tensor.gather' reaches index 7 of dimension 0, whose size is 3
  %r = tensor.gather %t[%at] gather_dims([0]) : (tensor<3xi32>, tensor<2x1xi16>) -> tensor<2x1xi32>
  return %r : tensor<2x1xi32>
}

func.func @window(%n: index) -> tensor<?xf32> {
  %one = arith.constant 1.0 : f32
  %x = tensor.splat %one[%n] : tensor<?xf32>
  %w = arith.constant dense<1.0> : tensor<3xf32>
  // WINDOW: [[@LINE+1]]:8: error: 'linalg.conv_1d' reaches index 5 of dimension 0, whose size is 4
  %r = linalg.conv_1d ins(%x, %w : tensor<?xf32>, tensor<3xf32>) outs(%x : tensor<?xf32>) -> tensor<?xf32>
  return %r : tensor<?xf32>
}

// The first and last iterations are in bounds.
func.func @cyclic() -> tensor<5xi32> {
  %x = arith.constant dense<[1, 2, 3]> : tensor<3xi32>
  %e = tensor.empty() : tensor<5xi32>
  // CYCLIC: [[@LINE+1]]:8: error: 'linalg.elementwise' reaches index 3 of dimension 0, whose size is 3
  %r = linalg.elementwise kind=#linalg.elementwise_kind<add>
    indexing_maps = [affine_map<(i) -> (i mod 4)>, affine_map<(i) -> (i floordiv 2)>, affine_map<(i) -> (i)>]
    ins(%x, %x : tensor<3xi32>, tensor<3xi32>) outs(%e : tensor<5xi32>) -> tensor<5xi32>
  return %r : tensor<5xi32>
}

func.func @split(%n: index) -> tensor<?x3xi32> {
  %one = arith.constant 1 : i32
  %x = tensor.splat %one[%n] : tensor<?xi32>
  // SPLIT: [[@LINE+1]]:8: error: 'tensor.expand_shape' splits dimension 0, of size 4, into sizes whose product is 12
  %r = tensor.expand_shape %x [[0, 1]] output_shape [%n, 3] : tensor<?xi32> into tensor<?x3xi32>
  return %r : tensor<?x3xi32>
}

func.func @masked(%n: index) {
  %m = memref.alloca() : memref<5xi32>
  %v = arith.constant dense<1> : vector<4xi32>
  %two = vector.constant_mask [2] : vector<4xi1>
  vector.maskedstore %m[%n], %two, %v : memref<5xi32>, vector<4xi1>, vector<4xi32>
  // MASKED: fits
  vector.print str "fits\n"
  %three = vector.create_mask %n : vector<4xi1>
  // MASKED: [[@LINE+1]]:3: error: 'vector.maskedstore' reaches element 5 of a buffer of 5
  vector.maskedstore %m[%n], %three, %v : memref<5xi32>, vector<4xi1>, vector<4xi32>
  return
}

func.func @view(%n: index) {
  %m = memref.alloca() : memref<16xi8>
  // VIEW: [[@LINE+1]]:8: error: 'memref.view' takes 8 bytes from offset 12 of a buffer of 16
  %v = memref.view %m[%n][] : memref<16xi8> to memref<2xf32>
  return
}

func.func @quotient(%d: i32) -> tensor<2xi32> {
  %x = arith.constant dense<[1, -2147483648]> : tensor<2xi32>
  // QUOTIENT: [[@LINE+1]]:8: error: 'arith.divsi' overflows by dividing the least integer by -1
  %r = linalg.div ins(%x, %d : tensor<2xi32>, i32) outs(%x : tensor<2xi32>) -> tensor<2xi32>
  return %r : tensor<2xi32>
}

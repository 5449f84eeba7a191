// Native code agrees with the interpreter at the edges of ranges, on inputs that favour them.
// RUN: shale check %s --trials=150 --max-steps=20000000
// RUN: not shale run %s -e parallel --input 5 --input 0 2>&1 | FileCheck %s --check-prefix=STEP
// RUN: not shale run %s -e layout --input 2 2>&1 | FileCheck %s --check-prefix=LAYOUT

// The counter after the last would wrap around.
func.func @counters(%from: i8, %to: i8, %step: i8) -> (i8, i8) {
  %signed = scf.for %i = %from to %to step %step iter_args(%last = %from) -> i8 : i8 {
    scf.yield %i : i8
  }
  %unsigned = scf.for unsigned %i = %from to %to step %step iter_args(%last = %from) -> i8 : i8 {
    scf.yield %i : i8
  }
  return %signed, %unsigned : i8, i8
}

// A loop that never runs may have any step.
func.func @parallel(%to: index, %step: index) -> index {
  %c0 = arith.constant 0 : index
  // STEP: [[@LINE+1]]:8: error: 'scf.parallel' needs a positive step, but has 0
  %r = scf.parallel (%i) = (%c0) to (%to) step (%step) init (%c0) -> index {
    scf.reduce(%i : index) {
    ^bb0(%a: index, %b: index):
      %both = arith.xori %a, %b : index
      scf.reduce.return %both : index
    }
  }
  return %r : index
}

// The stride of a dimension of size 0 or 1 does not matter.
func.func @layout(%size: index) -> index {
  %c0 = arith.constant 0 : index
  %whole = memref.alloca() : memref<8xf32>
  %part = memref.subview %whole[0] [%size] [2] : memref<8xf32> to memref<?xf32, strided<[2]>>
  %unranked = memref.cast %part : memref<?xf32, strided<[2]>> to memref<*xf32>
  // LAYOUT: [[@LINE+1]]:12: error: 'memref.cast' is given the stride 2 for dimension 0, but its type says 1
  %dense = memref.cast %unranked : memref<*xf32> to memref<?xf32>
  %r = memref.dim %dense, %c0 : memref<?xf32>
  return %r : index
}

// Each rounds once, however wide the exact result.
func.func @narrow(%h: vector<3x32xf16>, %b: vector<3x32xbf16>, %d: vector<32xf64>)
    -> (vector<32xf16>, vector<32xbf16>, vector<32xf16>, vector<32xbf16>) {
  %h0 = vector.extract %h[0] : vector<32xf16> from vector<3x32xf16>
  %h1 = vector.extract %h[1] : vector<32xf16> from vector<3x32xf16>
  %h2 = vector.extract %h[2] : vector<32xf16> from vector<3x32xf16>
  %b0 = vector.extract %b[0] : vector<32xbf16> from vector<3x32xbf16>
  %b1 = vector.extract %b[1] : vector<32xbf16> from vector<3x32xbf16>
  %b2 = vector.extract %b[2] : vector<32xbf16> from vector<3x32xbf16>
  %0 = vector.fma %h0, %h1, %h2 : vector<32xf16>
  %1 = math.fma %b0, %b1, %b2 : vector<32xbf16>
  %2 = arith.truncf %d : vector<32xf64> to vector<32xf16>
  %3 = arith.truncf %d : vector<32xf64> to vector<32xbf16>
  return %0, %1, %2, %3 : vector<32xf16>, vector<32xbf16>, vector<32xf16>, vector<32xbf16>
}

func.func @from_wide(%a: i130, %b: vector<8xi64>) -> (f32, f64, vector<8xbf16>) {
  %0 = arith.sitofp %a : i130 to f32
  %1 = arith.uitofp %a : i130 to f64
  %2 = arith.sitofp %b : vector<8xi64> to vector<8xbf16>
  return %0, %1, %2 : f32, f64, vector<8xbf16>
}

// -0 is less than +0, and subnormal numbers stay.
func.func @extremes(%a: f64, %b: f64, %v: vector<2xf32>, %h: vector<4xbf16>) -> (f64, f32, bf16) {
  %0 = arith.minnumf %a, %b : f64
  %1 = vector.reduction <maxnumf>, %v : vector<2xf32> into f32
  %2 = vector.reduction <minimumf>, %h : vector<4xbf16> into bf16
  return %0, %1, %2 : f64, f32, bf16
}

func.func @overlapping_copy(%m: memref<4x4xi8>) {
  %from = memref.subview %m[0, 0] [3, 3] [1, 1] : memref<4x4xi8> to memref<3x3xi8, strided<[4, 1]>>
  %to = memref.subview %m[1, 1] [3, 3] [1, 1] : memref<4x4xi8> to memref<3x3xi8, strided<[4, 1], offset: 5>>
  memref.copy %from, %to : memref<3x3xi8, strided<[4, 1]>> to memref<3x3xi8, strided<[4, 1], offset: 5>>
  return
}

func.func @reduce_tensors(%t: tensor<2xi32>) -> tensor<2xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %r = scf.parallel (%i) = (%c0) to (%c3) step (%c1) init (%t) -> tensor<2xi32> {
    scf.reduce(%t : tensor<2xi32>) {
    ^bb0(%a: tensor<2xi32>, %b: tensor<2xi32>):
      %sum = arith.addi %a, %b : tensor<2xi32>
      scf.reduce.return %sum : tensor<2xi32>
    }
  }
  return %r : tensor<2xi32>
}

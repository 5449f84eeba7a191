// Native code agrees with the interpreter at the edges of ranges, on inputs that favour them.
// RUN: shale check %s --trials=300 --max-steps=20000000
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

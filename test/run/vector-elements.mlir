// Vectors of unusual elements, of rank 0, and in memrefs of vectors.
// RUN: shale run %s | FileCheck %s
// RUN: shale run %s --interpret | FileCheck %s
// RUN: not shale run %s -e padded 2>&1 | FileCheck %s --check-prefix=PADDED

func.func private @narrow(%i: index, %nibbles: vector<3xi4>, %floats: vector<3xf8E4M3FN>) attributes {no_inline} {
  // CHECK: -2
  %0 = vector.extract %nibbles[%i] : i4 from vector<3xi4>
  vector.print %0 : i4
  // CHECK-NEXT: 4
  %1 = vector.reduction <maxnumf>, %floats : vector<3xf8E4M3FN> into f8E4M3FN
  vector.print %1 : f8E4M3FN
  // CHECK-NEXT: ( 2, 20, 6 )
  %2 = vector.fma %floats, %floats, %floats : vector<3xf8E4M3FN>
  vector.print %2 : vector<3xf8E4M3FN>
  return
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %nibbles = arith.constant dense<[1, -2, 3]> : vector<3xi4>
  %floats = arith.constant dense<[1.0, 4.0, 2.0]> : vector<3xf8E4M3FN>
  call @narrow(%c1, %nibbles, %floats) : (index, vector<3xi4>, vector<3xf8E4M3FN>) -> ()
  // CHECK-NEXT: ( 1, 0 )
  %signs = arith.constant dense<[-1, 0]> : vector<2xsi1>
  vector.print %signs : vector<2xsi1>

  %pad = arith.constant 0 : i32
  %seven = arith.constant dense<7> : vector<i32>
  %cell = memref.alloca() : memref<i32>
  vector.transfer_write %seven, %cell[] : vector<i32>, memref<i32>
  // CHECK-NEXT: ( ( 7, 7 ), ( 7, 7 ) )
  %0 = vector.transfer_read %cell[], %pad {permutation_map = affine_map<() -> (0, 0)>} : memref<i32>, vector<2x2xi32>
  vector.print %0 : vector<2x2xi32>

  %rows = memref.alloca() : memref<2xvector<2xi32>>
  %padRow = arith.constant dense<[8, 9]> : vector<2xi32>
  vector.transfer_write %0, %rows[%c0] : vector<2x2xi32>, memref<2xvector<2xi32>>
  // CHECK-NEXT: ( ( 7, 7 ), ( 8, 9 ) )
  %1 = vector.transfer_read %rows[%c1], %padRow : memref<2xvector<2xi32>>, vector<2x2xi32>
  vector.print %1 : vector<2x2xi32>
  return
}

// PADDED: error: 'vector.type_cast' cannot view memref<3x3xf32> as memref<vector<3x3xf32>>
func.func @padded() {
  %m = memref.alloca() : memref<3x3xf32>
  %0 = vector.type_cast %m : memref<3x3xf32> to memref<vector<3x3xf32>>
  %1 = memref.load %0[] : memref<vector<3x3xf32>>
  vector.print %1 : vector<3x3xf32>
  return
}

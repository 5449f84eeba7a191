// Native code stops at a vector access exactly where the interpreter does.
// RUN: shale check %s --trials=60
// RUN: not shale run %s -e strided --input 1 --input 2 2>&1 | FileCheck %s --check-prefix=STRIDED
// RUN: not shale run %s -e boxed --input 1 --input 3 2>&1 | FileCheck %s --check-prefix=BOXED
// RUN: not shale run %s -e scattered --input 2 2>&1 | FileCheck %s --check-prefix=SCATTERED
// RUN: not shale run %s -e padded --input=-1 2>&1 | FileCheck %s --check-prefix=PADDED
// RUN: not shale run %s -e rows --input 1 2>&1 | FileCheck %s --check-prefix=ROWS

memref.global "private" constant @grid : memref<3x4xi32> = dense<[[0, 1, 2, 3], [10, 11, 12, 13], [20, 21, 22, 23]]>

func.func @strided(%i: index, %j: index) -> vector<2xi32> {
  %grid = memref.get_global @grid : memref<3x4xi32>
  %part = memref.subview %grid[0, 0] [2, 3] [1, 1] : memref<3x4xi32> to memref<2x3xi32, strided<[4, 1]>>
  // STRIDED: [[@LINE+1]]:8: error: 'vector.load' reaches element 7 of a buffer of 7
  %r = vector.load %part[%i, %j] : memref<2x3xi32, strided<[4, 1]>>, vector<2xi32>
  return %r : vector<2xi32>
}

func.func @boxed(%i: index, %rows: index) -> vector<4x2xi32> {
  %grid = memref.get_global @grid : memref<3x4xi32>
  %pad = arith.constant -1 : i32
  %mask = vector.create_mask %rows, %i : vector<4x2xi1>
  // BOXED: [[@LINE+2]]:5: error: 'vector.transfer_read' reaches index 3 of dimension 0, whose size is 3
  %r = vector.mask %mask {
    vector.transfer_read %grid[%i, %i], %pad {in_bounds = [true, false]} : memref<3x4xi32>, vector<4x2xi32>
  } : vector<4x2xi1> -> vector<4x2xi32>
  return %r : vector<4x2xi32>
}

func.func @scattered(%i: index) -> vector<2x2xi32> {
  %grid = memref.get_global @grid : memref<3x4xi32>
  %pad = arith.constant -1 : i32
  %mask = arith.constant dense<[[false, true], [true, false]]> : vector<2x2xi1>
  // SCATTERED: [[@LINE+1]]:8: error: 'vector.transfer_read' reaches index 3 of dimension 0, whose size is 3
  %r = vector.transfer_read %grid[%i, %i], %pad, %mask {in_bounds = [true, false]} : memref<3x4xi32>, vector<2x2xi32>
  return %r : vector<2x2xi32>
}

func.func @padded(%j: index) -> vector<8xi32> {
  %grid = memref.get_global @grid : memref<3x4xi32>
  %c0 = arith.constant 0 : index
  %pad = arith.constant -1 : i32
  // PADDED: [[@LINE+1]]:8: error: 'vector.transfer_read' reaches index -1 of dimension 1, whose size is 4
  %r = vector.transfer_read %grid[%c0, %j], %pad : memref<3x4xi32>, vector<8xi32>
  return %r : vector<8xi32>
}

func.func @rows(%i: index) -> vector<3x2xi32> {
  %grid = memref.get_global @grid : memref<3x4xi32>
  %old = arith.constant dense<-1> : vector<3x2xi32>
  %mask = arith.constant dense<[[true, false], [false, false], [false, true]]> : vector<3x2xi1>
  // ROWS: [[@LINE+1]]:8: error: 'vector.maskedload' reaches element 14 of a buffer of 12
  %r = vector.maskedload %grid[%i, %i], %mask, %old
    : memref<3x4xi32>, vector<3x2xi1>, vector<3x2xi32> into vector<3x2xi32>
  return %r : vector<3x2xi32>
}

// Vector accesses to memory: padded, permuted, masked, strided and indexed.
// RUN: shale run %s | FileCheck %s
// RUN: shale run %s --interpret | FileCheck %s
// RUN: shale-opt %s --lower-vector-mask --convert-vector-to-scf | shale run - | FileCheck %s

memref.global "private" @grid : memref<3x4xi32> = dense<[[0, 1, 2, 3], [10, 11, 12, 13], [20, 21, 22, 23]]>
memref.global "private" @flags : memref<4xi1> = dense<[true, false, true, true]>

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %pad = arith.constant -1 : i32
  %old = arith.constant dense<[-5, -6, -7]> : vector<3xi32>
  %ends = arith.constant dense<[true, false, true]> : vector<3xi1>
  %grid = memref.get_global @grid : memref<3x4xi32>

  // CHECK: ( ( 22, 23, -1 ), ( -1, -1, -1 ) )
  %0 = vector.transfer_read %grid[%c2, %c2], %pad : memref<3x4xi32>, vector<2x3xi32>
  vector.print %0 : vector<2x3xi32>
  // CHECK-NEXT: ( ( 11, 21, -1 ), ( 12, 22, -1 ) )
  %1 = vector.transfer_read %grid[%c1, %c1], %pad {permutation_map = affine_map<(i, j) -> (j, i)>} : memref<3x4xi32>, vector<2x3xi32>
  vector.print %1 : vector<2x3xi32>
  // CHECK-NEXT: ( ( 1, 1 ), ( -1, -1 ), ( 21, 21 ) )
  %2 = vector.transfer_read %grid[%c0, %c1], %pad, %ends {permutation_map = affine_map<(i, j) -> (i, 0)>} : memref<3x4xi32>, vector<3x2xi32>
  vector.print %2 : vector<3x2xi32>
  // CHECK-NEXT: ( 11, -6, 13 )
  %3 = vector.mask %ends, %old { vector.transfer_read %grid[%c1, %c1], %pad : memref<3x4xi32>, vector<3xi32> } : vector<3xi1> -> vector<3xi32>
  vector.print %3 : vector<3xi32>
  // CHECK-NEXT: ( 11, -6, 12 )
  %4 = vector.expandload %grid[%c1, %c1], %ends, %old : memref<3x4xi32>, vector<3xi1>, vector<3xi32> into vector<3xi32>
  vector.print %4 : vector<3xi32>

  %column = memref.subview %grid[0, 3] [3, 1] [1, 1] : memref<3x4xi32> to memref<3xi32, strided<[4], offset: 3>>
  %offsets = arith.constant dense<[2, 99, 1]> : vector<3xi16>
  // CHECK-NEXT: ( 23, -6, 13 )
  %5 = vector.gather %column[%c0][%offsets], %ends, %old : memref<3xi32, strided<[4], offset: 3>>, vector<3xi16>, vector<3xi1>, vector<3xi32> into vector<3xi32>
  vector.print %5 : vector<3xi32>

  vector.transfer_write %1, %grid[%c2, %c1] : vector<2x3xi32>, memref<3x4xi32>
  vector.compressstore %grid[%c0, %c0], %ends, %old : memref<3x4xi32>, vector<3xi1>, vector<3xi32>
  vector.scatter %grid[%c1, %c0][%offsets], %ends, %old : memref<3x4xi32>, vector<3xi16>, vector<3xi1>, vector<3xi32>
  // CHECK-NEXT: ( ( -5, -7, 2, 3 ), ( 10, -7, -5, 13 ), ( 20, 11, 21, -1 ) )
  %6 = vector.load %grid[%c0, %c0] : memref<3x4xi32>, vector<3x4xi32>
  vector.print %6 : vector<3x4xi32>

  // Each i1 in memory is a byte.
  %flags = memref.get_global @flags : memref<4xi1>
  // CHECK-NEXT: ( 0, 1, 1 )
  %7 = vector.load %flags[%c1] : memref<4xi1>, vector<3xi1>
  vector.print %7 : vector<3xi1>
  vector.store %7, %flags[%c0] : memref<4xi1>, vector<3xi1>
  // CHECK-NEXT: 1
  %8 = memref.load %flags[%c1] : memref<4xi1>
  vector.print %8 : i1
  return
}

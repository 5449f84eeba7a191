// Layouts with symbols, with negative strides and without strides.
// RUN: shale run %s | FileCheck %s --match-full-lines
// RUN: shale run %s --interpret | FileCheck %s --match-full-lines
// RUN: shale-opt %s --lower-to-llvm | shale run | FileCheck %s --match-full-lines

!tiled = memref<4x?xi32, affine_map<(i, j)[size] -> (i floordiv 2, j floordiv size, i mod 2, j mod size)>>
!symbolic = memref<3x2xi32, affine_map<(i, j)[a, b] -> (i * b + j * 3 + a * 2 + 1)>>
!backwards = memref<40xi32, strided<[-2]>>
!columns = memref<2x3xi32, strided<[1, 4], offset: 3>>
!mixed = memref<2x3xi32, strided<[?, -2], offset: ?>>
memref.global "private" @columns : !columns = dense<[[1, 2, 3], [4, 5, 6]]>
memref.global "private" constant @mixed : !mixed = dense<[[1, 2, 3], [4, 5, 6]]>

func.func private @sum(%m: !tiled) -> i32 {
  %total = memref.alloca() : memref<i32>
  %zero = arith.constant 0 : i32
  memref.store %zero, %total[] : memref<i32>
  linalg.reduce { arith.addi } ins(%m : !tiled) outs(%total : memref<i32>) dimensions = [0, 1]
  %r = memref.load %total[] : memref<i32>
  return %r : i32
}

func.func @main() {
  %c2 = arith.constant 2 : index
  %c7 = arith.constant 7 : index
  %five = arith.constant 5 : i32
  %tiled = memref.alloc(%c7)[%c2] : !tiled
  linalg.fill ins(%five : i32) outs(%tiled : !tiled)
  %copy = bufferization.clone %tiled : !tiled to !tiled
  %sum = call @sum(%copy) : (!tiled) -> i32
  // CHECK: 140
  vector.print %sum : i32

  %symbolic = memref.alloc()[%c2, %c7] : !symbolic
  %base, %offset, %sizes:2, %strides:2 = memref.extract_strided_metadata %symbolic
    : !symbolic -> memref<i32>, index, index, index, index, index
  %layout = vector.from_elements %offset, %strides#0, %strides#1 : vector<3xindex>
  // CHECK-NEXT: ( 5, 7, 3 )
  vector.print %layout : vector<3xindex>

  %neighbour = memref.alloc() : memref<8xi32>
  %backwards = memref.alloc() : !backwards
  linalg.fill ins(%five : i32) outs(%neighbour : memref<8xi32>)
  linalg.fill ins(%sum : i32) outs(%backwards : !backwards)
  %untouched = memref.load %neighbour[%c7] : memref<8xi32>
  // CHECK-NEXT: 5
  vector.print %untouched : i32
  memref.dealloc %backwards : !backwards
  memref.dealloc %neighbour : memref<8xi32>
  memref.dealloc %symbolic : !symbolic
  memref.dealloc %copy : !tiled
  memref.dealloc %tiled : !tiled

  %c0 = arith.constant 0 : index
  %columns = memref.get_global @columns : !columns
  %mixed = memref.get_global @mixed : !mixed
  %a = vector.transfer_read %columns[%c0, %c0], %five : !columns, vector<2x3xi32>
  %b = vector.transfer_read %mixed[%c0, %c0], %five : !mixed, vector<2x3xi32>
  // CHECK-COUNT-2: ( ( 1, 2, 3 ), ( 4, 5, 6 ) )
  vector.print %a : vector<2x3xi32>
  vector.print %b : vector<2x3xi32>
  return
}

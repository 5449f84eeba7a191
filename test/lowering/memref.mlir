// Views, unranked memrefs, atomics and branches print the same in the interpreter and natively.
// RUN: shale run %s --interpret | FileCheck %s --match-full-lines
// RUN: shale run %s | FileCheck %s --match-full-lines
// RUN: shale-opt %s --lower-to-llvm | shale run | FileCheck %s --match-full-lines
// RUN: shale-opt %s --lower-to-llvm | shale-opt > %t && shale-opt %t --mlir-print-op-generic | shale-opt | diff - %t

memref.global "private" @table : memref<2x3xi32> = dense<[[1, 2, 3], [4, 5, 6]]>
memref.global "private" constant @odd : memref<2xi24> = dense<[-1, 70000]>
func.func private @printMemrefI32(memref<*xi32>)

func.func private @forget(%m: memref<?x?xi32, strided<[?, ?], offset: ?>>) -> (memref<*xi32>, index) {
  %u = memref.cast %m : memref<?x?xi32, strided<[?, ?], offset: ?>> to memref<*xi32>
  %rank = memref.rank %u : memref<*xi32>
  return %u, %rank : memref<*xi32>, index
}

func.func private @pick(%n: i32, %a: index, %b: index) -> index {
  cf.switch %n : i32, [default: ^done(%a : index), 4: ^done(%b : index), 5: ^done(%a : index)]
^done(%r: index):
  return %r : index
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %table = memref.get_global @table : memref<2x3xi32>
  %part = memref.subview %table[0, 1] [2, 2] [1, 1] : memref<2x3xi32> to memref<2x2xi32, strided<[3, 1], offset: 1>>
  %turned = memref.transpose %part (i, j) -> (j, i)
      : memref<2x2xi32, strided<[3, 1], offset: 1>> to memref<2x2xi32, strided<[1, 3], offset: 1>>
  %any = memref.cast %turned : memref<2x2xi32, strided<[1, 3], offset: 1>> to memref<?x?xi32, strided<[?, ?], offset: ?>>
  %forget = func.constant @forget : (memref<?x?xi32, strided<[?, ?], offset: ?>>) -> (memref<*xi32>, index)
  %u, %rank = func.call_indirect %forget(%any) : (memref<?x?xi32, strided<[?, ?], offset: ?>>) -> (memref<*xi32>, index)
  // CHECK:      {{.*}} rank = 2 offset = 1 sizes = [2, 2] strides = [1, 3] data =
  // CHECK-NEXT: {{\[\[}}2, 5],
  // CHECK-NEXT: [3, 6]]
  call @printMemrefI32(%u) : (memref<*xi32>) -> ()

  %copy = memref.alloc(%rank) {alignment = 256} : memref<?x2xi32>
  memref.copy %turned, %copy : memref<2x2xi32, strided<[1, 3], offset: 1>> to memref<?x2xi32>
  %flat = memref.collapse_shape %copy [[0, 1]] : memref<?x2xi32> into memref<?xi32>
  %ten = arith.constant 10 : i32
  %old = memref.atomic_rmw muli %ten, %flat[%c1] : (i32, memref<?xi32>) -> i32
  %before = memref.generic_atomic_rmw %flat[%c3] : memref<?xi32> {
  ^bb0(%x: i32):
    %y = arith.subi %x, %old : i32
    memref.atomic_yield %y : i32
  }
  // CHECK-NEXT: 6
  vector.print %before : i32

  %shape = memref.alloca(%c3) : memref<?xindex>
  %size = call @pick(%old, %c2, %c0) : (i32, index, index) -> index
  memref.store %size, %shape[%c0] : memref<?xindex>
  memref.store %c1, %shape[%c1] : memref<?xindex>
  memref.store %size, %shape[%c2] : memref<?xindex>
  %reshaped = memref.reshape %flat(%shape) : (memref<?xi32>, memref<?xindex>) -> memref<*xi32>
  // CHECK-NEXT: {{.*}} rank = 3 offset = 0 sizes = [2, 1, 2] strides = [2, 2, 1] data =
  // CHECK-NEXT: {{\[\[\[}}2, 50]],
  // CHECK-NEXT: {{\[\[}}3, 1]]]
  call @printMemrefI32(%reshaped) : (memref<*xi32>) -> ()
  memref.dealloc %copy : memref<?x2xi32>

  %fast = memref.alloca() : memref<2xi32, 1>
  %tag = memref.alloca() : memref<1xi32>
  memref.dma_start %table[%c0, %c2], %fast[%c0], %c2, %tag[%c0], %c3, %c1 : memref<2x3xi32>, memref<2xi32, 1>, memref<1xi32>
  memref.dma_wait %tag[%c0], %c2 : memref<1xi32>
  %column = vector.load %fast[%c0] : memref<2xi32, 1>, vector<2xi32>
  // CHECK-NEXT: ( 3, 6 )
  vector.print %column : vector<2xi32>

  %last = memref.alloca_scope -> i24 {
    %odd = memref.get_global @odd : memref<2xi24>
    %small = memref.alloc() : memref<2xi24>
    scf.for %i = %c0 to %c2 step %c1 {
      %x = memref.load %odd[%i] : memref<2xi24>
      memref.store %x, %small[%i] : memref<2xi24>
    }
    %large = memref.realloc %small : memref<2xi24> to memref<64xi24>
    %x = memref.load %large[%c1] : memref<64xi24>
    memref.dealloc %large : memref<64xi24>
    memref.alloca_scope.return %x : i24
  }
  // CHECK-NEXT: 70000
  vector.print %last : i24

  %padded = memref.alloca() : memref<f80>
  %half = arith.constant 0.5 : f80
  memref.store %half, %padded[] : memref<f80>
  %addend = memref.atomic_rmw addf %half, %padded[] : (f80, memref<f80>) -> f80
  %doubled = memref.load %padded[] : memref<f80>
  %whole = arith.fptosi %doubled : f80 to i32
  // CHECK-NEXT: 1
  vector.print %whole : i32
  return
}

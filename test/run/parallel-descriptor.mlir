// A memref that a parallel loop captures keeps its static sizes and strides when it is passed on whole.
// RUN: shale run %s | FileCheck %s
// CHECK: 7

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %seven = arith.constant 7 : i32
  %whole = memref.alloc() : memref<400x400xi32>
  %copies = memref.alloc() : memref<4x300x300xi32>
  linalg.fill ins(%seven : i32) outs(%whole : memref<400x400xi32>)
  %part = memref.subview %whole[1, 1] [300, 300] [1, 1] : memref<400x400xi32> to memref<300x300xi32, strided<[400, 1], offset: 401>>
  scf.forall (%i) in (4) {
    %copy = memref.subview %copies[%i, 0, 0] [1, 300, 300] [1, 1, 1] : memref<4x300x300xi32> to memref<300x300xi32, strided<[300, 1], offset: ?>>
    func.call @copy(%part, %copy) : (memref<300x300xi32, strided<[400, 1], offset: 401>>, memref<300x300xi32, strided<[300, 1], offset: ?>>) -> ()
  }
  %x = memref.load %copies[%c1, %c1, %c0] : memref<4x300x300xi32>
  vector.print %x : i32
  return
}

func.func private @copy(%from: memref<300x300xi32, strided<[400, 1], offset: 401>>, %to: memref<300x300xi32, strided<[300, 1], offset: ?>>) {
  memref.copy %from, %to : memref<300x300xi32, strided<[400, 1], offset: 401>> to memref<300x300xi32, strided<[300, 1], offset: ?>>
  return
}

// 100 million scalar ops, for timing the interpreter: ten in each of ten million iterations.
func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %mask = arith.constant 63 : index
  %count = arith.constant 10000000 : index
  %half = arith.constant 0.5 : f32
  %table = memref.alloca() : memref<64xf32>
  linalg.fill ins(%half : f32) outs(%table : memref<64xf32>)
  %total = scf.for %i = %c0 to %count step %c1 iter_args(%sum = %c0) -> index {
    %slot = arith.andi %i, %mask : index
    %old = memref.load %table[%slot] : memref<64xf32>
    %scaled = arith.mulf %old, %half : f32
    %new = arith.addf %scaled, %half : f32
    memref.store %new, %table[%slot] : memref<64xf32>
    %square = arith.muli %slot, %slot : index
    %isLess = arith.cmpi ult, %square, %mask : index
    %term = arith.select %isLess, %square, %slot : index
    %next = arith.addi %sum, %term : index
    scf.yield %next : index
  }
  vector.print %total : index
  return
}

func.func private @properties(%m: memref<8x8xf32>, %i: index, %c: i1) -> index {
  %view = memref.subview %m[%i, 0] [2, 2] [1, 1] : memref<8x8xf32> to memref<2x2xf32, strided<[8, 1], offset: ?>>
  %sum = arith.addi %i, %i overflow<nsw> : index
  cf.cond_br %c, ^done(%sum : index), ^done(%i : index)
^done(%result: index):
  return %result : index
}

// A function body whose lines look alike in pairs, but must not all be read alike.
%a = affine.load %m[%i, %j] : memref<?x?xf32>
%b = affine.load %m[%j, %j] : memref<?x?xf32>
%c = affine.load %m[symbol(%i), %j] : memref<?x?xf32>
memref.store %a, %m[%j, %i] : memref<?x?xf32>
%pair:2 = arith.addui_extended %k, %l : i32, i1
%d = arith.addi %pair#0, %k : i32
%e = arith.addi %k, %pair#0 : i32 loc("here")
%f = arith.addi %l, %d : i32
%g = "arith.subi"(%f, %e) : (i32, i32) -> i32
cf.assert %pair#1, "is %k, at loc(1)"
cf.assert %pair#1, "is %l, at loc(1)"
vector.print %g : i32
vector.print %f : i32
  punctuation <comma>
%empty = tensor.empty(%i) : tensor<?xf32>
%filled = linalg.fill ins(%b : f32) outs(%empty : tensor<?xf32>) -> tensor<?xf32>

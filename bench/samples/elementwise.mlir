// Scalar ops on whole tensors, and the sizes of their results.
func.func @gate_N(%x: tensor<?x?xf32>, %y: tensor<?x?xf32>) -> (tensor<?x?xf32>, index, index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %0 = arith.mulf %x, %y : tensor<?x?xf32>
  %1 = math.tanh %0 : tensor<?x?xf32>
  %2 = arith.cmpf ogt, %1, %x : tensor<?x?xf32>
  %3 = arith.select %2, %1, %y : tensor<?x?xi1>, tensor<?x?xf32>
  %4 = linalg.matmul ins(%3, %y : tensor<?x?xf32>, tensor<?x?xf32>) outs(%x : tensor<?x?xf32>) -> tensor<?x?xf32>
  %5 = linalg.add ins(%4, %y : tensor<?x?xf32>, tensor<?x?xf32>) outs(%4 : tensor<?x?xf32>) -> tensor<?x?xf32>
  %rows = tensor.dim %5, %c0 : tensor<?x?xf32>
  %columns = tensor.dim %5, %c1 : tensor<?x?xf32>
  return %5, %rows, %columns : tensor<?x?xf32>, index, index
}

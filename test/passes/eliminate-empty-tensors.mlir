// RUN: shale-opt %s --eliminate-empty-tensors | FileCheck %s
// RUN: shale check %s --eliminate-empty-tensors

// The first insertion moves up, so that the second part can be computed in its result.
// CHECK-LABEL: @halves
// CHECK: %[[LEFT:.*]] = tensor.extract_slice %arg0[0] [2]
// CHECK: linalg.fill {{.*}} outs(%[[LEFT]] :
// CHECK: %[[HALF:.*]] = tensor.insert_slice
// CHECK: %[[RIGHT:.*]] = tensor.extract_slice %[[HALF]][2] [2]
// CHECK: vector.transfer_write %arg2, %[[RIGHT]]
func.func @halves(%t: tensor<4xi8>, %x: i8, %v: vector<2xi8>) -> tensor<4xi8> {
  %c0 = arith.constant 0 : index
  %e = tensor.empty() : tensor<2xi8>
  %left = linalg.fill ins(%x : i8) outs(%e : tensor<2xi8>) -> tensor<2xi8>
  %right = vector.transfer_write %v, %e[%c0] : vector<2xi8>, tensor<2xi8>
  %half = tensor.insert_slice %left into %t[0] [2] [1] : tensor<2xi8> into tensor<4xi8>
  %whole = tensor.insert_slice %right into %half[2] [2] [1] : tensor<2xi8> into tensor<4xi8>
  return %whole : tensor<4xi8>
}

// Outside the conditional, the slice might be out of bounds.
// CHECK-LABEL: @guarded
// CHECK-NOT: tensor.extract_slice
func.func @guarded(%t: tensor<4xi8>, %x: i8, %at: index, %fits: i1) -> tensor<4xi8> {
  %e = tensor.empty() : tensor<2xi8>
  %part = linalg.fill ins(%x : i8) outs(%e : tensor<2xi8>) -> tensor<2xi8>
  %r = scf.if %fits -> tensor<4xi8> {
    %whole = tensor.insert_slice %part into %t[%at] [2] [1] : tensor<2xi8> into tensor<4xi8>
    scf.yield %whole : tensor<4xi8>
  } else {
    scf.yield %t : tensor<4xi8>
  }
  return %r : tensor<4xi8>
}

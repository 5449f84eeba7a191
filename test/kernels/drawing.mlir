// RUN: shale compile %s --emit=mlir -o %t --explain=dot 2>&1 | FileCheck %s
// RUN: not shale run %s --explain=svg 2>&1 | FileCheck %s --check-prefix=FORMAT
// FORMAT: expected nothing or 'dot', but found 'svg'

// CHECK: digraph G {
// CHECK-NEXT: [[PRODUCT:n[0-9]+]] [label="contraction, lines {{.*}}shape=box];
// CHECK-DAG: [[A:n[0-9]+]] [label="?x64xf32"
// CHECK-DAG: [[A]] -> [[PRODUCT]];
// CHECK-DAG: [[PRODUCT]] -> [[BETWEEN:n[0-9]+]];
// CHECK: [[MAP:n[0-9]+]] [label="map, line
// CHECK: [[BETWEEN]] -> [[MAP]];
// CHECK: {{^}}}
func.func @two_runs(%a: tensor<?x64xf32>, %b: tensor<64x32xf32>, %c: tensor<?x32xf32>) -> (tensor<?x32xf32>, f32) {
  %c0 = arith.constant 0 : index
  %0 = linalg.matmul ins(%a, %b : tensor<?x64xf32>, tensor<64x32xf32>) outs(%c : tensor<?x32xf32>) -> tensor<?x32xf32>
  %1 = math.tanh %0 : tensor<?x32xf32>
  %first = tensor.extract %1[%c0, %c0] : tensor<?x32xf32>
  vector.print %first : f32
  %2 = math.exp %1 : tensor<?x32xf32>
  return %2, %first : tensor<?x32xf32>, f32
}

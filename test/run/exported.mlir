// The ops that torch-mlir writes beside linalg: natively, interpreted, and after printing and bytecode.
// RUN: shale run %s | FileCheck %s
// RUN: shale-opt %s | shale-opt --emit-bytecode | shale run --interpret | FileCheck %s
// RUN: not shale run %s -e scatter --input '[[1], [4]]' 2>&1 | FileCheck %s --check-prefix=OUTSIDE

ml_program.global private mutable @count(dense<5> : tensor<i64>) : tensor<i64>
ml_program.global private @step(dense<2> : tensor<i64>) : tensor<i64>

func.func @advance() -> tensor<i64> {
  %old = ml_program.global_load @count : tensor<i64>
  %step = ml_program.global_load_const @step : tensor<i64>
  %new = arith.addi %old, %step : tensor<i64>
  ml_program.global_store @count = %new : tensor<i64>
  return %old : tensor<i64>
}

func.func @scatter(%rows: tensor<2x1xi64>) -> tensor<4x2xi32> {
  %ones = arith.constant dense<1> : tensor<4x2xi32>
  %updates = arith.constant dense<[[10, 20], [30, 40]]> : tensor<2x2xi32>
  // OUTSIDE: [[@LINE+1]]:8: error: {{.*}} 4
  %r = tm_tensor.scatter {dimension_map = array<i64: 0>} unique_indices(false)
      ins(%updates, %rows : tensor<2x2xi32>, tensor<2x1xi64>) outs(%ones : tensor<4x2xi32>) {
  ^bb0(%update: i32, %old: i32):
    %0 = arith.subi %old, %update : i32
    tm_tensor.yield %0 : i32
  } -> tensor<4x2xi32>
  return %r : tensor<4x2xi32>
}

func.func @main() -> (tensor<i64>, tensor<i64>, tensor<4x2xi32>, tensor<5xi32>, tensor<5xi32>, tensor<5xi32>,
                      tensor<5xi32>, tensor<3xi32>, tensor<3xi32>, tensor<1x2x1xf32>) {
  // CHECK: 5
  // CHECK: 7
  %first = call @advance() : () -> tensor<i64>
  %second = call @advance() : () -> tensor<i64>

  // CHECK: -39, -59]
  %rows = arith.constant dense<2> : tensor<2x1xi64>
  %scattered = call @scatter(%rows) : (tensor<2x1xi64>) -> tensor<4x2xi32>

  // CHECK: [3, 4, 7, 7, 9]
  // CHECK: [1, 4, 5, 8, 8]
  %x = arith.constant dense<[3, 1, 3, 0, 2]> : tensor<5xi32>
  %one = arith.constant dense<1> : tensor<i32>
  %totals:2 = tm_tensor.scan dimension(0) inclusive(true) ins(%x : tensor<5xi32>) outs(%x, %one : tensor<5xi32>, tensor<i32>) {
  ^bb0(%a: i32, %b: i32):
    %0 = arith.addi %a, %b : i32
    tm_tensor.yield %0 : i32
  } -> tensor<5xi32>, tensor<i32>
  %before:2 = tm_tensor.scan dimension(0) inclusive(false) ins(%x : tensor<5xi32>) outs(%x, %one : tensor<5xi32>, tensor<i32>) {
  ^bb0(%a: i32, %b: i32):
    %0 = arith.addi %a, %b : i32
    tm_tensor.yield %0 : i32
  } -> tensor<5xi32>, tensor<i32>

  // CHECK: [0, 1, 2, 3, 3]
  // CHECK: [3, 1, 4, 0, 2]
  %positions = arith.constant dense<[0, 1, 2, 3, 4]> : tensor<5xi32>
  %sorted:2 = tm_tensor.sort dimension(0) outs(%x, %positions : tensor<5xi32>, tensor<5xi32>) {
  ^bb0(%a: i32, %b: i32, %i: i32, %j: i32):
    %0 = arith.cmpi sle, %a, %b : i32
    tm_tensor.yield %0 : i1
  } -> tensor<5xi32>, tensor<5xi32>

  // CHECK: [3, 3, 2]
  // CHECK: [0, 2, 4]
  %none = arith.constant dense<-1> : tensor<3xi32>
  %best:2 = tm_tensor.topk dimension(0) ins(%x : tensor<5xi32>) outs(%none, %none : tensor<3xi32>, tensor<3xi32>) {
  ^bb0(%a: i32, %b: i32):
    %0 = arith.cmpi sgt, %a, %b : i32
    tm_tensor.yield %0 : i1
  } -> tensor<3xi32>, tensor<3xi32>

  // The first row's scores are 2 and 0, and 1 / (1 + exp(-2)) is 0.8808. The second row sees only the second value.
  // CHECK: 0.8807
  // CHECK-NEXT: [ 0.]
  %query = arith.constant dense<1.0> : tensor<1x2x4xf32>
  %key = arith.constant dense<[[[1.0, 1.0, 1.0, 1.0], [0.0, 0.0, 0.0, 0.0]]]> : tensor<1x2x4xf32>
  %value = arith.constant dense<[[[1.0], [0.0]]]> : tensor<1x2x1xf32>
  %mask = arith.constant dense<[[[true, true], [false, true]]]> : tensor<1x2x2xi1>
  %attended = tm_tensor.attention ins(%query, %key, %value, %mask : tensor<1x2x4xf32>, tensor<1x2x4xf32>, tensor<1x2x1xf32>, tensor<1x2x2xi1>)
      outs(%value : tensor<1x2x1xf32>) -> tensor<1x2x1xf32>

  return %first, %second, %scattered, %totals#0, %before#0, %sorted#0, %sorted#1, %best#0, %best#1, %attended
      : tensor<i64>, tensor<i64>, tensor<4x2xi32>, tensor<5xi32>, tensor<5xi32>, tensor<5xi32>, tensor<5xi32>,
        tensor<3xi32>, tensor<3xi32>, tensor<1x2x1xf32>
}

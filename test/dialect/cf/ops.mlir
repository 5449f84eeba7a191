// RUN: shale-opt %s --mlir-print-op-generic | shale-opt | FileCheck %s

func.func @branches(%c: i1, %k: i64, %x: f32) {
  // CHECK: cf.assert %arg0, "must hold"
  cf.assert %c, "must hold"
  // CHECK: cf.cond_br %arg0 weights([1, 9]), ^bb1, ^bb2(%arg2 : f32)
  cf.cond_br %c weights([1, 9]), ^pick, ^end(%x : f32)
^pick:
  // CHECK:      cf.switch %arg1 : i64, [
  // CHECK-NEXT:   default: ^bb2(%arg2 : f32),
  // CHECK-NEXT:   18446744073709551615: ^bb1,
  // CHECK-NEXT:   3: ^bb2(%arg2 : f32)
  // CHECK-NEXT: ]
  cf.switch %k : i64, [default: ^end(%x : f32), -1: ^pick, 3: ^end(%x : f32)]
^end(%y: f32):
  return
}

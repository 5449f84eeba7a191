// RUN: shale-opt %s --canonicalize | FileCheck %s

// CHECK-LABEL: @equal_targets
// CHECK-NEXT: %[[R:.*]] = arith.select %arg0, %arg1, %arg2
// CHECK-NEXT: return %[[R]]
func.func @equal_targets(%c: i1, %a: i32, %b: i32) -> i32 {
  cf.cond_br %c, ^left, ^end(%b : i32)
^left:
  cf.br ^end(%a : i32)
^end(%r: i32):
  return %r : i32
}

// CHECK-LABEL: @constant_switch
// CHECK-NEXT: return %arg1
func.func @constant_switch(%a: i32, %b: i32) -> i32 {
  %k = arith.constant 7 : i8
  %true = arith.constant true
  cf.assert %true, "never"
  cf.switch %k : i8, [default: ^end(%a : i32), 7: ^end(%b : i32)]
^end(%r: i32):
  return %r : i32
}

// CHECK-LABEL: @decided_twice
// CHECK: cf.cond_br
// CHECK-NOT: cf.cond_br
// CHECK: vector.print %true
func.func @decided_twice(%c: i1) {
  cf.cond_br %c, ^again, ^end
^again:
  cf.cond_br %c, ^show, ^end
^show:
  vector.print %c : i1
  cf.br ^end
^end:
  return
}

// CHECK-LABEL: @endless
// CHECK: ^[[LOOP:bb.]]:
// CHECK: cf.br ^[[LOOP]]
func.func @endless() {
  cf.br ^a
^a:
  cf.br ^b
^b:
  cf.br ^a
}

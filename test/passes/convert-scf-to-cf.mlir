// RUN: shale-opt %s --convert-scf-to-cf | FileCheck %s --implicit-check-not=scf.

// CHECK-LABEL: @sum
// CHECK-NEXT: cf.br ^bb1(%arg0, %arg2 : i32, f32)
// CHECK-NEXT: ^bb1(%[[I:.*]]: i32, %[[S:.*]]: f32):
// CHECK-NEXT: arith.cmpi ult, %[[I]], %arg1
// CHECK-NEXT: cf.cond_br %{{.*}}, ^bb2, ^bb3
// CHECK: return %[[S]]
func.func @sum(%a: i32, %b: i32, %x: f32) -> f32 {
  %r = scf.for unsigned %i = %a to %b step %b iter_args(%s = %x) -> f32 : i32 {
    %t = arith.addf %s, %x : f32
    scf.yield %t : f32
  }
  return %r : f32
}

// CHECK-LABEL: @wide_case
// CHECK: cf.switch %{{.*}} : i64
// CHECK: 4294967297: ^bb1
func.func @wide_case(%n: index) {
  scf.index_switch %n case 4294967297 { scf.yield } default {}
  return
}

// CHECK-LABEL: @nest
// CHECK-COUNT-4: cf.cond_br
func.func @nest(%n: index, %c: i1) {
  scf.forall (%i, %j) in (%n, 4) {
    scf.while : () -> () {
      scf.if %c { vector.print %j : index }
      scf.condition(%c)
    } do {
      scf.yield
    }
  }
  return
}

// RUN: shale-opt %s --inline | FileCheck %s --implicit-check-not=@twice --implicit-check-not=@pick
// RUN: %python -c "print(*(f'func.func {\"private\" * bool(i)} @f{i}() {{ call @f{i + 1}() : () -> () \n vector.print str \"{i}\" \n return }}' for i in range(30)), 'func.func private @f30() { return }')" | shale-opt --inline | FileCheck %s --check-prefix=CHAIN

// CHAIN: @f0
// CHAIN-NEXT: vector.print str "29"
// CHAIN-COUNT-29: vector.print
// CHAIN-NOT: func.func

func.func private @twice(%x: i32) -> i32 {
  %r = arith.addi %x, %x : i32
  return %r : i32
}

func.func private @pick(%c: i1, %a: i32, %b: i32) -> i32 {
  cf.cond_br %c, ^first, ^second
^first:
  return %a : i32
^second:
  return %b : i32
}

// CHECK-LABEL: @main
// CHECK-NEXT: %[[C:.*]] = arith.constant 12
// CHECK-NEXT: arith.select %arg0, %[[C]], %arg1
func.func @main(%c: i1, %x: i32) -> i32 {
  %three = arith.constant 3 : i32
  %a = call @twice(%three) : (i32) -> i32
  %b = call @twice(%a) : (i32) -> i32
  %r = call @pick(%c, %b, %x) : (i1, i32, i32) -> i32
  return %r : i32
}

func.func private @recursive() {
  call @recursive() : () -> ()
  return
}

func.func private @kept() attributes {no_inline} { return }

// CHECK-LABEL: @stays
// CHECK-NEXT: call @recursive
// CHECK-NEXT: call @kept
func.func @stays() {
  call @recursive() : () -> ()
  call @kept() : () -> ()
  return
}

func.func private @never_returns() { ub.unreachable }

// CHECK-LABEL: @needs_its_yield
// CHECK: call @never_returns
func.func @needs_its_yield(%c: i1) {
  scf.if %c {
    func.call @never_returns() : () -> ()
  }
  return
}

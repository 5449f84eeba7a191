// RUN: shale run --interpret %s | FileCheck %s --match-full-lines

func.func @factorial(%n: i200) -> i200 {
  %one = arith.constant 1 : i200
  %done = arith.cmpi ule, %n, %one : i200
  cf.cond_br %done, ^exit(%one : i200), ^more
^more:
  %less = arith.subi %n, %one : i200
  %rest = call @factorial(%less) : (i200) -> i200
  %product = arith.muli %n, %rest : i200
  cf.br ^exit(%product : i200)
^exit(%result: i200):
  return %result : i200
}

func.func @main() {
  // CHECK: 265252859812191058636308480000000
  %thirty = arith.constant 30 : i200
  %function = func.constant @factorial : (i200) -> i200
  %0 = func.call_indirect %function(%thirty) : (i200) -> i200
  vector.print %0 : i200

  // CHECK-NEXT: ( -2, 3 )
  // CHECK-NEXT: ( -3, 2 )
  %n = arith.constant dense<[-7, 7]> : vector<2xi5>
  %three = arith.constant dense<3> : vector<2xi5>
  %1 = arith.ceildivsi %n, %three : vector<2xi5>
  %2 = arith.floordivsi %n, %three : vector<2xi5>
  vector.print %1 : vector<2xi5>
  vector.print %2 : vector<2xi5>

  // Ties go to even, and a format without infinities saturates.
  // CHECK-NEXT: ( 2, 4, 6 )
  %wide = arith.constant dense<[2.5, 3.5, 100.0]> : vector<3xf32>
  %tiny = arith.truncf %wide : vector<3xf32> to vector<3xf4E2M1FN>
  %3 = arith.extf %tiny : vector<3xf4E2M1FN> to vector<3xf32>
  vector.print %3 : vector<3xf32>

  // CHECK-NEXT: ( -0, 1 )
  %a = arith.constant dense<[0.0, 0x7E00]> : vector<2xf16>
  %b = arith.constant dense<[-0.0, 1.0]> : vector<2xf16>
  %4 = arith.minnumf %a, %b : vector<2xf16>
  vector.print %4 : vector<2xf16>

  // CHECK-NEXT: 25
  %z = complex.constant [3.0 : bf16, 4.0 : bf16] : complex<bf16>
  %square = complex.mul %z, %z : complex<bf16>
  %5 = complex.abs %square : complex<bf16>
  vector.print %5 : bf16

  // Poison that is not chosen does no harm.
  // CHECK-NEXT: 30
  %poison = ub.poison : i200
  %true = arith.constant true
  %6 = arith.select %true, %thirty, %poison : i200
  vector.print %6 : i200

  // The counter would wrap before it reached the bound.
  // CHECK-NEXT: 100
  // CHECK-NEXT: -56
  // CHECK-NEXT: done
  %step = arith.constant 100 : i8
  %end = arith.constant 255 : i8
  scf.for unsigned %i = %step to %end step %step : i8 {
    vector.print %i : i8
  }
  vector.print str "done\n"
  return
}

// RUN: shale-opt %s --split-input-file --verify-diagnostics

func.func @no_else(%c: i1) {
  // expected-error @below {{needs an else region}}
  %r = scf.if %c -> i1 { scf.yield %c : i1 }
  return
}

// -----

func.func @repeated_case(%n: index) {
  // expected-error @below {{two cases for 3}}
  scf.index_switch %n case 3 { scf.yield } case 3 { scf.yield } default {}
  return
}

// -----

func.func @zero_step(%n: index) {
  %zero = arith.constant 0 : index
  // expected-error @below {{needs positive steps}}
  scf.parallel (%i) = (%n) to (%n) step (%zero) {}
  return
}

// -----

func.func @writes_elsewhere(%t: tensor<4xf32>) {
  %r = scf.forall (%i) in (4) shared_outs(%o = %t) -> tensor<4xf32> {
    scf.forall.in_parallel {
      // expected-error @below {{one of the loop's shared outputs}}
      tensor.parallel_insert_slice %t into %t[0] [4] [1] : tensor<4xf32> into tensor<4xf32>
    }
  }
  return
}

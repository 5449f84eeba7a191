// RUN: shale-opt %s --split-input-file --verify-diagnostics

func.func @loaded_subscript(%m: memref<4xindex>) {
  affine.for %i = 0 to 4 {
    %j = affine.load %m[%i] : memref<4xindex>
    // expected-error @below {{as a dimension}}
    %k = affine.load %m[%j] : memref<4xindex>
  }
  return
}

// -----

func.func @counter_as_symbol() {
  affine.for %i = 0 to 4 {
    // expected-error @below {{as a symbol}}
    affine.for %j = 0 to %i {}
  }
  return
}

// -----

func.func @subscript_count(%m: memref<4xf32>) {
  // expected-error @below {{has 2 subscripts}}
  %x = affine.load %m[0, 0] : memref<4xf32>
  return
}

// -----

func.func @empty_basis_size(%n: index) {
  // expected-error @below {{needs positive sizes}}
  %d:2 = affine.delinearize_index %n into (2, 0) : index, index
  return
}

// -----

func.func @counter_as_symbolic_subscript(%m: memref<4xf32>) {
  affine.for %i = 0 to 4 {
    // expected-error @below {{as a symbol}}
    %x = affine.load %m[symbol(%i)] : memref<4xf32>
  }
  return
}

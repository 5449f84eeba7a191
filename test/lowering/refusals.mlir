// What has no form in LLVM is refused where it is written.
// RUN: shale-opt %s --lower-to-llvm --split-input-file --verify-diagnostics

func.func @f(%m: memref<2xindex>) -> memref<2xi32> {
  // expected-error @+1 {{'arith.index_cast' cannot run}}
  %0 = arith.index_cast %m : memref<2xindex> to memref<2xi32>
  return %0 : memref<2xi32>
}
// -----
func.func @f(%x: i8388608) -> i8388608 {
  // expected-error @+1 {{an integer type has at most}}
  %low, %high = arith.mulsi_extended %x, %x : i8388608
  return %high : i8388608
}
// -----
// expected-error @+1 {{bytes of gaps}}
memref.global @sparse : memref<2xi32, strided<[1000000000000]>> = dense<[1, 2]>

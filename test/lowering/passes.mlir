// One dialect at a time, in any order, leaves casts that cancel in the end.
// RUN: shale-opt %s --convert-arith-to-llvm | FileCheck %s --check-prefix=ARITH
// RUN: shale-opt %s --convert-to-llvm=filter-dialects=arith,ub | FileCheck %s --check-prefix=ARITH
// RUN: shale-opt %s --llvm-request-c-wrappers --convert-complex-to-llvm --finalize-memref-to-llvm --convert-func-to-llvm \
// RUN:   --convert-math-to-llvm --convert-index-to-llvm --convert-arith-to-llvm --convert-cf-to-llvm --convert-ub-to-llvm \
// RUN:   --reconcile-unrealized-casts | FileCheck %s --implicit-check-not=unrealized
// RUN: shale-opt %s --convert-arith-to-llvm --convert-cf-to-llvm --convert-func-to-llvm --convert-ub-to-llvm \
// RUN:   --convert-math-to-llvm --convert-index-to-llvm --convert-complex-to-llvm --finalize-memref-to-llvm \
// RUN:   --reconcile-unrealized-casts | FileCheck %s --check-prefix=LATE --implicit-check-not=arith.
// RUN: shale-opt %s --convert-math-to-libm | FileCheck %s --check-prefix=LIBM
// RUN: shale-opt %s --arith-expand | FileCheck %s --check-prefix=EXPAND --implicit-check-not=arith.ceildivsi

// LATE:       llvm.func @mix

// ARITH:      %[[N:.*]] = builtin.unrealized_conversion_cast %arg1 : index to i64
// ARITH:      llvm.sdiv
// ARITH:      builtin.unrealized_conversion_cast %{{.*}} : i64 to index
// ARITH:      memref.load

// CHECK:      llvm.func @mix(%arg0: !llvm.ptr, %arg1: !llvm.ptr, %arg2: i64, %arg3: i64, %arg4: i64, %arg5: i64,
// CHECK-SAME:   %arg6: !llvm.struct<(f32, f32)>) -> !llvm.struct<(f32, i64)>
// CHECK:        llvm.getelementptr inbounds
// CHECK:        llvm.call @tanhf
// CHECK:        llvm.cond_br
// CHECK:      llvm.func @_mlir_ciface_mix(%arg0: !llvm.ptr, %arg1: !llvm.ptr, %arg2: i64, %arg3: !llvm.struct<(f32, f32)>) {

// LIBM:       func.func private @tanhf(f32) -> f32
// LIBM:       call @tanhf

// EXPAND:     arith.divsi
func.func @mix(%m: memref<?xf32>, %n: index, %z: complex<f32>) -> (f32, index) {
  %i = arith.ceildivsi %n, %n : index
  %x = memref.load %m[%i] : memref<?xf32>
  %y = math.tanh %x : f32
  %re = complex.re %z : complex<f32>
  %j = index.add %i, %n
  %less = arith.cmpf olt, %y, %re : f32
  cf.assert %less, "in order"
  %unknown = ub.poison : index
  cf.cond_br %less, ^done(%j : index), ^done(%unknown : index)
^done(%k: index):
  return %y, %k : f32, index
}

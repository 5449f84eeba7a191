// Each op prints as it is written here, also after a trip through the generic form.
// RUN: grep -v '^//' %s > %t
// RUN: shale-opt %s | diff -B %t -
// RUN: shale-opt %s --mlir-print-op-generic | shale-opt | diff -B %t -
module {
  func.func @arith(%arg0: i32, %arg1: f32, %arg2: vector<2xi1>, %arg3: vector<2xf16>, %arg4: memref<?xi32>) {
    %true = arith.constant true
    %c-3_i128 = arith.constant -3 : i128
    %c4 = arith.constant 4 : index
    %cst = arith.constant dense<1> : vector<[2]xui8>
    %0 = ub.poison : tensor<?xf32>
    %1 = arith.addi %arg0, %arg0 overflow<nsw, nuw> : i32
    %2 = arith.shrsi %arg0, %arg0 exact {note} : i32
    %sum, %overflow = arith.addui_extended %arg0, %arg0 : i32, i1
    %low, %high = arith.mulsi_extended %arg0, %arg0 : i32
    %3 = arith.mulf %arg1, %arg1 fastmath<nnan,contract> : f32
    %4 = arith.cmpf ult, %arg3, %arg3 fastmath<fast> : vector<2xf16>
    %5 = arith.select %arg2, %arg3, %arg3 : vector<2xi1>, vector<2xf16>
    %6 = arith.select %true, %arg4, %arg4 : memref<?xi32>
    %7 = arith.truncf %arg1 toward_zero fastmath<none> : f32 to bf16
    %8 = arith.trunci %arg0 overflow<nuw> : i32 to i3
    %9 = arith.scaling_truncf %arg1, %arg1 : f32, f32 to f4E2M1FN
    %10 = arith.index_cast %arg4 : memref<?xi32> to memref<?xindex>
    ub.unreachable
  }
  func.func @math(%arg0: f32, %arg1: i8) {
    %0 = math.clampf %arg0 to [%arg0, %arg0] fastmath<nsz> : f32
    %1 = math.fpowi %arg0, %arg1 : f32, i8
    %2 = math.isnan %arg0 {fastmath = #arith.fastmath<ninf>} : f32
    %sin, %cos = math.sincos %arg0 : f32
    return
  }
  func.func @complex(%arg0: f32, %arg1: i8) attributes {unit = #complex.number<:f32 0.000000e+00, 1.000000e+00> : complex<f32>} {
    %cst = complex.constant [1.000000e+00, 2.000000e+00] : complex<f64>
    %0 = complex.create %arg0, %arg0 : complex<f32>
    %1 = complex.abs %0 fastmath<afn> : complex<f32>
    %2 = complex.powi %0, %arg1 : complex<f32>, i8
    %3 = complex.bitcast %0 : complex<f32> to i64
    return
  }
  func.func @index() attributes {order = #index<cmp_predicate ult>} {
    %idx-3 = index.constant -3
    %false = index.bool.constant false
    %0 = index.sizeof
    %1 = index.cmp sge(%0, %idx-3)
    %2 = index.castu %0 : index to ui8
    return
  }
}

// The input is this file as bytecode from MLIR 24, which has codes for what MLIR 22 stores as text.
// RUN: shale-opt %s > %t
// RUN: shale-opt %S/Inputs/later-bytecode.mlirbc | diff %t -

func.func @f(%x: f32) -> f32 attributes {
  maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j, k) -> (k, i, j)>, affine_map<(i, j, k) -> (k, i)>,
          affine_map<() -> ()>, affine_map<(i, j)[n] -> (i + j * 5 + n, j floordiv n, j ceildiv 3, i mod 7, -2)>],
  set = affine_set<(i)[n] : (i - n >= 0, i == 0)>,
  layout = memref<2x3xf32, strided<[1, ?], offset: 3>>,
  floats = [tf32, f8E5M2, f8E4M3, f8E4M3FN, f8E5M2FNUZ, f8E4M3FNUZ, f8E4M3B11FNUZ, f8E3M4, f4E2M1FN, f6E2M3FN, f6E3M2FN,
            f8E8M0FNU]} {
  %y = arith.addf %x, %x : f32
  return %y : f32
}

// Kernels on unusual element types, combiners and maps give the interpreter's results.
// RUN: %python -B %S/compare.py %s

func.func @unsigned(%x: tensor<5x40xui8>, %y: tensor<40x5xui8>) -> tensor<40x5xui8> {
  %0 = linalg.transpose ins(%x : tensor<5x40xui8>) outs(%y : tensor<40x5xui8>) permutation = [1, 0]
  return %0 : tensor<40x5xui8>
}

func.func @odd_widths(%x: tensor<70xi32>) -> tensor<70xi32> {
  %0 = arith.trunci %x : tensor<70xi32> to tensor<70xi4>
  %1 = arith.extsi %0 : tensor<70xi4> to tensor<70xi128>
  %2 = arith.muli %1, %1 : tensor<70xi128>
  %s = tensor.expand_shape %2 [[0,1]] output_shape [7,10] : tensor<70xi128> into tensor<7x10xi128>
  %f = tensor.empty() : tensor<10x7xi128>
  %t = linalg.transpose ins(%s : tensor<7x10xi128>) outs(%f : tensor<10x7xi128>) permutation = [1, 0]
  %c = tensor.collapse_shape %t [[0,1]] : tensor<10x7xi128> into tensor<70xi128>
  %3 = arith.trunci %c : tensor<70xi128> to tensor<70xi32>
  return %3 : tensor<70xi32>
}

func.func @odd_constants(%x: tensor<4xi32>) -> tensor<4xi32> {
  %k = arith.constant dense<[1, 20000, -3, 4]> : tensor<4xi24>
  %j = arith.constant dense<[true, false, true, true]> : tensor<4xi1>
  %0 = arith.trunci %x : tensor<4xi32> to tensor<4xi24>
  %1 = arith.select %j, %0, %k : tensor<4xi1>, tensor<4xi24>
  %2 = arith.extsi %1 : tensor<4xi24> to tensor<4xi32>
  return %2 : tensor<4xi32>
}

func.func @small_floats_and_library_calls(%x: tensor<33xf32>) -> tensor<33xf32> {
  %0 = arith.truncf %x : tensor<33xf32> to tensor<33xf8E4M3FN>
  %1 = arith.extf %0 : tensor<33xf8E4M3FN> to tensor<33xf32>
  %2 = math.sin %1 : tensor<33xf32>
  %3 = math.atan2 %2, %x : tensor<33xf32>
  %4 = math.round %3 : tensor<33xf32>
  %5 = arith.remf %4, %x : tensor<33xf32>
  return %5 : tensor<33xf32>
}

func.func @complex_padding(%x: tensor<3x4xcomplex<f32>>) -> tensor<5x6xcomplex<f32>> {
  %z = complex.constant [1.0 : f32, 2.0 : f32] : complex<f32>
  %0 = tensor.pad %x low[1,1] high[1,1] { ^bb0(%i: index, %j: index): tensor.yield %z : complex<f32> } : tensor<3x4xcomplex<f32>> to tensor<5x6xcomplex<f32>>
  %k = arith.constant dense<(1.0, 3.0)> : tensor<5x6xcomplex<f32>>
  %1 = linalg.mul ins(%0, %k : tensor<5x6xcomplex<f32>>, tensor<5x6xcomplex<f32>>) outs(%0 : tensor<5x6xcomplex<f32>>) -> tensor<5x6xcomplex<f32>>
  return %1 : tensor<5x6xcomplex<f32>>
}

func.func @bool_reductions(%x: tensor<37x100xi1>, %i: tensor<37xi1>, %y: tensor<100xi1>) -> tensor<37xi1> {
  %0 = linalg.reduce { arith.xori } ins(%x : tensor<37x100xi1>) outs(%i : tensor<37xi1>) dimensions = [1]
  %1 = linalg.matvec ins(%x, %y : tensor<37x100xi1>, tensor<100xi1>) outs(%0 : tensor<37xi1>) -> tensor<37xi1>
  return %1 : tensor<37xi1>
}

func.func @other_combiners(%x: tensor<9x50xf32>, %i: tensor<9xf32>) -> tensor<9xf32> {
  %0 = linalg.reduce { arith.maxnumf } ins(%x : tensor<9x50xf32>) outs(%i : tensor<9xf32>) dimensions = [1]
  %1 = linalg.reduce { arith.subf } ins(%x : tensor<9x50xf32>) outs(%0 : tensor<9xf32>) dimensions = [1]
  %2 = linalg.reduce { arith.minnumf } ins(%x : tensor<9x50xf32>) outs(%1 : tensor<9xf32>) dimensions = [1]
  %3 = linalg.reduce { arith.mulf } ins(%x : tensor<9x50xf32>) outs(%2 : tensor<9xf32>) dimensions = [1]
  %4 = arith.addf %3, %1 : tensor<9xf32>
  return %4 : tensor<9xf32>
}

func.func @indices(%x: tensor<9x50xindex>, %i: tensor<9xindex>) -> tensor<9xindex> {
  %0 = linalg.reduce { arith.addi } ins(%x : tensor<9x50xindex>) outs(%i : tensor<9xindex>) dimensions = [1]
  %1 = linalg.reduce { arith.muli } ins(%x : tensor<9x50xindex>) outs(%0 : tensor<9xindex>) dimensions = [1]
  %2 = linalg.reduce { arith.maxui } ins(%x : tensor<9x50xindex>) outs(%1 : tensor<9xindex>) dimensions = [1]
  return %2 : tensor<9xindex>
}

func.func @pack(%x: tensor<20x24xf32>, %y: tensor<3x3x8x8xf32>) -> tensor<3x3x8x8xf32> {
  %z = arith.constant 0.0 : f32
  %0 = linalg.pack %x padding_value(%z : f32) inner_dims_pos = [0, 1] inner_tiles = [8, 8] into %y : tensor<20x24xf32> -> tensor<3x3x8x8xf32>
  %1 = math.exp %0 : tensor<3x3x8x8xf32>
  return %1 : tensor<3x3x8x8xf32>
}

func.func @irregular_maps(%x: tensor<4x4xf32>, %y: tensor<f32>) -> tensor<f32> {
  %0 = linalg.generic {indexing_maps = [affine_map<(i) -> (i, i)>, affine_map<(i) -> (3 - i, i mod 2)>, affine_map<(i) -> ()>], iterator_types = ["reduction"]} ins(%x, %x : tensor<4x4xf32>, tensor<4x4xf32>) outs(%y : tensor<f32>) {
  ^bb0(%a: f32, %b: f32, %c: f32):
    %m = arith.mulf %a, %b : f32
    %s = arith.addf %m, %c : f32
    linalg.yield %s : f32
  } -> tensor<f32>
  return %0 : tensor<f32>
}

func.func @half_maximum(%x: tensor<2x3x300xf16>, %y: tensor<2x3xf16>) -> tensor<2x3xf16> {
  %0 = linalg.reduce { arith.maximumf } ins(%x : tensor<2x3x300xf16>) outs(%y : tensor<2x3xf16>) dimensions = [2]
  return %0 : tensor<2x3xf16>
}

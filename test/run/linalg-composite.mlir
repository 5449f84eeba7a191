// RUN: shale run %s | FileCheck %s
// RUN: shale-opt %s --linalg-decompose | shale run - --interpret | FileCheck %s

#tiles = affine_map<(a, b, y, x, n, f, c) -> (a, b, y, x, n, c)>
#filters = affine_map<(a, b, y, x, n, f, c) -> (a, b, c, f)>
#products = affine_map<(a, b, y, x, n, f, c) -> (a, b, y, x, n, f)>

func.func @pattern() -> tensor<?x?x?x?xf64> {
  %size = arith.constant 10 : index
  %t = tensor.generate %size, %size, %size, %size {
  ^bb0(%n: index, %h: index, %w: index, %c: index):
    %hash = affine.apply affine_map<(n, h, w, c) -> ((n * 5 + h * 3 + w * 7 + c * 2) mod 11)>(%n, %h, %w, %c)
    %i = arith.index_cast %hash : index to i32
    %x = arith.sitofp %i : i32 to f64
    tensor.yield %x : f64
  } : tensor<?x?x?x?xf64>
  return %t : tensor<?x?x?x?xf64>
}

func.func @printIsTiny(%t: tensor<?x?x?x?xf64>) {
  %zero = arith.constant dense<0.0> : tensor<f64>
  %magnitude = math.absf %t : tensor<?x?x?x?xf64>
  %sum = linalg.reduce { arith.addf } ins(%magnitude : tensor<?x?x?x?xf64>) outs(%zero : tensor<f64>) dimensions = [0, 1, 2, 3]
  %x = tensor.extract %sum[] : tensor<f64>
  %bound = arith.constant 1.0e-8 : f64
  %isTiny = arith.cmpf olt, %x, %bound : f64
  vector.print %isTiny : i1
  return
}

func.func @f2x3() {
  %x = call @pattern() : () -> tensor<?x?x?x?xf64>
  %in = tensor.extract_slice %x[0, 0, 0, 0] [1, 6, 1, 2] [1, 1, 1, 1] : tensor<?x?x?x?xf64> to tensor<1x6x1x2xf64>
  %f = tensor.extract_slice %x[0, 1, 2, 0] [3, 3, 1, 2] [1, 1, 1, 1] : tensor<?x?x?x?xf64> to tensor<3x3x1x2xf64>
  %y = arith.constant dense<1.0> : tensor<1x4x1x3xf64>
  %eu = tensor.empty() : tensor<4x1x2x3xf64>
  %ev = tensor.empty() : tensor<4x1x2x1x1x2xf64>
  %zero = arith.constant dense<0.0> : tensor<4x1x2x1x1x3xf64>
  %u = linalg.winograd_filter_transform fmr(F_2_3) ins(%f : tensor<3x3x1x2xf64>) outs(%eu : tensor<4x1x2x3xf64>) -> tensor<4x1x2x3xf64>
  %v = linalg.winograd_input_transform fmr(F_2_3) ins(%in : tensor<1x6x1x2xf64>) outs(%ev : tensor<4x1x2x1x1x2xf64>) -> tensor<4x1x2x1x1x2xf64>
  %m = linalg.contract indexing_maps = [#tiles, #filters, #products] ins(%v, %u : tensor<4x1x2x1x1x2xf64>, tensor<4x1x2x3xf64>)
    outs(%zero : tensor<4x1x2x1x1x3xf64>) -> tensor<4x1x2x1x1x3xf64>
  %fast = linalg.winograd_output_transform fmr(F_2_3) ins(%m : tensor<4x1x2x1x1x3xf64>) outs(%y : tensor<1x4x1x3xf64>) -> tensor<1x4x1x3xf64>
  %direct = linalg.conv_2d_nhwc_fhwc ins(%in, %f : tensor<1x6x1x2xf64>, tensor<3x3x1x2xf64>) outs(%y : tensor<1x4x1x3xf64>) -> tensor<1x4x1x3xf64>
  %difference = arith.subf %fast, %direct : tensor<1x4x1x3xf64>
  %any = tensor.cast %difference : tensor<1x4x1x3xf64> to tensor<?x?x?x?xf64>
  call @printIsTiny(%any) : (tensor<?x?x?x?xf64>) -> ()
  return
}

func.func @f4x3() {
  %x = call @pattern() : () -> tensor<?x?x?x?xf64>
  %in = tensor.extract_slice %x[0, 0, 0, 0] [1, 10, 10, 2] [1, 1, 1, 1] : tensor<?x?x?x?xf64> to tensor<1x10x10x2xf64>
  %f = tensor.extract_slice %x[0, 1, 2, 0] [3, 3, 3, 2] [1, 1, 1, 1] : tensor<?x?x?x?xf64> to tensor<3x3x3x2xf64>
  %y = arith.constant dense<1.0> : tensor<1x8x8x3xf64>
  %eu = tensor.empty() : tensor<6x6x2x3xf64>
  %ev = tensor.empty() : tensor<6x6x2x2x1x2xf64>
  %zero = arith.constant dense<0.0> : tensor<6x6x2x2x1x3xf64>
  %u = linalg.winograd_filter_transform fmr(F_4_3) ins(%f : tensor<3x3x3x2xf64>) outs(%eu : tensor<6x6x2x3xf64>) -> tensor<6x6x2x3xf64>
  %v = linalg.winograd_input_transform fmr(F_4_3) ins(%in : tensor<1x10x10x2xf64>) outs(%ev : tensor<6x6x2x2x1x2xf64>) -> tensor<6x6x2x2x1x2xf64>
  %m = linalg.contract indexing_maps = [#tiles, #filters, #products] ins(%v, %u : tensor<6x6x2x2x1x2xf64>, tensor<6x6x2x3xf64>)
    outs(%zero : tensor<6x6x2x2x1x3xf64>) -> tensor<6x6x2x2x1x3xf64>
  %fast = linalg.winograd_output_transform fmr(F_4_3) ins(%m : tensor<6x6x2x2x1x3xf64>) outs(%y : tensor<1x8x8x3xf64>) -> tensor<1x8x8x3xf64>
  %direct = linalg.conv_2d_nhwc_fhwc ins(%in, %f : tensor<1x10x10x2xf64>, tensor<3x3x3x2xf64>) outs(%y : tensor<1x8x8x3xf64>) -> tensor<1x8x8x3xf64>
  %difference = arith.subf %fast, %direct : tensor<1x8x8x3xf64>
  %any = tensor.cast %difference : tensor<1x8x8x3xf64> to tensor<?x?x?x?xf64>
  call @printIsTiny(%any) : (tensor<?x?x?x?xf64>) -> ()
  return
}

func.func @f2x5() {
  %x = call @pattern() : () -> tensor<?x?x?x?xf64>
  %in = tensor.extract_slice %x[0, 0, 0, 0] [1, 1, 8, 2] [1, 1, 1, 1] : tensor<?x?x?x?xf64> to tensor<1x1x8x2xf64>
  %f = tensor.extract_slice %x[0, 1, 2, 0] [3, 1, 5, 2] [1, 1, 1, 1] : tensor<?x?x?x?xf64> to tensor<3x1x5x2xf64>
  %y = arith.constant dense<1.0> : tensor<1x1x4x3xf64>
  %eu = tensor.empty() : tensor<1x6x2x3xf64>
  %ev = tensor.empty() : tensor<1x6x1x2x1x2xf64>
  %zero = arith.constant dense<0.0> : tensor<1x6x1x2x1x3xf64>
  %u = linalg.winograd_filter_transform fmr(F_2_5) ins(%f : tensor<3x1x5x2xf64>) outs(%eu : tensor<1x6x2x3xf64>) -> tensor<1x6x2x3xf64>
  %v = linalg.winograd_input_transform fmr(F_2_5) ins(%in : tensor<1x1x8x2xf64>) outs(%ev : tensor<1x6x1x2x1x2xf64>) -> tensor<1x6x1x2x1x2xf64>
  %m = linalg.contract indexing_maps = [#tiles, #filters, #products] ins(%v, %u : tensor<1x6x1x2x1x2xf64>, tensor<1x6x2x3xf64>)
    outs(%zero : tensor<1x6x1x2x1x3xf64>) -> tensor<1x6x1x2x1x3xf64>
  %fast = linalg.winograd_output_transform fmr(F_2_5) ins(%m : tensor<1x6x1x2x1x3xf64>) outs(%y : tensor<1x1x4x3xf64>) -> tensor<1x1x4x3xf64>
  %direct = linalg.conv_2d_nhwc_fhwc ins(%in, %f : tensor<1x1x8x2xf64>, tensor<3x1x5x2xf64>) outs(%y : tensor<1x1x4x3xf64>) -> tensor<1x1x4x3xf64>
  %difference = arith.subf %fast, %direct : tensor<1x1x4x3xf64>
  %any = tensor.cast %difference : tensor<1x1x4x3xf64> to tensor<?x?x?x?xf64>
  call @printIsTiny(%any) : (tensor<?x?x?x?xf64>) -> ()
  return
}

func.func @tiling(%x: tensor<?x2xi32>, %tile: index, %count: index) {
  %c0 = arith.constant 0 : index
  %padding = arith.constant -1 : i32
  %tiles = tensor.empty(%count, %tile) : tensor<2x?x?xi32>
  %packed = linalg.pack %x padding_value(%padding : i32) outer_dims_perm = [1, 0] inner_dims_pos = [0] inner_tiles = [%tile]
    into %tiles : tensor<?x2xi32> -> tensor<2x?x?xi32>
  %p = vector.transfer_read %packed[%c0, %c0, %c0], %padding : tensor<2x?x?xi32>, vector<2x2x2xi32>
  vector.print %p : vector<2x2x2xi32>
  %plain = tensor.empty() : tensor<3x2xi32>
  %unpacked = linalg.unpack %packed outer_dims_perm = [1, 0] inner_dims_pos = [0] inner_tiles = [%tile]
    into %plain : tensor<2x?x?xi32> -> tensor<3x2xi32>
  %u = vector.transfer_read %unpacked[%c0, %c0], %padding : tensor<3x2xi32>, vector<3x2xi32>
  vector.print %u : vector<3x2xi32>
  return
}

func.func @softmax() {
  %c0 = arith.constant 0 : index
  %x = arith.constant dense<[[1000.0, 0.0], [1000.0, -1000.0]]> : tensor<2x2xf32>
  %t = linalg.softmax dimension(0) ins(%x : tensor<2x2xf32>) outs(%x : tensor<2x2xf32>) -> tensor<2x2xf32>
  %zero = arith.constant 0.0 : f32
  %v = vector.transfer_read %t[%c0, %c0], %zero : tensor<2x2xf32>, vector<2x2xf32>
  vector.print %v : vector<2x2xf32>
  %m = memref.alloca() : memref<4xf32>
  linalg.fill ins(%zero : f32) outs(%m : memref<4xf32>)
  linalg.softmax dimension(0) ins(%m : memref<4xf32>) outs(%m : memref<4xf32>)
  %e = memref.load %m[%c0] : memref<4xf32>
  vector.print %e : f32
  return
}

func.func @main() {
  // CHECK-COUNT-3: {{^}}1
  call @f2x3() : () -> ()
  call @f4x3() : () -> ()
  call @f2x5() : () -> ()
  // CHECK-NEXT: ( ( ( 1, 3 ), ( 5, -1 ) ), ( ( 2, 4 ), ( 6, -1 ) ) )
  // CHECK-NEXT: ( ( 1, 2 ), ( 3, 4 ), ( 5, 6 ) )
  %c2 = arith.constant 2 : index
  %x = arith.constant dense<[[1, 2], [3, 4], [5, 6]]> : tensor<3x2xi32>
  %any = tensor.cast %x : tensor<3x2xi32> to tensor<?x2xi32>
  call @tiling(%any, %c2, %c2) : (tensor<?x2xi32>, index, index) -> ()
  // CHECK-NEXT: ( ( 0.5, 1 ), ( 0.5, 0 ) )
  // CHECK-NEXT: 0.25
  call @softmax() : () -> ()
  return
}

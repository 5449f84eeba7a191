// A small image classifier: two convolutions with ReLU, two poolings, a dense layer and a softmax.
// Its weights come from a formula, so that the file stays short. Run it with
//   shale run examples/convnet.mlir --input random --benchmark
#all = affine_map<(n, c, h, w) -> (n, c, h, w)>

func.func private @weight(%i: index, %j: index, %k: index, %l: index) -> f32 {
  %mixed = affine.apply affine_map<(i, j, k, l) -> ((i * 37 + j * 101 + k * 59 + l * 17) mod 29 - 14)>(%i, %j, %k, %l)
  %integer = arith.index_cast %mixed : index to i32
  %number = arith.sitofp %integer : i32 to f32
  %scale = arith.constant 0.02 : f32
  %weight = arith.mulf %number, %scale : f32
  return %weight : f32
}

func.func @classify(%image: tensor<1x3x32x32xf32>) -> tensor<1x10xf32> {
  %zero = arith.constant 0.0 : f32
  %lowest = arith.constant 0xFF800000 : f32
  %filters1 = tensor.generate {
  ^bb0(%f: index, %c: index, %h: index, %w: index):
    %weight = func.call @weight(%f, %c, %h, %w) : (index, index, index, index) -> f32
    tensor.yield %weight : f32
  } : tensor<16x3x3x3xf32>
  %filters2 = tensor.generate {
  ^bb0(%f: index, %c: index, %h: index, %w: index):
    %weight = func.call @weight(%c, %f, %w, %h) : (index, index, index, index) -> f32
    tensor.yield %weight : f32
  } : tensor<32x16x3x3xf32>
  %dense = tensor.generate {
  ^bb0(%c: index, %class: index):
    %weight = func.call @weight(%c, %class, %c, %class) : (index, index, index, index) -> f32
    tensor.yield %weight : f32
  } : tensor<32x10xf32>

  // 3x32x32 to 16x15x15.
  %zeros1 = arith.constant dense<0.0> : tensor<1x16x30x30xf32>
  %conv1 = linalg.conv_2d_nchw_fchw ins(%image, %filters1 : tensor<1x3x32x32xf32>, tensor<16x3x3x3xf32>)
      outs(%zeros1 : tensor<1x16x30x30xf32>) -> tensor<1x16x30x30xf32>
  %relu1 = arith.maximumf %conv1, %zeros1 : tensor<1x16x30x30xf32>
  %window = tensor.empty() : tensor<2x2xf32>
  %empty1 = tensor.empty() : tensor<1x16x15x15xf32>
  %lowest1 = linalg.fill ins(%lowest : f32) outs(%empty1 : tensor<1x16x15x15xf32>) -> tensor<1x16x15x15xf32>
  %pool1 = linalg.pooling_nchw_max {strides = dense<2> : tensor<2xi64>}
      ins(%relu1, %window : tensor<1x16x30x30xf32>, tensor<2x2xf32>)
      outs(%lowest1 : tensor<1x16x15x15xf32>) -> tensor<1x16x15x15xf32>

  // To 32x13x13, and then the mean of each channel after a ReLU.
  %zeros2 = arith.constant dense<0.0> : tensor<1x32x13x13xf32>
  %conv2 = linalg.conv_2d_nchw_fchw ins(%pool1, %filters2 : tensor<1x16x15x15xf32>, tensor<32x16x3x3xf32>)
      outs(%zeros2 : tensor<1x32x13x13xf32>) -> tensor<1x32x13x13xf32>
  %zeros3 = arith.constant dense<0.0> : tensor<1x32xf32>
  %pixels = arith.constant 169.0 : f32
  %features = linalg.generic {indexing_maps = [#all, affine_map<(n, c, h, w) -> (n, c)>],
                              iterator_types = ["parallel", "parallel", "reduction", "reduction"]}
      ins(%conv2 : tensor<1x32x13x13xf32>) outs(%zeros3 : tensor<1x32xf32>) {
  ^bb0(%x: f32, %sum: f32):
    %relu = arith.maximumf %x, %zero : f32
    %share = arith.divf %relu, %pixels : f32
    %next = arith.addf %sum, %share : f32
    linalg.yield %next : f32
  } -> tensor<1x32xf32>

  %zeros4 = arith.constant dense<0.0> : tensor<1x10xf32>
  %scores = linalg.matmul ins(%features, %dense : tensor<1x32xf32>, tensor<32x10xf32>)
      outs(%zeros4 : tensor<1x10xf32>) -> tensor<1x10xf32>
  %empty2 = tensor.empty() : tensor<1x10xf32>
  %probabilities = linalg.softmax dimension(1) ins(%scores : tensor<1x10xf32>)
      outs(%empty2 : tensor<1x10xf32>) -> tensor<1x10xf32>
  return %probabilities : tensor<1x10xf32>
}

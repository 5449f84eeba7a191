// A function that returns its unranked argument gives its caller a copy.
// RUN: shale run %s | FileCheck %s
// RUN: shale check %s --one-shot-bufferize=bufferize-function-boundaries --buffer-deallocation-pipeline --convert-bufferization-to-memref
// CHECK: 3212836864

func.func private @same(%t: tensor<*xf32>) -> tensor<*xf32> attributes {no_inline} {
  return %t : tensor<*xf32>
}

func.func @main() {
  %c1 = arith.constant 1 : index
  %t = arith.constant dense<[[1.0, 2.0], [3.0, -1.0]]> : tensor<2x2xf32>
  %unranked = tensor.cast %t : tensor<2x2xf32> to tensor<*xf32>
  %back = call @same(%unranked) : (tensor<*xf32>) -> tensor<*xf32>
  %ranked = tensor.cast %back : tensor<*xf32> to tensor<2x2xf32>
  %bits = tensor.bitcast %ranked : tensor<2x2xf32> to tensor<2x2xui32>
  %x = tensor.extract %bits[%c1, %c1] : tensor<2x2xui32>
  vector.print %x : ui32
  return
}

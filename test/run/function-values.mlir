// Tensors pass through function values, and unranked ones through elementwise ops.
// RUN: shale run %s | FileCheck %s --match-full-lines
// RUN: shale check %s
// RUN: shale-opt %s --one-shot-bufferize=bufferize-function-boundaries --buffer-deallocation-pipeline \
// RUN:   | shale run --interpret | FileCheck %s --match-full-lines

!step = (tensor<?xi32>) -> tensor<?xi32>

func.func private @overwrite(%t: tensor<?xi32>) -> tensor<?xi32> {
  %c0 = arith.constant 0 : index
  %nine = arith.constant 9 : i32
  %r = tensor.insert %nine into %t[%c0] : tensor<?xi32>
  return %r : tensor<?xi32>
}

func.func private @tail(%t: tensor<?xi32>) -> tensor<?xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %size = tensor.dim %t, %c0 : tensor<?xi32>
  %rest = arith.subi %size, %c1 : index
  %r = tensor.extract_slice %t[1] [%rest] [1] : tensor<?xi32> to tensor<?xi32>
  return %r : tensor<?xi32>
}

func.func private @twice(%f: !step, %t: tensor<?xi32>) -> tensor<?xi32> attributes {no_inline} {
  %once = call_indirect %f(%t) : !step
  %r = call_indirect %f(%once) : !step
  return %r : tensor<?xi32>
}

func.func private @show(%t: tensor<?xi32>) {
  %c0 = arith.constant 0 : index
  %pad = arith.constant -1 : i32
  %v = vector.transfer_read %t[%c0], %pad : tensor<?xi32>, vector<4xi32>
  vector.print %v : vector<4xi32>
  return
}

func.func private @square(%t: tensor<*xi32>) -> tensor<*xi32> attributes {no_inline} {
  %r = arith.muli %t, %t : tensor<*xi32>
  return %r : tensor<*xi32>
}

func.func @main() {
  %known = arith.constant dense<[1, 2, 3, 4]> : tensor<4xi32>
  %t = tensor.cast %known : tensor<4xi32> to tensor<?xi32>
  %overwrite = constant @overwrite : !step
  %tail = constant @tail : !step
  %a = call @twice(%tail, %t) : (!step, tensor<?xi32>) -> tensor<?xi32>
  %b = call @twice(%overwrite, %a) : (!step, tensor<?xi32>) -> tensor<?xi32>
  // CHECK: ( 3, 4, -1, -1 )
  call @show(%a) : (tensor<?xi32>) -> ()
  // CHECK-NEXT: ( 9, 4, -1, -1 )
  call @show(%b) : (tensor<?xi32>) -> ()

  %odd = tensor.extract_slice %known[0] [2] [2] : tensor<4xi32> to tensor<2xi32>
  %unranked = tensor.cast %odd : tensor<2xi32> to tensor<*xi32>
  %squares = call @square(%unranked) : (tensor<*xi32>) -> tensor<*xi32>
  %ranked = tensor.cast %squares : tensor<*xi32> to tensor<?xi32>
  // CHECK-NEXT: ( 1, 9, -1, -1 )
  call @show(%ranked) : (tensor<?xi32>) -> ()
  return
}

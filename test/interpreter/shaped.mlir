// RUN: shale run --interpret %s | FileCheck %s --match-full-lines

func.func @show(%t: tensor<2x3xi32>) {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0 : i32
  %v = vector.transfer_read %t[%c0, %c0], %zero : tensor<2x3xi32>, vector<2x3xi32>
  vector.print %v : vector<2x3xi32>
  return
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %nine = arith.constant 9 : i32
  %t = arith.constant dense<[[1, 2, 3], [4, 5, 6]]> : tensor<2x3xi32>

  // An update leaves the older value as it was.
  // CHECK: ( ( 2, 4, 6 ), ( 8, 10, 12 ) )
  // CHECK-NEXT: ( ( 2, 9, 6 ), ( 8, 10, 12 ) )
  %twice = arith.addi %t, %t : tensor<2x3xi32>
  %updated = tensor.insert %nine into %twice[%c0, %c1] : tensor<2x3xi32>
  call @show(%twice) : (tensor<2x3xi32>) -> ()
  call @show(%updated) : (tensor<2x3xi32>) -> ()

  // CHECK-NEXT: ( ( 9, 1, 3 ), ( 9, 4, 6 ) )
  %odd = tensor.extract_slice %t[0, 0] [2, 2] [1, 2] : tensor<2x3xi32> to tensor<2x2xi32>
  %padded = tensor.pad %odd low[0, 1] high[0, 0] {
  ^bb0(%i: index, %j: index):
    tensor.yield %nine : i32
  } : tensor<2x2xi32> to tensor<2x3xi32>
  call @show(%padded) : (tensor<2x3xi32>) -> ()

  // CHECK-NEXT: ( ( 14, 19, 24 ), ( 32, 43, 54 ) )
  %product = linalg.matmul ins(%odd, %t : tensor<2x2xi32>, tensor<2x3xi32>) outs(%t : tensor<2x3xi32>) -> tensor<2x3xi32>
  call @show(%product) : (tensor<2x3xi32>) -> ()

  // CHECK-NEXT: ( ( 1, 4, 9 ), ( 3, 6, 9 ) )
  %tiles = tensor.empty() : tensor<1x2x3xi32>
  %packed = linalg.pack %odd padding_value(%nine : i32) inner_dims_pos = [0] inner_tiles = [3] into %tiles : tensor<2x2xi32> -> tensor<1x2x3xi32>
  %rows = tensor.collapse_shape %packed [[0, 1], [2]] : tensor<1x2x3xi32> into tensor<2x3xi32>
  call @show(%rows) : (tensor<2x3xi32>) -> ()

  // CHECK-NEXT: ( ( 4, 5, 6 ), ( 1, 2, 3 ) )
  %empty = tensor.empty() : tensor<2x3xi32>
  %flipped = scf.forall (%i) in (2) shared_outs(%out = %empty) -> tensor<2x3xi32> {
    %j = affine.apply affine_map<(i) -> (1 - i)>(%i)
    %row = tensor.extract_slice %t[%i, 0] [1, 3] [1, 1] : tensor<2x3xi32> to tensor<3xi32>
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %row into %out[%j, 0] [1, 3] [1, 1] : tensor<3xi32> into tensor<2x3xi32>
    }
  }
  call @show(%flipped) : (tensor<2x3xi32>) -> ()

  // A view writes through to its buffer. Overlapping operands are taken in order.
  // CHECK-NEXT: ( ( 1, 1, 1 ), ( 4, 4, 4 ) )
  %m = bufferization.to_buffer %t : tensor<2x3xi32> to memref<2x3xi32>
  %left = memref.subview %m[0, 0] [2, 2] [1, 1] : memref<2x3xi32> to memref<2x2xi32, strided<[3, 1]>>
  %right = memref.subview %m[0, 1] [2, 2] [1, 1] : memref<2x3xi32> to memref<2x2xi32, strided<[3, 1], offset: 1>>
  linalg.copy ins(%left : memref<2x2xi32, strided<[3, 1]>>) outs(%right : memref<2x2xi32, strided<[3, 1], offset: 1>>)
  %shifted = bufferization.to_tensor %m : memref<2x3xi32> to tensor<2x3xi32>
  call @show(%shifted) : (tensor<2x3xi32>) -> ()

  // Transposed, masked and partly outside.
  // CHECK-NEXT: ( ( 2, 9 ), ( 3, 9 ), ( 9, 9 ) )
  %mask = vector.constant_mask [1, 3] : vector<2x3xi1>
  %read = vector.transfer_read %t[%c0, %c1], %nine, %mask {permutation_map = affine_map<(i, j) -> (j, i)>} : tensor<2x3xi32>, vector<3x2xi32>
  vector.print %read : vector<3x2xi32>

  // Reducing nothing leaves the init.
  // CHECK-NEXT: 9
  %nothing = tensor.empty() : tensor<0xi32>
  %init = tensor.from_elements %nine : tensor<i32>
  %sum = linalg.reduce { arith.addi } ins(%nothing : tensor<0xi32>) outs(%init : tensor<i32>) dimensions = [0]
  %total = tensor.extract %sum[] : tensor<i32>
  vector.print %total : i32
  return
}

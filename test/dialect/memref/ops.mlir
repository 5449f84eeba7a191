// The tensor, memref and bufferization ops that the other tests hardly use print as they are written here.
// RUN: grep -v '^//' %s > %t
// RUN: shale-opt %s | diff -B - %t
// RUN: shale-opt %s --mlir-print-op-generic | shale-opt | diff -B - %t
module {
  memref.global "private" constant @g : memref<2xf32> = dense<[1.000000e+00, 2.000000e+00]> {alignment = 8 : i64}
  memref.global @u : memref<2xf32> = uninitialized
  memref.global "public" @e : memref<2xf32>
  func.func @f(%arg0: memref<4xf32>, %arg1: index, %arg2: f32, %arg3: tensor<?xf32>, %arg4: memref<?xi8>, %arg5: memref<1xindex>, %arg6: i1, %arg7: tensor<2x1xindex>, %arg8: tensor<1xindex>) {
    %0 = memref.load %arg0[%arg1] : memref<4xf32>
    memref.store %0, %arg0[%arg1] {nontemporal = true} : memref<4xf32>
    memref.prefetch %arg0[%arg1], read, locality<3>, data : memref<4xf32>
    memref.dma_start %arg0[%arg1], %arg0[%arg1], %arg1, %arg0[%arg1], %arg1, %arg1 : memref<4xf32>, memref<4xf32>, memref<4xf32>
    memref.dma_wait %arg0[%arg1], %arg1 : memref<4xf32>
    %1 = memref.generic_atomic_rmw %arg0[%arg1] : memref<4xf32> {
    ^bb0(%arg9: f32):
      memref.atomic_yield %arg9 : f32
    } {a}
    %2 = memref.alloca_scope  -> (f32) {
      memref.alloca_scope.return %arg2 : f32
    } {a}
    memref.alloca_scope  {
    }
    %transpose = memref.transpose %arg0 (d0) -> (d0) {a} : memref<4xf32> to memref<4xf32, strided<[1]>>
    %3 = memref.atomic_rmw addf %arg2, %arg0[%arg1] : (f32, memref<4xf32>) -> f32
    %4:2 = memref.distinct_objects %arg0, %arg0 : memref<4xf32>, memref<4xf32>
    %base_buffer, %offset, %sizes, %strides = memref.extract_strided_metadata %arg0 : memref<4xf32> -> memref<f32>, index, index, index
    %intptr = memref.extract_aligned_pointer_as_index %arg0 : memref<4xf32> -> index
    %assume_align = memref.assume_alignment %arg0, 4 : memref<4xf32>
    %memspacecast = memref.memory_space_cast %arg0 : memref<4xf32> to memref<4xf32, 1>
    %5 = memref.realloc %arg0(%arg1) : memref<4xf32> to memref<?xf32>
    %view = memref.view %arg4[%arg1][] : memref<?xi8> to memref<4xf32>
    %reshape = memref.reshape %arg0(%arg5) : (memref<4xf32>, memref<1xindex>) -> memref<?xf32>
    %6 = memref.rank %arg0 : memref<4xf32>
    %reinterpret_cast = memref.reinterpret_cast %arg0 to offset: [0], sizes: [4], strides: [1] : memref<4xf32> to memref<4xf32>
    %7 = bufferization.alloc_tensor() copy(%arg3) size_hint=%arg1 {memory_space = 1 : i64} : tensor<?xf32>
    %8 = bufferization.dealloc (%arg0 : memref<4xf32>) if (%arg6) retain (%arg0 : memref<4xf32>)
    %9 = bufferization.dealloc retain (%arg0 : memref<4xf32>)
    %gather = tensor.gather %arg3[%arg7] gather_dims([0]) unique : (tensor<?xf32>, tensor<2x1xindex>) -> tensor<2xf32>
    %scatter = tensor.scatter %gather into %arg3[%arg7] scatter_dims([0]) unique : (tensor<2xf32>, tensor<?xf32>, tensor<2x1xindex>) -> tensor<?xf32>
    %generated = tensor.generate %arg1 {
    ^bb0(%arg9: index):
      tensor.yield %arg2 : f32
    } : tensor<?xf32>
    %splat = tensor.splat %arg2[%arg1] : tensor<?xf32>
    %rank = tensor.rank %arg3 : tensor<?xf32>
    %reshape_0 = tensor.reshape %arg3(%arg8) : (tensor<?xf32>, tensor<1xindex>) -> tensor<?xf32>
    %from_elements = tensor.from_elements %arg2 : tensor<f32>
    %from_elements_1 = tensor.from_elements  : tensor<0xf32>
    %concat = tensor.concat dim(0) %arg3 : (tensor<?xf32>) -> tensor<?xf32>
    %expand_shape = memref.expand_shape %arg0 [[0, 1]] output_shape [2, 2] : memref<4xf32> into memref<2x2xf32>
    %alloc = memref.alloc(%arg1)[%arg1] : memref<?xf32, strided<[?]>>
    %alloc_2 = memref.alloc() : memref<2x0xf32>
    %transpose_3 = memref.transpose %alloc_2 (d0, d1) -> (d1, d0) : memref<2x0xf32> to memref<0x2xf32, strided<[1, ?]>>
    bufferization.dealloc_tensor %7 : tensor<?xf32>
    return
  }
}

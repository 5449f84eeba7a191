// Loads and stores through views of buffers.
func.func @window_N(%m: memref<64x64xf32>, %shape: memref<2xindex>, %i: index, %j: index) {
  %window = memref.subview %m[%i, %j] [16, 16] [1, 1] : memref<64x64xf32> to memref<16x16xf32, strided<[64, 1], offset: ?>>
  %flat = memref.collapse_shape %m [[0, 1]] : memref<64x64xf32> into memref<4096xf32>
  %heads = memref.expand_shape %m [[0], [1, 2]] output_shape [64, 8, 8] : memref<64x64xf32> into memref<64x8x8xf32>
  %other = memref.reshape %m(%shape) : (memref<64x64xf32>, memref<2xindex>) -> memref<?x?xf32>
  %0 = memref.load %window[%j, %i] : memref<16x16xf32, strided<[64, 1], offset: ?>>
  %1 = memref.load %flat[%i] : memref<4096xf32>
  memref.store %0, %heads[%i, %j, %j] : memref<64x8x8xf32>
  memref.store %1, %other[%i, %j] : memref<?x?xf32>
  return
}

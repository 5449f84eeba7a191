// A buffer that is copied, grown and returned.
func.func private @grow_N(%m: memref<64xf32>, %x: f32, %i: index) -> memref<128xf32> {
  %copy = bufferization.clone %m : memref<64xf32> to memref<64xf32>
  memref.store %x, %copy[%i] : memref<64xf32>
  %grown = memref.realloc %copy : memref<64xf32> to memref<128xf32>
  memref.store %x, %grown[%i] : memref<128xf32>
  return %grown : memref<128xf32>
}
func.func @first_N(%m: memref<64xf32>, %x: f32, %i: index) -> f32 {
  %grown = call @grow_N(%m, %x, %i) : (memref<64xf32>, f32, index) -> memref<128xf32>
  %0 = memref.load %grown[%i] : memref<128xf32>
  return %0 : f32
}

// A tile that is read from a slice of a tensor and put back.
func.func @tile_N(%t: tensor<64x64xf32>, %i: index, %j: index, %x: f32) -> tensor<64x64xf32> {
  %window = tensor.extract_slice %t[%i, %j] [16, 16] [1, 1] : tensor<64x64xf32> to tensor<16x16xf32>
  %row = vector.transfer_read %window[%j, %i], %x {in_bounds = [true]} : tensor<16x16xf32>, vector<8xf32>
  %first = vector.extract %row[0] : f32 from vector<8xf32>
  %empty = tensor.empty() : tensor<8x8xf32>
  %filled = linalg.fill ins(%first : f32) outs(%empty : tensor<8x8xf32>) -> tensor<8x8xf32>
  %inner = tensor.insert_slice %filled into %window[4, 4] [8, 8] [1, 1] : tensor<8x8xf32> into tensor<16x16xf32>
  %outer = tensor.insert_slice %inner into %t[%i, %j] [16, 16] [1, 1] : tensor<16x16xf32> into tensor<64x64xf32>
  return %outer : tensor<64x64xf32>
}

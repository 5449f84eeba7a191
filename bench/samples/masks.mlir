// Row sums of a tile, with the last vector masked.
func.func @sums_N(%m: memref<?x?xf32>, %out: memref<?xf32>, %i: index, %n: index, %pad: f32) {
  %mask = vector.create_mask %n : vector<4xi1>
  %old = vector.mask %mask { vector.transfer_read %out[%i], %pad : memref<?xf32>, vector<4xf32> } : vector<4xi1> -> vector<4xf32>
  %tile = vector.transfer_read %m[%i, %n], %pad : memref<?x?xf32>, vector<4x8xf32>
  %sums = vector.multi_reduction <add>, %tile, %old [1] : vector<4x8xf32> to vector<4xf32>
  vector.mask %mask { vector.transfer_write %sums, %out[%i] : vector<4xf32>, memref<?xf32> } : vector<4xi1>
  return
}

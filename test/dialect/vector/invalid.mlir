// RUN: shale-opt %s --split-input-file --verify-diagnostics

func.func @f(%v: vector<3xf32>) {
  // expected-error @+1 {{cannot stretch}}
  %0 = vector.broadcast %v : vector<3xf32> to vector<2x6xf32>
  return
}
// -----
func.func @f(%v: vector<6xf32>) {
  // expected-error @+1 {{turns 6 elements into 8}}
  %0 = vector.shape_cast %v : vector<6xf32> to vector<2x4xf32>
  return
}
// -----
func.func @f(%v: vector<3xi8>) {
  // expected-error @+1 {{rows of 24 bits into rows of 32}}
  %0 = vector.bitcast %v : vector<3xi8> to vector<1xi32>
  return
}
// -----
func.func @f(%v: vector<2x2xi8>) {
  // expected-error @+1 {{needs a permutation}}
  %0 = vector.transpose %v, [1, 1] : vector<2x2xi8> to vector<2x2xi8>
  return
}
// -----
func.func @f(%v: vector<3xi8>) {
  // expected-error @+1 {{has position 3 in dimension 0}}
  %0 = vector.extract %v[3] : i8 from vector<3xi8>
  return
}
// -----
func.func @f(%v: vector<3xi8>, %w: vector<2x4xi8>) {
  // expected-error @+1 {{selects vector<4xi8>}}
  %0 = vector.insert %v, %w[0] : vector<3xi8> into vector<2x4xi8>
  return
}
// -----
func.func @f(%v: vector<4xi8>) {
  // expected-error @+1 {{2 elements from offset 3}}
  %0 = vector.extract_strided_slice %v {offsets = [3], sizes = [2], strides = [1]} : vector<4xi8> to vector<2xi8>
  return
}
// -----
func.func @f(%v: vector<2xi8>) {
  // expected-error @+1 {{picks 4}}
  %0 = vector.shuffle %v, %v [4] : vector<2xi8>, vector<2xi8>
  return
}
// -----
func.func @f() {
  // expected-error @+1 {{all its sizes must be 0}}
  %0 = vector.constant_mask [0, 1] : vector<2x2xi1>
  return
}
// -----
func.func @f(%v: vector<2xf32>) {
  // expected-error @+1 {{'xor' does not apply to f32}}
  %0 = vector.reduction <xor>, %v : vector<2xf32> into f32
  return
}
// -----
func.func @f(%v: vector<2xf32>, %a: f32) {
  // expected-error @+1 {{reduces dimension 1}}
  %0 = vector.multi_reduction <add>, %v, %a [1] : vector<2xf32> to f32
  return
}
// -----
func.func @f(%v: vector<2xf32>, %w: vector<3xf32>, %a: f32) {
  // expected-error @+1 {{pairs a dimension of 2 with one of 3}}
  %0 = vector.contract {indexing_maps = [affine_map<(k) -> (k)>, affine_map<(k) -> (k)>, affine_map<(k) -> ()>], iterator_types = ["reduction"]} %v, %w, %a : vector<2xf32>, vector<3xf32> into f32
  return
}
// -----
func.func @f(%m: memref<8xf32, strided<[2]>>, %i: index) {
  // expected-error @+1 {{innermost stride of 1}}
  %0 = vector.load %m[%i] : memref<8xf32, strided<[2]>>, vector<4xf32>
  return
}
// -----
func.func @f(%m: memref<8xf32>, %i: index, %v: vector<4xf32>) {
  // expected-error @+1 {{results are different dimensions}}
  vector.transfer_write %v, %m[%i] {permutation_map = affine_map<(d) -> (0)>} : vector<4xf32>, memref<8xf32>
  return
}
// -----
func.func @f(%k: vector<3xi1>, %v: vector<4xf32>) {
  // expected-error @+1 {{needs a mask of type vector<4xi1>}}
  %0 = vector.mask %k { vector.reduction <add>, %v : vector<4xf32> into f32 } : vector<3xi1> -> f32
  return
}
// -----
#both = affine_map<(i, k) -> (i, k)>
func.func @f(%v: vector<2x3xf32>, %sum: f32) {
  // expected-error @+1 {{needs a scalar accumulator exactly if it contracts every iterator}}
  %0 = vector.contract {indexing_maps = [#both, #both, affine_map<(i, k) -> ()>], iterator_types = ["parallel", "reduction"]}
      %v, %v, %sum : vector<2x3xf32>, vector<2x3xf32> into f32
  return
}
// -----
func.func @f(%m: memref<f32>, %x: f32) {
  // expected-error @+1 {{needs an affine map as its 'permutation_map'}}
  %0 = vector.transfer_read %m[], %x : memref<f32>, vector<1xf32>
  return
}

// LINALG: linalg.generic
// LINALG: wave.mix <inverted> {{.*}} : (f32, f32, f32) -> f32
// INTERPRET: [-1., 0., 1.]
// NATIVE: [-1., 0., 1.]
// SAME: 1 the same, 0 different, 0 unchecked
func.func @main(%base: tensor<?xf32>, %signal: tensor<f32>, %gain: f32) -> tensor<?xf32> {
  %mixed = wave.mix <inverted> %base, %signal, %gain : (tensor<?xf32>, tensor<f32>, f32) -> tensor<?xf32>
  return %mixed : tensor<?xf32>
}

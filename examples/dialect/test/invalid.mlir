// TWICE: error: copy.so defines 'wave.mix', but there is already an op of that name

func.func @shapes(%a: tensor<2xf32>, %b: tensor<3xf32>, %gain: f32) {
  // INVALID: :[[@LINE+1]]:{{.*}} error: {{.*}}wave.mix
  %mixed = wave.mix <normal> %a, %b, %gain : (tensor<2xf32>, tensor<3xf32>, f32) -> tensor<2xf32>
  return
}

// -----

func.func @not_a_track(%a: f32) {
  // INVALID: :[[@LINE+1]]:{{.*}} error: {{.*}}must be a track
  %samples = wave.play %a : f32 to f32
  return
}

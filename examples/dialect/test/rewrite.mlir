// SYNTAX: wave.mix <inverted> %{{.*}} : (f32, tensor<f32>, tensor<2xf32>) -> tensor<2xf32>
// FOLD-LABEL: @constants
// FOLD-NEXT: arith.constant dense<[8.000000e+00, 4.000000e+00]> : tensor<2xf32>
// FOLD-NEXT: return
func.func @constants() -> tensor<2xf32> {
  %base = arith.constant 10.0 : f32
  %signal = arith.constant dense<2.0> : tensor<f32>
  %gain = arith.constant dense<[1.0, 3.0]> : tensor<2xf32>
  %mixed = wave.mix <inverted> %base, %signal, %gain : (f32, tensor<f32>, tensor<2xf32>) -> tensor<2xf32>
  return %mixed : tensor<2xf32>
}

// SYNTAX: wave.record %arg0 : tensor<?xf32> to !wave.track<44100>
// FOLD-LABEL: @replay
// FOLD-NEXT: return %arg0
func.func @replay(%samples: tensor<?xf32>) -> tensor<?xf32> {
  %track = wave.record %samples : tensor<?xf32> to !wave.track<44100>
  %again = wave.play %track : !wave.track<44100> to tensor<?xf32>
  return %again : tensor<?xf32>
}

// DIM-LABEL: @length
// DIM-NOT: wave.mix
// DIM: tensor.dim %arg1
func.func @length(%level: f32, %signal: tensor<?xf32>) -> index {
  %c0 = arith.constant 0 : index
  %mixed = wave.mix <normal> %level, %signal, %level : (f32, tensor<?xf32>, f32) -> tensor<?xf32>
  %length = tensor.dim %mixed, %c0 : tensor<?xf32>
  return %length : index
}

// PLUGIN-LABEL: @scalars
// PLUGIN-NEXT: %[[SCALED:.*]] = arith.mulf %arg2, %arg1
// PLUGIN-NEXT: arith.addf %arg0, %[[SCALED]]
func.func @scalars(%base: f32, %signal: f32, %gain: f32) -> f32 {
  %mixed = wave.mix <normal> %base, %signal, %gain : (f32, f32, f32) -> f32
  return %mixed : f32
}

// Small private helpers, one of them unused.
func.func private @clamp_N(%x: i32, %low: i32, %high: i32) -> i32 {
  %0 = arith.maxsi %x, %low : i32
  %1 = arith.minsi %0, %high : i32
  return %1 : i32
}
func.func private @blend_N(%x: i32, %y: i32) -> i32 {
  %low = arith.constant 0 : i32
  %high = arith.constant 255 : i32
  %0 = arith.addi %x, %y : i32
  %1 = call @clamp_N(%0, %low, %high) : (i32, i32, i32) -> i32
  return %1 : i32
}
func.func private @spare_N(%x: i32) -> i32 {
  %0 = call @blend_N(%x, %x) : (i32, i32) -> i32
  return %0 : i32
}
func.func @pixel_N(%r: i32, %g: i32, %b: i32) -> i32 {
  %0 = call @blend_N(%r, %g) : (i32, i32) -> i32
  %1 = call @blend_N(%0, %b) : (i32, i32) -> i32
  return %1 : i32
}

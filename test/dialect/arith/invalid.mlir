// RUN: shale-opt %s --split-input-file --verify-diagnostics

func.func @f() {
  // expected-error @+1 {{takes only a signless integer}}
  %0 = arith.constant 1 : si8
  return
}
// -----
func.func @f(%x: f32) {
  // expected-error @+1 {{signless integer or index}}
  %0 = arith.addi %x, %x : f32
  return
}
// -----
func.func @f(%x: i16) {
  // expected-error @+1 {{must give a wider type than i16}}
  %0 = arith.extsi %x : i16 to i16
  return
}
// -----
func.func @f(%x: bf16) {
  // expected-error @+1 {{must give a narrower type than bf16}}
  %0 = arith.truncf %x : bf16 to f16
  return
}
// -----
func.func @f(%x: i16) {
  // expected-error @+1 {{arith.sitofp}}
  %0 = arith.sitofp %x : i16 to vector<2xf32>
  return
}
// -----
func.func @f(%x: i16) {
  // expected-error @+1 {{casts between index and an integer}}
  %0 = arith.index_cast %x : i16 to i32
  return
}
// -----
func.func @f(%x: i16) {
  // expected-error @+1 {{casts 16 bits to 32}}
  %0 = arith.bitcast %x : i16 to f32
  return
}
// -----
func.func @f(%c: vector<2xi1>, %x: i8) {
  // expected-error @+1 {{arith.select}}
  %0 = arith.select %c, %x, %x : vector<2xi1>, i8
  return
}
// -----
func.func @f() {
  // expected-error @+1 {{needs the two parts}}
  %0 = complex.constant [1.0 : f32, 2.0] : complex<f32>
  return
}
// -----
func.func @f(%x: i32) {
  // expected-error @+1 {{between a complex number and}}
  %0 = complex.bitcast %x : i32 to f32
  return
}
// -----
func.func @f(%x: index) {
  // expected-error @+1 {{casts between index and an integer}}
  %0 = index.casts %x : index to index
  return
}
// -----
func.func @f(%t: tensor<*xi8>) {
  // expected-error @+1 {{needs a tensor with a rank}}
  %0 = arith.extsi %t : tensor<*xi8> to tensor<*xi32>
  return
}

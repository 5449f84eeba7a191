// RUN: shale-opt --split-input-file --verify-diagnostics %s

// expected-error @+1 {{there is no op 'arith.adi'; did you mean 'arith.addi'?}}
arith.adi
// -----
// expected-error @below {{generic form would pass through}}
tosa.add %a, %b
// -----
// expected-error-re @+1 {{no op '{{[a-z.]+}}' in Shale's dialects; --allow-unregistered-dialect}}
"other.op"() : () -> ()
// -----
func.func @f(%x: i32) { // expected-note {{it is i32 here}}
  return %x : f32 // expected-error {{%x is used as f32, but it is i32}}
}
// -----
func.func @f() {
  return %x : f32
  // expected-error @above {{%x is not defined}}
}
// -----
func.func @f(%x: i32, %x: i32) { return } // expected-error {{%x is already defined}}
// -----
func.func @f() { cf.br ^gone } // expected-error {{no block ^gone}}
// -----
%a:2 = arith.constant 0 : i32 // expected-error {{has 1 result, but this names 2}}
// -----
%a = arith.constant 256 : i8 // expected-error {{256 is outside the range of i8}}
// -----
%a = arith.constant 1 : f32 // expected-error {{write it with a decimal point}}
// -----
%a = arith.constant dense<[[1, 2], [3]]> : tensor<2x2xi8> // expected-error {{has 1 element, but an earlier one has 2}}
// -----
%a = arith.constant dense<[1, 2]> : tensor<3xi8> // expected-error {{have the shape [2]}}
// -----
%a = arith.constant dense<"0x0102"> : tensor<3xi8> // expected-error {{has 2 bytes, but tensor<3xi8> takes 3}}
// -----
%a = arith.constant sparse<[[3]], [1]> : tensor<3xi8> // expected-error {{index 3 is outside dimension 0}}
// -----
%a = arith.constant dense_resource<w> : tensor<3xi8> // expected-error {{'w' has 1 byte, but tensor<3xi8> takes 3}}
{-# dialect_resources: {builtin: {w: "0x0100000007"}} #-}
// -----
#m = affine_map<(i, j) -> (i * j)> // expected-error {{both factors depend on dimensions}}
// -----
!t = tensor<-1xf32> // expected-error {{a dynamic one is written '?'}}
// -----
#first = 1
#b = #frist // expected-error {{did you mean '#first'?}}
// -----
%a = arith.constant 1 : // expected-error {{expected a type, but found the end of the input}}
// -----
func.func private @größe() // expected-error {{(U+00F6); outside strings and comments, only ASCII}}
// -----
func.func @f(%t: tensor<?xf32>) {
  // expected-error @+1 {{has tensor<?xf32> in 'sizes', which must be index}}
  %s = "tensor.extract_slice"(%t, %t) <{operandSegmentSizes = array<i32: 1, 0, 1, 0>, static_offsets = array<i64: 0>,
      static_sizes = array<i64: -9223372036854775808>, static_strides = array<i64: 1>}> : (tensor<?xf32>, tensor<?xf32>) -> tensor<?xf32>
  return
}

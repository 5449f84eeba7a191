// A butterfly of a Fourier transform.
func.func @butterfly_N(%a: complex<f32>, %b: complex<f32>, %re: f32, %im: f32) -> (complex<f32>, complex<f32>, f32) {
  %twiddle = complex.create %re, %im : complex<f32>
  %turned = complex.mul %b, %twiddle : complex<f32>
  %sum = complex.add %a, %turned : complex<f32>
  %difference = complex.sub %a, %turned : complex<f32>
  %size = complex.abs %sum : complex<f32>
  return %sum, %difference, %size : complex<f32>, complex<f32>, f32
}

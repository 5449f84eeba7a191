// Ops that rearrange and reduce lanes, at several ranks.
// RUN: shale run %s | FileCheck %s
// RUN: shale run %s --interpret | FileCheck %s
// RUN: shale-opt %s --canonicalize | shale run - | FileCheck %s

func.func private @moves(%v: vector<2x3xi32>, %square: vector<4x4xi8>, %one: index) attributes {no_inline} {
  // CHECK: ( ( 1, 4 ), ( 2, 5 ), ( 3, 6 ) )
  %t = vector.transpose %v, [1, 0] : vector<2x3xi32> to vector<3x2xi32>
  vector.print %t : vector<3x2xi32>
  // CHECK-NEXT: ( ( 0, 4, 8, 12 ), ( 1, 5, 9, 13 ), ( 2, 6, 10, 14 ), ( 3, 7, 11, 15 ) )
  %flipped = vector.transpose %square, [1, 0] : vector<4x4xi8> to vector<4x4xi8>
  vector.print %flipped : vector<4x4xi8>
  // CHECK-NEXT: ( 1, 4, 2, 5, 3, 6 )
  %flat = vector.shape_cast %t : vector<3x2xi32> to vector<6xi32>
  vector.print %flat : vector<6xi32>
  // CHECK-NEXT: ( 4, 5, 6 )
  %even, %odd = vector.deinterleave %flat : vector<6xi32> -> vector<3xi32>
  vector.print %odd : vector<3xi32>
  // CHECK-NEXT: ( 6, 1, 4 )
  %mixed = vector.shuffle %odd, %flat [2, 3, 0] : vector<3xi32>, vector<6xi32>
  vector.print %mixed : vector<3xi32>
  // CHECK-NEXT: ( ( 2, 2, 3 ), ( 5, 5, 6 ) )
  %column = vector.extract_strided_slice %v {offsets = [0, 1], sizes = [2, 1], strides = [1, 1]} : vector<2x3xi32> to vector<2x1xi32>
  %wide = vector.broadcast %column : vector<2x1xi32> to vector<2x2xi32>
  %put = vector.insert_strided_slice %wide, %v {offsets = [0, 0], strides = [1, 1]} : vector<2x2xi32> into vector<2x3xi32>
  vector.print %put : vector<2x3xi32>
  // CHECK-NEXT: ( ( 1, 2, 3 ), ( 5, 5, 6 ) )
  %five = vector.extract %v[%one, %one] : i32 from vector<2x3xi32>
  %moved = vector.insert %five, %v[%one, 0] : i32 into vector<2x3xi32>
  vector.print %moved : vector<2x3xi32>
  // CHECK-NEXT: ( ( 256, 770 ), ( 1284, 1798 ), ( 2312, 2826 ), ( 3340, 3854 ) )
  %pairs = vector.bitcast %square : vector<4x4xi8> to vector<4x2xi16>
  vector.print %pairs : vector<4x2xi16>
  // CHECK-NEXT: ( ( 1, 0, 0 ), ( 0, 0, 0 ) )
  %corner = vector.create_mask %one, %one : vector<2x3xi1>
  vector.print %corner : vector<2x3xi1>
  // CHECK-NEXT: ( 5 )
  %point = vector.broadcast %five : i32 to vector<i32>
  vector.print %point : vector<i32>
  // CHECK-NEXT: ( 0, 1 )
  %scalable = vector.step : vector<[2]xindex>
  vector.print %scalable : vector<[2]xindex>
  return
}

func.func private @sums(%v: vector<2x3xf32>, %row: vector<3xf32>, %acc: vector<2xf32>) attributes {no_inline} {
  %some = vector.constant_mask [2, 2] : vector<2x3xi1>
  // CHECK-NEXT: ( 16, 35 )
  %0 = vector.multi_reduction <add>, %v, %acc [1] : vector<2x3xf32> to vector<2xf32>
  vector.print %0 : vector<2xf32>
  // CHECK-NEXT: ( 20, 400 )
  %1 = vector.mask %some { vector.multi_reduction <mul>, %v, %acc [1] : vector<2x3xf32> to vector<2xf32> } : vector<2x3xi1> -> vector<2xf32>
  vector.print %1 : vector<2xf32>
  // CHECK-NEXT: ( 15, 28 )
  %2 = vector.contract {indexing_maps = [affine_map<(m, k) -> (m, k)>, affine_map<(m, k) -> (k)>, affine_map<(m, k) -> (m)>],
                        iterator_types = ["parallel", "reduction"]} %v, %row, %acc : vector<2x3xf32>, vector<3xf32> into vector<2xf32>
  vector.print %2 : vector<2xf32>
  // CHECK-NEXT: ( ( -9, 2, 23 ), ( -16, 5, 46 ) )
  %3 = vector.outerproduct %acc, %row, %v : vector<2xf32>, vector<3xf32>
  vector.print %3 : vector<2x3xf32>
  // CHECK-NEXT: ( ( 10, 11, 13 ), ( 20, 24, 29 ) )
  // CHECK-NEXT: ( 13, 29 )
  %4:2 = vector.scan <add>, %v, %acc {inclusive = false, reduction_dim = 1} : vector<2x3xf32>, vector<2xf32>
  vector.print %4#0 : vector<2x3xf32>
  vector.print %4#1 : vector<2xf32>
  // CHECK-NEXT: -1
  %first = vector.constant_mask [1] : vector<3xi1>
  %5 = vector.mask %first { vector.reduction <maximumf>, %row : vector<3xf32> into f32 } : vector<3xi1> -> f32
  vector.print %5 : f32
  // CHECK-NEXT: {{^}}0
  %none = vector.constant_mask [0] : vector<3xi1>
  %6 = vector.mask %none { vector.reduction <add>, %row : vector<3xf32> into f32 } : vector<3xi1> -> f32
  vector.print %6 : f32
  // 4097 * 4097 is 16785409, which f32 cannot hold: only a fused multiply-add leaves the 1.
  // CHECK-NEXT: ( 1 )
  %factor = arith.constant dense<4097.0> : vector<1x1xf32>
  %start = arith.constant dense<-16785408.0> : vector<1xf32>
  %7 = vector.contract {indexing_maps = [affine_map<(m, k) -> (m, k)>, affine_map<(m, k) -> (m, k)>, affine_map<(m, k) -> (m)>],
                        iterator_types = ["parallel", "reduction"]} %factor, %factor, %start : vector<1x1xf32>, vector<1x1xf32> into vector<1xf32>
  vector.print %7 : vector<1xf32>
  return
}

func.func @main() {
  %one = arith.constant 1 : index
  %ints = arith.constant dense<[[1, 2, 3], [4, 5, 6]]> : vector<2x3xi32>
  %square = arith.constant dense<[[0, 1, 2, 3], [4, 5, 6, 7], [8, 9, 10, 11], [12, 13, 14, 15]]> : vector<4x4xi8>
  call @moves(%ints, %square, %one) : (vector<2x3xi32>, vector<4x4xi8>, index) -> ()
  %floats = arith.sitofp %ints : vector<2x3xi32> to vector<2x3xf32>
  %row = arith.constant dense<[-1.0, 0.0, 2.0]> : vector<3xf32>
  %acc = arith.constant dense<[10.0, 20.0]> : vector<2xf32>
  call @sums(%floats, %row, %acc) : (vector<2x3xf32>, vector<3xf32>, vector<2xf32>) -> ()
  return
}

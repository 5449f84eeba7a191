// Every builtin type and attribute prints as MLIR prints it, and survives the generic form and bytecode.
// RUN: shale-opt --allow-unregistered-dialect %s -o %t && FileCheck %s < %t
// RUN: shale-opt --allow-unregistered-dialect --mlir-print-op-generic %s | shale-opt --allow-unregistered-dialect | diff - %t
// RUN: shale-opt --allow-unregistered-dialect --emit-bytecode %s | shale-opt --allow-unregistered-dialect | diff - %t

// CHECK:      #distinct = distinct[0]<7 : i32>
// CHECK-NEXT: #map = affine_map<(d0, d1)[s0] -> (d0 - d1 * 2 + s0, (d0 + 1) floordiv 4, -d1)>
// CHECK-NEXT: #map1 = affine_map<(d0) -> (d0 + (-9223372036854775807 - 1))>
// CHECK-NEXT: #set = affine_set<(d0) : (-d0 + 3 >= 0, d0 - 1 == 0)>

// CHECK: {a = [i0, si7, ui128, index, none, bf16, tf32, f80, f8E4M3FN, f4E2M1FN, complex<f16>, tuple<>, (i1) -> (() -> ())]}
"t.scalars"() {a = [i0, si7, ui128, index, none, bf16, tf32, f80, f8E4M3FN, f4E2M1FN, complex<f16>, tuple<>, (i1) -> (() -> ())]} : () -> ()
// CHECK: {a = [tensor<0x?xf32, "e">, tensor<*xi1>, vector<2x[4]xi8>, vector<f32>, memref<2xf32, strided<[?], offset: 3>, 1>, memref<*xf32, 2 : i32>, memref<2xf32>]}
"t.shaped"() {a = [tensor<0x?xf32, "e">, tensor<*xi1>, vector<2x[4]xi8>, vector<f32>, memref<2xf32, strided<[?], offset: 3>, 1>, memref<*xf32, 2 : i32>, memref<2xf32, affine_map<(i) -> (i)>, 0>]} : () -> ()
// CHECK: {a = [1, -1 : i8, 255 : ui8, true, 1 : ui1, 340282366920938463463374607431768211455 : ui128, -170141183460469231731687303715884105728 : i128]}
"t.integers"() {a = [1, 255 : i8, 0xFF : ui8, 1 : i1, 1 : ui1, 0xFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFF : ui128, -170141183460469231731687303715884105728 : i128]} : () -> ()
// CHECK: {a = [1.500000e+00, 0.699999988 : f32, 1.000000e-01 : f32, 0x7FF0000000000000 : f64, 0x4B7FFFFF : f32, -0.000000e+00 : f16, 3.1415926535897931]}
"t.floats"() {a = [1.5, 0.7 : f32, 0.1 : f32, 0x7FF0000000000000 : f64, 16777215.0 : f32, -0.0 : f16, 3.141592653589793]} : () -> ()
// CHECK: {a = "q\22\0A\C3\A9\\", "b c", d = @"x y"::@z, e = "s" : i32, f = {g = #other.thing<[a -> b]> : f32, h = !other<"x">}}
"t.names"() {e = "s" : i32, "b c", a = "q\"\né\\", d = @"x y"::@z, f = {h = !other<"x">, g = #other<thing<[a -> b]>> : f32}} : () -> ()
// CHECK: {a = dense<2> : tensor<2xi4>, b = dense<{{\[\[}}true], [false]]> : vector<2x1xi1>, c = dense<(1,-2)> : tensor<complex<i8>>, d = dense<> : tensor<0xf32>, e = dense<[1, 258]> : tensor<2xi16>, f = dense<["a", "b"]> : tensor<2x!t.s>}
"t.dense"() {a = dense<[2, 2]> : tensor<2xi4>, b = dense<"0x01"> : vector<2x1xi1>, c = dense<(1, -2)> : tensor<complex<i8>>, d = dense<[]> : tensor<0xf32>, e = dense<"0x01000201"> : tensor<2xi16>, f = dense<["a", "b"]> : tensor<2x!t.s>} : () -> ()
// CHECK: {a = dense<"0xAB000000000000000000000001"> : tensor<101xi1>}
"t.packed"() {a = dense<"0xab000000000000000000000001"> : tensor<101xi1>} : () -> ()
// CHECK: {a = sparse<{{\[\[}}0, 1]], 5> : tensor<2x2xi32>, b = array<i1: true>, c = array<f32>, d = dense_resource<w> : tensor<2xi8>, e = dense_resource<absent> : tensor<2xi8>}
"t.others"() {a = sparse<[[0, 1]], [5]> : tensor<2x2xi32>, b = array<i1: true>, c = array<f32>, d = dense_resource<w> : tensor<2xi8>, e = dense_resource<absent> : tensor<2xi8>} : () -> ()
// CHECK: {a = distinct[1]<>, b = #distinct, c = distinct[1]<>}
"t.distinct"() {a = distinct[9]<>, b = distinct[4]<7 : i32>, c = distinct[9]<>} : () -> ()
// CHECK: {a = #map, b = #map1, c = #set}
"t.affine"() {a = affine_map<(i, j)[n] -> (i - 2 * j + n, (i + 1) floordiv 4, -j)>, b = affine_map<(i) -> (i + (-9223372036854775807 - 1))>, c = affine_set<(i) : (i <= 3, i == 1)>} : () -> ()

// CHECK:      %0:2 = "t.blocks"() <{p = 1 : i64}> ({
// CHECK-NEXT:   "t.jump"()[^bb2] : () -> ()
// CHECK-NEXT: ^bb1:  // pred: ^bb2
// CHECK-NEXT:   "t.jump"(%1, %0#1)[^bb2] : (i1, f32) -> ()
// CHECK-NEXT: ^bb2:  // 2 preds: ^bb0, ^bb1
%a, %b = "t.blocks"() <{p = 1}> ({
  "t.jump"()[^last] : () -> ()
^middle:
  "t.jump"(%later, %b)[^last] : (i1, f32) -> ()
^last:
  %later = "t.jump"()[^middle] : () -> i1
}) : () -> (i32, f32)

// CHECK:      dialect_resources: {
// CHECK-NEXT:   builtin: {
// CHECK-NEXT:     w: "0x080000000102"
// CHECK-NEXT:   }
// CHECK-NEXT: },
// CHECK-NEXT: external_resources: {
// CHECK-NEXT:   tool: {
// CHECK-NEXT:     on: true,
// CHECK-NEXT:     name: "x"
{-# dialect_resources: {builtin: {unused: "0x01000000", w: "0x080000000102"}}, external_resources: {tool: {on: true, name: "x"}} #-}

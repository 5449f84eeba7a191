// RUN: shale-opt %s --canonicalize | FileCheck %s

// CHECK-LABEL: @invariant_repeated_and_unused
// CHECK-NEXT: %[[R:.*]] = scf.for {{.*}} iter_args(%[[S:.*]] = %arg2) -> (f32)
// CHECK-NEXT: arith.addf %[[S]], %arg2
// CHECK: return %[[R]], %arg2, %[[R]]
func.func @invariant_repeated_and_unused(%m: index, %n: index, %x: f32) -> (f32, f32, f32) {
  %r:4 = scf.for %i = %m to %n step %n iter_args(%a = %x, %b = %x, %c = %x, %d = %x) -> (f32, f32, f32, f32) {
    %s = arith.addf %a, %b : f32
    %t = arith.mulf %a, %a : f32
    scf.yield %s, %b, %s, %t : f32, f32, f32, f32
  }
  return %r#0, %r#1, %r#2 : f32, f32, f32
}

// CHECK-LABEL: @trip_count_wider_than_counter
// CHECK-NEXT: return %arg1
func.func @trip_count_wider_than_counter(%a: f32, %b: f32) -> f32 {
  %low = arith.constant -100 : i8
  %high = arith.constant 100 : i8
  %one = arith.constant 1 : i8
  %r = scf.for %i = %low to %high step %one iter_args(%s = %a) -> f32 : i8 { scf.yield %b : f32 }
  return %r : f32
}

// CHECK-LABEL: @growing_tensor_stays_dynamic
// CHECK: scf.for {{.*}} -> (tensor<?xf32>)
func.func @growing_tensor_stays_dynamic(%m: index, %n: index, %t: tensor<2xf32>) -> tensor<?xf32> {
  %d = tensor.cast %t : tensor<2xf32> to tensor<?xf32>
  %r = scf.for %i = %m to %n step %n iter_args(%s = %d) -> tensor<?xf32> {
    %g = tensor.concat dim(0) %s, %s : (tensor<?xf32>, tensor<?xf32>) -> tensor<?xf32>
    scf.yield %g : tensor<?xf32>
  }
  return %r : tensor<?xf32>
}

// CHECK-LABEL: @updated_tensor_becomes_static
// CHECK: scf.for {{.*}} -> (tensor<2xf32>)
func.func @updated_tensor_becomes_static(%m: index, %n: index, %t: tensor<2xf32>, %x: f32) -> tensor<?xf32> {
  %d = tensor.cast %t : tensor<2xf32> to tensor<?xf32>
  %r = scf.for %i = %m to %n step %n iter_args(%s = %d) -> tensor<?xf32> {
    %g = tensor.insert %x into %s[%i] : tensor<?xf32>
    scf.yield %g : tensor<?xf32>
  }
  return %r : tensor<?xf32>
}

// CHECK-LABEL: @opposite_ifs
// CHECK-NEXT: %[[R:.*]] = arith.select %arg0, %arg1, %arg2
// CHECK-NEXT: scf.if %arg0 {
// CHECK-NEXT:   vector.print %arg1
// CHECK-NEXT: } else {
// CHECK-NEXT:   vector.print %[[R]]
// CHECK-NEXT: }
// CHECK-NEXT: return
func.func @opposite_ifs(%c: i1, %a: i32, %b: i32) {
  %true = arith.constant true
  %not = arith.xori %c, %true : i1
  %r = scf.if %c -> i32 {
    vector.print %a : i32
    scf.yield %a : i32
  } else {
    scf.yield %b : i32
  }
  scf.if %not { vector.print %r : i32 }
  return
}

// CHECK-LABEL: @nested_ifs
// CHECK-NEXT: %[[BOTH:.*]] = arith.andi %arg0, %arg1
// CHECK-NEXT: scf.if %[[BOTH]]
func.func @nested_ifs(%c: i1, %d: i1, %x: i32) {
  scf.if %c { scf.if %d { vector.print %x : i32 } }
  return
}

// CHECK-LABEL: @guarded_tail_forwarded_twice
// CHECK: } do {
// CHECK: %[[SQUARE:.*]] = arith.muli
// CHECK-NEXT: arith.addi %[[SQUARE]], %[[SQUARE]]
func.func @guarded_tail_forwarded_twice(%x: i32, %limit: i32) -> i32 {
  %r:2 = scf.while (%s = %x) : (i32) -> (i32, i32) {
    %go = arith.cmpi slt, %s, %limit : i32
    %v = scf.if %go -> i32 {
      %square = arith.muli %s, %s : i32
      scf.yield %square : i32
    } else {
      scf.yield %s : i32
    }
    scf.condition(%go) %v, %v : i32, i32
  } do {
  ^bb0(%a: i32, %b: i32):
    %sum = arith.addi %a, %b : i32
    scf.yield %sum : i32
  }
  return %r#0 : i32
}

// CHECK-LABEL: @one_trip_writes_twice
// CHECK-NEXT: %[[FIRST:.*]] = tensor.insert_slice %arg1 into %arg0[0]
// CHECK-NEXT: %[[SECOND:.*]] = tensor.insert_slice %arg1 into %[[FIRST]][2]
// CHECK-NEXT: return %[[SECOND]]
func.func @one_trip_writes_twice(%t: tensor<4xf32>, %part: tensor<1xf32>) -> tensor<4xf32> {
  %r = scf.forall (%i) in (1) shared_outs(%o = %t) -> tensor<4xf32> {
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %part into %o[%i] [1] [1] : tensor<1xf32> into tensor<4xf32>
      tensor.parallel_insert_slice %part into %o[2] [1] [1] : tensor<1xf32> into tensor<4xf32>
    }
  }
  return %r : tensor<4xf32>
}

// CHECK-LABEL: @parallel_nest
// CHECK: scf.parallel (%{{.*}}, %[[K:.*]]) = (%c0, %c0) to (%arg0, %arg0)
// CHECK-NEXT: vector.print %[[K]]
func.func @parallel_nest(%n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.parallel (%i, %j) = (%c0, %c0) to (%n, %c1) step (%c1, %c1) {
    scf.parallel (%k) = (%j) to (%n) step (%c1) { vector.print %k : index }
  }
  return
}

// RUN: shale-opt %s --one-shot-bufferize="bufferize-function-boundaries function-boundary-type-conversion=identity-layout-map" --explain 2>%t | FileCheck %s --implicit-check-not=memref.alloc
// RUN: FileCheck %s --check-prefix=WHY --implicit-check-not=remark: < %t
// RUN: shale check %s --one-shot-bufferize=bufferize-function-boundaries --buffer-deallocation-pipeline

// CHECK-LABEL: @tiles_are_updated_in_place
// CHECK: linalg.fill ins(%arg1 : f32) outs(%subview
func.func @tiles_are_updated_in_place(%t: tensor<8xf32>, %x: f32) -> tensor<8xf32> {
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  %c8 = arith.constant 8 : index
  %r = scf.for %i = %c0 to %c8 step %c4 iter_args(%whole = %t) -> tensor<8xf32> {
    %tile = tensor.extract_slice %whole[%i] [2] [1] : tensor<8xf32> to tensor<2xf32>
    %filled = linalg.fill ins(%x : f32) outs(%tile : tensor<2xf32>) -> tensor<2xf32>
    %next = tensor.insert_slice %filled into %whole[%i] [2] [1] : tensor<2xf32> into tensor<8xf32>
    scf.yield %next : tensor<8xf32>
  }
  return %r : tensor<8xf32>
}

// CHECK-LABEL: @a_later_read_forces_a_copy
// CHECK: memref.alloc
// CHECK-NEXT: memref.copy %arg0
func.func @a_later_read_forces_a_copy(%t: tensor<f32>, %x: f32) -> (tensor<f32>, f32) {
  // WHY: :[[@LINE+2]]:10: remark: 'tensor.insert' works on a copy of %t
  // WHY: :[[@LINE+2]]:10: note: the old contents are still needed here
  %new = tensor.insert %x into %t[] : tensor<f32>
  %old = tensor.extract %t[] : tensor<f32>
  return %new, %old : tensor<f32>, f32
}

// CHECK-LABEL: @a_read_in_the_other_branch_does_not
func.func @a_read_in_the_other_branch_does_not(%t: tensor<f32>, %x: f32, %c: i1) -> tensor<f32> {
  %r = scf.if %c -> tensor<f32> {
    %new = tensor.insert %x into %t[] : tensor<f32>
    scf.yield %new : tensor<f32>
  } else {
    scf.yield %t : tensor<f32>
  }
  return %r : tensor<f32>
}

// One buffer holds %kept, and one more serves all the temporaries.
// CHECK-LABEL: @temporaries_share_a_buffer
// CHECK-COUNT-2: memref.alloc
func.func @temporaries_share_a_buffer(%x: f32, %y: f32) -> (tensor<f32>, f32, f32) {
  %e = tensor.empty() : tensor<f32>
  %kept = linalg.fill ins(%x : f32) outs(%e : tensor<f32>) -> tensor<f32>
  %a = linalg.fill ins(%y : f32) outs(%e : tensor<f32>) -> tensor<f32>
  %first = tensor.extract %a[] : tensor<f32>
  %b = linalg.fill ins(%x : f32) outs(%e : tensor<f32>) -> tensor<f32>
  %second = tensor.extract %b[] : tensor<f32>
  return %kept, %first, %second : tensor<f32>, f32, f32
}

// CHECK-LABEL: @threads_swap_their_parts
// CHECK-COUNT-2: memref.alloc
func.func @threads_swap_their_parts(%a: tensor<2xi8>, %b: tensor<2xi8>) -> (tensor<2xi8>, tensor<2xi8>) {
  %r:2 = scf.forall (%i) in (2) shared_outs(%x = %a, %y = %b) -> (tensor<2xi8>, tensor<2xi8>) {
    %from_x = tensor.extract_slice %x[%i] [1] [1] : tensor<2xi8> to tensor<i8>
    %from_y = tensor.extract_slice %y[%i] [1] [1] : tensor<2xi8> to tensor<i8>
    scf.forall.in_parallel {
      // WHY-COUNT-2: remark: 'tensor.parallel_insert_slice' works on a copy
      tensor.parallel_insert_slice %from_x into %y[%i] [1] [1] : tensor<i8> into tensor<2xi8>
      tensor.parallel_insert_slice %from_y into %x[%i] [1] [1] : tensor<i8> into tensor<2xi8>
    }
  }
  return %r#0, %r#1 : tensor<2xi8>, tensor<2xi8>
}

func.func private @forgets_a_size(%t: tensor<2xf32>) -> tensor<?xf32> {
  %loose = tensor.cast %t : tensor<2xf32> to tensor<?xf32>
  return %loose : tensor<?xf32>
}

// CHECK-LABEL: @a_result_keeps_its_shape
// CHECK: memref.alloc
func.func @a_result_keeps_its_shape(%t: tensor<2xf32>) -> tensor<?x1xf32> {
  %c2 = arith.constant 2 : index
  %loose = call @forgets_a_size(%t) : (tensor<2xf32>) -> tensor<?xf32>
  %e = tensor.empty(%c2) : tensor<?x1xf32>
  %r = linalg.broadcast ins(%loose : tensor<?xf32>) outs(%e : tensor<?x1xf32>) dimensions = [1]
  return %r : tensor<?x1xf32>
}

// The last results get the shared tensor.empty, as far back as their lifetimes allow.
// CHECK-LABEL: @results_share_a_home
// CHECK: %[[HOME:.*]] = memref.alloc
// CHECK: %[[OWN:.*]] = memref.alloc
// CHECK: linalg.negf {{.*}} outs(%[[OWN]] :
// CHECK: linalg.abs {{.*}} outs(%[[HOME]] :
// CHECK: linalg.sub {{.*}} outs(%[[HOME]] :
func.func @results_share_a_home(%t: tensor<4xf32>) -> tensor<4xf32> {
  %e = tensor.empty() : tensor<4xf32>
  %a = linalg.negf ins(%t : tensor<4xf32>) outs(%e : tensor<4xf32>) -> tensor<4xf32>
  %b = linalg.abs ins(%t : tensor<4xf32>) outs(%e : tensor<4xf32>) -> tensor<4xf32>
  %r = linalg.sub ins(%a, %b : tensor<4xf32>, tensor<4xf32>) outs(%e : tensor<4xf32>) -> tensor<4xf32>
  return %r : tensor<4xf32>
}

// CHECK-LABEL: @a_slice_of_all_of_a_slice_is_that_slice
func.func @a_slice_of_all_of_a_slice_is_that_slice(%t: tensor<9xf32>, %n: index, %x: f32) -> tensor<9xf32> {
  %part = tensor.extract_slice %t[1] [%n] [1] : tensor<9xf32> to tensor<?xf32>
  %filled = linalg.fill ins(%x : f32) outs(%part : tensor<?xf32>) -> tensor<?xf32>
  %all = tensor.extract_slice %filled[0] [%n] [1] : tensor<?xf32> to tensor<?xf32>
  %r = tensor.insert_slice %all into %t[1] [%n] [1] : tensor<?xf32> into tensor<9xf32>
  return %r : tensor<9xf32>
}

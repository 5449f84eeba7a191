// Every op prints as it is written here, also by way of its generic form.
// RUN: shale-opt %s --mlir-print-local-scope | FileCheck %s
// RUN: shale-opt %s --mlir-print-op-generic | shale-opt --mlir-print-local-scope | FileCheck %s
func.func @all(%m: memref<4x8xf32>, %t: tensor<4x8xf32>, %i: index, %s: f32, %v: vector<8xf32>, %w: vector<4x8xf32>, %k: vector<8xi1>, %x: vector<8xi32>, %u: vector<4xf32>, %n: vector<[8]xf32>) {
  // CHECK: vector.broadcast %arg3 : f32 to vector<2x[4]xf32>
  %0 = vector.broadcast %s : f32 to vector<2x[4]xf32>
  // CHECK: vector.shape_cast %arg4 : vector<8xf32> to vector<2x4xf32>
  %1 = vector.shape_cast %v : vector<8xf32> to vector<2x4xf32>
  // CHECK: vector.bitcast %arg4 : vector<8xf32> to vector<16xi16>
  %2 = vector.bitcast %v : vector<8xf32> to vector<16xi16>
  // CHECK: vector.type_cast %arg0 : memref<4x8xf32> to memref<4xvector<8xf32>>
  %3 = vector.type_cast %m : memref<4x8xf32> to memref<4xvector<8xf32>>
  // CHECK: vector.transpose %arg5, [1, 0] : vector<4x8xf32> to vector<8x4xf32>
  %4 = vector.transpose %w, [1, 0] : vector<4x8xf32> to vector<8x4xf32>
  // CHECK: vector.extract %arg5[%arg2, -1] : f32 from vector<4x8xf32>
  %5 = vector.extract %w[%i, -1] : f32 from vector<4x8xf32>
  // CHECK: vector.insert %arg4, %arg5 [3] : vector<8xf32> into vector<4x8xf32>
  %6 = vector.insert %v, %w [3] : vector<8xf32> into vector<4x8xf32>
  // CHECK: vector.extract_strided_slice %arg5 {offsets = [1], sizes = [2], strides = [1]} : vector<4x8xf32> to vector<2x8xf32>
  %7 = vector.extract_strided_slice %w {offsets = [1], sizes = [2], strides = [1]} : vector<4x8xf32> to vector<2x8xf32>
  // CHECK: vector.insert_strided_slice %arg8, %arg5 {offsets = [1, 4], strides = [1]} : vector<4xf32> into vector<4x8xf32>
  %8 = vector.insert_strided_slice %u, %w {offsets = [1, 4], strides = [1]} : vector<4xf32> into vector<4x8xf32>
  // CHECK: vector.scalable.extract %arg9[4] : vector<4xf32> from vector<[8]xf32>
  %9 = vector.scalable.extract %n[4] : vector<4xf32> from vector<[8]xf32>
  // CHECK: vector.scalable.insert %arg8, %arg9[0] : vector<4xf32> into vector<[8]xf32>
  %10 = vector.scalable.insert %u, %n[0] : vector<4xf32> into vector<[8]xf32>
  // CHECK: vector.shuffle %arg8, %arg4 [11, -1, 0] : vector<4xf32>, vector<8xf32>
  %11 = vector.shuffle %u, %v [11, -1, 0] : vector<4xf32>, vector<8xf32>
  // CHECK: vector.interleave %arg8, %arg8 : vector<4xf32> -> vector<8xf32>
  %12 = vector.interleave %u, %u : vector<4xf32> -> vector<8xf32>
  // CHECK: vector.deinterleave %arg4 : vector<8xf32> -> vector<4xf32>
  %13:2 = vector.deinterleave %v : vector<8xf32> -> vector<4xf32>
  // CHECK: vector.from_elements %arg3, %arg3 : vector<2x1xf32>
  %14 = vector.from_elements %s, %s : vector<2x1xf32>
  // CHECK: vector.to_elements %arg8 : vector<4xf32>
  %15:4 = vector.to_elements %u : vector<4xf32>
  // CHECK: vector.create_mask %arg2, %arg2 : vector<2x3xi1>
  %16 = vector.create_mask %i, %i : vector<2x3xi1>
  // CHECK: vector.constant_mask [1, 4] : vector<2x[4]xi1>
  %17 = vector.constant_mask [1, 4] : vector<2x[4]xi1>
  // CHECK: vector.step : vector<4xindex>
  %18 = vector.step : vector<4xindex>
  // CHECK: vector.vscale
  %19 = vector.vscale
  // CHECK: vector.fma %arg4, %arg4, %arg4 : vector<8xf32>
  %20 = vector.fma %v, %v, %v : vector<8xf32>
  // CHECK: vector.reduction <maxnumf>, %arg4, %arg3 fastmath<nnan> : vector<8xf32> into f32
  %21 = vector.reduction <maxnumf>, %v, %s fastmath<nnan> : vector<8xf32> into f32
  // CHECK: vector.multi_reduction <add>, %arg5, %arg8 [1] : vector<4x8xf32> to vector<4xf32>
  %22 = vector.multi_reduction <add>, %w, %u [1] : vector<4x8xf32> to vector<4xf32>
  // CHECK: vector.scan <mul>, %arg5, %arg8 {inclusive = true, reduction_dim = 1 : i64} : vector<4x8xf32>, vector<4xf32>
  %23:2 = vector.scan <mul>, %w, %u {inclusive = true, reduction_dim = 1 : i64} : vector<4x8xf32>, vector<4xf32>
  // CHECK: vector.outerproduct %arg8, %arg4, %arg5 {kind = #vector.kind<add>} : vector<4xf32>, vector<8xf32>
  %24 = vector.outerproduct %u, %v, %w {kind = #vector.kind<add>} : vector<4xf32>, vector<8xf32>
  // CHECK: vector.contract {indexing_maps = [affine_map<(d0) -> (d0)>, affine_map<(d0) -> (d0)>, affine_map<(d0) -> ()>], iterator_types = ["reduction"], kind = #vector.kind<add>} %arg4, %arg4, %arg3 : vector<8xf32>, vector<8xf32> into f32
  %25 = vector.contract {indexing_maps = [affine_map<(d0) -> (d0)>, affine_map<(d0) -> (d0)>, affine_map<(d0) -> ()>], iterator_types = ["reduction"], kind = #vector.kind<add>} %v, %v, %s : vector<8xf32>, vector<8xf32> into f32
  // CHECK: vector.load %arg0[%arg2, %arg2] {alignment = 16 : i64} : memref<4x8xf32>, vector<8xf32>
  %26 = vector.load %m[%i, %i] {alignment = 16 : i64} : memref<4x8xf32>, vector<8xf32>
  // CHECK: vector.store %arg4, %arg0[%arg2, %arg2] {nontemporal = true} : memref<4x8xf32>, vector<8xf32>
  vector.store %v, %m[%i, %i] {nontemporal = true} : memref<4x8xf32>, vector<8xf32>
  // CHECK: vector.maskedload %arg0[%arg2, %arg2], %arg6, %arg4 : memref<4x8xf32>, vector<8xi1>, vector<8xf32> into vector<8xf32>
  %28 = vector.maskedload %m[%i, %i], %k, %v : memref<4x8xf32>, vector<8xi1>, vector<8xf32> into vector<8xf32>
  // CHECK: vector.expandload %arg0[%arg2, %arg2], %arg6, %arg4 : memref<4x8xf32>, vector<8xi1>, vector<8xf32> into vector<8xf32>
  %29 = vector.expandload %m[%i, %i], %k, %v : memref<4x8xf32>, vector<8xi1>, vector<8xf32> into vector<8xf32>
  // CHECK: vector.maskedstore %arg0[%arg2, %arg2], %arg6, %arg4 : memref<4x8xf32>, vector<8xi1>, vector<8xf32>
  vector.maskedstore %m[%i, %i], %k, %v : memref<4x8xf32>, vector<8xi1>, vector<8xf32>
  // CHECK: vector.compressstore %arg0[%arg2, %arg2], %arg6, %arg4 : memref<4x8xf32>, vector<8xi1>, vector<8xf32>
  vector.compressstore %m[%i, %i], %k, %v : memref<4x8xf32>, vector<8xi1>, vector<8xf32>
  // CHECK: vector.gather %arg1[%arg2, %arg2] [%arg7], %arg6, %arg4 : tensor<4x8xf32>, vector<8xi32>, vector<8xi1>, vector<8xf32> into vector<8xf32>
  %32 = vector.gather %t[%i, %i] [%x], %k, %v : tensor<4x8xf32>, vector<8xi32>, vector<8xi1>, vector<8xf32> into vector<8xf32>
  // CHECK: vector.scatter %arg1[%arg2, %arg2] [%arg7], %arg6, %arg4 : tensor<4x8xf32>, vector<8xi32>, vector<8xi1>, vector<8xf32> -> tensor<4x8xf32>
  %33 = vector.scatter %t[%i, %i] [%x], %k, %v : tensor<4x8xf32>, vector<8xi32>, vector<8xi1>, vector<8xf32> -> tensor<4x8xf32>
  // CHECK: vector.transfer_read %arg0[%arg2, %arg2], %arg3, %arg6 {in_bounds = [true, false], permutation_map = affine_map<(d0, d1) -> (0, d0)>} : memref<4x8xf32>, vector<4x8xf32>
  %34 = vector.transfer_read %m[%i, %i], %s, %k {in_bounds = [true, false], permutation_map = affine_map<(d0, d1) -> (0, d0)>} : memref<4x8xf32>, vector<4x8xf32>
  // CHECK: vector.transfer_write %arg4, %arg1[%arg2, %arg2] : vector<8xf32>, tensor<4x8xf32>
  %35 = vector.transfer_write %v, %t[%i, %i] : vector<8xf32>, tensor<4x8xf32>
  // CHECK: vector.mask %arg6, %arg4 { vector.transfer_read %arg0[%arg2, %arg2], %arg3 : memref<4x8xf32>, vector<8xf32> } : vector<8xi1> -> vector<8xf32>
  %36 = vector.mask %k, %v { vector.transfer_read %m[%i, %i], %s : memref<4x8xf32>, vector<8xf32> } : vector<8xi1> -> vector<8xf32>
  // CHECK: vector.mask %arg6 { vector.yield } : vector<8xi1>
  vector.mask %k { vector.yield } : vector<8xi1>
  // CHECK: vector.print %arg3 : f32 punctuation <comma>
  vector.print %s : f32 punctuation <comma>
  // CHECK: vector.print str "done"
  vector.print str "done"
  // CHECK: vector.print{{$}}
  vector.print
  %last = vector.vscale
  return
}

// A masked op is merged only with one under the same mask.
// RUN: shale-opt %s --cse | FileCheck %s

// CHECK: %0 = vector.reduction
// CHECK-NEXT: %1 = vector.mask %arg1 { vector.reduction
// CHECK-NEXT: return %0, %1, %1
func.func @f(%v: vector<4xf32>, %k: vector<4xi1>) -> (f32, f32, f32) {
  %all = vector.reduction <add>, %v : vector<4xf32> into f32
  %some = vector.mask %k { vector.reduction <add>, %v : vector<4xf32> into f32 } : vector<4xi1> -> f32
  %again = vector.mask %k { vector.reduction <add>, %v : vector<4xf32> into f32 } : vector<4xi1> -> f32
  return %all, %some, %again : f32, f32, f32
}

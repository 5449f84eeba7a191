// In a graph region, what depends on a cycle of uses stays as it is, and the rest is simplified.
// RUN: shale-opt %s --allow-unregistered-dialect --canonicalize | FileCheck %s

// CHECK: %[[ODD:.*]] = affine.apply #{{.*}}(%[[ODD]])
// CHECK-NEXT: %[[VECTOR:.*]] = vector.broadcast %[[LANE:.*]] : index
// CHECK-NEXT: %[[LANE]] = vector.extract %[[VECTOR]][]
// CHECK-NEXT: %[[SUM:.*]] = arith.addi %[[LANE]], %c0
// CHECK-NEXT: "other.use"(%[[ODD]], %[[SUM]], %c0)
%odd = affine.apply affine_map<(d) -> (d * 2 + 1)>(%odd)
%vector = vector.broadcast %lane : index to vector<index>
%lane = vector.extract %vector[] : index from vector<index>
%sum = arith.addi %lane, %zero : index
%early = arith.addi %zero, %zero : index
%zero = arith.constant 0 : index
"other.use"(%odd, %sum, %early) : (index, index, index) -> ()

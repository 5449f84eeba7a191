// RUN: shale-opt --mlir-print-debuginfo %s -o %t && FileCheck %s < %t
// RUN: shale-opt --emit-bytecode %s | shale-opt --mlir-print-debuginfo | diff - %t
// RUN: shale-opt --mlir-print-debuginfo --mlir-print-local-scope %s | FileCheck %s --check-prefix=LOCAL

// CHECK:      #loc2 = loc("a.py":1:2 to :9)
// CHECK-NEXT: module {
// CHECK-NEXT:   func.func @f(%arg0: i32 loc("a.py":1:2 to :9)) {
// CHECK-NEXT:     %0 = arith.addi %arg0, %arg0 : i32 loc(#loc7)
// CHECK-NEXT:     return loc(#loc6)
// CHECK:      #loc1 = loc("{{.*}}locations.mlir":[[#@LINE+7]]:1)
// CHECK-NEXT: #loc3 = loc("b.py":3:4)
// CHECK-NEXT: #loc4 = loc("bare")
// CHECK-NEXT: #loc5 = loc("name"(#loc3))
// CHECK-NEXT: #loc6 = loc(fused<"why">[#loc3, #loc4])
// CHECK-NEXT: #loc7 = loc(callsite(#loc5 at #loc2))
// LOCAL: loc(callsite("name"("b.py":3:4) at "a.py":1:2 to :9))
func.func @f(%x: i32 loc(#range)) {
  %y = arith.addi %x, %x : i32 loc(#later)
  return loc(fused<"why">["b.py":3:4, unknown, "bare"])
}
#range = loc("a.py":1:2 to :9)
#later = loc(callsite("name"("b.py":3:4) at #range))

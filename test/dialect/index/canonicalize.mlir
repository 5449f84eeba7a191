// RUN: shale-opt %s --canonicalize | FileCheck %s

// CHECK-LABEL: @folds_what_holds_at_32_bits
// CHECK: %[[QUOTIENT:.*]] = index.divu
// CHECK: %[[SUM:.*]] = index.add %arg0, %idx4
// CHECK: return %idx4294967298, %[[QUOTIENT]], %[[SUM]]
func.func @folds_what_holds_at_32_bits(%x: index) -> (index, index, index) {
  %big = index.constant 4294967296
  %two = index.constant 2
  %0 = index.add %big, %two
  %1 = index.divu %big, %two
  %2 = index.add %x, %two
  %3 = index.add %two, %2
  return %0, %1, %3 : index, index, index
}

// CHECK-LABEL: @comparisons
// CHECK: %[[EQUAL:.*]] = index.cmp eq(%arg0, %arg1)
// CHECK: %[[LESS:.*]] = index.cmp slt(%{{.*}}, %idx0)
// CHECK: return %[[EQUAL]], %[[LESS]], %true
func.func @comparisons(%x: index, %y: index) -> (i1, i1, i1) {
  %zero = index.constant 0
  %one = index.constant 1
  %difference = index.sub %x, %y
  %0 = index.cmp eq(%difference, %zero)
  %1 = index.cmp slt(%difference, %zero)
  %positive = index.maxs %x, %one
  %2 = index.cmp ne(%positive, %zero)
  return %0, %1, %2 : i1, i1, i1
}

// What the lowering itself checks. Each failure is located, and comes after what was printed before it.
// RUN: not shale run %s -e recurse --input 0 2>&1 | FileCheck %s --check-prefix=RECURSE
// RUN: not shale run %s -e allocate --input 1000000000000000 2>&1 | FileCheck %s --check-prefix=HUGE
// RUN: not shale run %s -e allocate --input -1 2>&1 | FileCheck %s --check-prefix=NEGATIVE
// RUN: not shale run %s -e allocate --input 4611686018427387904 2>&1 | FileCheck %s --check-prefix=NEGATIVE
// RUN: not shale run %s -e onStack --input 10000000000 2>&1 | FileCheck %s --check-prefix=STACK
// RUN: not shale run %s -e parallel --input random:100000 2>&1 | FileCheck %s --check-prefix=PARALLEL
// RUN: not shale run %s -e foreign 2>&1 | FileCheck %s --check-prefix=FOREIGN
// RUN: not shale run %s -e external 2>&1 | FileCheck %s --check-prefix=EXTERNAL
// RUN: echo kept > %t.npy; not shale run %s -e allocate --input -1 --output %t.npy; grep kept %t.npy

func.func @recurse(%n: i64) -> i64 {
  // RECURSE: failures.mlir:[[@LINE+1]]:8: error: the stack is full
  %r = call @recurse(%n) : (i64) -> i64
  return %r : i64
}

func.func @allocate(%n: index) -> memref<?xf32> {
  // HUGE: 1000000000000000
  vector.print %n : index
  // HUGE-NEXT: failures.mlir:[[@LINE+2]]:8: error: cannot allocate 4000000000000000 bytes
  // NEGATIVE: failures.mlir:[[@LINE+1]]:8: error: {{.*}}negative
  %m = memref.alloc(%n) : memref<?xf32>
  return %m : memref<?xf32>
}

func.func private @printMemrefF32(memref<*xf32>)

func.func @onStack(%n: index) {
  // STACK: failures.mlir:[[@LINE+1]]:8: error: cannot allocate 40000000000 bytes on the stack
  %m = memref.alloca(%n) : memref<?xf32>
  %u = memref.cast %m : memref<?xf32> to memref<*xf32>
  call @printMemrefF32(%u) : (memref<*xf32>) -> ()
  return
}

func.func @parallel(%m: memref<?xindex>) {
  scf.forall (%i) in (100000) {
    %j = arith.muli %i, %i : index
    // PARALLEL: failures.mlir:[[@LINE+1]]:5: error: {{.*}}100489
    memref.store %i, %m[%j] : memref<?xindex>
  }
  return
}

func.func @foreign() {
  // FOREIGN: failures.mlir:[[@LINE+1]]:3: error: 'gpu.barrier' cannot run on a CPU
  "gpu.barrier"() : () -> ()
  return
}

// EXTERNAL: failures.mlir:[[@LINE+1]]:1: error: @nowhere is only declared
func.func private @nowhere()
func.func @external() {
  call @nowhere() : () -> ()
  return
}

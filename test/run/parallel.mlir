// Parallel loops become tasks for the pool, and give the same results on any number of threads.
// RUN: shale run %s --input 1001 --threads 1 --print-after=lower 2>%t | FileCheck %s
// RUN: shale run %s --input 1001 --threads 5 | FileCheck %s
// RUN: grep 'llvm.func.*shale.task' %t | count 2
// RUN: shale run %s --input 0 | FileCheck %s --check-prefix=EMPTY

// Each i in 1, 4, ..., 1000 is stored 7 * 33 times.
// CHECK:      38615582
// CHECK-NEXT: 1000.
// EMPTY:      5
// EMPTY-NEXT: -1.
func.func @main(%n: index) -> (index, f32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %c5 = arith.constant 5 : index
  %c7 = arith.constant 7 : index
  %c33 = arith.constant 33 : index
  %least = arith.constant -1.0 : f32
  %m = memref.alloc(%n) : memref<?x7x33xindex>
  affine.parallel (%i, %j, %k) = (1, 0, 0) to (symbol(%n), 7, 33) step (3, 1, 1) {
    affine.store %i, %m[%i, %j, %k] : memref<?x7x33xindex>
  }
  %sum, %max = scf.parallel (%i, %j, %k) = (%c1, %c0, %c0) to (%n, %c7, %c33) step (%c3, %c1, %c1)
      init (%c5, %least) -> (index, f32) {
    %x = memref.load %m[%i, %j, %k] : memref<?x7x33xindex>
    %integer = arith.index_cast %x : index to i32
    %real = arith.sitofp %integer : i32 to f32
    scf.reduce(%x, %real : index, f32) {
    ^bb0(%a: index, %b: index):
      %c = arith.addi %b, %a : index
      scf.reduce.return %c : index
    }, {
    ^bb0(%a: f32, %b: f32):
      %c = arith.maximumf %a, %b : f32
      scf.reduce.return %c : f32
    }
  }
  memref.dealloc %m : memref<?x7x33xindex>
  return %sum, %max : index, f32
}

// Unknown terminators, regions that never end and graph regions, under the passes on buffers.
// RUN: split-file %s %t
// RUN: shale-opt %t/unknown.mlir --allow-unregistered-dialect --buffer-deallocation-pipeline | FileCheck %s --check-prefix=UNKNOWN --implicit-check-not=memref.dealloc
// RUN: shale-opt %t/unreachable.mlir --one-shot-bufferize=bufferize-function-boundaries | FileCheck %s --check-prefix=UNREACHABLE --implicit-check-not=memref.copy
// RUN: shale-opt %t/unreachable.mlir --one-shot-bufferize="bufferize-function-boundaries no-analysis-func-filter=other,f" | FileCheck %s --check-prefix=FILTER
// RUN: not shale-opt %t/cycle.mlir --eliminate-empty-tensors --one-shot-bufferize 2>&1 | FileCheck %s --check-prefix=CYCLE
// RUN: not shale-opt %t/alone.mlir --no-implicit-module --one-shot-bufferize 2>&1 | FileCheck %s --check-prefix=ALONE
// RUN: not shale-opt %t/opaque.mlir --allow-unregistered-dialect --one-shot-bufferize 2>&1 | FileCheck %s --check-prefix=OPAQUE

//--- unknown.mlir
// UNKNOWN-LABEL: @yielded
// UNKNOWN: "other.use"
// UNKNOWN-NEXT: memref.dealloc
func.func @yielded() -> f32 {
  %outer = memref.alloc() : memref<f32>
  %alias = "other.region"() ({
    %inner = memref.alloc() : memref<f32>
    "other.use"(%inner) : (memref<f32>) -> ()
    "other.yield"(%outer) : (memref<f32>) -> ()
  }) : () -> memref<f32>
  %x = memref.load %alias[] : memref<f32>
  return %x : f32
}

// UNKNOWN-LABEL: @captured
func.func @captured() {
  %buffer = memref.alloc() : memref<f32>
  "other.last"() ({
    "other.use"(%buffer) : (memref<f32>) -> ()
    "other.yield"() : () -> ()
  }) : () -> ()
}

//--- unreachable.mlir
// UNREACHABLE: scf.execute_region -> memref<4xf32
// FILTER: memref.copy
func.func @f(%t: tensor<4xf32>, %c: i1, %x: f32, %i: index) -> tensor<4xf32> {
  %r = scf.execute_region -> tensor<4xf32> {
    cf.cond_br %c, ^never, ^done
  ^never:
    ub.unreachable
  ^done:
    scf.yield %t : tensor<4xf32>
  }
  %u = tensor.insert %x into %r[%i] : tensor<4xf32>
  return %u : tensor<4xf32>
}

//--- cycle.mlir
// CYCLE: cycle.mlir:3:6: error: 'tensor.insert_slice' uses %b before its definition
%e = tensor.empty() : tensor<4xf32>
%a = tensor.insert_slice %b into %e[0] [4] [1] : tensor<4xf32> into tensor<4xf32>
%b = tensor.cast %b : tensor<4xf32> to tensor<4xf32>

//--- alone.mlir
// ALONE: alone.mlir:3:8: error: this constant needs a global, but is in no module
func.func @f() -> tensor<f32> {
  %c = arith.constant dense<1.0> : tensor<f32>
  return %c : tensor<f32>
}

//--- opaque.mlir
// OPAQUE: opaque.mlir:3:8: error: a memref holds
func.func @f() -> tensor<2x!other.type> {
  %e = tensor.empty() : tensor<2x!other.type>
  return %e : tensor<2x!other.type>
}

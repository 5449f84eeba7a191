// RUN: shale-opt %s -split-input-file --output-split-marker=NEXT --mlir-elide-elementsattrs-if-larger 1 \
// RUN:   --mlir-elide-resource-strings-if-larger=4 --no-implicit-module | FileCheck %s --check-prefix=SPLIT
// SPLIT:      {{^}}func.func @first
// SPLIT:      dense_resource<__elided__> : tensor<2xi8>
// SPLIT:      {{^}}NEXT
// SPLIT-NEXT: {{^}}func.func @second
// SPLIT-NOT:  dialect_resources

// RUN: shale-opt %s -o /dev/null --pass-pipeline='builtin.module(func.func(canonicalize),symbol-dce)' \
// RUN:   --mlir-print-ir-before=symbol-dce --mlir-print-ir-after-all --mlir-print-ir-after-change --mlir-timing 2>&1 \
// RUN:   | FileCheck %s --check-prefix=DUMP --implicit-check-not='IR Dump'
// DUMP:      IR Dump After Canonicalizer (canonicalize)
// DUMP-NEXT: func.func @first
// DUMP:      IR Dump Before SymbolDCE (symbol-dce)
// DUMP:      %) Parser
// DUMP-NEXT: %) canonicalize

// RUN: shale-opt %s -o /dev/null --view-op-graph 2>&1 | FileCheck %s --check-prefix=GRAPH
// GRAPH: [label="arith.constant\nvalue = dense<[1, 2]> : tensor<2xi8>\nnote = \"a\\22b&amp;\""];
// GRAPH: -> n{{[0-9]+}} [label="tensor<2xi8>"];

// RUN: shale-opt %s --mlir-print-elementsattrs-with-hex-if-larger=1 --verify-roundtrip \
// RUN:   --dump-pass-pipeline --sccp --mlir-print-op-on-diagnostic=false -o /dev/null --mlir-print-ir-before-all 2>&1 \
// RUN:   | FileCheck %s --check-prefix=STYLE
// STYLE: builtin.module(sccp)
// STYLE: dense<"0x0102">
// RUN: echo 'func.func @f(%%a: i1) {return} func.func @g(%%a: i1) {return}' > %t
// RUN: shale-opt %t --mlir-print-unique-ssa-ids | grep '@f(%%arg1: i1)'
// RUN: shale-opt %t --mlir-print-skip-regions | grep -x 'module {...}'
// RUN: shale-opt %s --emit-bytecode --elide-resource-data-from-bytecode | shale-opt | not grep 0x01

// RUN: not shale-opt --canonicalise 2>&1 | FileCheck %s --check-prefix=TYPO
// TYPO: did you mean 'canonicalize'?
// RUN: shale-opt --help | FileCheck %s --check-prefix=HELP
// HELP: --emit-bytecode
// RUN: shale-opt --list-passes | grep -- --cse
// RUN: shale-opt --show-dialects | grep 'affine,arith'

// Errors that nothing expects, and expectations that nothing meets, fail.
// RUN: echo 'oops' | not shale-opt --verify-diagnostics 2>&1 | FileCheck %s --check-prefix=UNEXPECTED
// UNEXPECTED: <stdin>:1:1: error: unexpected error: there is no op
// RUN: echo 'oops // expected-error {{other words}}' > %t
// RUN: not shale-opt --verify-diagnostics %t && shale-opt --verify-diagnostics=lines %t

func.func @first() {
  %unused = arith.constant {note = "a\"b&"} dense<[1, 2]> : tensor<2xi8>
  return
}

// -----

func.func @second() -> tensor<2xi8> {
  %named = arith.constant dense_resource<w> : tensor<2xi8>
  return %named : tensor<2xi8>
}
{-# dialect_resources: {builtin: {w: "0x010000000102"}} #-}

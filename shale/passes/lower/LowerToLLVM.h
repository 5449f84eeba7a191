// The stages from tensors to the llvm dialect, which --lower-to-llvm and native compilation share.
#pragma once

#include "shale/rewrite/Pass.h"

namespace shale {

/// Stores row-major each memref whose layout has no strides. No view can be taken of one, so its order is never seen.
void dropLayoutsWithoutStrides(Op module);

/// Turns all tensors into memrefs, and frees them when they are dead. Tensor arguments and results get no layout.
/// With `explains`, says on standard error why each copy is made.
void lowerTensors(Op module, bool explains = false);

/// Lowers a module without tensors. `usesRuntime` also puts parallel loops on the thread pool.
/// Fails at the first op that cannot run on a CPU.
void lowerBuffers(Op module, bool usesRuntime, bool strictFp = false);

/// Makes each outermost parallel loop a task for the thread pool. With `strictFp`, not one that reduces floats.
void outlineParallelLoops(Op module, bool strictFp);

// Patterns that rewrite an op into simpler arith and math ops.

/// All complex arithmetic.
void addComplexExpansions(PatternSet &patterns);
/// Divisions that round, floats to integer powers, and the ops that scale by a power of two.
void addScalarExpansions(PatternSet &patterns);
/// Whether its elements are floats of a format that CPUs lack.
bool isEmulated(Type type);
/// Arithmetic in those formats, and rounding in a given direction.
void addFloatEmulation(PatternSet &patterns);
/// Masks, contractions, scans, and reductions, transfers and prints of more than a row, into simpler vector ops too.
void addVectorExpansions(PatternSet &patterns);

} // namespace shale

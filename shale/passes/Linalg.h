// What the passes into, within and out of linalg do to one op. Each is a pattern: the rewriter starts before the op,
// and false means that the op is not of its kind and is unchanged.
#pragma once

#include "shale/dialect/linalg/Structured.h"
#include "shale/rewrite/Greedy.h"

namespace shale::linalg {

/// An op with the Elementwise trait on ranked tensors and scalars becomes a linalg.generic.
bool convertElementwise(Op op, Rewriter &rewriter);

/// Any other structured op becomes a linalg.generic.
bool generalize(Op op, Rewriter &rewriter);

/// Softmax, pack, unpack and the Winograd ops become structured, tensor and memref ops.
bool decompose(Op op, Rewriter &rewriter);

enum class LoopKind : uint8_t { Sequential, Affine, Parallel };

/// A structured op on buffers becomes scf.for, affine.for, or scf.parallel with scf.for for its reductions.
bool convertToLoops(Op op, Rewriter &rewriter, LoopKind kind = LoopKind::Sequential);

} // namespace shale::linalg

// What torch-mlir writes for the operations that linalg cannot express. --lower-exported-ops gives them meaning.
#pragma once

#include "shale/ir/Builder.h"

namespace shale::tmtensor {

#define SHALE_TM_TENSOR_FIELDS                                                                                         \
  (Operands, inputs, RankedTensor), (Operands, inits, RankedTensor), (Results, outputs, RankedTensor)

/// softmax(query * transposed key * scale + mask) * value. The scale defaults to 1 / sqrt(depth). The mask is optional,
/// and false in it stands for -inf.
struct Attention : Op {
  SHALE_FIELDS(Attention, SHALE_TM_TENSOR_FIELDS, (Attribute<FloatAttr>, scale, optional))
};

/// Running totals along a dimension. The second init starts an exclusive scan, and receives the last total.
struct Scan : Op {
  SHALE_FIELDS(Scan, SHALE_TM_TENSOR_FIELDS, (Integer, dimension), (Bool, isInclusive, "inclusive"),
               (Body, body, oneBlock))
};

/// Combines each of the updates, in order, with the slice of the init that starts at its row of the indices.
struct Scatter : Op {
  SHALE_FIELDS(Scatter, SHALE_TM_TENSOR_FIELDS, (Integers, indexedDims, "dimension_map"),
               (Bool, isUnique, "unique_indices", defaultsTo(1)), (Body, body, oneBlock))
};

/// sort orders its inits together; the body gets two elements of each, and says whether they are in order.
/// topk inserts its input's values and positions into its inits; the body says whether one value beats another.
struct Ordering : Op {
  SHALE_FIELDS(Ordering, SHALE_TM_TENSOR_FIELDS, (Integer, dimension), (Body, body, oneBlock))
};

struct Yield : Op {
  SHALE_FIELDS(Yield, (Operands, values))
};

extern const Def<Attention> attention;
extern const Def<Scan> scan;
extern const Def<Scatter> scatter;
extern const Def<Ordering> sort, topK;
extern const Def<Yield> yield;

} // namespace shale::tmtensor

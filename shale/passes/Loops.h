// The loop nest over every index of a shape.
#pragma once

#include "shale/dialect/scf/Ops.h"

namespace shale {

/// Visits the indices below `sizes` in row-major order, and returns the final carried values.
inline ValueList forEachIndex(Builder &builder, ArrayRef<Mixed> sizes, Values inits,
                              function_ref<ValueList(Builder &, Values indices, Values carried)> body) {
  ValueList ends = builder.materialize(sizes);
  ValueList starts(ends.size(), builder.indexConstant(0)), steps(ends.size(), builder.indexConstant(1));
  return scf::buildLoopNest(builder, starts, ends, steps, inits, body);
}

inline void forEachIndex(Builder &builder, ArrayRef<Mixed> sizes, function_ref<void(Builder &, Values indices)> body) {
  forEachIndex(builder, sizes, {}, [&](Builder &inside, Values indices, Values) {
    body(inside, indices);
    return ValueList();
  });
}

} // namespace shale

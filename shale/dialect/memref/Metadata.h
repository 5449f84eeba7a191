// The offset, sizes and strides of a memref, as far as they are known; and what the passes on views share.
#pragma once

#include "shale/dialect/memref/Ops.h"
#include "shale/rewrite/Greedy.h"

namespace shale::memref {

struct Metadata {
  Mixed offset;
  MixedList sizes, strides;
  bool operator==(const Metadata &) const = default;

  /// In the order of the results of extract_strided_metadata.
  MixedList entries() const;
  /// With a literal wherever the memref type `type` has a static entry, or the value is a constant.
  Metadata refinedBy(Type type) const;
};

inline Metadata metadataOf(ExtractStridedMetadata op) {
  return {op.offset(), MixedList(op.sizes().begin(), op.sizes().end()),
          MixedList(op.strides().begin(), op.strides().end())};
}
inline Metadata metadataOf(ReinterpretCast op) { return {op.offsets().front(), op.sizes(), op.strides()}; }

inline bool isSliceOrReshape(Op op) { return op.is(subView, expandShape, collapseShape); }

/// MLIR's passes go bottom up, which is quadratic on a long chain of such views. If `root` has one, this goes top down.
void rewriteViews(Op root, const PatternSet &patterns);

} // namespace shale::memref

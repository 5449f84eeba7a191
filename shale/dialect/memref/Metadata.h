// The offset, sizes and strides of a memref, as far as they are known.
#pragma once

#include "shale/dialect/memref/Ops.h"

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

} // namespace shale::memref

// What the symbols of an allocation mean for its layout.
#pragma once

#include "shale/ir/Affine.h"

namespace shale::memref {

/// The offset and then each stride of a type with a strided layout, in terms of that layout's symbols.
/// Nothing for the identity layout, whose strides follow from the sizes.
AffineExprs offsetAndStrides(MemRefType type);

} // namespace shale::memref

// Constants as text and bytecode both store them. Each function fails on what is not valid.
#pragma once

#include "shale/ir/Context.h"

namespace shale {

/// The bytes of a constant as MLIR stores them, which is with eight i1 elements to a byte.
const Blob *packedBlob(DenseAttr attr);
/// The inverse. `blob` holds one element or all.
DenseAttr fromPackedBytes(Type type, const Blob *blob);

/// From one string or all of them.
Attr denseStringAttr(Type type, ArrayRef<Handle> strings);
Attr sparseAttr(Type type, DenseAttr indices, Attr values);
/// The resource has no data, or just enough for the type.
void checkResourceSize(ResourceAttr attr, Location location);
void checkArrayElement(Type element);

} // namespace shale

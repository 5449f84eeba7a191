// The parts of an op as the generic form and bytecode see them.
#pragma once

#include "shale/ir/Builder.h"

namespace shale {

inline constexpr StringRef segmentSizesName = "operandSegmentSizes";

/// Fails unless an op, type or attribute that is not defined may pass through. The name has its sigil, if any.
void checkUnregistered(Context &context, StringRef name);
/// The definition of an op, registered or allowed not to be.
const OpDef &genericOpDef(Context &context, StringRef name);

/// Shares all of an op's operands and attributes among its fields. Either attribute may be null, and may hold the
/// segment sizes in place of `sizes`.
void setGenericParts(OpState &op, Values operands, Attr properties, DictAttr attrs, ArrayRef<int32_t> sizes = {});

/// How many operands each operand field has.
SmallVector<int32_t> segmentSizes(Op op);

} // namespace shale

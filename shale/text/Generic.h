// The parts of an op as the generic form and bytecode see them.
#pragma once

#include "shale/ir/Builder.h"

namespace shale {

inline constexpr StringRef segmentSizesName = "operandSegmentSizes";

/// Shares all of an op's operands and attributes among its fields. Either attribute may be null.
void setGenericParts(OpState &op, Values operands, Attr properties, DictAttr attrs);

/// How many operands each operand field has.
SmallVector<int32_t> segmentSizes(Op op);

} // namespace shale

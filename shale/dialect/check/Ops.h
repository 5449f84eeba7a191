// Checks at run time. The op is Shale's own, and appears only on the way to native code.
#pragma once

#include "shale/ir/Builder.h"

namespace shale::check {

inline constexpr unsigned maxValues = 4;

/// Stops the program, with an error at this op's location, unless `condition` holds. Each {} in the message shows the
/// next value as a signed number, and {{ shows a brace.
struct Check : Op {
  SHALE_FIELDS(Check, (Operand, condition, I1), (Attribute<StringAttr>, message), (Operands, values, SignlessOrIndex))
};

extern const Def<Check> check;

/// Makes nothing if `condition` is the constant true.
void require(Builder &builder, Value condition, StringRef message, Values values = {});

/// The message with its values filled in.
std::string describe(StringRef message, ArrayRef<int64_t> values);
/// A message that shows exactly this text.
std::string literalMessage(StringRef text);

} // namespace shale::check

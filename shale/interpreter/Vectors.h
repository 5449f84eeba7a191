// What the meanings of vector ops share.
#pragma once

#include "shale/dialect/vector/Expand.h"
#include "shale/interpreter/Machine.h"

namespace shale::interpreter {

inline View allocateLike(Value value, uint8_t taint = Clean) {
  return View::allocate(bytesOf(value.type().element()), lengthsOf(value.type()), taint);
}

/// The mask of the vector.mask around `op`, if there is one.
inline std::optional<View> outerMask(Op op, Machine &machine) {
  vector::Mask outer = vector::maskOf(op);
  return outer ? std::optional(machine.view(outer.mask())) : std::nullopt;
}

} // namespace shale::interpreter

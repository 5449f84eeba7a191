// Values and places that are undefined.
#pragma once

#include "shale/ir/Builder.h"

namespace shale::ub {

/// `#ub.poison`: the constant value of a poison op, and what a fold returns to make one.
extern const NodeDef poisonAttrDef;
Attr poisonAttr(Context &context);
/// False for null.
inline bool isPoison(Attr attr) { return poisonAttrDef.defines(attr); }
inline bool isPoison(Value value) { return isPoison(value.constant()); }

struct Poison : Op {
  SHALE_FIELDS(Poison, (Attribute<>, value, AttrRule{"#ub.poison", isPoison}, defaultsToAttr(poisonAttr)),
               (Result, result))
};

struct Unreachable : Op {
  SHALE_FIELDS(Unreachable)
};

extern const Def<Poison> poison;
extern const Def<Unreachable> unreachable;

} // namespace shale::ub

// The definitions of the ub ops.
#include "shale/dialect/ub/Ops.h"

namespace shale::ub {

const NodeDef poisonAttrDef({.name = "#ub.poison"});

Attr poisonAttr(Context &context) { return poisonAttrDef.get<Attr>(context); }

const Def<Poison> poison({.name = "ub.poison",
                          .traits = Pure | ConstantLike | SharedConstant,
                          .syntax = "attr-dict (`<` $value^ `>`)? `:` type($result)",
                          .holds = [](Attr value, Type) { return isPoison(value); }});

const Def<Unreachable> unreachable({.name = "ub.unreachable", .traits = Terminator, .syntax = "attr-dict"});

} // namespace shale::ub

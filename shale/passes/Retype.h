// Changes types throughout a module.
#pragma once

#include "shale/ir/Op.h"

namespace shale {

/// Gives each value, global and function parameter or result inside `root` the type that `change` makes of its own.
/// `change` also sees the types inside function types and memrefs, innermost first.
void retype(Op root, function_ref<Type(Type)> change);

} // namespace shale

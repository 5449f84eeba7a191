// Checks IR against its definitions.
#pragma once

#include "shale/ir/OpDef.h"

namespace shale {

/// Throws the first error in `root`. Ops that are unchanged since they last passed are checked only for their place.
void verify(Op root);
/// The same, but looks only at the ops that changed and at their users. No symbol may have changed.
void verifyChanges(Op root);
/// Whether the op's own types and attributes fit its definition. If so, the verifier does not check them again.
bool hasValidFields(Op op);

/// Checks the attributes whose names start with `prefix`, wherever they are. Define one at namespace scope.
struct DialectAttrCheck {
  using Function = void (*)(Op, NamedAttr, bool isOnArgument);
  DialectAttrCheck(StringRef prefix, Function check);
};
void checkDialectAttrs(Op op, DictAttr attrs, bool areOnArgument);

/// For verify hooks: fails at `op` unless the two lists agree. Each name is a plural, such as "results".
void requireSameTypes(Op op, ArrayRef<Type> found, StringRef foundName, ArrayRef<Type> wanted, StringRef wantedName);

} // namespace shale

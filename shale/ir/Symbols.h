// Named ops, and references to them.
#pragma once

#include "shale/ir/OpDef.h"

namespace shale {

enum class Visibility : uint8_t { Public, Private, Nested };

/// Null if the op is not a symbol.
StringAttr symbolName(Op op);
Visibility visibility(Op symbol);
/// Of an op that is FunctionLike.
FunctionType functionType(Op function);

/// The symbol directly inside `table`; null if none. Constant time, and safe while other threads only look.
Op findSymbol(Op table, StringAttr name);
Op findSymbol(Op table, StringRef name);
/// Resolves a reference from the nearest symbol table that is or holds `user`.
Op resolveSymbol(Op user, SymbolRefAttr reference);
/// `stem`, with a number after it if `table` already has that name.
StringAttr freshSymbolName(Op table, StringRef stem);

/// Visits every symbol reference in the attributes of this one op.
void visitSymbolReferences(Op op, function_ref<void(SymbolRefAttr)> visit);

} // namespace shale

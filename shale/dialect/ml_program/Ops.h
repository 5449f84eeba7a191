// The global tensors of ml_program, in which exporters keep state such as a random seed.
#pragma once

#include "shale/ir/Builder.h"

namespace shale::mlprogram {

struct Global : Op {
  SHALE_FIELDS(Global, (Attribute<StringAttr>, name, "sym_name", SymbolName),
               (Attribute<StringAttr>, visibility, "sym_visibility", optional), (Attribute<TypeAttr>, typeAttr, "type"),
               (Flag, isMutable, "is_mutable"), (Attribute<>, value, optional))
};

struct Load : Op {
  SHALE_FIELDS(Load, (Attribute<SymbolRefAttr>, global, FlatSymbol), (Result, result))
};

struct Store : Op {
  SHALE_FIELDS(Store, (Attribute<SymbolRefAttr>, global, FlatSymbol), (Operand, value))
};

extern const Def<Global> global;
extern const Def<Load> load, loadConstant;
extern const Def<Store> store;

} // namespace shale::mlprogram

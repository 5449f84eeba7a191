// The builtin dialect's ops.
#pragma once

#include "shale/ir/Builder.h"

namespace shale::builtin {

struct Module : Op {
  SHALE_FIELDS(Module, (Attribute<StringAttr>, name, "sym_name", SymbolName, optional),
               (Attribute<StringAttr>, visibility, "sym_visibility", optional), (Body, body, oneBlock))
};

struct UnrealizedCast : Op {
  SHALE_FIELDS(UnrealizedCast, (Operands, inputs), (Results, outputs))
};

extern const Def<Module> module;
extern const Def<UnrealizedCast> unrealizedCast;

/// A module with an empty block, in no other op.
Module createModule(Context &context, Location location = {});

} // namespace shale::builtin

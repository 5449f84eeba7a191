// Functions and calls.
#pragma once

#include "shale/ir/Builder.h"
#include "shale/ir/Symbols.h"

namespace shale::func {

inline constexpr AttrRule FunctionTypeAttr{
    "a function type", [](Attr attr) { return attr.is<TypeAttr>() && attr.child(0).is<FunctionType>(); }};

struct Func : Op {
  SHALE_FIELDS(Func, (Attribute<StringAttr>, name, "sym_name", SymbolName),
               (Attribute<StringAttr>, visibility, "sym_visibility", optional),
               (Attribute<TypeAttr>, signature, "function_type", FunctionTypeAttr),
               (Attribute<ArrayAttr>, argumentAttrs, "arg_attrs", ListOfDicts, optional),
               (Attribute<ArrayAttr>, resultAttrs, "res_attrs", ListOfDicts, optional), (Flag, noInline, "no_inline"),
               (Body, body))

  FunctionType type() const { return functionType(*this); }
  void setType(FunctionType type) const { setAttribute(signatureField, TypeAttr::get(type)); }
  bool isDeclaration() const { return body().empty(); }
  bool isPublic() const { return shale::visibility(*this) == Visibility::Public; }
  /// Null if the argument has no attribute of this name.
  Attr argumentAttr(unsigned index, StringRef name) const;
};

struct Return : Op {
  SHALE_FIELDS(Return, (Operands, values))
};

struct Call : Op {
  SHALE_FIELDS(Call, (Attribute<SymbolRefAttr>, callee, FlatSymbol), (Operands, arguments), (Results, outputs),
               (Attribute<ArrayAttr>, argumentAttrs, "arg_attrs", ListOfDicts, optional),
               (Attribute<ArrayAttr>, resultAttrs, "res_attrs", ListOfDicts, optional), (Flag, noInline, "no_inline"))

  Func target() const;
};

struct CallIndirect : Op {
  SHALE_FIELDS(CallIndirect, (Operand, callee, AnyFunction), (Operands, arguments), (Results, outputs),
               (Attribute<ArrayAttr>, argumentAttrs, "arg_attrs", ListOfDicts, optional),
               (Attribute<ArrayAttr>, resultAttrs, "res_attrs", ListOfDicts, optional))
};

struct Constant : Op {
  SHALE_FIELDS(Constant, (Attribute<SymbolRefAttr>, value, FlatSymbol), (Result, result))
};

extern const Def<Func> func;
extern const Def<Return> return_;
extern const Def<Call> call;
extern const Def<CallIndirect> callIndirect;
extern const Def<Constant> constant;

/// A dictionary for each argument or result, as a function stores them: null if all are empty.
ArrayAttr attrLists(Context &context, ArrayRef<Attr> dictionaries);

/// A function without a body.
Func declare(Builder &builder, StringRef name, FunctionType type, Visibility visibility = Visibility::Private);
/// A function with an empty entry block.
Func define(Builder &builder, StringRef name, FunctionType type, Visibility visibility = Visibility::Private);
Call createCall(Builder &builder, Func callee, Values arguments);

} // namespace shale::func

// What an op's field may hold. The verifier checks these rules; parsers and builders infer from them.
#pragma once

#include "shale/ir/Context.h"

namespace shale {

struct TypeRule {
  /// Completes "must be ...".
  const char *description = nullptr;
  /// Null accepts every type.
  bool (*accepts)(Type) = nullptr;
  /// The one type that it can be, which syntax therefore need not spell.
  Type Context::*fixed = nullptr;
};

/// A field's type follows from that of another field, named as in the field list: its first value, or its attribute.
struct TypeLink {
  const char *from = nullptr;
  /// Null gives the same type, and then the link also infers backwards. A null result means that there is none.
  Type (*derive)(Type) = nullptr;
};

constexpr TypeLink sameAs(const char *field) { return {field}; }
constexpr TypeLink elementOf(const char *field) {
  return {field, [](Type type) { return type.element(); }};
}
constexpr TypeLink boolsLike(const char *field) {
  return {field, [](Type type) { return type.withElement(type.context().i1); }};
}

/// How `$field` is written in a syntax string.
enum class AttrSyntax : uint8_t {
  /// As anywhere else.
  Plain,
  /// A number without its type, which the rule fixes.
  Untyped,
  /// A string as `@name`.
  SymbolName,
  /// A dense array as `[1, 2]`.
  List,
};

struct AttrRule {
  const char *description = nullptr;
  bool (*accepts)(Attr) = nullptr;
  AttrSyntax syntax = AttrSyntax::Plain;
  /// The type of an integer or of a dense array's elements.
  Type Context::*fixed = nullptr;
  /// The attribute is of this dialect definition. `$field` leaves out its name: `<nsw>`, or bare cases.
  const NodeDef *def = nullptr;
  /// The attribute is an integer that stands for one of these. `$field` is its keyword.
  const EnumCases *cases = nullptr;
};

constexpr AttrRule attrOf(const NodeDef &def) { return {.def = &def}; }
constexpr AttrRule integerEnum(const EnumCases &cases, Type Context::*type = &Context::i64) {
  return {.fixed = type, .cases = &cases};
}

namespace rule {

/// A scalar that passes `test`, or a vector or tensor of such.
template <bool (*test)(Type)> bool elementwise(Type type) { return !type.isMemRef() && test(type.element()); }
inline bool isSignless(Type type) { return type.isSignless(); }
inline bool isSignlessOrIndex(Type type) { return type.isSignless() || type.isIndex(); }
inline bool isFloat(Type type) { return type.isFloat(); }
inline bool isBool(Type type) { return type.isBool(); }
template <typename... Views> bool isType(Type type) { return type.is<Views...>(); }
template <typename... Views> bool isAttr(Attr attr) { return attr.is<Views...>(); }
template <bool (*test)(Attr)> bool isArrayOf(Attr attr) {
  return attr.is<ArrayAttr>() && llvm::all_of(attr.children<Attr>(), test);
}
inline bool isI64(Attr attr) { return attr.is<IntegerAttr>() && attr.type().isSignless(64); }

inline constexpr TypeRule Index{"index", nullptr, &Context::index};
inline constexpr TypeRule I1{"i1", nullptr, &Context::i1};
inline constexpr TypeRule I32{"i32", nullptr, &Context::i32};
inline constexpr TypeRule I64{"i64", nullptr, &Context::i64};
inline constexpr TypeRule AnyInteger{"an integer", isType<IntegerType>};
inline constexpr TypeRule SignlessInteger{"a signless integer", isSignless};
inline constexpr TypeRule SignlessOrIndex{"a signless integer or index", isSignlessOrIndex};
inline constexpr TypeRule AnyFloat{"a float", isFloat};
inline constexpr TypeRule AnyComplex{"a complex number", isType<ComplexType>};
inline constexpr TypeRule AnyFunction{"a function", isType<FunctionType>};
inline constexpr TypeRule AnyVector{"a vector", isType<VectorType>};
inline constexpr TypeRule RankedTensor{"a ranked tensor", isType<TensorType>};
inline constexpr TypeRule AnyTensor{"a tensor", isType<TensorType, UnrankedTensorType>};
inline constexpr TypeRule RankedMemRef{"a ranked memref", isType<MemRefType>};
inline constexpr TypeRule AnyMemRef{"a memref", isType<MemRefType, UnrankedMemRefType>};
inline constexpr TypeRule AnyShaped{"a vector, tensor or memref", [](Type type) { return type.isShaped(); }};
inline constexpr TypeRule BoolLike{"i1, or a vector or tensor of it", elementwise<isBool>};
inline constexpr TypeRule FloatLike{"a float, or a vector or tensor of floats", elementwise<isFloat>};
inline constexpr TypeRule IntegerLike{"a signless integer, or a vector or tensor of those", elementwise<isSignless>};
inline constexpr TypeRule IntegerOrIndexLike{"a signless integer or index, or a vector or tensor of those",
                                             elementwise<isSignlessOrIndex>};

inline constexpr AttrRule I64Attr{"an i64", isAttr<IntegerAttr>, AttrSyntax::Untyped, &Context::i64};
inline constexpr AttrRule I32Attr{"an i32", isAttr<IntegerAttr>, AttrSyntax::Untyped, &Context::i32};
inline constexpr AttrRule IndexAttr{"an index", isAttr<IntegerAttr>, AttrSyntax::Untyped, &Context::index};
inline constexpr AttrRule BoolAttr{"true or false", isAttr<IntegerAttr>, AttrSyntax::Untyped, &Context::i1};
inline constexpr AttrRule I64Array{"an array<i64>", isAttr<DenseArrayAttr>, AttrSyntax::List, &Context::i64};
inline constexpr AttrRule I32Array{"an array<i32>", isAttr<DenseArrayAttr>, AttrSyntax::List, &Context::i32};
inline constexpr AttrRule BoolArray{"an array<i1>", isAttr<DenseArrayAttr>, AttrSyntax::List, &Context::i1};
inline constexpr AttrRule ListOfI64{"a list of i64", isArrayOf<isI64>};
inline constexpr AttrRule ListOfDicts{"a list of dictionaries", isArrayOf<isAttr<DictAttr>>};
inline constexpr AttrRule SymbolName{"a string", isAttr<StringAttr>, AttrSyntax::SymbolName};
inline constexpr AttrRule FlatSymbol{"a symbol such as @name", [](Attr attr) {
                                       return attr.is<SymbolRefAttr>() && attr.cast<SymbolRefAttr>().isFlat();
                                     }};

} // namespace rule
} // namespace shale

// The part of MLIR's llvm dialect that lowering produces.
#pragma once

#include "shale/dialect/arith/Ops.h"
#include "shale/dialect/cf/Ops.h"
#include "shale/ir/Symbols.h"

// Not `llvm`, which would hide LLVM's own namespace.
namespace shale::llvmir {

// Beside these, values are signless integers, the usual floats, and vectors of rank 1.
extern const NodeDef pointerDef, structDef, arrayDef;
Type pointerType(Context &context);
Type structType(Context &context, ArrayRef<Type> members);
Type arrayType(int64_t length, Type element);
inline bool isPointer(Type type) { return pointerDef.defines(type); }
inline bool isStruct(Type type) { return structDef.defines(type); }
inline bool isArray(Type type) { return arrayDef.defines(type); }
/// How many members a struct or array has; 0 for any other type.
int64_t memberCount(Type type);
/// Null if there is no such member.
Type memberType(Type aggregate, ArrayRef<int64_t> position);
/// Whether LLVM has this float format.
bool isNativeFloat(Type type);
bool isValueType(Type type);
/// The distance between neighbours in memory, on every supported target. Fails on overflow.
int64_t bytesOf(Type valueType);

extern const NodeDef fastMathAttr, overflowAttr, zeroAttr;
inline constexpr TypeRule AnyValue{"a type that LLVM has", isValueType};
inline constexpr TypeRule Pointer{"!llvm.ptr", isPointer};
inline constexpr TypeRule Ints{"an integer or a vector of rank 1 of them",
                               [](Type type) { return isValueType(type) && type.element().isInteger(); }};
inline constexpr TypeRule Floats{"a float or a vector of rank 1 of them",
                                 [](Type type) { return isValueType(type) && type.element().isFloat(); }};
inline constexpr TypeRule Row{"a vector of rank 1", [](Type type) { return isValueType(type) && type.isVector(); }};

#define SHALE_LLVM_FASTMATH_FIELD                                                                                      \
  (Enum<arith::FastMath>, fastmath, "fastmathFlags", attrOf(::shale::llvmir::fastMathAttr), absentMeans(0))

struct IntBinary : Op {
  SHALE_FIELDS(IntBinary, (Operand, lhs, Ints, sameAs("result")), (Operand, rhs, sameAs("result")),
               (Enum<arith::Overflow>, overflow, "overflowFlags", attrOf(overflowAttr), absentMeans(0)),
               (Result, result, sameAs("lhs")))
};

struct FloatBinary : Op {
  SHALE_FIELDS(FloatBinary, (Operand, lhs, Floats, sameAs("result")), (Operand, rhs, sameAs("result")),
               SHALE_LLVM_FASTMATH_FIELD, (Result, result, sameAs("lhs")))
};

struct FloatUnary : Op {
  SHALE_FIELDS(FloatUnary, (Operand, input, Floats, sameAs("result")), SHALE_LLVM_FASTMATH_FIELD,
               (Result, result, sameAs("input")))
};

struct ICmp : Op {
  SHALE_FIELDS(ICmp, (Enum<arith::IntPredicate>, predicate, integerEnum(arith::intPredicates)), (Operand, lhs, Ints),
               (Operand, rhs, sameAs("lhs")), (Result, result, boolsLike("lhs")))
};

struct FCmp : Op {
  SHALE_FIELDS(FCmp, (Enum<arith::FloatPredicate>, predicate, integerEnum(arith::floatPredicates)),
               (Operand, lhs, Floats), (Operand, rhs, sameAs("lhs")), SHALE_LLVM_FASTMATH_FIELD,
               (Result, result, boolsLike("lhs")))
};

struct Select : Op {
  SHALE_FIELDS(Select, (Operand, condition, BoolLike), (Operand, ifTrue, AnyValue, sameAs("result")),
               (Operand, ifFalse, sameAs("result")), (Result, result, sameAs("ifTrue")))
};

struct Cast : Op {
  SHALE_FIELDS(Cast, (Operand, input, AnyValue), (Result, result, AnyValue))
};

/// A number, dense elements for a vector or nested arrays of vectors, or a list of the members of a struct.
struct Constant : Op {
  SHALE_FIELDS(Constant, (Attribute<>, value), (Result, result, AnyValue))
};

/// poison and zero.
struct Nullary : Op {
  SHALE_FIELDS(Nullary, (Result, result, AnyValue))
};

struct ExtractValue : Op {
  SHALE_FIELDS(ExtractValue, (Operand, container, AnyValue), (Integers, position), (Result, result))
};

struct InsertValue : Op {
  SHALE_FIELDS(InsertValue, (Operand, container, AnyValue), (Operand, value), (Integers, position),
               (Result, result, sameAs("container")))
};

struct ExtractElement : Op {
  SHALE_FIELDS(ExtractElement, (Operand, vector, Row), (Operand, position, SignlessInteger),
               (Result, result, elementOf("vector")))
};

struct InsertElement : Op {
  SHALE_FIELDS(InsertElement, (Operand, vector, Row), (Operand, value, elementOf("vector")),
               (Operand, position, SignlessInteger), (Result, result, sameAs("vector")))
};

/// A lane of -1 is poison.
struct ShuffleVector : Op {
  SHALE_FIELDS(ShuffleVector, (Operand, first, Row), (Operand, second, sameAs("first")),
               (Attribute<DenseArrayAttr>, mask, I32Array), (Result, result))
};

struct Alloca : Op {
  SHALE_FIELDS(Alloca, (Operand, count, SignlessInteger), (Attribute<TypeAttr>, element, "elem_type"),
               (OptionalInteger, alignment), (Result, result, Pointer, allocates))
};

/// `base + index * bytesOf(element)`. A vector of indices gives a vector of pointers.
struct GetElementPtr : Op {
  SHALE_FIELDS(GetElementPtr, (Operand, base, Pointer), (Operand, index, Ints),
               (Attribute<TypeAttr>, element, "elem_type"), (Flag, isInBounds, "inbounds"), (Result, result))
};

struct Load : Op {
  SHALE_FIELDS(Load, (Operand, address, Pointer), (Result, result, AnyValue), (OptionalInteger, alignment),
               (Flag, isNontemporal, "nontemporal"))
};

struct Store : Op {
  SHALE_FIELDS(Store, (Operand, value, AnyValue), (Operand, address, Pointer), (OptionalInteger, alignment),
               (Flag, isNontemporal, "nontemporal"))
};

/// Gives the value that was in memory, and whether it was `expected` and so was replaced.
struct CmpXchg : Op {
  SHALE_FIELDS(CmpXchg, (Operand, address, Pointer), (Operand, expected, SignlessInteger),
               (Operand, value, sameAs("expected")), (Result, result))
};

/// Defined if it has a value: a string, dense elements, or #llvm.zero.
struct Global : Op {
  SHALE_FIELDS(Global, (Attribute<StringAttr>, name, "sym_name", SymbolName),
               (Attribute<StringAttr>, visibility, "sym_visibility", optional),
               (Attribute<TypeAttr>, type, "global_type"), (Attribute<>, value, optional),
               (Flag, isConstant, "constant"), (Flag, isPrivate, "private"), (OptionalInteger, alignment))
};

struct AddressOf : Op {
  SHALE_FIELDS(AddressOf, (Attribute<SymbolRefAttr>, name, "global_name", FlatSymbol), (Result, result, Pointer))
};

/// It has at most one result.
struct Func : Op {
  SHALE_FIELDS(Func, (Attribute<StringAttr>, name, "sym_name", SymbolName),
               (Attribute<StringAttr>, visibility, "sym_visibility", optional),
               (Attribute<TypeAttr>, signature, "function_type"), (Body, body))
};

/// Without a callee, the first operand is the function's address.
struct Call : Op {
  SHALE_FIELDS(Call, (Attribute<SymbolRefAttr>, callee, FlatSymbol, optional), (Operands, inputs, AnyValue),
               (Results, outputs, AnyValue))
};

struct CallIntrinsic : Op {
  SHALE_FIELDS(CallIntrinsic, (Attribute<StringAttr>, name, "intrin"), (Operands, inputs, AnyValue),
               (Results, outputs, AnyValue), SHALE_LLVM_FASTMATH_FIELD)
};

struct Return : Op {
  SHALE_FIELDS(Return, (Operands, values))
};

extern const Def<IntBinary> add, sub, mul, shl, sDiv, uDiv, sRem, uRem, and_, or_, xor_, lShr, aShr;
extern const Def<FloatBinary> fAdd, fSub, fMul, fDiv, fRem;
extern const Def<FloatUnary> fNeg;
extern const Def<ICmp> iCmp;
extern const Def<FCmp> fCmp;
extern const Def<Select> select;
extern const Def<Cast> trunc, zExt, sExt, fpTrunc, fpExt, fpToSI, fpToUI, siToFP, uiToFP, bitcast, ptrToInt, intToPtr;
extern const Def<Constant> constant;
extern const Def<Nullary> poison, zero;
extern const Def<ExtractValue> extractValue;
extern const Def<InsertValue> insertValue;
extern const Def<ExtractElement> extractElement;
extern const Def<InsertElement> insertElement;
extern const Def<ShuffleVector> shuffleVector;
extern const Def<Alloca> alloca_;
extern const Def<GetElementPtr> getElementPtr;
extern const Def<Load> load;
extern const Def<Store> store;
extern const Def<CmpXchg> cmpXchg;
extern const Def<Global> global;
extern const Def<AddressOf> addressOf;
extern const Def<Func> func;
extern const Def<Call> call;
extern const Def<CallIntrinsic> callIntrinsic;
extern const Def<Return> return_;
extern const Def<cf::Branch> br;
extern const Def<cf::CondBranch> condBr;
extern const Def<ub::Unreachable> unreachable;

} // namespace shale::llvmir

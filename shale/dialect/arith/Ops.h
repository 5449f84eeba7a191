// Integer and float arithmetic on scalars, vectors and tensors.
#pragma once

#include "shale/dialect/ub/Ops.h"

namespace shale::arith {

enum class IntPredicate : uint8_t { Eq, Ne, Slt, Sle, Sgt, Sge, Ult, Ule, Ugt, Uge };
enum class FloatPredicate : uint8_t {
  False,
  Oeq,
  Ogt,
  Oge,
  Olt,
  Ole,
  One,
  Ord,
  Ueq,
  Ugt,
  Uge,
  Ult,
  Ule,
  Une,
  Uno,
  True
};
enum class Rounding : uint8_t { NearestEven, Downward, Upward, TowardZero, NearestAway };
enum class Overflow : uint8_t { None = 0, Nsw = 1, Nuw = 2, Both = 3 };
enum class FastMath : uint8_t {
  None = 0,
  Reassoc = 1,
  NoNaNs = 2,
  NoInfs = 4,
  NoSignedZeros = 8,
  Reciprocal = 16,
  Contract = 32,
  Approximate = 64,
  Fast = 127,
};
/// How an atomic update or a parallel reduction combines values.
enum class AtomicKind : uint8_t {
  AddF,
  AddI,
  AndI,
  Assign,
  MaximumF,
  MaxNumF,
  MaxS,
  MaxU,
  MinimumF,
  MinNumF,
  MinS,
  MinU,
  MulF,
  MulI,
  OrI,
  XOrI,
};

constexpr Overflow operator&(Overflow a, Overflow b) { return Overflow(uint8_t(a) & uint8_t(b)); }
constexpr Overflow operator|(Overflow a, Overflow b) { return Overflow(uint8_t(a) | uint8_t(b)); }
constexpr FastMath operator&(FastMath a, FastMath b) { return FastMath(uint8_t(a) & uint8_t(b)); }
constexpr FastMath operator|(FastMath a, FastMath b) { return FastMath(uint8_t(a) | uint8_t(b)); }
constexpr bool hasAll(Overflow flags, Overflow wanted) { return (flags & wanted) == wanted; }
constexpr bool hasAll(FastMath flags, FastMath wanted) { return (flags & wanted) == wanted; }

// For fields: `integerEnum(arith::atomicKinds)`, `attrOf(arith::fastMathAttr)`.
extern const EnumCases intPredicates, floatPredicates, roundings, atomicKinds;
extern const NodeDef fastMathAttr, overflowAttr;

#define SHALE_FASTMATH_FIELD                                                                                           \
  (Enum<::shale::arith::FastMath>, fastmath, attrOf(::shale::arith::fastMathAttr), defaultsTo(0))
#define SHALE_OPTIONAL_FASTMATH_FIELD                                                                                  \
  (Enum<::shale::arith::FastMath>, fastmath, attrOf(::shale::arith::fastMathAttr), optional)

struct Constant : Op {
  SHALE_FIELDS(Constant, (Attribute<>, value), (Result, result, sameAs("value")))
};

struct IntBinary : Op {
  SHALE_FIELDS(IntBinary, (Operand, lhs, IntegerOrIndexLike, sameAs("result")), (Operand, rhs, sameAs("result")),
               (Result, result, sameAs("lhs")))
};

struct WrappingBinary : Op {
  SHALE_FIELDS(WrappingBinary, (Operand, lhs, IntegerOrIndexLike, sameAs("result")), (Operand, rhs, sameAs("result")),
               (Enum<Overflow>, overflow, "overflowFlags", attrOf(overflowAttr), defaultsTo(0)),
               (Result, result, sameAs("lhs")))
};

struct ExactBinary : Op {
  SHALE_FIELDS(ExactBinary, (Operand, lhs, IntegerOrIndexLike, sameAs("result")), (Operand, rhs, sameAs("result")),
               (Flag, isExact), (Result, result, sameAs("lhs")))
};

struct AddExtended : Op {
  SHALE_FIELDS(AddExtended, (Operand, lhs, IntegerOrIndexLike, sameAs("sum")), (Operand, rhs, sameAs("sum")),
               (Result, sum, sameAs("lhs")), (Result, overflow, boolsLike("lhs")))
};

struct MulExtended : Op {
  SHALE_FIELDS(MulExtended, (Operand, lhs, IntegerOrIndexLike), (Operand, rhs, sameAs("lhs")),
               (Result, low, sameAs("lhs")), (Result, high, sameAs("lhs")))
};

struct FloatUnary : Op {
  SHALE_FIELDS(FloatUnary, (Operand, input, FloatLike, sameAs("result")), SHALE_FASTMATH_FIELD,
               (Result, result, sameAs("input")))
};

struct FloatBinary : Op {
  SHALE_FIELDS(FloatBinary, (Operand, lhs, FloatLike, sameAs("result")), (Operand, rhs, sameAs("result")),
               SHALE_FASTMATH_FIELD, (Result, result, sameAs("lhs")))
};

struct Cast : Op {
  SHALE_FIELDS(Cast, (Operand, input), (Result, result))
};

struct TruncI : Op {
  SHALE_FIELDS(TruncI, (Operand, input), (Result, result),
               (Enum<Overflow>, overflow, "overflowFlags", attrOf(overflowAttr), defaultsTo(0)))
};

struct ExtF : Op {
  SHALE_FIELDS(ExtF, (Operand, input), (Result, result), SHALE_OPTIONAL_FASTMATH_FIELD)
};

struct TruncF : Op {
  SHALE_FIELDS(TruncF, (Operand, input), (Result, result),
               (Enum<Rounding>, rounding, "roundingmode", integerEnum(roundings, &Context::i32), optional),
               SHALE_OPTIONAL_FASTMATH_FIELD)
};

struct ScalingExtF : Op {
  SHALE_FIELDS(ScalingExtF, (Operand, input), (Operand, scale, FloatLike), (Result, result),
               SHALE_OPTIONAL_FASTMATH_FIELD)
};

struct ScalingTruncF : Op {
  SHALE_FIELDS(ScalingTruncF, (Operand, input), (Operand, scale, FloatLike), (Result, result),
               (Enum<Rounding>, rounding, "roundingmode", integerEnum(roundings, &Context::i32), optional),
               SHALE_OPTIONAL_FASTMATH_FIELD)
};

struct CmpI : Op {
  SHALE_FIELDS(CmpI, (Enum<IntPredicate>, predicate, integerEnum(intPredicates)), (Operand, lhs, IntegerOrIndexLike),
               (Operand, rhs, sameAs("lhs")), (Result, result, boolsLike("lhs")))
};

struct CmpF : Op {
  SHALE_FIELDS(CmpF, (Enum<FloatPredicate>, predicate, integerEnum(floatPredicates)), (Operand, lhs, FloatLike),
               (Operand, rhs, sameAs("lhs")), SHALE_FASTMATH_FIELD, (Result, result, boolsLike("lhs")))
};

struct Select : Op {
  SHALE_FIELDS(Select, (Operand, condition, BoolLike), (Operand, ifTrue, sameAs("result")),
               (Operand, ifFalse, sameAs("result")), (Result, result, sameAs("ifTrue")))
};

extern const Def<Constant> constant;
extern const Def<WrappingBinary> addI, subI, mulI, shLI;
extern const Def<ExactBinary> divSI, divUI, shRSI, shRUI;
extern const Def<IntBinary> ceilDivSI, ceilDivUI, floorDivSI, remSI, remUI, andI, orI, xOrI, maxSI, maxUI, minSI, minUI;
extern const Def<AddExtended> addUIExtended;
extern const Def<MulExtended> mulSIExtended, mulUIExtended;
extern const Def<FloatUnary> negF;
extern const Def<FloatBinary> addF, subF, mulF, divF, remF, maximumF, minimumF, maxNumF, minNumF;
extern const Def<Cast> extSI, extUI, siToFP, uiToFP, fpToSI, fpToUI, indexCast, indexCastUI, bitcast;
extern const Def<TruncI> truncI;
extern const Def<ExtF> extF;
extern const Def<TruncF> truncF;
extern const Def<ScalingExtF> scalingExtF;
extern const Def<ScalingTruncF> scalingTruncF;
extern const Def<CmpI> cmpI;
extern const Def<CmpF> cmpF;
extern const Def<Select> select;

/// Any scalar op chosen at run time, with default attributes. A null `result` is inferred.
Value apply(Builder &builder, const OpDef &def, Values operands, Type result = {});
/// The same, not made if it folds.
Value applyOrFold(Builder &builder, const OpDef &def, Values operands, Type result = {});

// Constants of a scalar type, or splats of a vector or tensor type with a static shape.
/// `value` converted to the element type, which may be an integer, index, float or complex.
Attr numberAttr(Type type, int64_t value);
Value number(Builder &builder, Type type, int64_t value);
Value integer(Builder &builder, Type type, const APInt &value);
Value real(Builder &builder, Type type, double value);
inline Value zero(Builder &builder, Type type) { return number(builder, type, 0); }
inline Value boolean(Builder &builder, bool value) { return number(builder, builder.context().i1, value); }

/// The value of an integer constant or splat.
std::optional<APInt> matchInteger(Value value);

/// Values that identities are about. For floats, Zero is +0.
enum class Special : uint8_t {
  None,
  Zero,
  One,
  AllOnes,
  SignedMin,
  SignedMax,
  NegativeZero,
  Infinity,
  NegativeInfinity,
  NaN,
};
/// Whether `value` is a constant or splat of that value.
bool is(Value value, Special special);

/// Converts between integer, index and float elements, keeping the shape. `element` may be a shaped type.
/// Returns `value` if it has that element type, and null if there is no such conversion.
Value convert(Builder &builder, Value value, Type element, bool isUnsigned = false);

/// The predicate that gives the opposite answer, and the one that gives the same for swapped operands.
IntPredicate inverted(IntPredicate predicate);
IntPredicate swapped(IntPredicate predicate);
bool compare(IntPredicate predicate, const APInt &lhs, const APInt &rhs);

/// The flags of any op; none if it has no such field.
FastMath fastMathOf(Op op);
Overflow overflowOf(Op op);

/// The op that combines two values; null for Assign.
const OpDef *combiner(AtomicKind kind);
std::optional<AtomicKind> atomicKindOf(const OpDef &combiner);
/// Whether the kind applies to elements of this type.
bool combines(AtomicKind kind, Type element);
/// The value that leaves others unchanged, as a constant of `type`; null for Assign. For AddF it is +0, as in MLIR.
Attr identity(AtomicKind kind, Type type);
Value combine(Builder &builder, AtomicKind kind, Value lhs, Value rhs);

} // namespace shale::arith

// Arithmetic on scalars of the index type.
#pragma once

#include "shale/dialect/arith/Ops.h"

// Not `index`, which the C library declares and which is a common name for a variable.
namespace shale::indexes {

extern const NodeDef predicateAttr;

struct Constant : Op {
  SHALE_FIELDS(Constant, (Integer, value, IndexAttr), (Result, result, Index))
};

struct BoolConstant : Op {
  SHALE_FIELDS(BoolConstant, (Bool, value), (Result, result, I1))
};

struct Binary : Op {
  SHALE_FIELDS(Binary, (Operand, lhs, Index), (Operand, rhs, Index), (Result, result, Index))
};

struct Cmp : Op {
  SHALE_FIELDS(Cmp, (Enum<arith::IntPredicate>, predicate, "pred", attrOf(predicateAttr)), (Operand, lhs, Index),
               (Operand, rhs, Index), (Result, result, I1))
};

struct SizeOf : Op {
  SHALE_FIELDS(SizeOf, (Result, result, Index))
};

extern const Def<Constant> constant;
extern const Def<BoolConstant> boolConstant;
extern const Def<Binary> add, sub, mul, divS, divU, ceilDivS, ceilDivU, floorDivS, remS, remU, maxS, maxU, minS, minU,
    shl, shrS, shrU, and_, or_, xor_;
extern const Def<arith::Cast> castS, castU;
extern const Def<Cmp> cmp;
extern const Def<SizeOf> sizeOf;

/// The arith op that means the same on the same operands; null for the constants and sizeof.
const OpDef *arithEquivalent(const OpDef &def);

} // namespace shale::indexes

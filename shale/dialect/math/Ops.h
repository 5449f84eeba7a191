// Mathematical functions on scalars, vectors and tensors.
#pragma once

#include "shale/dialect/arith/Ops.h"

namespace shale::math {

using arith::FloatBinary;
using arith::FloatUnary;
using arith::IntBinary;

struct IntUnary : Op {
  SHALE_FIELDS(IntUnary, (Operand, input, IntegerOrIndexLike, sameAs("result")), (Result, result, sameAs("input")))
};

/// `a * b + c`, or `a` clamped to between `b` and `c`.
struct FloatTernary : Op {
  SHALE_FIELDS(FloatTernary, (Operand, a, FloatLike, sameAs("result")), (Operand, b, sameAs("result")),
               (Operand, c, sameAs("result")), SHALE_FASTMATH_FIELD, (Result, result, sameAs("a")))
};

struct FloatTest : Op {
  SHALE_FIELDS(FloatTest, (Operand, input, FloatLike), SHALE_FASTMATH_FIELD, (Result, result, boolsLike("input")))
};

struct FPowI : Op {
  SHALE_FIELDS(FPowI, (Operand, lhs, FloatLike), (Operand, rhs, IntegerOrIndexLike), SHALE_FASTMATH_FIELD,
               (Result, result, sameAs("lhs")))
};

struct SinCos : Op {
  SHALE_FIELDS(SinCos, (Operand, input, FloatLike), SHALE_FASTMATH_FIELD, (Result, sin, sameAs("input")),
               (Result, cos, sameAs("input")))
};

extern const Def<IntUnary> absI, ctlz, cttz, ctPop;
extern const Def<IntBinary> iPowI;
extern const Def<FloatUnary> absF, ceil, floor, round, roundEven, trunc, sqrt, rsqrt, cbrt, exp, exp2, expM1, log, log2,
    log10, log1p, sin, cos, tan, asin, acos, atan, sinh, cosh, tanh, asinh, acosh, atanh, erf, erfc;
extern const Def<FloatBinary> atan2, copySign, powF;
extern const Def<FloatTernary> fma, clampF;
extern const Def<FloatTest> isFinite, isInf, isNaN, isNormal;
extern const Def<FPowI> fPowI;
extern const Def<SinCos> sinCos;

} // namespace shale::math

// Complex numbers with float parts.
#pragma once

#include "shale/dialect/arith/Ops.h"

namespace shale::complex {

inline constexpr TypeRule FloatComplex{"a complex number with float parts",
                                       [](Type type) { return type.isComplex() && type.child<Type>(0).isFloat(); }};
constexpr TypeLink partOf(const char *field) {
  return {field, [](Type type) { return type.isComplex() ? type.child<Type>(0) : Type(); }};
}

// These two take a complex number in place of floats.
using Unary = arith::FloatUnary;
using Binary = arith::FloatBinary;

/// Its value is a list of the two parts.
struct Constant : Op {
  SHALE_FIELDS(Constant, (Attribute<ArrayAttr>, value), (Result, result, AnyComplex))
};

struct Create : Op {
  SHALE_FIELDS(Create, (Operand, real, partOf("result")), (Operand, imaginary, partOf("result")),
               (Result, result, FloatComplex))
};

struct ToReal : Op {
  SHALE_FIELDS(ToReal, (Operand, input, FloatComplex), SHALE_FASTMATH_FIELD, (Result, result, partOf("input")))
};

struct Compare : Op {
  SHALE_FIELDS(Compare, (Operand, lhs, FloatComplex), (Operand, rhs, sameAs("lhs")), (Result, result, I1))
};

struct PowI : Op {
  SHALE_FIELDS(PowI, (Operand, lhs, FloatComplex, sameAs("result")), (Operand, rhs, SignlessInteger),
               SHALE_OPTIONAL_FASTMATH_FIELD, (Result, result, sameAs("lhs")))
};

extern const Def<Constant> constant;
extern const Def<Create> create;
extern const Def<arith::Cast> bitcast;
extern const Def<ToReal> re, im, abs, angle;
extern const Def<Unary> neg, conj, sign, sqrt, rsqrt, exp, expm1, log, log1p, sin, cos, tan, tanh;
extern const Def<Binary> add, sub, mul, div, pow, atan2;
extern const Def<Compare> eq, neq;
extern const Def<PowI> powI;

/// `#complex.number<:f32 1.0, 2.0>`, whose children are its type and its two parts.
extern const NodeDef numberAttr;

} // namespace shale::complex

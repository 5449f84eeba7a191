// Writes arith and math ops as C++ expressions, on scalars and on vectors and tensors with static shapes.
#pragma once

#include "shale/dialect/arith/Ops.h"

namespace shale::formula {

/// A value, and where to make the ops that use it. Integers are signed. A type that is given may be just an element.
struct Term {
  Builder *builder;
  Value value;

  Type type() const { return value.type(); }
  bool isFloat() const { return type().element().isFloat(); }
  Term with(Value other) const { return {builder, other}; }
  /// A constant of this type.
  template <typename Number> Term number(Number known) const {
    return with(isFloat() ? arith::real(*builder, type(), known) : arith::number(*builder, type(), int64_t(known)));
  }
  Term number(Term other) const { return other; }

  /// `x(math::exp)`, `y(math::atan2, x)`.
  template <typename... Others> Term operator()(const OpDef &def, Others... others) const {
    return with(arith::apply(*builder, def, {value, number(others).value...}));
  }
  Term to(Type element) const { return with(arith::convert(*builder, value, element)); }
  /// Takes an integer as unsigned, also on its way to a float.
  Term zeroExtended(Type element) const { return with(arith::convert(*builder, value, element, true)); }
  Term viewedAs(Type element) const {
    Type wanted = type().withElement(element.element());
    return wanted == type() ? *this : with(builder->create(arith::bitcast, {value, wanted}));
  }
  Term compare(arith::IntPredicate ofIntegers, arith::FloatPredicate ofFloats, Term other) const {
    return with(isFloat() ? builder->create(arith::cmpF, {ofFloats, value, other.value}).result()
                          : builder->create(arith::cmpI, {ofIntegers, value, other.value}).result());
  }
  Term isNaN() const { return compare({}, arith::FloatPredicate::Uno, *this); }
  Term operator-() const { return (*this)(arith::negF); }

#define SHALE_OPERATOR(symbol, ofIntegers, ofFloats)                                                                   \
  Term operator symbol(auto other) const {                                                                             \
    return isFloat() ? (*this)(arith::ofFloats, other) : (*this)(arith::ofIntegers, other);                            \
  }
#define SHALE_COMPARISON(symbol, ofIntegers, ofFloats)                                                                 \
  Term operator symbol(auto other) const {                                                                             \
    return compare(arith::IntPredicate::ofIntegers, arith::FloatPredicate::ofFloats, number(other));                   \
  }
  SHALE_OPERATOR(+, addI, addF)
  SHALE_OPERATOR(-, subI, subF)
  SHALE_OPERATOR(*, mulI, mulF)
  SHALE_OPERATOR(/, divSI, divF)
  SHALE_OPERATOR(&, andI, andI)
  SHALE_OPERATOR(|, orI, orI)
  SHALE_OPERATOR(<<, shLI, shLI)
  SHALE_OPERATOR(>>, shRUI, shRUI)
  SHALE_COMPARISON(==, Eq, Oeq)
  SHALE_COMPARISON(!=, Ne, Une)
  SHALE_COMPARISON(<, Slt, Olt)
  SHALE_COMPARISON(>, Sgt, Ogt)
  SHALE_COMPARISON(>=, Sge, Oge)
#undef SHALE_OPERATOR
#undef SHALE_COMPARISON
};

inline Term choose(Term condition, Term yes, Term no) {
  return yes.with(yes.builder->create(arith::select, {condition.value, yes.value, no.value}));
}

} // namespace shale::formula

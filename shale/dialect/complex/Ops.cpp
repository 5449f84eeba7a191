// The definitions of the complex ops.
#include "shale/dialect/complex/Ops.h"

#include "shale/dialect/arith/Family.h"
#include "shale/rewrite/Greedy.h"
#include "shale/text/Parser.h"
#include "shale/text/Printer.h"

#include <complex>

namespace shale::complex {
namespace {

using arith::FastMath, arith::fastMathOf, arith::never, arith::Row, arith::scalarOp;

// Meanings.

template <typename L> constexpr Evaluator of(L lambda) {
  return Evaluator::over<std::complex<float>, std::complex<double>, std::complex<long double>>(lambda);
}

template <unsigned which>
constexpr Evaluator part =
    Evaluator::of([](Int z, Lane &lane) { return z.extractBits(lane.resultWidth(), which * lane.resultWidth()); });

constexpr Evaluator product = of([](auto a, auto b) {
  return decltype(a)(a.real() * b.real() - a.imag() * b.imag(), a.imag() * b.real() + a.real() * b.imag());
});

constexpr Evaluator expMinusOne = of([](auto z) {
  auto halfSine = std::sin(z.imag() / 2);
  return decltype(z)(std::expm1(z.real()) * std::cos(z.imag()) - 2 * halfSine * halfSine,
                     std::exp(z.real()) * std::sin(z.imag()));
});

constexpr Evaluator logOfOnePlus = of([](auto z) {
  auto result = std::log(z + decltype(z)(1));
  if (std::abs(z) < 0.5)
    result.real(std::log1p(z.real() * (2 + z.real()) + z.imag() * z.imag()) / 2);
  return result;
});

constexpr Evaluator reciprocalRoot = of([](auto z) {
  auto result = decltype(z)(1) / std::sqrt(z);
  result.imag(std::copysign(result.imag(), -z.imag())); // Also for a zero.
  return result;
});

constexpr Evaluator arcTangent = of([](auto y, auto x) {
  decltype(x) i(0, 1);
  return -i * std::log((x + i * y) / std::sqrt(x * x + y * y));
});

template <typename Z> Z power(Z base, Z exponent) {
  if (exponent == Z())
    return Z(1);
  if (base == Z())
    return exponent.real() > 0 ? Z() : Z(NAN, NAN);
  return std::pow(base, exponent);
}

// Identities. Those that hold only for real numbers need the flags that say so.

bool allows(Op op, FastMath flags) { return hasAll(fastMathOf(op), flags); }

std::optional<APFloat> constantPart(Value value, unsigned which) {
  auto parts = value.constant().as<ArrayAttr>();
  return parts ? std::optional(parts[which].cast<FloatAttr>().value()) : std::nullopt;
}

/// Whether the right operand is the zero that leaves the sign of a zero alone.
bool isNeutralZero(Binary op) {
  return llvm::all_of(std::array{0U, 1U}, [&](unsigned which) {
    std::optional<APFloat> value = constantPart(op.rhs(), which);
    return value && value->isZero() && (value->isNegative() == op.is(add) || allows(op, FastMath::NoSignedZeros));
  });
}

Folded foldSum(Binary op) {
  if (isNeutralZero(op))
    return op.lhs();
  auto undone = [&](Value a, Value b) {
    Binary inner = a.producer(op.is(add) ? sub : add);
    return inner && inner.rhs() == b && allows(op, FastMath::Reassoc) && allows(inner, FastMath::Reassoc) ? inner.lhs()
                                                                                                          : Value();
  };
  return op.is(add) ? arith::eitherOrder(op, undone) : undone(op.lhs(), op.rhs());
}

/// Each part is also multiplied by zero, which an infinity or a signed zero would show.
Folded foldScalingByOne(Binary op) {
  std::optional<APFloat> real = constantPart(op.rhs(), 0);
  bool isOne = real && real->isExactlyValue(1.0) && constantPart(op.rhs(), 1)->isZero();
  return isOne && allows(op, FastMath::NoNaNs | FastMath::NoSignedZeros) ? op.lhs() : Value();
}

Folded foldExpOfLog(Unary op) {
  Unary inner = op.input().producer(log);
  return inner && allows(op, FastMath::Reassoc) && allows(inner, FastMath::Reassoc) ? inner.input() : Value();
}

Folded foldPart(ToReal op) {
  if (auto parts = op.input().constant().as<ArrayAttr>())
    return parts[op.is(im)];
  Create whole = op.input().producer(create);
  return whole ? whole.operand(op.is(im)) : Value();
}

Folded foldCreate(Create op) {
  ToReal real = op.real().producer(re), imaginary = op.imaginary().producer(im);
  return real && imaginary && real.input() == imaginary.input() ? real.input() : Value();
}

bool negatePart(ToReal op, Rewriter &rewriter) {
  Unary negation = op.input().producer(neg);
  Create whole = negation ? negation.input().producer(create) : Create();
  return whole && rewriter.replace(op, arith::negF, {whole.operand(op.is(im))});
}

bool mergeBitcasts(arith::Cast op, Rewriter &rewriter) {
  Op inner = op.input().producer();
  if (!inner.is(bitcast, arith::bitcast))
    return false;
  Type type = op.result().type();
  Value source = inner.operand(0);
  if (source.type() == type)
    return rewriter.replace(op, source);
  if (type.isComplex() && source.type().isComplex())
    return false;
  return rewriter.replace(op, type.isComplex() || source.type().isComplex() ? bitcast : arith::bitcast, {source, type});
}

const ExtraPattern mergeArithBitcast(arith::bitcast, mergeBitcasts);

void verifyBitcast(arith::Cast op) {
  Type from = op.input().type(), to = op.result().type();
  if (from == to)
    return;
  auto isPlain = [](Type type) { return type.isIntOrFloat(); };
  op.require((from.isComplex() && isPlain(to)) || (isPlain(from) && to.isComplex()),
             "casts between a complex number and an integer or float, but is given ", from, " and ", to);
  op.require(from.width() == to.width(), "must keep the width, but casts ", from.width(), " bits to ", to.width());
}

bool isPairOf(Attr value, Type type) {
  auto parts = value.as<ArrayAttr>();
  return parts && parts.size() == 2 && type.isComplex() && llvm::all_of(parts, [&](Attr part) {
           return part.is<FloatAttr, IntegerAttr>() && part.type() == type.cast<ComplexType>().part();
         });
}

Handle parseNumber(Parser &parser) {
  parser.expect("<", ":");
  auto part = parser.type<FloatType>("a float type");
  Attr real = parser.attribute<FloatAttr>("a float", part);
  parser.expect(",");
  Attr imaginary = parser.attribute<FloatAttr>("a float", part);
  parser.expect(">");
  if (parser.accept(":"))
    parser.type(); // The parts say what it is.
  return numberAttr.get(parser.context, {ComplexType::get(part), real, imaginary});
}

void printNumber(Handle number, Printer &printer) {
  printer << "<:" << number.child<ComplexType>(0).part() << ' ';
  printer.withoutType(number.child<Attr>(1)) << ", ";
  printer.withoutType(number.child<Attr>(2)) << "> : " << number.child(0);
}

// Families. MLIR evaluates none of these ops when it folds.

OpSpec unary(Row row) {
  row.foldsConstants = never;
  return arith::floatUnary(std::move(row), FloatComplex);
}

OpSpec binary(Row row) {
  row.foldsConstants = never;
  return arith::floatBinary(std::move(row), FloatComplex);
}

OpSpec other(Row row, StringRef syntax, Hook<void(Op)> verify = {}) {
  row.foldsConstants = never;
  return scalarOp(std::move(row), {.traits = Pure, .syntax = syntax, .verify = verify});
}

OpSpec comparison(StringRef name, Evaluator evaluate) {
  return other({.name = name, .evaluate = evaluate}, "$lhs `,` $rhs attr-dict `:` type($lhs)");
}

} // namespace

const NodeDef numberAttr({.name = "#complex.number", .parse = parseNumber, .print = printNumber});

const Def<Constant> constant({.name = "complex.constant",
                              .traits = Pure | ConstantLike | SharedConstant,
                              .syntax = "$value attr-dict `:` type($result)",
                              .resultName = "cst",
                              .verify =
                                  [](Constant op) {
                                    op.require(isPairOf(op.value(), op.result().type()), "needs the two parts of a ",
                                               op.result().type(), ", but holds ", Attr(op.value()));
                                  },
                              .holds = isPairOf});

const Def<Create>
    create(other({.name = "complex.create",
                  .evaluate = Evaluator::of([](Int real, Int imaginary) { return imaginary.concat(real); }),
                  .identities = foldCreate},
                 "$real `,` $imaginary attr-dict `:` type($result)"));
const Def<arith::Cast> bitcast(other({.name = "complex.bitcast",
                                      .traits = CastLike,
                                      .evaluate = Evaluator::of([](Int bits) { return bits; }),
                                      .simplify = {mergeBitcasts}},
                                     "$input attr-dict `:` type($input) `to` type($result)", verifyBitcast));

const Def<ToReal>
    re(unary({.name = "complex.re", .evaluate = part<0>, .identities = foldPart, .simplify = {negatePart}}));
const Def<ToReal>
    im(unary({.name = "complex.im", .evaluate = part<1>, .identities = foldPart, .simplify = {negatePart}}));
const Def<ToReal> abs(unary({.name = "complex.abs", .evaluate = of([](auto z) { return std::abs(z); })}));
const Def<ToReal> angle(unary({.name = "complex.angle", .evaluate = of([](auto z) { return std::arg(z); })}));

const Def<Unary> neg(unary({.name = "complex.neg", .traits = Involution, .evaluate = of([](auto z) { return -z; })}));
const Def<Unary>
    conj(unary({.name = "complex.conj", .traits = Involution, .evaluate = of([](auto z) { return std::conj(z); })}));
const Def<Unary> sign(unary({.name = "complex.sign",
                             .evaluate = of([](auto z) { return z == decltype(z)() ? z : z / std::abs(z); })}));
const Def<Unary> sqrt(unary({.name = "complex.sqrt", .evaluate = of([](auto z) { return std::sqrt(z); })}));
const Def<Unary> rsqrt(unary({.name = "complex.rsqrt", .evaluate = reciprocalRoot}));
const Def<Unary>
    exp(unary({.name = "complex.exp", .evaluate = of([](auto z) { return std::exp(z); }), .identities = foldExpOfLog}));
const Def<Unary> expm1(unary({.name = "complex.expm1", .evaluate = expMinusOne}));
const Def<Unary> log(unary({.name = "complex.log", .evaluate = of([](auto z) { return std::log(z); })}));
const Def<Unary> log1p(unary({.name = "complex.log1p", .evaluate = logOfOnePlus}));
const Def<Unary> sin(unary({.name = "complex.sin", .evaluate = of([](auto z) { return std::sin(z); })}));
const Def<Unary> cos(unary({.name = "complex.cos", .evaluate = of([](auto z) { return std::cos(z); })}));
const Def<Unary> tan(unary({.name = "complex.tan", .evaluate = of([](auto z) { return std::tan(z); })}));
const Def<Unary> tanh(unary({.name = "complex.tanh", .evaluate = of([](auto z) { return std::tanh(z); })}));

const Def<Binary>
    add(binary({.name = "complex.add", .evaluate = of([](auto a, auto b) { return a + b; }), .identities = foldSum}));
const Def<Binary>
    sub(binary({.name = "complex.sub", .evaluate = of([](auto a, auto b) { return a - b; }), .identities = foldSum}));
const Def<Binary> mul(binary({.name = "complex.mul", .evaluate = product, .identities = foldScalingByOne}));
const Def<Binary> div(binary(
    {.name = "complex.div", .evaluate = of([](auto a, auto b) { return a / b; }), .identities = foldScalingByOne}));
const Def<Binary> pow(binary({.name = "complex.pow", .evaluate = of([](auto a, auto b) { return power(a, b); })}));
const Def<Binary> atan2(binary({.name = "complex.atan2", .evaluate = arcTangent}));

const Def<Compare> eq(comparison("complex.eq", of([](auto a, auto b) { return a == b; })));
const Def<Compare> neq(comparison("complex.neq", of([](auto a, auto b) { return a != b; })));
const Def<PowI> powI(other({.name = "complex.powi", .evaluate = of([](auto z, Int n) {
                                                      return power(z, decltype(z)(n.signedRoundToDouble()));
                                                    })},
                           "$lhs `,` $rhs (`fastmath` `` $fastmath^)? attr-dict `:` type($result) `,` type($rhs)"));

} // namespace shale::complex

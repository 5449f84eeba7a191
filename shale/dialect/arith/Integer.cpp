// Integer arithmetic: each op's meaning, identities and patterns.
#include "shale/dialect/arith/Family.h"

namespace shale::arith {
namespace {

using enum Special;
using CheckedOperation = Int (Int::*)(const Int &, bool &) const;

bool overflows(CheckedOperation operation, const Int &a, const Int &b) {
  bool overflow = false;
  (void)(a.*operation)(b, overflow);
  return overflow;
}

/// The signed and unsigned forms of an operation that may wrap.
struct Wrapping {
  CheckedOperation withSign, withoutSign;

  void checkPromises(const Int &a, const Int &b, Lane &lane) const {
    lane.poisonIf((lane.modifiers().noSignedWrap && overflows(withSign, a, b)) ||
                  (lane.modifiers().noUnsignedWrap && overflows(withoutSign, a, b)));
  }
  /// The promises that hold of these operands.
  Overflow kept(const Int &a, const Int &b) const {
    return (overflows(withSign, a, b) ? Overflow::None : Overflow::Nsw) |
           (overflows(withoutSign, a, b) ? Overflow::None : Overflow::Nuw);
  }
};

constexpr Wrapping addition{&Int::sadd_ov, &Int::uadd_ov}, subtraction{&Int::ssub_ov, &Int::usub_ov},
    multiplication{&Int::smul_ov, &Int::umul_ov}, shifting{&Int::sshl_ov, &Int::ushl_ov};

template <bool isSigned> void checkDivision(const Int &a, const Int &b, Lane &lane) {
  lane.undefinedIf(lane.taintOf(1) != Clean, "divides by a value that is not defined");
  lane.undefinedIf(b.isZero(), "divides by zero");
  lane.undefinedIf(isSigned && b.isAllOnes() && a.isMinSignedValue(), "overflows: it divides the least integer by -1");
  lane.poisonIf(lane.modifiers().exact && !(isSigned ? a.srem(b) : a.urem(b)).isZero());
}

template <bool isSigned, Int::Rounding rounding>
constexpr Evaluator quotient = Evaluator::of([](Int a, Int b, Lane &lane) {
  checkDivision<isSigned>(a, b, lane);
  return isSigned ? llvm::APIntOps::RoundingSDiv(a, b, rounding) : llvm::APIntOps::RoundingUDiv(a, b, rounding);
});

template <bool isSigned>
constexpr Evaluator remainder = Evaluator::of([](Int a, Int b, Lane &lane) {
  checkDivision<isSigned>(a, b, lane);
  return isSigned ? a.srem(b) : a.urem(b);
});

template <bool isSigned>
constexpr Evaluator shiftRight = Evaluator::of([](Int a, Int b, Lane &lane) {
  lane.poisonIf(b.uge(a.getBitWidth()) || (lane.modifiers().exact && b.ugt(a.countr_zero())));
  return isSigned ? a.ashr(b) : a.lshr(b);
});

/// A constant divisor that can divide the least integer can divide anything.
bool hasSafeDivisor(Op op) {
  Type type = op.result().type();
  Attr divisor = op.operand(1).constant();
  if (!divisor || type.element().width() == 0 || !whenNarrow(op))
    return false;
  Attr least = IntegerAttr::get(type.element(), Int::getSignedMinValue(type.element().width()));
  return !evaluateConstants(*op.def().evaluator, {least, divisor}, {type, type}, type).empty();
}

/// MLIR leaves a ceiling division of or by the least integer unfolded.
bool whenNegatable(Op op) {
  return whenNarrow(op) && !is(op.operand(0), SignedMin) && (!is(op.operand(1), SignedMin) || is(op.operand(0), Zero));
}

Attr zeroLike(Op op) { return zeroOf(op.result().type()); }

// Identities.

Folded foldAdd(Op op) {
  return eitherOrder(op, [](Value a, Value b) { // (x - b) + b
    WrappingBinary difference = a.producer(subI);
    return difference && difference.rhs() == b ? difference.lhs() : Value();
  });
}

Folded foldSubtract(WrappingBinary op) {
  if (op.lhs() == op.rhs())
    return zeroLike(op);
  return otherOperand(op.lhs().producer(addI), op.rhs());
}

/// (x * b) / b, where the product does not wrap.
template <Overflow promise> Folded foldDivide(ExactBinary op) {
  WrappingBinary product = op.lhs().producer(mulI);
  return product && hasAll(product.overflow(), promise) ? otherOperand(product, op.rhs()) : Value();
}

Folded foldRemainder(IntBinary op) { return is(op.rhs(), One) ? zeroLike(op) : Attr(); }

Folded foldAnd(Op op) {
  return eitherOrder(op, [&](Value a, Value b) -> Folded {
    if (complemented(a) == b)
      return zeroLike(op);
    return otherOperand(a.producer(andI), b) ? a : Value();
  });
}

Folded foldOr(IntBinary op) {
  if (is(op.rhs(), AllOnes))
    return op.rhs().constant();
  return eitherOrder(op, [](Value a, Value b) { return complemented(b) == a ? operandOf(b, 1) : Value(); });
}

Folded foldXor(IntBinary op) {
  if (op.lhs() == op.rhs())
    return zeroLike(op);
  return eitherOrder(op, [](Value a, Value b) { return otherOperand(a.producer(xOrI), b); });
}

// Patterns.

/// `x + constant`, `x - constant` or `constant - x`, on scalars.
struct Offset {
  Value x;
  Int constant;
  bool negatesX, negatesConstant;

  static std::optional<Offset> of(Op op, unsigned constantSide) {
    if (!op.is(addI, subI) || (op.is(addI) && constantSide == 0))
      return std::nullopt;
    auto constant = op.operand(constantSide).constant().as<IntegerAttr>();
    if (!constant)
      return std::nullopt;
    return Offset{op.operand(1 - constantSide), constant.value(), constantSide == 0, op.is(subI) && constantSide == 1};
  }
};

bool mergeOffsets(WrappingBinary op, const Offset &outer, const Offset &inner, Rewriter &rewriter) {
  bool negatesX = outer.negatesX != inner.negatesX, negatesInner = outer.negatesX != inner.negatesConstant;
  bool sums = negatesInner == outer.negatesConstant;
  const Int &first = negatesInner ? outer.constant : inner.constant;
  const Int &second = negatesInner ? inner.constant : outer.constant;
  // A promise carries over only if the merged constant is the true sum or difference.
  Overflow flags = op.overflow() & overflowOf(outer.x.producer()) & (sums ? addition : subtraction).kept(first, second);
  Value constant = integer(rewriter, op.result().type(), sums ? first + second : first - second);
  if (negatesX)
    return rewriter.replace(op, subI, {constant, inner.x, flags});
  return rewriter.replace(op, sums && negatesInner ? subI : addI, {inner.x, constant, flags});
}

bool mergeConstantOffsets(WrappingBinary op, Rewriter &rewriter) {
  for (unsigned outerSide : {1, 0})
    if (std::optional<Offset> outer = Offset::of(op, outerSide))
      for (unsigned innerSide : {1, 0})
        if (std::optional<Offset> inner = Offset::of(outer->x.producer(), innerSide))
          return mergeOffsets(op, *outer, *inner, rewriter);
  return false;
}

/// x + y * -1
bool subtractNegated(WrappingBinary op, Rewriter &rewriter) {
  for (unsigned side : {1, 0})
    if (WrappingBinary product = op.operand(side).producer(mulI); product && is(product.rhs(), AllOnes))
      return rewriter.replace(op, subI, {op.operand(1 - side), product.lhs()});
  return false;
}

/// (a - b) - a
bool cancelMinuend(WrappingBinary op, Rewriter &rewriter) {
  WrappingBinary inner = op.lhs().producer(subI);
  Type type = op.result().type();
  return inner && inner.lhs() == op.rhs() && type.hasStaticShape() &&
         rewriter.replace(op, subI, {zero(rewriter, type), inner.rhs(), op.overflow() & inner.overflow()});
}

bool mergeConstantFactors(WrappingBinary op, Rewriter &rewriter) {
  WrappingBinary inner = op.lhs().producer(mulI);
  auto a = op.rhs().constant().as<IntegerAttr>(), b = inner ? inner.rhs().constant().as<IntegerAttr>() : IntegerAttr();
  if (!a || !b || !whenNarrow(op))
    return false;
  Overflow flags = op.overflow() & inner.overflow() & multiplication.kept(a.value(), b.value());
  return rewriter.replace(op, mulI, {inner.lhs(), integer(rewriter, a.type(), a.value() * b.value()), flags});
}

/// A bitwise op on two like extensions is done before extending.
bool narrowBitwise(IntBinary op, Rewriter &rewriter) {
  Op lhs = op.lhs().producer(), rhs = op.rhs().producer();
  if (!lhs.is(extUI, extSI) || !rhs.is(lhs.def()) || lhs.operand(0).type() != rhs.operand(0).type())
    return false;
  Value narrow = apply(rewriter, op.def(), {lhs.operand(0), rhs.operand(0)});
  return rewriter.replace(op, apply(rewriter, lhs.def(), narrow, op.result().type()));
}

bool invertComparison(IntBinary op, Rewriter &rewriter) {
  CmpI comparison = op.lhs().producer(cmpI);
  return comparison && op.rhs().type().isBool() && is(op.rhs(), One) &&
         rewriter.replace(op, cmpI, {inverted(comparison.predicate()), comparison.lhs(), comparison.rhs()});
}

// Ops with two results.

bool foldExtended(Op op, SmallVectorImpl<Folded> &results) {
  Value lhs = op.operand(0), rhs = op.operand(1);
  bool adds = op.is(addUIExtended);
  Attr noCarry = zeroOf(op.result(1).type());
  if (is(rhs, Zero) && !adds)
    results.assign(2, rhs.constant());
  else if (noCarry && (adds ? is(rhs, Zero) : op.is(mulUIExtended) && is(rhs, One)))
    results.assign({lhs, noCarry});
  else if (ub::isPoison(lhs) || ub::isPoison(rhs))
    results.assign(2, ub::poisonAttr(op.context()));
  else if (whenNarrow(op))
    llvm::append_range(results, evaluateOperands(op));
  return !results.empty();
}

bool dropUnusedHighPart(Op op, Rewriter &rewriter) {
  if (op.result(1).isUsed())
    return false;
  rewriter.replaceUses(op.result(0), apply(rewriter, op.is(addUIExtended) ? addI : mulI, op.operands()));
  return rewriter.erase(op);
}

/// The high half of x * 1 is the sign of x. As an i1, 1 means -1.
bool extendSign(MulExtended op, Rewriter &rewriter) {
  Type type = op.lhs().type();
  if (!is(op.rhs(), One) || type.element().isBool() || type.element().isIndex())
    return false;
  Value isNegative = rewriter.create(cmpI, {IntPredicate::Slt, op.lhs(), zero(rewriter, type)});
  return rewriter.replace(op, {op.lhs(), rewriter.create(extSI, {isNegative, type})});
}

/// `%c4_vscale`, for a constant times vector.vscale.
void nameProduct(Op op, NameValue name) {
  for (unsigned side : {0, 1})
    if (Op scale = op.operand(side).producer(); scale && scale.numOperands() == 0 && scale.opName() == "vector.vscale")
      if (auto factor = op.operand(1 - side).constant().as<IntegerAttr>())
        return name(op, concat("c", factor.signedValue(), "_vscale"));
}

// Families.

OpSpec wrapping(Row row, Hook<void(Op, NameValue)> nameValues = {}) {
  return scalarOp(std::move(row), {.traits = Mappable,
                                   .syntax = "$lhs `,` $rhs (`overflow` `` $overflow^)? attr-dict `:` type($result)",
                                   .nameValues = nameValues});
}

OpSpec division(Row row) {
  row.foldsConstants = row.foldsConstants ? row.foldsConstants : whenNarrow;
  OpSpec spec = intBinary(std::move(row));
  spec.speculatable = hasSafeDivisor;
  return spec;
}

OpSpec mayBeExact(OpSpec spec) {
  spec.syntax = "$lhs `,` $rhs (`exact` $isExact^)? attr-dict `:` type($result)";
  return spec;
}

OpSpec extended(Row row, StringRef syntax = "$lhs `,` $rhs attr-dict `:` type($lhs)") {
  auto afterFields = [](Op op, NameValue name) {
    name(op.result(0), op.def().fields[2].name);
    name(op.result(1), op.def().fields[3].name);
  };
  row.simplify.insert(row.simplify.begin(), dropUnusedHighPart);
  return scalarOp(
      std::move(row),
      {.traits = Mappable | Commutative, .syntax = syntax, .nameValues = afterFields, .foldAll = foldExtended});
}

} // namespace

const Def<WrappingBinary> addI(wrapping({.name = "arith.addi",
                                         .traits = Commutative,
                                         .evaluate = Evaluator::of([](Int a, Int b, Lane &lane) {
                                           addition.checkPromises(a, b, lane);
                                           return a + b;
                                         }),
                                         .rightUnit = Zero,
                                         .identities = foldAdd,
                                         .simplify = {mergeConstantOffsets, subtractNegated}}));
const Def<WrappingBinary> subI(wrapping({.name = "arith.subi",
                                         .evaluate = Evaluator::of([](Int a, Int b, Lane &lane) {
                                           subtraction.checkPromises(a, b, lane);
                                           return a - b;
                                         }),
                                         .rightUnit = Zero,
                                         .identities = foldSubtract,
                                         .simplify = {mergeConstantOffsets, cancelMinuend}}));
const Def<WrappingBinary> mulI(wrapping({.name = "arith.muli",
                                         .traits = Commutative,
                                         .evaluate = Evaluator::of([](Int a, Int b, Lane &lane) {
                                           multiplication.checkPromises(a, b, lane);
                                           return a * b;
                                         }),
                                         .rightUnit = One,
                                         .rightAbsorbing = Zero,
                                         .foldsConstants = whenNarrow,
                                         .simplify = {mergeConstantFactors}},
                                        nameProduct));

const Def<WrappingBinary> shLI(wrapping({.name = "arith.shli",
                                         .evaluate = Evaluator::of([](Int a, Int b, Lane &lane) {
                                           lane.poisonIf(b.uge(a.getBitWidth()));
                                           shifting.checkPromises(a, b, lane);
                                           return a.shl(b);
                                         }),
                                         .rightUnit = Zero,
                                         .foldsPoison = false}));
const Def<ExactBinary> shRSI(mayBeExact(
    intBinary({.name = "arith.shrsi", .evaluate = shiftRight<true>, .rightUnit = Zero, .foldsPoison = false})));
const Def<ExactBinary> shRUI(mayBeExact(
    intBinary({.name = "arith.shrui", .evaluate = shiftRight<false>, .rightUnit = Zero, .foldsPoison = false})));

const Def<ExactBinary> divSI(mayBeExact(division({.name = "arith.divsi",
                                                  .evaluate = quotient<true, Int::Rounding::TOWARD_ZERO>,
                                                  .rightUnit = One,
                                                  .identities = foldDivide<Overflow::Nsw>})));
const Def<ExactBinary> divUI(mayBeExact(division({.name = "arith.divui",
                                                  .evaluate = quotient<false, Int::Rounding::TOWARD_ZERO>,
                                                  .rightUnit = One,
                                                  .identities = foldDivide<Overflow::Nuw>})));
const Def<IntBinary> ceilDivSI(division({.name = "arith.ceildivsi",
                                         .evaluate = quotient<true, Int::Rounding::UP>,
                                         .rightUnit = One,
                                         .foldsConstants = whenNegatable}));
const Def<IntBinary>
    ceilDivUI(division({.name = "arith.ceildivui", .evaluate = quotient<false, Int::Rounding::UP>, .rightUnit = One}));
const Def<IntBinary> floorDivSI(
    division({.name = "arith.floordivsi", .evaluate = quotient<true, Int::Rounding::DOWN>, .rightUnit = One}));
const Def<IntBinary> remSI(division({.name = "arith.remsi", .evaluate = remainder<true>, .identities = foldRemainder}));
const Def<IntBinary>
    remUI(division({.name = "arith.remui", .evaluate = remainder<false>, .identities = foldRemainder}));

const Def<IntBinary> andI(intBinary({.name = "arith.andi",
                                     .traits = Commutative | Idempotent,
                                     .evaluate = Evaluator::of([](Int a, Int b) { return a & b; }),
                                     .rightUnit = AllOnes,
                                     .rightAbsorbing = Zero,
                                     .identities = foldAnd,
                                     .simplify = {narrowBitwise}}));
const Def<IntBinary> orI(intBinary({.name = "arith.ori",
                                    .traits = Commutative | Idempotent,
                                    .evaluate = Evaluator::of([](Int a, Int b) { return a | b; }),
                                    .rightUnit = Zero,
                                    .identities = foldOr,
                                    .simplify = {narrowBitwise}}));
const Def<IntBinary> xOrI(intBinary({.name = "arith.xori",
                                     .traits = Commutative,
                                     .evaluate = Evaluator::of([](Int a, Int b) { return a ^ b; }),
                                     .rightUnit = Zero,
                                     .identities = foldXor,
                                     .simplify = {invertComparison, narrowBitwise}}));

const Def<IntBinary> maxSI(intBinary({.name = "arith.maxsi",
                                      .traits = Commutative,
                                      .evaluate = Evaluator::of([](Int a, Int b) { return a.sgt(b) ? a : b; }),
                                      .rightUnit = SignedMin,
                                      .rightAbsorbing = SignedMax,
                                      .identities = foldRepeated}));
const Def<IntBinary> maxUI(intBinary({.name = "arith.maxui",
                                      .traits = Commutative,
                                      .evaluate = Evaluator::of([](Int a, Int b) { return a.ugt(b) ? a : b; }),
                                      .rightUnit = Zero,
                                      .rightAbsorbing = AllOnes,
                                      .identities = foldRepeated}));
const Def<IntBinary> minSI(intBinary({.name = "arith.minsi",
                                      .traits = Commutative,
                                      .evaluate = Evaluator::of([](Int a, Int b) { return a.slt(b) ? a : b; }),
                                      .rightUnit = SignedMax,
                                      .rightAbsorbing = SignedMin,
                                      .identities = foldRepeated}));
const Def<IntBinary> minUI(intBinary({.name = "arith.minui",
                                      .traits = Commutative,
                                      .evaluate = Evaluator::of([](Int a, Int b) { return a.ult(b) ? a : b; }),
                                      .rightUnit = AllOnes,
                                      .rightAbsorbing = Zero,
                                      .identities = foldRepeated}));

const Def<AddExtended>
    addUIExtended(extended({.name = "arith.addui_extended",
                            .evaluate = Evaluator::of([](Int a, Int b) { return std::pair(a + b, (a + b).ult(a)); })},
                           "$lhs `,` $rhs attr-dict `:` type($sum) `,` type($overflow)"));
const Def<MulExtended> mulSIExtended(extended({.name = "arith.mulsi_extended",
                                               .evaluate = Evaluator::of([](Int a, Int b) {
                                                 return std::pair(a * b, llvm::APIntOps::mulhs(a, b));
                                               }),
                                               .simplify = {extendSign}}));
const Def<MulExtended>
    mulUIExtended(extended({.name = "arith.mului_extended", .evaluate = Evaluator::of([](Int a, Int b) {
                                                              return std::pair(a * b, llvm::APIntOps::mulhu(a, b));
                                                            })}));

} // namespace shale::arith

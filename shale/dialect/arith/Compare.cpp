// Comparisons, and choosing between two values.
#include "shale/dialect/arith/Family.h"
#include "shale/text/Parser.h"
#include "shale/text/Printer.h"

namespace shale::arith {

using enum IntPredicate;

IntPredicate inverted(IntPredicate predicate) {
  return std::array{Ne, Eq, Sge, Sgt, Sle, Slt, Uge, Ugt, Ule, Ult}[size_t(predicate)];
}

IntPredicate swapped(IntPredicate predicate) {
  return std::array{Eq, Ne, Sgt, Sge, Slt, Sle, Ugt, Uge, Ult, Ule}[size_t(predicate)];
}

namespace {

/// How two values compare. A predicate is the set of these that it accepts.
enum Order : uint8_t { Less = 1, Equal = 2, Greater = 4, Unordered = 8 };

/// From each signed ordering predicate to its unsigned one.
constexpr size_t toUnsigned = size_t(Ult) - size_t(Slt);

uint8_t accepted(IntPredicate predicate) {
  constexpr uint8_t sets[] = {Equal, Less | Greater, Less, Less | Equal, Greater, Greater | Equal};
  return sets[size_t(predicate) - (predicate >= Ult ? toUnsigned : 0)];
}

uint8_t accepted(FloatPredicate predicate) {
  // The ordered predicates. The others follow in the same order, but for Uno and True.
  constexpr uint8_t sets[] = {0,    Equal,        Greater,        Greater | Equal,
                              Less, Less | Equal, Less | Greater, Less | Equal | Greater};
  constexpr auto ordered = size_t(FloatPredicate::Ord);
  if (predicate == FloatPredicate::Uno || predicate == FloatPredicate::True)
    return Unordered | sets[predicate == FloatPredicate::True ? ordered : 0];
  return size_t(predicate) <= ordered ? sets[size_t(predicate)] : Unordered | sets[size_t(predicate) - ordered];
}

/// `orders` is neither empty nor all three.
IntPredicate accepting(uint8_t orders, bool isSigned) {
  for (IntPredicate predicate : {Eq, Ne, Slt, Sle, Sgt, Sge})
    if (accepted(predicate) == orders)
      return isSigned || predicate <= Ne ? predicate : IntPredicate(size_t(predicate) + toUnsigned);
  llvm_unreachable("no such predicate");
}

Attr answer(Op op, bool value) { return numberAttr(op.result().type(), value); }

// arith.cmpi

Folded foldIntegerComparison(CmpI op) {
  if (op.lhs() == op.rhs())
    return answer(op, (accepted(op.predicate()) & Equal) != 0);
  if (op.lhs().type().element().isBool() && op.predicate() <= Ne &&
      is(op.rhs(), op.predicate() == Eq ? Special::One : Special::Zero))
    return op.lhs();
  Op extension = op.lhs().producer();
  if (op.predicate() == Ne && extension.is(extSI, extUI) && extension.operand(0).type().element().isBool() &&
      is(op.rhs(), Special::Zero))
    return extension.operand(0);
  return {};
}

bool moveConstantRight(CmpI op) {
  Value lhs = op.lhs(), rhs = op.rhs();
  if (!lhs.constant() || rhs.constant())
    return false;
  op.setAttribute(CmpI::predicateField, IntegerAttr::get(op.context().i64, int64_t(swapped(op.predicate()))));
  op.setOperands({rhs, lhs});
  return true;
}

bool compareBeforeExtending(CmpI op, Rewriter &rewriter) {
  Op lhs = op.lhs().producer(), rhs = op.rhs().producer();
  return op.predicate() <= Ne && lhs.is(extSI, extUI) && rhs.is(lhs.def()) &&
         lhs.operand(0).type() == rhs.operand(0).type() &&
         rewriter.replace(op, cmpI, {op.predicate(), lhs.operand(0), rhs.operand(0)});
}

// arith.cmpf

bool areScalars(Op op) { return !op.result().type().isShaped(); }

Folded foldComparisonWithNaN(CmpF op) {
  bool isUnordered = areScalars(op) && (is(op.lhs(), Special::NaN) || is(op.rhs(), Special::NaN));
  return isUnordered ? answer(op, (accepted(op.predicate()) & Unordered) != 0) : Attr();
}

/// Whether rounding an integer with this many bits of magnitude can change how it compares with `bound`.
bool roundingMatters(unsigned width, int magnitudeBits, const APFloat &bound) {
  int precision = int(APFloat::semanticsPrecision(bound.getSemantics()));
  if (int(width) <= precision)
    return false;
  if (bound.isInfinity() || !APFloat::semanticsHasInf(bound.getSemantics()))
    return ilogb(APFloat::getLargest(bound.getSemantics())) < magnitudeBits;
  return precision <= ilogb(bound) && ilogb(bound) <= magnitudeBits;
}

/// An integer that was converted only to be compared with a constant is compared as an integer.
bool compareAsIntegers(CmpF op, Rewriter &rewriter) {
  Op conversion = op.lhs().producer();
  auto constant = op.rhs().constant().as<FloatAttr>();
  if (!constant || !conversion.is(siToFP, uiToFP) || op.predicate() == FloatPredicate::False ||
      op.predicate() == FloatPredicate::True)
    return false;
  Value source = conversion.operand(0);
  APFloat bound = constant.value();
  bool isSigned = conversion.is(siToFP), isExact = false;
  unsigned width = source.type().width();
  if (bound.isNaN() || width == 0 || !APFloat::semanticsHasZero(bound.getSemantics()) ||
      roundingMatters(width, int(width - isSigned), bound))
    return false;

  uint8_t orders = accepted(op.predicate()) & ~Unordered;
  auto settle = [&](bool value) { return rewriter.replace(op, boolean(rewriter, value)); };
  llvm::APSInt truncated(width, !isSigned);
  bool fits = bound.convertToInteger(truncated, APFloat::rmTowardZero, &isExact) != APFloat::opInvalidOp;
  bool isBetweenIntegers = !isExact && !bound.isZero();
  // How every integer up to `truncated`, or from it if the bound is negative, compares with a bound that lies beyond.
  Order inward = bound.isNegative() ? Greater : Less, outward = bound.isNegative() ? Less : Greater;
  bool isExtreme = truncated == (bound.isNegative() ? llvm::APSInt::getMinValue(width, !isSigned)
                                                    : llvm::APSInt::getMaxValue(width, !isSigned));
  if (!fits || (isBetweenIntegers && isExtreme))
    return settle((orders & inward) != 0);
  if (isBetweenIntegers)
    orders = (orders & outward) | ((orders & inward) != 0 ? inward | Equal : 0);
  if (orders == 0 || orders == (Less | Equal | Greater))
    return settle(orders != 0);
  return rewriter.replace(op, cmpI, {accepting(orders, isSigned), source, integer(rewriter, source.type(), truncated)});
}

// arith.select

void parseSelect(Parser &parser, OpState &state) {
  OperandRefs operands = parser.operands();
  if (operands.size() != 3)
    fail(parser.location(), "expected a condition and two values, but found ", counted(operands.size(), "operand"));
  parser.attrDict(state);
  Type condition = parser.context.i1, type = parser.colonType();
  if (parser.accept(","))
    condition = std::exchange(type, parser.type());
  state.setOperands(parser.resolve(operands, {condition, type, type}));
  state.resultTypes.push_back(type);
}

void printSelect(Select op, Printer &printer) {
  (printer << ' ' << op.operands()).attrDict(op) << " : ";
  if (op.condition().type().isShaped())
    printer << op.condition().type() << ", ";
  printer << op.result().type();
}

void verifySelect(Select op) {
  Type condition = op.condition().type(), type = op.result().type();
  op.require(!condition.isShaped() || (!type.isMemRef() && condition == type.withElement(op.context().i1)),
             "needs a condition that is i1 or has the shape of ", type, ", but has ", condition);
}

Folded foldSelect(Select op) {
  Value condition = op.condition(), ifTrue = op.ifTrue(), ifFalse = op.ifFalse();
  if (ifTrue == ifFalse || is(condition, Special::One))
    return ifTrue;
  if (is(condition, Special::Zero) || ub::isPoison(ifTrue))
    return ifFalse;
  if (ub::isPoison(ifFalse))
    return ifTrue;
  if (ifTrue.type().isBool() && is(ifTrue, Special::One) && is(ifFalse, Special::Zero))
    return condition;
  if (CmpI test = condition.producer(cmpI); test && test.predicate() <= Ne && otherOperand(test, ifTrue) == ifFalse)
    return test.predicate() == Ne ? ifTrue : ifFalse;
  return {};
}

/// A choice inside a choice on the same condition has only one live side.
bool skipSettledChoice(Select op, Rewriter &rewriter) {
  if (Select inner = op.ifFalse().producer(select); inner && inner.condition() == op.condition())
    return rewriter.replace(op, select, {op.condition(), op.ifTrue(), inner.ifFalse()});
  Select inner = op.ifTrue().producer(select);
  return inner && inner.condition() == op.condition() &&
         rewriter.replace(op, select, {op.condition(), inner.ifTrue(), op.ifFalse()});
}

bool swapOnNegation(Select op, Rewriter &rewriter) {
  Value positive = complemented(op.condition());
  return positive && rewriter.replace(op, select, {positive, op.ifFalse(), op.ifTrue()});
}

/// A choice between 1 and 0 is the condition or its negation, extended.
bool extendCondition(Select op, Rewriter &rewriter) {
  Type type = op.result().type();
  bool negates = is(op.ifTrue(), Special::Zero);
  if (!type.isSignless() || !is(op.operand(negates ? 2 : 1), Special::One) ||
      !is(op.operand(negates ? 1 : 2), Special::Zero))
    return false;
  Value bit = negates ? rewriter.create(xOrI, {op.condition(), boolean(rewriter, true)}) : op.condition();
  return rewriter.replace(op, convert(rewriter, bit, type, /*isUnsigned=*/true));
}

constexpr Evaluator choice = [] {
  Evaluator evaluator = Evaluator::of([](bool condition, Int ifTrue, Int ifFalse, Lane &lane) {
    lane.taint(lane.taintOf(0) | lane.taintOf(condition ? 1 : 2));
    return condition ? ifTrue : ifFalse;
  });
  evaluator.choosesTaint = true;
  return evaluator;
}();

} // namespace

bool compare(IntPredicate predicate, const APInt &lhs, const APInt &rhs) {
  Order order = lhs == rhs ? Equal : (predicate >= Ult ? lhs.ult(rhs) : lhs.slt(rhs)) ? Less : Greater;
  return (accepted(predicate) & order) != 0;
}

const Def<CmpI> cmpI(scalarOp({.name = "arith.cmpi",
                               .evaluate = Evaluator::of([](Int a, Int b, Lane &lane) {
                                 return compare(IntPredicate(lane.modifiers().variant), a, b);
                               }),
                               .identities = foldIntegerComparison,
                               .foldsPoison = false,
                               .foldInPlace = moveConstantRight,
                               .simplify = {compareBeforeExtending}},
                              {.traits = Mappable, .syntax = "$predicate `,` $lhs `,` $rhs attr-dict `:` type($lhs)"}));

const Def<CmpF>
    cmpF(scalarOp({.name = "arith.cmpf",
                   .evaluate = Evaluator::exact([](auto a, auto b, Lane &lane) {
                     Order order = a < b ? Less : a > b ? Greater : a == b ? Equal : Unordered;
                     return (accepted(FloatPredicate(lane.modifiers().variant)) & order) != 0;
                   }),
                   .identities = foldComparisonWithNaN,
                   .foldsConstants = areScalars,
                   .foldsPoison = false,
                   .simplify = {compareAsIntegers}},
                  {.traits = Mappable,
                   .syntax = "$predicate `,` $lhs `,` $rhs (`fastmath` `` $fastmath^)? attr-dict `:` type($lhs)"}));

const Def<Select>
    select(scalarOp({.name = "arith.select",
                     .evaluate = choice,
                     .identities = foldSelect,
                     .foldsPoison = false,
                     .simplify = {skipSettledChoice, swapOnNegation, extendCondition}},
                    {.traits = Mappable, .parse = parseSelect, .print = printSelect, .verify = verifySelect}));

} // namespace shale::arith

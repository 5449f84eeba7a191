// What the scalar ops of all families share: folding, and reading their flags.
#include "shale/dialect/arith/Family.h"

#include "shale/support/Limits.h"

#include <forward_list>

namespace shale::arith {
namespace {

int64_t flagsOf(Op op, const NodeDef &flags) {
  for (const Field &field : op.def().fields)
    if (field.attr.def == &flags)
      if (Attr attr = op.attribute(op.def().idOf(field)))
        return enumValue(attr);
  return 0;
}

/// The parts of an op's attributes that choose its result, as opposed to promises.
Modifiers choicesOf(Op op) {
  using enum llvm::RoundingMode;
  constexpr llvm::RoundingMode modes[] = {NearestTiesToEven, TowardNegative, TowardPositive, TowardZero,
                                          NearestTiesToAway};
  Modifiers modifiers;
  for (const Field &field : op.def().fields) {
    Attr attr = field.kind == FieldKind::Attribute ? op.attribute(op.def().idOf(field)) : Attr();
    if (attr && field.attr.cases == &roundings)
      modifiers.rounding = modes[enumValue(attr)];
    else if (attr && field.name == "predicate")
      modifiers.variant = enumValue(attr);
  }
  return modifiers;
}

Modifiers modifiersOf(Op op) {
  Modifiers modifiers = choicesOf(op);
  modifiers.noSignedWrap = hasAll(overflowOf(op), Overflow::Nsw);
  modifiers.noUnsignedWrap = hasAll(overflowOf(op), Overflow::Nuw);
  modifiers.exact = op.as<ExactBinary>() && op.as<ExactBinary>().isExact();
  modifiers.noNaNs = hasAll(fastMathOf(op), FastMath::NoNaNs);
  modifiers.noInfinities = hasAll(fastMathOf(op), FastMath::NoInfs);
  return modifiers;
}

Folded foldRow(Op op) {
  const Row &row = *static_cast<const Row *>(op.def().family);
  if (op.numOperands() == 2 && op.operand(1).constant()) {
    if (is(op.operand(1), row.rightUnit))
      return op.operand(0);
    if (is(op.operand(1), row.rightAbsorbing))
      return op.operand(1);
  }
  if (Folded folded = row.identities ? row.identities(op) : Folded())
    return folded;
  bool areConstant = true;
  for (Value operand : op.operands()) {
    Attr constant = operand.constant();
    if (constant && row.foldsPoison && row.foldsConstants != never && ub::isPoison(constant))
      return constant;
    areConstant = areConstant && constant;
  }
  if (!areConstant || (row.foldsConstants && !row.foldsConstants(op)))
    return {};
  SmallVector<Attr, 2> results = evaluateOperands(op);
  return results.empty() ? Attr() : results[0];
}

} // namespace

FastMath fastMathOf(Op op) { return FastMath(flagsOf(op, fastMathAttr)); }
Overflow overflowOf(Op op) { return Overflow(flagsOf(op, overflowAttr)); }

SmallVector<Attr, 2> evaluateOperands(Op op) {
  SmallVector<Attr, Evaluator::maxOperands> constants;
  for (Value operand : op.operands())
    if (!constants.emplace_back(operand.constant()))
      return {};
  return evaluateConstants(*op.def().evaluator, constants, op.operands().types(), op.results().types(), choicesOf(op));
}

bool whenNarrow(Op op) { return op.operand(0).type().element().width() <= limits::costlyFoldWidth; }

OpSpec scalarOp(Row row, OpSpec family) {
  static std::forward_list<Row> rows;
  family.name = row.name;
  family.traits = family.traits | row.traits;
  family.foldInPlace = row.foldInPlace;
  family.simplify = std::move(row.simplify);
  if (!family.fold && !family.foldAll)
    family.fold = foldRow;
  Row &kept = rows.emplace_front(std::move(row));
  kept.evaluate.modifiers = modifiersOf;
  family.evaluator = &kept.evaluate;
  family.family = &kept;
  return family;
}

OpSpec intBinary(Row row) {
  return scalarOp(std::move(row), {.traits = Mappable, .syntax = "$lhs `,` $rhs attr-dict `:` type($result)"});
}

OpSpec floatUnary(Row row, TypeRule operand) {
  return scalarOp(std::move(row), {.traits = Mappable,
                                   .syntax = "$input (`fastmath` `` $fastmath^)? attr-dict `:` type($input)",
                                   .rules = {{"input", operand}}});
}

OpSpec floatBinary(Row row, TypeRule operand) {
  return scalarOp(std::move(row), {.traits = Mappable,
                                   .syntax = "$lhs `,` $rhs (`fastmath` `` $fastmath^)? attr-dict `:` type($result)",
                                   .rules = {{"lhs", operand}}});
}

void verifySameContainer(Op op) {
  Type from = op.operand(0).type(), to = op.result().type();
  if (!from.isShaped() && !to.isShaped())
    return;
  op.require(from.isRanked() || !from.isTensor(), "needs a tensor with a rank, but has ", from);
  bool matches = from.isMemRef() ? to.isMemRef() && shapesMayEqual(from, to) : from.withElement(to.element()) == to;
  op.require(matches, "may change only the element type, but casts ", from, " to ", to);
}

Value otherOperand(Op op, Value value) {
  return !op ? Value() : op.operand(1) == value ? op.operand(0) : op.operand(0) == value ? op.operand(1) : Value();
}

Folded eitherOrder(Op op, function_ref<Folded(Value, Value)> rule) {
  Folded folded = rule(op.operand(0), op.operand(1));
  return folded ? folded : rule(op.operand(1), op.operand(0));
}

Value complemented(Value value) {
  IntBinary flip = value.producer(xOrI);
  return flip && is(flip.rhs(), Special::AllOnes) ? flip.lhs() : Value();
}

} // namespace shale::arith

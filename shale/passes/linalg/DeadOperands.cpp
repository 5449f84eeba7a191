// Patterns that rid a linalg.generic of the operands and results that it does not need.
#include "shale/passes/linalg/Common.h"

namespace shale::linalg {

/// Takes as long as the shorter list of uses.
static bool hasMoreUses(Value a, Value b) {
  auto ofA = a.uses(), ofB = b.uses();
  auto always = [](Use &, Use &) { return true; };
  return std::mismatch(ofA.begin(), ofA.end(), ofB.begin(), ofB.end(), always).first != ofA.end();
}

bool dropNeedlessOperands(Structured op, Rewriter &rewriter) {
  ArrayRef<AffineMap> maps = op.maps();
  SmallVector<unsigned, 8> sizers(op.numLoops());
  auto countSizers = [&](AffineMap map, int change) {
    for (AffineExpr expr : map.results())
      if (expr.isDim())
        sizers[expr.position()] += change;
    return !llvm::is_contained(sizers, 0U);
  };
  for (AffineMap map : maps)
    countSizers(map, 1);

  Op yielding = op.body().back();
  unsigned numInputs = op.numInputs();
  OperandList operands;
  ValueList yielded;
  // For each operand that is not dropped outright, the position of the one that stands for it.
  SmallVector<std::optional<unsigned>> survivors(op.numOperands());
  llvm::SmallDenseMap<std::tuple<Value, AffineMap, Value>, unsigned, 8> seen;
  for (Use &operand : op.operandUses()) {
    Value argument = op.argument(operand),
          element = op.isInit(operand) ? yielding.operand(operand.index() - numInputs) : Value();
    bool isDead = !argument.isUsed();
    if (element)
      isDead = op.numResults() != 0 && !op.result(operand.index() - numInputs).isUsed() &&
               (isDead || (argument == element && argument.hasOneUse()));
    if (isDead) {
      if (countSizers(op.map(operand), -1))
        continue;
      countSizers(op.map(operand), 1);
    }
    bool mayMerge = !element || (op.numResults() != 0 && !argument.isUsed());
    auto [earlier, isNew] = mayMerge
                                ? seen.try_emplace({operand.get(), op.map(operand), element}, operands.values.size())
                                : std::pair(seen.end(), true);
    survivors[operand.index()] = isNew ? operands.values.size() : earlier->second;
    if (!isNew) {
      // Where their order allows, the argument with more uses is the one that stays.
      if (earlier->second + 1 == operands.values.size() && hasMoreUses(argument, operands.arguments.back()))
        operands.arguments.back() = argument;
      countSizers(op.map(operand), -1);
      continue;
    }
    operands.add(operand);
    if (element)
      yielded.push_back(element);
    else
      operands.endInputs();
  }
  if (operands.values.size() == op.numOperands() || operands.values.empty())
    return false;

  rewriter.atEnd(op.body()).create(yield, {yielded});
  rewriter.erase(yielding);
  for (auto [argument, survivor] : llvm::zip(op.body().arguments(), survivors))
    if (survivor)
      rewriter.replaceUses(argument, operands.arguments[*survivor]);
  Structured smaller = operands.build(rewriter, op.iterators(), op.body());
  for (FieldId field : {Generic::docField, Generic::libraryCallField})
    smaller.setAttribute(field, op.attribute(field));
  smaller.setExtraAttrs(op.extraAttrs());
  for (auto [result, survivor] : llvm::zip(op.results(), llvm::drop_begin(survivors, numInputs)))
    if (survivor)
      rewriter.replaceUses(result, smaller.result(*survivor - operands.numInputs));
  return rewriter.erase(op);
}

bool dropUnusedAccumulations(Structured op, Rewriter &rewriter) {
  bool changed = false;
  for (auto [result, init, element] : llvm::zip(op.results(), op.initUses(), op.yielded()))
    if (Value argument = op.argument(init); !result.isUsed() && argument.hasOneUse() && element.hasOneUse())
      if (Op step = *argument.users().begin();
          step == element.producer() && step.numResults() == 1 && isRemovable(step))
        changed = rewriter.replace(step, argument);
  return changed;
}

} // namespace shale::linalg

// Changes IR and reports each change to the listener.
#include "shale/rewrite/Rewriter.h"

namespace shale {

bool Rewriter::replace(Op op, Values replacements) {
  // The replacements may be the op's own operands, or those of one of its users.
  replaceUses(op.results(), replacements.toList());
  return erase(op);
}

bool Rewriter::erase(Op op) {
  if (op == position())
    moveTo(block(), op.next());
  if (listener) {
    for (Region *region : llvm::reverse(op.regions()))
      while (!region->empty())
        eraseBlock(region->back());
    listener->erasing(op);
  }
  op.erase();
  return true;
}

bool Rewriter::changed(Op op) {
  op.data()->markChanged();
  if (listener)
    listener->modified(op);
  return true;
}

bool Rewriter::setOperand(Use &use, Value value) {
  use.set(value);
  if (listener)
    listener->modified(use.user());
  return true;
}

void Rewriter::replaceUses(Value from, Value to) {
  if (from != to)
    for (Use &use : from.uses())
      setOperand(use, to);
}

void Rewriter::replaceUses(Values from, Values to) {
  for (auto [old, replacement] : llvm::zip_equal(from, to))
    replaceUses(old, replacement);
}

void Rewriter::replaceUsesIf(Value from, Value to, function_ref<bool(Use &)> condition) {
  for (Use &use : from.uses())
    if (condition(use))
      setOperand(use, to);
}

void Rewriter::replaceUsesExcept(Value from, Value to, Op exception) {
  replaceUsesIf(from, to, [&](Use &use) { return use.user() != exception; });
}

void Rewriter::move(Op op, Block &target, Op before) {
  if (op == position())
    moveTo(block(), op.next());
  target.insert(op, before);
  if (listener)
    listener->inserted(op);
}

void Rewriter::inlineBlock(Block &source, Block &target, Op before, Values arguments) {
  replaceUses(source.arguments().takeFront(arguments.size()), arguments.toList());
  if (block() == &source)
    moveTo(&target, position() ? position() : before);
  Op kept = position();
  Block *keptBlock = block();
  for (Op op : source.ops())
    move(op, target, before);
  moveTo(keptBlock, kept);
  source.erase();
}

ValueList Rewriter::inlineBody(Block &source, Op before, Values arguments) {
  Op terminator = source.terminator();
  inlineBlock(source, before, arguments);
  if (!terminator)
    return {};
  ValueList yielded = terminator.operands().toList();
  erase(terminator);
  return yielded;
}

void Rewriter::eraseBlock(Block &doomed) {
  while (!doomed.empty())
    erase(doomed.back());
  doomed.erase();
}

bool Rewriter::tryFold(Op op) {
  SmallVector<Folded, 2> results;
  FoldOutcome outcome = op.has(ConstantLike) ? FoldOutcome::Unchanged : fold(op, results);
  if (outcome != FoldOutcome::Replaced)
    return outcome == FoldOutcome::Updated && changed(op);

  Builder here = before(op);
  here.location = op.location();
  ValueList replacements;
  for (auto [folded, result] : llvm::zip(results, op.results()))
    replacements.push_back(folded.value ? folded.value : here.constant(folded.constant, result.type(), &op.def()));
  if (!llvm::is_contained(replacements, Value()))
    return replace(op, replacements);
  for (auto [folded, made] : llvm::zip(results, replacements))
    if (!folded.value && made)
      erase(made.producer());
  return false;
}

} // namespace shale

// The driver for lowerings whose output must be that of MLIR's dialect conversion.
#include "shale/passes/lower/Conversion.h"

#include "shale/dialect/arith/Ops.h"

namespace shale {
namespace {

/// What `op` folds to. Unless it `mustGo`, only if that needs none but arith's constants.
std::optional<ValueList> folded(Rewriter &b, Op op, bool mustGo) {
  constexpr unsigned mostUpdates = 10;
  SmallVector<Folded> results;
  FoldOutcome outcome = FoldOutcome::Updated;
  for (unsigned round = 0; outcome == FoldOutcome::Updated && round < mostUpdates; ++round)
    outcome = fold(op, results);
  if (outcome != FoldOutcome::Replaced)
    return std::nullopt;
  for (auto [result, replacement] : llvm::zip(op.results(), results))
    if (replacement.constant && !mustGo &&
        (op.def().dialect() == "index" || !arith::constant.holds(replacement.constant, result.type())))
      return std::nullopt;
  ValueList values;
  for (auto [result, replacement] : llvm::zip(op.results(), results))
    values.push_back(replacement.value ? replacement.value : b.constant(replacement.constant, result.type()));
  return values;
}

using Replacements = SmallVector<std::pair<Op, ValueList>, 0>;

/// One op's replacement may be another's result.
void replaceAll(Rewriter &rewriter, Replacements &replacements) {
  SideTable<Value> forwarded;
  for (auto &[op, values] : replacements)
    for (auto [result, value] : llvm::zip(op.results(), values))
      forwarded[result] = value;
  for (auto &[op, values] : replacements) {
    for (auto [result, value] : llvm::zip(op.results(), values)) {
      while (value != result && forwarded[value])
        value = forwarded[value];
      op.require(value != result, "depends on its own result");
      forwarded[result] = value;
    }
    rewriter.replace(op, values);
  }
}

} // namespace

void convertInOrder(Op root, ArrayRef<StringRef> settled, function_ref<bool(Op)> isLowered,
                    function_ref<ValueList(Rewriter &, Op)> lower) {
  SmallVector<Op> ops;
  root.walkPreorder([&](Op op) {
    bool mayFold = op.def().fold || op.def().foldAll || op.def().foldInPlace || op.has(CastLike);
    if (op != root &&
        (isLowered(op) || (mayFold && !op.has(ConstantLike) && !llvm::is_contained(settled, op.def().dialect()))))
      ops.push_back(op);
    return Walk::Continue;
  });
  // The old ops stay until the end, so that loop bounds can still fold with the ops that produce them.
  Rewriter rewriter(root.context());
  Replacements replacements;
  for (Op op : ops) {
    if (op.isErased())
      continue;
    rewriter.startAt(op);
    bool mustGo = isLowered(op);
    std::optional<ValueList> values = folded(rewriter, op, mustGo);
    if (!values && !mustGo)
      continue;
    replacements.emplace_back(op, values ? *values : lower(rewriter, op));
    for (Region *region : op.regions())
      region->clear();
  }
  replaceAll(rewriter, replacements);
}

} // namespace shale

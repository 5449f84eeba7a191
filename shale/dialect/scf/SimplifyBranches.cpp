// Patterns for scf.if, scf.index_switch and scf.execute_region.
#include "shale/dialect/arith/Family.h"
#include "shale/dialect/cf/Ops.h"
#include "shale/dialect/cf/Regions.h"
#include "shale/dialect/scf/Simplify.h"

namespace shale::scf {
namespace {

using arith::complemented;

Values yielded(Region &region) { return region.empty() ? Values() : region.front().back().operands(); }

bool onlyYields(Region &region) { return region.empty() || region.front().hasOneOp(); }

void setYielded(Region &region, Rewriter &rewriter, Values values) {
  region.front().back().setOperands(values);
  rewriter.changed(region.front().back());
}

bool testsSame(If first, If other) {
  return first && other &&
         (first.condition() == other.condition() || complemented(first.condition()) == other.condition() ||
          complemented(other.condition()) == first.condition());
}

bool mergeWithPrevious(If second, Rewriter &rewriter) {
  If first = second.previous().as(if_);
  if (!testsSame(first, second))
    return false;
  // Once the op is large, it takes in all that it can at once, since each merge copies its results.
  constexpr unsigned manyResults = 16;
  SmallVector<If> run{first, second};
  while (first.numResults() > manyResults && testsSame(first, run.back().next().as(if_)))
    run.emplace_back(run.back().next());
  ValueList results;
  for (If op : run)
    llvm::append_range(results, op.results());
  If merged = rewriter.create(if_, {first.condition(), Values(results).types()});
  for (Region *target : merged.regions()) {
    ValueList values;
    for (If op : run) {
      Region &source = op.region(target->index() ^ unsigned{op.condition() != first.condition()});
      if (target->empty()) {
        target->takeBlocks(source);
        values = yielded(*target).toList();
      } else if (!source.empty()) {
        values.append(rewriter.inlineBody(source.front(), target->front().back()));
      }
    }
    if (target->empty())
      continue;
    setYielded(*target, rewriter, values);
    for (auto [result, value] : llvm::zip(results, yielded(*target)))
      rewriter.replaceUsesIf(result, value, [&](Use &use) { return target->contains(use.user().parentRegion()); });
  }
  rewriter.replaceUses(results, merged);
  for (If op : run)
    rewriter.erase(op);
  return true;
}

bool mergeWithNested(If outer, Rewriter &rewriter) {
  If inner = outer.entryBlock().front().as(if_);
  if (!inner || inner.next().next() || !onlyYields(outer.elseRegion()) || !onlyYields(inner.elseRegion()))
    return false;
  ValueList ifBoth = yielded(outer.thenRegion()).toList(), otherwise = yielded(outer.elseRegion()).toList();
  SmallVector<unsigned> selected;
  for (auto [index, value] : llvm::enumerate(ifBoth)) {
    if (value.producer() != inner)
      selected.push_back(index);
    else if (yielded(inner.elseRegion())[value.index()] == otherwise[index])
      value = yielded(inner.thenRegion())[value.index()];
    else
      return false;
  }
  If merged = rewriter.create(
      if_, {rewriter.create(arith::andI, {outer.condition(), inner.condition()}), outer.results().types()});
  ValueList results = merged.results().toList();
  for (unsigned index : selected)
    results[index] =
        rewriter.before(merged).create(arith::select, {outer.condition(), ifBoth[index], otherwise[index]});
  merged.thenRegion().takeBlocks(inner.thenRegion());
  setYielded(merged.thenRegion(), rewriter, ifBoth);
  if (!results.empty())
    merged.elseRegion().takeBlocks(outer.elseRegion());
  return rewriter.replace(outer, results);
}

bool hasFewUses(Value value) {
  constexpr unsigned few = 32;
  return llvm::hasNItemsOrLess(value.uses().begin(), value.uses().end(), few);
}

/// The uses of `value` inside `op`, found from whichever end is likely to be shorter.
SmallVector<Use *> usesInside(Value value, Op op) {
  SmallVector<Use *> uses;
  if (hasFewUses(value)) {
    for (Use &use : value.uses())
      if (use.user() != op && op.contains(use.user()))
        uses.push_back(&use);
    return uses;
  }
  op.walk([&](Op inner) {
    for (Use &use : inner.operandUses())
      if (inner != op && use.get() == value)
        uses.push_back(&use);
  });
  return uses;
}

bool propagateCondition(If op, Rewriter &rewriter) {
  // In a long run of ops that are yet to merge, only the last is searched.
  if (op.condition().hasOneUse() || op.condition().constant() ||
      (testsSame(op, op.next().as(if_)) && !hasFewUses(op.condition())))
    return false;
  std::array<Value, 2> known;
  for (Use *use : usesInside(op.condition(), op)) {
    bool holds = op.thenRegion().contains(use->user().parentRegion());
    known[holds] = known[holds] ? known[holds] : arith::boolean(rewriter, holds);
    rewriter.setOperand(*use, known[holds]);
  }
  return known[0] || known[1];
}

bool selectOuterValues(If op, Rewriter &rewriter) {
  Values ifTrue = yielded(op.thenRegion()), ifFalse = yielded(op.elseRegion());
  auto isInner = [&](unsigned index) {
    return ifTrue[index].region() == &op.thenRegion() || ifFalse[index].region() == &op.elseRegion();
  };
  if (llvm::all_of(llvm::seq(op.numResults()), isInner))
    return false;
  ValueList results(op.numResults()), keptTrue, keptFalse;
  for (auto [index, result, a, b] : llvm::enumerate(results, ifTrue, ifFalse)) {
    if (!isInner(index)) {
      result = a == b ? a : rewriter.create(arith::select, {op.condition(), a, b});
      continue;
    }
    keptTrue.push_back(a);
    keptFalse.push_back(b);
  }
  If smaller = rewriter.create(if_, {op.condition(), Values(keptTrue).types()});
  for (unsigned side : {0, 1}) {
    smaller.region(side).takeBlocks(op.region(side));
    setYielded(smaller.region(side), rewriter, side == 0 ? keptTrue : keptFalse);
  }
  unsigned next = 0;
  for (Value &result : results)
    result = result ? result : smaller.result(next++);
  return rewriter.replace(op, results);
}

bool takeConstantBranch(If op, Rewriter &rewriter) {
  std::optional<int64_t> condition = op.condition().constantInt();
  if (!condition)
    return false;
  Region &taken = *condition != 0 ? op.thenRegion() : op.elseRegion();
  return taken.empty() ? rewriter.erase(op) : replaceByBody(op, rewriter, taken.front());
}

bool yieldCondition(If op, Rewriter &rewriter) {
  bool changed = false;
  for (auto [result, a, b] : llvm::zip(op.results(), yielded(op.thenRegion()), yielded(op.elseRegion()))) {
    if (!result.isUsed() || !result.type().isBool() || !a.constantInt() || !b.constantInt() ||
        a.constant() == b.constant())
      continue;
    rewriter.replaceUses(result, a.constantInt() != 0
                                     ? op.condition()
                                     : rewriter.create(arith::xOrI, {op.condition(), arith::boolean(rewriter, true)}));
    changed = true;
  }
  return changed;
}

bool takeConstantCase(IndexSwitch op, Rewriter &rewriter) {
  std::optional<int64_t> selector = op.selector().constantInt();
  return selector && replaceByBody(op, rewriter, op.regionFor(*selector).front());
}

bool inlineRegion(ExecuteRegion op, Rewriter &rewriter) {
  if (op.noInline())
    return false;
  if (op.body().hasOneBlock() && op.entryBlock().back().is(yield))
    return replaceByBody(op, rewriter, op.entryBlock());
  if (!op.parent().has(FunctionLike) && !op.parent().is(executeRegion))
    return false;
  // The last comes first, so that splitting the block moves each op once.
  for (Op later = op.block()->back(); later != op;) {
    ExecuteRegion other = std::exchange(later, later.previous()).as(executeRegion);
    if (other && !other.noInline() && !other.body().hasOneBlock())
      inlineAsBlocks(other, rewriter);
  }
  return inlineAsBlocks(op, rewriter);
}

} // namespace

Block &splitAfter(Op op) {
  op.require(bool(op.next()), "cannot become branches in a block that has no terminator");
  return op.block()->splitAt(op.next());
}

Block *spliceRegion(Rewriter &rewriter, Region &region, Block &exit) {
  if (region.empty())
    return &exit;
  Block &entry = region.front();
  for (Block &block : region.blocks())
    if (Op end = block.back(); end.is(yield)) {
      rewriter.before(end).create(cf::br, {&exit, end.operands()});
      rewriter.erase(end);
    }
  exit.region()->takeBlocks(region, &exit);
  return &entry;
}

bool inlineAsBlocks(ExecuteRegion op, Rewriter &rewriter) {
  rewriter.startAt(op);
  Block &exit = splitAfter(op);
  exit.addArguments(op.results().types(), op.location());
  rewriter.create(cf::br, {spliceRegion(rewriter, op.body(), exit)});
  return rewriter.replace(op, exit.arguments());
}

bool foldNegatedCondition(If op) {
  Value condition = op.elseRegion().empty() ? Value() : complemented(op.condition());
  if (!condition)
    return false;
  op.setOperand(0, condition);
  Block &then = op.entryBlock();
  op.thenRegion().takeBlocks(op.elseRegion());
  op.elseRegion().insert(then);
  return true;
}

std::vector<Pattern> ifPatterns() {
  return withFlowPatterns({mergeWithPrevious, mergeWithNested, propagateCondition, selectOuterValues, cf::dropEmptyElse,
                           takeConstantBranch, yieldCondition});
}

std::vector<Pattern> indexSwitchPatterns() { return withFlowPatterns({takeConstantCase}); }

std::vector<Pattern> executeRegionPatterns() { return withFlowPatterns({inlineRegion}); }

} // namespace shale::scf

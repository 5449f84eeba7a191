// Patterns for scf.for, scf.while, scf.parallel and scf.forall.
#include "shale/dialect/arith/Ops.h"
#include "shale/dialect/scf/Simplify.h"
#include "shale/dialect/tensor/Ops.h"
#include "shale/rewrite/Greedy.h"

namespace shale::scf {
namespace {

std::optional<APInt> numberOf(Mixed bound) {
  return bound.isLiteral() ? APInt(64, bound.literal(), true) : arith::matchInteger(bound.value());
}

/// Nothing unless it is constant and fits.
std::optional<uint64_t> countTrips(Mixed lower, Mixed upper, Mixed step, bool isUnsigned = false) {
  if (lower == upper)
    return 0;
  auto widen = [&](const APInt &number) {
    return isUnsigned ? number.zext(number.getBitWidth() + 2) : number.sext(number.getBitWidth() + 2);
  };
  std::optional<APInt> first = numberOf(lower), last = numberOf(upper), stride = numberOf(step), distance;
  auto sum = upper.isLiteral() ? arith::WrappingBinary() : upper.value().producer(arith::addI);
  if (first && last)
    distance = widen(*last) - widen(*first);
  else if (sum && sum.lhs() == lower.value() && numberOf(sum.rhs()) &&
           hasAll(sum.overflow(), isUnsigned ? arith::Overflow::Nuw : arith::Overflow::Nsw))
    distance = widen(*numberOf(sum.rhs()));
  // A step that is not positive is undefined, unless the loop is empty.
  if ((distance && distance->isNonPositive()) || (stride && widen(*stride).isNonPositive()))
    return 0;
  if (!distance || !stride)
    return std::nullopt;
  return ((*distance - 1).udiv(widen(*stride)) + 1).tryZExtValue();
}

bool removeTrivialFor(For op, Rewriter &rewriter) {
  std::optional<uint64_t> trips = op.tripCount();
  if (!trips)
    return false;
  if (*trips == 0)
    return rewriter.replace(op, op.inits().toList());
  if (*trips == 1)
    return replaceByBody(op, rewriter, op.entryBlock(), joined(op.lower(), op.inits()));
  ValueList last = op.yield().operands().toList();
  return op.entryBlock().hasOneOp() && llvm::none_of(last, [&](Value value) { return op.encloses(value); }) &&
         rewriter.replace(op, last);
}

/// Whether `value` provably has the sizes of `origin`, or else those of `type`.
bool keepsShape(Value value, Value origin, Type type) {
  while (value != origin && !shaped::isAtLeastAsStatic(value.type(), type)) {
    Op op = value.producer();
    if (op.is(tensor::cast))
      value = op.operand(0);
    else if (op && op.has(DestinationStyle))
      value = op.def().inits(op)[value.index()].get();
    else if (For loop = op.as(for_);
             loop && keepsShape(loop.yield().operand(value.index()), loop.carried()[value.index()], type))
      value = loop.inits()[value.index()];
    else if (op.is(if_) && keepsShape(op.entryBlock(1).back().operand(value.index()), origin, type))
      value = op.entryBlock().back().operand(value.index());
    else
      return false;
  }
  return true;
}

/// Starts the loop from the tensors that its inits were cast from, where `accepts` says so. The body and the users
/// still see the old types; `adjust` then fits the terminator to the retyped argument.
bool absorbInitCasts(Op op, Rewriter &rewriter, FieldId initsField, function_ref<bool(unsigned, Type)> accepts,
                     function_ref<void(unsigned, Value)> adjust) {
  Uses inits = op.operandUses(initsField);
  Values arguments = op.entryBlock().arguments().takeBack(inits.size());
  SmallVector<unsigned> absorbed;
  Builder inside = rewriter.atStart(op.entryBlock());
  for (auto [index, init] : llvm::enumerate(inits)) {
    Value source = init.get().type().isTensor() ? shaped::sourceOfLooseningCast(init.get()) : Value();
    if (!source || source.type() == init.get().type() || !accepts(index, source.type()))
      continue;
    absorbed.push_back(index);
    rewriter.setOperand(init, source);
    Value argument = arguments[index];
    Op cast = inside.create(tensor::cast, {argument, argument.type()});
    argument.setType(source.type());
    rewriter.replaceUsesExcept(argument, cast, cast);
    adjust(index, argument);
  }
  if (absorbed.empty())
    return false;
  Op retyped = rewriter.rebuild(op, op.operands(), Values(inits).types());
  if (op.is(forall)) // As in MLIR, only an scf.for keeps them.
    retyped.setExtraAttrs({});
  ValueList results = retyped.results().toList();
  for (unsigned index : absorbed)
    results[index] = rewriter.create(tensor::cast, {results[index], op.result(index).type()});
  return rewriter.replace(op, results);
}

bool absorbForCasts(For op, Rewriter &rewriter) {
  auto accepts = [&](unsigned index, Type type) {
    return op.result(index).hasOneUse() && keepsShape(op.yield().operand(index), op.carried()[index], type);
  };
  return absorbInitCasts(op, rewriter, For::initsField, accepts, [&](unsigned index, Value argument) {
    Use &use = op.yield().operandUses()[index];
    rewriter.setOperand(use, rewriter.before(op.yield()).create(tensor::cast, {use.get(), argument.type()}));
  });
}

bool assumeCondition(While op, Rewriter &rewriter) {
  Value known;
  for (auto [value, argument] : llvm::zip(op.condition().values(), op.after().arguments()))
    if (value == op.condition().condition() && argument.isUsed())
      rewriter.replaceUses(argument, known = known ? known : arith::boolean(rewriter, true));
  return bool(known);
}

bool assumeComparison(While op, Rewriter &rewriter) {
  arith::CmpI test = op.condition().condition().producer(arith::cmpI);
  if (!test)
    return false;
  bool changed = false;
  for (auto [value, argument] : llvm::zip(op.condition().values(), op.after().arguments()))
    for (unsigned side : {0, 1}) {
      if (value != test.operand(side))
        continue;
      for (Op user : SmallVector<Op>(argument.users().begin(), argument.users().end())) {
        arith::CmpI repeat = user.as(arith::cmpI);
        if (!repeat || repeat.isErased() || repeat.operand(side) != argument ||
            repeat.operand(1 - side) != test.operand(1 - side))
          continue;
        bool same = repeat.predicate() == test.predicate();
        if (same || repeat.predicate() == arith::inverted(test.predicate()))
          changed = rewriter.replace(repeat, arith::boolean(rewriter, same));
      }
    }
  return changed;
}

/// Where the condition passes on all of its block's arguments in another order, passes them in theirs.
bool alignArguments(While op, Rewriter &rewriter) {
  ValueList passed = op.condition().values().toList();
  Values own = op.before().arguments();
  if (passed.size() != own.size() || own.equals(passed))
    return false;
  SmallBitVector seen(own.size());
  for (Value value : passed)
    if (value.isArgument() && value.region() == &op.before())
      seen.set(value.index());
  if (!seen.all())
    return false;
  auto permute = [&](Values values) {
    return ValueList(llvm::map_range(passed, [&](Value value) { return values[value.index()]; }));
  };
  op.condition().setOperands(Condition::valuesField, own);
  While aligned = rewriter.create(while_, {op.inits(), own.types()});
  aligned.before().takeBlocks(op.before());
  Block &after = aligned.after().addBlock(own.types(), op.location());
  rewriter.inlineBlock(op.after().front(), after, {}, permute(after.arguments()));
  return rewriter.replace(op, permute(aligned.results()));
}

/// What runs last in the first region, and only if the loop goes on, can run first in the second.
bool sinkGuardedTail(While op, Rewriter &rewriter) {
  Condition end = op.condition();
  If guard = end.previous().as(if_);
  if (!guard || guard.condition() != end.condition() ||
      (!guard.elseRegion().empty() && !guard.entryBlock(1).hasOneOp()))
    return false;
  Block &after = op.after().front();
  ValueList passed = end.values().toList();
  llvm::SmallDenseMap<Value, Value> arguments;
  auto forward = [&](Op user) {
    for (Use &use : user.operandUses()) {
      if (use.get().region() != &op.before())
        continue;
      Value &argument = arguments[use.get()];
      if (!argument) {
        passed.push_back(use.get());
        argument = after.addArgument(use.get().type(), op.location());
      }
      rewriter.setOperand(use, argument);
    }
  };
  guard.thenRegion().walk(forward);
  ValueList ifTrue = rewriter.inlineBody(guard.entryBlock(), after.front());
  for (auto [index, value] : llvm::enumerate(passed))
    if (value.producer() == guard) {
      rewriter.replaceUses(after.argument(index), ifTrue[value.index()]);
      value = guard.entryBlock(1).back().operand(value.index());
    }
  end.setOperands(Condition::valuesField, passed);
  rewriter.erase(guard);
  return rewriter.replace(
      op, rewriter.rebuild(op, op.inits(), Values(passed).types()).results().takeFront(op.numResults()));
}

/// The dimensions of a parallel loop that run more than once, or an unknown number of times.
struct LongDims {
  LongDims(ArrayRef<Mixed> allLower, ArrayRef<Mixed> allUpper, ArrayRef<Mixed> allSteps) {
    for (auto [first, last, step] : llvm::zip(allLower, allUpper, allSteps)) {
      std::optional<uint64_t> trips = countTrips(first, last, step);
      isEmpty |= trips == 0;
      onlyValues.push_back(trips == 1 ? std::optional(first) : std::nullopt);
      if (trips == 1)
        continue;
      lower.push_back(first);
      upper.push_back(last);
      steps.push_back(step);
    }
  }

  /// Replaces the counters of the other dimensions, and says whether any was used.
  bool replaceCounters(Block &body, Rewriter &rewriter) const {
    bool changed = false;
    for (auto [counter, value] : llvm::zip(body.arguments(), onlyValues))
      if (value && counter.isUsed()) {
        rewriter.replaceUses(counter, rewriter.materialize(*value));
        changed = true;
      }
    return changed;
  }
  void eraseCounters(Block &body, Rewriter &rewriter) const {
    replaceCounters(body, rewriter);
    body.eraseArguments([&](unsigned index) { return index < onlyValues.size() && onlyValues[index]; });
  }

  MixedList lower, upper, steps;
  SmallVector<std::optional<Mixed>> onlyValues;
  bool isEmpty = false;
};

bool dropShortDims(Parallel op, Rewriter &rewriter) {
  auto mixed = [](Values values) { return MixedList(values.begin(), values.end()); };
  LongDims dims(mixed(op.lower()), mixed(op.upper()), mixed(op.steps()));
  if (dims.isEmpty)
    return rewriter.replace(op, op.inits().toList());
  if (dims.lower.size() == op.lower().size())
    return false;
  dims.eraseCounters(op.entryBlock(), rewriter);
  if (dims.lower.empty()) {
    Reduce end = op.reduce();
    rewriter.inlineBlock(op.entryBlock(), op);
    return rewriter.replace(op, inlineReductions(end, rewriter, op.inits()));
  }
  Parallel smaller =
      rewriter.create(parallel, {dynamicsOf(dims.lower), dynamicsOf(dims.upper), dynamicsOf(dims.steps), op.inits()});
  smaller.body().takeBlocks(op.body());
  return rewriter.replace(op, smaller);
}

bool mergeNested(Parallel outer, Rewriter &rewriter) {
  Parallel inner = outer.entryBlock().front().as(parallel);
  if (!inner || inner.next().next() || outer.numResults() != 0 || inner.numResults() != 0 ||
      llvm::any_of(inner.operands(), [&](Value bound) { return bound.block() == inner.block(); }))
    return false;
  Parallel merged =
      rewriter.create(parallel, {joined(outer.lower(), inner.lower()), joined(outer.upper(), inner.upper()),
                                 joined(outer.steps(), inner.steps())});
  Block &body = merged.body().addBlock(merged.lower().types(), outer.location());
  rewriter.replaceUses(outer.counters(), body.arguments().takeFront(outer.lower().size()));
  rewriter.inlineBlock(inner.entryBlock(), body, {}, body.arguments().takeBack(inner.lower().size()));
  return rewriter.erase(outer);
}

SmallVector<tensor::InsertSlice> writesTo(Value shared) {
  SmallVector<tensor::InsertSlice> writes;
  for (Use &use : shared.uses())
    if (use.user().is(tensor::parallelInsertSlice) && use.index() == 1)
      writes.emplace_back(use.user());
  return writes;
}

bool absorbForallCasts(Forall op, Rewriter &rewriter) {
  SmallVector<tensor::InsertSlice> writes;
  auto accepts = [&](unsigned index, Type type) {
    writes = writesTo(op.shared()[index]);
    return llvm::all_of(writes, [&](tensor::InsertSlice write) { return write.window().fitsIn(type.shape()); });
  };
  return absorbInitCasts(op, rewriter, Forall::initsField, accepts, [&](unsigned, Value argument) {
    for (Op write : writes)
      rewriter.setOperand(write.operandUses()[1], argument);
  });
}

bool foldBounds(Forall op, Rewriter &rewriter) {
  bool changed = false;
  for (FieldId field : {Forall::lowerField, Forall::upperField, Forall::stepsField}) {
    MixedList bounds = mix(op.statics(field), op.operandUses(field)), folded = shaped::foldConstants(bounds);
    if (folded != bounds) {
      op.setMixed(field, folded);
      changed = rewriter.changed(op);
    }
  }
  return changed;
}

bool dropIdleOutputs(Forall op, Rewriter &rewriter) {
  ValueList kept, inits;
  SmallBitVector dropped(op.entryBlock().numArguments());
  for (auto [result, shared, init] : llvm::zip(op.results(), op.shared(), op.inits())) {
    SmallVector<tensor::InsertSlice> writes = writesTo(shared);
    if (result.isUsed() && !writes.empty()) {
      kept.push_back(result);
      inits.push_back(init);
      continue;
    }
    for (Op write : writes)
      rewriter.erase(write);
    rewriter.replaceUses({shared, result}, {init, init});
    dropped.set(shared.index());
  }
  if (dropped.none())
    return false;
  op.entryBlock().eraseArguments([&](unsigned index) { return dropped.test(index); });
  Forall smaller = rewriter.create(forall, {op.lower(), op.upper(), op.steps(), inits, op.mapping()});
  smaller.setExtraAttrs(op.extraAttrs());
  smaller.body().takeBlocks(op.body());
  rewriter.replaceUses(kept, smaller);
  return rewriter.erase(op);
}

/// For a loop with no counters left.
bool runOnce(Forall op, Rewriter &rewriter) {
  InParallel end(op.entryBlock().back());
  SmallVector<unsigned> targets;
  for (Op write : end.entryBlock().ops())
    targets.push_back(write.operand(1).index());
  ValueList results = op.inits().toList();
  rewriter.inlineBlock(op.entryBlock(), op, results);
  for (auto [write, target] : llvm::zip(end.entryBlock().ops(), targets))
    results[target] =
        tensor::createInsertSlice(rewriter, write.operand(0), results[target], tensor::InsertSlice(write).window());
  rewriter.erase(end);
  return rewriter.replace(op, results);
}

bool dropShortForallDims(Forall op, Rewriter &rewriter) {
  LongDims dims(op.lower(), op.upper(), op.steps());
  if (op.mapping() && op.mapping().size() != 0)
    return dims.replaceCounters(op.entryBlock(), rewriter);
  if (dims.isEmpty)
    return rewriter.replace(op, op.inits().toList());
  if (dims.lower.size() == op.rank() && op.rank() != 0)
    return false;
  dims.eraseCounters(op.entryBlock(), rewriter);
  if (dims.lower.empty())
    return runOnce(op, rewriter);
  op.setMixed(Forall::lowerField, dims.lower);
  op.setMixed(Forall::upperField, dims.upper);
  op.setMixed(Forall::stepsField, dims.steps);
  return rewriter.changed(op);
}

const ExtraPattern sizeOfForall(tensor::dim, [](tensor::Dim op, Rewriter &rewriter) {
  Forall loop = op.source().producer(forall);
  return loop && rewriter.setOperand(op.operandUses()[0], loop.inits()[op.source().index()]);
});

} // namespace

std::optional<uint64_t> For::tripCount() const { return countTrips(lower(), upper(), step(), isUnsigned()); }

ValueList inlineReductions(Op terminator, Rewriter &rewriter, Values totals) {
  ValueList combined;
  for (auto [index, value] : llvm::enumerate(terminator.operands()))
    combined.push_back(rewriter.inlineBody(terminator.entryBlock(index), terminator, {totals[index], value}).front());
  rewriter.erase(terminator);
  return combined;
}

std::vector<Pattern> forPatterns() { return withFlowPatterns({removeTrivialFor, absorbForCasts}); }

std::vector<Pattern> whilePatterns() {
  return withFlowPatterns({assumeCondition, assumeComparison, alignArguments, sinkGuardedTail});
}

std::vector<Pattern> parallelPatterns() { return {dropShortDims, mergeNested}; }

std::vector<Pattern> forallPatterns() { return {absorbForallCasts, foldBounds, dropIdleOutputs, dropShortForallDims}; }

} // namespace shale::scf

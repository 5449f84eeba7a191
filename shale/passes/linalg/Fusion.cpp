// --linalg-fuse-elementwise-ops: a linalg.generic takes in the parallel generics, fills and splats that feed it.
#include "shale/passes/linalg/Common.h"

#include "shale/dialect/affine/Ops.h"
#include "shale/dialect/arith/Ops.h"
#include "shale/dialect/cf/Ops.h"
#include "shale/dialect/tensor/Ops.h"
#include "shale/rewrite/Pass.h"

namespace shale::linalg {

namespace {

/// Fuses without copying or rescanning the larger of two bodies, so that a chain takes linear time.
class Fuser {
public:
  bool fuseAnyProducer(Structured consumer, Rewriter &rewriter) {
    return llvm::any_of(consumer.inputUses(), [&](Use &operand) { return fuse(consumer, operand, rewriter); });
  }

private:
  /// Other patterns only make these err on the safe side.
  struct Facts {
    size_t size = 0;
    bool usesIndices = false, asserts = false, hasOtherEffects = false;
  };

  Facts factsOf(Structured op);
  bool fuse(Structured consumer, Use &link, Rewriter &rewriter);

  DenseMap<Block *, Facts> facts;
};

Fuser::Facts Fuser::factsOf(Structured op) {
  auto [entry, isNew] = facts.try_emplace(&op.body());
  Facts &found = entry->second;
  if (isNew)
    for (Op inner : op.body().ops()) {
      ++found.size;
      found.usesIndices |= inner.is(index);
      found.asserts |= inner.is(cf::assert_);
      found.hasOtherEffects |= !inner.is(cf::assert_) && !isEffectFree(inner);
    }
  return found;
}

bool isOnlyUse(Use &link) {
  return llvm::all_of(link.get().producer().results(),
                      [&](Value result) { return result == link.get() ? result.hasOneUse() : !result.isUsed(); });
}

/// A producer and the input of its consumer that it feeds.
struct Pair {
  Structured producer, consumer;
  Use &link;
  /// From the consumer's loops to the producer's.
  AffineMap toProducer;

  /// The fused op's operands: the producer's inputs in place of the link, then the producer's inits that are read or
  /// give a loop its size, then the consumer's. Nothing if a loop would have no size.
  std::optional<OperandList> operands() const {
    OperandList list;
    auto addFromProducer = [&](Use &use) {
      list.add(use.get(), producer.map(use).compose(toProducer), producer.argument(use));
    };
    auto isSized = [&] {
      Maps maps = list.maps;
      llvm::append_range(maps, consumer.maps().drop_front(consumer.numInputs()));
      return givesEveryLoopASize(maps, consumer.numLoops());
    };
    for (Use &input : consumer.inputUses())
      if (&input == &link)
        llvm::for_each(producer.inputUses(), addFromProducer);
      else
        list.add(input);
    list.endInputs();
    if (!consumer.isAllParallel() && !isSized())
      return std::nullopt;
    for (Use &init : producer.initUses())
      if (producer.readsElement(init) || (&init == &producer.initUses().back() && !isSized()))
        addFromProducer(init);
    if (!isSized())
      return std::nullopt;
    for (Use &init : consumer.initUses())
      list.add(init);
    return list;
  }

  /// Makes the producer's body count in the consumer's loops.
  void renumberIndices(Rewriter &rewriter) const {
    Builder atStart = rewriter.atStart(producer.body());
    SmallVector<LoopIndex> old = producer.indexOps();
    ValueList counters, replacements;
    for (int64_t loop : llvm::seq(consumer.numLoops()))
      counters.push_back(atStart.create(index, {loop}));
    for (LoopIndex counter : old)
      replacements.push_back(atStart.create(affine::apply, {toProducer.slice(counter.loop(), 1), counters}));
    for (auto [counter, replacement] : llvm::zip(old, replacements))
      rewriter.replace(counter, replacement);
  }

  /// Moves the ops of one body into the other, and returns that.
  Block &joinBodies(Rewriter &rewriter, const OperandList &list, bool intoProducer) const {
    Block &first = producer.body(), &second = consumer.body();
    rewriter.replaceUses(consumer.argument(link), producer.yielded()[link.get().index()]);
    ValueList yielded;
    for (Value init : Values(list.arguments).dropFront(list.numInputs).dropBack(consumer.numInits()))
      yielded.push_back(producer.yielded()[init.index() - producer.numInputs()]);
    llvm::append_range(yielded, consumer.yielded());
    second.back().setOperands(yielded);
    rewriter.erase(first.back());
    Op position = intoProducer ? Op() : second.front();
    for (Op op : (intoProducer ? second : first).ops())
      rewriter.move(op, intoProducer ? first : second, position);
    return intoProducer ? first : second;
  }
};

bool Fuser::fuse(Structured consumer, Use &link, Rewriter &rewriter) {
  // Each fusion makes an op with all the operands so far, so without a limit a chain would take quadratic time.
  constexpr unsigned maxOperands = 256;
  Structured producer(link.get().producer(generic));
  if (!producer || !isOnlyUse(link) || !producer.isAllParallel() || !consumer.isOnTensors() ||
      producer.numOperands() + consumer.numOperands() > maxOperands)
    return false;
  AffineMap written = producer.map(producer.initUses()[link.get().index()]);
  if (!written.isPermutation())
    return false;
  Facts ofProducer = factsOf(producer), ofConsumer = factsOf(consumer);
  Pair pair{producer, consumer, link, written.inversePermutation().compose(consumer.map(link))};
  // An init that is read would see its own updates if an iteration of the producer ran twice.
  bool repeats = !pair.toProducer.isPermutation() &&
                 llvm::any_of(producer.initUses(), [&](Use &init) { return producer.readsElement(init); });
  std::optional<OperandList> operands = ofProducer.hasOtherEffects || repeats ? std::nullopt : pair.operands();
  if (!operands)
    return false;
  // Its assertions must still run for the iterations that the consumer leaves out.
  if (ofProducer.asserts) {
    pair.producer = Structured(rewriter.clone(producer));
    operands = pair.operands();
  }
  // MLIR makes new index ops even where they count alike, which along a chain takes quadratic time.
  constexpr size_t largeBody = 1024;
  if (ofProducer.usesIndices && (ofProducer.size < largeBody || !pair.toProducer.isIdentity()))
    pair.renumberIndices(rewriter);
  Block &body = pair.joinBodies(rewriter, *operands, ofProducer.size >= ofConsumer.size);
  facts[&body] = {ofProducer.size + ofConsumer.size, ofProducer.usesIndices || ofConsumer.usesIndices,
                  ofProducer.asserts || ofConsumer.asserts, ofConsumer.hasOtherEffects};
  Structured fused = operands->build(rewriter, consumer.iterators(), body);
  rewriter.replace(consumer, fused.results().takeBack(consumer.numResults()));
  return rewriter.erase(pair.producer);
}

bool useFillers(Structured op, Rewriter &rewriter) {
  bool changed = false;
  for (Use &input : op.inputUses())
    if (Op filling = input.get().producer(fill); filling && op.readsElement(input)) {
      rewriter.replaceUses(op.argument(input), filling.operand(0));
      changed = true;
    }
  return changed;
}

bool inlineSplat(Structured op, Rewriter &rewriter) {
  for (Use &input : op.inputUses()) {
    Attr element = scalarOrSplat(input.get().constant());
    if (!element.is<IntegerAttr, FloatAttr>() || element.type() != op.argument(input).type() || !op.isOnTensors())
      continue;
    OperandList operands;
    for (Use &other : op.operandUses())
      if (&other != &input)
        operands.add(other);
    operands.numInputs = op.numInputs() - 1;
    Value scalar = givesEveryLoopASize(operands.maps, op.numLoops()) ? rewriter.constant(element) : Value();
    if (!scalar)
      continue;
    rewriter.replaceUses(op.argument(input), scalar);
    return rewriter.replace(op, operands.build(rewriter, op.iterators(), op.body()));
  }
  return false;
}

bool forgetOverwrittenInits(Structured op, Rewriter &rewriter) {
  bool changed = false;
  for (Use &init : op.initUses())
    if (init.get().type().isTensor() && !init.get().producer(tensor::empty) && op.overwrites(init))
      changed = rewriter.setOperand(init, emptyLike(rewriter, init.get()));
  return changed;
}

bool transposeConstant(Structured op, Rewriter &rewriter) {
  if (op.numOperands() != 2 || op.numResults() != 1 || !op.operand(0).hasOneUse())
    return false;
  DenseAttr source = op.operand(0).constant().as<DenseAttr>();
  Type type = op.result().type();
  if (!source || !type.hasStaticShape() || type.element() != source.type().element() ||
      !type.element().isIntOrFloat() || !llvm::all_of(op.maps(), [](AffineMap map) { return map.isPermutation(); }) ||
      !op.body().hasOneOp() || op.yielded().front() != op.body().argument(0))
    return false;
  AffineMap toSource = op.maps()[1].compose(op.maps()[0].inversePermutation());
  return rewriter.replace(op, arith::constant, {source.transposed(type, toSource.dimPositions())});
}

void fuseAll(Op root, const PassOptions &) {
  // The patterns are too costly to list for each function, so they find its state here.
  thread_local Fuser *fuser;
  static const PatternSet patterns = [] {
    PatternSet set;
    set.addErased(generic, [](Op op, Rewriter &rewriter) { return fuser->fuseAnyProducer(Structured(op), rewriter); });
    for (Pattern pattern :
         {useFillers, inlineSplat, forgetOverwrittenInits, dropNeedlessOperands, dropUnusedAccumulations})
      set.addErased(generic, pattern);
    addExpansionPatterns(set);
    set.addErased(generic, Pattern(eraseIdentity));
    addOwnPatterns(set, {&affine::apply, &tensor::expandShape, &tensor::collapseShape});
    addDialectPatterns(set);
    return set.addWhere(Structured::describes, Pattern(transposeConstant));
  }();
  Fuser ofThisFunction;
  fuser = &ofThisFunction;
  applyGreedily(root, patterns, {.topDown = true});
}

const PassDef pass({.name = "linalg-fuse-elementwise-ops",
                    .summary = "Fuse parallel linalg.generic ops on tensors into their users",
                    .run = fuseAll});

} // namespace
} // namespace shale::linalg

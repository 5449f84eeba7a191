// Follows tensors through ops, regions and calls, in program order, and has each write placed on the way.
#include "shale/dialect/affine/Ops.h"
#include "shale/dialect/arith/Ops.h"
#include "shale/dialect/bufferization/Ops.h"
#include "shale/dialect/scf/Ops.h"
#include "shale/dialect/tensor/Ops.h"
#include "shale/passes/bufferize/Writes.h"

namespace shale::bufferize {
namespace {

class Analysis : Writes {
public:
  using Writes::Writes;

  Plan run() {
    if (root.is(func::func) && program.options.convertsSignatures)
      defineArguments(func::Func(root));
    for (Region *region : root.regions())
      visit(*region);
    if (root.is(func::func) && program.options.convertsSignatures)
      program.summaries.find(root)->second =
          summarize(func::Func(root), *this, [&](Value argument) { return isRead(argument); });
    return finish();
  }

private:
  /// One for each operand: what the op sees there, after any write. Other types get an empty entry.
  SmallVector<Tensor, 4> takeOperands(Op op) {
    SmallVector<Tensor, 4> taken(op.numOperands());
    for (Use &use : op.operandUses())
      if (isTensor(use.get()))
        taken[use.index()] = program.writes(use) ? write(use) : tensorOf(use.get());
    return taken;
  }

  /// Something that the analysis does not follow may refer to the buffer from now on.
  void freeze(const Tensor &tensor) {
    if (tensor.aliases)
      classOf(tensor).isWritable = false;
  }

  void visit(Region &region) {
    SmallVector<Block *> blocks = blocksInOrder(region);
    bool hasCycle = llvm::any_of(blocks, [&](Block *block) {
      return llvm::any_of(block->successors(),
                          [&](Edge &edge) { return spans[edge.target->front()].start <= spans[block->back()].start; });
    });
    for (Block *block : blocks) {
      unsigned outer = std::exchange(sharedBefore, hasCycle ? spans[block->front()].start : sharedBefore);
      for (Op op : block->ops())
        visit(op);
      sharedBefore = outer;
    }
  }

  void visit(Op op) {
    now = spans[op].start;
    Role role = program.roleOf(op);
    if (op.regions().empty() && !hasTensors(op))
      return;
    if (op.is(tensor::parallelInsertSlice))
      return visitParallelInsert(op);
    SmallVector<Tensor, 4> operands = takeOperands(op);
    if (role == Role::Iterates)
      return op.is(scf::forall) ? visitForall(scf::Forall(op), operands) : visitLoop(op, operands);
    if (role == Role::Chooses)
      return visitChoice(op, operands);
    if (!op.regions().empty() && !op.has(IsolatedFromAbove)) {
      unsigned outer = std::exchange(sharedBefore, op.is(scf::inParallel) ? sharedBefore : now + 1);
      for (Region *region : op.regions())
        visit(*region);
      sharedBefore = outer;
    }
    defineResults(op, role, operands);
  }

  void defineResults(Op op, Role role, ArrayRef<Tensor> operands) {
    switch (role) {
    case Role::Allocates: {
      Tensor tensor = newBuffer();
      tensor.isUndefined =
          op.is(tensor::empty) || (op.is(bufferization::allocTensor) && !bufferization::AllocTensor(op).copy());
      if (tensor.isUndefined)
        noteEmpty(op.result());
      return define(op.result(), tensor);
    }
    case Role::Views: {
      Tensor view = operands[0];
      if (auto slice = op.as(tensor::extractSlice))
        view.place = sliceOf(view.place, slice);
      else if (!op.is(tensor::cast) || !op.operand(0).type().isRanked() || !op.result().type().isRanked())
        view.place = somewhereIn(view.place);
      return define(op.result(), view);
    }
    case Role::Updates: {
      unsigned next = 0;
      for (Use &init : destinations(op))
        if (isTensor(init.get()) && next < op.numResults())
          define(op.result(next++), operands[init.index()]);
      return;
    }
    case Role::Calls: return defineCallResults(op, operands);
    case Role::Bridges:
      if (auto toTensor = op.as(bufferization::toTensor))
        return define(op.result(), toTensor.isRestrict() ? foreignBuffer(toTensor.isWritable()) : newBuffer());
      return op.is(arith::constant) ? define(op.result(), foreignBuffer(false, true)) : freeze(operands[0]);
    case Role::Passes:
      if (!op.edges().empty())
        llvm::for_each(operands, [&](const Tensor &tensor) { freeze(tensor); });
      return;
    case Role::Unknown:
      if (!op.is(func::return_))
        llvm::for_each(operands, [&](const Tensor &tensor) { freeze(tensor); });
      return;
    default: return;
    }
  }

  void defineCallResults(Op call, ArrayRef<Tensor> operands) {
    const Summary &summary = program.summaryOf(call);
    bool isIdentity = program.options.boundaries == Layouts::Identity;
    for (auto [value, result] : llvm::zip(call.results(), summary.results)) {
      if (!isTensor(value))
        continue;
      Tensor tensor = foreignBuffer(result.isWritable, isIdentity);
      tensor.privateSince = now;
      for (unsigned argument : result.aliasedArguments)
        tensor = either(tensor, operands[argument]);
      if (result.firstAlias != value.index() && isTensor(call.result(result.firstAlias)))
        tensor = either(tensor, tensors[call.result(result.firstAlias)]);
      // An argument with another layout than the callee's is passed as a copy.
      if (result.equalArgument && (!isIdentity || operands[*result.equalArgument].place->isDense))
        tensor.place = operands[*result.equalArgument].place;
      define(value, tensor);
    }
  }

  void visitChoice(Op op, ArrayRef<Tensor> operands) {
    if (op.is(arith::select))
      return define(op.result(), either(operands[1], operands[2]));
    for (Region *region : op.regions()) {
      if (region->empty())
        continue;
      otherBranches.push_back({spans[region->back().back()].end + 1, region->hasOneBlock() ? spans[op].end - 1 : 0});
      visit(*region);
      otherBranches.pop_back();
    }
    SmallVector<Op, 2> exits = exitsOf(op);
    for (Value result : op.results()) {
      if (!isTensor(result) || exits.empty())
        continue;
      Tensor tensor = tensorOf(exits.front().operand(result.index()));
      for (Op exit : exits)
        tensor = either(tensor, tensorOf(exit.operand(result.index())));
      define(result, tensor);
    }
  }

  /// Runs a loop's block on `incoming`, and gives what it passes on. Each tensor passed on has a buffer to itself:
  /// the one that came in at its position, or one allocated in this iteration.
  SmallVector<Tensor, 4> visitIteration(Block &block, ArrayRef<Tensor> incoming, unsigned passedCount) {
    Values arguments = block.arguments().takeBack(incoming.size());
    for (auto [argument, tensor] : llvm::zip(arguments, incoming))
      if (isTensor(argument))
        define(argument, {tensor.aliases, somewhereIn(tensor.place), tensor.privateSince});
    visit(*block.region());

    SmallVector<Tensor, 4> outgoing(passedCount);
    for (auto [index, use] : llvm::enumerate(block.back().operandUses().take_back(passedCount))) {
      if (!isTensor(use.get()))
        continue;
      Tensor tensor = tensorOf(use.get());
      AliasClass &aliases = classOf(tensor);
      bool isUnclaimed = !aliases.claim || aliases.claim->user() != use.user();
      if (index < arguments.size() && isTensor(arguments[index]) && tensor.place == tensors[arguments[index]].place) {
        outgoing[index] = incoming[index];
      } else if (tensor.privateSince >= spans[block.front()].start && tensor.place->isDense && aliases.isWritable &&
                 isUnclaimed) {
        aliases.claim = &use;
        outgoing[index] = newBuffer();
      } else {
        outgoing[index] = giveNewBuffer(use, tensor, {{}, "the next iteration needs a buffer of its own for it"});
      }
    }
    return outgoing;
  }

  void visitLoop(Op loop, ArrayRef<Tensor> operands) {
    ArrayRef<Tensor> inits = operands.take_back(destinations(loop).size());
    Block &first = loop.entryBlock();
    SmallVector<Tensor, 4> results = visitIteration(first, inits, loop.numResults());
    SmallVector<Tensor, 4> again =
        loop.is(scf::while_) ? visitIteration(loop.entryBlock(1), results, inits.size()) : results;
    for (auto [index, argument] : llvm::enumerate(first.arguments().takeBack(inits.size()))) {
      if (!isTensor(argument))
        continue;
      bool isSteady = again[index].place == inits[index].place;
      if (isSteady)
        plan.steady.insert(argument);
      else if (index < results.size() && (!loop.is(scf::while_) || results[index].place == inits[index].place))
        results[index] = {inits[index].aliases, somewhereIn(inits[index].place), inits[index].privateSince};
    }
    for (auto [result, tensor] : llvm::zip(loop.results(), results))
      if (isTensor(result))
        define(result, tensor);
  }

  /// It always writes in place, one insertion after another, so a source that one of them could overwrite is copied.
  void visitParallelInsert(Op insert) {
    Use &source = insert.operandUses()[0], &dest = insert.operandUses()[1];
    auto forall = insert.enclosing(scf::forall);
    auto holdsSource = [&](Value shared) { return &classOf(tensorOf(shared)) == &classOf(tensorOf(source.get())); };
    if (forall && !isInPlaceAlready(dest, tensorOf(dest.get()).place) && llvm::any_of(forall.shared(), holdsSource))
      giveNewBuffer(source, tensorOf(source.get()), {forall.location(), "it is part of an output of this loop"});
  }

  void visitForall(scf::Forall forall, ArrayRef<Tensor> operands) {
    ArrayRef<Tensor> inits = operands.take_back(forall.numResults());
    unsigned outer = std::exchange(sharedBefore, now + 1);
    for (auto [argument, init] : llvm::zip(forall.shared(), inits)) {
      // Without an insertion to say which part is a thread's own, no part may be written.
      bool isInserted = llvm::any_of(
          argument.uses(), [&](Use &use) { return use.user().parent() == forall.inParallel() && insertedWindow(use); });
      define(argument, {init.aliases, init.place, isInserted ? sharedBefore : 0});
    }
    visit(forall.body());
    sharedBefore = outer;
    for (auto [result, init] : llvm::zip(forall.results(), inits))
      define(result, init);
  }

  void defineArguments(func::Func function) {
    for (Value argument : function.body().arguments()) {
      if (!isTensor(argument))
        continue;
      auto stated = function.argumentAttr(argument.index(), "bufferization.writable").as<IntegerAttr>();
      bool isDense = program.options.boundaries == Layouts::Identity &&
                     !function.argumentAttr(argument.index(), "bufferization.buffer_layout");
      define(argument, foreignBuffer(!stated || stated.unsignedValue() != 0, isDense));
    }
  }
};

} // namespace

Plan analyze(Op root, Program &program) { return Analysis(root, program).run(); }

} // namespace shale::bufferize

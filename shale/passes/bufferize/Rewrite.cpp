// Replaces tensors by buffers, in program order, so that each op finds buffers as its operands.
#include "shale/dialect/affine/Ops.h"
#include "shale/dialect/bufferization/Ops.h"
#include "shale/dialect/memref/Ops.h"
#include "shale/dialect/scf/Ops.h"
#include "shale/dialect/tensor/Ops.h"
#include "shale/dialect/vector/Ops.h"
#include "shale/ir/Dominance.h"
#include "shale/passes/bufferize/Buffers.h"
#include "shale/rewrite/Rewriter.h"

#include <llvm/ADT/SmallVectorExtras.h>

namespace shale::bufferize {
namespace {

class Conversion {
public:
  Conversion(Op root, const Plan &plan, const Program &program, Globals &globals, Managed &managed)
      : root(root), plan(plan), program(program), managed(managed),
        b(root.context(), program.options, globals, managed) {}

  void run() {
    for (Region *region : root.regions())
      prepare(*region);
    if (auto function = root.as(func::func); function && program.options.convertsSignatures)
      for (auto [argument, type] : llvm::zip(function.body().arguments(), function.type().inputs()))
        argument.setType(type);
    for (Region *region : root.regions())
      convert(*region);
  }

private:
  bool becomesBuffer(Value value) const {
    Op owner = value.isArgument() ? value.block()->parent() : value.producer();
    return owner.is(func::func) ? program.options.convertsSignatures : program.roleOf(owner) != Role::Unknown;
  }

  /// Notes which ops have tensors, and bridges between those that change and those that stay.
  void prepare(Region &region) {
    for (Block &block : region.blocks()) {
      for (Value argument : block.arguments())
        bridge(argument);
      for (Op op : block.ops()) {
        if (isBridge[op])
          continue;
        if (!op.has(IsolatedFromAbove))
          for (Region *inner : op.regions())
            prepare(*inner);
        if (!hasTensors(op))
          continue;
        needsConversion[op] = program.roleOf(op) != Role::Unknown;
        if (!needsConversion[op] && !program.options.allowsUnknownOps && program.options.dialects.empty() &&
            op.def().dialect() != "func" && !op.has(Terminator))
          op.fail("has no form on buffers; allow-unknown-ops leaves it on tensors");
        for (Value result : op.results())
          bridge(result);
      }
    }
  }

  void bridge(Value tensor) {
    if (!isTensor(tensor))
      return;
    bool isBuffer = becomesBuffer(tensor);
    Op other;
    for (Use &use : tensor.uses()) {
      if ((program.roleOf(use.user()) != Role::Unknown) == isBuffer)
        continue;
      if (!other) {
        Builder after(tensor.context(), tensor.location());
        after.moveAfterDefinition(tensor);
        Type type =
            locatingErrors(tensor.location(), [&] { return bufferType(tensor.type(), program.options.unknown); });
        other = isBuffer ? Op(after.create(bufferization::toTensor, {.buffer = tensor, .result = tensor.type()}))
                         : after.create(bufferization::toBuffer, {tensor, type});
        isBridge[other] = true;
      }
      use.set(other);
    }
  }

  void convert(Region &region) {
    if (region.hasOneBlock())
      return convert(region.front());
    SmallVector<Block *> blocks = reversePostorder(region);
    for (Block *block : llvm::drop_begin(blocks, blocks.empty() ? 0 : 1))
      for (Value argument : block->arguments())
        if (isTensor(argument) && becomesBuffer(argument))
          argument.setType(bufferType(argument.type(), Layouts::Dynamic));
    for (Block *block : blocks)
      convert(*block);
  }

  void convert(Block &block) {
    for (Op op : block.ops())
      locatingErrors(op.location(), [&] { convertWithRegions(op); });
  }

  void convertWithRegions(Op op) {
    Role role = needsConversion[op] ? program.roleOf(op) : Role::Unknown;
    if (role != Role::Unknown && !op.parent().is(scf::inParallel))
      giveNewBuffers(op);
    // Every copy is made before the first insertion.
    if (op.is(scf::inParallel))
      for (Op insert : op.entryBlock().ops())
        giveNewBuffers(insert);
    if (role == Role::Iterates)
      return op.is(scf::forall) ? convertForall(scf::Forall(op)) : convertLoop(op);
    if (!op.has(IsolatedFromAbove))
      for (Region *region : op.regions())
        convert(*region);
    if (role != Role::Unknown)
      convert(op, role);
  }

  /// The ops of a mask or an in_parallel have no room for others beside them.
  void startAt(Op op) {
    b.moveBefore(op.parent().is(vector::mask, scf::inParallel) ? op.parent() : op);
    b.location = op.location();
  }

  void giveNewBuffers(Op op) {
    startAt(op);
    for (Use &use : op.operandUses()) {
      if (const Use *earlier = plan.reused.lookup(&use)) {
        use.set(made[earlier]);
      } else if (Plan::Fresh fresh = plan.fresh.lookup(&use); fresh != Plan::Fresh::No) {
        bool copies = fresh == Plan::Fresh::Copy;
        use.set(made[&use] = copies ? b.copyOf(use.get()) : b.allocateUninitialized(use.get()));
      }
    }
  }

  void passAs(Use &use, Type type) {
    startAt(use.user());
    if (use.get().type() != type)
      use.set(b.as(use.get(), type));
  }

  void convert(Op op, Role role) {
    startAt(op);
    switch (role) {
    case Role::Updates: return convertUpdate(op);
    case Role::Chooses: return convertChoice(op);
    case Role::Calls: return convertCall(op);
    case Role::Passes:
      for (Edge &edge : op.edges())
        for (auto [use, argument] : llvm::zip(op.def().forwarded(op, edge.index()), edge.target->arguments()))
          passAs(use, argument.type());
      return;
    default:
      if (op.is(vector::transferRead, vector::gather))
        return;
      if (Value replacement = b.convert(op))
        op.result().replaceUsesWith(replacement);
      op.erase();
    }
  }

  /// The same op without its tensor results, whose uses have been replaced.
  static void dropTensorResults(Op op) {
    ValueList kept = llvm::filter_to_vector(op.results(), [](Value result) { return !isTensor(result); });
    Op rebuilt = Builder(op).rebuild(op, op.operands(), Values(kept).types());
    for (auto [old, result] : llvm::zip(kept, rebuilt.results()))
      old.replaceUsesWith(result);
    op.erase();
  }

  void convertUpdate(Op op) {
    for (auto [result, init] : llvm::zip(op.results(), destinations(op).take_back(op.numResults())))
      result.replaceUsesWith(init.get());
    if (b.convertUpdate(op))
      op.erase();
    else
      dropTensorResults(op);
  }

  /// Casts the values to one type, and returns it.
  Type unify(ArrayRef<Use *> uses, Type tensor) {
    Type type = uses.empty() ? bufferType(tensor, Layouts::Dynamic) : uses.front()->get().type();
    if (llvm::any_of(uses, [&](Use *use) { return use->get().type() != type; }))
      type = bufferType(tensor, Layouts::Dynamic, memorySpaceOf(type));
    for (Use *use : uses)
      passAs(*use, type);
    return type;
  }

  void convertChoice(Op op) {
    if (op.is(arith::select))
      return op.result().setType(unify({&op.operandUses()[1], &op.operandUses()[2]}, op.result().type()));
    if (op.is(vector::mask)) {
      Op yield = op.entryBlock().back();
      for (Value result : llvm::make_filter_range(op.results(), isTensor))
        result.replaceUsesWith(yield.operand(result.index()));
      yield.eraseOperands([&](unsigned index) { return isTensor(op.result(index)); });
      return dropTensorResults(op);
    }
    SmallVector<Op, 2> exits = exitsOf(op);
    for (Value result : llvm::make_filter_range(op.results(), isTensor)) {
      SmallVector<Use *, 2> yielded;
      for (Op exit : exits)
        yielded.push_back(&exit.operandUses()[result.index()]);
      result.setType(unify(yielded, result.type()));
    }
  }

  void convertCall(Op call) {
    func::Func callee = call.is(func::call) ? func::Call(call).target() : func::Func();
    FunctionType type = callee ? callee.type() : call.operand(0).type().cast<FunctionType>();
    for (auto [use, input] : llvm::zip(call.operandUses().take_back(type.inputs().size()), type.inputs()))
      passAs(use, input);
    for (auto [result, output] : llvm::zip(call.results(), type.results())) {
      if (isTensor(result) && program.options.deallocates && !(callee && callee.isDeclaration()))
        managed.buffers.insert(result);
      // The callee's buffer may say more or less about its sizes than the tensor did.
      Type tensor = result.type(), wanted = output;
      if (isTensor(result) && (tensor.isRanked() != output.isRanked() || tensor.shape() != output.shape()))
        wanted = tensor.isRanked() && output.isRanked() ? output.withShape(tensor.shape())
                                                        : bufferType(tensor, Layouts::Dynamic, memorySpaceOf(output));
      result.setType(output);
      if (wanted != output) {
        Rewriter after(b.after(call));
        Op cast = after.create(memref::cast, {result, wanted});
        after.replaceUsesExcept(result, cast, cast);
      }
    }
  }

  void convertLoop(Op loop) {
    Uses inits = destinations(loop);
    Values arguments = loop.entryBlock().arguments().takeBack(inits.size());
    for (auto [argument, init] : llvm::zip(arguments, inits)) {
      Type type = init.get().type();
      // Later iterations get new buffers, which have no layout.
      if (isTensor(argument) && !plan.steady.contains(argument) && type.isRanked() && type.cast<MemRefType>().layout())
        passAs(init, type = shaped::withDynamicLayout(type));
      argument.setType(type);
    }
    convert(loop.region());

    Types results = arguments.types();
    if (auto whileLoop = loop.as(scf::while_)) {
      results = whileLoop.condition().values().types();
      for (auto [argument, type] : llvm::zip(whileLoop.after().arguments(), results))
        argument.setType(type);
      convert(whileLoop.after());
    }
    for (auto [use, argument] : llvm::zip(loop.regions().back()->front().back().operandUses(), arguments))
      passAs(use, argument.type());
    for (auto [result, type] : llvm::zip(loop.results(), results))
      result.setType(type);
  }

  void convertForall(scf::Forall forall) {
    ValueList buffers = forall.inits().toList();
    for (auto [argument, result, buffer] : llvm::zip(forall.shared(), forall.results(), buffers)) {
      argument.replaceUsesWith(buffer);
      result.replaceUsesWith(buffer);
    }
    convert(forall.body());
    forall.entryBlock().eraseArguments([&](unsigned index) { return index >= forall.rank(); });
    forall.setOperands(forall.initsField, {});
    dropTensorResults(forall);
  }

  Op root;
  const Plan &plan;
  const Program &program;
  Managed &managed;
  Buffers b;
  DenseMap<const Use *, Value> made;
  SideTable<bool> needsConversion, isBridge;
};

} // namespace

void rewrite(Op root, const Plan &plan, const Program &program, Globals &globals, Managed &managed) {
  Conversion(root, plan, program, globals, managed).run();
}

} // namespace shale::bufferize

// Finds the runs of ops that can be planned, and replaces them.
#include "shale/kernels/Kernels.h"

#include "shale/dialect/builtin/Ops.h"
#include "shale/dialect/memref/Ops.h"
#include "shale/dialect/scf/Ops.h"
#include "shale/dialect/tensor/Ops.h"
#include "shale/ir/Effects.h"
#include "shale/kernels/Functions.h"
#include "shale/plan/Import.h"

namespace shale::kernels {
namespace {

using namespace plan;

/// Calls a function that reads its inputs and overwrites its inits, all as dense memrefs.
struct Launch : Op {
  SHALE_FIELDS(Launch, (Attribute<SymbolRefAttr>, callee, FlatSymbol), (Operands, inputs), (Operands, inits),
               (Results, outputs))
};

const Def<Launch> launch({
    .name = "shale.launch",
    .traits = DestinationStyle | KnownEffects,
    .syntax = "$callee (`ins` `(` $inputs^ `:` type($inputs) `)`)? `outs` `(` $inits `:` type($inits) `)` attr-dict "
              "(`->` type($outputs)^)?",
    .effects =
        [](Launch op, AddEffect add) {
          for (const Use &use : op.operandUses())
            if (use.get().type().isMemRef())
              add(use.index() < op.inputs().size() ? Effect::Read : Effect::Write, use.get());
        },
    .inits = [](Launch op) { return op.operandUses(Launch::initsField); },
});

Value emitHere(Builder &builder, Expr size) {
  return emitSize(builder, size, [](Expr symbol) { return symbol.value(); });
}

/// Plain loops are as good for an op on memrefs with fewer iterations than this.
constexpr int64_t fewIterations = 512;

class Planner {
public:
  Planner(Op module, const Options &options) : options(options), pool(module.context()), writer(module, options) {}

  void planBlock(Block &block) {
    std::optional<Importer> run;
    for (Op op : block.ops()) {
      auto isTensor = [](Value value) { return value.type().isTensor(); };
      if (!run && llvm::any_of(op.results(), isTensor))
        run.emplace(graphs.emplace_back(pool, options), op);
      if (run && op.next() && (run->absorb(op) || resolveDim(*run, op)))
        continue;
      if (run && endsRun(*run, op)) {
        replace(*run, op);
        run.reset();
      }
      if (auto structured = linalg::Structured::of(op)) {
        if (!(structured.isOnBuffers() && planOnBuffers(structured)) && options.explanation && !op.is(linalg::fill))
          explainLoops(op);
        continue;
      }
      for (Region *region : op.regions())
        for (Block &inner : region->blocks())
          planBlock(inner);
    }
  }

  std::string drawing() const { return writer.drawing.text(); }

private:
  void explainLoops(Op op) {
    if (options.draws)
      return writer.drawing.addLoops(op);
    *options.explanation << concat("plain loops, ", sourceLines(op.context(), op.location()), "\n  ", op.opName(),
                                   "\n");
  }

  static bool resolveDim(Importer &run, Op op) {
    if (!op.is(tensor::dim) || !run.isPending(op.operand(0)))
      return false;
    Expr size = run.scalar(op.result());
    if (size.is(Kind::Symbol) && size.value() == op.result())
      return false;
    Builder builder(op);
    op.result().replaceUsesWith(emitHere(builder, size));
    op.erase();
    return true;
  }

  /// Kernels move down past checks and scalar work, but not past what needs their results or may change their inputs.
  static bool endsRun(const Importer &run, Op op) {
    if (llvm::any_of(op.operands(), [&](Value operand) { return run.isPending(operand); }))
      return true;
    if (isCheck(op) || (op.is(linalg::fill) && isEffectFree(op)))
      return false;
    return !op.regions().empty() || !op.next() || op.has(DestinationStyle) || !isEffectFree(op);
  }

  void replace(Importer &run, Op next) {
    SmallVector<Importer::Result> results = run.finish();
    if (!results.empty()) {
      Builder builder(next);
      builder.location = run.ops().back().location();
      SmallVector<std::pair<Tensor *, Type>> stored;
      ValueList inits;
      for (const auto &[value, sizes, tensor] : results) {
        Type type = value.type();
        ValueList dynamicSizes;
        for (auto [size, written] : llvm::zip(sizes, type.shape()))
          if (written.isDynamic())
            dynamicSizes.push_back(emitHere(builder, size));
        inits.push_back(builder.create(tensor::empty, {dynamicSizes, type}));
        stored.emplace_back(tensor, MemRefType::get(type.shape(), type.element()));
      }
      auto [function, inputs] = writer.write(run.planned(), stored, builder.location);
      Op op = builder.create(launch, {SymbolRefAttr::get(function.name()), inputs, inits, Values(inits).types()});
      for (auto [result, value] : llvm::zip(results, op.results())) {
        result.value.replaceUsesWith(value);
        if (options.draws)
          writer.drawing.join(value, *result.tensor);
      }
    }
    for (Op op : llvm::reverse(run.ops()))
      op.erase();
  }

  /// Whether the memory of two tensors is disjoint. Strides that are not positive count as overlap.
  static Value areApart(Builder &builder, Graph &graph, const Tensor &a, const Tensor &b) {
    auto bounds = [&](const Tensor &tensor) {
      Expr base =
          graph.pool.symbol(builder.create(memref::extractAlignedPointer, {tensor.input, builder.context().index}));
      auto bytes = int64_t(llvm::PowerOf2Ceil(storageBytes(tensor.element)));
      return std::pair(base + tensor.start * bytes, base + spanOf(graph, tensor) * bytes);
    };
    auto [aStart, aEnd] = bounds(a);
    auto [bStart, bEnd] = bounds(b);
    Expr gap = maximum(aStart - bEnd, bStart - aEnd);
    for (Expr stride : llvm::concat<const Expr>(a.strides, b.strides))
      gap = stride.known() > 0 ? gap : minimum(gap, stride + -1);
    return emitHere(builder, compareIndices(arith::IntPredicate::Sge, gap, graph.pool.index(0)));
  }

  /// A kernel reorders iterations, so the op stays for when an input turns out to overlap its init.
  bool planOnBuffers(linalg::Structured op) {
    double iterations = 1;
    for (Size size : op.staticLoopSizes())
      iterations *= double(size.isStatic() ? size.value() : fewIterations);
    Graph &graph = graphs.emplace_back(pool, options);
    Importer importer(graph, op);
    Tensor *written = iterations >= fewIterations ? importer.absorbOnBuffers(op) : nullptr;
    if (!written)
      return false;
    importer.finish();
    Builder builder(op);
    Value init = op.inits()[0], isSafe;
    auto isFresh = [](Value memref) { return memref::skipViews(memref).producer().is(memref::alloc, memref::alloca_); };
    for (const Use &use : op.inputUses()) {
      Value input = use.get();
      if (!input.type().isMemRef() || (input == init && op.map(use) == op.maps().back() && op.map(use).isPermutation()))
        continue;
      if (isFresh(input) && isFresh(init) && memref::skipViews(input) != memref::skipViews(init))
        continue;
      Value apart = areApart(builder, graph, *importer.tensorFor(input), *written);
      isSafe = isSafe ? builder.create(arith::andI, {isSafe, apart}) : apart;
    }
    auto [function, inputs] = writer.write(graph, {}, op.location());
    auto call = [&](Builder &at) { func::createCall(at, function, inputs); };
    if (isSafe)
      scf::buildIf(builder, isSafe, call, [&](Builder &otherwise) { otherwise.clone(op); });
    else
      call(builder);
    op.erase();
    return true;
  }

  const Options &options;
  Pool pool;
  /// Expressions in the pool refer to their tensors.
  std::deque<Graph> graphs;
  FunctionWriter writer;
};

/// Views and sizes that only absorbed ops used would otherwise still be computed.
void eraseDeadOps(Block &block) {
  for (Op op : block.opsReversed()) {
    if (isDead(op) && !op.has(Terminator))
      op.erase();
    else
      for (Region *region : op.regions())
        for (Block &inner : region->blocks())
          eraseDeadOps(inner);
  }
}

} // namespace

void planKernels(Op module, const Options &options) {
  Planner planner(module, options);
  for (Op op : llvm::to_vector(module.entryBlock().ops()))
    if (auto function = op.as(func::func))
      for (Block &block : function.body().blocks()) {
        planner.planBlock(block);
        eraseDeadOps(block);
      }
  if (options.draws && options.explanation)
    *options.explanation << planner.drawing();
}

void lowerLaunches(Op module) {
  module.walk([&](Op any) {
    auto op = any.as(launch);
    if (!op)
      return;
    Builder builder(op);
    func::Func callee(findSymbol(module, op.callee().leaf()));
    ValueList arguments = op.operands().toList(), copies;
    SmallVector<std::pair<Value, Value>> copiesBack;
    for (auto [index, argument, type] : llvm::enumerate(arguments, callee.type().inputs())) {
      if (argument.type() == type)
        continue;
      if (argument.type().cast<MemRefType>().hasIdentityLayout()) {
        argument = shaped::castTo(builder, argument, type);
        continue;
      }
      Value dense =
          copies.emplace_back(builder.create(memref::alloc, {type, shaped::dynamicSizesOf(builder, argument)}));
      if (index < op.inputs().size())
        builder.create(memref::copy, {argument, dense});
      else
        copiesBack.emplace_back(dense, argument);
      argument = dense;
    }
    func::createCall(builder, callee, arguments);
    for (auto [dense, strided] : copiesBack)
      builder.create(memref::copy, {dense, strided});
    for (Value dense : copies)
      builder.create(memref::dealloc, {dense});
    op.erase();
  });
}

} // namespace shale::kernels

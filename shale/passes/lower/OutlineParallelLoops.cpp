// Moves the body of each outermost parallel loop into a function of its own, for the thread pool to call.
#include "shale/dialect/func/Ops.h"
#include "shale/dialect/llvm/Lowering.h"
#include "shale/dialect/memref/Ops.h"
#include "shale/dialect/scf/Ops.h"
#include "shale/dialect/vector/Ops.h"
#include "shale/passes/lower/Formula.h"
#include "shale/passes/lower/LowerToLLVM.h"

namespace shale {
namespace {

/// About how many ops a thread must be given for that to beat running them on the caller's.
constexpr int64_t opsWorthAThread = 16384;

class Outliner {
public:
  Outliner(Op module, bool strictFp) : module(module), strictFp(strictFp) {}
  void outlineLoopsOf(func::Func function);

private:
  bool mayPrint(Op root);
  void outline(Op loop, func::Func function);

  bool mayReorder(Op loop) const {
    return loop.is(scf::parallel) &&
           !(strictFp && llvm::any_of(loop.results().types(), [](Type type) { return type.isFloat(); }));
  }

  Op module;
  bool strictFp;
  DenseMap<Op, bool> printing;
  unsigned tasks = 0;
};

/// Such a loop stays on one thread, so that its output comes in order.
bool Outliner::mayPrint(Op root) {
  if (auto [known, isNew] = printing.try_emplace(root, false); !isNew)
    return known->second;
  bool prints = !root.walkPreorder([&](Op op) {
    auto call = op.as(func::call);
    bool stops = op.is(vector::print, func::callIndirect) ||
                 (call && (call.target().isDeclaration() || mayPrint(call.target())));
    return stops ? Walk::Stop : Walk::Continue;
  });
  return printing[root] = prints;
}

/// A rough count of the ops that one run of a block executes.
int64_t costOf(Block &block) {
  int64_t cost = 0;
  for (Op op : block.ops()) {
    auto loop = op.as(scf::for_);
    int64_t repeats = loop ? std::min<uint64_t>(loop.tripCount().value_or(opsWorthAThread), opsWorthAThread) : 1;
    cost += op.is(func::call, scf::while_, scf::parallel, scf::forall) ? opsWorthAThread : 1;
    for (Region *region : op.regions())
      for (Block &inner : region->blocks())
        cost += repeats * costOf(inner);
  }
  return std::clamp<int64_t>(cost, 1, opsWorthAThread);
}

/// The lower bound, step and number of iterations in each dimension.
struct Domain {
  Domain(Builder &b, Op loop) {
    ValueList upper;
    if (auto forall = loop.as(scf::forall))
      lower = b.materialize(forall.lower()), upper = b.materialize(forall.upper()),
      steps = b.materialize(forall.steps());
    else if (auto parallel = loop.as(scf::parallel))
      lower = parallel.lower().toList(), upper = parallel.upper().toList(), steps = parallel.steps().toList();
    for (auto [from, to, step] : llvm::zip(lower, upper, steps)) {
      Value span = b.createOrFold(arith::maxSI, {b.createOrFold(arith::subI, {to, from}), b.indexConstant(0)});
      // A loop that never runs may have any step.
      Value divisor = b.createOrFold(arith::maxSI, {step, b.indexConstant(1)});
      counts.push_back(b.createOrFold(arith::ceilDivUI, {span, divisor}));
      total = total ? b.createOrFold(arith::mulI, {total, counts.back()}) : counts.back();
    }
  }
  Value counter(Builder &b, unsigned dimension, Value iteration) const {
    return b.createOrFold(arith::addI, {b.createOrFold(arith::mulI, {iteration, steps[dimension]}), lower[dimension]});
  }
  ValueList lower, steps, counts;
  Value total;
};

/// Visits the iterations from `begin` to `end`, in row-major order. The innermost dimension stays a plain loop.
void buildRange(Builder &b, const Domain &domain, Value begin, Value end, function_ref<void(Builder &, Values)> body) {
  unsigned last = domain.counts.size() - 1;
  Value zero = b.indexConstant(0), one = b.indexConstant(1), width = domain.counts[last];
  ValueList counters(last + 1);
  auto buildRow = [&](Builder &outer, Value from, Value to) {
    scf::buildFor(outer, from, to, one, [&](Builder &inner, Value column) {
      counters[last] = domain.counter(inner, last, column);
      body(inner, counters);
    });
  };
  if (last == 0)
    return buildRow(b, begin, end);
  Value firstRow = b.createOrFold(arith::divUI, {begin, width}),
        endRow = b.createOrFold(arith::ceilDivUI, {end, width});
  scf::buildFor(b, firstRow, endRow, one, [&](Builder &r, Value row) {
    Value start = r.createOrFold(arith::mulI, {row, width});
    for (unsigned dimension = last; dimension-- > 1;) {
      counters[dimension] = domain.counter(r, dimension, r.createOrFold(arith::remUI, {row, domain.counts[dimension]}));
      row = r.createOrFold(arith::divUI, {row, domain.counts[dimension]});
    }
    counters[0] = domain.counter(r, 0, row);
    Value from = r.create(arith::maxSI, {r.create(arith::subI, {begin, start}), zero});
    buildRow(r, from, r.create(arith::minSI, {r.create(arith::subI, {end, start}), width}));
  });
}

/// The kind of a combiner that is one op on its two arguments.
std::optional<arith::AtomicKind> kindOf(Region &combiner) {
  Block &block = combiner.front();
  Op op = block.front();
  if (op.next() != block.back() || op.numOperands() != 2 || !op.results().equals(block.back().operands()) ||
      !op.result().type().isScalar() || arith::overflowOf(op) != arith::Overflow::None ||
      !std::ranges::is_permutation(op.operands().toList(), block.arguments().toList()))
    return std::nullopt;
  return arith::atomicKindOf(op.def());
}

/// Replaces a loop with reductions by one without, each iteration of which reduces a piece of it, and returns that.
/// The pieces depend only on the loop, so its result never depends on the threads. Null if it cannot be done.
Op splitReductions(scf::Parallel loop, const Domain &domain, int64_t leastPiece) {
  using formula::Term;
  constexpr int64_t mostPieces = 32;
  SmallVector<arith::AtomicKind> kinds;
  for (Region *combiner : loop.reduce().combiners()) {
    std::optional<arith::AtomicKind> kind = kindOf(*combiner);
    if (!kind)
      return {};
    kinds.push_back(*kind);
  }
  Rewriter r(loop);
  Value rows = domain.counts[0], zero = r.indexConstant(0), one = r.indexConstant(1);
  Value pieces = Term{&r, domain.total}(arith::divUI, leastPiece)(arith::minUI, mostPieces)(
                     arith::minUI, Term{&r, rows})(arith::maxUI, 1)
                     .value;
  Value length = r.create(arith::mulI, {r.create(arith::ceilDivUI, {rows, pieces}), loop.steps()[0]});

  ValueList inits = loop.inits().toList(), identities, partials;
  for (auto [kind, init] : llvm::zip(kinds, inits)) {
    identities.push_back(kind == arith::AtomicKind::AddF ? arith::real(r, init.type(), -0.0)
                                                         : r.constant(arith::identity(kind, init.type())));
    partials.push_back(r.create(memref::alloca_, {MemRefType::get(Size(mostPieces), init.type())}));
  }
  Op outer = scf::buildParallel(r, zero, pieces, one, [&](Builder &b, Values piece) {
    Term first = Term{&b, piece[0]} * Term{&b, length} + Term{&b, loop.lower()[0]};
    Value end = (first + Term{&b, length})(arith::minSI, Term{&b, loop.upper()[0]}).value;
    ValueList operands = loop.operands().toList();
    operands[0] = first.value;
    operands[loop.lower().size()] = end;
    llvm::copy(identities, operands.end() - identities.size());
    for (auto [result, partial] : llvm::zip(b.rebuild(loop, operands, loop.results().types()).results(), partials))
      b.create(memref::store, {result, partial, piece});
  });
  r.replace(loop, scf::buildFor(r, zero, pieces, one, inits, [&](Builder &b, Value piece, Values sofar) {
              ValueList next;
              for (auto [kind, value, partial] : llvm::zip(kinds, sofar, partials))
                next.push_back(arith::combine(b, kind, value, b.create(memref::load, {partial, piece})));
              return next;
            }));
  return outer;
}

void Outliner::outline(Op loop, func::Func function) {
  Context &context = loop.context();
  Rewriter rewriter(loop);
  Domain domain(rewriter, loop);
  bool isKernel = bool(function.findAttr(llvmir::kernelAttr));
  int64_t leastShare = isKernel ? 1 : opsWorthAThread / costOf(loop.entryBlock());
  if (domain.total.constantInt().value_or(INT64_MAX) < 2 * leastShare)
    return;
  if (loop.numResults() != 0) {
    if (Op pieces = splitReductions(scf::Parallel(loop), domain, leastShare))
      outline(pieces, function);
    return;
  }

  Builder b = rewriter.after(function);
  StringAttr name = freshSymbolName(module, concat(function.name().text(), ".task", tasks++));
  func::Func task = func::define(b, name.text(), FunctionType::get(context, {context.index, context.index}, {}));
  task.setAttr(llvmir::taskAttr, IntegerAttr::get(context.i64, leastShare));
  task.setAttr(llvmir::kernelAttr, function.findAttr(llvmir::kernelAttr));
  Block &entry = task.entryBlock();
  b.moveToEnd(entry);
  buildRange(b, domain, entry.argument(0), entry.argument(1), [&](Builder &inner, Values counters) {
    loop.entryBlock().back().erase();
    rewriter.inlineBlock(loop.entryBlock(), *inner.block(), inner.position(), counters);
  });
  b.create(func::return_);

  // What the task uses from outside becomes an argument, or is made again if it is a constant.
  DenseSet<const Block *> inside;
  task.walk([&](Op op) { inside.insert(op.block()); });
  ValueList arguments = {rewriter.indexConstant(0), domain.total};
  Mapping captured;
  task.walk([&](Op op) {
    for (Use &use : op.operandUses()) {
      Value value = use.get();
      if (inside.contains(value.block()))
        continue;
      if (!captured.contains(value) && value.constant()) {
        b.atStart(entry).clone(value.producer(), captured);
      } else if (!captured.contains(value)) {
        captured.map(value, entry.addArgument(value.type()));
        arguments.push_back(value);
      }
      use.set(captured[value]);
    }
  });
  task.setType(FunctionType::get(context, entry.arguments().types(), {}));
  func::createCall(rewriter, task, arguments);
  rewriter.erase(loop);
}

void Outliner::outlineLoopsOf(func::Func function) {
  std::vector<Op> loops;
  function.walkPreorder([&](Op op) {
    if (!op.is(scf::parallel, scf::forall) || (op.numResults() != 0 && !mayReorder(op)) ||
        op.entryBlock().numArguments() == 0 || mayPrint(op))
      return Walk::Continue;
    loops.push_back(op);
    return Walk::SkipRegions;
  });
  for (Op loop : loops)
    outline(loop, function);
}

} // namespace

void outlineParallelLoops(Op module, bool strictFp) {
  Outliner outliner(module, strictFp);
  for (Op op : module.entryBlock().ops())
    if (op.is(func::func) && !op.findAttr(llvmir::taskAttr))
      outliner.outlineLoopsOf(func::Func(op));
}

} // namespace shale

// --convert-scf-to-cf: structured control flow becomes branches between blocks.
#include "shale/dialect/arith/Ops.h"
#include "shale/dialect/cf/Ops.h"
#include "shale/dialect/scf/Simplify.h"
#include "shale/rewrite/Pass.h"

namespace shale {
namespace {

using scf::spliceRegion;
using scf::splitAfter;

/// Whether adding the step to the last counter might wrap around. Signed arithmetic on indices is assumed not to.
bool mayWrap(scf::For op) {
  std::optional<APInt> step = arith::matchInteger(op.step()), upper = arith::matchInteger(op.upper());
  if ((op.counter().type().isIndex() && !op.isUnsigned()) || step == 1)
    return false;
  bool wraps = true;
  if (step && upper)
    (void)(op.isUnsigned() ? upper->uadd_ov(*step, wraps) : upper->sadd_ov(*step, wraps));
  return wraps;
}

Value nextCounter(Builder b, scf::For op, Value counter, bool isGuarded) {
  Value step = op.step();
  if (isGuarded && mayWrap(op))
    step = b.create(arith::minUI, {step, b.create(arith::subI, {op.upper(), counter})});
  return b.create(arith::addI, {counter, step});
}

void lowerFor(Rewriter &b, scf::For op, bool isGuarded = false) {
  Block &exit = splitAfter(op), &header = op.entryBlock();
  Op yield = op.yield();
  Value counter = op.counter();
  Value next = nextCounter(b.before(yield), op, counter, isGuarded);
  Block &body = header.splitAt(header.front());
  exit.region()->takeBlocks(op.body(), &exit);
  auto jump = [&](Builder at, Value first, Values carried) {
    ValueList arguments{first};
    llvm::append_range(arguments, carried);
    at.create(cf::br, {&header, arguments});
  };
  jump(b.before(yield), next, yield.operands());
  b.erase(yield);
  jump(b, op.lower(), op.inits());
  Builder test = b.atEnd(header);
  auto less = op.isUnsigned() ? arith::IntPredicate::Ult : arith::IntPredicate::Slt;
  test.create(cf::condBr, {test.create(arith::cmpI, {less, counter, op.upper()}), &body, {}, &exit});
  b.replace(op, header.arguments().dropFront());
}

void lowerIf(Rewriter &b, scf::If op) {
  if (op.def().foldInPlace(op))
    b.changed(op);
  Block *join = &splitAfter(op);
  if (op.numResults() != 0) {
    Block &rest = join->splitAt(join->front());
    join->addArguments(op.results().types(), op.location());
    b.atEnd(*join).create(cf::br, {&rest});
  }
  b.create(cf::condBr,
           {op.condition(), spliceRegion(b, op.thenRegion(), *join), {}, spliceRegion(b, op.elseRegion(), *join)});
  b.replace(op, join->arguments());
}

void lowerWhile(Rewriter &b, scf::While op) {
  Block &exit = splitAfter(op), &before = op.before().front(), *after = &op.after().front();
  scf::Condition condition = op.condition();
  Op yield = op.yield();
  exit.region()->takeBlocks(op.before(), &exit);
  if (after->hasOneOp() && yield.operands().equals(after->arguments())) {
    after = &before;
  } else {
    exit.region()->takeBlocks(op.after(), &exit);
    b.replace(yield, b.before(yield).create(cf::br, {&before, yield.operands()}));
  }
  b.create(cf::br, {&before, op.inits()});
  b.before(condition).create(cf::condBr, {condition.condition(), after, condition.values(), &exit});
  b.replace(op, condition.values());
  b.erase(condition);
}

void lowerIndexSwitch(Rewriter &b, scf::IndexSwitch op) {
  Block &exit = splitAfter(op);
  exit.addArguments(op.results().types(), op.location());
  SmallVector<cf::Jump> jumps(1);
  SmallVector<APInt> values;
  for (auto [value, region] : llvm::zip(op.cases(), op.caseRegions())) {
    values.emplace_back(64, value);
    jumps.push_back({spliceRegion(b, *region, exit)});
  }
  jumps.front().target = spliceRegion(b, op.defaultRegion(), exit);
  cf::buildSwitch(b, b.create(arith::indexCast, {op.selector(), op.context().i64}), values, jumps);
  b.replace(op, exit.arguments());
}

/// Replaces a parallel op by a nest of loops around `body`, whose terminator may reduce, and lowers those.
void lowerNest(Rewriter &b, Op op, Values lower, Values upper, Values steps, Values inits) {
  Block *innermost = nullptr;
  ValueList results =
      scf::buildLoopNest(b, lower, upper, steps, inits, [&](Builder &inner, Values counters, Values carried) {
        innermost = inner.block();
        Op end = op.entryBlock().back();
        b.inlineBlock(op.entryBlock(), *innermost, inner.position(), counters);
        return scf::inlineReductions(end, b, carried);
      });
  SmallVector<scf::For> loops;
  for (Block *block = innermost; block != op.block(); block = block->parent().block())
    loops.emplace_back(block->parent());
  b.replace(op, results);
  for (scf::For loop : llvm::reverse(loops)) {
    b.startAt(loop);
    lowerFor(b, loop);
  }
}

void lower(Rewriter &b, Op op, bool guardsCounters) {
  b.startAt(op);
  if (op.is(scf::for_))
    lowerFor(b, scf::For(op), guardsCounters);
  else if (op.is(scf::if_))
    lowerIf(b, scf::If(op));
  else if (op.is(scf::while_))
    lowerWhile(b, scf::While(op));
  else if (op.is(scf::executeRegion))
    scf::inlineAsBlocks(scf::ExecuteRegion(op), b);
  else if (op.is(scf::indexSwitch))
    lowerIndexSwitch(b, scf::IndexSwitch(op));
  else if (scf::Parallel loop = op.as(scf::parallel))
    lowerNest(b, op, loop.lower(), loop.upper(), loop.steps(), loop.inits());
  else if (scf::Forall forall = op.as(scf::forall)) {
    op.require(op.numResults() == 0, "cannot become branches while it has shared outputs; bufferize it first");
    ValueList lower = b.materialize(forall.lower()), upper = b.materialize(forall.upper());
    lowerNest(b, op, lower, upper, b.materialize(forall.steps()), {});
  }
}

/// Outer ops first and later ops first, so that no op or block is moved more than once.
void collect(Op parent, SmallVectorImpl<Op> &ops) {
  for (Region *region : parent.regions())
    for (Block &block : region->blocks())
      for (Op op : block.opsReversed())
        if (!op.regions().empty()) {
          ops.push_back(op);
          collect(op, ops);
        }
}

const PassDef pass({
    .name = "convert-scf-to-cf",
    .summary = "Lower structured control flow to branches",
    .options = {{"allow-pattern-rollback", "Accepted for compatibility; it changes nothing", "true"},
                {"guard-counters", "End a loop whose next counter would wrap around", "false"}},
    .run =
        [](Op root, const PassOptions &options) {
          bool guardsCounters = options.flag("guard-counters");
          SmallVector<Op> ops;
          collect(root, ops);
          Rewriter rewriter(root.context());
          for (Op op : ops)
            if (!op.isErased())
              lower(rewriter, op, guardsCounters);
        },
});

} // namespace
} // namespace shale

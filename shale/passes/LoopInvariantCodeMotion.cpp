// --loop-invariant-code-motion: moves what is the same on every trip out of its loop.
#include "shale/dialect/affine/Ops.h"
#include "shale/dialect/scf/Ops.h"
#include "shale/rewrite/Pass.h"

namespace shale {
namespace {

bool isBelow(Mixed lower, Mixed upper) { return lower.known() && lower.known() < upper.known(); }

/// Whether the loop's first region provably runs.
bool runs(Op loop) {
  auto allBelow = [](const auto &lower, const auto &upper) { return llvm::equal(lower, upper, isBelow); };
  if (auto op = loop.as(scf::for_))
    return op.tripCount() > 0 || (!op.isUnsigned() && isBelow(op.lower(), op.upper()));
  if (auto op = loop.as(affine::for_))
    return op.tripCount() > 0;
  if (auto op = loop.as(scf::parallel))
    return allBelow(op.lower(), op.upper());
  if (auto op = loop.as(scf::forall))
    return allBelow(op.lower(), op.upper());
  return loop.is(scf::while_);
}

/// Whether the op may print, fail an assertion or do something unknown, any of which must come before a later fault.
bool isObservable(Op op) {
  bool writesAnywhere = false;
  return !visitEffects(op, [&](Effect effect, Value on) {
    writesAnywhere |= !on && includes(effect, Effect::Write);
  }) || writesAnywhere;
}

bool usesNothingFrom(Op op, const Block &body) {
  return op.walkPreorder([&](Op inner) {
    return llvm::any_of(inner.operands(), [&](Value operand) { return operand.block() == &body; }) ? Walk::Stop
                                                                                                   : Walk::Continue;
  });
}

void hoist(Op loop) {
  for (Region *region : loop.regions()) {
    // An op that is sure to run may move even if it could be undefined.
    bool isSureToRun = region->index() == 0 && runs(loop);
    for (Op op : region->front().ops()) {
      if (op.has(Terminator))
        break;
      if (usesNothingFrom(op, region->front()) && isEffectFree(op) &&
          (isSpeculatable(op) || (isSureToRun && !op.has(Loop))))
        op.moveBefore(loop);
      else
        isSureToRun = isSureToRun && !isObservable(op);
    }
  }
}

const PassDef pass({
    .name = "loop-invariant-code-motion",
    .summary = "Hoist what does not change out of loops",
    .run =
        [](Op root, const PassOptions &) {
          root.walk([&](Op op) {
            if (op != root && op.is(scf::for_, scf::while_, scf::parallel, scf::forall, affine::for_, affine::parallel))
              hoist(op);
          });
        },
});

} // namespace
} // namespace shale

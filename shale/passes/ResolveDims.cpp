// --resolve-shaped-type-result-dims: computes the `dim` of an op's result from the op's operands.
#include "shale/passes/ResolveDims.h"

#include "shale/dialect/builtin/Ops.h"
#include "shale/dialect/memref/Ops.h"
#include "shale/dialect/scf/Ops.h"
#include "shale/dialect/shaped/Specs.h"
#include "shale/dialect/tensor/Ops.h"
#include "shale/rewrite/Pass.h"

namespace shale {

/// As in MLIR, each `dim` is traced back by itself, which is quadratic on a chain of ops. So after a fixed amount of
/// that work, each size is computed once, just after its op, and shared.
class Resolver {
public:
  void run(Op root) {
    auto pattern = [this](shaped::Dim op, Rewriter &rewriter) { return resolve(op, rewriter); };
    PatternSet patterns = PatternSet().add(tensor::dim, pattern).add(memref::dim, pattern);
    applyGreedily(root, patterns);
    for (Op holder : holders.values())
      holder.erase();
    if (!holders.empty())
      applyGreedily(root, PatternSet());
  }

private:
  static constexpr unsigned unsharedSteps = 10000;

  bool resolve(shaped::Dim op, Rewriter &rewriter) {
    Value source = op.source();
    if (scf::Forall loop = source.isArgument() ? source.block()->parent().as(scf::forall) : scf::Forall())
      return rewriter.setOperand(op.operandUses().front(), loop.inits()[source.index() - loop.rank()]);
    std::optional<unsigned> dimension = shaped::knownDimension(op);
    if (!dimension || source.isArgument())
      return false;
    if (Op holder = holders.lookup({source, *dimension}))
      return rewriter.replace(op, holder.operands());
    bool shares = steps >= unsharedSteps;
    Builder builder = shares ? rewriter.after(source.producer()) : rewriter;
    std::optional<Mixed> resolved = shaped::resolveSize(builder, source, *dimension);
    if (!resolved)
      return false;
    ++steps;
    Value size = builder.materialize(*resolved);
    if (shares)
      holders[{source, *dimension}] = Builder(op.context()).create(builtin::unrealizedCast, {{size}, {size.type()}});
    return rewriter.replace(op, size);
  }

  unsigned steps = 0;
  /// Ops in no block, each of which keeps a size alive and follows its replacements.
  DenseMap<std::pair<Value, unsigned>, Op> holders;
};

namespace {

// No op that we have gives the shape of an unranked result, so the two passes are one.
PassSpec resolveDims(StringRef name) {
  return {
      .name = name,
      .summary = "Compute the sizes of ops' results from their operands",
      .options = {{"error-on-pattern-iteration-limit", "Accepted and ignored", "true"}},
      .run = [](Op root, const PassOptions &) { Resolver().run(root); },
  };
}

const PassDef anyRank(resolveDims("resolve-shaped-type-result-dims"));
const PassDef ranked(resolveDims("resolve-ranked-shaped-type-result-dims"));

} // namespace
} // namespace shale

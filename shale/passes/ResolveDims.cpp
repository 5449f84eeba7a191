// --resolve-shaped-type-result-dims: computes the `dim` of an op's result from the op's operands.
#include "shale/passes/ResolveDims.h"

#include "shale/dialect/builtin/Ops.h"
#include "shale/dialect/memref/Ops.h"
#include "shale/dialect/scf/Ops.h"
#include "shale/dialect/shaped/Specs.h"
#include "shale/dialect/tensor/Ops.h"
#include "shale/rewrite/Pass.h"

namespace shale {

bool resolveDim(shaped::Dim op, Rewriter &rewriter) {
  Value source = op.source();
  if (scf::Forall loop = source.isArgument() ? source.block()->parent().as(scf::forall) : scf::Forall())
    return rewriter.setOperand(op.operandUses().front(), loop.inits()[source.index() - loop.rank()]);
  std::optional<unsigned> dimension = shaped::knownDimension(op);
  std::optional<Mixed> size = dimension ? shaped::resolveSize(rewriter, source, *dimension) : std::nullopt;
  return size && rewriter.replace(op, rewriter.materialize(*size));
}

static void applyToDims(Op root, function_ref<bool(shaped::Dim, Rewriter &)> pattern,
                        const GreedyOptions &options = {}) {
  applyGreedily(root, PatternSet().add(tensor::dim, pattern).add(memref::dim, pattern), options);
}

void resolveDimsTogether(Op root) {
  // Ops in no block, each of which keeps a size alive and follows its replacements.
  DenseMap<std::pair<Value, unsigned>, Op> holders;
  auto share = [&](shaped::Dim op, Rewriter &rewriter) {
    std::optional<unsigned> dimension = shaped::knownDimension(op);
    if (!dimension || op.source().isArgument())
      return resolveDim(op, rewriter);
    std::pair key(op.source(), *dimension);
    Builder builder = rewriter.after(op.source().producer());
    if (!holders.contains(key)) {
      std::optional<Mixed> size = shaped::resolveSize(builder, op.source(), *dimension);
      if (!size)
        return false;
      holders[key] =
          Builder(op.context()).create(builtin::unrealizedCast, {{builder.materialize(*size)}, {op.context().index}});
    }
    return rewriter.replace(op, holders[key].operands());
  };
  applyToDims(root, share, {.topDown = true});
  for (Op holder : holders.values())
    holder.erase();
  applyGreedily(root, PatternSet());
}

namespace {

/// MLIR traces each `dim` back by itself, which is quadratic on a chain of ops, so that gets a fixed number of steps.
void resolveAll(Op root, const PassOptions &) {
  constexpr unsigned mostSteps = 10000;
  unsigned steps = mostSteps;
  applyToDims(root,
              [&](shaped::Dim op, Rewriter &rewriter) { return steps > 0 && resolveDim(op, rewriter) && steps-- > 0; });
  if (steps == 0)
    resolveDimsTogether(root);
}

// No op that we have gives the shape of an unranked result, so the two passes are one.
PassSpec resolveDims(StringRef name) {
  return {
      .name = name,
      .summary = "Compute the sizes of ops' results from their operands",
      .options = {{"error-on-pattern-iteration-limit", "Accepted and ignored", "true"}},
      .run = resolveAll,
  };
}

const PassDef anyRank(resolveDims("resolve-shaped-type-result-dims"));
const PassDef ranked(resolveDims("resolve-ranked-shaped-type-result-dims"));

} // namespace
} // namespace shale

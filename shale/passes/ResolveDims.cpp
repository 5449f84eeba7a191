// --resolve-shaped-type-result-dims: computes the `dim` of an op's result from the op's operands.
#include "shale/passes/ResolveDims.h"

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

namespace {

// No op that we have gives the shape of an unranked result, so the two passes are one.
PassSpec resolveDims(StringRef name) {
  return {
      .name = name,
      .summary = "Compute the sizes of ops' results from their operands",
      .options = {{"error-on-pattern-iteration-limit", "Accepted and ignored", "true"}},
      .run =
          [](Op root, const PassOptions &) {
            static const PatternSet patterns = PatternSet().add(tensor::dim, resolveDim).add(memref::dim, resolveDim);
            applyGreedily(root, patterns);
          },
  };
}

const PassDef anyRank(resolveDims("resolve-shaped-type-result-dims"));
const PassDef ranked(resolveDims("resolve-ranked-shaped-type-result-dims"));

} // namespace
} // namespace shale

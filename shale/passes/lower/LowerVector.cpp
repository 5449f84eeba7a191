// lower-vector-mask, lower-vector-multi-reduction and convert-vector-to-scf, which never unroll a scalable dimension;
// and the expansions that the lowering to llvm starts with.
#include "shale/dialect/math/Ops.h"
#include "shale/dialect/shaped/Shapes.h"
#include "shale/dialect/vector/Expand.h"
#include "shale/passes/lower/LowerToLLVM.h"

namespace shale::vector {
namespace {

bool replaceIf(Op op, Rewriter &rewriter, const Expansion &expansion) {
  return expansion && rewriter.replace(op, *expansion);
}

/// Expands, then folds and drops what the expansion has left dead.
void expandAll(Op root, const PatternSet &patterns) {
  applyGreedily(root, patterns, {.cleanup = RegionCleanup::Normal});
}

void lowerMasks(Op root, const PassOptions &) {
  expandAll(root, PatternSet().add(mask, [](Mask op, Rewriter &rewriter) {
    return op.masked().is(transferRead, transferWrite, gather) && replaceIf(op, rewriter, expandMask(rewriter, op));
  }));
}

void lowerMultiReductions(Op root, const PassOptions &options) {
  bool reducesRows = options.text("lowering-strategy") == "inner-reduction";
  auto lower = [=](Op whole, Op op, Value lanes, Rewriter &rewriter) {
    return op.is(multiReduction) && !isScalable(op.operand(0).type()) && !maskOf(whole) &&
           rewriter.replace(whole, expandReduction(rewriter, op, lanes, reducesRows));
  };
  PatternSet patterns;
  patterns.add(multiReduction, [=](Op op, Rewriter &rewriter) { return lower(op, op, {}, rewriter); });
  patterns.add(mask, [=](Mask op, Rewriter &rewriter) { return lower(op, op.masked(), op.mask(), rewriter); });
  expandAll(root, patterns);
}

/// Whether the lanes of a transfer of one row are neighbours in its base.
bool isContiguous(const Transfer &transfer) {
  if (transfer.rank() == 0 || !transfer.map.result(0).isDim())
    return true;
  auto base = transfer.base.type().as<MemRefType>();
  return transfer.map.isMinorIdentity() && (!base || shaped::areTrailingDimsContiguous(base, 1));
}

void convertToScf(Op root, const PassOptions &options) {
  int64_t targetRank = options.integer("target-rank");
  bool lowersTensors = options.flag("lower-tensors");
  auto lowerTransfer = [=](Op op, Rewriter &rewriter) {
    Transfer transfer(op);
    if (maskOf(op) || (transfer.base.type().isTensor() && !lowersTensors))
      return false;
    if (transfer.type.isScalable() && transfer.type.lanes() == 1)
      return false;
    if (isRowTransfer(transfer))
      return targetRank == 1 && !isContiguous(transfer) && replaceIf(op, rewriter, loopOverRow(rewriter, op));
    return !transfer.type.isScalable() && (targetRank <= 1 || transfer.type.rank() > targetRank) &&
           replaceIf(op, rewriter, expandTransfer(rewriter, op, true));
  };
  PatternSet patterns;
  patterns.add(transferRead, lowerTransfer).add(transferWrite, lowerTransfer);
  patterns.add(print, [](Print op, Rewriter &rewriter) {
    Type type = op.source() ? op.source().type() : Type();
    return type && (!isScalable(type) || type.rank() == 1) && replaceIf(op, rewriter, expandPrint(rewriter, op, true));
  });
  expandAll(root, patterns);
  // MLIR cannot read a bare `vector.print` before an op that has results.
  root.walk([](Op op) {
    if (Print bare = op.as(print); bare && !bare.source() && !bare.text() &&
                                   bare.punctuation() == Punctuation::Newline && op.next() && op.next().numResults())
      Rewriter(op).replace(op, print, {.text = StringAttr::get(op.context(), "\n")});
  });
}

const PassDef lowerVectorMask({
    .name = "lower-vector-mask",
    .summary = "Move each vector.mask around a transfer or gather into that op",
    .run = lowerMasks,
});

const PassDef lowerVectorMultiReduction({
    .name = "lower-vector-multi-reduction",
    .summary = "Turn vector.multi_reduction into elementwise ops or reductions of rows",
    .options = {{"lowering-strategy",
                 "Whether rows are combined with each other, or each is reduced",
                 "inner-parallel",
                 {"inner-parallel", "inner-reduction"}}},
    .run = lowerMultiReductions,
});

const PassDef convertVectorToScf({
    .name = "convert-vector-to-scf",
    .summary = "Turn vector transfers into contiguous rows, and prints of vectors into loops",
    .options = {{"target-rank", "Leave transfers of at most this rank whole", "1"},
                {"lower-tensors", "Also lower transfers on tensors", "false"},
                {"full-unroll", "Accepted; rows are always unrolled", "false"},
                {"lower-scalable", "Accepted; scalable vectors are lowered with the llvm dialect", "false"}},
    .run = convertToScf,
});

/// Only f32 and f64 have printing functions.
bool printWidened(Print op, Rewriter &rewriter) {
  Type type = op.source() ? op.source().type() : Type();
  if (!type || !type.isFloat() || type.isF32() || type.isF64())
    return false;
  Type printed = type.width() < 32 ? op.context().f32 : op.context().f64;
  return rewriter.replace(op, print, {arith::convert(rewriter, op.source(), printed), op.punctuation()});
}

/// Adds a pattern for ops that no vector.mask holds.
template <typename View, typename Expand> void addUnmasked(PatternSet &patterns, const Def<View> &def, Expand expand) {
  patterns.add(
      def, [=](View op, Rewriter &rewriter) { return !maskOf(op) && replaceIf(op, rewriter, expand(rewriter, op)); });
}

} // namespace
} // namespace shale::vector

void shale::addVectorExpansions(PatternSet &patterns) {
  using namespace vector;
  auto reduce = [](Builder &builder, Op op) { return ValueList{expandReduction(builder, op)}; };
  auto transfer = [](Builder &builder, Op op) { return expandTransfer(builder, op, false); };
  addUnmasked(patterns, vector::mask, expandMask);
  addUnmasked(patterns, vector::scan, expandScan);
  addUnmasked(patterns, multiReduction, reduce);
  addUnmasked(patterns, contract, reduce);
  addUnmasked(patterns, outerProduct, reduce);
  addUnmasked(patterns, transferRead, transfer);
  addUnmasked(patterns, transferWrite, transfer);
  addUnmasked(patterns, vector::print, [](Builder &builder, Print op) { return expandPrint(builder, op, false); });
  patterns.add(vector::print, printWidened);
  addUnmasked(patterns, reduction, [](Builder &builder, Reduction op) {
    return isEmulated(op.result().type()) ? Expansion({reduceLaneByLane(builder, op)}) : std::nullopt;
  });
  patterns.add(vector::fma, [](Op op, Rewriter &rewriter) {
    return op.result().type().element().width() < 32 && !maskOf(op) &&
           rewriter.replace(op, arith::apply(rewriter, math::fma, op.operands()));
  });
}

// Taking a window out of a tensor, and putting one in.
#include "shale/dialect/shaped/Specs.h"
#include "shale/dialect/tensor/Patterns.h"

namespace shale::tensor {
namespace {

using namespace shaped;

Folded foldExtractSlice(ExtractSlice op) {
  Type type = op.result().type();
  if (Attr constant = reshapedConstant(op.source(), type, true))
    return constant;
  if (op.source().type() == type && op.window().covers(type.shape()))
    return op.source();
  InsertSlice put = op.source().producer(insertSlice);
  return put && put.source().type() == type && put.window() == op.window() ? put.source() : Value();
}

Folded foldInsertSlice(InsertSlice op) {
  Type type = op.dest().type();
  if (op.source().type() == type && op.window().covers(type.shape()))
    return op.source();
  ExtractSlice taken = op.source().producer(extractSlice);
  if (taken && taken.source() == op.dest() && taken.window() == op.window())
    return op.dest();
  return llvm::any_of(op.sizes(), [](Mixed size) { return size.known() == 0; }) ? op.dest() : Value();
}

/// Skips the insertion before `op`, if `op` overwrites all that it wrote.
bool skipOverwritten(InsertSlice op) {
  InsertSlice earlier = op.dest().producer(insertSlice);
  if (!earlier || earlier.source().type() != op.source().type() || earlier.window() != op.window())
    return false;
  op.setOperands(InsertSlice::destField, earlier.dest());
  return true;
}

bool replaceInsertion(InsertSlice op, Rewriter &rewriter, Value source, Value dest, const Window &window) {
  InsertSlice fresh = createInsertLike(rewriter, op, source, dest, window);
  return op.result() ? replaceWithCast(op, rewriter, fresh) : rewriter.erase(op);
}

bool makeConstantsLiteral(InsertSlice op, Rewriter &rewriter) {
  if (!hasConstantIndexOperand(op))
    return false;
  std::optional<Window> window = withLiterals(op.window(), op.dest().type().shape());
  if (!window)
    return false;
  Builder outside = beforeInsertion(rewriter, op);
  Value source = castTo(outside, op.source(), window->typeIn(op.dest().type(), op.dropped()));
  return replaceInsertion(op, rewriter, source, op.dest(), *window);
}

bool insertBeforeCasts(InsertSlice op, Rewriter &rewriter) {
  Value source = sourceOfLooseningCast(op.source()), dest = sourceOfLooseningCast(op.dest());
  if ((!source && !dest) || hasConstantIndexOperand(op))
    return false;
  source = source ? source : op.source();
  dest = dest ? dest : op.dest();
  Window window = op.window();
  window.sizes = withStaticSizes(window.sizes, source.type().shape(), op.dropped());
  return window.fitsIn(dest.type().shape()) && replaceInsertion(op, rewriter, source, dest, window);
}

OpSpec insertionOp(OpSpec spec) {
  spec.syntax = "$source `into` $dest `` $offsets $sizes $strides attr-dict `:` type($source) `into` type($dest)";
  spec.verify = [](InsertSlice op) {
    if (op.is(insertSlice))
      op.require(op.result() && op.result().type() == op.dest().type(), "needs one result, of type ", op.dest().type());
    else
      op.require(!op.result(), "cannot have a result");
    verifySlice(op, StaticWindow(op), op.dest().type(), op.source().type());
  };
  spec.simplify = {makeConstantsLiteral, insertBeforeCasts};
  return spec;
}

} // namespace

SmallBitVector InsertSlice::dropped() const { return *droppedDims(statics(sizesField), source().type().shape()); }

Value createInsertSlice(Builder &builder, Value source, Value dest, const Window &window) {
  return builder.create(insertSlice, {source, dest, window.offsets, window.sizes, window.strides});
}

InsertSlice createInsertLike(Builder &builder, InsertSlice op, Value source, Value dest, const Window &window) {
  return builder.create(op.is(insertSlice) ? insertSlice : parallelInsertSlice,
                        {source, dest, window.offsets, window.sizes, window.strides});
}

const Def<ExtractSlice> extractSlice(sliceOp({
    .name = "tensor.extract_slice",
    .resultName = "extracted_slice",
    .rules = {{"source", rule::RankedTensor}, {"result", rule::RankedTensor}},
    .fold = foldExtractSlice,
}));

const Def<InsertSlice> insertSlice(insertionOp({
    .name = "tensor.insert_slice",
    .traits = Pure | DestinationStyle,
    .resultName = "inserted_slice",
    .infer = [](OpState &state) { state.resultTypes = state.get(InsertSlice::destField).types(); },
    .speculatable =
        [](InsertSlice op) { return hasStaticShapes(op) && isProvablyInside(op.window(), op.dest().type()); },
    .size = [](InsertSlice op, unsigned, unsigned dim, SizeTerms &terms) { return terms.dimension(op.dest(), dim); },
    .inits = [](InsertSlice op) { return op.operandUses(InsertSlice::destField); },
    .fold = foldInsertSlice,
    .foldInPlace = skipOverwritten,
}));

const Def<InsertSlice>
    parallelInsertSlice(insertionOp({.name = "tensor.parallel_insert_slice", .parents = {"scf.forall.in_parallel"}}));

} // namespace shale::tensor

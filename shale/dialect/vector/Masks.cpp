// The ops that make masks and lane numbers, and vector.mask, which applies a mask to another op.
#include "shale/dialect/vector/Common.h"
#include "shale/text/Parser.h"
#include "shale/text/Printer.h"

namespace shale::vector {
namespace {

/// A 0-D mask has one size, as if it had one lane in one dimension.
std::pair<int64_t, bool> maskExtent(Type type, unsigned dim) {
  return type.rank() ? extentOf(type, dim) : std::pair(int64_t{1}, false);
}

void verifySizeCount(Op op, size_t count) {
  unsigned needed = std::max(op.result().type().rank(), 1U);
  op.require(count == needed, "needs ", counted(needed, "size"), " for ", op.result().type(), ", but has ", count);
}

void verifyConstantMask(ConstantMask op) {
  verifySizeCount(op, op.sizes().size());
  for (auto [dim, size] : llvm::enumerate(op.sizes())) {
    auto [length, scalable] = maskExtent(op.result().type(), dim);
    op.require(size >= 0 && size <= length, "sets ", size, " of the ", length, " lanes in dimension ", dim);
    op.require(!scalable || size == 0 || size == length, "must set all or none of scalable dimension ", dim);
    op.require((size == 0) == (op.sizes()[0] == 0), "sets no lane, so all its sizes must be 0, not [", op.sizes(), "]");
  }
}

Folded foldConstantMask(ConstantMask op) {
  MaskState state = stateOf(op);
  return state == MaskState::Unknown ? Attr() : arith::numberAttr(op.result().type(), state == MaskState::AllOn);
}

/// The constant that `size` is vscale times.
std::optional<int64_t> vscaleFactor(Value size) {
  if (size.producer(vscale))
    return 1;
  if (Op product = size.producer(arith::mulI))
    for (unsigned side : {0, 1})
      if (product.operand(side).producer(vscale))
        return product.operand(1 - side).constantInt();
  return std::nullopt;
}

bool makeMaskConstant(CreateMask op, Rewriter &rewriter) {
  MixedList sizes;
  for (auto [dim, size] : llvm::enumerate(op.sizes())) {
    auto [length, scalable] = maskExtent(op.result().type(), dim);
    if (std::optional<int64_t> known = size.constantInt(); known && (!scalable || *known < 0))
      sizes.push_back(*known);
    else if (vscaleFactor(size) >= length)
      sizes.push_back(length);
    else
      return false;
  }
  return replaceByMask(op, rewriter, sizes);
}

/// Decides comparisons of the lane numbers with a splat that is past them all.
bool compareSteps(Nullary op, Rewriter &rewriter) {
  using enum arith::IntPredicate;
  Type type = op.result().type();
  for (Use &use : op.result().uses()) {
    arith::CmpI compare = use.user().as(arith::cmpI);
    std::optional<APInt> bound = compare && use.index() == 0 ? arith::matchInteger(compare.rhs()) : std::nullopt;
    if (!bound || isScalable(type) || llvm::is_contained({Slt, Sle, Sgt, Sge}, compare.predicate()))
      continue;
    bool isInclusive = compare.predicate() == Ule || compare.predicate() == Ugt;
    if (bound->getSExtValue() < laneCount(type) - isInclusive)
      continue;
    bool holds = arith::compare(compare.predicate(), APInt(64, 0), *bound);
    rewriter.startAt(compare);
    return rewriter.replace(compare, arith::number(rewriter, compare.result().type(), holds));
  }
  return false;
}

void parseMask(Parser &parser, OpState &state) {
  OperandRef condition = parser.operand(), passThrough = parser.accept(",") ? parser.operand() : OperandRef();
  Region &body = state.region();
  parser.region(body);
  Block &block = body.empty() ? body.addBlock() : body.front();
  if (!block.back().is(yield))
    Builder(parser.context, state.location)
        .atEnd(block)
        .create(yield, {block.hasOneOp() ? block.front().results() : Values()});
  parser.attrDict(state);
  state.add(Mask::maskField, parser.resolve(condition, parser.colonType()));
  state.resultTypes = parser.optionalArrowTypes();
  if (passThrough && state.resultTypes.empty())
    fail(state.location, "'vector.mask' has a pass-through value, but no result");
  if (passThrough)
    state.add(Mask::passThroughField, parser.resolve(passThrough, state.resultTypes.front()));
}

void printMask(Mask op, Printer &printer) {
  printer << ' ' << op.operands() << " { ";
  printer.opWithoutResults(op.entryBlock().front());
  (printer << " }").attrDict(op) << " : " << op.mask().type();
  if (op.numResults())
    (printer << " -> ").types(op.results());
}

void verifyMask(Mask op) {
  Op last = op.entryBlock().back(), masked = op.masked();
  op.require(last.is(yield), "must end with 'vector.yield'");
  op.require(last.operands().types() == op.results().types(), "has results (", op.results().types(), "), but yields (",
             last.operands().types(), ")");
  if (Value passThrough = op.passThrough())
    op.require(op.numResults() == 1 && passThrough.type() == op.result().type() && (!masked || masked.is(transferRead)),
               "takes a pass-through value only for the one result of a transfer_read, and of its type");
  if (!masked)
    return;
  op.require(masked.next() == last, "masks one op, but holds more");
  op.require(last.operands().equals(masked.results()), "must yield exactly the results of the op that it masks");
}

/// The type of the mask follows from the op inside, so that must be valid first.
void verifyMaskedOp(Mask op) {
  if (!op.masked())
    return;
  Type expected = maskTypeOf(op.masked());
  op.require(bool(expected), "cannot mask '", op.masked().opName(), "'");
  op.require(op.mask().type() == expected, "needs a mask of type ", expected, ", but has ", op.mask().type());
}

bool foldEmptyMask(Mask op, SmallVectorImpl<Folded> &results) {
  if (op.masked() || op.passThrough())
    return false;
  llvm::append_range(results, op.entryBlock().back().operands());
  return !results.empty();
}

bool dropMask(Mask op, Rewriter &rewriter) {
  if (stateOf(op.mask()) == MaskState::AllOn)
    return rewriter.replace(op, rewriter.inlineBody(op.entryBlock(), op));
  return !op.masked() && op.passThrough() && sameDimensions(op.mask().type(), op.result().type()) &&
         rewriter.replace(op, arith::select, {op.mask(), op.entryBlock().back().operand(0), op.passThrough()});
}

} // namespace

MaskState stateOf(Value mask) {
  if (std::optional<APInt> splat = arith::matchInteger(mask))
    return splat->isZero() ? MaskState::AllOff : MaskState::AllOn;
  std::optional<MixedList> sizes = maskSizesOf(mask);
  if (sizes && llvm::any_of(*sizes, [](Mixed size) { return size.known().value_or(1) <= 0; }))
    return MaskState::AllOff;
  ConstantMask constant = mask.producer(constantMask);
  bool isFull = constant && (mask.type().rank() == 0 || constant.sizes() == lengthsOf(mask.type()));
  return isFull ? MaskState::AllOn : MaskState::Unknown;
}

std::optional<MixedList> maskSizesOf(Value mask) {
  if (CreateMask producer = mask.producer(createMask))
    return llvm::to_vector_of<Mixed, 4>(producer.sizes());
  if (ConstantMask producer = mask.producer(constantMask))
    return MixedList(producer.sizes());
  return std::nullopt;
}

bool replaceByMask(Op op, Rewriter &rewriter, ArrayRef<Mixed> sizes) {
  Type type = op.result().type();
  if (!sizes.front().isLiteral())
    return rewriter.replace(op, createMask, {dynamicsOf(sizes), type});
  Position clamped;
  for (auto [dim, size] : llvm::enumerate(sizes))
    clamped.push_back(std::clamp<int64_t>(size.literal(), 0, maskExtent(type, dim).first));
  if (llvm::is_contained(clamped, 0))
    llvm::fill(clamped, 0);
  return rewriter.replace(op, constantMask, {clamped, type});
}

Type maskTypeOf(Op op) {
  Type i1 = op.context().i1;
  if (op.is(transferRead, transferWrite)) {
    Transfer transfer(op);
    return transferMaskType(transfer.type, transfer.map);
  }
  if (Contract product = op.as(contract))
    return product.domain(i1);
  if (op.is(reduction, multiReduction))
    return op.operand(0).type().withElement(i1);
  return op.is(gather, outerProduct) ? op.result().type().withElement(i1) : Type();
}

const Def<CreateMask> createMask({
    .name = "vector.create_mask",
    .traits = Pure,
    .syntax = "$sizes attr-dict `:` type($result)",
    .verify = [](CreateMask op) { verifySizeCount(op, op.numOperands()); },
    .simplify = {makeMaskConstant},
});

const Def<ConstantMask> constantMask({
    .name = "vector.constant_mask",
    .traits = Pure,
    .syntax = "$sizes attr-dict `:` type($result)",
    .verify = verifyConstantMask,
    .fold = foldConstantMask,
});

const Def<Nullary> step({
    .name = "vector.step",
    .traits = Pure,
    .syntax = "attr-dict `:` type($result)",
    .rules = {{"result",
               {"a vector of index of rank 1",
                [](Type type) { return OneDimensional.accepts(type) && type.element().isIndex(); }}}},
    .simplify = {compareSteps},
});

const Def<Nullary> vscale({
    .name = "vector.vscale",
    .traits = Pure,
    .syntax = "attr-dict",
    .resultName = "vscale",
    .rules = {{"result", rule::Index}},
});

const Def<Mask> mask({
    .name = "vector.mask",
    .traits = RecursiveEffects | NoRegionArguments,
    .parse = parseMask,
    .print = printMask,
    .verify = verifyMask,
    .verifyRegions = verifyMaskedOp,
    .foldAll = foldEmptyMask,
    .simplify = {dropMask},
});

const Def<Yield> yield({
    .name = "vector.yield",
    .traits = Pure | Terminator | ReturnLike,
    .syntax = "attr-dict ($values^ `:` type($values))?",
});

} // namespace shale::vector

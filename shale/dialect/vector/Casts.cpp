// The ops that change a vector's shape or element type: broadcast, shape_cast, transpose, bitcast and type_cast.
#include "shale/dialect/shaped/Specs.h"
#include "shale/dialect/vector/Common.h"

namespace shale::vector {
namespace {

using shaped::castSyntax;

/// For `foldInPlace`: makes `op` use the source of the op that produces its own.
bool skipProducer(Op op) {
  op.setOperand(0, op.operand(0).producer().operand(0));
  return true;
}

/// The source of `op`, or that of a producer of this kind, if it has the result's type; otherwise null.
Value unchangedSource(Cast op, const Def<Cast> &undone) {
  Cast producer = op.source().producer(undone);
  if (op.source().type() == op.result().type())
    return op.source();
  return producer && producer.source().type() == op.result().type() ? producer.source() : Value();
}

void verifyBroadcast(Cast op) {
  op.require(canBroadcast(op.source().type(), vectorType(op)), "cannot stretch ", op.source().type(), " to ",
             op.result().type(), ": the elements must agree, and each dimension must be 1 or the result's");
}

Folded foldBroadcast(Cast op) {
  return op.source().type() == op.result().type() ? Folded(op.source()) : foldSplatOrPoison(op);
}

/// A shape_cast that only adds or drops outer unit dimensions is not needed before a broadcast.
bool skipOuterReshape(Cast op) {
  Cast cast = op.source().producer(shapeCast);
  if (!cast)
    return false;
  Type from = cast.source().type(), to = op.source().type();
  return canBroadcast(from, vectorType(op)) && sameInnerDimensions(from, to, std::min(from.rank(), to.rank())) &&
         skipProducer(op);
}

bool mergeBroadcasts(Cast op, Rewriter &rewriter) {
  Cast inner = op.source().producer(broadcast);
  return inner && rewriter.replace(op, broadcast, {inner.source(), op.result().type()});
}

/// Whether a transpose moves only unit dimensions, and so no lane.
bool keepsOrder(Transpose op) {
  Position moved(op.permutation());
  llvm::erase_if(moved, [&](int64_t dim) { return isUnit(op.source().type(), dim); });
  return llvm::is_sorted(moved);
}

void verifyShapeCast(Cast op) {
  Type from = op.source().type(), to = op.result().type();
  requireSameElements(op, op.source(), op);
  op.require(laneCount(from) == laneCount(to), "turns ", counted(laneCount(from), "element"), " into ", laneCount(to));
  op.require(sameLaneCount(from, to), "changes the number of scalable dimensions from ", from, " to ", to);
}

Folded foldShapeCast(Cast op) {
  if (Value source = unchangedSource(op, broadcast))
    return source;
  if (auto dense = op.source().constant().as<DenseAttr>())
    return Attr(dense.reshaped(op.result().type()));
  return foldSplatOrPoison(op);
}

bool skipReshape(Cast op) {
  Op producer = op.source().producer();
  return (producer.is(shapeCast) || (producer.is(transpose) && keepsOrder(Transpose(producer)))) && skipProducer(op);
}

/// Dropping inner unit dimensions in which a mask is set leaves a mask.
bool reshapeMask(Cast op, Rewriter &rewriter) {
  std::optional<MixedList> sizes = maskSizesOf(op.source());
  if (!sizes)
    return false;
  VectorType from = vectorType(op.source());
  while (sizes->size() > 1 && isUnit(from, sizes->size() - 1))
    if (sizes->pop_back_val().known() != 1)
      return false;
  return withDimensions(from, otherDimensions(std::min<unsigned>(sizes->size(), from.rank()), {})) ==
             op.result().type() &&
         replaceByMask(op, rewriter, *sizes);
}

/// The lengths of the alternately copied and repeated runs of dimensions in a broadcast, with the number of scalable
/// dimensions in each. Two broadcasts of one source give the same lanes if these agree.
SmallVector<std::pair<int64_t, unsigned>> runsOf(Type from, Type to) {
  SmallVector<std::pair<int64_t, unsigned>> runs = {{1, 0}};
  unsigned added = to.rank() - from.rank();
  for (unsigned dim : llvm::seq(to.rank())) {
    if (isUnit(to, dim))
      continue;
    bool repeats = dim < added || isUnit(from, dim - added);
    if (repeats != (runs.size() % 2 == 0))
      runs.emplace_back(1, 0);
    runs.back().first *= extentOf(to, dim).first;
    runs.back().second += extentOf(to, dim).second;
  }
  return runs;
}

bool reshapeBroadcast(Cast op, Rewriter &rewriter) {
  Cast inner = op.source().producer(broadcast);
  if (!inner)
    return false;
  Type from = inner.source().type();
  VectorType to = vectorType(op);
  if (from.isVector() && sameLaneCount(from, to))
    return rewriter.replace(op, shapeCast, {inner.source(), to});
  return canBroadcast(from, to) && runsOf(from, to) == runsOf(from, op.source().type()) &&
         rewriter.replace(op, broadcast, {inner.source(), to});
}

void verifyTranspose(Transpose op) {
  VectorType from = vectorType(op.source());
  op.require(op.permutation().size() == from.rank() && otherDimensions(from.rank(), op.permutation()).empty(),
             "needs a permutation of the dimensions of ", from, ", but has [", op.permutation(), "]");
  requireSameElements(op, op.source(), op);
  if (Type expected = withDimensions(from, op.permutation()); expected.shape() != op.result().type().shape())
    requireResultType(op, expected);
}

Folded foldTranspose(Transpose op) {
  if (Attr constant = foldSplatOrPoison(op))
    return constant;
  return op.source().type() == op.result().type() && keepsOrder(op) ? op.source() : Value();
}

template <typename List> List permuted(const List &list, ArrayRef<int64_t> permutation) {
  return List(llvm::map_range(permutation, [&](int64_t dim) { return list[dim]; }));
}

bool transposeMask(Transpose op, Rewriter &rewriter) {
  std::optional<MixedList> sizes = maskSizesOf(op.source());
  return sizes && replaceByMask(op, rewriter, permuted(*sizes, op.permutation()));
}

bool transposeProducer(Transpose op, Rewriter &rewriter) {
  Op producer = op.source().producer();
  Type type = op.result().type();
  if (producer.is(shapeCast) && keepsOrder(op))
    return rewriter.replace(op, shapeCast, {producer.operand(0), type});
  if (Transpose inner = producer.as(transpose))
    return rewriter.replace(op, transpose,
                            {inner.source(), permuted(Position(inner.permutation()), op.permutation()), type});
  return producer.is(fromElements) && rewriter.replace(op, fromElements, {pickLanes(op, producer.operands()), type});
}

/// Transposing only among neighbouring dimensions that a broadcast repeats gives another broadcast.
bool transposeBroadcast(Transpose op, Rewriter &rewriter) {
  Cast inner = op.source().producer(broadcast);
  if (!inner)
    return false;
  Type from = inner.source().type();
  ArrayRef<int64_t> permutation = op.permutation();
  for (unsigned dim : llvm::seq(from.rank())) {
    int64_t at = permutation.size() - from.rank() + dim;
    if (!isUnit(from, dim) && (permutation[at] != at || *llvm::max_element(permutation.take_front(at + 1)) != at))
      return false;
  }
  return canBroadcast(from, vectorType(op)) && rewriter.replace(op, broadcast, {inner.source(), op.result().type()});
}

void verifyBitcast(Cast op) {
  Type from = op.source().type(), to = op.result().type();
  op.require(from.rank() == to.rank() && (from.rank() == 0 || from.shape().drop_back() == to.shape().drop_back()),
             "may change only the last dimension, but goes from ", from, " to ", to);
  if (!from.element().isScalar() || !to.element().isScalar())
    return;
  auto rowBits = [](Type type) { return (type.rank() ? type.shape().back() : Size(1)) * type.element().width(); };
  op.require(rowBits(from) == rowBits(to), "turns rows of ", rowBits(from), " bits into rows of ", rowBits(to));
}

/// Folds splats where narrow integers are packed into wide ones, or pairs of f16 into f32.
Folded foldBitcast(Cast op) {
  if (Value source = unchangedSource(op, bitcast))
    return source;
  auto dense = op.source().constant().as<DenseAttr>();
  Type from = op.source().type().element(), to = op.result().type().element();
  bool packs = from.isInteger() && to.isInteger() && from.width() < to.width() && to.width() % from.width() == 0;
  if (!dense || !dense.isSplat() || !(packs || (from.isF16() && to.isF32())))
    return {};
  return Attr(DenseAttr::fromBits(op.result().type(), APInt::getSplat(to.width(), dense.bits(0))));
}

/// The dimensions of a memref, then those of its elements.
Sizes wholeShape(Type memref) {
  return llvm::to_vector<6>(llvm::concat<const Size>(memref.shape(), memref.element().shape()));
}

void verifyTypeCast(Cast op) {
  Type from = op.source().type(), to = op.result().type();
  op.require(from.hasStaticShape(), "needs a memref of static shape, but has ", from);
  for (Type type : {from, to})
    op.require(shaped::withCanonicalLayout(type.cast<MemRefType>()).hasIdentityLayout(),
               "needs memrefs with the identity layout, but has ", type);
  op.require(memorySpaceOf(from) == memorySpaceOf(to) && from.element().element() == to.element().element() &&
                 wholeShape(from) == wholeShape(to),
             "must keep the memory space, the scalar type and the overall shape, but goes from ", from, " to ", to);
}

} // namespace

const Def<Cast> broadcast({
    .name = "vector.broadcast",
    .traits = Pure,
    .syntax = castSyntax,
    .rules = {{"source", {}}},
    .verify = verifyBroadcast,
    .fold = foldBroadcast,
    .foldInPlace = skipOuterReshape,
    .simplify = {mergeBroadcasts},
});

const Def<Cast> shapeCast({
    .name = "vector.shape_cast",
    .traits = Pure,
    .syntax = castSyntax,
    .verify = verifyShapeCast,
    .fold = foldShapeCast,
    .foldInPlace = skipReshape,
    .simplify = {reshapeMask, reshapeBroadcast},
});

const Def<Transpose> transpose({
    .name = "vector.transpose",
    .traits = Pure,
    .syntax = "$source `,` $permutation attr-dict `:` type($source) `to` type($result)",
    .verify = verifyTranspose,
    .fold = foldTranspose,
    .simplify = {transposeMask, transposeProducer, transposeBroadcast},
});

const Def<Cast> bitcast({
    .name = "vector.bitcast",
    .traits = Pure,
    .syntax = castSyntax,
    .verify = verifyBitcast,
    .fold = foldBitcast,
    .foldInPlace = [](Cast op) { return op.source().producer(bitcast) && skipProducer(op); },
});

const Def<Cast> typeCast({
    .name = "vector.type_cast",
    .traits = Pure | ViewLike,
    .syntax = castSyntax,
    .rules = {{"source", rule::RankedMemRef}, {"result", rule::RankedMemRef}},
    .verify = verifyTypeCast,
});

} // namespace shale::vector

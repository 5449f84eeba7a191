// --fold-memref-alias-ops and --fold-tensor-subset-ops: make accesses to a view go to what it is a view of.
#include "shale/dialect/affine/Ops.h"
#include "shale/dialect/memref/Metadata.h"
#include "shale/dialect/shaped/Specs.h"
#include "shale/dialect/tensor/Patterns.h"
#include "shale/dialect/vector/Ops.h"
#include "shale/rewrite/Pass.h"

namespace shale {
namespace {

using shaped::Window;

/// Where the element at `indices` of a slice is in the whole.
MixedList indicesInWhole(Builder &builder, const Window &window, const SmallBitVector &dropped, ArrayRef<Mixed> indices,
                         bool asValues = true) {
  AffineExprs symbols = affineSymbols(builder.context(), 3);
  MixedList whole;
  const Mixed *next = indices.begin();
  for (const auto &[dim, offset, stride] : llvm::enumerate(window.offsets, window.strides)) {
    Mixed index = affine::foldedApply(builder, symbols[0] + symbols[1] * symbols[2],
                                      {offset, dropped[dim] ? 0 : *next++, stride});
    whole.push_back(asValues ? builder.materialize(index) : index);
  }
  return whole;
}

/// The window `inner` of the slice `outer`, as a window of the whole. Both have unit strides.
Window nested(Builder &builder, Window outer, const SmallBitVector &dropped, const Window &inner) {
  outer.offsets = indicesInWhole(builder, outer, dropped, inner.offsets, false);
  for (auto [dim, size] : llvm::enumerate(inner.sizes))
    outer.sizes[shaped::keptDim(dropped, dim)] = size;
  return outer;
}

/// A load, store or transfer. The operand before its indices is what it accesses.
class Access {
public:
  explicit Access(Op op) : op(op), indicesField(op.def().idOf(*op.def().field("indices"))) {
    unsigned rank = base().type().rank();
    if (isTransfer()) {
      spanned = vector::Transfer(op).map.usedDims();
      return;
    }
    spanned.resize(rank);
    if (op.is(memref::load, memref::store) || base().type().element().isVector())
      return;
    Value lanes = op.numResults() > 0 ? op.result() : op.is(vector::store) ? op.operand(0) : op.operands().back();
    VectorType type = lanes.type().cast<VectorType>();
    leastRank = op.is(vector::load, vector::store) ? type.rank() : 0;
    if (type.lanes() > 1 || type.isScalable())
      spanned.set(rank - std::min(rank, type.rank()), rank);
  }

  Value base() const { return op.operand(basePosition()); }
  MixedList indices() const {
    Values values = op.operandUses(indicesField);
    return MixedList(values.begin(), values.end());
  }
  bool isTransfer() const { return op.is(vector::transferRead, vector::transferWrite); }
  /// Where index arithmetic goes: a vector.mask holds only one op.
  Op anchor() const { return op.parent().is(vector::mask) ? op.parent() : op; }

  /// Whether it could run along dimension `dims[i]` of something of this rank in place of each dimension `i`.
  bool canSpan(ArrayRef<int64_t> dims, unsigned rank) const {
    auto keepsPlace = [&](unsigned dim) { return rank - size_t(dims[dim]) == spanned.size() - dim; };
    return isTransfer() || (rank >= leastRank && llvm::all_of(spanned.set_bits(), keepsPlace));
  }

  bool redirect(Rewriter &rewriter, Value source, ArrayRef<Mixed> indices, ArrayRef<int64_t> dims) const {
    OpState state(op);
    if (isTransfer())
      state.setAttr("permutation_map",
                    vector::Transfer(op).map.compose(AffineMap::ofDims(op.context(), source.type().rank(), dims)));
    state.setOperands(indicesField, rewriter.materialize(indices));
    Op fresh = state.create();
    fresh.setOperand(basePosition(), source);
    return rewriter.replace(op, rewriter.before(op).insert(fresh));
  }

  Op op;
  /// The dimensions along which it reaches past its indices.
  SmallBitVector spanned;

private:
  unsigned basePosition() const { return indicesField.slot - 1; }
  FieldId indicesField;
  unsigned leastRank = 0;
};

SmallVector<int64_t> keptDims(const SmallBitVector &dropped) {
  SmallBitVector kept = ~dropped;
  return llvm::to_vector_of<int64_t>(kept.set_bits());
}

bool accessThroughSlice(const Access &access, Rewriter &rewriter, shaped::Slice slice) {
  Window window = slice.window();
  SmallBitVector dropped = slice.dropped();
  SmallVector<int64_t> dims = keptDims(dropped);
  auto hasUnitStride = [&](unsigned dim) { return window.strides[dims[dim]].known() == 1; };
  if (access.isTransfer() && !(window.hasUnitStrides() && vector::Transfer(access.op).isInBounds()))
    return false;
  return llvm::all_of(access.spanned.set_bits(), hasUnitStride) && access.canSpan(dims, dropped.size()) &&
         access.redirect(rewriter, slice.source(), indicesInWhole(rewriter, window, dropped, access.indices()), dims);
}

bool accessThroughExpand(const Access &access, Rewriter &rewriter, memref::ExpandShape view) {
  shaped::Groups groups = view.groups();
  SmallVector<int64_t> dims(access.spanned.size());
  for (auto [position, group] : llvm::enumerate(groups))
    for (int64_t dim : group) {
      // Only the last dimension of a group runs along the source's, and its end is no end there.
      bool mayOverrun = group.size() > 1 && access.isTransfer() && !vector::Transfer(access.op).isInBounds();
      if (access.spanned[dim] && (dim != group.back() || mayOverrun))
        return false;
      dims[dim] = position;
    }
  if (access.op.is(vector::transferWrite) || (groups.empty() && access.spanned.any()) ||
      !access.canSpan(dims, groups.size()))
    return false;
  MixedList indices = access.indices(), sizes = view.outputShape(), joined;
  for (const shaped::Group &group : groups) {
    auto part = [&](ArrayRef<Mixed> list) { return list.slice(group.front(), group.size()); };
    joined.push_back(group.size() == 1 ? indices[group.front()]
                                       : affine::buildLinearize(rewriter, dynamicsOf(part(indices)), part(sizes),
                                                                access.op.is(memref::load, memref::store)));
  }
  return access.redirect(rewriter, view.source(), joined, dims);
}

bool accessThroughCollapse(const Access &access, Rewriter &rewriter, memref::CollapseShape view) {
  shaped::Groups groups = view.groups();
  Type type = view.source().type();
  SmallVector<int64_t> dims;
  for (auto [dim, group] : llvm::enumerate(groups)) {
    // A vector could run over the end of a row of the source.
    if (access.spanned[dim] && elementCount(type.shape().slice(group.front(), group.size() - 1)) != 1)
      return false;
    dims.push_back(group.back());
  }
  if (access.isTransfer() || !access.canSpan(dims, type.rank()) || llvm::is_contained(type.shape(), 0))
    return false;
  MixedList sizes =
      memref::metadataOf(rewriter.create(memref::extractStridedMetadata, {view.source()})).refinedBy(type).sizes;
  MixedList split(groups.empty() ? type.rank() : 0, 0);
  for (auto [group, index] : llvm::zip(groups, access.indices())) {
    if (group.size() == 1) {
      split.push_back(index);
      continue;
    }
    Values parts =
        rewriter.create(affine::delinearize, {index.value(), ArrayRef(sizes).slice(group.front(), group.size())})
            .results();
    split.append(parts.begin(), parts.end());
  }
  return access.redirect(rewriter, view.source(), split, dims);
}

bool accessMemRef(Op op, Rewriter &rewriter) {
  Access access(op);
  Op view = access.base().producer();
  rewriter.moveBefore(access.anchor());
  if (view.is(memref::subView))
    return accessThroughSlice(access, rewriter, view.as(memref::subView));
  if (view.is(memref::expandShape))
    return accessThroughExpand(access, rewriter, view.as(memref::expandShape));
  return view.is(memref::collapseShape) && accessThroughCollapse(access, rewriter, view.as(memref::collapseShape));
}

bool joinSubViews(memref::SubView op, Rewriter &rewriter) {
  memref::SubView outer = op.source().producer(memref::subView);
  if (!outer || !op.window().hasUnitStrides() || !outer.window().hasUnitStrides())
    return false;
  Type whole = outer.source().type();
  SmallBitVector dropped = outer.dropped();
  Window window = outer.window();
  SmallBitVector allDropped = dropped, inner = op.dropped();
  for (const auto &[dim, kept, size] : llvm::enumerate(keptDims(dropped), op.sizes())) {
    allDropped[kept] = inner[dim];
    window.sizes[kept] = size;
  }
  if (!shaped::portableSliceType(window, whole, allDropped))
    return false;
  window = shaped::withAcceptedOffsets(rewriter, nested(rewriter, outer.window(), dropped, op.window()), whole.shape());
  Type type = window.typeIn(whole, allDropped);
  if (type.cast<MemRefType>().strided() == op.result().type().cast<MemRefType>().strided())
    type = op.result().type();
  return shaped::replaceWithCast(op, rewriter, shaped::createSlice(rewriter, outer.source(), window, type));
}

bool readThroughSlice(vector::TransferRead op, Rewriter &rewriter) {
  tensor::ExtractSlice slice = op.base().producer(tensor::extractSlice);
  if (!slice || op.mask())
    return false;
  Access access(op);
  rewriter.moveBefore(access.anchor());
  return accessThroughSlice(access, rewriter, slice);
}

/// Only if the write leaves nothing of the tile's old contents.
bool insertWrittenTile(tensor::InsertSlice op, Rewriter &rewriter) {
  vector::TransferWrite write = op.source().producer(vector::transferWrite);
  Window window = op.window();
  if (!write || write.mask() || !window.hasUnitStrides() || !vector::Transfer(write).isInBounds() ||
      !vector::Transfer(write).coversBase())
    return false;
  SmallBitVector dropped = op.dropped();
  ValueList indices = dynamicsOf(indicesInWhole(rewriter, window, dropped, Access(write).indices()));
  AffineMap map = write.map().compose(AffineMap::ofDims(op.context(), dropped.size(), keptDims(dropped)));
  return rewriter.replace(op, vector::transferWrite,
                          {write.value(), op.dest(), indices, map, write.inBounds(), {}, op.dest().type()});
}

/// Only if the inner insertion fills the whole of what the outer one inserts.
bool joinInsertions(tensor::InsertSlice op, Rewriter &rewriter) {
  tensor::InsertSlice inner = op.source().producer(tensor::insertSlice);
  if (!inner)
    return false;
  Window outer = op.window(), part = inner.window();
  SmallBitVector dropped = op.dropped();
  if (!outer.hasUnitStrides() || !part.hasUnitStrides() || shaped::without(outer.sizes, dropped) != part.sizes)
    return false;
  Builder outside = tensor::beforeInsertion(rewriter, op);
  Window window = shaped::withAcceptedOffsets(outside, nested(outside, outer, dropped, part), op.dest().type().shape());
  return rewriter.replace(op, tensor::createInsertLike(rewriter, op, inner.source(), op.dest(), window));
}

const PassDef memrefPass({
    .name = "fold-memref-alias-ops",
    .summary = "Make loads and stores go through subviews and reshapes to the buffer itself",
    .run =
        [](Op root, const PassOptions &) {
          static const PatternSet patterns = [] {
            PatternSet set;
            for (const OpDef *def : std::initializer_list<const OpDef *>{
                     &memref::load, &memref::store, &vector::load, &vector::store, &vector::maskedLoad,
                     &vector::maskedStore, &vector::transferRead, &vector::transferWrite})
              set.addErased(*def, accessMemRef);
            return set.add(memref::subView, joinSubViews);
          }();
          memref::rewriteViews(root, patterns);
        },
});

const PassDef tensorPass({
    .name = "fold-tensor-subset-ops",
    .summary = "Merge slices of tensors into the vector transfers and insertions next to them",
    .run =
        [](Op root, const PassOptions &) {
          static const PatternSet patterns = PatternSet()
                                                 .add(vector::transferRead, readThroughSlice)
                                                 .add(tensor::insertSlice, insertWrittenTile)
                                                 .add(tensor::insertSlice, joinInsertions)
                                                 .add(tensor::parallelInsertSlice, joinInsertions);
          applyGreedily(root, patterns);
        },
});

} // namespace
} // namespace shale

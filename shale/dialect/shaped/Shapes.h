// How slices, reshapes and casts relate the types of tensors and memrefs.
#pragma once

#include "shale/ir/Attr.h"

namespace shale::shaped {

/// Whether a type can have this shape: no size is negative, and the element count fits.
bool isValidShape(Shape shape);

/// Which of a slice's static `sizes` are missing from `reduced`; nothing if it is not `sizes` without some static 1s.
/// Where there is a choice, the outermost go. Given both lists of strides, a kept dimension must keep its stride.
std::optional<SmallBitVector> droppedDims(Shape sizes, Shape reduced, Shape strides = {}, Shape reducedStrides = {});

/// `list` without the entries whose bit is set.
template <typename List> auto without(const List &list, const SmallBitVector &dropped) {
  SmallVector<std::decay_t<decltype(list[0])>, 4> kept;
  for (size_t index = 0; index < list.size(); ++index)
    if (!dropped[index])
      kept.push_back(list[index]);
  return kept;
}

/// The position among all dimensions of the one that is number `index` among those kept.
unsigned keptDim(const SmallBitVector &dropped, unsigned index);

/// The type of a slice of a ranked tensor or strided memref, without the `dropped` dimensions (empty for none).
Type sliceType(Type source, Shape offsets, Shape sizes, Shape strides, const SmallBitVector &dropped = {});

/// With no dimension dropped; nothing if the memref `source` is not strided.
std::optional<StridedLayout> sliceLayout(Type source, Shape offsets, Shape strides);

/// The first dimension in which the static parts of a slice leave `shape`, as MLIR's verifier counts it: an empty
/// slice at the end is outside. No rewrite may make such a slice.
std::optional<unsigned> firstOutOfBounds(Shape shape, Shape offsets, Shape sizes, Shape strides);

/// For each dimension of a collapsed shape, the consecutive dimensions of the expanded shape that it stands for.
using Group = SmallVector<int64_t, 2>;
using Groups = SmallVector<Group, 4>;

ArrayAttr groupsAttr(Context &context, ArrayRef<Group> groups);
Groups groupsOf(ArrayAttr attr);
/// The groups of collapsing by `first` and then by `second`.
Groups composeGroups(ArrayRef<Group> first, ArrayRef<Group> second);
/// The groups that collapse `expanded` into the shorter `collapsed`; nothing if there are none, or if dynamic sizes
/// leave a choice.
std::optional<Groups> findGroups(Shape expanded, Shape collapsed);
/// The groups that join each `dropped` dimension to the next kept one, or else to the last.
Groups groupsDropping(const SmallBitVector &dropped);

Sizes collapsedShape(Shape expanded, ArrayRef<Group> groups);
/// Null for a memref in which a group is provably not contiguous or, with `mustBeProved`, not provably contiguous.
Type collapsedType(Type source, ArrayRef<Group> groups, bool mustBeProved = false);
/// Null for a memref that is not strided.
Type expandedType(Type source, Shape shape, ArrayRef<Group> groups);

/// Whether `tensor.cast` or `memref.cast` can take one type to the other.
bool areCastCompatible(Type from, Type to);
/// Whether both are ranked and alike, and every size, stride and offset that is static in `loose` is so in `exact`.
bool isAtLeastAsStatic(Type exact, Type loose);
/// The tensor type that knows all that either does; null if they disagree.
Type joinTensorTypes(Type a, Type b);

/// The same shape and memory space, with every stride and the offset dynamic. An unranked memref stays as it is.
Type withDynamicLayout(Type memref);
/// The same shape and memory space, with no layout.
Type withoutLayout(Type memref);
/// The same memref, with no layout if its strides are static and say no more than that.
MemRefType withCanonicalLayout(MemRefType type);
/// Whether the last `count` dimensions are provably one dense run in row-major order.
bool areTrailingDimsContiguous(MemRefType type, unsigned count);

} // namespace shale::shaped

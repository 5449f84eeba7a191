// How slices, reshapes and casts relate the types of tensors and memrefs.
#include "shale/dialect/shaped/Shapes.h"

namespace shale::shaped {
namespace {

// Arithmetic for layouts, in which what overflows is merely not known statically.
Size times(Size a, Size b) {
  int64_t product = 0;
  if (a == 0 || b == 0)
    return 0;
  return a.isDynamic() || b.isDynamic() || llvm::MulOverflow(a.value(), b.value(), product) ? Size::dynamic() : product;
}

Size plus(Size a, Size b) {
  int64_t sum = 0;
  return a.isDynamic() || b.isDynamic() || llvm::AddOverflow(a.value(), b.value(), sum) ? Size::dynamic() : sum;
}

std::optional<StridedLayout> stridesOf(Type memref) { return memref.cast<MemRefType>().strided(); }
bool hasIdentityLayout(Type type) { return !type.isMemRef() || type.cast<MemRefType>().hasIdentityLayout(); }

/// `type` with another shape; a tensor keeps its encoding, and a memref has no layout.
Type denseLike(Type type, Shape shape) {
  if (type.isMemRef())
    return MemRefType::get(shape, type.element(), Attr(), memorySpaceOf(type));
  return TensorType::get(shape, type.element(), type.cast<TensorType>().encoding());
}

Type stridedLike(Type memref, Shape shape, const StridedLayout &layout) {
  return MemRefType::get(shape, memref.element(), layout, memorySpaceOf(memref));
}

/// Where each group ends if each takes as few dimensions as it can; empty if `expanded` cannot be grouped so.
SmallVector<size_t> earliestGroupEnds(Shape expanded, Shape collapsed) {
  SmallVector<size_t> ends;
  for (auto [index, target] : llvm::enumerate(collapsed)) {
    size_t next = ends.empty() ? 0 : ends.back(), start = next, end = next;
    for (Size product = 1; end == start || product != target;) {
      if (end == expanded.size())
        return {};
      Size size = expanded[end++];
      if (target.isDynamic()) {
        product = size.isDynamic() ? size : 1;
        continue;
      }
      product = size.isDynamic() ? size : times(product, size);
      if (product.isDynamic()) {
        start = end;
        product = 1;
      }
      while (product.value() > target.value() && start + 1 < end)
        product = product.value() / expanded[start++].value();
    }
    // What a static group skips can only belong to a dynamic one before it.
    if (start != next && (index == 0 || collapsed[index - 1].isStatic()))
      return {};
    if (start != next)
      ends.back() = start;
    ends.push_back(end);
  }
  if (collapsed.back().isStatic() &&
      !llvm::all_of(expanded.drop_front(ends.back()), [](Size size) { return size == 1; }))
    return {};
  ends.back() = expanded.size();
  return ends;
}

bool knowsAllOf(Shape exact, Shape loose) {
  return llvm::equal(exact, loose, [](Size known, Size other) { return known.isStatic() || other.isDynamic(); });
}

} // namespace

bool isValidShape(Shape shape) {
  Size count = 1;
  for (Size size : shape)
    if (size.isStatic() && size != 0)
      count = size.value() < 0 ? Size::dynamic() : times(count, size);
  return count.isStatic();
}

std::optional<SmallBitVector> droppedDims(Shape sizes, Shape reduced, Shape strides, Shape reducedStrides) {
  SmallBitVector dropped(sizes.size());
  size_t left = reduced.size();
  for (size_t dim = sizes.size(); dim-- > 0;) {
    if (left > 0 && sizes[dim] == reduced[left - 1] && (strides.empty() || strides[dim] == reducedStrides[left - 1]))
      --left;
    else if (sizes[dim] == 1)
      dropped.set(dim);
    else
      return std::nullopt;
  }
  return left == 0 ? std::optional(dropped) : std::nullopt;
}

unsigned keptDim(const SmallBitVector &dropped, unsigned index) {
  int dim = dropped.find_first_unset();
  while (index-- > 0)
    dim = dropped.find_next_unset(dim);
  return dim;
}

Type sliceType(Type source, Shape offsets, Shape sizes, Shape strides, const SmallBitVector &dropped) {
  auto kept = [&](Shape list) { return dropped.empty() ? Sizes(list) : Sizes(Shape(without(list, dropped))); };
  if (source.isTensor())
    return denseLike(source, kept(sizes));
  std::optional<StridedLayout> layout = sliceLayout(source, offsets, strides);
  return layout ? stridedLike(source, kept(sizes), {layout->offset, kept(layout->strides)}) : Type();
}

std::optional<StridedLayout> sliceLayout(Type source, Shape offsets, Shape strides) {
  std::optional<StridedLayout> layout = stridesOf(source);
  if (layout)
    for (auto [stride, offset, step] : llvm::zip(layout->strides, offsets, strides)) {
      layout->offset = plus(layout->offset, times(offset, stride));
      stride = times(stride, step);
    }
  return layout;
}

std::optional<unsigned> firstOutOfBounds(Shape shape, Shape offsets, Shape sizes, Shape strides) {
  for (unsigned dim = 0; dim < shape.size(); ++dim) {
    if (shape[dim].isDynamic() || offsets[dim].isDynamic())
      continue;
    if (offsets[dim].value() >= shape[dim].value())
      return dim;
    if (sizes[dim].isDynamic() || strides[dim].isDynamic())
      continue;
    Size last = plus(offsets[dim], times(sizes[dim].value() - 1, strides[dim]));
    if (last.isDynamic() || last.value() >= shape[dim].value())
      return dim;
  }
  return std::nullopt;
}

ArrayAttr groupsAttr(Context &context, ArrayRef<Group> groups) {
  SmallVector<Attr> lists;
  for (const Group &group : groups)
    lists.push_back(ArrayAttr::ofIntegers(context, group));
  return ArrayAttr::get(context, lists);
}

Groups groupsOf(ArrayAttr attr) {
  Groups groups;
  for (ArrayAttr list : attr.elements<ArrayAttr>()) {
    Group &group = groups.emplace_back();
    for (Attr dim : list)
      group.push_back(dim.integer(0));
  }
  return groups;
}

Groups composeGroups(ArrayRef<Group> first, ArrayRef<Group> second) {
  Groups composed(second.size());
  for (auto [group, parts] : llvm::zip(composed, second))
    for (int64_t part : parts)
      group.append(first[part]);
  return composed;
}

std::optional<Groups> findGroups(Shape expanded, Shape collapsed) {
  if (expanded.size() <= collapsed.size())
    return std::nullopt;
  if (collapsed.empty())
    return llvm::all_of(expanded, [](Size size) { return size.mayEqual(1); }) ? std::optional(Groups()) : std::nullopt;
  SmallVector<size_t> ends = earliestGroupEnds(expanded, collapsed);
  SmallVector<size_t> mirrored = earliestGroupEnds(Sizes(llvm::reverse(expanded)), Sizes(llvm::reverse(collapsed)));
  if (ends.empty() || mirrored.empty())
    return std::nullopt;
  Groups groups;
  size_t start = 0;
  for (auto [index, end] : llvm::enumerate(ends)) {
    // Grouping from the other side may move a boundary only across dimensions of 1.
    size_t other = index + 1 == ends.size() ? end : expanded.size() - mirrored[ends.size() - index - 2];
    for (size_t dim = std::min(end, other); dim < std::max(end, other); ++dim)
      if (expanded[dim] != 1)
        return std::nullopt;
    groups.push_back(llvm::to_vector<2>(llvm::seq<int64_t>(std::exchange(start, end), end)));
  }
  return groups;
}

Groups groupsDropping(const SmallBitVector &dropped) {
  Groups groups;
  Group pending;
  for (unsigned dim = 0; dim < dropped.size(); ++dim) {
    pending.push_back(dim);
    if (!dropped[dim])
      groups.push_back(std::exchange(pending, {}));
  }
  if (!groups.empty())
    groups.back().append(pending);
  return groups;
}

Sizes collapsedShape(Shape expanded, ArrayRef<Group> groups) {
  Sizes shape;
  for (const Group &group : groups)
    shape.push_back(elementCount(expanded.slice(group.front(), group.size())));
  return shape;
}

Type collapsedType(Type source, ArrayRef<Group> groups, bool mustBeProved) {
  Shape sizes = source.shape();
  if (source.isTensor())
    return TensorType::get(collapsedShape(sizes, groups), source.element());
  if (hasIdentityLayout(source))
    return denseLike(source, collapsedShape(sizes, groups));
  std::optional<StridedLayout> layout = stridesOf(source);
  if (!layout)
    return {};
  Sizes strides;
  for (const Group &group : groups) {
    // The stride of a dimension of 1 means nothing, and a dynamic size may be 1.
    int64_t inner = group.back();
    while (inner > group.front() && sizes[inner] == 1)
      --inner;
    Size stride = sizes[inner].isStatic() || inner == group.front() ? layout->strides[inner] : Size::dynamic();
    strides.push_back(stride);
    for (int64_t dim = group.back(); dim > group.front(); --dim) {
      stride = times(stride, sizes[dim]);
      Size actual = layout->strides[dim - 1];
      if (mustBeProved && (stride.isDynamic() || actual.isDynamic()))
        return {};
      if (sizes[dim - 1] != 1 && !stride.mayEqual(actual))
        return {};
    }
  }
  return stridedLike(source, collapsedShape(sizes, groups), {layout->offset, strides});
}

Type expandedType(Type source, Shape shape, ArrayRef<Group> groups) {
  if (hasIdentityLayout(source))
    return denseLike(source, shape);
  std::optional<StridedLayout> layout = stridesOf(source);
  if (!layout)
    return {};
  Sizes strides(shape.size(), 1);
  for (auto [group, stride] : llvm::zip(groups, layout->strides))
    for (int64_t dim : llvm::reverse(group))
      strides[dim] = std::exchange(stride, times(stride, shape[dim]));
  return stridedLike(source, shape, {layout->offset, strides});
}

bool areCastCompatible(Type from, Type to) {
  if (from.element() != to.element() || !shapesMayEqual(from, to))
    return false;
  if (!from.isMemRef() || !to.isMemRef())
    return from.isTensor() && to.isTensor();
  if (memorySpaceOf(from) != memorySpaceOf(to))
    return false;
  if (!from.isRanked() || !to.isRanked())
    return from.isRanked() || to.isRanked();
  if (from.cast<MemRefType>().layout() == to.cast<MemRefType>().layout())
    return true;
  std::optional<StridedLayout> a = stridesOf(from), b = stridesOf(to);
  return a && b && a->offset.mayEqual(b->offset) && mayEqual(a->strides, b->strides);
}

bool isAtLeastAsStatic(Type exact, Type loose) {
  if (!exact.isRanked() || exact.kind() != loose.kind() || exact.element() != loose.element() ||
      !knowsAllOf(exact.shape(), loose.shape()))
    return false;
  if (exact.isTensor())
    return exact.cast<TensorType>().encoding() == loose.cast<TensorType>().encoding();
  std::optional<StridedLayout> a = stridesOf(exact), b = stridesOf(loose);
  return a && b && knowsAllOf(a->offset, b->offset) && knowsAllOf(a->strides, b->strides);
}

Type joinTensorTypes(Type a, Type b) {
  if (!a.isRanked() || !b.isRanked())
    return a.isRanked() ? a : b;
  if (!mayEqual(a.shape(), b.shape()))
    return {};
  Sizes shape;
  for (auto [first, second] : llvm::zip(a.shape(), b.shape()))
    shape.push_back(first.isStatic() ? first : second);
  return isValidShape(shape) ? TensorType::get(shape, a.element()) : Type();
}

Type withDynamicLayout(Type memref) {
  if (!memref.isRanked())
    return memref;
  return stridedLike(memref, memref.shape(), {Size::dynamic(), Sizes(memref.rank(), Size::dynamic())});
}

Type withoutLayout(Type memref) { return memref.isRanked() ? denseLike(memref, memref.shape()) : memref; }

MemRefType withCanonicalLayout(MemRefType type) {
  std::optional<StridedLayout> layout = type.strided();
  MemRefType dense = withoutLayout(type).cast<MemRefType>();
  return layout && isStatic(layout->strides) && layout == dense.strided() ? dense : type;
}

bool areTrailingDimsContiguous(MemRefType type, unsigned count) {
  if (type.hasIdentityLayout())
    return true;
  std::optional<StridedLayout> layout = type.strided();
  if (!layout)
    return false;
  Size expected = 1;
  for (unsigned dim = type.rank(); dim-- > type.rank() - count;) {
    if (type.size(dim) != 1 && (expected.isDynamic() || layout->strides[dim] != expected))
      return false;
    expected = times(expected, type.size(dim));
  }
  return true;
}

} // namespace shale::shaped

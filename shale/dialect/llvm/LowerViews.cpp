// Lowers the memref ops that only compute or inspect descriptors.
#include "shale/dialect/llvm/Descriptors.h"
#include "shale/dialect/memref/Ops.h"

namespace shale::llvmir {
namespace {

using arith::IntPredicate;

bool lowerCast(Op op, Lowering &l) {
  Value source = op.operand(0);
  auto type = op.result().type().as<MemRefType>();
  if (!type)
    return l.finish(op, toUnranked(l, l.lowered(source), mayEscape(op)));
  if (source.type().isRanked())
    return l.finish(op, l.descriptor(source));
  return l.finish(op, l.loadFrom(wordAddress(l, source, allocatedAt), loweredType(type)));
}

bool lowerDim(memref::Dim op, Lowering &l) {
  Mixed index = l.loweredIndex(op.index());
  if (!op.source().type().isRanked())
    return l.finish(op, l.loadFrom(wordAddress(l, op.source(), l.sum(index, sizesAt)), l.i64));
  Mixed result = 0;
  for (auto [dimension, size] : llvm::enumerate(l.descriptor(op.source()).sizes))
    if (!index.isLiteral())
      result = choose(l, compare(l, IntPredicate::Eq, index, dimension), size, result);
    else if (index == Mixed(dimension))
      result = size;
  return l.finish(op, l.integer(result));
}

bool lowerSubView(memref::SubView op, Lowering &l) {
  Descriptor parts = l.descriptor(op.source());
  for (auto [stride, offset, step] : llvm::zip(parts.strides, op.offsets(), op.strides())) {
    parts.offset = l.sum(parts.offset, l.product(l.loweredIndex(offset), stride));
    stride = l.product(stride, l.loweredIndex(step));
  }
  SmallBitVector dropped = op.dropped();
  parts.sizes = shaped::without(loweredIndices(l, op.sizes()), dropped);
  parts.strides = shaped::without(parts.strides, dropped);
  return l.finish(op, parts);
}

bool lowerCollapse(memref::CollapseShape op, Lowering &l) {
  Descriptor source = l.descriptor(op.source()), parts{source.allocated, source.aligned, source.offset};
  for (const shaped::Group &group : op.groups()) {
    parts.sizes.push_back(productOf(l, 1, ArrayRef(source.sizes).slice(group.front(), group.size())));
    // The stride of a dimension of size 1 means nothing, so take that of the innermost other one.
    Mixed stride = source.strides[group.front()];
    for (int64_t dimension : llvm::drop_begin(group)) {
      Mixed size = source.sizes[dimension], inner = source.strides[dimension];
      stride = size == Mixed(1)   ? stride
               : size.isLiteral() ? inner
                                  : choose(l, compare(l, IntPredicate::Eq, size, 1), stride, inner);
    }
    parts.strides.push_back(stride);
  }
  if (!op.result().type().cast<MemRefType>().layout())
    parts.strides = l.denseStrides(parts.sizes);
  return l.finish(op, parts);
}

bool lowerExpand(memref::ExpandShape op, Lowering &l) {
  Descriptor source = l.descriptor(op.source());
  Descriptor parts = dense(l, source.allocated, source.aligned, loweredIndices(l, op.outputShape()));
  parts.offset = source.offset;
  for (auto [group, stride] : llvm::zip(op.groups(), source.strides))
    for (int64_t dimension : llvm::reverse(group)) {
      parts.strides[dimension] = stride;
      stride = l.product(stride, parts.sizes[dimension]);
    }
  return l.finish(op, parts);
}

bool lowerTranspose(memref::Transpose op, Lowering &l) {
  Descriptor source = l.descriptor(op.source()), parts{source.allocated, source.aligned, source.offset};
  for (AffineExpr result : op.permutation().results()) {
    parts.sizes.push_back(source.sizes[result.position()]);
    parts.strides.push_back(source.strides[result.position()]);
  }
  return l.finish(op, parts);
}

bool lowerReshape(memref::Reshape op, Lowering &l) {
  Descriptor source = pointersOf(l, op.source()), shape = l.descriptor(op.shape());
  Type sizeType = elementOf(op.shape());
  auto sizeAt = [&](Mixed dimension) {
    Value at = l.offsetBy(firstElement(l, op.shape()), l.product(dimension, shape.strides[0]), sizeType);
    return l.resize(l.loadFrom(at, sizeType), l.i64);
  };
  Type type = op.result().type();
  MixedList sizes;
  for (auto [dimension, size] : llvm::enumerate(type.shape()))
    sizes.push_back(size.isStatic() ? Mixed(size.value()) : sizeAt(dimension));
  Descriptor parts = dense(l, source.allocated, source.aligned, sizes);
  if (type.isRanked())
    return l.finish(op, parts);
  if (!l.canBranch())
    return false;

  Value rank = l.integer(shape.sizes[0]);
  Value words = l.create(alloca_, {l.descriptorBytes(rank), TypeAttr::get(l.context().i8), 8, l.pointer});
  l.storeTo(words, l.pack(parts));
  Block &before = *op.block();
  l.repeat({rank, l.integer(1)}, [&](ValueList &carried) {
    Mixed dimension = l.sum(carried[0], -1);
    Value size = sizeAt(dimension), at = l.offsetBy(words, l.sum(dimension, sizesAt), l.i64);
    l.storeTo(at, size);
    l.storeTo(l.offsetBy(at, rank, l.i64), carried[1]);
    carried = {dimension.value(), l.integer(l.product(carried[1], size))};
    return compare(l, IntPredicate::Sgt, dimension, 0);
  });
  // A rank of 0 skips the loop.
  auto enter = cf::Branch(before.back());
  l.moveBefore(enter);
  l.create(condBr, {compare(l, IntPredicate::Sgt, rank, 0), enter.target(), enter.arguments(), op.block()});
  enter.erase();
  l.moveBefore(op);
  return l.finish(op, l.aggregate(loweredType(type), {rank, words}));
}

bool lowerMetadata(memref::ExtractStridedMetadata op, Lowering &l) {
  Descriptor parts = l.descriptor(op.source());
  l.map(op.base(), Descriptor{parts.allocated, parts.aligned});
  l.map(op.offset(), l.integer(parts.offset));
  for (auto [result, part] : llvm::zip(op.results().dropFront(2), llvm::concat<Mixed>(parts.sizes, parts.strides)))
    l.map(result, l.integer(part));
  return l.finish(op);
}

} // namespace

void addViewRules(Rules &rules) {
  rules.add(memref::cast, lowerCast);
  rules.add(memref::memorySpaceCast, lowerCast);
  rules.add(memref::assumeAlignment, lowerCast);
  rules.add(memref::dim, lowerDim);
  rules.add(memref::subView, lowerSubView);
  rules.add(memref::collapseShape, lowerCollapse);
  rules.add(memref::expandShape, lowerExpand);
  rules.add(memref::transpose, lowerTranspose);
  rules.add(memref::reshape, lowerReshape);
  rules.add(memref::extractStridedMetadata, lowerMetadata);
  rules.add(memref::distinctObjects, [](Op op, Lowering &l) { return l.replace(op, op.operands().toList()); });
  rules.add(memref::rank, [](memref::Rank op, Lowering &l) {
    Type type = op.source().type();
    return l.finish(op, type.isRanked() ? l.integer(type.rank()) : l.member(l.lowered(op.source()), 0));
  });
  rules.add(memref::reinterpretCast, [](memref::ReinterpretCast op, Lowering &l) {
    Descriptor source = pointersOf(l, op.source());
    return l.finish(op, Descriptor{source.allocated, source.aligned, l.loweredIndex(op.offsets()[0]),
                                   loweredIndices(l, op.sizes()), loweredIndices(l, op.strides())});
  });
  rules.add(memref::view, [](memref::ByteView op, Lowering &l) {
    Value start = l.address(op.source(), op.byteShift());
    return l.finish(op, dense(l, l.descriptor(op.source()).allocated, start, loweredIndices(l, op.sizes())));
  });
  rules.add(memref::extractAlignedPointer, [](memref::ExtractAlignedPointer op, Lowering &l) {
    return l.finish(op, l.create(ptrToInt, {pointersOf(l, op.source()).aligned, l.i64}));
  });
}

} // namespace shale::llvmir

// --expand-strided-metadata: spells out the offset, sizes and strides of views as index arithmetic.
#include "shale/dialect/affine/Ops.h"
#include "shale/dialect/memref/Metadata.h"
#include "shale/dialect/shaped/Specs.h"
#include "shale/rewrite/Pass.h"

namespace shale {
namespace {

using namespace memref;

struct Descriptor : Metadata {
  Value base;
};

/// With literals for what the type says.
Descriptor describe(Builder &builder, Value buffer) {
  ExtractStridedMetadata parts = builder.create(extractStridedMetadata, {buffer});
  return {metadataOf(parts).refinedBy(buffer.type()), parts.base()};
}

Mixed product(Builder &builder, ArrayRef<Mixed> factors) {
  AffineExpr expr = AffineExpr::constant(builder.context(), 1);
  for (AffineExpr symbol : affineSymbols(builder.context(), factors.size()))
    expr = expr * symbol;
  return affine::foldedApply(builder, expr, factors);
}

Descriptor describeSubView(Builder &builder, SubView op) {
  Descriptor source = describe(builder, op.source());
  shaped::Window window = op.window();
  MixedList inputs{source.offset};
  AffineExprs symbols = affineSymbols(builder.context(), 1 + 2 * source.strides.size());
  AffineExpr offset = symbols[0];
  for (auto [start, step, stride] : llvm::zip(window.offsets, window.strides, source.strides)) {
    step = product(builder, {step, stride});
    offset = offset + symbols[inputs.size()] * symbols[inputs.size() + 1];
    inputs.append({start, stride});
  }
  SmallBitVector dropped = op.dropped();
  return {{affine::foldedApply(builder, offset, inputs), shaped::without(window.sizes, dropped),
           shaped::without(window.strides, dropped)},
          source.base};
}

Descriptor describeExpand(Builder &builder, ExpandShape op) {
  Descriptor source = describe(builder, op.source());
  Shape shape = op.result().type().shape();
  Descriptor result{{source.offset, shaped::expandedSizes(op), MixedList(shape.size(), 1)}, source.base};
  AffineExprs symbols = affineSymbols(builder.context(), 2);
  for (auto [group, size, stride] : llvm::zip(op.groups(), source.sizes, source.strides)) {
    Shape sizes = shape.slice(group.front(), group.size());
    // A group's only dynamic size follows from the source's, which leaves the output shape unused.
    int64_t divisor = countDynamic(sizes) == 1 ? shaped::productOfStatic(sizes) : 0;
    if (divisor > 0)
      result.sizes[llvm::find(sizes, Size::dynamic()) - shape.begin()] =
          affine::foldedApply(builder, symbols[0].floorDiv(divisor), size);
    for (int64_t dim : group) {
      Shape inner = shape.slice(dim + 1, group.back() - dim);
      AffineExpr count = (symbols[0] * shaped::productOfStatic(inner)).floorDiv(std::max<int64_t>(divisor, 1));
      MixedList factors(ArrayRef(result.sizes).slice(dim + 1, inner.size()));
      factors.push_back(stride);
      result.strides[dim] = divisor > 0 && !isStatic(inner)
                                ? affine::foldedApply(builder, count * symbols[1], {size, stride})
                                : product(builder, factors);
    }
  }
  return result;
}

/// That of the innermost dimension whose size is not 1, since the strides of the others mean nothing.
Mixed collapsedStride(Builder &builder, MemRefType type, const Metadata &source, const shaped::Group &group) {
  std::optional<Mixed> stride;
  for (int64_t dim : group) {
    if (type.size(dim) == 1)
      continue;
    if (!stride || type.size(dim).isStatic() || type.hasIdentityLayout()) {
      stride = source.strides[dim];
      continue;
    }
    Value isUnit = builder.createOrFold(
        arith::cmpI, {arith::IntPredicate::Eq, builder.materialize(source.sizes[dim]), builder.indexConstant(1)});
    stride = builder.createOrFold(arith::select,
                                  {isUnit, builder.materialize(*stride), builder.materialize(source.strides[dim])});
  }
  return stride.value_or(source.strides[group.front()]);
}

Descriptor describeCollapse(Builder &builder, CollapseShape op) {
  Descriptor source = describe(builder, op.source()), result{{source.offset}, source.base};
  Sizes known = op.result().type().cast<MemRefType>().strided()->strides;
  for (auto [group, stride] : llvm::zip(op.groups(), known)) {
    result.sizes.push_back(product(builder, ArrayRef(source.sizes).slice(group.front(), group.size())));
    result.strides.push_back(stride.isStatic()
                                 ? stride.value()
                                 : collapsedStride(builder, op.source().type().cast<MemRefType>(), source, group));
  }
  return result;
}

Descriptor describeView(Builder &builder, Op op) {
  return op.is(subView)       ? describeSubView(builder, op.as(subView))
         : op.is(expandShape) ? describeExpand(builder, op.as(expandShape))
                              : describeCollapse(builder, op.as(collapseShape));
}

/// Of a new buffer or a global, with no layout.
Descriptor describeDense(Builder &builder, Value buffer, const MixedList &sizes, bool needsBase) {
  Descriptor result{{0, sizes, MixedList(sizes.size(), 1)}, buffer};
  for (size_t dim = sizes.size(); dim-- > 1;)
    result.strides[dim - 1] = product(builder, ArrayRef(sizes).drop_front(dim));
  if (needsBase && !sizes.empty())
    result.base = builder.create(reinterpretCast, {buffer, {Mixed(0)}, {}, {}, baseType(buffer.type())});
  return result;
}

bool expandView(Op op, Rewriter &rewriter) {
  Type type = op.result().type();
  Descriptor parts = describeView(rewriter, op);
  StridedLayout layout = *type.cast<MemRefType>().strided();
  MixedList offset = shaped::withStaticSizes({parts.offset}, layout.offset);
  MixedList sizes = shaped::withStaticSizes(parts.sizes, type.shape()),
            strides = shaped::withStaticSizes(parts.strides, layout.strides);
  // The verifier refuses a negative literal, which a negative stride can lead to.
  if (offset[0].known().value_or(0) < 0) {
    offset[0] = rewriter.materialize(offset[0]);
    type = shaped::withDynamicLayout(type);
  }
  return shaped::replaceWithCast(op, rewriter,
                                 rewriter.create(reinterpretCast, {parts.base, offset, sizes, strides, type}));
}

std::optional<Descriptor> describeProducer(ExtractStridedMetadata op, Builder &builder) {
  Value buffer = op.source();
  Op producer = buffer.producer();
  auto type = buffer.type().cast<MemRefType>();
  if (isSliceOrReshape(producer))
    return describeView(builder, producer);
  if (producer.is(alloc, alloca_, getGlobal) && type.hasIdentityLayout())
    return describeDense(builder, buffer, mix(type.shape(), producer.operands()), op.base().isUsed());
  if (producer.is(extractStridedMetadata))
    return Descriptor{{0}, buffer};
  if (!producer.is(reinterpretCast, cast, memorySpaceCast, assumeAlignment) ||
      !StridedMemRef.accepts(producer.operand(0).type()))
    return std::nullopt;
  Descriptor source = describe(builder, producer.operand(0));
  if (producer.is(memorySpaceCast) && op.base().isUsed())
    source.base = builder.create(memorySpaceCast, {source.base, op.base().type()});
  return Descriptor{producer.is(reinterpretCast) ? metadataOf(producer.as(reinterpretCast)) : source.refinedBy(type),
                    source.base};
}

bool resolveMetadata(ExtractStridedMetadata op, Rewriter &rewriter) {
  std::optional<Descriptor> parts = describeProducer(op, rewriter);
  if (!parts)
    return false;
  if (op.base().isUsed())
    rewriter.replaceUses(op.base(), parts->base);
  for (auto [result, entry] : llvm::zip(op.results().dropFront(), parts->entries()))
    if (result.isUsed())
      rewriter.replaceUses(result, rewriter.materialize(entry));
  return rewriter.erase(op);
}

/// These views keep the pointer. A memref.view moves it, and a cast between memory spaces may.
bool pointerOfSource(ExtractAlignedPointer op, Rewriter &rewriter) {
  Op source = op.source().producer();
  return source && source.has(ViewLike) && !source.is(view, memorySpaceCast) &&
         rewriter.setOperand(op.operandUses().front(), source.operand(0));
}

const PassDef pass({
    .name = "expand-strided-metadata",
    .summary = "Write subviews and reshapes of memrefs as index arithmetic and memref.reinterpret_cast",
    .run =
        [](Op root, const PassOptions &) {
          static const PatternSet patterns = PatternSet()
                                                 .add(subView, expandView)
                                                 .add(expandShape, expandView)
                                                 .add(collapseShape, expandView)
                                                 .add(extractStridedMetadata, resolveMetadata)
                                                 .add(extractAlignedPointer, pointerOfSource);
          rewriteViews(root, patterns);
        },
});

} // namespace
} // namespace shale

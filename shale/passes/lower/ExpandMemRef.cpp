// --expand-realloc and --memref-expand: write memref.realloc and memref.reshape with simpler ops.
#include "shale/dialect/memref/Ops.h"
#include "shale/dialect/scf/Ops.h"
#include "shale/dialect/shaped/Specs.h"
#include "shale/rewrite/Pass.h"

namespace shale {
namespace {

/// A buffer that does not grow stays where it is.
bool expandRealloc(memref::Realloc op, Rewriter &rewriter, bool freesSource) {
  Type type = op.result().type();
  Values dynamicSize = op.operandUses(memref::Realloc::dynamicSizeField);
  Mixed oldSize = shaped::sizeOf(rewriter, op.source(), 0), newSize = mix(type.shape(), dynamicSize).front();
  Value grows = rewriter.create(
      arith::cmpI, {arith::IntPredicate::Ult, rewriter.materialize(oldSize), rewriter.materialize(newSize)});
  auto move = [&](Builder &builder) {
    Value fresh = builder.create(memref::alloc, {type, dynamicSize, {}, op.alignment()});
    shaped::Window kept = shaped::Window::atOrigin(oldSize);
    // The verifier refuses a static slice that is too long, even in a branch that is never taken.
    Value whole = kept.fitsIn(type.shape()) ? fresh : shaped::castTo(builder, fresh, type.withShape(Size::dynamic()));
    builder.create(memref::copy, {op.source(), shaped::createSlice(builder, whole, kept)});
    if (freesSource)
      builder.create(memref::dealloc, {op.source()});
    return ValueList{fresh};
  };
  auto keep = [&](Builder &builder) {
    return ValueList{builder.create(memref::reinterpretCast, {op.source(), {Mixed(0)}, {newSize}, {Mixed(1)}, type})};
  };
  return rewriter.replace(op, scf::buildIfElse(rewriter, grows, move, keep));
}

bool expandReshape(memref::Reshape op, Rewriter &rewriter) {
  Type type = op.result().type();
  if (!type.isRanked())
    return false;
  MixedList sizes(type.rank()), strides(type.rank());
  Mixed stride = 1;
  for (unsigned dim = type.rank(); dim-- > 0;) {
    Size known = type.size(dim);
    Value size = rewriter.indexConstant(known.isStatic() ? known.value() : dim);
    if (known.isDynamic())
      size = shaped::asIndex(rewriter, rewriter.create(memref::load, {op.shape(), {size}}));
    sizes[dim] = known.isStatic() ? Mixed(known.value()) : size;
    strides[dim] = stride;
    if (dim > 0 && stride.isLiteral() && known.isStatic())
      stride = (stride.size() * known).value();
    else if (dim > 0)
      stride = rewriter.create(arith::mulI, {rewriter.materialize(stride), size});
  }
  // A reshape may change the memory space, and a reinterpret_cast may not.
  Type inPlace = MemRefType::get(type.shape(), type.element(), Attr(), memorySpaceOf(op.source().type()));
  bool keepsSpace = memorySpaceOf(inPlace) == memorySpaceOf(type);
  Value view =
      rewriter.create(memref::reinterpretCast, {op.source(), {Mixed(0)}, sizes, strides, keepsSpace ? type : inPlace});
  return keepsSpace ? rewriter.replace(op, view) : rewriter.replace(op, memref::memorySpaceCast, {view, type});
}

const PassDef reallocPass({
    .name = "expand-realloc",
    .summary = "Write memref.realloc as a test, an allocation and a copy",
    .options = {{"emit-deallocs", "Free the old buffer", "true"}},
    .run =
        [](Op root, const PassOptions &options) {
          bool frees = options.flag("emit-deallocs");
          applyOnce(root, PatternSet().add(memref::realloc, [frees](memref::Realloc op, Rewriter &rewriter) {
            return expandRealloc(op, rewriter, frees);
          }));
        },
});

const PassDef reshapePass({
    .name = "memref-expand",
    .summary = "Write memref.reshape as memref.reinterpret_cast",
    .run = [](Op root, const PassOptions &) { applyOnce(root, PatternSet().add(memref::reshape, expandReshape)); },
});

} // namespace
} // namespace shale

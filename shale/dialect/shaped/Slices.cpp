// What tensor.extract_slice and memref.subview share, and the windows that they select.
#include "shale/dialect/shaped/Specs.h"

namespace shale::shaped {
namespace {

bool allAre(ArrayRef<Mixed> list, int64_t number) {
  return llvm::all_of(list, [&](Mixed entry) { return entry.known() == number; });
}

/// Of memrefs, the strides tell which of several dimensions of 1 are dropped.
std::optional<SmallBitVector> droppedBy(const StaticWindow &window, Type whole, Type part) {
  if (whole.isTensor())
    return droppedDims(window.sizes, part.shape());
  std::optional<StridedLayout> expected = sliceLayout(whole, window.offsets, window.strides);
  std::optional<StridedLayout> actual = part.cast<MemRefType>().strided();
  if (!actual || actual->offset != expected->offset)
    return std::nullopt;
  return droppedDims(window.sizes, part.shape(), expected->strides, actual->strides);
}

void inferSlice(OpState &state) {
  auto statics = [&](FieldId field) { return staticsIn(state, field); };
  state.resultTypes = {sliceType(state.get(Slice::sourceField).front().type(), statics(Slice::offsetsField),
                                 statics(Slice::sizesField), statics(Slice::stridesField))};
}

bool makeConstantsLiteral(Slice op, Rewriter &rewriter) {
  if (!hasConstantIndexOperand(op))
    return false;
  Type whole = op.source().type();
  std::optional<Window> window = withLiterals(op.window(), whole.shape());
  if (!window)
    return false;
  Type type = portableSliceType(*window, whole, op.dropped());
  return type && areCastCompatible(type, op.result().type()) &&
         replaceWithCast(op, rewriter, createSlice(rewriter, op.source(), *window, type));
}

bool sliceBeforeCast(Slice op, Rewriter &rewriter) {
  Value source = sourceOfLooseningCast(op.source());
  if (!source || hasConstantIndexOperand(op))
    return false;
  Window window = op.window();
  if (!window.fitsIn(source.type().shape()))
    return false;
  Type type = source.type().isTensor() ? op.result().type() : portableSliceType(window, source.type(), op.dropped());
  return type && areCastCompatible(type, op.result().type()) &&
         replaceWithCast(op, rewriter, createSlice(rewriter, source, window, type));
}

} // namespace

Window Window::atOrigin(ArrayRef<Mixed> sizes) {
  return {MixedList(sizes.size(), 0), MixedList(sizes), MixedList(sizes.size(), 1)};
}

bool Window::provablyEquals(const Window &other) const {
  auto same = [](ArrayRef<Mixed> a, ArrayRef<Mixed> b) {
    return llvm::equal(a, b, std::mem_fn(&Mixed::provablyEquals));
  };
  return same(offsets, other.offsets) && same(sizes, other.sizes) && same(strides, other.strides);
}

bool Window::hasZeroOffsets() const { return allAre(offsets, 0); }
bool Window::hasUnitStrides() const { return allAre(strides, 1); }

bool Window::covers(Shape whole) const {
  auto isWhole = [](Mixed size, Size extent) { return extent.isStatic() && size.known() == extent.value(); };
  return hasZeroOffsets() && hasUnitStrides() && llvm::equal(sizes, whole, isWhole);
}

bool Window::isDisjointFrom(const Window &other) const {
  auto endsBefore = [](const Window &a, const Window &b, unsigned dim) {
    std::optional<int64_t> offset = a.offsets[dim].known(), size = a.sizes[dim].known(), step = a.strides[dim].known();
    std::optional<int64_t> start = b.offsets[dim].known();
    if (!offset || !size || !start || step.value_or(-1) < 0 || b.strides[dim].known().value_or(-1) < 0)
      return size == 0;
    return *size == 0 || *offset + (__int128(*size) - 1) * *step < *start;
  };
  return llvm::any_of(llvm::seq<unsigned>(sizes.size()),
                      [&](unsigned dim) { return endsBefore(*this, other, dim) || endsBefore(other, *this, dim); });
}

bool Window::fitsIn(Shape whole) const {
  auto isNegative = [](Mixed entry) { return entry.isLiteral() && entry.literal() < 0; };
  Sizes shape = staticsOf(sizes);
  return llvm::none_of(offsets, isNegative) && isValidShape(shape) &&
         !firstOutOfBounds(whole, staticsOf(offsets), shape, staticsOf(strides));
}

Type Window::typeIn(Type whole, const SmallBitVector &dropped) const {
  return sliceType(whole, staticsOf(offsets), staticsOf(sizes), staticsOf(strides), dropped);
}

Type portableSliceType(const Window &window, Type whole, const SmallBitVector &dropped) {
  if (whole.isTensor() || dropped.none())
    return window.typeIn(whole, dropped);
  // Of the dimensions of 1 that have one stride, MLIR takes the outermost to be those that are dropped.
  Sizes strides = sliceLayout(whole, staticsOf(window.offsets), staticsOf(window.strides))->strides;
  SmallBitVector assumed(dropped.size());
  for (unsigned dim : dropped.set_bits())
    assumed.set(*llvm::find_if(llvm::seq(dim + 1), [&](unsigned first) {
      return !assumed[first] && window.sizes[first] == 1 && strides[first] == strides[dim];
    }));
  return without(strides, assumed) == without(strides, dropped) ? window.typeIn(whole, dropped) : Type();
}

SmallBitVector Slice::dropped() const {
  Type whole = source().type(), part = result().type();
  return whole.rank() == part.rank() ? SmallBitVector(whole.rank()) : *droppedBy(StaticWindow(*this), whole, part);
}

MixedList withStaticSizes(MixedList sizes, Shape shape, const SmallBitVector &dropped) {
  const Size *next = shape.begin();
  for (auto [dim, size] : llvm::enumerate(sizes))
    if (dropped.empty() || !dropped[dim])
      if (Size known = *next++; known.isStatic())
        size = known.value();
  return sizes;
}

Mixed sliceSize(Slice slice, unsigned dimension) { return slice.sizes()[keptDim(slice.dropped(), dimension)]; }

Value createSlice(Builder &builder, Value source, const Window &window, Type type) {
  return builder.create(opsFor(source.type()).slice, {source, window.offsets, window.sizes, window.strides, type});
}

bool hasConstantIndexOperand(Op op) {
  return llvm::any_of(op.operands(), [](Value value) { return value.type().isIndex() && value.constantInt(); });
}

std::optional<Window> withLiterals(Window window, Shape whole) {
  // As in MLIR, a negative offset or size stays a value, and so does a stride of 0.
  auto fold = [](MixedList &list, bool isStrides) {
    MixedList folded = foldConstants(list, !isStrides);
    for (auto [entry, original] : llvm::zip(folded, list))
      if (isStrides && entry == 0)
        entry = original;
    return std::exchange(list, folded) != folded;
  };
  bool changed = fold(window.offsets, false) || fold(window.sizes, false) || fold(window.strides, true);
  return changed && window.fitsIn(whole) ? std::optional(window) : std::nullopt;
}

Window withAcceptedOffsets(Builder &builder, Window window, Shape whole) {
  if (!window.fitsIn(whole))
    for (Mixed &offset : window.offsets)
      offset = builder.materialize(offset);
  return window;
}

void verifyLists(Op op, const StaticWindow &window, unsigned numOffsets, unsigned rank) {
  for (auto [list, count, noun] : {std::tuple(window.offsets, numOffsets, "offset"),
                                   {window.sizes, rank, "size"},
                                   {window.strides, rank, "stride"}})
    if (list.size() != count)
      op.fail("has ", counted(list.size(), noun), ", but needs ", count);
  for (Shape list : {window.offsets, window.sizes})
    for (Size entry : list)
      op.require(entry.isDynamic() || entry.value() >= 0, "has an offset or size of ", entry, ", which is negative");
}

void verifySlice(Op op, const StaticWindow &window, Type whole, Type part) {
  verifyLists(op, window, whole.rank(), whole.rank());
  bool isMemRef = whole.isMemRef();
  op.require(!isMemRef || whole.cast<MemRefType>().strided(), "needs a source with strides, but has ", whole);
  if (whole.element() != part.element() || (isMemRef && memorySpaceOf(whole) != memorySpaceOf(part)) ||
      !droppedBy(window, whole, part))
    op.fail("selects ", sliceType(whole, window.offsets, window.sizes, window.strides), ", but the slice is ", part,
            "; only dimensions of a static 1 may be left out");
  if (std::optional<unsigned> dim = firstOutOfBounds(whole.shape(), window.offsets, window.sizes, window.strides))
    op.fail("leaves dimension ", *dim, " of ", whole, ", with offset ", window.offsets[*dim], ", size ",
            window.sizes[*dim], " and stride ", window.strides[*dim]);
}

bool isProvablyInside(const Window &window, Type whole) {
  Window known{foldConstants(window.offsets), foldConstants(window.sizes), foldConstants(window.strides)};
  auto isCount = [](Mixed entry) { return entry.isLiteral() && entry.literal() >= 0; };
  return whole.hasStaticShape() &&
         llvm::all_of(llvm::concat<Mixed>(known.offsets, known.sizes, known.strides), isCount) &&
         known.fitsIn(whole.shape());
}

OpSpec sliceOp(OpSpec spec) {
  spec.traits = spec.traits | Pure;
  spec.syntax = "$source `` $offsets $sizes $strides attr-dict `:` type($source) `to` type($result)";
  spec.infer = inferSlice;
  spec.verify = [](Slice op) { verifySlice(op, StaticWindow(op), op.source().type(), op.result().type()); };
  spec.speculatable = [](Slice op) { return isProvablyInside(op.window(), op.source().type()); };
  spec.size = [](Slice op, unsigned, unsigned dim, SizeTerms &terms) { return terms.of(sliceSize(op, dim)); };
  spec.simplify.insert(spec.simplify.begin(), {makeConstantsLiteral, sliceBeforeCast});
  return spec;
}

} // namespace shale::shaped

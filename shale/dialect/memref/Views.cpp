// The memref ops that give another view of a buffer, or ask about one.
#include "shale/dialect/memref/Metadata.h"
#include "shale/dialect/shaped/Specs.h"
#include "shale/text/Parser.h"
#include "shale/text/Printer.h"

namespace shale::memref {
namespace {

using namespace shaped;

MemRefType typeOf(Value memref) { return memref.type().as<MemRefType>(); }
bool hasLayout(Type type) { return type.isRanked() && !type.cast<MemRefType>().hasIdentityLayout(); }
bool isFullyStatic(MemRefType type) {
  std::optional<StridedLayout> layout = type.strided();
  return type.hasStaticShape() && layout && layout->offset.isStatic() && isStatic(layout->strides);
}

/// For `foldInPlace`: does nothing for a null value.
bool setSource(Op op, Value source) {
  if (source)
    op.setOperand(0, source);
  return bool(source);
}

bool joinCasts(Cast op) {
  Cast inner = op.source().producer(cast);
  return inner && inner.source().type().isRanked() && areCastCompatible(inner.source().type(), op.result().type()) &&
         setSource(op, inner.source());
}

void verifyMemorySpaceCast(MemorySpaceCast op) {
  Type from = op.source().type(), to = op.result().type();
  op.require(from.kind() == to.kind() && from.element() == to.element() && from.shape() == to.shape() &&
                 (!from.isRanked() || typeOf(op.source()).layout() == typeOf(op.result()).layout()),
             "may change only the memory space, but takes ", from, " to ", to);
}

Folded foldDim(Dim op) {
  std::optional<unsigned> dimension = knownDimension(op);
  if (Attr size = staticSize(op); size || !dimension)
    return size;
  Op producer = op.source().producer();
  Mixed size;
  if (Alloc source = producer.as<Alloc>())
    size = source.sizes()[*dimension];
  else if (ByteView source = producer.as(view))
    size = source.sizes()[*dimension];
  else if (SubView source = producer.as(subView))
    size = sliceSize(source, *dimension);
  return size.value();
}

/// Reads the shape where the reshape did, since it may be written to later.
bool dimOfReshape(Dim op, Rewriter &rewriter) {
  Reshape source = op.source().producer(reshape);
  if (!source)
    return false;
  Value index = op.index();
  bool isAvailable = index.block() == source.block()
                         ? index.isArgument() || index.producer().isBefore(source)
                         : op.block() == source.block() || (index.region() != source.parentRegion() &&
                                                            index.region()->contains(source.parentRegion()));
  // In another block, a `dim` that is out of bounds might never run.
  if (!isAvailable || (op.block() != source.block() && !knownDimension(op)))
    return false;
  rewriter.moveAfter(source);
  return rewriter.replace(op, asIndex(rewriter, rewriter.create(load, {source.shape(), {index}})));
}

Folded foldSubView(SubView op) {
  if (op.source().type() != op.result().type())
    return {};
  Window window = op.window();
  SubView inner = op.source().producer(subView);
  bool isWhole = inner && window.hasZeroOffsets() && window.hasUnitStrides() && window.sizes == inner.sizes();
  return isWhole || isFullyStatic(typeOf(op.result())) ? op.source() : Value();
}

bool dropWholeSubView(SubView op, Rewriter &rewriter) {
  Type type = op.source().type();
  return type.rank() == op.result().type().rank() && op.window().covers(type.shape()) &&
         replaceWithCast(op, rewriter, op.source());
}

void verifyReinterpretCast(ReinterpretCast op) {
  MemRefType type = typeOf(op.result());
  StaticWindow given(op);
  verifyLists(op, given, 1, type.rank());
  op.require(baseType(op.source().type()) == baseType(type), "cannot change the element type or memory space of ",
             op.source().type(), " to those of ", type);
  StridedLayout layout = *type.strided();
  for (auto [wanted, listed, noun] : {std::tuple(Shape(layout.offset), given.offsets, "offset"),
                                      {type.shape(), given.sizes, "sizes"},
                                      {layout.strides, given.strides, "strides"}})
    op.require(llvm::equal(wanted, listed, [](Size a, Size b) { return a.isDynamic() || a == b; }), "has the ", noun,
               " [", listed, "], but ", type, " has [", wanted, "]");
}

/// Only the buffer of its source matters.
Value beforeSourceView(ReinterpretCast op) {
  Op inner = op.source().producer();
  bool keepsBuffer =
      inner.is(reinterpretCast, cast) || (inner.is(subView) && inner.as(subView).window().hasZeroOffsets());
  return keepsBuffer ? inner.operand(0) : Value();
}

Folded foldReinterpretCast(ReinterpretCast op) {
  MemRefType type = typeOf(op.result());
  return op.source().type() == type && !beforeSourceView(op) && isFullyStatic(type) && type.strided()->offset == 0
             ? op.source()
             : Value();
}

bool reinterpretMetadata(ReinterpretCast op, Rewriter &rewriter) {
  ExtractStridedMetadata parts = op.source().producer(extractStridedMetadata);
  if (!parts)
    return false;
  Type type = parts.source().type();
  if (metadataOf(parts).refinedBy(type) == metadataOf(op).refinedBy(op.result().type()) &&
      areCastCompatible(type, op.result().type()))
    return replaceWithCast(op, rewriter, parts.source());
  return rewriter.setOperand(op.operandUses().front(), parts.source());
}

bool makeConstantsLiteral(ReinterpretCast op, Rewriter &rewriter) {
  if (!hasConstantIndexOperand(op))
    return false;
  Window given{op.offsets(), op.sizes(), op.strides()};
  Window folded{foldConstants(given.offsets, true), foldConstants(given.sizes, true), foldConstants(given.strides)};
  if (folded == given || !isValidShape(staticsOf(folded.sizes)))
    return false;
  Type type = MemRefType::get(staticsOf(folded.sizes), op.source().type().element(),
                              StridedLayout{folded.offsets[0].size(), staticsOf(folded.strides)},
                              memorySpaceOf(op.source().type()));
  return replaceWithCast(
      op, rewriter,
      rewriter.create(reinterpretCast, {op.source(), folded.offsets, folded.sizes, folded.strides, type}));
}

void verifyReshape(Reshape op) {
  verifyReshapeOperands(op);
  Type from = op.source().type(), to = op.result().type();
  op.require(!hasLayout(from) && !hasLayout(to), "needs memrefs with no layout, but takes ", from, " to ", to);
}

MemRefType transposedType(MemRefType source, AffineMap permutation) {
  StridedLayout layout = *source.strided();
  return MemRefType::get(permutation.permute<Size>(source.shape()), source.element(),
                         StridedLayout{layout.offset, Sizes(Shape(permutation.permute<Size>(layout.strides)))},
                         source.memorySpace());
}

void verifyTranspose(Transpose op) {
  MemRefType source = typeOf(op.source()), result = typeOf(op.result());
  op.require(op.permutation().isPermutation() && op.permutation().numDims() == source.rank(),
             "needs a permutation of the dimensions of ", source, ", but has ", op.permutation());
  MemRefType expected = transposedType(source, op.permutation());
  op.require(baseType(result) == baseType(source) && result.shape() == expected.shape() &&
                 result.strided() == expected.strided(),
             "gives ", expected, ", not ", result);
}

bool joinTransposes(Transpose op) {
  Transpose inner = op.source().producer(transpose);
  if (!inner)
    return false;
  op.setAttribute(Transpose::permutationField, op.permutation().compose(inner.permutation()));
  return setSource(op, inner.source());
}

void verifyView(ByteView op) {
  Type from = op.source().type(), to = op.result().type();
  op.require(from.element().isSignless(8), "needs a source of i8, but has ", from);
  op.require(!hasLayout(from) && !hasLayout(to) && memorySpaceOf(from) == memorySpaceOf(to),
             "needs one memory space and no layout, but takes ", from, " to ", to);
  requireDynamicSizes(op, to, op.dynamicSizes());
}

bool viewBeforeCast(ByteView op, Rewriter &rewriter) {
  Cast inner = op.source().producer(cast);
  return inner && inner.source().type().isRanked() && !hasLayout(inner.source().type()) &&
         rewriter.replace(op, view, {inner.source(), op.byteShift(), op.dynamicSizes(), op.result().type()});
}

Types metadataTypes(Type source) {
  Types types(2 + 2 * source.rank(), source.context().index);
  types.front() = baseType(source);
  return types;
}

void nameMetadata(ExtractStridedMetadata op, NameValue name) {
  name(op.base(), "base_buffer");
  name(op.offset(), "offset");
  if (!op.sizes().empty()) {
    name(op.sizes().front(), "sizes");
    name(op.strides().front(), "strides");
  }
}

/// Only some of its results fold, so it gives their users constants itself.
bool foldMetadata(ExtractStridedMetadata op) {
  Builder builder(op);
  bool changed = false;
  for (auto [result, entry] :
       llvm::zip(op.results().dropFront(), metadataOf(op).refinedBy(op.source().type()).entries()))
    if (entry.isLiteral() && result.isUsed()) {
      result.replaceUsesWith(builder.indexConstant(entry.literal()));
      changed = true;
    }
  Cast inner = op.source().producer(cast);
  return (inner && StridedMemRef.accepts(inner.source().type()) && setSource(op, inner.source())) || changed;
}

/// With its constant sizes as literals, if that leaves a group dynamic exactly where the source of the cast is.
bool expandBeforeCast(ExpandShape op, Rewriter &rewriter) {
  Value source = sourceOfLooseningCast(op.source());
  if (!source)
    return false;
  Groups groups = op.groups();
  MixedList sizes = foldConstants(op.outputShape(), true);
  Sizes shape = staticsOf(sizes);
  if (!isValidShape(shape) || Shape(collapsedShape(shape, groups)) != source.type().shape())
    return false;
  Type type = expandedType(source.type(), shape, groups);
  if (type == op.result().type())
    return rewriter.setOperand(op.operandUses().front(), source);
  return areCastCompatible(type, op.result().type()) &&
         replaceWithCast(op, rewriter, createExpand(rewriter, source, groups, sizes, type));
}

const std::vector<std::pair<StringRef, TypeRule>> strided{{"source", StridedMemRef}, {"result", StridedMemRef}};

} // namespace

MemRefType baseType(Type memref) { return MemRefType::get({}, memref.element(), Attr(), memorySpaceOf(memref)); }

Value skipViews(Value value) {
  while (value.producer() && value.producer().has(ViewLike) && value.index() == 0)
    value = value.producer().operand(0);
  return value;
}

void rewriteViews(Op root, const PatternSet &patterns) {
  constexpr unsigned longChain = 16;
  bool chainsAreShort = root.walkPreorder([](Op op) {
    unsigned length = 0;
    for (; length < longChain && isSliceOrReshape(op); op = op.operand(0).producer())
      ++length;
    return length < longChain ? Walk::Continue : Walk::Stop;
  });
  applyGreedily(root, patterns, {.topDown = !chainsAreShort});
}

MixedList Metadata::entries() const {
  MixedList all{offset};
  all.append(sizes);
  all.append(strides);
  return all;
}

Metadata Metadata::refinedBy(Type type) const {
  auto refine = [](ArrayRef<Mixed> list, Shape known) { return withStaticSizes(foldConstants(list), known); };
  StridedLayout layout = *type.cast<MemRefType>().strided();
  return {refine(offset, layout.offset).front(), refine(sizes, type.shape()), refine(strides, layout.strides)};
}

const Def<Cast> cast(castOp({
    .name = "memref.cast",
    .traits = ViewLike,
    .rules = {{"source", rule::AnyMemRef}, {"result", rule::AnyMemRef}},
    .foldInPlace = joinCasts,
}));

const Def<MemorySpaceCast> memorySpaceCast({
    .name = "memref.memory_space_cast",
    .traits = Pure | CastLike | ViewLike,
    .syntax = castSyntax,
    .resultName = "memspacecast",
    .verify = verifyMemorySpaceCast,
    .foldInPlace =
        [](MemorySpaceCast op) {
          MemorySpaceCast inner = op.source().producer(memorySpaceCast);
          return inner && setSource(op, inner.source());
        },
});

const Def<Dim> dim(dimOp({
    .name = "memref.dim",
    .rules = {{"source", rule::AnyMemRef}},
    .fold = foldDim,
    .foldInPlace = [](Dim op) { return knownDimension(op) && absorbMemRefCasts(op); },
    .simplify = {dimOfReshape},
}));

const Def<Rank> rank(rankOp({.name = "memref.rank", .rules = {{"source", rule::AnyMemRef}}}));

const Def<SubView> subView(sliceOp({
    .name = "memref.subview",
    .traits = ViewLike,
    .resultName = "subview",
    .rules = {{"source", rule::RankedMemRef}, {"result", rule::RankedMemRef}},
    .fold = foldSubView,
    .simplify = {dropWholeSubView},
}));

const Def<CollapseShape> collapseShape(collapseOp(
    {.name = "memref.collapse_shape", .traits = ViewLike, .resultName = "collapse_shape", .rules = strided}));

const Def<ExpandShape> expandShape(expandOp({
    .name = "memref.expand_shape",
    .traits = ViewLike,
    .resultName = "expand_shape",
    .rules = strided,
    .simplify = {expandBeforeCast},
}));

const Def<ReinterpretCast> reinterpretCast({
    .name = "memref.reinterpret_cast",
    .traits = Pure | ViewLike,
    .syntax = "$source `to` `offset` `` `:` $offsets `` `,` `sizes` `` `:` $sizes `` `,` `strides` `` `:` $strides "
              "attr-dict `:` type($source) `to` type($result)",
    .resultName = "reinterpret_cast",
    .verify = verifyReinterpretCast,
    .speculatable = listsValidSizes<ReinterpretCast>,
    .fold = foldReinterpretCast,
    .foldInPlace = [](ReinterpretCast op) { return setSource(op, beforeSourceView(op)); },
    .simplify = {reinterpretMetadata, makeConstantsLiteral},
});

const Def<Reshape> reshape({
    .name = "memref.reshape",
    .traits = Pure | ViewLike,
    .syntax = "$source `(` $shape `)` attr-dict `:` functional-type(operands, results)",
    .resultName = "reshape",
    .verify = verifyReshape,
});

const Def<Transpose> transpose({
    .name = "memref.transpose",
    .traits = Pure | ViewLike,
    .syntax = "$source custom<Map>($permutation) attr-dict `:` type($source) `to` type($result)",
    .directives = {{"Map",
                    [](Parser &parser, OpState &state) { state.set(Transpose::permutationField, parser.affineMap()); },
                    [](Transpose op, Printer &printer) { printer.affineMap(op.permutation()); }}},
    .resultName = "transpose",
    .infer =
        [](OpState &state) {
          AffineMap permutation = state.attribute(Transpose::permutationField).cast<AffineMap>();
          state.resultTypes = {transposedType(typeOf(state.operands().front()), permutation)};
        },
    .verify = verifyTranspose,
    .fold =
        [](Transpose op) {
          return op.permutation().isIdentity() && op.source().type() == op.result().type() ? op.source() : Value();
        },
    .foldInPlace = joinTransposes,
});

const Def<ByteView> view({
    .name = "memref.view",
    .traits = KnownEffects | ViewLike,
    .syntax = "$source `[` $byteShift `]` `` `[` $dynamicSizes `]` attr-dict `:` type($source) `to` type($result)",
    .resultName = "view",
    .verify = verifyView,
    .size = listedSize<ByteView>,
    .fold =
        [](ByteView op) {
          Type type = op.result().type();
          return op.source().type() == type && type.hasStaticShape() && op.byteShift().constantInt() == 0 ? op.source()
                                                                                                          : Value();
        },
    .simplify = {makeSizesStatic<ByteView>, viewBeforeCast},
});

const Def<AssumeAlignment> assumeAlignment({
    .name = "memref.assume_alignment",
    .traits = Pure | ViewLike,
    .syntax = "$source `,` $alignment attr-dict `:` type($source)",
    .resultName = "assume_align",
    .verify =
        [](AssumeAlignment op) {
          op.require(op.alignment() > 0 && llvm::isPowerOf2_64(op.alignment()), "needs a power of two, but has ",
                     op.alignment());
        },
    .size = [](AssumeAlignment op, unsigned, unsigned dim,
               SizeTerms &terms) { return terms.dimension(op.source(), dim); },
    .fold =
        [](AssumeAlignment op) {
          AssumeAlignment inner = op.source().producer(assumeAlignment);
          return inner && inner.alignment() == op.alignment() ? op.source() : Value();
        },
});

const Def<DistinctObjects> distinctObjects({
    .name = "memref.distinct_objects",
    .traits = Pure,
    .syntax = "$inputs attr-dict `:` type($inputs)",
    .infer = [](OpState &state) { state.resultTypes = state.operands().types(); },
    .verify =
        [](DistinctObjects op) {
          op.require(!op.inputs().empty() && op.inputs().types() == op.outputs().types(),
                     "needs at least one operand, and a result of the same type for each");
        },
});

const Def<ExtractStridedMetadata> extractStridedMetadata({
    .name = "memref.extract_strided_metadata",
    .traits = Pure | ViewLike,
    .syntax = "$source `:` type($source) `->` type(results) attr-dict",
    .nameValues = nameMetadata,
    .infer = [](OpState &state) { state.resultTypes = metadataTypes(state.operands().front().type()); },
    .verify =
        [](ExtractStridedMetadata op) {
          Types expected = metadataTypes(op.source().type());
          if (op.results().types() != expected)
            op.fail("gives (", expected, "), not (", op.results().types(), ")");
        },
    .foldInPlace = foldMetadata,
});

const Def<ExtractAlignedPointer> extractAlignedPointer({
    .name = "memref.extract_aligned_pointer_as_index",
    .traits = Pure,
    .syntax = "$source `:` type($source) `->` type(results) attr-dict",
    .resultName = "intptr",
});

} // namespace shale::memref

const shale::shaped::Family shale::shaped::memrefOps{memref::cast, memref::dim, memref::subView, memref::collapseShape,
                                                     memref::expandShape};

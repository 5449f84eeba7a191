// The tensor ops that make a tensor from nothing or from scalars, and those that read or write single elements.
#include "shale/dialect/arith/Ops.h"
#include "shale/dialect/shaped/Specs.h"
#include "shale/dialect/tensor/Patterns.h"
#include "shale/support/Limits.h"

namespace shale::tensor {
namespace {

using namespace shaped;

/// Completes the definition of an op that makes a tensor of the sizes that it lists.
template <typename View> Def<View> withListedSizes(OpSpec spec) {
  spec.verify = [](View op) { requireDynamicSizes(op, op.result().type(), op.dynamicSizes()); };
  spec.speculatable = listsValidSizes<View>;
  spec.size = listedSize<View>;
  return Def<View>(std::move(spec));
}

/// The position in row-major order, if the indices are constants inside a static shape.
std::optional<int64_t> flatPosition(Shape shape, Values indices) {
  int64_t position = 0;
  for (auto [size, value] : llvm::zip(shape, indices)) {
    std::optional<int64_t> index = value.constantInt();
    if (!index || size.isDynamic() || *index < 0 || *index >= size.value())
      return std::nullopt;
    position = position * size.value() + *index;
  }
  return position;
}

Folded foldExtract(Extract op) {
  Value source = op.source();
  auto isSameConstant = [](Value a, Value b) { return a.constant() && a.constant() == b.constant(); };
  if (Insert put = source.producer(insert))
    return llvm::equal(put.indices(), op.indices(), isSameConstant) ? put.scalar() : Value();
  Attr constant = source.constant();
  if (DenseAttr dense = constant.as<DenseAttr>(); dense && dense.isSplat())
    return dense.element(0);
  FromElements listed = source.producer(fromElements);
  std::optional<int64_t> position =
      constant || listed ? flatPosition(source.type().shape(), op.indices()) : std::nullopt;
  if (!position)
    return {};
  if (listed)
    return listed.elements()[*position];
  // Reading one element of a resource or of a huge sparse constant would decode all of it.
  bool isCheap = constant.is<DenseAttr>() || (constant.kind() == NodeKind::SparseAttr &&
                                              source.type().elementCount().value() <= limits::foldedElements);
  DenseAttr dense = isCheap ? toDense(constant) : DenseAttr();
  return dense ? dense.element(*position) : Attr();
}

bool extractFromProducer(Extract op, Rewriter &rewriter) {
  Op producer = op.source().producer();
  if (producer.is(cast) && producer.operand(0).type().isRanked())
    return rewriter.replace(op, extract, {producer.operand(0), op.indices()});
  if (producer.is(arith::indexCast))
    return rewriter.replace(op, arith::indexCast,
                            {rewriter.create(extract, {producer.operand(0), op.indices()}), op.result().type()});
  // A body that reads memory might see other values here.
  return producer.is(generate) && isEffectFree(producer) &&
         rewriter.replace(op, rewriter.cloneBody(producer.entryBlock(), op.indices()));
}

Folded foldFromElements(FromElements op) {
  SmallVector<Attr> elements;
  for (Value element : op.elements()) {
    Attr constant = element.constant();
    if (!constant.is<IntegerAttr, FloatAttr, ArrayAttr>())
      return {};
    elements.push_back(constant);
  }
  return op.result().type().element().isScalar() ? DenseAttr::get(op.result().type(), elements) : Attr();
}

/// Checks the slices `part` that a gather or scatter selects from `whole`.
void verifySelection(Op op, ArrayRef<int64_t> dims, Type whole, Type indices, Type part) {
  op.require(!dims.empty(), "needs at least one dimension to index");
  op.require(indices.rank() > 0 && indices.shape().back() == int64_t(dims.size()), "indexes ", dims.size(),
             " dimensions, which must be the last size of ", indices);
  int64_t previous = -1;
  for (int64_t dim : dims)
    op.require(std::exchange(previous, dim) < dim && dim < whole.rank(), "needs rising dimensions of ", whole,
               ", but has [", dims, "]");
  Sizes kept(indices.shape().drop_back()), reduced = kept;
  for (auto [dim, size] : llvm::enumerate(whole.shape())) {
    bool isIndexed = llvm::binary_search(dims, int64_t(dim));
    kept.push_back(isIndexed ? 1 : size);
    if (!isIndexed)
      reduced.push_back(size);
  }
  op.require(part == whole.withShape(kept) || part == whole.withShape(reduced), "selects the shape [", kept, "] or [",
             reduced, "] of ", whole, ", but has ", part);
}

} // namespace

void verifyElementBody(Op op) {
  Type type = op.result().type();
  Block &body = op.entryBlock();
  op.require(body.arguments().types() == Types(type.rank(), op.context().index),
             "needs a body with an index argument for each dimension of ", type);
  op.require(body.back().is(yield), "must end its body with tensor.yield, not ", body.back().opName());
  Type yielded = body.back().operand(0).type();
  op.require(yielded == type.element(), "yields ", yielded, ", but its elements are ", type.element());
}

Value createEmpty(Builder &builder, ArrayRef<Mixed> sizes, Type element, Attr encoding) {
  return builder.create(empty, {dynamicsOf(sizes), TensorType::get(staticsOf(sizes), element, encoding)});
}

const Def<Empty> empty = withListedSizes<Empty>({
    .name = "tensor.empty",
    .traits = Pure,
    .syntax = "`(` $dynamicSizes `)` attr-dict `:` type($result)",
    .simplify = {makeSizesStatic<Empty>},
});

const Def<FromElements> fromElements({
    .name = "tensor.from_elements",
    .traits = Pure,
    .syntax = "$elements attr-dict `:` type($result)",
    .resultName = "from_elements",
    .verify =
        [](FromElements op) {
          Type type = op.result().type();
          op.require(type.elementCount() == op.numOperands(), "has ", op.numOperands(), " elements, but ", type,
                     " holds ", type.elementCount());
        },
    .fold = foldFromElements,
});

const Def<Splat> splat = withListedSizes<Splat>({
    .name = "tensor.splat",
    .traits = Pure,
    .syntax = "$input (`[` $dynamicSizes^ `]`)? attr-dict `:` type($result)",
    .resultName = "splat",
    .fold =
        [](Splat op) {
          Attr value = op.input().constant();
          return value.is<IntegerAttr, FloatAttr>() ? splatLike(op.result().type(), value) : Attr();
        },
});

const Def<Generate> generate = withListedSizes<Generate>({
    .name = "tensor.generate",
    .traits = RecursiveEffects,
    .syntax = "$dynamicSizes $body attr-dict `:` type($result)",
    .resultName = "generated",
    .verifyRegions = verifyElementBody,
    .simplify = {makeSizesStatic<Generate>},
});

const Def<Yield> yield({
    .name = "tensor.yield",
    .traits = Pure | Terminator | ReturnLike,
    .syntax = "$value attr-dict `:` type($value)",
    .parents = {"tensor.generate", "tensor.pad"},
});

const Def<Extract> extract({
    .name = "tensor.extract",
    .traits = KnownEffects,
    .syntax = "$source `[` $indices `]` attr-dict `:` type($source)",
    .resultName = "extracted",
    .verify = [](Extract op) { requireIndices(op, op.source(), op.indices()); },
    .speculatable = [](Extract op) { return flatPosition(op.source().type().shape(), op.indices()).has_value(); },
    .fold = foldExtract,
    .simplify = {extractFromProducer},
});

const Def<Insert> insert({
    .name = "tensor.insert",
    .traits = KnownEffects | DestinationStyle,
    .syntax = "$scalar `into` $dest `[` $indices `]` attr-dict `:` type($dest)",
    .resultName = "inserted",
    .verify = [](Insert op) { requireIndices(op, op.dest(), op.indices()); },
    .speculatable = [](Insert op) { return flatPosition(op.dest().type().shape(), op.indices()).has_value(); },
    .inits = [](Insert op) { return op.operandUses(Insert::destField); },
    .fold =
        [](Insert op) {
          DenseAttr dest = op.dest().constant().as<DenseAttr>();
          return dest && dest.isSplat() && dest.element(0) == op.scalar().constant() ? op.dest() : Value();
        },
    .simplify = {updateBeforeCasts},
});

const Def<Gather> gather({
    .name = "tensor.gather",
    .traits = KnownEffects,
    .syntax = "$source `[` $indices `]` `gather_dims` `(` $dims `)` (`unique` $unique^)? attr-dict `:` "
              "functional-type(operands, results)",
    .resultName = "gather",
    .verify =
        [](Gather op) { verifySelection(op, op.dims(), op.source().type(), op.indices().type(), op.result().type()); },
    .fold = [](Gather op) { return reshapedConstant(op.source(), op.result().type(), true); },
});

const Def<Scatter> scatter({
    .name = "tensor.scatter",
    .traits = KnownEffects,
    .syntax = "$source `into` $dest `[` $indices `]` `scatter_dims` `(` $dims `)` (`unique` $unique^)? attr-dict `:` "
              "functional-type(operands, results)",
    .resultName = "scatter",
    .verify =
        [](Scatter op) {
          Type dest = op.dest().type();
          verifySelection(op, op.dims(), dest, op.indices().type(), op.source().type());
          op.require(op.unique(), "needs `unique`, since it is undefined for indices that repeat");
          op.require(op.result().type() == dest, "gives ", dest, ", not ", op.result().type());
        },
});

} // namespace shale::tensor

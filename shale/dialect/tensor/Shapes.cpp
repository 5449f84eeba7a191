// The tensor ops that ask about or change a shape: casts, dim, reshapes and concat.
#include "shale/dialect/shaped/Specs.h"
#include "shale/dialect/tensor/Patterns.h"

namespace shale::tensor {
namespace {

using namespace shaped;

void verifyBitcast(Bitcast op) {
  Type from = op.source().type(), to = op.result().type();
  op.require(from.element().width() == to.element().width() && shapesMayEqual(from, to),
             "needs one shape and one element width, but has ", from, " and ", to);
}

bool keepsShape(Bitcast op) {
  Type to = op.result().type();
  return op.source().type().withElement(to.element()) == to;
}

bool joinBitcasts(Bitcast op, Rewriter &rewriter) {
  Bitcast inner = op.source().producer(bitcast);
  return inner && shapesMayEqual(inner.source().type(), op.result().type()) &&
         rewriter.replace(op, bitcast, {inner.source(), op.result().type()});
}

/// Unless the type in the middle says something that neither end does.
bool joinCasts(Cast op, Rewriter &rewriter) {
  Cast inner = op.source().producer(cast);
  if (!inner)
    return false;
  Type from = inner.source().type(), to = op.result().type();
  Type known = joinTensorTypes(from, op.source().type());
  known = known ? joinTensorTypes(known, to) : known;
  return known && known == joinTensorTypes(from, to) && rewriter.replace(op, cast, {inner.source(), to});
}

bool castIntoSlice(Cast op, Rewriter &rewriter) {
  ExtractSlice slice = op.source().producer(extractSlice);
  if (!slice || !isTighteningCast(op))
    return false;
  Window window = slice.window();
  window.sizes = withStaticSizes(window.sizes, op.result().type().shape(), slice.dropped());
  return window.fitsIn(slice.source().type().shape()) &&
         rewriter.replace(op, createSlice(rewriter, slice.source(), window, op.result().type()));
}

Folded foldDim(Dim op) {
  std::optional<unsigned> dimension = knownDimension(op);
  if (Attr size = staticSize(op); size || !dimension)
    return size;
  if (Generate source = op.source().producer(generate))
    return source.sizes()[*dimension].value();
  ExtractSlice slice = op.source().producer(extractSlice);
  return slice && slice.dropped().none() ? sliceSize(slice, *dimension).value() : Value();
}

/// The init that `value` is an update of; null if it is none.
Value initOf(Value value) {
  Op producer = value.producer();
  return producer && producer.has(DestinationStyle) ? producer.def().inits(producer)[value.index()].get() : Value();
}

/// Makes every `dim` of an update of `origin`, however indirect, ask `origin`.
void askOrigin(Value origin, Rewriter &rewriter) {
  for (ValueList pending{origin}; !pending.empty();) {
    Value value = pending.pop_back_val();
    for (Use &use : value.uses()) {
      Op user = use.user();
      if (user.is(dim) && value != origin)
        rewriter.setOperand(use, origin);
      if (!user.has(DestinationStyle) || user.numResults() == 0)
        continue;
      size_t position = use.index() - user.def().inits(user).begin()->index();
      if (position < user.numResults() && initOf(user.result(position)) == value)
        pending.push_back(user.result(position));
    }
  }
}

/// On a long chain of updates, one sweep serves all the `dim` ops, each of which would else walk the whole of it.
bool dimOfUpdate(Dim op, Rewriter &rewriter) {
  constexpr unsigned longChain = 32;
  Value origin = op.source();
  unsigned length = 0;
  for (; length < longChain && initOf(origin); ++length)
    origin = initOf(origin);
  if (length == longChain) {
    // The count ends a cycle, which unreachable code may hold.
    for (uint32_t steps = op.context().idLimit(); steps > 0 && initOf(origin); --steps)
      origin = initOf(origin);
    if (initOf(origin))
      return false;
    askOrigin(origin, rewriter);
  }
  return length > 0 && rewriter.setOperand(op.operandUses().front(), origin);
}

bool dimOfProducer(Dim op, Rewriter &rewriter) {
  Op producer = op.source().producer();
  if (producer.is(cast)) {
    Type type = producer.operand(0).type();
    return (!type.isRanked() || type.rank() > 0) && rewriter.replace(op, dim, {producer.operand(0), op.index()});
  }
  if (Reshape source = producer.as(reshape))
    return rewriter.replace(op, asIndex(rewriter, rewriter.create(extract, {source.shape(), {op.index()}})));
  return false;
}

// It belongs to tensor.empty, so passes that take only the patterns of `dim` leave it out.
const ExtraPattern dimOfEmpty(dim, [](Dim op, Rewriter &rewriter) {
  Empty source = op.source().producer(empty);
  std::optional<unsigned> dimension = source ? knownDimension(op) : std::nullopt;
  return dimension && rewriter.replace(op, rewriter.materialize(source.sizes()[*dimension]));
});

void verifyReshape(Reshape op) {
  verifyReshapeOperands(op);
  Size from = op.source().type().elementCount(), to = op.result().type().elementCount();
  op.require(from.mayEqual(to), "cannot turn ", from, " elements into ", to);
}

Folded foldReshape(Reshape op) {
  Value source = op.source();
  Type type = op.result().type();
  if (Attr constant = reshapedConstant(source, type, true))
    return constant;
  if (source.type() != type || !type.isRanked() || source.producer(reshape))
    return {};
  FromElements sizes = op.shape().producer(fromElements);
  auto isKept = [&](unsigned dimension) {
    Value size = sizes.elements()[dimension];
    if (Dim asked = size.producer(dim))
      return asked.source() == source && knownDimension(asked) == dimension;
    return type.size(dimension).isStatic() && size.constantInt() == type.size(dimension).value();
  };
  return type.rank() <= 1 || (sizes && llvm::all_of(llvm::seq(type.rank()), isKept)) ? source : Value();
}

bool skipInnerReshape(Reshape op) {
  Reshape inner = op.source().producer(reshape);
  if (!inner || !inner.source().type().elementCount().mayEqual(op.result().type().elementCount()))
    return false;
  op.setOperand(0, inner.source());
  return true;
}

/// A reshape of a splat or of listed elements is the same op with another type.
bool reshapeElements(Op op, Rewriter &rewriter) {
  Type type = op.result().type();
  if (!type.hasStaticShape())
    return false;
  if (Splat source = op.operand(0).producer(splat))
    return source.dynamicSizes().empty() && rewriter.replace(op, splat, {source.input(), {}, type});
  FromElements source = op.operand(0).producer(fromElements);
  return source && rewriter.replace(op, fromElements, {source.elements(), type});
}

/// Constant output sizes become static in the groups whose source dimension was static before a cast.
bool expandBeforeCast(ExpandShape op, Rewriter &rewriter) {
  Value source = sourceOfLooseningCast(op.source());
  if (!source)
    return false;
  Groups groups = op.groups();
  MixedList sizes = op.outputShape(), constants = foldConstants(sizes, true);
  Sizes shape(op.result().type().shape());
  for (auto [group, size] : llvm::zip(groups, source.type().shape()))
    for (int64_t dim : group)
      if (size.isStatic() && shape[dim].isDynamic() && !sizes[dim].isLiteral())
        shape[dim] = (sizes[dim] = constants[dim]).size();
  if (Shape(shape) == op.result().type().shape() || !isValidShape(shape))
    return false;
  Sizes collapsed = collapsedShape(shape, groups);
  if (!mayEqual(collapsed, source.type().shape()))
    return false;
  Value input = rewriter.create(cast, {op.source(), source.type().withShape(collapsed)});
  return replaceWithCast(op, rewriter,
                         createExpand(rewriter, input, groups, sizes, op.result().type().withShape(shape)));
}

AffineExpr collapsedSize(CollapseShape op, unsigned, unsigned dimension, SizeTerms &terms) {
  AffineExpr size = terms.of(1);
  for (Attr dim : op.reassociation().elements<ArrayAttr>()[dimension])
    size = size * terms.dimension(op.source(), dim.integer(0));
  return size;
}

/// What the inputs say of the result's shape. They have one rank.
Sizes concatShape(Values inputs, unsigned axis) {
  Sizes shape(inputs.front().type().shape());
  for (Value input : inputs.dropFront())
    for (auto [dim, size] : llvm::enumerate(input.type().shape()))
      shape[dim] = dim == axis ? shape[dim] + size : size.isStatic() ? size : shape[dim];
  return shape;
}

void verifyConcat(Concat op) {
  Type result = op.result().type();
  op.require(!op.inputs().empty(), "needs at least one input");
  op.require(op.dim() >= 0 && op.dim() < result.rank(), "joins along dimension ", op.dim(), ", which ", result,
             " lacks");
  for (Value input : op.inputs())
    op.require(input.type().rank() == result.rank() && input.type().element() == result.element(), "has the input ",
               input.type(), ", whose rank or element type is not that of ", result);
  Sizes shape = concatShape(op.inputs(), op.dim());
  for (Value input : op.inputs())
    for (auto [dim, size] : llvm::enumerate(input.type().shape()))
      op.require(int64_t(dim) == op.dim() || size.mayEqual(shape[dim]), "has inputs whose dimension ", dim, " is both ",
                 size, " and ", shape[dim]);
  op.require(mayEqual(shape, result.shape()), "gives the shape [", shape, "], which is not that of ", result);
}

AffineExpr concatSize(Concat op, unsigned, unsigned dimension, SizeTerms &terms) {
  if (dimension != op.dim()) {
    Size size = concatShape(op.inputs(), op.dim())[dimension];
    return size.isStatic() ? terms.of(size.value()) : terms.dimension(op.inputs().front(), dimension);
  }
  AffineExpr size = terms.of(0);
  for (Value input : op.inputs())
    size = size + terms.dimension(input, dimension);
  return size;
}

/// What one input knows of a dimension holds for the other inputs, and for the result.
bool refineConcat(Concat op, Rewriter &rewriter) {
  if (op.inputs().size() == 1)
    return replaceWithCast(op, rewriter, op.inputs().front());
  Sizes shape = concatShape(op.inputs(), op.dim()), part = shape;
  if (!isValidShape(shape))
    return false;
  bool changed = false;
  for (Use &input : op.operandUses()) {
    Type type = input.get().type();
    part[op.dim()] = type.size(op.dim());
    if (Shape(part) != type.shape() && isValidShape(part))
      changed = rewriter.setOperand(input, castTo(rewriter, input.get(), type.withShape(part)));
  }
  Type result = op.result().type(), inferred = result.withShape(shape);
  return changed || (!isAtLeastAsStatic(result, inferred) &&
                     replaceWithCast(op, rewriter, rewriter.create(concat, {op.dim(), op.inputs(), inferred})));
}

const std::vector<std::pair<StringRef, TypeRule>> ranked{{"source", rule::RankedTensor},
                                                         {"result", rule::RankedTensor}};

} // namespace

bool castIntoEmpty(Cast op, Rewriter &rewriter) {
  Empty source = op.source().producer(empty);
  if (!source || !isTighteningCast(op))
    return false;
  Type type = op.result().type();
  return rewriter.replace(op, empty, {dynamicsOf(withStaticSizes(source.sizes(), type.shape())), type});
}

bool isValid(Op op) {
  try {
    op.def().verify(op);
    return true;
  } catch (const Error &) {
    return false;
  }
}

bool updateBeforeCasts(Op op, Rewriter &rewriter) {
  auto uncast = [](Value value) {
    Value source = value.type().isTensor() ? sourceOfLooseningCast(value) : Value();
    return source ? source : value;
  };
  if (llvm::all_of(op.operands(), [&](Value value) { return uncast(value) == value; }))
    return false;
  ValueList operands(llvm::map_range(op.operands(), uncast));
  Types types;
  for (Use &init : op.def().inits(op))
    if (init.get().type().isTensor())
      types.push_back(operands[init.index()].type());
  // What the casts hid may not fit together, in code that never runs.
  if (op.regions().empty()) {
    Op trial = Builder(op.context(), op.location()).rebuild(op, operands, types);
    bool fits = isValid(trial);
    trial.erase();
    if (!fits)
      return false;
  }
  ValueList results = rewriter.rebuild(op, operands, types).results().toList();
  for (auto [result, old] : llvm::zip(results, op.results()))
    result = castTo(rewriter, result, old.type());
  return rewriter.replace(op, results);
}

const Def<Bitcast> bitcast({
    .name = "tensor.bitcast",
    .traits = Pure | CastLike,
    .syntax = castSyntax,
    .verify = verifyBitcast,
    .speculatable = keepsShape,
    .simplify = {joinBitcasts},
});

const Def<Cast> cast(castOp({
    .name = "tensor.cast",
    .rules = {{"source", rule::AnyTensor}, {"result", rule::AnyTensor}},
    .simplify = {joinCasts, castIntoSlice, castIntoEmpty},
}));

const Def<Dim> dim(dimOp({
    .name = "tensor.dim",
    .rules = {{"source", rule::AnyTensor}},
    .fold = foldDim,
    .foldInPlace = [](Dim op) { return knownDimension(op) && absorbTensorCasts(op); },
    .simplify = {dimOfUpdate, dimOfProducer},
}));

const Def<Rank> rank(rankOp({.name = "tensor.rank", .resultName = "rank", .rules = {{"source", rule::AnyTensor}}}));

const Def<Reshape> reshape({
    .name = "tensor.reshape",
    .traits = KnownEffects,
    .syntax = "$source `(` $shape `)` attr-dict `:` functional-type(operands, results)",
    .resultName = "reshape",
    .verify = verifyReshape,
    .fold = foldReshape,
    .foldInPlace = skipInnerReshape,
});

const Def<CollapseShape> collapseShape(collapseOp({
    .name = "tensor.collapse_shape",
    .resultName = "collapsed",
    .rules = ranked,
    .size = collapsedSize,
    .simplify = {reshapeElements},
}));

const Def<ExpandShape> expandShape(expandOp({
    .name = "tensor.expand_shape",
    .resultName = "expanded",
    .rules = ranked,
    .simplify = {expandBeforeCast, reshapeElements},
}));

const Def<Concat> concat({
    .name = "tensor.concat",
    .traits = Pure,
    .syntax = "`dim` `(` $dim `)` $inputs attr-dict `:` functional-type(operands, results)",
    .resultName = "concat",
    .infer =
        [](OpState &state) {
          Sizes shape = concatShape(state.operands(), state.attribute(Concat::dimField).integer(0));
          state.resultTypes = {TensorType::get(shape, state.operands().front().type().element())};
        },
    .verify = verifyConcat,
    .speculatable = hasStaticShapes,
    .size = concatSize,
    .fold =
        [](Concat op) {
          return op.numOperands() == 1 && op.operand(0).type() == op.result().type() ? op.operand(0) : Value();
        },
    .simplify = {refineConcat},
});

} // namespace shale::tensor

const shale::shaped::Family shale::shaped::tensorOps{tensor::cast, tensor::dim, tensor::extractSlice,
                                                     tensor::collapseShape, tensor::expandShape};

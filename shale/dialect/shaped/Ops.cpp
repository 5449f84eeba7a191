// Sizes and casts of tensors and memrefs.
#include "shale/dialect/affine/Ops.h"
#include "shale/dialect/arith/Ops.h"
#include "shale/dialect/shaped/Specs.h"

namespace shale::shaped {
namespace {

/// Gives a symbol for each leaf that is not static, and makes no IR until the whole expression is known.
class SymbolicSizes final : public SizeTerms {
public:
  explicit SymbolicSizes(Builder &builder) : builder(builder) {}

  AffineExpr of(Mixed size) override {
    return size.isLiteral() ? AffineExpr::constant(builder.context(), size.literal()) : symbol(size.value(), {});
  }
  AffineExpr dimension(Value shaped, unsigned index) override {
    Size size = shaped.type().size(index);
    return size.isStatic() ? of(size.value()) : symbol(shaped, index);
  }

  Mixed build(AffineExpr expr) {
    if (expr.isConstant())
      return expr.value();
    if (expr.isSymbol())
      return leaf(expr.position());
    MixedList inputs;
    for (unsigned position = 0; position < leaves.size(); ++position)
      inputs.push_back(leaf(position));
    return affine::foldedApply(builder, AffineMap::get(0, inputs.size(), expr), inputs);
  }

private:
  AffineExpr symbol(Value value, std::optional<unsigned> dimension) {
    leaves.emplace_back(value, dimension);
    return AffineExpr::symbol(builder.context(), leaves.size() - 1);
  }
  Value leaf(unsigned position) {
    auto [value, dimension] = leaves[position];
    return dimension ? createDim(builder, value, *dimension) : value;
  }

  Builder &builder;
  SmallVector<std::pair<Value, std::optional<unsigned>>> leaves;
};

bool absorbEach(Op op, function_ref<Value(Value)> replacement) {
  bool changed = false;
  for (Use &use : op.operandUses())
    if (Value source = replacement(use.get())) {
      use.set(source);
      changed = true;
    }
  return changed;
}

} // namespace

Value createDim(Builder &builder, Value shaped, unsigned dimension) {
  return builder.createOrFold(opsFor(shaped.type()).dim, {shaped, builder.indexConstant(dimension)});
}

Mixed sizeOf(Builder &builder, Value shaped, unsigned dimension) {
  Size size = shaped.type().isRanked() ? shaped.type().size(dimension) : Size::dynamic();
  return size.isStatic() ? Mixed(size.value()) : createDim(builder, shaped, dimension);
}

MixedList sizesOf(Builder &builder, Value shaped) {
  return mix(shaped.type().shape(), dynamicSizesOf(builder, shaped));
}

ValueList dynamicSizesOf(Builder &builder, Value shaped) {
  ValueList sizes;
  for (auto [dimension, size] : llvm::enumerate(shaped.type().shape()))
    if (size.isDynamic())
      sizes.push_back(createDim(builder, shaped, dimension));
  return sizes;
}

std::optional<Mixed> resolveSize(Builder &builder, Value result, unsigned dimension) {
  Op op = result.producer();
  if (!op || !op.def().size || dimension >= result.type().rank())
    return std::nullopt;
  if (Size size = result.type().size(dimension); size.isStatic())
    return size.value();
  SymbolicSizes terms(builder);
  AffineExpr expr = op.def().size(op, result.index(), dimension, terms);
  return expr ? std::optional(terms.build(expr)) : std::nullopt;
}

std::optional<MixedList> resolveSizes(Builder &builder, Value result) {
  MixedList sizes;
  for (unsigned dimension = 0; dimension < result.type().rank(); ++dimension) {
    std::optional<Mixed> size = resolveSize(builder, result, dimension);
    if (!size)
      return std::nullopt;
    // A dynamic dimension keeps a value, so that the sizes give the same type.
    sizes.push_back(result.type().size(dimension).isDynamic() ? builder.materialize(*size) : *size);
  }
  return result.type().isRanked() ? std::optional(sizes) : std::nullopt;
}

Value castTo(Builder &builder, Value value, Type type) {
  return value.type() == type ? value : builder.create(opsFor(type).cast, {value, type});
}

bool replaceWithCast(Op op, Rewriter &rewriter, Value value) {
  return rewriter.replace(op, castTo(rewriter, value, op.result().type()));
}

Value sourceOfLooseningCast(Value value) {
  Cast cast = value.producer().as<Cast>();
  return cast && isAtLeastAsStatic(cast.source().type(), value.type()) ? cast.source() : Value();
}

bool isTighteningCast(Cast cast) { return cast && isAtLeastAsStatic(cast.result().type(), cast.source().type()); }

bool absorbTensorCasts(Op op) {
  return absorbEach(op, [](Value value) { return value.type().isTensor() ? sourceOfLooseningCast(value) : Value(); });
}

bool absorbMemRefCasts(Op op, Value except) {
  return absorbEach(op, [&](Value value) {
    Cast cast = value.producer(memrefOps.cast);
    return cast && value != except && cast.source().type().isRanked() ? cast.source() : Value();
  });
}

MixedList foldConstants(ArrayRef<Mixed> list, bool nonNegative) {
  MixedList folded(list);
  for (Mixed &entry : folded)
    if (std::optional<int64_t> known = entry.known(); known && Size(*known).isStatic() && (!nonNegative || *known >= 0))
      entry = *known;
  return folded;
}

bool moveSizesIntoType(Op op, FieldId dynamicSizes, Rewriter &rewriter) {
  Type type = op.result().type();
  Values given = op.operandUses(dynamicSizes);
  if (llvm::none_of(given, [](Value size) { return bool(size.constant()); }))
    return false;
  MixedList sizes = foldConstants(mix(type.shape(), given), /*nonNegative=*/true);
  Sizes shape = staticsOf(sizes);
  if (Shape(shape) == type.shape() || !isValidShape(shape))
    return false;
  OpState state(op);
  state.extraAttrs.clear();
  state.setOperands(dynamicSizes, dynamicsOf(sizes));
  state.resultTypes = {type.withShape(shape)};
  for (Region *region : op.regions())
    state.region(region->index()).takeBlocks(*region);
  return replaceWithCast(op, rewriter, rewriter.create(state));
}

bool hasStaticShapes(Op op) {
  auto isKnown = [](Value value) { return value.type().hasStaticShape(); };
  return llvm::all_of(op.operands(), isKnown) && llvm::all_of(op.results(), isKnown);
}

bool isSize(Mixed size) {
  Op producer = size.isLiteral() ? Op() : size.value().producer();
  return size.known() >= 0 || (producer && producer.has(DimLike));
}

void requireIndices(Op op, Value shaped, Values indices) {
  if (indices.size() != shaped.type().rank())
    op.fail("has ", indices.size(), indices.size() == 1 ? " index" : " indices", ", but ", shaped.type(), " has rank ",
            shaped.type().rank());
}

void requireDynamicSizes(Op op, Type type, Values sizes) {
  if (sizes.size() != countDynamic(type.shape()))
    op.fail("is given ", counted(sizes.size(), "size"), ", but ", type, " has ",
            counted(countDynamic(type.shape()), "dynamic dimension"));
}

std::optional<unsigned> knownDimension(Dim op) {
  std::optional<int64_t> index = op.index().constantInt();
  return index && *index >= 0 && *index < op.source().type().rank() ? std::optional<unsigned>(*index) : std::nullopt;
}

Attr staticSize(Dim op) {
  std::optional<unsigned> dimension = knownDimension(op);
  Size size = dimension ? op.source().type().size(*dimension) : Size::dynamic();
  return size.isStatic() ? IntegerAttr::get(op.context().index, size.value()) : Attr();
}

void verifyReshapeOperands(Op op) {
  Type from = op.operand(0).type(), shape = op.operand(1).type(), to = op.result().type();
  op.require(shape.rank() == 1 && rule::isSignlessOrIndex(shape.element()),
             "needs a list of signless integers or indices as its shape, but has ", shape);
  op.require(from.element() == to.element(), "cannot change the element type from ", from.element(), " to ",
             to.element());
  op.require(!to.isRanked() || shape.size(0) == to.rank(), "gives rank ", to.rank(), ", but its shape has ",
             shape.size(0), " entries");
}

Value asIndex(Builder &builder, Value size) {
  return size.type().isIndex() ? size : builder.create(arith::indexCast, {size, builder.context().index});
}

OpSpec castOp(OpSpec spec) {
  spec.traits = spec.traits | Pure | CastLike;
  spec.syntax = castSyntax;
  spec.resultName = "cast";
  spec.verify = [](Cast op) {
    Type from = op.source().type(), to = op.result().type();
    op.require(areCastCompatible(from, to), "cannot take ", from, " to ", to,
               ": a cast only adds or forgets what is static, and one side of a memref cast must be ranked");
  };
  spec.speculatable = [](Cast op) {
    return !op.result().type().isRanked() || isAtLeastAsStatic(op.source().type(), op.result().type());
  };
  return spec;
}

OpSpec dimOp(OpSpec spec) {
  spec.traits = KnownEffects | DimLike;
  spec.syntax = "attr-dict $source `,` $index `:` type($source)";
  spec.resultName = "dim";
  spec.verify = [](Dim op) {
    Type type = op.source().type();
    op.require(!type.isRanked() || type.rank() > 0, "asks for a dimension of ", type, ", which has none");
  };
  spec.speculatable = [](Dim op) { return knownDimension(op).has_value(); };
  return spec;
}

OpSpec rankOp(OpSpec spec) {
  spec.traits = Pure;
  spec.syntax = "$source attr-dict `:` type($source)";
  spec.fold = [](Rank op) -> Folded {
    Type type = op.source().type();
    return type.isRanked() ? IntegerAttr::get(op.context().index, type.rank()) : Attr();
  };
  return spec;
}

} // namespace shale::shaped

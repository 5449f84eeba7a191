// What collapse_shape and expand_shape share between tensors and memrefs.
#include "shale/dialect/arith/Ops.h"
#include "shale/dialect/shaped/Specs.h"

namespace shale::shaped {
namespace {

Shape sizesIn(Shape shape, const Group &group) { return shape.slice(group.front(), group.size()); }

void verifyGroups(Op op, ArrayRef<Group> groups, Type expanded, Type collapsed) {
  op.require(groups.size() == collapsed.rank(), "needs a group for each dimension of ", collapsed, ", but has ",
             groups.size());
  int64_t next = 0;
  for (const Group &group : groups) {
    op.require(!group.empty(), "has an empty group");
    for (int64_t dim : group) {
      op.require(dim == next, "must list the dimensions in order, but has ", dim, " in place of ", next);
      ++next;
    }
  }
  if (groups.empty()) {
    for (Size size : expanded.shape())
      op.require(size == 1 || (size.isDynamic() && expanded.isTensor()), "relates ", expanded,
                 " to rank 0, so every size must be 1");
    return;
  }
  op.require(next == expanded.rank(), "groups ", next, " dimensions, but ", expanded, " has ", expanded.rank());
  for (auto [dim, group] : llvm::enumerate(groups)) {
    Size product = elementCount(sizesIn(expanded.shape(), group));
    op.require(product == collapsed.size(dim), "has a group whose sizes multiply to ", product, ", but dimension ", dim,
               " of ", collapsed, " is ", collapsed.size(dim));
  }
}

/// Beyond its shape. A tensor's encoding may change.
void verifyResult(Op op, function_ref<Type()> inferMemRef) {
  Type source = op.operand(0).type(), actual = op.result().type();
  op.require(source.element() == actual.element(), "cannot change the element type from ", source.element(), " to ",
             actual.element());
  Type expected = source.isTensor() ? actual : inferMemRef();
  op.require(bool(expected), "needs the dimensions of each group to be contiguous in ", source);
  op.require(expected == actual, "gives ", expected, ", not ", actual);
}

void verifyCollapse(Collapse op) {
  Groups groups = op.groups();
  verifyGroups(op, groups, op.source().type(), op.result().type());
  verifyResult(op, [&] { return collapsedType(op.source().type(), groups); });
}

void verifyExpand(Expand op) {
  Groups groups = op.groups();
  Type result = op.result().type();
  verifyGroups(op, groups, result, op.source().type());
  verifyResult(op, [&] { return expandedType(op.source().type(), result.shape(), groups); });
  Shape listed = op.statics(Expand::outputShapeField);
  // MLIR lets a tensor's type overrule the list.
  auto agrees = [&](Size given, Size size) { return result.isTensor() || size.isDynamic() || given == size; };
  op.require(llvm::equal(listed, result.shape(), agrees), "has the output shape [", listed, "], which is not that of ",
             result);
}

/// Whether the element count settles every size. Beside a 0, a dynamic size could be anything.
bool followsFromCount(Shape shape) {
  unsigned dynamic = countDynamic(shape);
  return dynamic == 0 || (dynamic == 1 && !llvm::is_contained(shape, 0));
}

bool haveNoLayouts(Op outer, Op inner) {
  return llvm::all_of(std::array{outer.result(), inner.result(), inner.operand(0)}, [](Value value) {
    return value.type().isTensor() || value.type().cast<MemRefType>().hasIdentityLayout();
  });
}

Folded foldTrivial(Op op) {
  Value source = op.operand(0);
  return source.type() == op.result().type() ? Folded(source) : reshapedConstant(source, op.result().type(), false);
}

Folded foldCollapse(Collapse op) {
  Expand expand = op.source().producer().as<Expand>();
  Type type = op.result().type();
  if (expand && expand.source().type() == type &&
      (followsFromCount(type.shape()) || expand.reassociation() == op.reassociation()))
    return expand.source();
  return foldTrivial(op);
}

Folded foldExpand(Expand op) {
  Collapse collapse = op.source().producer().as<Collapse>();
  Type type = op.result().type();
  auto isSettled = [&](const Group &group) { return followsFromCount(sizesIn(type.shape(), group)); };
  if (collapse && collapse.source().type() == type &&
      (followsFromCount(type.shape()) ||
       (collapse.reassociation() == op.reassociation() && llvm::all_of(op.groups(), isSettled))))
    return collapse.source();
  return foldTrivial(op);
}

/// Whether the verifier would take a reshape between these types, neither of which has a layout.
bool canReshape(Type expanded, Type collapsed, ArrayRef<Group> groups) {
  if (groups.empty())
    return expanded.isTensor() || expanded.elementCount() == 1;
  return Shape(collapsedShape(expanded.shape(), groups)) == collapsed.shape();
}

/// Replaces `op` by one reshape of `source`. `sizes` is called only for an expansion.
bool replaceWithReshape(Op op, Rewriter &rewriter, Value source, ArrayRef<Group> groups,
                        function_ref<MixedList()> sizes = {}) {
  Type from = source.type(), to = op.result().type();
  if (from.rank() > to.rank() || !sizes)
    return canReshape(from, to, groups) && (from.isTensor() || collapsedType(from, groups) == to) &&
           rewriter.replace(op, createCollapse(rewriter, source, groups, to));
  return canReshape(to, from, groups) && (from.isTensor() || expandedType(from, to.shape(), groups) == to) &&
         rewriter.replace(op, createExpand(rewriter, source, groups, sizes(), to));
}

bool joinCollapses(Collapse op, Rewriter &rewriter) {
  Collapse inner = op.source().producer().as<Collapse>();
  return inner && haveNoLayouts(op, inner) &&
         replaceWithReshape(op, rewriter, inner.source(), composeGroups(inner.groups(), op.groups()));
}

bool joinExpands(Expand op, Rewriter &rewriter) {
  Expand inner = op.source().producer().as<Expand>();
  return inner && haveNoLayouts(op, inner) &&
         replaceWithReshape(op, rewriter, inner.source(), composeGroups(op.groups(), inner.groups()),
                            [&] { return op.outputShape(); });
}

/// For each of `coarse`, the positions of the `fine` groups that make it up; nothing if one straddles two.
std::optional<Groups> nestGroups(ArrayRef<Group> fine, ArrayRef<Group> coarse) {
  Groups nested;
  size_t next = 0;
  for (const Group &group : coarse) {
    Group &parts = nested.emplace_back();
    while (next < fine.size() && fine[next].back() <= group.back())
      parts.push_back(next++);
    if (parts.empty() || fine[parts.back()].back() != group.back())
      return std::nullopt;
  }
  return nested;
}

Mixed product(Builder &builder, ArrayRef<Mixed> factors) {
  uint64_t known = 1;
  Value total;
  auto multiply = [&](Value factor) { total = total ? builder.create(arith::mulI, {total, factor}) : factor; };
  for (Mixed factor : factors)
    if (std::optional<int64_t> number = factor.known())
      known *= *number;
    else
      multiply(factor.value());
  if (total && known != 1)
    multiply(builder.indexConstant(known));
  return total ? Mixed(total) : Mixed(known);
}

bool collapseOfExpand(Collapse op, Rewriter &rewriter) {
  Expand expand = op.source().producer().as<Expand>();
  if (!expand || !haveNoLayouts(op, expand))
    return false;
  Type from = expand.source().type(), to = op.result().type();
  Groups splits = expand.groups(), joins = op.groups();
  std::optional<Groups> groups = from.rank() > to.rank() ? nestGroups(splits, joins) : nestGroups(joins, splits);
  if (!groups)
    return false;
  if (from.rank() == to.rank())
    return areCastCompatible(from, to) && replaceWithCast(op, rewriter, expand.source());
  return replaceWithReshape(op, rewriter, expand.source(), *groups, [&] {
    MixedList factors = expandedSizes(expand), sizes;
    for (auto [group, size] : llvm::zip(joins, to.shape()))
      sizes.push_back(size.isStatic() ? size.value()
                                      : product(rewriter, ArrayRef(factors).slice(group.front(), group.size())));
    return sizes;
  });
}

/// The groups that collapse `longer` into `shorter`, given the groups by which both collapse to one shape.
std::optional<Groups> groupsBetween(Shape longer, ArrayRef<Group> longGroups, Shape shorter,
                                    ArrayRef<Group> shortGroups) {
  if (longGroups.empty())
    return findGroups(longer, shorter);
  Groups groups;
  for (auto [longGroup, shortGroup] : llvm::zip(longGroups, shortGroups)) {
    Shape from = sizesIn(longer, longGroup), to = sizesIn(shorter, shortGroup);
    if (!followsFromCount(to))
      return std::nullopt;
    std::optional<Groups> parts = from == to ? groupsDropping(SmallBitVector(from.size())) : findGroups(from, to);
    if (!parts)
      return std::nullopt;
    for (const Group &part : *parts)
      groups.emplace_back(ArrayRef(longGroup).slice(part.front(), part.size()));
  }
  return groups;
}

bool expandOfCollapse(Expand op, Rewriter &rewriter) {
  Collapse collapse = op.source().producer().as<Collapse>();
  if (!collapse || !haveNoLayouts(op, collapse))
    return false;
  Shape from = collapse.source().type().shape(), to = op.result().type().shape();
  if (from.size() == to.size())
    return false;
  std::optional<Groups> groups = from.size() > to.size() ? groupsBetween(from, collapse.groups(), to, op.groups())
                                                         : groupsBetween(to, op.groups(), from, collapse.groups());
  return groups && replaceWithReshape(op, rewriter, collapse.source(), *groups, [&] { return op.outputShape(); });
}

bool collapseBeforeCast(Collapse op, Rewriter &rewriter) {
  Value source = sourceOfLooseningCast(op.source());
  if (!source)
    return false;
  Groups groups = op.groups();
  Type type = collapsedType(source.type(), groups);
  if (!type || !areCastCompatible(type, op.result().type()) ||
      (groups.empty() && !source.type().elementCount().mayEqual(1)))
    return false;
  if (type == op.result().type())
    return rewriter.setOperand(op.operandUses().front(), source);
  return replaceWithCast(op, rewriter, createCollapse(rewriter, source, groups, type));
}

Groups groupsIn(OpState &state) { return groupsOf(state.attribute(Collapse::reassociationField).cast<ArrayAttr>()); }

} // namespace

int64_t productOfStatic(Shape shape) {
  return elementCount(Sizes(llvm::make_filter_range(shape, std::mem_fn(&Size::isStatic)))).value();
}

MixedList expandedSizes(Expand op) { return withStaticSizes(op.outputShape(), op.result().type().shape()); }

Attr reshapedConstant(Value source, Type type, bool splatsOnly) {
  DenseAttr dense = source.constant().as<DenseAttr>();
  if (!dense || !type.hasStaticShape() || (splatsOnly && !dense.isSplat()))
    return {};
  return dense.isSplat() ? DenseAttr::splat(type, dense.element(0)) : dense.reshaped(type);
}

Value createCollapse(Builder &builder, Value source, ArrayRef<Group> groups, Type type) {
  return builder.create(opsFor(source.type()).collapse, {source, groupsAttr(builder.context(), groups), type});
}

Value createExpand(Builder &builder, Value source, ArrayRef<Group> groups, ArrayRef<Mixed> sizes, Type type) {
  return builder.create(opsFor(source.type()).expand, {source, groupsAttr(builder.context(), groups), sizes, type});
}

Value createExpand(Builder &builder, Value source, ArrayRef<Group> groups, Type type) {
  ValueList dynamic;
  for (auto [dim, group] : llvm::enumerate(groups)) {
    Shape sizes = sizesIn(type.shape(), group);
    if (isStatic(sizes))
      continue;
    Value whole = createDim(builder, source, dim);
    int64_t divisor = std::max<int64_t>(productOfStatic(sizes), 1);
    dynamic.push_back(builder.createOrFold(arith::divSI, {whole, builder.indexConstant(divisor)}));
  }
  if (groups.empty() && !type.hasStaticShape())
    dynamic.assign(countDynamic(type.shape()), builder.indexConstant(1));
  return createExpand(builder, source, groups, mix(type.shape(), dynamic), type);
}

OpSpec collapseOp(OpSpec spec) {
  spec.traits = spec.traits | Pure;
  spec.syntax = "$source $reassociation attr-dict `:` type($source) `into` type($result)";
  spec.infer = [](OpState &state) { state.resultTypes = {collapsedType(state.operands()[0].type(), groupsIn(state))}; };
  spec.verify = verifyCollapse;
  spec.speculatable = [](Collapse op) {
    Type source = op.source().type();
    Groups groups = op.groups();
    return groups.empty() ? source.hasStaticShape() : bool(collapsedType(source, groups, /*mustBeProved=*/true));
  };
  spec.fold = foldCollapse;
  spec.simplify.insert(spec.simplify.begin(), {joinCollapses, collapseOfExpand, collapseBeforeCast});
  return spec;
}

OpSpec expandOp(OpSpec spec) {
  spec.traits = spec.traits | Pure;
  spec.syntax = "$source $reassociation `output_shape` $outputShape attr-dict `:` type($source) `into` type($result)";
  spec.infer = [](OpState &state) {
    Shape shape = staticsIn(state, Expand::outputShapeField);
    state.resultTypes = {expandedType(state.operands()[0].type(), shape, groupsIn(state))};
  };
  spec.verify = verifyExpand;
  spec.speculatable = hasStaticShapes;
  spec.size = [](Expand op, unsigned, unsigned dim, SizeTerms &terms) { return terms.of(op.outputShape()[dim]); };
  spec.fold = foldExpand;
  spec.simplify.insert(spec.simplify.begin(), {joinExpands, expandOfCollapse});
  return spec;
}

} // namespace shale::shaped

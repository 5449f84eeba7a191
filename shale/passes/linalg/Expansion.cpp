// Moves reshapes out from between structured ops, so that those can fuse: an op that meets one gets more loops.
#include "shale/dialect/affine/Ops.h"
#include "shale/dialect/shaped/Specs.h"
#include "shale/passes/linalg/Common.h"

namespace shale::linalg {
namespace {

using shaped::Group;
using shaped::Groups;

/// Appends a group of `count` dimensions after those that `groups` has.
void addGroup(Groups &groups, size_t count) {
  int64_t first = groups.empty() ? 0 : groups.back().back() + 1;
  llvm::append_range(groups.emplace_back(), llvm::seq<int64_t>(first, first + count));
}

/// Adds, operands first, the ops that would have to move before `anchor` for it to use `value`. False if one cannot.
bool findLateDefinitions(Value value, Op anchor, llvm::SetVector<Op> &late) {
  constexpr size_t maxMoved = 64; // Bounds the search, and its recursion.
  Op producer = value.producer(), holder = anchor.block()->ancestorOf(producer ? producer : value.block()->parent());
  if (!holder || holder.isBefore(anchor) || late.contains(producer))
    return true;
  if (!producer || holder == anchor || !producer.regions().empty() || !isPure(producer) || late.size() > maxMoved ||
      !llvm::all_of(producer.operands(), [&](Value operand) { return findLateDefinitions(operand, anchor, late); }))
    return false;
  late.insert(producer);
  return true;
}

/// How the loops of a structured op split so that one operand gets the `groups` of a reshape.
class Expansion {
public:
  Expansion(Structured op, Use &reshaped, Groups groups) : op(op), reshaped(reshaped), groups(std::move(groups)) {
    for (unsigned loop : llvm::seq(op.numLoops())) {
      std::optional<unsigned> dimension = op.map(reshaped).resultOfDim(loop);
      addGroup(loops, dimension ? this->groups[*dimension].size() : 1);
    }
  }

  static bool appliesTo(Structured op, Use &operand) {
    return op.isOnTensors() && op.map(operand).numResults() != 0 &&
           llvm::all_of(op.maps(), [](AffineMap map) { return map.isProjectedPermutation(); });
  }

  /// Whether every operand's type can be expanded if the reshaped one's has this shape.
  bool fits(Shape expanded) const {
    Sizes sizes = shaped::collapsedShape(expanded, groups), wanted;
    for (auto [loop, source] : llvm::enumerate(op.loopSources())) {
      std::optional<unsigned> dimension = op.map(reshaped).resultOfDim(loop);
      wanted.push_back(dimension ? sizes[*dimension] : op.operand(source.operand).type().size(source.dimension));
    }
    return llvm::all_of(op.operandUses(), [&](Use &operand) {
      return indexedShape(operand.get().type()) == Shape(op.map(operand).permute<Size>(wanted));
    });
  }

  /// Makes the op with more loops. `source`, if given, already is the reshaped operand, expanded.
  Op apply(Rewriter &rewriter, ArrayRef<Mixed> expanded, Value source) {
    MixedList whole = op.loopSizes(rewriter);
    for (auto [loop, size] : llvm::enumerate(whole))
      if (std::optional<unsigned> dimension = op.map(reshaped).resultOfDim(loop))
        llvm::append_range(sizes, expanded.slice(groups[*dimension].front(), groups[*dimension].size()));
      else
        sizes.push_back(size);
    OperandList operands;
    for (Use &operand : op.operandUses())
      operands.add(source && &operand == &reshaped ? source : expand(rewriter, operand), mapOf(operand),
                   op.argument(operand));
    operands.numInputs = op.numInputs();
    if (op.is(fill, copy))
      return rewriter.rebuild(op, operands.values, operands.values.back().type());
    if (op.is(transpose))
      return rewriter.create(
          transpose, {operands.values[0], operands.values[1], operands.maps[0].inversePermutation().dimPositions()});
    Iterators iterators;
    for (auto [group, iterator] : llvm::zip(loops, op.iterators()))
      iterators.append(group.size(), iterator);
    for (LoopIndex counter : op.indexOps())
      renumber(counter, Rewriter(rewriter.after(counter)));
    return operands.build(rewriter, iterators, op.body());
  }

  /// The results of the op that `apply` made, with the types of the original's.
  ValueList collapseResults(Builder &builder, Op expanded, ArrayRef<AffineMap> initMaps) const {
    ValueList results;
    for (auto [result, old, map] : llvm::zip(expanded.results(), op.results(), initMaps))
      results.push_back(
          result.type() == old.type() ? result : shaped::createCollapse(builder, result, groupsOf(map), old.type()));
    return results;
  }

private:
  Groups groupsOf(AffineMap map) const {
    Groups result;
    for (int64_t loop : map.dimPositions())
      addGroup(result, loops[loop].size());
    return result;
  }

  AffineMap mapOf(Use &operand) const {
    SmallVector<int64_t> positions;
    for (int64_t loop : op.map(operand).dimPositions())
      llvm::append_range(positions, loops[loop]);
    return AffineMap::ofDims(op.context(), sizes.size(), positions);
  }

  Value expand(Builder &builder, Use &operand) const {
    Value value = operand.get();
    SmallVector<Mixed> shape = mapOf(operand).permute<Mixed>(sizes);
    if (shape.size() == op.map(operand).numResults())
      return value;
    return shaped::createExpand(builder, value, groupsOf(op.map(operand)), shape,
                                value.type().withShape(staticsOf(shape)));
  }

  void renumber(LoopIndex counter, Rewriter rewriter) const {
    const Group &parts = loops[counter.loop()];
    if (parts.size() == 1 && parts.front() == counter.loop())
      return;
    ValueList inner;
    for (int64_t loop : llvm::drop_begin(parts))
      inner.push_back(rewriter.create(index, {loop}));
    Mixed linear = rewriter.create(index, {parts.front()});
    AffineExprs dims = affineDims(op.context(), 2);
    for (auto [part, loop] : llvm::zip(inner, llvm::drop_begin(parts)))
      linear = affine::foldedApply(rewriter, dims[0] + dims[1] * AffineExpr::symbol(op.context(), 0),
                                   {part, linear, sizes[loop]});
    rewriter.replace(counter, rewriter.materialize(linear));
  }

  Structured op;
  Use &reshaped;
  Groups groups;
  /// The new loops that each old one becomes, and the size of each new one.
  Groups loops;
  MixedList sizes;
};

bool expandPastCollapse(Structured op, Rewriter &rewriter) {
  for (Use &input : op.inputUses()) {
    tensor::CollapseShape collapse = input.get().producer(tensor::collapseShape);
    if (!collapse || !input.get().hasOneUse() || !Expansion::appliesTo(op, input))
      continue;
    Expansion expansion(op, input, collapse.groups());
    if (!expansion.fits(collapse.source().type().shape()))
      continue;
    ArrayRef<AffineMap> initMaps = op.maps().drop_front(op.numInputs());
    Op expanded = expansion.apply(rewriter, shaped::sizesOf(rewriter, collapse.source()), collapse.source());
    return rewriter.replace(op, expansion.collapseResults(rewriter, expanded, initMaps));
  }
  return false;
}

bool expandProducer(tensor::ExpandShape expand, Rewriter &rewriter) {
  Value source = expand.source();
  Structured op = Structured::of(source.producer());
  if (!op || !source.hasOneUse() ||
      llvm::any_of(op.results(), [&](Value result) { return result != source && result.isUsed(); }))
    return false;
  Use &init = op.initUses()[source.index()];
  // In another block, an expansion whose sizes do not fit might never run.
  if (!Expansion::appliesTo(op, init) || (expand.block() != op.block() && !isSpeculatable(expand)))
    return false;
  MixedList sizes = shaped::expandedSizes(expand);
  Expansion expansion(op, init, expand.groups());
  llvm::SetVector<Op> late;
  if (!expansion.fits(staticsOf(sizes)) || !llvm::all_of(dynamicsOf(sizes), [&](Value size) {
        return op.block()->ancestorOf(expand) && findLateDefinitions(size, op, late);
      }))
    return false;
  for (Op definition : late)
    rewriter.move(definition, op);
  rewriter.startAt(op);
  Op expanded = expansion.apply(rewriter, sizes, {});
  rewriter.replace(expand, shaped::castTo(rewriter, expanded.result(source.index()), expand.result().type()));
  return rewriter.erase(op);
}

/// A pad's amounts for the expanded shape, if it pads with one value and leaves the dimensions that split alone.
struct ExpandedPadding {
  static std::optional<ExpandedPadding> of(tensor::Pad pad, ArrayRef<Group> groups) {
    if (!pad.uniformValue() || groups.empty())
      return std::nullopt;
    ExpandedPadding padding;
    for (auto [group, low, high] : llvm::zip(groups, pad.low(), pad.high())) {
      if (group.size() != 1 && (low.known() != 0 || high.known() != 0))
        return std::nullopt;
      padding.low.append(group.size(), group.size() == 1 ? low : 0);
      padding.high.append(group.size(), group.size() == 1 ? high : 0);
    }
    return padding;
  }

  MixedList low, high;
};

bool padBeforeCollapse(tensor::Pad pad, Rewriter &rewriter) {
  tensor::CollapseShape collapse = pad.source().producer(tensor::collapseShape);
  auto padding = collapse && pad.source().hasOneUse() ? ExpandedPadding::of(pad, collapse.groups()) : std::nullopt;
  if (!padding)
    return false;
  Sizes shape(collapse.source().type().shape());
  for (auto [group, size] : llvm::zip(collapse.groups(), pad.result().type().shape()))
    if (group.size() == 1)
      shape[group.front()] = size;
  Value padded =
      padLike(rewriter, pad, collapse.source(), padding->low, padding->high, pad.result().type().withShape(shape));
  return rewriter.replace(
      pad, shaped::castTo(rewriter, shaped::createCollapse(rewriter, padded, collapse.groups()), pad.result().type()));
}

bool expandBeforePad(tensor::ExpandShape expand, Rewriter &rewriter) {
  tensor::Pad pad = expand.source().producer(tensor::pad);
  auto padding = pad && expand.source().hasOneUse() ? ExpandedPadding::of(pad, expand.groups()) : std::nullopt;
  if (!padding)
    return false;
  Groups groups = expand.groups();
  Sizes shape(expand.result().type().shape());
  for (auto [group, size] : llvm::zip(groups, pad.source().type().shape()))
    if (group.size() == 1)
      shape[group.front()] = size;
  if (Shape(shaped::collapsedShape(shape, groups)) != pad.source().type().shape())
    return false;
  MixedList sizes = expand.outputShape();
  for (auto [dimension, group] : llvm::enumerate(groups))
    if (group.size() == 1)
      sizes[group.front()] = shaped::sizeOf(rewriter, pad.source(), dimension);
  Value source = shaped::createExpand(rewriter, pad.source(), groups, sizes, pad.source().type().withShape(shape));
  return rewriter.replace(expand, padLike(rewriter, pad, source, padding->low, padding->high, expand.result().type()));
}

/// A collapse and then an expansion of other dimensions change places.
bool expandBeforeCollapse(tensor::ExpandShape expand, Rewriter &rewriter) {
  tensor::CollapseShape collapse = expand.source().producer(tensor::collapseShape);
  if (!collapse || expand.groups().empty())
    return false;
  Shape from = collapse.source().type().shape(), to = expand.result().type().shape();
  Groups joins = collapse.groups(), splits = expand.groups();
  for (auto [joined, split] : llvm::zip(joins, splits)) {
    Shape before = from.slice(joined.front(), joined.size()), after = to.slice(split.front(), split.size());
    if (joined.size() == split.size() ? before != after || countDynamic(before) > 1
                                      : joined.size() != 1 && split.size() != 1)
      return false;
  }
  MixedList fromSizes = shaped::sizesOf(rewriter, collapse.source()), toSizes = expand.outputShape(), sizes;
  Groups newSplits, newJoins;
  Sizes shape;
  for (auto [joined, split] : llvm::zip(joins, splits)) {
    bool isSplit = split.size() > joined.size();
    bool isJoined = joined.size() > split.size();
    for (int64_t dimension : isJoined ? joined : split) {
      sizes.push_back(isJoined ? fromSizes[dimension] : toSizes[dimension]);
      shape.push_back(isJoined ? from[dimension] : to[dimension]);
    }
    for (size_t part = 0; part < joined.size(); ++part)
      addGroup(newSplits, isSplit ? split.size() : 1);
    for (size_t part = 0; part < split.size(); ++part)
      addGroup(newJoins, isJoined ? joined.size() : 1);
  }
  Value result = collapse.source();
  if (newSplits.size() != sizes.size())
    result = shaped::createExpand(rewriter, result, newSplits, sizes, result.type().withShape(shape));
  if (newJoins.size() != sizes.size())
    result = shaped::createCollapse(rewriter, result, newJoins);
  return rewriter.replace(expand, shaped::castTo(rewriter, result, expand.result().type()));
}

} // namespace

void addExpansionPatterns(PatternSet &patterns) {
  patterns.add(tensor::expandShape, expandProducer)
      .add(tensor::pad, padBeforeCollapse)
      .add(tensor::expandShape, expandBeforePad);
  patterns.addWhere(Structured::describes, Pattern(expandPastCollapse)).add(tensor::expandShape, expandBeforeCollapse);
}

} // namespace shale::linalg

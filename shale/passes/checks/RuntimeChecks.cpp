// --insert-runtime-checks: what each op requires of its sizes and divisors; the files beside it have the rest.
#include "shale/dialect/affine/Ops.h"
#include "shale/dialect/bufferization/Ops.h"
#include "shale/dialect/index/Ops.h"
#include "shale/dialect/memref/Ops.h"
#include "shale/dialect/tensor/Ops.h"
#include "shale/dialect/vector/Lanes.h"
#include "shale/passes/Linalg.h"
#include "shale/passes/Loops.h"
#include "shale/passes/bufferize/Expand.h"
#include "shale/passes/checks/Checker.h"
#include "shale/rewrite/Pass.h"

namespace shale {
namespace {

using arith::IntPredicate;
using llvm::Twine;

// Sizes.

void requireSameSize(Checker &c, Op op, linalg::OperandDim a, linalg::OperandDim b) {
  c.requireEqual(c.forms.sizeOf(op.operand(a.operand), a.dimension), c.forms.sizeOf(op.operand(b.operand), b.dimension),
                 "needs equal sizes, but dimension " + Twine(a.dimension) + " of operand " + Twine(a.operand) +
                     " is {} and dimension " + Twine(b.dimension) + " of operand " + Twine(b.operand) + " is {}");
}

/// Of its operands that have dimensions, in every dimension but `except`.
void requireSameShapes(Checker &c, Op op, std::optional<int64_t> except = {}) {
  std::optional<unsigned> first;
  for (Use &use : op.operandUses()) {
    Type type = use.get().type();
    if (linalg::indexedShape(type).empty())
      continue;
    first = first.value_or(use.index());
    for (unsigned dimension : llvm::seq(type.rank()))
      if (dimension != except && use.index() != first)
        requireSameSize(c, op, {*first, dimension}, {use.index(), dimension});
  }
}

void requireResultSize(Checker &c, const Linear &size, Type type, unsigned dimension) {
  if (type.size(dimension).isStatic())
    c.requireEqual(size, type.size(dimension).value(),
                   "has a size of {} for dimension " + Twine(dimension) + ", but its type says {}");
  else
    c.requireAtMost(0, size, "has the negative size {} for dimension " + Twine(dimension), size);
}

/// For an op whose size hook may give what its result's type contradicts, or a negative number.
void requireResultSizes(Op op, Checker &c) {
  Type type = op.result().type();
  for (unsigned dimension : llvm::seq(type.rank()))
    if (std::optional<Linear> size = c.forms.computedSize(op.result(), dimension))
      requireResultSize(c, *size, type, dimension);
}

Linear rankOf(Checker &c, Value shaped) {
  Type type = shaped.type();
  if (type.isRanked())
    return type.rank();
  return c.forms.of(Mixed(c.builder().createOrFold(type.isTensor() ? tensor::rank : memref::rank, {shaped})));
}

/// A layout says nothing about a memref without elements, nor a stride about a dimension of size 1.
void requireLayout(Checker &c, Value source, MemRefType to) {
  auto from = source.type().as<MemRefType>();
  if (from && (!from.strided() || from.layout() == to.layout()))
    return;
  StridedLayout wanted = *to.strided();
  StridedLayout given = from ? *from.strided() : StridedLayout{Size::dynamic(), Sizes(to.rank(), Size::dynamic())};
  SmallVector<Linear, 4> guards;
  for (unsigned dimension : llvm::seq(to.rank()))
    guards.push_back(c.forms.sizeOf(source, dimension) - 1);
  memref::ExtractStridedMetadata parts;
  auto actual = [&](Size stated, unsigned result) {
    if (stated.isStatic())
      return Linear(stated.value());
    Builder b = c.builder();
    if (!parts)
      parts = b.create(memref::extractStridedMetadata,
                       {from ? source : shaped::castTo(b, source, shaped::withDynamicLayout(to))});
    return c.forms.of(Mixed(parts.result(result)));
  };
  if (wanted.offset.isStatic())
    c.requireEqual(actual(given.offset, 1), wanted.offset.value(), "is given the offset {}, but its type says {}",
                   guards);
  Linear dense = 1;
  for (unsigned dimension : llvm::reverse(llvm::seq(to.rank()))) {
    Size stride = wanted.strides[dimension];
    Linear size = guards[dimension] + 1;
    guards.push_back(size - 2);
    if (stride.isStatic() || !to.layout())
      c.requireEqual(actual(given.strides[dimension], 2 + to.rank() + dimension), to.layout() ? stride.value() : dense,
                     "is given the stride {} for dimension " + Twine(dimension) + ", but its type says {}", guards);
    guards.pop_back();
    dense = c.forms.multiply(dense, size);
  }
}

void checkCast(shaped::Cast op, Checker &c) {
  Type to = op.result().type();
  if (!to.isRanked())
    return;
  c.requireEqual(rankOf(c, op.source()), to.rank(), "is given rank {}, but its type says {}");
  for (unsigned dimension : llvm::seq(to.rank()))
    requireResultSize(c, c.forms.sizeOf(op.source(), dimension), to, dimension);
  if (to.isMemRef() && to.cast<MemRefType>().strided())
    requireLayout(c, op.source(), to.cast<MemRefType>());
}

void checkExpand(shaped::Expand op, Checker &c) {
  MixedList sizes = op.outputShape();
  for (auto [source, group] : llvm::enumerate(op.groups())) {
    Linear product = 1;
    for (int64_t dimension : group) {
      requireResultSize(c, c.forms.of(sizes[dimension]), op.result().type(), dimension);
      product = c.forms.multiply(product, c.forms.of(sizes[dimension]));
    }
    c.requireEqual(c.forms.sizeOf(op.source(), source), product,
                   "splits dimension " + Twine(source) + ", of size {}, into sizes whose product is {}");
  }
}

/// tensor.reshape and memref.reshape.
void checkReshape(Op op, Checker &c) {
  Value source = op.operand(0), shape = op.operand(1);
  Type type = op.result().type();
  if (!source.type().isRanked() || !type.isRanked())
    return;
  Builder builder = c.builder();
  Linear count = 1;
  for (unsigned dimension : llvm::seq(type.rank())) {
    Value position = builder.indexConstant(dimension);
    Value entry = shape.type().isTensor() ? builder.createOrFold(tensor::extract, {shape, position})
                                          : builder.create(memref::load, {shape, position}).result();
    Linear size = c.forms.of(Mixed(arith::convert(builder, entry, op.context().index)));
    requireResultSize(c, size, type, dimension);
    count = c.forms.multiply(count, size);
  }
  c.requireEqual(c.forms.elementCount(source), count, "is given {} elements for a shape that holds {}");
}

void checkTiling(Op op, Checker &c) {
  linalg::Tiling tiling(op);
  unsigned rank = tiling.outerOrder.size();
  for (auto [position, tile] : llvm::enumerate(tiling.tiles)) {
    c.requireAtMost(1, c.forms.of(tile), "needs tiles of a positive size, but has {}", c.forms.of(tile));
    c.requireEqual(c.forms.of(tile), c.forms.sizeOf(tiling.tiled, rank + position),
                   "has a tile of {} for a dimension of {}");
  }
  bool mustFit = op.is(linalg::pack) && !linalg::Pack(op).padding();
  for (auto [position, dimension] : llvm::enumerate(tiling.outerOrder)) {
    Linear size = c.forms.sizeOf(tiling.plain, dimension), count = c.forms.sizeOf(tiling.tiled, position);
    std::optional<Mixed> tile = tiling.tileOf(dimension);
    Linear room = tile ? c.forms.multiply(count, c.forms.of(*tile)) : count;
    std::string message = concat("has {} elements in dimension ", dimension, ", but its tiles hold {}");
    if (mustFit || !tile)
      c.requireEqual(size, room, message);
    else
      c.requireAtMost(size, room, message, {size, room});
  }
}

/// A subscript with a division has no simple extremes, so unless it is proved right, each of its values is tried.
void requireEachValue(Checker &c, Op op, AffineExpr subscript, Value operand, unsigned dimension) {
  SmallVector<IndexForms::Counter, 2> loops = *c.forms.countersOf(op);
  SmallVector<Linear, 8> counters;
  for (const IndexForms::Counter &loop : loops)
    counters.push_back(Linear::ofUnknown(loop.unknown));
  Linear index = c.forms.evaluate(subscript, counters, counters.size()), size = c.forms.sizeOf(operand, dimension);
  if (c.forms.provesNonNegative(index) && c.forms.provesNonNegative(size - 1 - index))
    return;
  Builder b = c.builder();
  Value one = b.indexConstant(1), limit = c.forms.materialize(b, size);
  MixedList ends;
  for (auto [position, loop] : llvm::enumerate(loops)) {
    Value end = c.forms.materialize(b, loop.last + 1);
    ends.push_back(subscript.usesDim(position) ? end : b.createOrFold(arith::minSI, {end, one}));
  }
  forEachIndex(b, ends, [&](Builder &inside, Values at) {
    Value reached = affine::expand(inside, subscript, at);
    c.require(inside, inside.create(arith::cmpI, {IntPredicate::Ult, reached, limit}), Checker::outside(dimension),
              {reached, limit});
  });
}

void checkStructured(linalg::Structured op, Checker &c) {
  SmallVector<linalg::OperandDim, 8> sources = op.loopSources();
  SmallVector<Linear, 8> lasts;
  for (linalg::OperandDim source : sources)
    lasts.push_back(c.forms.sizeOf(op.operand(source.operand), source.dimension) - 1);
  // A linear subscript is least and greatest at two corners of the loop nest.
  auto atCorner = [&](AffineExpr subscript, ArrayRef<int64_t> slopes, bool isGreatest) {
    SmallVector<Linear, 8> corner;
    for (auto [last, slope] : llvm::zip(lasts, slopes))
      corner.push_back(isGreatest == (slope >= 0) ? last : 0);
    return c.forms.evaluate(subscript, corner, corner.size());
  };
  for (Use &operand : op.operandUses())
    for (auto [dimension, subscript] : llvm::zip(llvm::seq(op.map(operand).numResults()), op.map(operand).results())) {
      if (subscript.isDim())
        requireSameSize(c, op, sources[subscript.position()], {operand.index(), dimension});
      else if (auto slopes = subscript.coefficients(lasts.size()))
        for (bool isGreatest : {false, true})
          c.requireIndex(operand.get(), dimension, atCorner(subscript, *slopes, isGreatest), lasts);
      else
        requireEachValue(c, op, subscript, operand.get(), dimension);
    }
}

void checkByteView(memref::ByteView op, Checker &c) {
  Type element = op.result().type().element();
  if (!element.isScalar())
    return;
  Linear first = c.forms.of(Mixed(op.byteShift())), length = storageBytes(element),
         size = c.forms.sizeOf(op.source(), 0);
  for (auto [dimension, extent] : llvm::enumerate(op.sizes())) {
    requireResultSize(c, c.forms.of(extent), op.result().type(), dimension);
    length = c.forms.multiply(length, c.forms.of(extent));
  }
  StringRef message = "takes {} bytes from offset {} of a buffer of {}";
  c.requireAtMost(0, first, message, {length, first, size});
  c.requireAtMost(first + length, size, message, {length, first, size});
}

// Division.

enum class Division : uint8_t { None, Unsigned, Signed };

Division divisionOf(Op op) {
  const OpDef *def = op.def().dialect() == "index" ? indexes::arithEquivalent(op.def()) : &op.def();
  auto is = [&](const auto &...defs) { return ((def == &defs) || ...); };
  if (is(arith::divUI, arith::remUI, arith::ceilDivUI))
    return Division::Unsigned;
  return is(arith::divSI, arith::remSI, arith::ceilDivSI, arith::floorDivSI) ? Division::Signed : Division::None;
}

bool mayFailToDivide(Op op) {
  if (divisionOf(op) == Division::None)
    return false;
  std::optional<APInt> divisor = arith::matchInteger(op.operand(1));
  return !divisor || divisor->isZero() || divisor->isAllOnes();
}

void checkDivision(Op op, Checker &c) {
  Value dividend = op.operand(0), divisor = op.operand(1);
  Type type = divisor.type();
  if (!mayFailToDivide(op) || type.isTensor() ||
      (type.isIndex() && c.forms.provesNonNegative(c.forms.of(Mixed(divisor)) - 1)))
    return;
  Builder b = c.builder();
  auto differs = [&](Value value, const APInt &number) {
    return b.createOrFold(arith::cmpI, {IntPredicate::Ne, value, arith::integer(b, type, number)});
  };
  auto inAllLanes = [&](Value holds) -> Value {
    if (!type.isVector())
      return holds;
    if (type.rank() <= 1)
      return b.create(vector::reduction, {vector::Combiner::And, holds});
    return b.create(vector::multiReduction,
                    {vector::Combiner::And, holds, arith::boolean(b, true), vector::otherDimensions(type.rank(), {})});
  };
  unsigned width = type.element().width();
  c.require(b, inAllLanes(differs(divisor, APInt::getZero(width))), "divides by zero");
  if (divisionOf(op) == Division::Signed && width != 0)
    c.require(b,
              inAllLanes(b.createOrFold(arith::orI, {differs(divisor, APInt::getAllOnes(width)),
                                                     differs(dividend, APInt::getSignedMinValue(width))})),
              "overflows by dividing the least integer by -1");
}

template <typename List>
void requirePositiveSteps(Checker &c, const List &lower, const List &upper, const List &steps) {
  // An inner loop is reached only if those around it run.
  SmallVector<Linear, 4> runs;
  for (auto [from, to, by] : llvm::zip(lower, upper, steps)) {
    Linear step = c.forms.of(Mixed(by));
    runs.push_back(c.forms.of(Mixed(to)) - c.forms.of(Mixed(from)) - 1);
    c.requireAtMost(1, step, "needs a positive step, but has {}", step, runs);
  }
}

void checkFor(scf::For op, Checker &c) {
  if (op.step().type().isIndex() && !op.isUnsigned())
    return requirePositiveSteps<ValueList>(c, {op.lower()}, {op.upper()}, {op.step()});
  if (op.step().constantInt() > 0)
    return;
  Builder b = c.builder();
  auto exceeds = [&](Value x, Value y) -> Value {
    return b.create(arith::cmpI, {op.isUnsigned() ? IntPredicate::Ugt : IntPredicate::Sgt, x, y});
  };
  Value runs = exceeds(op.upper(), op.lower()), advances = exceeds(op.step(), arith::zero(b, op.step().type()));
  c.require(b, b.create(arith::cmpI, {IntPredicate::Ule, runs, advances}), "needs a positive step, but has {}",
            arith::convert(b, op.step(), b.context().index));
}

template <typename Loop> void checkParallel(Loop op, Checker &c) {
  requirePositiveSteps(c, op.lower(), op.upper(), op.steps());
}

CheckRules makeRules() {
  CheckRules rules;
  for (const OpDef *def : OpDef::all()) {
    if (linalg::Structured::describes(*def))
      rules[*def] = checkStructured;
    else if (def->has(Elementwise) || def->dialect() == "index")
      rules[*def] = [](Op op, Checker &c) {
        requireSameShapes(c, op);
        if (divisionOf(op) != Division::None)
          checkDivision(op, c);
      };
  }
  rules.add({&memref::copy, &linalg::softmax, &bufferization::materializeInDestination},
            [](Op op, Checker &c) { requireSameShapes(c, op); });
  rules.add({&tensor::empty, &tensor::generate, &tensor::splat, &tensor::collapseShape, &bufferization::allocTensor},
            requireResultSizes);
  rules.add({&tensor::concat}, [](tensor::Concat op, Checker &c) {
    requireSameShapes(c, op, op.dim());
    requireResultSizes(op, c);
  });
  rules.add({&tensor::pad}, [](tensor::Pad op, Checker &c) {
    for (const MixedList &amounts : {op.low(), op.high()})
      for (Mixed amount : amounts)
        c.requireAtMost(0, c.forms.of(amount), "pads by the negative amount {}", c.forms.of(amount));
    requireResultSizes(op, c);
  });
  rules.add({&tensor::cast, &memref::cast}, checkCast);
  rules.add({&tensor::expandShape, &memref::expandShape}, checkExpand);
  rules.add({&tensor::reshape, &memref::reshape}, checkReshape);
  rules.add({&linalg::pack, &linalg::unpack}, checkTiling);
  rules.add({&tensor::dim, &memref::dim}, [](shaped::Dim op, Checker &c) {
    c.requireBelow(c.forms.of(Mixed(op.index())), rankOf(c, op.source()),
                   "asks for dimension {} of a shape of rank {}");
  });
  rules.add({&scf::for_}, checkFor);
  rules.add({&scf::parallel}, checkParallel<scf::Parallel>);
  rules.add({&scf::forall}, checkParallel<scf::Forall>);
  rules.add({&memref::view}, checkByteView);
  addIndexRules(rules);
  addVectorRules(rules);
  return rules;
}

/// A division of whole tensors becomes a linalg.generic, whose body can hold the check. Unranked tensors become flat.
void exposeRequirements(Op op) {
  op = bufferize::flattenIfUnranked(op);
  Rewriter rewriter(op);
  if (mayFailToDivide(op))
    linalg::convertElementwise(op, rewriter);
  else if (linalg::Structured named = linalg::Structured::of(op); named && !op.is(linalg::generic) &&
                                                                  !op.operands().back().type().element().isFloat() &&
                                                                  llvm::any_of(named.body().ops(), mayFailToDivide))
    linalg::generalize(op, rewriter);
}

void insertChecks(Op root, const PassOptions &) {
  static const CheckRules rules = makeRules();
  root.walk(exposeRequirements);
  std::vector<Op> ops;
  root.walkPreorder([&](Op op) {
    if (rules.lookup(op.def()) && !(op.has(Elementwise) && vector::maskOf(op)))
      ops.push_back(op);
    return Walk::Continue;
  });
  Checker checker;
  for (Op op : ops) {
    checker.startAt(op);
    rules.lookup(op.def())(op, checker);
  }
}

const PassDef pass({.name = "insert-runtime-checks",
                    .summary = "Check sizes, indices and divisors at run time, where they cannot be proved right",
                    .run = insertChecks});

} // namespace
} // namespace shale

// --insert-runtime-checks: what each op requires of the sizes, indices and divisors that only the run shows.
#include "shale/dialect/affine/Ops.h"
#include "shale/dialect/bufferization/Ops.h"
#include "shale/dialect/index/Ops.h"
#include "shale/dialect/memref/Ops.h"
#include "shale/dialect/scf/Ops.h"
#include "shale/dialect/tensor/Ops.h"
#include "shale/dialect/vector/Ops.h"
#include "shale/passes/Checker.h"
#include "shale/passes/Linalg.h"
#include "shale/rewrite/Pass.h"

namespace shale {
namespace {

using arith::IntPredicate;
using llvm::Twine;

Linear multiply(Checker &c, const Linear &a, const Linear &b) { return c.forms.combine(NodeKind::AffineMul, a, b); }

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

Linear elementCountOf(Checker &c, Value shaped) {
  Linear count = 1;
  for (unsigned dimension : llvm::seq(shaped.type().rank()))
    count = multiply(c, count, c.forms.sizeOf(shaped, dimension));
  return count;
}

Linear rankOf(Checker &c, Value shaped) {
  Type type = shaped.type();
  if (type.isRanked())
    return type.rank();
  return c.forms.of(Mixed(c.builder().createOrFold(type.isTensor() ? tensor::rank : memref::rank, {shaped})));
}

void checkCast(shaped::Cast op, Checker &c) {
  Type from = op.source().type(), to = op.result().type();
  if (!to.isRanked())
    return;
  c.requireEqual(rankOf(c, op.source()), to.rank(), "is given rank {}, but its type says {}");
  for (unsigned dimension : llvm::seq(to.rank()))
    requireResultSize(c, c.forms.sizeOf(op.source(), dimension), to, dimension);
  if (!from.is<MemRefType>() || !from.cast<MemRefType>().strided() || !to.cast<MemRefType>().strided() ||
      from.cast<MemRefType>().hasIdentityLayout())
    return;
  StridedLayout given = *from.cast<MemRefType>().strided(), wanted = *to.cast<MemRefType>().strided();
  memref::ExtractStridedMetadata layout;
  auto actual = [&] {
    return layout ? layout : layout = c.builder().create(memref::extractStridedMetadata, {op.source()});
  };
  if (given.offset.isDynamic() && wanted.offset.isStatic())
    c.requireEqual(c.forms.of(Mixed(actual().offset())), wanted.offset.value(),
                   "is given the offset {}, but its type says {}");
  for (unsigned dimension : llvm::seq(to.rank()))
    if (given.strides[dimension].isDynamic() && wanted.strides[dimension].isStatic() && to.size(dimension) != 1)
      c.requireEqual(c.forms.of(Mixed(actual().strides()[dimension])), wanted.strides[dimension].value(),
                     "is given the stride {} for dimension " + Twine(dimension) + ", but its type says {}");
}

void checkExpand(shaped::Expand op, Checker &c) {
  MixedList sizes = op.outputShape();
  for (auto [source, group] : llvm::enumerate(op.groups())) {
    Linear product = 1;
    for (int64_t dimension : group) {
      requireResultSize(c, c.forms.of(sizes[dimension]), op.result().type(), dimension);
      product = multiply(c, product, c.forms.of(sizes[dimension]));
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
    count = multiply(c, count, size);
  }
  c.requireEqual(elementCountOf(c, source), count, "is given {} elements for a shape that holds {}");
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
    Linear room = tile ? multiply(c, count, c.forms.of(*tile)) : count;
    std::string message = concat("has {} elements in dimension ", dimension, ", but its tiles hold {}");
    if (mustFit || !tile)
      c.requireEqual(size, room, message);
    else
      c.requireAtMost(size, room, message, {size, room});
  }
}

// Indices.

std::string outside(unsigned dimension) {
  return concat("reaches index {} of dimension ", dimension, ", whose size is {}");
}

void requireIndex(Checker &c, Value shaped, unsigned dimension, const Linear &index, Checker::Guards guards = {}) {
  c.requireBelow(index, c.forms.sizeOf(shaped, dimension), outside(dimension), guards);
}

void requireIndices(Checker &c, Value shaped, Values indices) {
  for (auto [dimension, index] : llvm::enumerate(c.forms.of(indices)))
    requireIndex(c, shaped, dimension, index);
}

void checkStructured(linalg::Structured op, Checker &c) {
  SmallVector<linalg::OperandDim, 8> sources = op.loopSources();
  SmallVector<Linear, 8> lasts;
  for (linalg::OperandDim source : sources)
    lasts.push_back(c.forms.sizeOf(op.operand(source.operand), source.dimension) - 1);
  for (Use &operand : op.operandUses()) {
    for (unsigned dimension = 0; AffineExpr expr : op.map(operand).results()) {
      if (expr.isDim()) {
        requireSameSize(c, op, sources[expr.position()], {operand.index(), dimension++});
        continue;
      }
      // A linear subscript is least and greatest at two corners; any other is tried at the first and last iteration.
      std::optional<SmallVector<int64_t>> slopes = expr.coefficients(lasts.size());
      for (bool isGreatest : {false, true}) {
        SmallVector<Linear, 8> corner;
        for (auto [loop, last] : llvm::enumerate(lasts))
          corner.push_back(isGreatest == (!slopes || (*slopes)[loop] >= 0) ? last : 0);
        requireIndex(c, operand.get(), dimension, c.forms.evaluate(expr, corner, lasts.size()), lasts);
      }
      ++dimension;
    }
  }
}

void requireWindow(Checker &c, Value whole, const shaped::Window &window) {
  for (unsigned dimension : llvm::seq(whole.type().rank())) {
    Linear first = c.forms.of(window.offsets[dimension]), count = c.forms.of(window.sizes[dimension]);
    Linear stride = c.forms.of(window.strides[dimension]), size = c.forms.sizeOf(whole, dimension);
    c.requireAtMost(0, count, "has the negative size {} for dimension " + Twine(dimension), count);
    auto requireAtMost = [&](const Linear &lesser, const Linear &greater, Checker::Guards guards) {
      c.requireAtMost(lesser, greater,
                      "takes {} elements from offset {} with stride {}, but dimension " + Twine(dimension) +
                          " has size {}",
                      {count, first, stride, size}, guards);
    };
    Linear last = first + multiply(c, count - 1, stride);
    requireAtMost(0, first, {});
    requireAtMost(last + 1, size, count - 1);
    if (!c.forms.provesNonNegative(stride)) {
      requireAtMost(0, last, count - 1);
      requireAtMost(first + 1, size, count - 1);
    }
    // An empty slice may start at the end.
    requireAtMost(first, size, count * -1);
  }
}

void checkInsertSlice(tensor::InsertSlice op, Checker &c) {
  requireWindow(c, op.dest(), op.window());
  for (auto [dimension, size] : llvm::enumerate(shaped::without(op.sizes(), op.dropped())))
    c.requireEqual(c.forms.sizeOf(op.source(), dimension), c.forms.of(size),
                   "inserts a tensor whose dimension " + Twine(dimension) + " is {} into a slice of {}");
}

/// tensor.gather and tensor.scatter: the last dimension of `coordinates` has an index for each of `dims`.
void requireCoordinates(Checker &c, Value tensor, Value coordinates, ArrayRef<int64_t> dims) {
  Builder builder = c.builder();
  MixedList sizes = shaped::sizesOf(builder, coordinates);
  ValueList upper = builder.materialize(ArrayRef(sizes).drop_back());
  ValueList lower(upper.size(), builder.indexConstant(0)), steps(upper.size(), builder.indexConstant(1));
  scf::buildLoopNest(builder, lower, upper, steps, [&](Builder &inside, Values counters) {
    for (auto [position, dimension] : llvm::enumerate(dims)) {
      ValueList place = counters.toList();
      place.push_back(inside.indexConstant(position));
      Value index =
          arith::convert(inside, inside.create(tensor::extract, {coordinates, place}), inside.context().index);
      Value size = shaped::createDim(inside, tensor, dimension);
      c.require(inside, inside.create(arith::cmpI, {IntPredicate::Ult, index, size}), outside(dimension),
                {index, size});
    }
  });
}

void checkByteView(memref::ByteView op, Checker &c) {
  Type element = op.result().type().element();
  if (!element.isScalar())
    return;
  Linear first = c.forms.of(Mixed(op.byteShift())), length = storageBytes(element),
         size = c.forms.sizeOf(op.source(), 0);
  for (auto [dimension, extent] : llvm::enumerate(op.sizes())) {
    requireResultSize(c, c.forms.of(extent), op.result().type(), dimension);
    length = multiply(c, length, c.forms.of(extent));
  }
  StringRef message = "takes {} bytes from offset {} of a buffer of {}";
  c.requireAtMost(0, first, message, {length, first, size});
  c.requireAtMost(first + length, size, message, {length, first, size});
}

void requireDivisors(Checker &c, AffineMap map, Values inputs) {
  for (AffineExpr result : map.results()) {
    if (result.isPureAffine())
      continue;
    result.walk([&](AffineExpr expr) {
      if (!expr.isBinary() || expr.isSum() || expr.isProduct())
        return;
      Linear divisor = c.forms.evaluate(expr.rhs(), c.forms.of(inputs), map.numDims());
      c.requireAtMost(1, divisor, "divides by {}, but needs a divisor above zero", divisor);
    });
  }
}

/// A vector may run on past the end of a row, as long as it stays in the buffer. Gives the position in row-major
/// order; nothing if the memory is not laid out so.
std::optional<Linear> flatPosition(Checker &c, Value base, ArrayRef<Linear> indices) {
  Type type = base.type();
  if (type.element().isVector() || (type.rank() > 1 && type.isMemRef() && !type.cast<MemRefType>().hasIdentityLayout()))
    return std::nullopt;
  Linear position;
  for (auto [dimension, index] : llvm::enumerate(indices))
    position = multiply(c, position, c.forms.sizeOf(base, dimension)) + index;
  return position;
}

/// An access to one element, or to a vector of `type` that starts there.
void requireAccess(Checker &c, Value base, SmallVector<Linear, 4> indices, Type type) {
  for (auto [dimension, index] : llvm::enumerate(indices))
    requireIndex(c, base, dimension, index);
  if (type == base.type().element() || !vector::isFixed(type) || type.rank() > indices.size())
    return;
  for (auto [index, length] : llvm::zip(llvm::reverse(indices), llvm::reverse(type.shape())))
    index = index + (length.value() - 1);
  bool isWithinRows = llvm::all_of(llvm::enumerate(indices), [&](auto index) {
    return c.forms.provesNonNegative(c.forms.sizeOf(base, index.index()) - 1 - index.value());
  });
  if (std::optional<Linear> last = isWithinRows ? std::nullopt : flatPosition(c, base, indices)) {
    Linear count = elementCountOf(c, base);
    c.requireAtMost(*last + 1, count, "reaches element {} of a buffer of {}", {*last, count});
  }
}

void checkAffineAccess(Op op, Checker &c) {
  affine::Access access = affine::accessesOf(op).front();
  requireDivisors(c, access.map, access.inputs);
  SmallVector<Linear, 4> inputs = c.forms.of(access.inputs), indices;
  for (AffineExpr expr : access.map.results())
    indices.push_back(c.forms.evaluate(expr, inputs, access.map.numDims()));
  requireAccess(c, access.memref, indices, (op.numResults() ? op.result() : op.operand(0)).type());
}

/// The lanes that `mask` enables are at `offsets` past `indices`; without offsets, they are consecutive.
void requireLanes(Checker &c, Value base, Values indices, Value mask, Value offsets = {}) {
  std::optional<Linear> start = flatPosition(c, base, c.forms.of(indices));
  if (!start || !vector::isFixed(mask.type()) || mask.type().rank() != 1)
    return;
  Builder b = c.builder();
  Type lanes = mask.type().withElement(b.context().index);
  offsets = offsets ? arith::convert(b, offsets, lanes) : b.create(vector::step, {lanes}).result();
  Value positions =
      b.create(arith::addI, {b.create(vector::broadcast, {c.forms.materialize(b, *start), lanes}), offsets});
  Value count = c.forms.materialize(b, elementCountOf(c, base));
  Value isOutside = b.create(arith::cmpI, {IntPredicate::Uge, positions, b.create(vector::broadcast, {count, lanes})});
  isOutside = b.create(arith::andI, {isOutside, mask});
  Value culprit = b.create(vector::reduction, {vector::Combiner::MaxUI,
                                               b.create(arith::select, {isOutside, positions, arith::zero(b, lanes)})});
  Value fails = b.create(vector::reduction, {vector::Combiner::Or, isOutside});
  c.require(b, b.create(arith::xOrI, {fails, arith::boolean(b, true)}), "reaches element {} of a buffer of {}",
            {culprit, count});
}

/// vector.expandload and vector.compressstore, which reach as many elements as `mask` has lanes set.
void requirePacked(Checker &c, Value base, Values indices, Value mask) {
  std::optional<Linear> start = flatPosition(c, base, c.forms.of(indices));
  if (!start || !vector::isFixed(mask.type()) || mask.type().rank() != 1)
    return;
  Builder b = c.builder();
  Value ones = arith::convert(b, mask, b.context().index, true);
  Linear more = c.forms.of(Mixed(b.create(vector::reduction, {vector::Combiner::Add, ones}))) - 1;
  for (const Linear &position : {*start, *start + more})
    c.requireBelow(position, elementCountOf(c, base), "reaches element {} of a buffer of {}", more);
}

void checkTransfer(Op op, Checker &c) {
  vector::Transfer transfer(op);
  if (transfer.mask || transfer.type.isScalable())
    return;
  for (auto [dimension, index] : llvm::enumerate(c.forms.of(transfer.indices))) {
    std::optional<unsigned> along = transfer.map.resultOfDim(dimension);
    if (along && !transfer.isInBounds(*along))
      continue;
    requireIndex(c, transfer.base, dimension, index);
    if (along)
      requireIndex(c, transfer.base, dimension, index + (transfer.type.lengths()[*along] - 1));
  }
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
  if (!mayFailToDivide(op) || type.isTensor() || (type.isVector() && !vector::isFixed(type)) ||
      (type.isIndex() && c.forms.provesNonNegative(c.forms.of(Mixed(divisor)) - 1)))
    return;
  Builder b = c.builder();
  auto differs = [&](Value value, const APInt &number) {
    return b.createOrFold(arith::cmpI, {IntPredicate::Ne, value, arith::integer(b, type, number)});
  };
  auto inAllLanes = [&](Value holds) -> Value {
    if (!type.isVector())
      return holds;
    Type flat = VectorType::get({type.elementCount()}, b.context().i1);
    return b.create(vector::reduction, {vector::Combiner::And, b.createOrFold(vector::shapeCast, {holds, flat})});
  };
  unsigned width = type.element().width();
  c.require(b, inAllLanes(differs(divisor, APInt::getZero(width))), "divides by zero");
  if (divisionOf(op) == Division::Signed && width != 0)
    c.require(b,
              inAllLanes(b.createOrFold(arith::orI, {differs(divisor, APInt::getAllOnes(width)),
                                                     differs(dividend, APInt::getSignedMinValue(width))})),
              "overflows by dividing the least integer by -1");
}

void checkFor(scf::For op, Checker &c) {
  if (op.step().type().isIndex() && !op.isUnsigned()) {
    SmallVector<Linear, 4> bounds = c.forms.of({op.lower(), op.upper(), op.step()});
    c.requireAtMost(1, bounds[2], "needs a positive step, but has {}", bounds[2], bounds[1] - bounds[0] - 1);
  }
}

using Rule = Hook<void(Op, Checker &)>;

OpTable<Rule> makeRules() {
  OpTable<Rule> rules;
  auto add = [&](std::initializer_list<const OpDef *> defs, Rule rule) {
    for (const OpDef *def : defs)
      rules[*def] = rule;
  };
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
  add({&memref::copy, &linalg::softmax, &bufferization::materializeInDestination},
      [](Op op, Checker &c) { requireSameShapes(c, op); });
  add({&tensor::empty, &tensor::generate, &tensor::splat, &tensor::collapseShape, &bufferization::allocTensor},
      requireResultSizes);
  add({&tensor::concat}, [](tensor::Concat op, Checker &c) {
    requireSameShapes(c, op, op.dim());
    requireResultSizes(op, c);
  });
  add({&tensor::pad}, [](tensor::Pad op, Checker &c) {
    for (const MixedList &amounts : {op.low(), op.high()})
      for (Mixed amount : amounts)
        c.requireAtMost(0, c.forms.of(amount), "pads by the negative amount {}", c.forms.of(amount));
    requireResultSizes(op, c);
  });
  add({&tensor::cast, &memref::cast}, checkCast);
  add({&tensor::expandShape, &memref::expandShape}, checkExpand);
  add({&tensor::reshape, &memref::reshape}, checkReshape);
  add({&linalg::pack, &linalg::unpack}, checkTiling);
  add({&tensor::dim, &memref::dim}, [](shaped::Dim op, Checker &c) {
    c.requireBelow(c.forms.of(Mixed(op.index())), rankOf(c, op.source()),
                   "asks for dimension {} of a shape of rank {}");
  });
  add({&tensor::extractSlice, &memref::subView},
      [](shaped::Slice op, Checker &c) { requireWindow(c, op.source(), op.window()); });
  add({&tensor::insertSlice, &tensor::parallelInsertSlice}, checkInsertSlice);
  add({&tensor::extract, &memref::load, &memref::genericAtomicRMW},
      [](Op op, Checker &c) { requireIndices(c, op.operand(0), op.operands().dropFront()); });
  add({&tensor::insert, &memref::store, &memref::atomicRMW},
      [](Op op, Checker &c) { requireIndices(c, op.operand(1), op.operands().dropFront(2)); });
  add({&affine::load, &affine::store, &affine::vectorLoad, &affine::vectorStore}, checkAffineAccess);
  add({&affine::apply, &affine::min, &affine::max},
      [](affine::Apply op, Checker &c) { requireDivisors(c, op.map(), op.inputs()); });
  add({&affine::delinearize}, [](affine::Delinearize op, Checker &c) {
    MixedList basis = op.basis();
    for (Mixed size : llvm::drop_begin(basis, op.hasOuterBound()))
      c.requireAtMost(1, c.forms.of(size), "divides by {}, but needs a divisor above zero", c.forms.of(size));
  });
  add({&scf::for_}, checkFor);
  add({&memref::view}, checkByteView);
  add({&tensor::gather},
      [](tensor::Gather op, Checker &c) { requireCoordinates(c, op.source(), op.indices(), op.dims()); });
  add({&tensor::scatter},
      [](tensor::Scatter op, Checker &c) { requireCoordinates(c, op.dest(), op.indices(), op.dims()); });
  add({&vector::expandLoad},
      [](vector::MaskedLoad op, Checker &c) { requirePacked(c, op.base(), op.indices(), op.mask()); });
  add({&vector::compressStore},
      [](vector::MaskedStore op, Checker &c) { requirePacked(c, op.base(), op.indices(), op.mask()); });
  add({&vector::load},
      [](vector::Load op, Checker &c) { requireAccess(c, op.base(), c.forms.of(op.indices()), op.result().type()); });
  add({&vector::store},
      [](vector::Store op, Checker &c) { requireAccess(c, op.base(), c.forms.of(op.indices()), op.value().type()); });
  add({&vector::maskedLoad},
      [](vector::MaskedLoad op, Checker &c) { requireLanes(c, op.base(), op.indices(), op.mask()); });
  add({&vector::maskedStore},
      [](vector::MaskedStore op, Checker &c) { requireLanes(c, op.base(), op.indices(), op.mask()); });
  add({&vector::gather},
      [](vector::Gather op, Checker &c) { requireLanes(c, op.base(), op.indices(), op.mask(), op.offsets()); });
  add({&vector::scatter},
      [](vector::Scatter op, Checker &c) { requireLanes(c, op.base(), op.indices(), op.mask(), op.offsets()); });
  add({&vector::transferRead, &vector::transferWrite}, checkTransfer);
  return rules;
}

/// A division of whole tensors becomes a linalg.generic, whose body can hold the check.
void exposeDivision(Op op) {
  Rewriter rewriter(op);
  if (mayFailToDivide(op))
    linalg::convertElementwise(op, rewriter);
  else if (linalg::Structured named = linalg::Structured::of(op); named && !op.is(linalg::generic) &&
                                                                  !op.operands().back().type().element().isFloat() &&
                                                                  llvm::any_of(named.body().ops(), mayFailToDivide))
    linalg::generalize(op, rewriter);
}

void insertChecks(Op root, const PassOptions &) {
  static const OpTable<Rule> rules = makeRules();
  root.walk(exposeDivision);
  std::vector<Op> ops;
  root.walkPreorder([&](Op op) {
    if (rules.lookup(op.def()))
      ops.push_back(op);
    return op.is(vector::mask) ? Walk::SkipRegions : Walk::Continue;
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

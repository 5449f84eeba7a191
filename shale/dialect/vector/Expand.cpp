// Expands masks, reductions, contractions, scans and prints.
#include "shale/dialect/vector/Expand.h"

#include "shale/dialect/scf/Ops.h"
#include "shale/dialect/vector/Common.h"

namespace shale::vector {

void forEachPosition(Location location, ArrayRef<int64_t> lengths, function_ref<void(ArrayRef<int64_t>)> visit) {
  int64_t count = elementCount(asShape(lengths)).value();
  if (count > limits::foldedElements)
    fail(location, "this vector would unroll into ", count, " parts, and the limit is ", limits::foldedElements);
  for (int64_t index : llvm::seq(count))
    visit(positionOf(index, lengths));
}

namespace {

Value select(Builder &builder, Value mask, Value ifOn, Value ifOff) {
  return mask ? builder.createOrFold(arith::select, {mask, ifOn, ifOff}) : ifOn;
}

Value productOf(Builder &builder, Values factors) {
  return factors.size() == 1 ? factors[0] : combine(builder, Combiner::Mul, factors[0], factors[1]);
}

Value allTerms(Builder &builder, const Terms &terms) {
  ValueList factors;
  for (const Factor &factor : terms.factors)
    factors.push_back(spread(builder, factor.value, factor.dimensions, terms.domain));
  return productOf(builder, factors);
}

/// Reduces each row into the element of the accumulator that it belongs to.
Value reduceRows(Builder &builder, const Terms &terms, Value mask) {
  Value source = allTerms(builder, terms), acc = terms.acc.value;
  if (mask)
    source = select(builder, mask, source, neutral(builder, terms.kind, terms.domain));
  if (terms.acc.dimensions.empty())
    acc = reshape(builder, acc, terms.domain.element());
  forEachPosition(builder.location, terms.domain.lengths().drop_back(), [&](ArrayRef<int64_t> row) {
    Position at(llvm::map_range(terms.acc.dimensions, [&](int64_t dim) { return row[dim]; }));
    Value lanes = extractAt(builder, source, row);
    Value reduced = builder.create(reduction, {terms.kind, lanes, at.empty() ? acc : extractAt(builder, acc, at)});
    acc = at.empty() ? reduced : insertAt(builder, reduced, acc, at);
  });
  return broadcastTo(builder, acc, terms.acc.value.type());
}

/// What a factor of a product gives each lane of the accumulator, at one position in the `reduced` dimensions.
/// Slicing it where it lies, rather than transposing it first, leaves just a splat or a row in a matrix product.
Value sliceOf(Builder &builder, const Factor &factor, const Factor &acc, ArrayRef<int64_t> reduced,
              ArrayRef<int64_t> position) {
  Type type = factor.value.type();
  if (!type.isVector())
    return broadcastTo(builder, factor.value, acc.value.type());
  Position offsets(type.rank()), lengths(lengthsOf(type)), kept, aligned;
  auto find = [&](int64_t dim) { return size_t(llvm::find(factor.dimensions, dim) - factor.dimensions.begin()); };
  for (auto [dim, index] : llvm::zip(reduced, position))
    if (size_t own = find(dim); own < type.rank()) {
      offsets[own] = index;
      lengths[own] = 1;
    }
  for (int64_t dim : acc.dimensions) {
    aligned.push_back(find(dim) < type.rank() ? lengths[find(dim)] : 1);
    if (find(dim) < type.rank())
      kept.push_back(int64_t(find(dim)));
  }
  Value slice = createSlice(builder, factor.value, offsets, type.withShape(asShape(lengths)));
  if (!llvm::is_sorted(kept)) {
    Position order = otherDimensions(type.rank(), kept);
    order.append(kept);
    slice = permute(builder, slice, order);
  }
  return broadcastTo(builder, reshape(builder, slice, VectorType::get(asShape(aligned), type.element())),
                     acc.value.type());
}

/// Combines whole accumulators, once for each position in the reduced dimensions.
Value reduceSlices(Builder &builder, const Terms &terms, Value mask) {
  Position reduced = otherDimensions(terms.domain.rank(), terms.acc.dimensions), order = reduced;
  order.append(terms.acc.dimensions);
  bool multiplies = terms.factors.size() == 2;
  Value source = multiplies ? Value() : permute(builder, terms.factors[0].value, order);
  Value masks = mask ? permute(builder, mask, order) : mask, acc = terms.acc.value;
  forEachPosition(builder.location, withDimensions(terms.domain, reduced).lengths(), [&](ArrayRef<int64_t> position) {
    ValueList factors;
    for (const Factor &factor : terms.factors)
      factors.push_back(multiplies ? sliceOf(builder, factor, terms.acc, reduced, position)
                                   : extractAt(builder, source, position));
    Value next = terms.fuses() ? Value(builder.create(fma, {factors[0], factors[1], acc}))
                               : combine(builder, terms.kind, productOf(builder, factors), acc);
    acc = select(builder, mask ? extractAt(builder, masks, position) : mask, next, acc);
  });
  return acc;
}

/// A copy of a transfer or gather that applies `mask` beside its own.
Op cloneWithMask(Builder &builder, Op op, Value mask) {
  FieldId field = op.def().idOf(*op.def().field("mask"));
  for (Use &own : op.operandUses(field))
    mask = builder.createOrFold(arith::andI, {own.get(), mask});
  OpState state(op);
  state.setOperands(field, mask);
  return builder.create(state);
}

} // namespace

Terms termsOf(Op op) {
  if (auto view = op.as(multiReduction)) {
    VectorType domain = vectorType(view.source());
    return {view.kind(),
            domain,
            {{view.source(), otherDimensions(domain.rank(), {})}},
            {view.acc(), otherDimensions(domain.rank(), view.dimensions())}};
  }
  if (auto view = op.as(reduction)) {
    VectorType domain = vectorType(view.source());
    return {view.kind(), domain, {{view.source(), otherDimensions(domain.rank(), {})}}, {view.acc(), {}}};
  }
  if (auto view = op.as(outerProduct)) {
    VectorType domain = vectorType(view);
    return {view.kind(),
            domain,
            {{view.lhs(), {0}}, {view.rhs(), otherDimensions(domain.rank(), 0)}},
            {view.acc(), otherDimensions(domain.rank(), {})}};
  }
  Contract view(op);
  auto factor = [&](unsigned index) { return Factor{op.operand(index), Position(view.maps()[index].dimPositions())}; };
  return {view.kind(), view.domain(view.acc().type().element()), {factor(0), factor(1)}, factor(2)};
}

Value expandReduction(Builder &builder, Op op, Value mask, bool reducesRows) {
  Terms terms = termsOf(op);
  for (Factor &factor : terms.factors) {
    Value widened = arith::convert(builder, factor.value, terms.domain.element());
    op.require(bool(widened), "cannot convert ", factor.value.type(), " to ", terms.domain.element());
    factor.value = widened;
  }
  if (!terms.acc.value)
    return allTerms(builder, terms);
  bool keepsRows = llvm::is_contained(terms.acc.dimensions, int64_t(terms.domain.rank()) - 1);
  return terms.acc.dimensions.empty() || (reducesRows && !keepsRows) ? reduceRows(builder, terms, mask)
                                                                     : reduceSlices(builder, terms, mask);
}

Expansion expandMask(Builder &builder, Mask op) {
  Op masked = op.masked();
  Value lanes = op.mask();
  if (masked.is(multiReduction, contract, outerProduct))
    return ValueList{expandReduction(builder, masked, lanes)};
  if (Reduction view = masked.as(reduction)) {
    Value source = select(builder, lanes, view.source(), neutral(builder, view.kind(), view.source().type()));
    // A sum of no lanes is +0.
    bool startsAtZero = !view.acc() && view.kind() == Combiner::Add && source.type().element().isFloat();
    Value acc = startsAtZero ? arith::zero(builder, view.result().type()) : view.acc();
    return ValueList{builder.create(reduction, {view.kind(), source, acc, view.fastmath()})};
  }
  if (masked.is(transferRead, transferWrite) && Transfer(masked).base.type().element().isVector())
    return std::nullopt;
  ValueList results =
      (masked ? cloneWithMask(builder, masked, lanes).results() : op.entryBlock().back().operands()).toList();
  if (!op.passThrough() || !op.passThrough().type().isVector())
    return results;
  if (TransferRead read = masked.as(transferRead)) {
    Position dimensions = maskDimensions(read.map());
    lanes = spread(builder, dimensions.empty() ? extractAt(builder, lanes, 0) : lanes, dimensions,
                   read.result().type().withElement(op.context().i1).cast<VectorType>());
  }
  op.require(sameDimensions(lanes.type(), op.result().type()), "cannot apply ", lanes.type(), " to ",
             op.result().type());
  return ValueList{select(builder, lanes, results.front(), op.passThrough())};
}

Value reduceLaneByLane(Builder &builder, Reduction op) {
  Value acc = op.acc();
  for (Value lane : builder.create(toElements, {op.source()}).elements())
    acc = acc ? combine(builder, op.kind(), acc, lane, op.fastmath()) : lane;
  return acc;
}

Expansion expandScan(Builder &builder, Scan op) {
  Position order = otherDimensions(op.source().type().rank(), op.dimension());
  order.insert(order.begin(), op.dimension());
  Value source = permute(builder, op.source(), order), scanned = source, running;
  forEachPosition(builder.location, lengthsOf(source.type()).front(), [&](ArrayRef<int64_t> at) {
    if (running)
      running = combine(builder, op.kind(), running, extractAt(builder, source, at[0] - !op.isInclusive()));
    else
      running = op.isInclusive() ? extractAt(builder, source, at)
                                 : reshape(builder, op.initial(), innerType(source.type(), 1));
    scanned = insertAt(builder, running, scanned, at);
  });
  return ValueList{permute(builder, scanned, inverted(order)), reshape(builder, running, op.initial().type())};
}

static void printPunctuation(Builder &builder, Punctuation punctuation) {
  builder.create(print, {.punctuation = punctuation});
}

static void printUnrolled(Builder &builder, Value value) {
  if (!value.type().isVector())
    return void(builder.create(print, {value, Punctuation::None}));
  printPunctuation(builder, Punctuation::Open);
  forEachPosition(builder.location, lengthsOf(value.type()).take_front(), [&](ArrayRef<int64_t> at) {
    if (!at.empty() && at[0] > 0)
      printPunctuation(builder, Punctuation::Comma);
    printUnrolled(builder, extractAt(builder, value, at));
  });
  printPunctuation(builder, Punctuation::Close);
}

/// `flat` has the lanes of a vector with these lengths, of which the first are at `counters` already.
static void printInLoops(Builder &builder, Value flat, ArrayRef<int64_t> lengths, ValueList counters = {}) {
  if (counters.size() == lengths.size()) {
    Value lane;
    int64_t stride = 1;
    for (auto [counter, length] : llvm::reverse(llvm::zip(counters, lengths))) {
      Value term =
          builder.create(arith::mulI, {builder.indexConstant(std::exchange(stride, stride * length)), counter});
      lane = lane ? builder.create(arith::addI, {lane, term}) : term;
    }
    builder.create(print, {builder.create(extract, {flat, {lane}}), Punctuation::None});
    return;
  }
  Value zero = builder.indexConstant(0), end = builder.indexConstant(lengths[counters.size()]);
  Value one = builder.indexConstant(1);
  if (isScalable(flat.type()))
    end = builder.create(arith::mulI, {end, builder.create(vscale, {end.type()})});
  Value last = builder.create(arith::subI, {end, one});
  printPunctuation(builder, Punctuation::Open);
  scf::buildFor(builder, zero, end, one, [&](Builder &body, Value counter) {
    counters.push_back(counter);
    printInLoops(body, flat, lengths, counters);
    scf::buildIf(body, body.create(arith::cmpI, {arith::IntPredicate::Ult, counter, last}),
                 [](Builder &between) { printPunctuation(between, Punctuation::Comma); });
  });
  printPunctuation(builder, Punctuation::Close);
}

Expansion expandPrint(Builder &builder, Print op, bool usesScf) {
  Value source = op.source();
  if (!source || !source.type().isVector())
    return std::nullopt;
  Type type = source.type(), element = type.element();
  if (usesScf && element.isSignless() && element.width() < 64) {
    unsigned wholeBytes = llvm::PowerOf2Ceil(std::max(element.width(), 8U));
    source = arith::convert(builder, source, IntegerType::get(op.context(), wholeBytes), element.isBool());
  }
  if (!usesScf || (type.rank() > 1 && isScalable(type))) {
    printUnrolled(builder, source);
  } else {
    if (type.rank() != 1)
      source = builder.create(shapeCast, {source, VectorType::get({laneCount(type)}, source.type().element())});
    printInLoops(builder, source, type.rank() ? lengthsOf(type) : ArrayRef<int64_t>{1});
  }
  printPunctuation(builder, op.punctuation());
  return ValueList();
}

} // namespace shale::vector

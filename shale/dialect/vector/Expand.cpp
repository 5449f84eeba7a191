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

/// A reduction over a domain. Its terms are the lanes of `lhs`, times those of `rhs` unless that is null.
struct Terms {
  Combiner kind;
  Value lhs, rhs, acc;
  /// The dimension of the domain for each of the accumulator's.
  Position kept;
};

Terms termsOf(Builder &builder, Op op) {
  if (auto view = op.as(multiReduction))
    return {
        view.kind(), view.source(), {}, view.acc(), otherDimensions(view.source().type().rank(), view.dimensions())};
  if (auto view = op.as(outerProduct)) {
    VectorType type = vectorType(view);
    return {view.kind(), spread(builder, view.lhs(), 0, type), broadcastTo(builder, view.rhs(), type), view.acc(),
            otherDimensions(type.rank(), {})};
  }
  Contract view(op);
  Type element = view.acc().type().element();
  auto factor = [&](unsigned side) {
    Value widened = arith::convert(builder, op.operand(side), element);
    op.require(bool(widened), "cannot convert ", op.operand(side).type(), " to ", element);
    return spread(builder, widened, view.maps()[side].dimPositions(), view.domain(element));
  };
  return {view.kind(), factor(0), factor(1), view.acc(), Position(view.maps()[2].dimPositions())};
}

Value productOf(Builder &builder, Value lhs, Value rhs) {
  return rhs ? combine(builder, Combiner::Mul, lhs, rhs) : lhs;
}

/// Reduces each row into the element of the accumulator that it belongs to.
Value reduceRows(Builder &builder, const Terms &terms, Value mask) {
  Value source = productOf(builder, terms.lhs, terms.rhs);
  Value acc = terms.kept.empty() ? reshape(builder, terms.acc, terms.acc.type().element()) : terms.acc;
  if (mask)
    source = select(builder, mask, source, neutral(builder, terms.kind, source.type()));
  forEachPosition(builder.location, lengthsOf(source.type()).drop_back(), [&](ArrayRef<int64_t> row) {
    Position at(llvm::map_range(terms.kept, [&](int64_t dim) { return row[dim]; }));
    Value lanes = extractAt(builder, source, row);
    Value reduced = builder.create(reduction, {terms.kind, lanes, at.empty() ? acc : extractAt(builder, acc, at)});
    acc = at.empty() ? reduced : insertAt(builder, reduced, acc, at);
  });
  return broadcastTo(builder, acc, terms.acc.type());
}

/// Brings the reduced dimensions outermost, and combines whole accumulators.
Value reduceSlices(Builder &builder, const Terms &terms, Value mask) {
  Position order = otherDimensions(terms.lhs.type().rank(), terms.kept);
  size_t reduced = order.size();
  order.append(terms.kept);
  auto arrange = [&](Value value) { return value ? permute(builder, value, order) : value; };
  Value lhs = arrange(terms.lhs), rhs = arrange(terms.rhs), masks = arrange(mask), acc = terms.acc;
  bool fuses = rhs && terms.kind == Combiner::Add && lhs.type().element().isFloat();
  forEachPosition(builder.location, lengthsOf(lhs.type()).take_front(reduced), [&](ArrayRef<int64_t> position) {
    auto slice = [&](Value value) { return value ? extractAt(builder, value, position) : value; };
    Value x = slice(lhs), y = slice(rhs);
    Value next =
        fuses ? Value(builder.create(fma, {x, y, acc})) : combine(builder, terms.kind, productOf(builder, x, y), acc);
    acc = select(builder, slice(masks), next, acc);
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

Value expandReduction(Builder &builder, Op op, Value mask, bool reducesRows) {
  Terms terms = termsOf(builder, op);
  if (!terms.acc)
    return productOf(builder, terms.lhs, terms.rhs);
  bool keepsRows = llvm::is_contained(terms.kept, int64_t(terms.lhs.type().rank()) - 1);
  return terms.kept.empty() || (reducesRows && !keepsRows) ? reduceRows(builder, terms, mask)
                                                           : reduceSlices(builder, terms, mask);
}

Expansion expandMask(Builder &builder, Mask op) {
  Op masked = op.masked();
  Value lanes = op.mask();
  if (masked.is(multiReduction, contract, outerProduct))
    return ValueList{expandReduction(builder, masked, lanes)};
  if (Reduction view = masked.as(reduction)) {
    Value source = select(builder, lanes, view.source(), neutral(builder, view.kind(), view.source().type()));
    return ValueList{builder.create(reduction, {view.kind(), source, view.acc(), view.fastmath()})};
  }
  if (masked.is(transferRead, transferWrite) && Transfer(masked).base.type().element().isVector())
    return std::nullopt;
  ValueList results =
      (masked ? cloneWithMask(builder, masked, lanes).results() : op.entryBlock().back().operands()).toList();
  if (!op.passThrough())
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

static void printNested(Builder &builder, Value value, Punctuation after, bool usesScf) {
  if (!value.type().isVector()) {
    builder.create(print, {value, after});
    return;
  }
  builder.create(print, {.punctuation = Punctuation::Open});
  unsigned rank = value.type().rank();
  int64_t last = rank ? lengthsOf(value.type()).front() - 1 : 0;
  if (usesScf && rank == 1 && last > 1)
    scf::buildFor(builder, builder.indexConstant(0), builder.indexConstant(last), builder.indexConstant(1),
                  [&](Builder &body, Value lane) {
                    body.create(print, {body.create(extract, {value, {lane}}), Punctuation::Comma});
                  });
  else if (last)
    forEachPosition(builder.location, last, [&](ArrayRef<int64_t> at) {
      printNested(builder, extractAt(builder, value, at), Punctuation::Comma, usesScf);
    });
  printNested(builder, extractAt(builder, value, Position(rank != 0, last)), Punctuation::Close, usesScf);
  // MLIR cannot read a bare `vector.print` before an op that has results.
  if (after == Punctuation::Newline)
    builder.create(print, {.text = StringAttr::get(builder.context(), "\n")});
  else if (after != Punctuation::None)
    builder.create(print, {.punctuation = after});
}

Expansion expandPrint(Builder &builder, Print op, bool usesScf) {
  if (!op.source() || !op.source().type().isVector())
    return std::nullopt;
  printNested(builder, op.source(), op.punctuation(), usesScf);
  return ValueList();
}

} // namespace shale::vector

// vector.extract and vector.insert.
#include "shale/dialect/vector/Common.h"

#include <llvm/ADT/BitVector.h>

namespace shale::vector {
namespace {

/// `part` is what is extracted from or inserted into `whole`.
void verifyPosition(Op op, ArrayRef<int64_t> position, Type part, Type whole) {
  op.require(position.size() <= whole.rank(), "has ", counted(position.size(), "position"), " for ", whole);
  for (auto [dim, index] : llvm::enumerate(position))
    op.require(Size(index).isDynamic() || (index >= poisonIndex && index < lengthsOf(whole)[dim]), "has position ",
               index, " in dimension ", dim, " of ", whole, ", which is neither inside it nor -1 for poison");
  unsigned kept = whole.rank() - position.size();
  if (kept ? part.isVector() && part.rank() == kept && part.element() == whole.element() &&
                 sameInnerDimensions(part, whole, kept)
           : part == whole.element())
    return;
  Type expected = innerType(whole, position.size());
  auto isOneLane = [&](Type type) { return type == whole.element() || type == VectorType::get({1}, whole.element()); };
  op.require(op.is(extract) && isOneLane(part) && isOneLane(expected), "selects ", expected, " in ", whole,
             ", but is written with ", part);
}

/// Turns constant positions that are inside the vector, or poison, into literals.
bool foldConstantPositions(Op op, FieldId field, Type whole) {
  if (llvm::none_of(Values(op.operandUses(field)), [](Value index) { return bool(index.constant()); }))
    return false;
  MixedList before = mix(op.statics(field), op.operandUses(field)), after = before;
  for (auto [entry, length] : llvm::zip(after, lengthsOf(whole)))
    if (std::optional<int64_t> index = entry.known(); index && *index >= poisonIndex && *index < length)
      entry = *index;
  if (after != before)
    op.setMixed(field, after);
  return after != before;
}

/// Another place that holds what an extract gives.
struct Place {
  Place() = default;
  template <typename Range>
  Place(Value source, const Range &position) : source(source), position(position.begin(), position.end()) {}
  explicit operator bool() const { return bool(source); }

  Value source;
  MixedList position;
};

Place throughInsertsAndTransposes(Extract op) {
  // An entry for each dimension of `source`: an index, or for dimension d of the result, -1 - d.
  Position position(staticsOf(op));
  unsigned kept = op.source().type().rank() - position.size();
  for (int64_t dim : llvm::seq<int64_t>(kept))
    position.push_back(-1 - dim);
  Value source = op.source();
  for (unsigned steps = 0;; ++steps) {
    if (steps == longestLookBack)
      return {};
    if (Transpose producer = source.producer(transpose)) {
      Position before = position;
      for (auto [dim, index] : llvm::zip(producer.permutation(), before))
        position[dim] = index;
      source = producer.source();
      continue;
    }
    Insert producer = source.producer(insert);
    if (!producer)
      break;
    ArrayRef<int64_t> inserted = staticsOf(producer);
    if (isKnown(inserted) && ArrayRef(position).take_front(inserted.size()) == inserted) {
      position.erase(position.begin(), position.begin() + inserted.size());
      source = producer.value();
      break;
    }
    auto differs = [&](size_t dim) {
      return inserted[dim] >= 0 && position[dim] >= 0 && inserted[dim] != position[dim];
    };
    if (llvm::none_of(llvm::seq(inserted.size()), differs))
      return {};
    source = producer.dest();
  }
  for (int64_t dim = kept; dim--;)
    if (position.pop_back_val() != -1 - dim)
      return {};
  return {source, position};
}

/// The source of a broadcast, or of a shape_cast that only adds outer unit dimensions; otherwise null.
Value broadcastSource(Value value) {
  Op producer = value.producer();
  if (!producer.is(broadcast, shapeCast))
    return {};
  Type from = producer.operand(0).type();
  return producer.is(broadcast) || sameInnerDimensions(from, value.type(), from.rank()) ? producer.operand(0) : Value();
}

Place throughBroadcast(Extract op, Value source) {
  Type from = source.type(), type = op.result().type();
  if (!sameInnerDimensions(from, type, type.rank()))
    return {};
  MixedList position(ArrayRef<Mixed>(op.position()).take_back(from.rank() - type.rank()));
  for (auto [dim, entry] : llvm::enumerate(position))
    if (isUnit(from, dim))
      entry = 0;
  return {source, position};
}

/// For a producer whose lane map keeps the dimensions that `op` keeps whole and innermost.
Place throughLaneMap(Extract op, Op producer) {
  Type type = op.result().type();
  Lane lane = laneMapOf(producer)(laneAt(staticsOf(op), lengthsOf(op.source().type())));
  Value source = producer.operand(lane.operand);
  if (lane.index == poisonIndex)
    return {source, Position{poisonIndex}};
  if (!sameInnerDimensions(source.type(), type, type.rank()))
    return {};
  return {source, ArrayRef<int64_t>(positionOf(lane.index, lengthsOf(source.type()))).drop_back(type.rank())};
}

Place throughInsertedSlices(Extract op) {
  ArrayRef<int64_t> position = staticsOf(op);
  InsertSlice producer = op.source().producer(insertSlice);
  for (unsigned steps = 0; producer && steps < longestLookBack; ++steps) {
    Position inside(position), box = boxOf(producer);
    bool isOutside = false;
    for (auto [index, offset, length] : llvm::zip(inside, producer.offsets().toIntegers(), box)) {
      index -= offset;
      isOutside |= index < 0 || index >= length;
    }
    Type from = producer.value().type(), type = op.result().type();
    if (!isOutside && !sameInnerDimensions(from, type, type.rank()))
      break;
    if (!isOutside)
      return {producer.value(), ArrayRef(inside).take_back(from.rank() - type.rank())};
    producer = producer.dest().producer(insertSlice);
  }
  return {};
}

Place earlierPlace(Extract op) {
  Op producer = op.source().producer();
  if (!producer || wrapsScalar(op))
    return {};
  if (Value source = broadcastSource(op.source()))
    if (Place place = throughBroadcast(op, source))
      return place;
  if (!isKnown(staticsOf(op)))
    return {};
  if (Extract outer = producer.as(extract)) {
    if (outer.numOperands() > 1 || wrapsScalar(outer))
      return {};
    return {outer.source(), llvm::concat<const int64_t>(staticsOf(outer), staticsOf(op))};
  }
  if (producer.is(insert, transpose))
    return throughInsertsAndTransposes(op);
  if (producer.is(insertSlice))
    return throughInsertedSlices(op);
  if (producer.is(shapeCast) && countScalable(op.source().type()) != countScalable(op.result().type()))
    return {};
  if (producer.is(shapeCast, extractSlice, fromElements) || (producer.is(shuffle) && op.source().type().rank() == 1))
    return throughLaneMap(op, producer);
  return {};
}

Folded foldExtract(Extract op) {
  Type type = op.result().type();
  ArrayRef<int64_t> position = staticsOf(op);
  if (op.source().type() == type && position.empty())
    return op.source();
  if (llvm::is_contained(position, poisonIndex))
    return ub::poisonAttr(op.context());
  if (Attr constant = op.source().constant()) {
    if (Attr folded = foldSplatOrPoison(op))
      return folded;
    DenseAttr dense = constant.as<DenseAttr>();
    std::optional<int64_t> first = dense ? firstLane(op.position(), dense.type()) : std::nullopt;
    if (!first)
      return {};
    return type.isVector() ? dense.slice(type, *first) : dense.element(*first);
  }
  Place place = earlierPlace(op);
  return place && place.position.empty() && place.source.type() == type ? place.source : Value();
}

bool foldExtractInPlace(Extract op) {
  if (foldConstantPositions(op, Extract::positionField, op.source().type()))
    return true;
  Place place = earlierPlace(op);
  if (!place)
    return false;
  op.setOperand(0, place.source);
  op.setMixed(Extract::positionField, place.position);
  return true;
}

/// An insert that takes `value` as its destination; null if none does.
Insert nextInsert(Value value) {
  for (Use &use : value.uses())
    if (use.user().is(insert) && use.index() == 1)
      return Insert(use.user());
  return {};
}

/// Where a chain of inserts is longer than a fold looks back, points all the extracts from it at the insert that
/// they read, in one sweep.
bool skipLongInsertChain(Extract op, Rewriter &rewriter) {
  Insert first = op.source().producer(insert);
  size_t depth = first ? staticsOf(first).size() : 0;
  auto isLink = [&](Insert link) { return link && staticsOf(link).size() == depth && isKnown(staticsOf(link)); };
  auto readsOneInsert = [&](Extract reader) { return staticsOf(reader).size() >= depth && isKnown(staticsOf(reader)); };
  if (!isLink(first) || !readsOneInsert(op))
    return false;
  SmallVector<Insert> chain;
  for (Insert link = first; isLink(link); link = link.dest().producer(insert)) {
    if (chain.size() < longestLookBack && staticsOf(link) == staticsOf(op).take_front(depth))
      return false;
    chain.push_back(link);
  }
  if (chain.size() < longestLookBack)
    return false;
  std::reverse(chain.begin(), chain.end());
  for (Insert link = nextInsert(first); isLink(link); link = nextInsert(link))
    chain.push_back(link);
  DenseMap<ArrayRef<int64_t>, Value> latest;
  for (Insert link : chain) {
    latest[staticsOf(link)] = link;
    for (Use &use : link.result().uses())
      if (Extract reader = use.user().as(extract); reader && readsOneInsert(reader))
        if (Value source = latest.lookup_or(staticsOf(reader).take_front(depth), chain.front().dest());
            source != use.get())
          rewriter.setOperand(use, source);
  }
  return true;
}

bool broadcastPart(Extract op, Rewriter &rewriter) {
  Value source = broadcastSource(op.source());
  auto type = op.result().type().as<VectorType>();
  return source && type && !wrapsScalar(op) && canBroadcast(source.type(), type) &&
         rewriter.replace(op, broadcast, {source, type});
}

bool maskPart(Extract op, Rewriter &rewriter) {
  CreateMask whole = op.source().producer(createMask);
  Type type = op.result().type();
  if (!whole || !type.isVector() || wrapsScalar(op))
    return false;
  bool isOff = stateOf(whole) == MaskState::AllOff, isOn = true;
  for (auto [dim, index] : llvm::enumerate(staticsOf(op))) {
    std::optional<int64_t> size = whole.sizes()[dim].constantInt();
    auto [length, scalable] = extentOf(op.source().type(), dim);
    isOff |= size && index >= *size;
    isOn &= size && (index >= 0 || (*size >= length && !scalable));
  }
  if (isOff)
    return rewriter.replace(op, arith::zero(rewriter, type));
  return isOn && rewriter.replace(op, createMask, {whole.sizes().takeBack(type.rank()), type});
}

bool reshapeWhole(Extract op, Rewriter &rewriter) {
  Cast cast = op.source().producer(shapeCast);
  Type type = op.result().type();
  return cast && type.isVector() && sameLaneCount(type, cast.source().type()) &&
         rewriter.replace(op, shapeCast, {cast.source(), type});
}

bool listPart(Extract op, Rewriter &rewriter) {
  FromElements list = op.source().producer(fromElements);
  Type type = op.result().type();
  if (!list || !type.isVector() || !isKnown(staticsOf(op)))
    return false;
  return rewriter.replace(op, fromElements, {list.elements().slice(laneMapOf(op)(0).index, laneCount(type)), type});
}

bool insertsConstant(Insert op) {
  return op && op.value().constant().is<IntegerAttr, FloatAttr, DenseAttr>() &&
         firstLane(op.position(), op.dest().type());
}

/// A chain of inserts into a large constant folds at its end, so that the constant is copied once.
Attr foldConstantInserts(Insert op) {
  VectorType type = vectorType(op);
  bool isLarge = type.lanes() > largeConstantLanes;
  auto folds = [&](Insert link) { return insertsConstant(link) && (!isLarge || link.result().hasOneUse()); };
  if (!folds(op) || type.isScalable() || type.lanes() > limits::foldedElements || (isLarge && folds(nextInsert(op))))
    return {};
  SmallVector<Insert> chain = {op};
  while (isLarge && folds(chain.back().dest().producer(insert)))
    chain.push_back(chain.back().dest().producer(insert));
  auto dest = chain.back().dest().constant().as<DenseAttr>();
  if (!dest)
    return {};
  size_t width = storageBytes(type.element());
  std::string bytes(type.lanes() * width, '\0');
  auto write = [&](DenseAttr part, int64_t first) {
    for (int64_t lane : llvm::seq(part.size()))
      llvm::copy(part.elementBytes(lane), &bytes[(first + lane) * width]);
  };
  write(dest, 0);
  for (Insert link : llvm::reverse(chain)) {
    Attr part = link.value().constant();
    write(part.is<DenseAttr>() ? part.cast<DenseAttr>() : DenseAttr::splat(VectorType::get({}, type.element()), part),
          *firstLane(link.position(), type));
  }
  return DenseAttr::fromBytes(type, bytes);
}

Folded foldInsert(Insert op) {
  if (op.value().type() == op.dest().type())
    return op.value();
  return llvm::is_contained(staticsOf(op), poisonIndex) ? ub::poisonAttr(op.context()) : foldConstantInserts(op);
}

bool foldInsertInPlace(Insert op) {
  if (foldConstantPositions(op, Insert::positionField, op.dest().type()))
    return true;
  Insert earlier = op.dest().producer(insert);
  if (!earlier || staticsOf(earlier) != staticsOf(op) || earlier.position() != op.position())
    return false;
  op.setOperand(1, earlier.dest());
  return true;
}

bool broadcastWhole(Insert op, Rewriter &rewriter) {
  return op.value().type().isVector() && sameLaneCount(op.value().type(), op.dest().type()) &&
         rewriter.replace(op, broadcast, {op.value(), op.dest().type()});
}

/// A chain of inserts that writes every lane is a from_elements.
bool listInserts(Insert op, Rewriter &rewriter) {
  VectorType type = vectorType(op);
  if (type.isScalable() || type.lanes() > limits::foldedElements || nextInsert(op))
    return false;
  SmallVector<Insert> chain;
  int64_t written = 0;
  for (Insert link = op; link; link = link.dest().producer(insert)) {
    if (!isKnown(staticsOf(link)) || (link != op && !link.result().hasOneUse()))
      return false;
    chain.push_back(link);
    written += laneCount(link.value().type());
  }
  if (written < type.lanes())
    return false;
  llvm::BitVector isWritten(type.lanes());
  size_t needed = 0;
  for (int64_t missing = type.lanes(); missing; ++needed) {
    if (needed == chain.size())
      return false;
    int64_t first = laneAt(staticsOf(chain[needed]), type.lengths());
    for (int64_t lane : llvm::seq(first, first + laneCount(chain[needed].value().type()))) {
      missing -= !isWritten[lane];
      isWritten.set(lane);
    }
  }
  ValueList elements(type.lanes());
  for (Insert link : llvm::reverse(ArrayRef(chain).take_front(needed))) {
    Value value = link.value();
    llvm::copy(value.type().isVector() ? Values(rewriter.create(toElements, {value})) : Values(value),
               &elements[laneAt(staticsOf(link), type.lengths())]);
  }
  return rewriter.replace(op, fromElements, {elements, type});
}

} // namespace

const Def<Extract> extract({
    .name = "vector.extract",
    .traits = Pure,
    .syntax = "$source `` $position attr-dict `:` type($result) `from` type($source)",
    .infer =
        [](OpState &state) {
          size_t depth = state.attribute(Extract::positionField).cast<DenseArrayAttr>().size();
          state.resultTypes = {innerType(state.operands().front().type(), depth)};
        },
    .verify = [](Extract op) { verifyPosition(op, staticsOf(op), op.result().type(), op.source().type()); },
    .fold = foldExtract,
    .foldInPlace = foldExtractInPlace,
    .simplify = {broadcastPart, maskPart, reshapeWhole, listPart, skipLongInsertChain},
});

const Def<Insert> insert({
    .name = "vector.insert",
    .traits = Pure,
    .syntax = "$value `,` $dest $position attr-dict `:` type($value) `into` type($dest)",
    .verify = [](Insert op) { verifyPosition(op, staticsOf(op), op.value().type(), op.dest().type()); },
    .fold = foldInsert,
    .foldInPlace = foldInsertInPlace,
    .simplify = {broadcastWhole, broadcastAgain<2>, listInserts},
});

} // namespace shale::vector

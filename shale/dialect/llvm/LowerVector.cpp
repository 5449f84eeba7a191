// Lowers the vector ops that are left once compound ones are expanded, a row at a time.
// Every op that rearranges lanes becomes shuffles by way of its lane map.
#include "shale/dialect/llvm/Lowering.h"
#include "shale/dialect/vector/Common.h"
#include "shale/dialect/vector/Expand.h"

#include <llvm/ADT/MapVector.h>

namespace shale::llvmir {
namespace {

using vector::laneCount;
using vector::lengthsOf;

ArrayRef<int64_t> outerLengths(Type type) { return lengthsOf(type).drop_back(type.rank() != 0); }
int64_t rowLength(Type type) { return type.rank() ? lengthsOf(type).back() : 1; }
Type rowType(Type type) { return VectorType::get({rowLength(type)}, loweredType(type.element())); }
Type withElement(Value row, Type element) { return row.type().withElement(element); }

/// The rows of an original vector, in order.
ValueList rowsOf(Lowering &l, Value original) {
  ValueList level = {l.lowered(original)};
  for (int64_t length : outerLengths(original.type())) {
    ValueList next;
    for (Value array : level)
      for (int64_t index : llvm::seq(length))
        next.push_back(l.member(array, index));
    level = std::move(next);
  }
  return level;
}

/// The vector of an original type that has these rows.
Value fromRows(Lowering &l, Type type, ValueList level) {
  for (int64_t length : llvm::reverse(outerLengths(type))) {
    ValueList next;
    for (size_t first = 0; first < level.size(); first += length)
      next.push_back(l.aggregate(arrayType(length, level[0].type()), Values(level).slice(first, length)));
    level = std::move(next);
  }
  return level.front();
}

Value buildRows(Lowering &l, Type type, function_ref<Value(ArrayRef<int64_t> position)> makeRow) {
  ValueList rows;
  vector::forEachPosition(l.location, outerLengths(type), [&](ArrayRef<int64_t> at) { rows.push_back(makeRow(at)); });
  return fromRows(l, type, rows);
}

void requireModestSize(Op op, Type type) {
  op.require(laneCount(type) <= limits::foldedElements, "works on ", type, ", but compiled vectors have at most ",
             limits::foldedElements, " lanes");
}

Value laneNumbers(Lowering &l, Type row) {
  return l.literal(DenseAttr::fromIntegers(row, llvm::to_vector(llvm::seq(laneCount(row)))));
}

// Rearranging lanes.

/// A lane of a row; poison if the row is null.
struct Pick {
  Value row;
  int32_t lane = -1;
};

/// The row that has these lanes, of which at least one is not poison. Many sources are merged as a tree.
Value gatherLanes(Lowering &l, ArrayRef<Pick> picks) {
  llvm::SmallMapVector<Value, size_t, 2> sources;
  for (Pick pick : picks)
    if (pick.row)
      sources.try_emplace(pick.row, sources.size());
  Value first = sources.front().first, second = sources.back().first;
  SmallVector<int32_t> lanes;
  if (sources.size() <= 2 && first.type() == second.type()) {
    int32_t length = int32_t(laneCount(first.type()));
    for (Pick pick : picks)
      lanes.push_back(pick.row && pick.row != first ? pick.lane + length : pick.lane);
    return llvm::equal(lanes, llvm::seq(length)) ? first : l.shuffle(first, first == second ? Value() : second, lanes);
  }
  std::array<SmallVector<Pick>, 2> halves;
  auto halfOf = [&](Pick pick) { return pick.row && 2 * sources[pick.row] >= sources.size(); };
  for (Pick pick : picks) {
    lanes.push_back(int32_t(halves[halfOf(pick)].size()));
    halves[halfOf(pick)].push_back(pick);
  }
  size_t length = std::max(halves[0].size(), halves[1].size());
  for (auto [lane, pick] : llvm::zip(lanes, picks))
    lane += halfOf(pick) ? int32_t(length) : 0;
  for (SmallVector<Pick> &half : halves)
    half.resize(length);
  first = gatherLanes(l, halves[0]);
  return l.shuffle(first, gatherLanes(l, halves[1]), lanes);
}

bool lowerByLaneMap(Op op, Lowering &l) {
  SmallVector<ValueList, 2> rows;
  for (Value operand : op.operands()) {
    requireModestSize(op, operand.type());
    rows.push_back(rowsOf(l, operand));
  }
  ValueList results;
  for (Value result : op.results()) {
    requireModestSize(op, result.type());
    vector::LaneMap source = vector::laneMapOf(op, result.index());
    int64_t next = 0;
    results.push_back(buildRows(l, result.type(), [&](ArrayRef<int64_t>) {
      SmallVector<Pick> picks(rowLength(result.type()));
      for (Pick &pick : picks)
        if (auto [operand, index] = source(next++); index != vector::poisonIndex) {
          int64_t length = rowLength(op.operand(operand).type());
          pick = {rows[operand][index / length], int32_t(index % length)};
        }
      bool isPoison = llvm::none_of(picks, [](Pick pick) { return bool(pick.row); });
      return isPoison ? l.poisonOf(rowType(result.type())) : gatherLanes(l, picks);
    }));
  }
  return l.finish(op, results);
}

/// A square whose side is a power of two swaps ever larger blocks across its diagonal: n log n shuffles, not n².
bool lowerTranspose(vector::Transpose op, Lowering &l) {
  Type type = op.source().type();
  int32_t side = int32_t(rowLength(type));
  if (op.permutation() != ArrayRef<int64_t>{1, 0} || type.size(0) != type.size(1) || !llvm::isPowerOf2_32(side))
    return lowerByLaneMap(op, l);
  requireModestSize(op, type);
  ValueList rows = rowsOf(l, op.source());
  if (llvm::all_equal(rows))
    return lowerByLaneMap(op, l);
  for (int32_t block = 1; block < side; block *= 2) {
    SmallVector<int32_t> upper, lower;
    for (int32_t lane : llvm::seq(side)) {
      upper.push_back(lane & block ? side + lane - block : lane);
      lower.push_back(upper.back() + block);
    }
    for (int32_t row : llvm::seq(side))
      if (!(row & block)) {
        Value top = l.shuffle(rows[row], rows[row + block], upper);
        rows[row + block] = l.shuffle(rows[row], rows[row + block], lower);
        rows[row] = top;
      }
  }
  return l.finish(op, fromRows(l, type, rows));
}

bool lowerBroadcast(vector::Cast op, Lowering &l) {
  if (op.source().type().isVector())
    return lowerByLaneMap(op, l);
  Type type = op.result().type();
  requireModestSize(op, type);
  Value row = l.splat(rowType(type), l.lowered(op.source()));
  return l.finish(op, buildRows(l, type, [&](ArrayRef<int64_t>) { return row; }));
}

bool lowerFromElements(vector::FromElements op, Lowering &l) {
  Type type = op.result().type();
  unsigned next = 0;
  return l.finish(op, buildRows(l, type, [&](ArrayRef<int64_t>) {
                    Value row = l.poisonOf(rowType(type));
                    for (int64_t lane : llvm::seq(rowLength(type)))
                      row = l.withLane(row, lane, l.lowered(op.operand(next++)));
                    return row;
                  }));
}

bool lowerToElements(vector::ToElements op, Lowering &l) {
  ValueList elements;
  for (Value row : rowsOf(l, op.source()))
    for (int64_t lane : llvm::seq(laneCount(row.type())))
      elements.push_back(l.lane(row, lane));
  return l.finish(op, elements);
}

// Extracting and inserting. An array cannot be indexed by a value, so that takes a select for each member.

Value isAt(Lowering &l, Mixed position, int64_t index) {
  return l.create(iCmp, {arith::IntPredicate::Eq, position.value(), l.integer(index)});
}

Value partAt(Lowering &l, Value whole, ArrayRef<Mixed> position) {
  for (Mixed at : position) {
    if (!isArray(whole.type()))
      return l.lane(whole, at);
    Value part = l.member(whole, at.isLiteral() ? at.literal() : 0);
    for (int64_t index = 1; !at.isLiteral() && index < memberCount(whole.type()); ++index)
      part = l.create(select, {isAt(l, at, index), l.member(whole, index), part});
    whole = part;
  }
  return whole;
}

Value withPartAt(Lowering &l, Value whole, ArrayRef<Mixed> position, Value part) {
  if (position.empty())
    return part;
  Mixed at = position.front();
  if (position.size() > 1)
    part = withPartAt(l, partAt(l, whole, at), position.drop_front(), part);
  if (!isArray(whole.type()))
    return l.withLane(whole, at, part);
  if (at.isLiteral())
    return l.withMember(whole, at.literal(), part);
  ValueList members;
  for (int64_t index : llvm::seq(memberCount(whole.type())))
    members.push_back(l.create(select, {isAt(l, at, index), part, l.member(whole, index)}));
  return l.aggregate(whole.type(), members);
}

/// Nothing if it is known to be outside the vector.
std::optional<MixedList> loweredPosition(Lowering &l, MixedList position, Type whole) {
  for (auto [at, length] : llvm::zip(position, lengthsOf(whole)))
    if (at = l.loweredIndex(at); at.isLiteral() && (at.literal() < 0 || at.literal() >= length))
      return std::nullopt;
  return whole.rank() ? position : MixedList{0};
}

bool lowerExtract(vector::Extract op, Lowering &l) {
  Type type = loweredType(op.result().type());
  std::optional<MixedList> position = loweredPosition(l, op.position(), op.source().type());
  Value part = position ? partAt(l, l.lowered(op.source()), *position) : l.poisonOf(type);
  return l.finish(op, part.type() == type ? part : type.isVector() ? l.splat(type, part) : l.lane(part, 0));
}

bool lowerInsert(vector::Insert op, Lowering &l) {
  Value whole = l.lowered(op.dest());
  std::optional<MixedList> position = loweredPosition(l, op.position(), op.dest().type());
  return l.finish(op, position ? withPartAt(l, whole, *position, l.lowered(op.value())) : l.poisonOf(whole.type()));
}

// Masks and arithmetic.

/// The first `size` lanes of a row. The size is clamped so that the lanes can be compared as i32.
Value firstLanes(Lowering &l, int64_t length, Mixed size) {
  Type numbers = VectorType::get({length}, l.context().i32);
  if (size.isLiteral()) {
    SmallVector<int64_t> bits(length);
    std::fill_n(bits.begin(), std::clamp<int64_t>(size.literal(), 0, length), 1);
    return l.literal(DenseAttr::fromIntegers(numbers.withElement(l.context().i1), bits));
  }
  Value clamped = l.intrinsic("llvm.smax", {size.value(), l.integer(0)}, l.i64);
  clamped = l.resize(l.intrinsic("llvm.smin", {clamped, l.integer(length)}, l.i64), numbers.element());
  return l.create(iCmp, {arith::IntPredicate::Slt, laneNumbers(l, numbers), l.splat(numbers, clamped)});
}

bool lowerMaskOfSizes(Op op, Lowering &l) {
  Type type = op.result().type();
  requireModestSize(op, type);
  MixedList sizes = *vector::maskSizesOf(op);
  for (Mixed &size : sizes)
    size = l.loweredIndex(size);
  Value onRow = firstLanes(l, rowLength(type), sizes.back()), offRow = l.number(onRow.type(), 0);
  return l.finish(op, buildRows(l, type, [&](ArrayRef<int64_t> position) {
                    Value row = onRow;
                    for (auto [index, size] : llvm::zip(position, sizes))
                      if (!size.isLiteral())
                        row = l.create(
                            select,
                            {l.create(iCmp, {arith::IntPredicate::Slt, l.integer(index), size.value()}), row, offRow});
                      else if (index >= size.literal())
                        return offRow;
                    return row;
                  }));
}

bool lowerReduction(vector::Reduction op, Lowering &l) {
  // By vector::Combiner.
  static constexpr StringRef names[] = {"add",  "mul", "umin", "smin", "fmin",     "umax",    "smax",
                                        "fmax", "and", "or",   "xor",  "fminimum", "fmaximum"};
  Type type = op.result().type();
  if (vector::maskOf(op))
    return false;
  Value source = l.lowered(op.source()), acc = op.acc() ? l.lowered(op.acc()) : Value();
  StringRef name = names[unsigned(op.kind())];
  if (type.isFloat() && op.kind() <= vector::Combiner::Mul) {
    Value start = acc ? acc : l.literal(FloatAttr::get(type, op.kind() == vector::Combiner::Add ? -0.0 : 1.0));
    return l.finish(op, l.intrinsic(concat("llvm.vector.reduce.f", name), {start, source}, type, op.fastmath()));
  }
  Value reduced = l.intrinsic(concat("llvm.vector.reduce.", name), source, loweredType(type),
                              type.isFloat() ? op.fastmath() : arith::FastMath::None);
  return l.finish(op, acc ? vector::combine(l, op.kind(), acc, reduced, op.fastmath()) : reduced);
}

bool lowerFma(vector::Fma op, Lowering &l) {
  return l.finish(op, l.mapRows(loweredType(op.result().type()), l.lowered(op.operands()),
                                [&](Type row, Values rows) { return l.intrinsic("llvm.fma", rows, row); }));
}

bool lowerBitcast(vector::Cast op, Lowering &l) {
  return l.finish(op, l.mapRows(loweredType(op.result().type()), l.lowered(op.source()), [&](Type row, Values rows) {
    return rows[0].type() == row ? rows[0] : Value(l.create(bitcast, {rows[0], row}));
  }));
}

// Memory.

/// One row's access to a memref of scalars. Each of those takes whole bytes, whereas LLVM packs a row's bits.
struct RowAccess {
  RowAccess(Lowering &l, Value address, Type row, std::optional<int64_t> alignment = {})
      : l(l), address(address), row(row), stored(row), alignment(alignment) {
    if (row.element().isInteger())
      stored = row.withElement(IntegerType::get(l.context(), 8 * bytesOf(row.element())));
  }

  Value convert(Value value, Type type) const { return value.type() == type ? value : l.resize(value, type, false); }
  /// Makes it a gather or scatter, of lanes that are these multiples of `stride` elements past the address.
  void spreadBy(Value offsets, Mixed stride) {
    if (stride != Mixed(1)) {
      offsets = l.resize(offsets, withElement(offsets, l.i64));
      offsets = l.create(mul, {offsets, l.splat(offsets.type(), l.integer(stride))});
    }
    address = l.offsetBy(address, offsets, row.element());
    loadName = "llvm.masked.gather";
    storeName = "llvm.masked.scatter";
    if (!mask)
      mask = l.number(row.withElement(l.context().i1), 1);
  }
  Value load(Value passThrough = {}) const {
    if (!mask)
      return convert(l.loadFrom(address, stored, alignment, isNontemporal), row);
    return convert(l.intrinsic(loadName, {address, mask, convert(passThrough, stored)}, stored), row);
  }
  void store(Value value) const {
    if (mask)
      l.intrinsic(storeName, {convert(value, stored), address, mask});
    else
      l.storeTo(address, convert(value, stored), alignment, isNontemporal);
  }

  Lowering &l;
  Value address;
  Type row, stored;
  std::optional<int64_t> alignment;
  bool isNontemporal = false;
  Value mask;
  StringRef loadName = "llvm.masked.load", storeName = "llvm.masked.store";
};

/// Lowers a load or store of any kind but a transfer. `data` is the value stored or passed through, if there is one.
template <typename View> bool lowerAccess(View op, Lowering &l, Value data, Value mask = {}, Value offsets = {}) {
  Type base = op.base().type(), type = data ? data.type() : op.result().type();
  if (!base.isMemRef() || vector::maskOf(op))
    return false;
  bool loads = op.numResults() != 0, isNontemporal = false;
  if constexpr (requires { op.isNontemporal(); })
    isNontemporal = op.isNontemporal();
  Value start = l.address(op.base(), op.indices());
  if (base.element().isVector()) {
    if (loads)
      return l.finish(op, l.loadFrom(start, loweredType(type), op.alignment(), isNontemporal));
    l.storeTo(start, l.lowered(data), op.alignment(), isNontemporal);
    return l.finish(op);
  }
  MixedList strides = l.descriptor(op.base()).strides;
  Mixed innerStride = strides.empty() ? 1 : strides.pop_back_val();
  bool isPacked = op.is(vector::expandLoad, vector::compressStore);
  ArrayRef<int64_t> unplaced = outerLengths(type).drop_back(std::min(outerLengths(type).size(), strides.size()));
  op.require(offsets || isPacked || elementCount(asShape(unplaced)) == 1, "has no place in ", base, " for the rows of ",
             type);
  op.require(!isPacked || innerStride == Mixed(1), "needs an innermost stride of 1, but has ", base);
  Mixed distance = 0;
  ValueList rows;
  vector::forEachPosition(l.location, outerLengths(type), [&](ArrayRef<int64_t> position) {
    auto rowOf = [&](Value original) { return original ? l.member(l.lowered(original), position) : original; };
    if (!offsets && !isPacked) {
      distance = 0;
      for (auto [index, stride] : llvm::zip(llvm::reverse(position), llvm::reverse(strides)))
        distance = l.sum(distance, l.product(index, stride));
    }
    RowAccess access(l, l.offsetBy(start, distance, loweredType(type.element())), rowType(type),
                     distance == Mixed(0) ? op.alignment() : std::nullopt);
    access.isNontemporal = isNontemporal;
    access.mask = rowOf(mask);
    if (offsets) {
      auto written = offsets.type().element().as<IntegerType>();
      Value lanes = rowOf(offsets);
      access.spreadBy(written && written.isUnsigned() ? l.resize(lanes, withElement(lanes, l.i64), false) : lanes,
                      innerStride);
    } else if (isPacked) {
      access.loadName = "llvm.masked.expandload";
      access.storeName = "llvm.masked.compressstore";
      if (type.rank() > 1)
        distance = l.sum(distance, l.intrinsic("llvm.vector.reduce.add", l.resize(access.mask, l.i64, false), l.i64));
    } else if (mask && innerStride != Mixed(1)) {
      access.spreadBy(laneNumbers(l, access.row.withElement(l.i64)), innerStride);
    }
    if (loads)
      rows.push_back(access.load(rowOf(data)));
    else
      access.store(rowOf(data));
  });
  return loads ? l.finish(op, fromRows(l, type, rows)) : l.finish(op);
}

bool lowerTransfer(Op op, Lowering &l) {
  vector::Transfer transfer(op);
  if (!transfer.base.type().isMemRef() || vector::maskOf(op) || !vector::isRowTransfer(transfer))
    return false;
  RowAccess access(l, l.address(transfer.base, transfer.indices), rowType(transfer.type));
  if (transfer.mask)
    access.mask = l.lowered(transfer.mask);
  if (std::optional<unsigned> dim = transfer.rank() ? transfer.map.result(0).asDim() : std::nullopt) {
    Descriptor descriptor = l.descriptor(transfer.base);
    if (!transfer.isInBounds()) {
      Mixed remaining = l.sum(descriptor.sizes[*dim], l.product(l.loweredIndex(transfer.indices[*dim]), -1));
      Value inside = firstLanes(l, transfer.type.lanes(), remaining);
      access.mask = access.mask ? l.create(and_, {access.mask, inside}) : inside;
    }
    if (descriptor.strides[*dim] != Mixed(1) && transfer.type.lanes() > 1)
      access.spreadBy(laneNumbers(l, access.row.withElement(l.i64)), descriptor.strides[*dim]);
  }
  if (auto read = op.as(vector::transferRead))
    return l.finish(op, access.load(access.mask ? l.splat(access.row, l.lowered(read.padding())) : Value()));
  access.store(l.lowered(op.operand(0)));
  return l.finish(op);
}

bool lowerTypeCast(vector::Cast op, Lowering &l) {
  Type type = op.result().type();
  auto bytes = [](Type memref) { return memref.elementCount() * bytesOf(loweredType(memref.element())); };
  op.require(laneCount(type.element()) * laneCount(type) == rowLength(type.element()) ||
                 bytes(type) == bytes(op.source().type()),
             "cannot view ", op.source().type(), " as ", type,
             ", because rows of vectors are padded or packed in memory");
  Descriptor result = l.descriptor(op.source());
  result.sizes = MixedList(lengthsOf(type));
  result.strides = l.denseStrides(result.sizes);
  return l.finish(op, result);
}

// Printing.

bool lowerPrint(vector::Print op, Lowering &l) {
  // By vector::Punctuation.
  static constexpr StringRef punctuation[] = {"", "printNewline", "printComma", "printOpen", "printClose"};
  if (op.text()) {
    l.callExternal("printString", l.text(op.text().text()));
    return l.finish(op);
  }
  if (Value source = op.source()) {
    Type type = source.type();
    if (!type.isIntOrIndex() && !type.isF32() && !type.isF64())
      return false;
    op.require(type.width() <= 64, "prints integers of at most 64 bits, not ", type);
    bool isUnsigned = type.isIndex() || (type.isInteger() && type.cast<IntegerType>().isUnsigned());
    if (type.isFloat())
      l.callExternal(type.isF32() ? "printF32" : "printF64", l.lowered(source));
    else
      l.callExternal(isUnsigned ? "printU64" : "printI64",
                     l.resize(l.lowered(source), l.i64, !isUnsigned && !type.isInteger(1)));
  }
  if (op.punctuation() != vector::Punctuation::None)
    l.callExternal(punctuation[unsigned(op.punctuation())], {});
  return l.finish(op);
}

} // namespace

void addVectorRules(Rules &rules) {
  for (const OpDef *def : std::initializer_list<const OpDef *>{
           &vector::shapeCast, &vector::shuffle, &vector::interleave, &vector::deinterleave, &vector::extractSlice,
           &vector::insertSlice, &vector::scalableExtract, &vector::scalableInsert})
    rules.table[*def] = lowerByLaneMap;
  rules.add(vector::transpose, lowerTranspose);
  rules.add(vector::broadcast, lowerBroadcast);
  rules.add(vector::fromElements, lowerFromElements);
  rules.add(vector::toElements, lowerToElements);
  rules.add(vector::extract, lowerExtract);
  rules.add(vector::insert, lowerInsert);
  rules.add(vector::createMask, lowerMaskOfSizes);
  rules.add(vector::constantMask, lowerMaskOfSizes);
  rules.add(vector::step, [](Op op, Lowering &l) {
    requireModestSize(op, op.result().type());
    return l.finish(op, laneNumbers(l, rowType(op.result().type())));
  });
  rules.add(vector::vscale, [](Op op, Lowering &l) { return l.finish(op, l.integer(1)); });
  rules.add(vector::bitcast, lowerBitcast);
  rules.add(vector::typeCast, lowerTypeCast);
  rules.add(vector::print, lowerPrint);

  rules.add(vector::fma, lowerFma);
  rules.add(vector::reduction, lowerReduction);

  rules.add(vector::load, [](vector::Load op, Lowering &l) { return lowerAccess(op, l, {}); });
  rules.add(vector::store, [](vector::Store op, Lowering &l) { return lowerAccess(op, l, op.value()); });
  for (const auto *def : {&vector::maskedLoad, &vector::expandLoad})
    rules.add(*def, [](vector::MaskedLoad op, Lowering &l) { return lowerAccess(op, l, op.passThrough(), op.mask()); });
  for (const auto *def : {&vector::maskedStore, &vector::compressStore})
    rules.add(*def, [](vector::MaskedStore op, Lowering &l) { return lowerAccess(op, l, op.value(), op.mask()); });
  rules.add(vector::gather, [](vector::Gather op, Lowering &l) {
    return lowerAccess(op, l, op.passThrough(), op.mask(), op.offsets());
  });
  rules.add(vector::scatter,
            [](vector::Scatter op, Lowering &l) { return lowerAccess(op, l, op.value(), op.mask(), op.offsets()); });
  rules.add(vector::transferRead, lowerTransfer);
  rules.add(vector::transferWrite, lowerTransfer);
}

} // namespace shale::llvmir

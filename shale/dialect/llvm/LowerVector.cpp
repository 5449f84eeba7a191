// Lowers the vector ops that are left once compound ones are expanded, a row at a time.
// Every op that rearranges lanes becomes shuffles by way of its lane map.
#include "shale/dialect/llvm/Rows.h"
#include "shale/dialect/vector/Common.h"
#include "shale/dialect/vector/Expand.h"

#include <llvm/ADT/MapVector.h>

namespace shale::llvmir {
namespace {

using vector::laneCount;
using vector::lengthsOf;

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
  for (Value operand : op.operands())
    rows.push_back(rowsOf(l, operand));
  ValueList results;
  for (Value result : op.results()) {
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

bool lowerMaskOfSizes(Op op, Lowering &l) {
  Type type = op.result().type();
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
  // These two take either zero for the other. Their result stands in for each NaN in a reduction that does not.
  if ((name == "fmin" || name == "fmax") && !hasAll(op.fastmath(), arith::FastMath::NoSignedZeros)) {
    Value isNaN = l.create(fCmp, {arith::FloatPredicate::Uno, source, source});
    Value numbers = l.create(select, {isNaN, l.splat(source.type(), reduced), source});
    reduced = l.intrinsic(concat("llvm.vector.reduce.", name, "imum"), numbers, type);
  }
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
  rules.add(vector::step, [](Op op, Lowering &l) { return l.finish(op, laneNumbers(l, rowType(op.result().type()))); });
  rules.add(vector::vscale, [](Op op, Lowering &l) { return l.finish(op, l.integer(1)); });
  rules.add(vector::bitcast, lowerBitcast);
  rules.add(vector::print, lowerPrint);

  rules.add(vector::fma, lowerFma);
  rules.add(vector::reduction, lowerReduction);
}

} // namespace shale::llvmir

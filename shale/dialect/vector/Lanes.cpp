// Lane maps of the ops that rearrange vectors, combiners, and builders of common ops.
#include "shale/dialect/vector/Common.h"

namespace shale::vector {

int64_t laneAt(ArrayRef<int64_t> position, ArrayRef<int64_t> lengths) {
  int64_t lane = 0;
  for (size_t dim = 0; dim < lengths.size(); ++dim)
    lane = lane * lengths[dim] + (dim < position.size() ? position[dim] : 0);
  return lane;
}

Position positionOf(int64_t lane, ArrayRef<int64_t> lengths) {
  Position position(lengths.size());
  for (size_t dim = lengths.size(); dim--; lane /= lengths[dim])
    position[dim] = lane % lengths[dim];
  return position;
}

Position inverted(ArrayRef<int64_t> permutation) {
  Position inverse(permutation.size());
  for (auto [index, dim] : llvm::enumerate(permutation))
    inverse[dim] = int64_t(index);
  return inverse;
}

Position otherDimensions(unsigned rank, ArrayRef<int64_t> listed) {
  return Position(
      llvm::make_filter_range(llvm::seq<int64_t>(rank), [&](int64_t dim) { return !llvm::is_contained(listed, dim); }));
}

namespace {

Position stridesOf(Type type) { return Position(encoded(rowMajorStrides(type.shape()))); }

/// Each step along a dimension of `result` is a stride through the first operand.
LaneMap strided(Type result, int64_t offset, Position strides) {
  return [offset, strides = std::move(strides), lengths = lengthsOf(result)](int64_t lane) {
    int64_t index = offset;
    for (size_t dim = lengths.size(); dim--; lane /= lengths[dim])
      index += lane % lengths[dim] * strides[dim];
    return Lane{0, index};
  };
}

LaneMap consecutive(int64_t first) {
  return [first](int64_t lane) { return Lane{0, first + lane}; };
}

/// The second operand, with the first in place of its lanes from `first` on.
LaneMap overwritten(int64_t first, int64_t count) {
  return [=](int64_t lane) { return lane >= first && lane - first < count ? Lane{0, lane - first} : Lane{1, lane}; };
}

LaneMap insertedBox(InsertSlice op) {
  return [offsets = op.offsets().toIntegers(), box = boxOf(op), whole = lengthsOf(op.dest().type())](int64_t lane) {
    Position position = positionOf(lane, whole);
    for (auto [index, offset, length] : llvm::zip(position, offsets, box))
      if (index -= offset; index < 0 || index >= length)
        return Lane{1, lane};
    return Lane{0, laneAt(position, box)};
  };
}

LaneMap shuffled(Shuffle op) {
  int64_t perPick = laneCount(op.result().type()) / int64_t(op.picks().size());
  return [perPick, picks = op.picks(), inFirst = laneCount(op.first().type())](int64_t lane) {
    int64_t pick = picks[lane / perPick], index = pick * perPick + lane % perPick;
    return pick == poisonIndex ? Lane{0, poisonIndex} : index < inFirst ? Lane{0, index} : Lane{1, index - inFirst};
  };
}

} // namespace

std::optional<int64_t> firstLane(ArrayRef<Mixed> list, Type whole, ArrayRef<int64_t> dynamic) {
  Position position;
  for (auto [entry, length] : llvm::zip(list, lengthsOf(whole))) {
    position.push_back(entry.isLiteral() || dynamic.empty() ? entry.known().value_or(-1) : dynamic.consume_front());
    if (position.back() < 0 || position.back() >= length)
      return std::nullopt;
  }
  return laneAt(position, lengthsOf(whole));
}

bool movesLanes(Op op) {
  return op.is(broadcast, shapeCast, transpose, shuffle, interleave, deinterleave, fromElements, toElements, extract,
               insert, extractSlice, insertSlice, scalableExtract, scalableInsert);
}

LaneMap laneMapOf(Op op, unsigned result, ArrayRef<int64_t> dynamic) {
  Type from = op.operand(0).type(), to = op.result(result).type();
  auto poison = [](int64_t) { return Lane{0, poisonIndex}; };
  if (auto view = op.as(extract)) {
    std::optional<int64_t> first = firstLane(view.position(), from, dynamic);
    return first ? consecutive(*first) : poison;
  }
  if (auto view = op.as(insert)) {
    std::optional<int64_t> first = firstLane(view.position(), to, dynamic);
    return first ? overwritten(*first, laneCount(from)) : poison;
  }
  if (op.is(broadcast)) {
    Position strides(to.rank() - from.rank());
    for (auto [length, stride] : llvm::zip(lengthsOf(from), stridesOf(from)))
      strides.push_back(length == 1 ? 0 : stride);
    return strided(to, 0, strides);
  }
  if (auto view = op.as(transpose)) {
    Position strides, inSource = stridesOf(from);
    for (int64_t dim : view.permutation())
      strides.push_back(inSource[dim]);
    return strided(to, 0, strides);
  }
  if (auto view = op.as(extractSlice))
    return strided(to, laneAt(view.offsets().toIntegers(), lengthsOf(from)), stridesOf(from));
  if (auto view = op.as(insertSlice))
    return insertedBox(view);
  if (auto view = op.as(shuffle))
    return shuffled(view);
  if (auto view = op.as(scalableExtract))
    return view.position() <= laneCount(from) - laneCount(to) ? consecutive(view.position()) : poison;
  if (auto view = op.as(scalableInsert))
    return overwritten(view.position(), laneCount(from));
  if (op.is(interleave))
    return [](int64_t lane) { return Lane{unsigned(lane % 2), lane / 2}; };
  if (op.is(deinterleave))
    return [result](int64_t lane) { return Lane{0, 2 * lane + result}; };
  if (op.is(fromElements))
    return [](int64_t lane) { return Lane{unsigned(lane), 0}; };
  assert(op.is(shapeCast, toElements));
  return consecutive(result);
}

Attr foldLanes(Op op) {
  Type type = op.result().type();
  if (isScalable(type) || laneCount(type) > limits::foldedElements)
    return {};
  SmallVector<DenseAttr, 2> inputs;
  DenseAttr anyInput;
  for (Value operand : op.operands()) {
    inputs.push_back(operand.constant().as<DenseAttr>());
    if (isScalable(operand.type()) || (!inputs.back() && !ub::isPoison(operand)))
      return {};
    anyInput = anyInput ? anyInput : inputs.back();
  }
  if (!anyInput)
    return ub::poisonAttr(op.context());
  std::string bytes;
  LaneMap source = laneMapOf(op);
  for (int64_t index : llvm::seq(laneCount(type))) {
    Lane lane = source(index);
    bool isPoison = lane.index == poisonIndex || !inputs[lane.operand];
    bytes += isPoison ? anyInput.elementBytes(0) : inputs[lane.operand].elementBytes(lane.index);
  }
  return DenseAttr::fromBytes(type, bytes);
}

std::optional<arith::AtomicKind> atomicKind(Combiner kind, Type element) {
  using enum arith::AtomicKind;
  static constexpr arith::AtomicKind kinds[] = {AddI,    MulI, MinU, MinS, MinNumF,  MaxU,    MaxS,
                                                MaxNumF, AndI, OrI,  XOrI, MinimumF, MaximumF};
  arith::AtomicKind found = kinds[unsigned(kind)];
  bool isForFloats = llvm::is_contained({MinNumF, MaxNumF, MinimumF, MaximumF}, found);
  if (element.isFloat() && (found == AddI || found == MulI))
    return found == AddI ? AddF : MulF;
  return (isForFloats ? element.isFloat() : element.isIntOrIndex()) ? std::optional(found) : std::nullopt;
}

arith::AtomicKind requireKind(Location location, Combiner kind, Type element) {
  std::optional<arith::AtomicKind> found = atomicKind(kind, element);
  if (!found)
    fail(location, "the combiner '", combinerAttr.cases->spell(int64_t(kind)), "' does not apply to ", element);
  return *found;
}

Value combine(Builder &builder, Combiner kind, Value lhs, Value rhs, arith::FastMath flags) {
  const OpDef &def = *arith::combiner(requireKind(builder.location, kind, lhs.type().element()));
  if (!lhs.type().element().isFloat())
    return arith::applyOrFold(builder, def, {lhs, rhs});
  return builder.createOrFold(static_cast<const Def<arith::FloatBinary> &>(def), {lhs, rhs, flags});
}

Value neutral(Builder &builder, Combiner kind, Type type) {
  arith::AtomicKind found = requireKind(builder.location, kind, type.element());
  return found == arith::AtomicKind::AddF ? arith::real(builder, type, -0.0)
                                          : builder.constant(arith::identity(found, type));
}

VectorType withDimensions(VectorType type, ArrayRef<int64_t> dimensions) {
  Sizes shape;
  SmallVector<bool> scalable;
  for (int64_t dim : dimensions) {
    shape.push_back(type.size(dim));
    scalable.push_back(type.scalable()[dim]);
  }
  return VectorType::get(shape, type.element(), scalable);
}

Type innerType(Type type, unsigned count) {
  if (count == type.rank())
    return type.element();
  return VectorType::get(type.shape().drop_front(count), type.element(),
                         type.cast<VectorType>().scalable().drop_front(count));
}

bool canBroadcast(Type from, VectorType to) {
  if (from.element() != to.element() || from.rank() > to.rank() || from.isTensor() || from.isMemRef())
    return false;
  unsigned added = to.rank() - from.rank();
  return llvm::all_of(llvm::seq(from.rank()), [&](unsigned dim) {
    return isUnit(from, dim) || extentOf(from, dim) == extentOf(to, dim + added);
  });
}

Value extractAt(Builder &builder, Value source, ArrayRef<int64_t> position) {
  return builder.createOrFold(extract, {source, MixedList(position), innerType(source.type(), position.size())});
}

Value insertAt(Builder &builder, Value value, Value dest, ArrayRef<int64_t> position) {
  return builder.createOrFold(insert, {value, dest, MixedList(position)});
}

Value broadcastTo(Builder &builder, Value source, Type type) {
  return source.type() == type ? source : builder.createOrFold(broadcast, {source, type});
}

Value reshape(Builder &builder, Value source, Type type) {
  if (!type.isVector())
    return source.type() == type ? source : extractAt(builder, source, Position(source.type().rank()));
  return builder.createOrFold(source.type().isVector() ? shapeCast : broadcast, {source, type});
}

Value permute(Builder &builder, Value source, ArrayRef<int64_t> permutation) {
  if (llvm::is_sorted(permutation))
    return source;
  return builder.createOrFold(transpose, {source, permutation, withDimensions(vectorType(source), permutation)});
}

Value spread(Builder &builder, Value source, ArrayRef<int64_t> dimensions, VectorType type) {
  Position order = otherDimensions(type.rank(), dimensions);
  llvm::append_range(order, dimensions);
  return permute(builder, broadcastTo(builder, source, withDimensions(type, order)), inverted(order));
}

} // namespace shale::vector

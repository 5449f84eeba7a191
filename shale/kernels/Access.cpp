// Emits loads and stores: whole or masked vectors, shuffles for short strides, transposed blocks, and gathers.
#include "shale/dialect/memref/Ops.h"
#include "shale/dialect/scf/Ops.h"
#include "shale/dialect/vector/Ops.h"
#include "shale/kernels/Emitter.h"
#include "shale/plan/Cost.h"

#include <llvm/Support/SaveAndRestore.h>

namespace shale::kernels {

using namespace plan;

namespace {

/// Above the keys of positions, and apart from the tags in Emitter.cpp.
constexpr uint64_t maskTag = uint64_t{3} << 60;

Value shuffle(Builder &builder, Value a, Value b, function_ref<int64_t(int64_t)> pick) {
  auto picks = llvm::map_to_vector(llvm::seq(vector::vectorType(a).lanes()), pick);
  return builder.create(vector::shuffle, {a, b, picks, a.type()});
}

} // namespace

/// How many lanes of the current vector are in use; null if all are. A dynamic count may be out of range either way.
Expr Emitter::activeLanes(const Binding &lane) const {
  if (lane.tile.lanes && !lane.length.known())
    return lane.length + -int64_t{lane.position * lane.tile.lanes};
  return lane.position + 1 == lane.tile.unroll ? lane.lastLanes : Expr();
}

Value Emitter::mask(Expr active, unsigned lanes) {
  Context &context = places[0].context();
  if (!active)
    return constant(IntegerAttr::getBool(context, true), lanes);
  Type type = VectorType::get({lanes}, context.i1);
  return remember(levelOf(active), active.get(), maskTag + lanes, [&](Builder &builder) -> Value {
    if (active.known())
      return builder.create(vector::constantMask, {{*active.known()}, type});
    return builder.create(vector::createMask, {evaluate(active), type});
  });
}

/// The address of the first lane at the current position, as an offset from what all positions share.
Expr Emitter::pinned(Expr address) {
  for (const Binding &binding : bindings)
    if (binding.var && binding.tile != Tile() && address.uses(binding.var) && isLinearIn(address, binding.var))
      address = address + strideOf(address, binding.var) *
                              (originOf(binding.var) + binding.position * binding.tile.unit() - binding.var);
  return address;
}

Value Emitter::load(Expr read) {
  Expr address = pinned(read[1]);
  Binding *lane = laneOf(read);
  if (!lane) {
    Value buffer = evaluate(read[0]), index = evaluate(address);
    return builderFor(read).create(memref::load, {buffer, index});
  }
  if (address.uses(lane->var))
    return gather(read, *lane);
  unsigned lanes = lane->tile.lanes;
  Expr active = activeLanes(*lane), all = read.pool().index(lanes), count = active ? minimum(active, all) : all;
  int64_t stride = strideOf(read[1], lane->var).known().value_or(0);
  if (stride == 1)
    return loadRun(read, address, read[0]->isPadded ? Expr() : active, lanes);
  if (stride != 0 && std::abs(stride) <= maxShuffledStride && (stride > 0 || count.known()))
    return loadStrided(read, address, stride, count, lanes);
  for (Binding &rows : bindings)
    if (rows.var && rows.tile.unroll > 1 && !rows.tile.lanes && transposedVar(read, lane->var, rows.var))
      return loadTransposed(read, *lane, rows, count);
  return gather(read, *lane);
}

/// `count` adjacent elements, or a whole vector if that is null, followed by zeros. Windows that overlap share loads.
Value Emitter::loadRun(Expr read, Expr address, Expr count, unsigned lanes) {
  Value buffer = evaluate(read[0]), index = evaluate(address);
  Type type = VectorType::get({lanes}, read->type);
  if (!count || count.known() >= lanes)
    return remember(levelOf(read), index.data(), uint64_t(buffer.data()),
                    [&](Builder &builder) -> Value { return builder.create(vector::load, {buffer, index, type}); });
  Value zeros = constant(zeroOf(read->type), lanes);
  if (count.known() && count.known() <= 0)
    return zeros;
  Value inUse = mask(count, lanes);
  return builderFor(read).create(vector::maskedLoad, {buffer, index, inUse, zeros});
}

/// Picks `count` elements out of the vectors that they lie in. With a negative stride, `count` must be static.
Value Emitter::loadStrided(Expr read, Expr address, int64_t stride, Expr count, unsigned lanes) {
  int64_t most = count.known().value_or(lanes), lowest = std::min<int64_t>((most - 1) * stride, 0);
  Expr span = (count + -1) * std::abs(stride) + 1;
  auto part = [&](int64_t start) { return loadRun(read, address + (lowest + start), span + -start, lanes); };
  Value picked = part(0);
  for (int64_t start = lanes; start == lanes || start <= (most - 1) * std::abs(stride); start += lanes) {
    Value next = part(start);
    picked = shuffle(builderFor(read), picked, next, [&](int64_t lane) {
      int64_t source = lane * stride - lowest;
      if (source >= start && source < start + lanes)
        return source - start + lanes;
      return start == lanes && source >= 0 && source < start ? source : lane;
    });
  }
  return picked;
}

/// Loads a vector along `rows` for each lane, and swaps ever smaller blocks. That gives a vector's worth of
/// positions of `rows`.
Value Emitter::loadTransposed(Expr read, Binding &lane, Binding &rows, Expr count) {
  Pool &pool = read.pool();
  int64_t lanes = lane.tile.lanes;
  unsigned wanted = rows.position, base = rows.position -= wanted % lanes;
  int64_t height = std::min<int64_t>(rows.tile.unroll - base, lanes);
  Expr first = pinned(read[1]), stride = strideOf(read[1], lane.var);
  ValueList vectors;
  // The lanes past a dynamic count repeat the last, since a load outside the buffer is slow even if it is masked.
  for (int64_t i = 0; i < lanes; ++i)
    vectors.push_back(loadRun(read,
                              first + stride * (count.known() ? pool.index(i) : minimum(pool.index(i), count + -1)),
                              pool.index(i < count.known().value_or(lanes) ? height : 0), lanes));
  for (int64_t half = lanes / 2; half > 0; half /= 2)
    for (int64_t i = 0; i < lanes; ++i) {
      if (i & half || i - i % half >= height)
        continue;
      Value a = vectors[i], b = vectors[i + half];
      vectors[i] = shuffle(builderFor(read), a, b, [&](int64_t j) { return j & half ? lanes + j - half : j; });
      if (i - i % half + half < height)
        vectors[i + half] = shuffle(builderFor(read), a, b, [&](int64_t j) { return j & half ? lanes + j : j + half; });
    }
  for (; rows.position < base + height; ++rows.position)
    slotOf(read) = vectors[rows.position - base];
  rows.position = wanted;
  return vectors[wanted - base];
}

Value Emitter::gather(Expr read, Binding &lane) {
  unsigned lanes = lane.tile.lanes;
  Value buffer = evaluate(read[0]), zero = evaluate(read.pool().index(0)), offsets = spread(read[1], &lane);
  Value inUse = mask(activeLanes(lane), lanes), zeros = constant(zeroOf(read->type), lanes);
  return builderFor(read).create(vector::gather, {buffer, zero, offsets, inUse, zeros});
}

Value Emitter::prefetch(Expr expr) {
  constexpr int64_t secondLevel = 2;
  Value buffer = evaluate(expr[0]), index = evaluate(pinned(expr[1]));
  builderFor(expr).create(memref::prefetch, {buffer, index, expr->number != 0, secondLevel, true});
  return index;
}

void Emitter::store(Expr place, Expr element) {
  Binding *lane = laneOf(place);
  if (int64_t stride = lane ? strideOf(place[1], lane->var).known().value_or(1) : 1; stride > 1)
    return storeStrided(place, element, stride, *lane);
  Value value = spread(element, lane), buffer = evaluate(place[0]), index = evaluate(pinned(place[1]));
  Expr active = lane && !place[0]->isPadded ? activeLanes(*lane) : Expr();
  // The branches for a dynamic count are worth their code only where little else is done.
  if (active && !target.hasMaskRegisters && (active.known() || collect(element, Kind::Reduce).empty()))
    return storeInPieces(value, buffer, index, active);
  Value inUse = active ? mask(active, lane->tile.lanes) : Value();
  Builder &builder = places[scopes.back().place];
  if (active)
    builder.create(vector::maskedStore, {buffer, index, inUse, value});
  else if (lane)
    builder.create(vector::store, {value, buffer, index});
  else
    builder.create(memref::store, {value, buffer, index});
}

/// Stores the first `count` lanes as a shorter vector for each bit of that number, since a masked store may take a
/// dozen cycles.
void Emitter::storeInPieces(Value value, Value buffer, Value index, Expr count) {
  Pool &pool = count.pool();
  int64_t lanes = vector::vectorType(value).lanes();
  count = maximum(minimum(count, pool.index(lanes)), pool.index(0));
  for (int64_t piece = lanes; piece > 0; piece /= 2) {
    Expr start = quotient(count, pool.index(2 * piece)) * (2 * piece);
    Expr isWanted = compareIndices(arith::IntPredicate::Sge, count - start, pool.index(piece));
    Value offset = evaluate(start), condition = evaluate(isWanted);
    Builder &builder = places[scopes.back().place];
    auto part = [&](int64_t first) -> Value {
      return builder.create(vector::shuffle, {value, value, llvm::to_vector(llvm::seq(first, first + piece)),
                                              VectorType::get({piece}, value.type().element())});
    };
    Value low = part(0);
    auto write = [&](Builder &at) { at.create(vector::store, {low, buffer, at.create(arith::addI, {index, offset})}); };
    bool isSurely = count.known() && (*count.known() & piece);
    if (!count.known())
      scf::buildIf(builder, condition, write);
    else if (isSurely)
      write(builder);
    if (piece < lanes && piece > 1)
      value = isSurely        ? part(piece)
              : count.known() ? low
                              : builder.create(arith::select, {condition, part(piece), low});
  }
}

/// Spreads the value over `stride` vectors. If an unrolled variable fills the gaps, its first position stores them all.
void Emitter::storeStrided(Expr place, Expr element, int64_t stride, Binding &lane) {
  Binding *woven = llvm::find_if(bindings, [&](const Binding &other) {
    return other.var && other.tile.unroll == stride && wovenVar(place[1], lane.var, other.var);
  });
  bool isWoven = woven != bindings.end();
  if (isWoven && woven->position != 0)
    return;
  ValueList values{spread(element, &lane)};
  for (int64_t position = 1; isWoven && position < stride; ++position) {
    llvm::SaveAndRestore moved(woven->position, unsigned(position));
    values.push_back(spread(element, &lane));
  }
  int64_t lanes = lane.tile.lanes, count = int64_t(values.size());
  Expr active = activeLanes(lane);
  Value buffer = evaluate(place[0]), yes = mask(active, lanes), no = mask(place.pool().index(0), lanes);
  for (int64_t start = 0; start < stride * lanes; start += lanes) {
    Value index = evaluate(pinned(place[1]) + start);
    Builder &builder = places[scopes.back().place];
    auto source = [&](int64_t i) { return (start + i) / stride; };
    Value value = shuffle(builder, values[0], values[0], source);
    for (int64_t which = 1; which < count; ++which)
      value = shuffle(builder, value, values[which],
                      [&](int64_t i) { return (start + i) % stride == which ? lanes + source(i) : i; });
    Value own = shuffle(builder, yes, no, [&](int64_t i) { return (start + i) % stride < count ? source(i) : lanes; });
    if (isWoven && !active)
      builder.create(vector::store, {value, buffer, index});
    else
      builder.create(vector::maskedStore, {buffer, index, own, value});
  }
}

} // namespace shale::kernels

// Emits tasks, tiled loops with their ragged ends, and reductions.
#include "shale/dialect/memref/Ops.h"
#include "shale/dialect/scf/Ops.h"
#include "shale/dialect/vector/Ops.h"
#include "shale/kernels/Emitter.h"

#include <llvm/Support/SaveAndRestore.h>

namespace shale::kernels {

using namespace plan;

void emitKernel(Builder &builder, Expr body, Values parameters, const Target &target) {
  Expr tasks = body[0].extent();
  if (tasks.known() == 1)
    return Emitter(builder, parameters, target).runTask(body, builder.indexConstant(0));
  Value count = Emitter(builder, parameters, target).evaluate(tasks);
  scf::buildParallel(builder, builder.indexConstant(0), count, builder.indexConstant(1),
                     [&](Builder &inner, Values task) { Emitter(inner, parameters, target).runTask(body, task[0]); });
}

void Emitter::runTask(Expr loop, Value task) {
  constexpr int64_t stackBytes = 16 << 10, alignment = 64;
  Builder &builder = places[0];
  ValueList allocated;
  for (Expr scratch : collect(loop, Kind::Scratch)) {
    std::optional<int64_t> count = scratch[0].known();
    scratches.resize(std::max<size_t>(scratches.size(), scratch->number + 1));
    Value &buffer = scratches[scratch->number];
    if (count && *count * int64_t(storageBytes(scratch->type)) <= stackBytes)
      buffer = builder.create(memref::alloca_, {MemRefType::get({*count}, scratch->type), {}, {}, alignment});
    else
      allocated.push_back(buffer =
                              memref::createAlloc(builder, Mixed(evaluate(scratch[0])), scratch->type, {}, alignment));
  }
  enter({.var = loop[0]}, task, 0, {}, [&](Values) {
    for (Expr statement : loop->operands.drop_front(3))
      run(statement);
    return ValueList();
  });
  for (Value buffer : allocated)
    builder.create(memref::dealloc, {buffer});
}

void Emitter::run(Expr statement) {
  if (statement.is(Kind::Prefetch))
    return forEachPosition(statement->free, [&] { evaluate(statement); });
  if (statement.is(Kind::Store)) {
    constexpr unsigned mostInterleaved = 4;
    VarSet vars = statement[0]->free;
    unsigned positions = 0;
    forEachPosition(vars, [&] { ++positions; });
    Binding *lane = laneOf(statement[0]);
    VarSet along = positions <= mostInterleaved ? vars : lane ? lane->var->free : 0;
    return forEachPosition(vars & ~along, [&] {
      if (positions > 1)
        interleave(statement[1], along);
      forEachPosition(along, [&] { store(statement[0], statement[1]); });
    });
  }
  // One column of accumulators is too few to hide the latency of a wide block's arithmetic.
  bool isWideBlock = statement->tile.lanes && statement->tile.unroll > 2 &&
                     llvm::any_of(collect(statement, Kind::Reduce), [&](Expr sum) { return sum.uses(statement[0]); });
  auto body = [&](Values) {
    for (Expr inner : statement->operands.drop_front(3))
      run(inner);
    return ValueList();
  };
  tiles(statement[0], statement[1], statement[2], statement->tile, {}, body, isWideBlock ? 2 : 1);
}

/// Emits each operation for all positions of `vars` before the next, so that their latencies overlap.
void Emitter::interleave(Expr expr, VarSet vars) {
  if (!(expr->free & vars) || slotOf(expr))
    return;
  if ((expr.is(Kind::Apply) || expr.is(Kind::Fallback)) && !expr->mayTrap)
    for (Expr operand : expr->operands.drop_back(expr.is(Kind::Fallback)))
      interleave(operand, vars);
  forEachPosition(expr->free & vars, [&] { evaluate(expr); });
}

void Emitter::inside(Op op, function_ref<void(unsigned)> emit) {
  Builder &outer = places[scopes.back().place];
  llvm::SaveAndRestore moved(outer, outer.before(op));
  places.push_back(outer.atEnd(op.entryBlock()));
  emit(places.size() - 1);
  places.pop_back();
}

ValueList Emitter::enter(Binding binding, Value origin, unsigned place, Values carried, Body body) {
  binding.level = scopes.size();
  llvm::SaveAndRestore bound(bindings[binding.var->number], binding);
  scopes.emplace_back().place = place;
  slotOf(originOf(binding.var)) = origin;
  ValueList results = body(carried);
  scopes.pop_back();
  return results;
}

ValueList Emitter::loop(Binding binding, Expr begin, Expr end, Values carried, Body body) {
  int64_t step = binding.tile.step();
  std::optional<int64_t> span = (end - begin).known();
  if (span && *span <= 0)
    return carried.toList();
  Value first = evaluate(begin);
  if (span && *span <= step)
    return enter(binding, first, scopes.back().place, carried, body);
  Value last = evaluate(end), stride = evaluate(begin.pool().index(step));
  auto op = places[scopes.back().place].create(scf::for_, {first, last, stride, carried});
  Block &block = op.body().addBlock(first.type());
  block.addArguments(carried.types());
  inside(op, [&](unsigned place) {
    ValueList results = enter(binding, op.counter(), place, op.carried(), body);
    places[place].create(scf::yield, {results});
  });
  return op.results().toList();
}

/// Whole tiles, then what is left: one exact tile if the extent is static, else a few rows and then single
/// ones, or masked vectors.
/// `begin` is a multiple of the step, and so is `end` unless it is the extent.
ValueList Emitter::tiles(Expr var, Expr begin, Expr end, Tile tile, Values carried, Body body, uint16_t tailVectors) {
  Pool &pool = var.pool();
  auto resolve = [&](Expr size) { return size.is(Kind::Length) ? bindings[size->number].length : size; };
  Expr extent = resolve(var.extent()), step = pool.index(tile.step());
  end = resolve(end);
  Expr whole = quotient(extent, step) * step;
  bool isExact = whole == extent;
  ValueList results = carried.toList();
  if (whole.known() != 0)
    results = loop({.var = var, .tile = tile, .length = step}, begin,
                   isExact         ? end
                   : end == extent ? whole
                                   : minimum(end, whole),
                   carried, body);
  if (isExact)
    return results;
  if (!extent.known()) {
    constexpr uint16_t manyRows = 6, mostInTail = 4;
    if (!tile.lanes && tile.unroll >= manyRows) {
      Tile fewer{std::min<uint16_t>(tile.unroll / 2, mostInTail)};
      Expr length = pool.index(fewer.unroll),
           first = std::exchange(whole, whole + quotient(extent - whole, length) * length);
      results = loop({.var = var, .tile = fewer, .length = length}, first, minimum(end, whole), results, body);
    }
    Tile tail{std::min(tailVectors, tile.unroll), tile.lanes};
    Expr length = tile.lanes ? minimum(extent - originOf(var), pool.index(tail.step())) : pool.index(1);
    return loop({.var = var, .tile = tail, .length = length}, whole, end, results, body);
  }
  int64_t rest = *(extent - whole).known(), ragged = rest % tile.unit();
  Binding last{.var = var,
               .tile = {uint16_t(llvm::divideCeil(rest, tile.unit())), tile.lanes},
               .length = pool.index(rest),
               .lastLanes = ragged ? pool.index(ragged) : Expr()};
  if (end == extent)
    return loop(last, whole, end, results, body);
  // Only loops that tasks divide come here, and they carry nothing.
  Value first = evaluate(whole), isLast = evaluate(compareIndices(arith::IntPredicate::Eq, end, extent));
  auto branch = places[scopes.back().place].create(scf::if_, {isLast});
  branch.thenRegion().addBlock();
  inside(branch, [&](unsigned place) {
    enter(last, first, place, {}, body);
    places[place].create(scf::yield, {});
  });
  return {};
}

/// One loop computes the reduction for all positions of the tiles that it depends on.
Value Emitter::reduce(Expr reduction) {
  unsigned level = levelOf(reduction);
  std::vector<Scope> inner(std::make_move_iterator(scopes.begin() + level + 1), std::make_move_iterator(scopes.end()));
  scopes.resize(level + 1);
  llvm::SaveAndRestore lowered(floor, std::min(floor, level));

  // With lanes of its own, a reduction has several vectors of partial results, which start from nothing.
  Tile tile = reduction->tile;
  const Binding own{.tile = tile};
  ValueList accumulators;
  forEachPosition(reduction->free, [&] {
    if (!tile.lanes)
      for (Expr init : reduction.inits())
        accumulators.push_back(spread(init, laneOf(reduction)));
    else
      accumulators.append(tile.unroll, spread(identityOf(reduction), &own));
  });
  {
    llvm::SaveAndRestore open(accumulated, reduction->free | setOf(reduction.vars()));
    accumulators = reduceOver(reduction, reduction.vars(), accumulators);
  }

  ArrayRef<Value> rest = accumulators;
  forEachPosition(reduction->free, [&] {
    ValueList parts(rest.take_front(tile.lanes ? tile.unroll : reduction.inits().size()));
    rest = rest.drop_front(parts.size());
    Value total = parts[0];
    if (tile.lanes) {
      Value init = evaluate(reduction.inits()[0]);
      Builder &builder = builderFor(reduction);
      auto combine = [&](Value a, Value b) { return arith::apply(builder, *combinerOf(reduction), {a, b}); };
      for (size_t next = 0; next + 1 < parts.size(); next += 2)
        parts.push_back(combine(parts[next], parts[next + 1]));
      total = parts.back();
      for (int64_t half = tile.lanes / 2; half > 0; half /= 2) {
        auto pick = [&](int64_t first) -> Value {
          return builder.create(vector::shuffle, {total, total, llvm::to_vector(llvm::seq(first, first + half)),
                                                  VectorType::get({half}, reduction->type)});
        };
        Value low = pick(0);
        total = combine(low, pick(half));
      }
      total = combine(init, builder.create(vector::extract, {total, {Mixed(0)}, reduction->type}));
    }
    slotOf(reduction) = total;
  });
  llvm::move(inner, std::back_inserter(scopes));
  return slotOf(reduction);
}

ValueList Emitter::reduceOver(Expr reduction, ArrayRef<Expr> vars, Values accumulators) {
  Expr var = vars[0];
  return tiles(var, var.pool().index(0), var.extent(), vars.size() == 1 ? reduction->tile : Tile(), accumulators,
               [&](Values carried) {
                 bool isGuarded = reduction->mayTrap && !var.extent().known();
                 llvm::SaveAndRestore raised(floor, isGuarded ? unsigned(scopes.size() - 1) : floor);
                 return vars.size() == 1 ? update(reduction, carried)
                                         : reduceOver(reduction, vars.drop_front(), carried);
               });
}

ValueList Emitter::update(Expr reduction, Values accumulators) {
  ValueList values = accumulators.toList();
  ArrayRef<Expr> updates = reduction.updates();
  Expr var = reduction.vars().back();
  Binding &own = bindings[var->number];
  size_t each = own.tile.lanes ? reduction->tile.unroll : updates.size();
  // All the steps for one result come before the next result's, so that few of the loads that they share are live.
  Value *next = values.begin();
  forEachPosition(reduction->free, [&] {
    forEachPosition(var->free, [&] {
      MutableArrayRef<Value> running(next + (own.tile.lanes ? own.position : 0), updates.size());
      for (auto [number, value] : llvm::enumerate(running))
        slotOf(var.pool().accumulator(number, updates[number]->type)) = value;
      Binding *lane = own.tile.lanes ? &own : laneOf(reduction);
      for (auto [value, expr] : llvm::zip(running, updates)) {
        Value old = std::exchange(value, spread(expr, lane));
        if (Expr active = activeLanes(own)) {
          Value inUse = mask(active, own.tile.lanes);
          value = places[scopes.back().place].create(arith::select, {inUse, value, old});
        }
      }
    });
    next += each;
  });
  return values;
}

} // namespace shale::kernels

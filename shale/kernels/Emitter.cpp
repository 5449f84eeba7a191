// Emits expressions, each in the outermost loop that it can be in.
#include "shale/kernels/Emitter.h"

#include "shale/dialect/builtin/Ops.h"
#include "shale/dialect/llvm/Ops.h"
#include "shale/dialect/scf/Ops.h"
#include "shale/dialect/vector/Ops.h"

namespace shale::kernels {

using namespace plan;

namespace {

/// Keys in a scope's table that are no expression's positions.
enum Tag : uint64_t { Splat = uint64_t{1} << 60, Broadcast = uint64_t{2} << 60 };

template <typename Visit> void forEachVar(VarSet set, const Visit &visit) {
  for (auto bits = uint32_t(set); bits; bits &= bits - 1)
    visit(unsigned(std::countr_zero(bits)));
}

} // namespace

Emitter::Emitter(Builder &builder, Values parameters, const Target &target)
    : parameters(parameters), target(target), places{builder} {
  scopes.emplace_back();
}

VarSet Emitter::dependencies(Expr expr) const {
  return expr->free & accumulatorBit ? (expr->free & ~accumulatorBit) | accumulated : expr->free;
}

unsigned Emitter::levelOf(Expr expr) const {
  VarSet set = dependencies(expr);
  unsigned level = expr->operands.empty() || expr.is(Kind::Reduce) ? 0 : floor;
  forEachVar(set | set >> originShift, [&](unsigned number) { level = std::max(level, bindings[number].level); });
  return level;
}

Emitter::Binding *Emitter::laneOf(Expr expr) {
  Binding *lane = nullptr;
  forEachVar(dependencies(expr),
             [&](unsigned number) { lane = bindings[number].tile.lanes ? &bindings[number] : lane; });
  return lane;
}

Value &Emitter::slotOf(Expr expr) {
  uint64_t key = 0;
  forEachVar(dependencies(expr),
             [&](unsigned number) { key = key * bindings[number].tile.unroll + bindings[number].position; });
  return scopes[levelOf(expr)].values[{expr.get(), key}];
}

Value Emitter::remember(unsigned level, const void *key, uint64_t tag, function_ref<Value(Builder &)> make) {
  if (Value known = scopes[level].values.lookup({key, tag}))
    return known;
  Value made = make(places[scopes[level].place]);
  return scopes[level].values[{key, tag}] = made;
}

void Emitter::forEachPosition(VarSet vars, function_ref<void()> visit) {
  // Lanes vary fastest, so that one broadcast serves a whole row of vectors before the next is made.
  SmallVector<std::pair<Binding *, unsigned>, 4> saved;
  forEachVar(vars, [&](unsigned number) {
    if (Binding &binding = bindings[number]; binding.tile.unroll > 1)
      saved.insert(binding.tile.lanes ? saved.end() : saved.begin(), {&binding, std::exchange(binding.position, 0)});
  });
  for (bool more = true; more;) {
    visit();
    more = llvm::any_of(llvm::reverse(saved), [](auto entry) {
      entry.first->position = (entry.first->position + 1) % entry.first->tile.unroll;
      return entry.first->position != 0;
    });
  }
  for (auto [binding, position] : saved)
    binding->position = position;
}

Value Emitter::constant(Attr scalar, unsigned lanes) {
  return remember(0, scalar.node(), Splat + lanes, [&](Builder &builder) {
    if (scalar.is<ArrayAttr>())
      return builder.constant(scalar, ComplexType::get(scalar.child<Attr>(0).type()), OpDef::find("complex.constant"));
    if (lanes)
      return builder.constant(DenseAttr::splat(VectorType::get({lanes}, scalar.type()), scalar));
    if (!scalar.type().isInteger() || scalar.type().isSignless())
      return builder.constant(scalar);
    // arith has no constants with a sign.
    Value bits = arith::integer(builder, IntegerType::get(builder.context(), scalar.type().width()),
                                scalar.cast<IntegerAttr>().value());
    return builder.create(builtin::unrealizedCast, {bits, {scalar.type()}}).result();
  });
}

/// As a vector if there is a lane.
Value Emitter::spread(Expr expr, const Binding *lane) {
  if (lane && (expr.is(Kind::Constant) || expr.known()))
    return constant(expr.known() ? IntegerAttr::get(expr->type, *expr.known()) : expr.attr(), lane->tile.lanes);
  Value value = evaluate(expr);
  if (!lane || value.type().isVector())
    return value;
  unsigned lanes = lane->tile.lanes;
  return remember(levelOf(expr), value.data(), Broadcast + lanes, [&](Builder &builder) -> Value {
    return builder.create(vector::broadcast, {value, VectorType::get({lanes}, value.type())});
  });
}

Value Emitter::evaluate(Expr expr) {
  if (Value known = slotOf(expr))
    return known;
  Value value = compute(expr);
  return slotOf(expr) = value;
}

Value Emitter::compute(Expr expr) {
  switch (expr->kind) {
  case Kind::Constant: return constant(expr.attr(), 0);
  case Kind::Parameter: return parameters[expr->number];
  case Kind::Scratch: return scratches[expr->number];
  case Kind::Length: return evaluate(bindings[expr->number].length);
  case Kind::Var:
  case Kind::Term:
  case Kind::Sum: return computeIndex(expr);
  case Kind::Apply: return computeOperation(expr);
  case Kind::After: evaluate(expr[0]); return spread(expr[1], laneOf(expr));
  case Kind::Choice: return spread(expr[1 + bindings[expr[0]->number].position], laneOf(expr));
  case Kind::Fallback: return fallBack(expr);
  case Kind::Dot: return dot(expr);
  case Kind::Reduce: return reduce(expr);
  case Kind::Read: return load(expr);
  case Kind::Prefetch: return prefetch(expr);
  default: llvm_unreachable("origins and accumulators are bound by their loops");
  }
}

Value Emitter::computeIndex(Expr expr) {
  Pool &pool = expr.pool();
  if (expr.known())
    return constant(IntegerAttr::get(expr->type, *expr.known()), 0);
  if (expr.is(Kind::Var)) {
    Binding &binding = bindings[expr->number];
    Expr first = originOf(expr) + binding.position * binding.tile.unit();
    if (!binding.tile.lanes)
      return evaluate(first);
    Value steps = remember(0, &pool, Splat + binding.tile.lanes, [&](Builder &builder) -> Value {
      return builder.create(vector::step, {VectorType::get({binding.tile.lanes}, expr->type)});
    });
    Value firsts = spread(first, &binding);
    return builderFor(expr).create(arith::addI, {firsts, steps});
  }
  // The part that changes most often comes last, so that the rest is hoisted. A constant offset comes after even
  // that, so that it can become part of an instruction.
  if (expr.is(Kind::Term) && expr->number != 1)
    return evaluate(apply(arith::mulI, {pool.product(expr->operands), pool.index(expr->number)}));
  Exprs rest(expr->operands);
  auto rank = [&](Expr part) { return part.known() ? ~0U : levelOf(part); };
  Expr *found = llvm::max_element(rest, [&](Expr a, Expr b) { return rank(a) < rank(b); });
  Expr last = *found;
  rest.erase(found);
  return evaluate(apply(expr.is(Kind::Sum) ? arith::addI : arith::mulI, {expr.with(rest), last}));
}

Value Emitter::computeOperation(Expr expr) {
  Binding *lane = laneOf(expr);
  ValueList operands;
  for (Expr operand : expr->operands)
    operands.push_back(spread(operand, lane));
  if (!expr->type) {
    if (lane)
      check(expr, operands, *lane);
    else
      expr.operation().create(builderFor(expr), operands, {});
    return operands[0];
  }
  if (Expr active = lane ? activeLanes(*lane) : Expr(); active && isDivision(expr)) {
    Value one = constant(IntegerAttr::get(expr->type, 1), lane->tile.lanes), inUse = mask(active, lane->tile.lanes);
    operands[1] = builderFor(expr).create(arith::select, {inUse, operands[1], one});
  }
  return expr.operation().create(builderFor(expr), operands,
                                 lane ? VectorType::get({lane->tile.lanes}, expr->type) : expr->type);
}

/// LLVM finds the instruction for i16s from their sum of even and odd products. The others must be named.
Value Emitter::dot(Expr expr) {
  constexpr int64_t namedLanes = 16;
  Binding *lane = laneOf(expr);
  Value a = spread(expr[0], lane), b = spread(expr[1], lane), sum = spread(expr[2], lane);
  Builder &builder = builderFor(expr);
  Context &context = builder.context();
  int64_t lanes = lane ? lane->tile.lanes : 1, ways = expr->number;
  bool isFloat = expr->type.isFloat(), areBytes = ways == 4;
  Type part = isFloat ? context.bf16 : Type(IntegerType::get(context, 32 / ways));
  for (Value *groups : {&a, &b}) {
    Value whole = lane ? *groups : builder.create(vector::broadcast, {*groups, VectorType::get({1}, context.i32)});
    *groups = builder.create(vector::bitcast, {whole, VectorType::get({ways * lanes}, part)});
  }
  if ((isFloat || areBytes) && lanes == namedLanes) {
    StringRef name = isFloat ? "llvm.x86.avx512bf16.dpbf16ps.512" : "llvm.x86.avx512.vpdpbusd.512";
    return builder.create(llvmir::callIntrinsic, {StringAttr::get(context, name), {sum, a, b}, {sum.type()}});
  }
  Type wide = VectorType::get({ways * lanes}, expr->type);
  a = areBytes ? builder.create(arith::extUI, {a, wide}) : arith::convert(builder, a, wide);
  b = arith::convert(builder, b, wide);
  const OpDef *multiply = &arith::mulI, *add = &arith::addI;
  if (isFloat)
    multiply = &arith::mulF, add = &arith::addF;
  Value products = arith::apply(builder, *multiply, {a, b}), total;
  for (int64_t which = 0; which < ways; ++which) {
    auto picks = llvm::map_to_vector(llvm::seq(lanes), [&](int64_t i) { return ways * i + which; });
    Value term = lane ? builder.create(vector::shuffle, {products, products, picks, sum.type()}).result()
                      : builder.create(vector::extract, {products, {Mixed(which)}, expr->type}).result();
    total = total ? arith::apply(builder, *add, {total, term}) : term;
  }
  return arith::apply(builder, *add, {sum, total});
}

/// Tests all lanes at once, and only if one needs the slow op goes through them.
Value Emitter::fallBack(Expr expr) {
  Pool &pool = expr.pool();
  Binding *lane = laneOf(expr);
  Expr slow = expr[2];
  ValueList operands;
  for (Expr operand : slow->operands)
    operands.push_back(spread(operand, lane));
  Value needs = spread(expr[0], lane), quick = spread(expr[1], lane);
  Value zero = evaluate(pool.index(0)), one = evaluate(pool.index(1)),
        end = evaluate(pool.index(lane ? lane->tile.lanes : 1));
  Builder &builder = builderFor(expr);
  Value any = lane ? builder.create(vector::reduction, {vector::Combiner::Or, needs}) : needs;
  auto lanes = builder.create(scf::for_, {zero, builder.create(arith::select, {any, end, zero}), one, quick});
  lanes.body().addBlock(zero.type()).addArgument(quick.type());
  Builder each = builder.atEnd(lanes.entryBlock());
  auto element = [&](Value whole) -> Value {
    return lane ? each.create(vector::extract, {whole, {Mixed(lanes.counter())}, whole.type().element()}) : whole;
  };
  Value exact = slow.operation().create(each, llvm::map_to_vector(operands, element), slow->type);
  Value result = each.create(arith::select, {element(needs), exact, element(quick)});
  each.create(
      scf::yield,
      {lane ? each.create(vector::insert, {result, lanes.carried()[0], {Mixed(lanes.counter())}}).result() : result});
  return lanes.result();
}

/// Tests all lanes at once, and only if one fails goes through them to report it.
void Emitter::check(Expr expr, Values operands, Binding &lane) {
  Pool &pool = expr.pool();
  unsigned lanes = lane.tile.lanes;
  Expr active = activeLanes(lane);
  Value zero = evaluate(pool.index(0)), one = evaluate(pool.index(1)),
        end = evaluate(active ? minimum(active, pool.index(lanes)) : pool.index(lanes));
  Value inUse = mask(active, lanes), yes = constant(IntegerAttr::getBool(pool.context, true), lanes);
  Value no = constant(IntegerAttr::getBool(pool.context, false), lanes);
  Builder &builder = builderFor(expr);
  Value fails = builder.create(arith::select, {inUse, builder.create(arith::xOrI, {operands[0], yes}), no});
  scf::buildIf(builder, builder.create(vector::reduction, {vector::Combiner::Or, fails}), [&](Builder &failing) {
    scf::buildFor(failing, zero, end, one, [&](Builder &each, Value index) {
      ValueList scalars;
      for (Value operand : operands)
        scalars.push_back(each.create(vector::extract, {operand, {Mixed(index)}, operand.type().element()}));
      expr.operation().create(each, scalars, {});
    });
  });
}

} // namespace shale::kernels

// Reads structured ops and scalar bodies into expressions.
#include "shale/dialect/affine/Ops.h"
#include "shale/dialect/cf/Ops.h"
#include "shale/dialect/check/Ops.h"
#include "shale/dialect/math/Ops.h"
#include "shale/dialect/tensor/Ops.h"
#include "shale/plan/Cost.h"
#include "shale/plan/Import.h"

namespace shale::plan {
namespace {

/// Longer bodies and larger maps are left to plain loops.
constexpr size_t maxBodyOps = 2000, maxMapNodes = 500, maxInits = 16;

Expr translateAffine(AffineExpr expr, ArrayRef<Expr> dims, ArrayRef<Expr> symbols, Pool &pool) {
  auto leaf = [&](AffineExpr part) {
    return part.isConstant() ? pool.index(part.value()) : (part.isDim() ? dims : symbols)[part.position()];
  };
  return expr.reduce<Expr>(leaf, [](AffineExpr part, Expr a, Expr b) {
    if (part.isSum())
      return a + b;
    if (part.isProduct())
      return b.known() ? a * b : apply(arith::mulI, {a, b});
    if (part.kind() == NodeKind::AffineCeilDiv)
      return apply(arith::ceilDivSI, {a, b});
    Expr floor = apply(arith::floorDivSI, {a, b});
    return part.kind() == NodeKind::AffineMod ? a - floor * b : floor;
  });
}

/// Null unless the exponent is a constant from 1 to 4.
Expr multiplyOut(Expr base, Expr exponent) {
  if (!exponent.is(Kind::Constant))
    return {};
  Attr attr = exponent.attr();
  double count =
      attr.is<FloatAttr>() ? attr.cast<FloatAttr>().toDouble() : attr.cast<IntegerAttr>().value().signedRoundToDouble();
  if (!llvm::is_contained({1., 2., 3., 4.}, count))
    return {};
  Expr square = apply(arith::mulF, {base, base});
  return count == 1 ? base : count == 2 ? square : apply(arith::mulF, {square, count == 3 ? base : square});
}

/// A sum in a 16-bit format runs in f32, and is rounded once.
Expr widenSum(Expr sum) {
  Pool &pool = sum.pool();
  Expr update = sum.updates()[0];
  if (!(sum->type.isF16() || sum->type.isBF16()) || combinerOf(sum) != &arith::addF || !update.is(Kind::Apply))
    return sum;
  auto widen = [&](Expr narrow) {
    return narrow.is(Kind::Accumulator) ? pool.accumulator(0, pool.context.f32)
                                        : apply(arith::extF, narrow, pool.context.f32);
  };
  Expr wide = apply(*update.operation().def, llvm::map_to_vector(update->operands, widen));
  return apply(arith::truncF, reduce(sum.vars(), widen(sum.inits()[0]), wide), sum->type);
}

/// Stores the costly parts of a map that every row would compute again, such as the indices that a gather takes.
Expr storeRepeatedParts(Graph &graph, ArrayRef<Expr> sizes, Expr body, Location location) {
  constexpr double manyRepeats = 8, costly = 2;
  Exprs vars = variablesFor(sizes);
  // Any other Load may rely on a check that would be left behind.
  auto isWhole = [](Expr load) {
    return llvm::all_of(llvm::zip(load->operands, load.tensor().sizes), [](auto pair) {
      auto [index, size] = pair;
      return index.is(Kind::Var) ? index.extent() == size : size.known() == 1;
    });
  };
  return Rewrite([&](Expr part, Rewrite &) -> Expr {
    VarSet unused = setOf(vars) & ~part->free;
    if (part.is(Kind::Reduce) || !part->readsMemory || part->isKnown)
      return part;
    bool isInsideUnused = unused && std::countr_zero(unused) < int(std::bit_width(part->free));
    if (!part.is(Kind::Apply) || part->mayTrap || !isInsideUnused || volume(vars, unused) < manyRepeats ||
        operationsCost(part) < costly || !collect(part, Kind::Reduce).empty() ||
        !llvm::all_of(collect(part, Kind::Load), isWhole))
      return {};
    return graph.storePart(part, vars, location);
  })(body);
}

} // namespace

bool isCheck(Op op) { return op.is(cf::assert_, check::check); }

/// Null if the op has no place in a kernel.
Expr Importer::translate(Op op, ArrayRef<Expr> operands, ArrayRef<Expr> loops) {
  if (auto index = op.as(linalg::index))
    return loops.empty() ? Expr() : loops[index.loop()];
  if (auto affineApply = op.as(affine::apply); affineApply && affineApply.map().node()->weight <= maxMapNodes) {
    AffineMap map = affineApply.map();
    return translateAffine(map.result(0), operands, operands.drop_front(map.numDims()), pool);
  }
  if (op.numResults() != 1 || !op.def().evaluator)
    return {};
  // Under dynamic shapes a broadcast reads at `size == 1 ? 0 : i`, which is `i` if that runs up to the size.
  auto runsUpTo = [&](Expr var, Expr size) { return var.is(Kind::Var) && canonical(var.extent()) == canonical(size); };
  auto test = (op.is(arith::select) ? op.operand(0).producer() : op).as(arith::cmpI);
  if (op.is(arith::select) && test && test.predicate() == arith::IntPredicate::Eq && test.rhs().constantInt() == 1 &&
      operands[1].known() == 0)
    if (Expr size = operands[0].applies(arith::cmpI) ? operands[0][0] : sizeValue(test.lhs());
        size && runsUpTo(operands[2], size))
      return operands[2];
  if (op == test && test.predicate() == arith::IntPredicate::Ult && runsUpTo(operands[0], operands[1]))
    return pool.constant(IntegerAttr::getBool(pool.context, true));
  // Exporters compare with a Python number in f64, which widening the other side does not change if it fits.
  if (op.is(arith::cmpF) && operands[0].applies(arith::extF) && operands[1].is(Kind::Constant) &&
      operands[0][0]->type.isF32()) {
    APFloat number = operands[1].attr().cast<FloatAttr>().value();
    if (bool losesBits;
        number.convert(APFloat::IEEEsingle(), APFloat::rmNearestTiesToEven, &losesBits) == APFloat::opOK)
      return pool.apply(op, {operands[0][0], pool.constant(FloatAttr::get(pool.context.f32, number))});
  }
  if (op.is(math::powF, math::fPowI) && !graph.options.strictFp)
    if (Expr power = multiplyOut(operands[0], operands[1]))
      return power;
  if (op.result().type().isIndex() && op.is(arith::addI, arith::subI))
    return op.is(arith::addI) ? operands[0] + operands[1] : operands[0] - operands[1];
  if (op.result().type().isIndex() && op.is(arith::mulI)) {
    constexpr uint32_t maxWeight = 256;
    if ((!operands[0]->free || !operands[1]->free) && uint64_t{operands[0]->weight} * operands[1]->weight <= maxWeight)
      return operands[0] * operands[1];
  }
  if (op.is(arith::addF) && graph.options.target.hasFma && !graph.options.strictFp && op.result().type().width() <= 64)
    for (unsigned side : {1, 0})
      if (Op product = op.operand(side).producer(arith::mulF);
          product && product.block() == op.block() && product.result().hasOneUse() && op.result().type().width() >= 16)
        return apply(math::fma, {operands[side][0], operands[side][1], operands[1 - side]});
  return pool.apply(op, operands);
}

/// What the body yields, after all its checks; nothing if it cannot be planned.
Exprs Importer::translateBody(Block &body, ArrayRef<Expr> arguments, ArrayRef<Expr> loops) {
  DenseMap<Value, Expr> local;
  for (auto [argument, expr] : llvm::zip(body.arguments(), arguments))
    local[argument] = expr;
  Exprs checks;
  for (Op op : body.ops()) {
    if (local.size() + checks.size() > maxBodyOps)
      return {};
    bool readsTensor = op.is(tensor::extract, tensor::dim);
    Tensor *source = readsTensor && op.operand(0).block() != &body ? tensorFor(op.operand(0)) : nullptr;
    Exprs operands;
    for (Value operand : op.operands().dropFront(source ? 1 : 0)) {
      if (!operand.type().isScalar())
        return {};
      operands.push_back(operand.block() == &body ? local.lookup(operand) : scalar(operand));
    }
    if (op == body.back()) {
      for (Expr &yielded : operands)
        for (Expr check : llvm::reverse(checks))
          yielded = pool.intern({Kind::After, yielded->type, {check, yielded}});
      return operands;
    }
    if (isCheck(op)) {
      if (operands[0] != pool.constant(IntegerAttr::getBool(pool.context, true)))
        checks.push_back(pool.apply(op, operands));
      continue;
    }
    Expr result;
    if (op.numResults() != 1 || !op.result().type().isScalar())
      return {};
    if (op.is(tensor::extract))
      result = graph.load(*source, operands);
    else if (source && operands[0].known() && uint64_t(*operands[0].known()) < source->sizes.size())
      result = source->sizes[*operands[0].known()];
    else if (op.result().constant().is<IntegerAttr, FloatAttr>())
      result = scalar(op.result());
    else if (!source)
      result = translate(op, operands, loops);
    if (!result)
      return {};
    local[op.result()] = result;
  }
  return {};
}

/// Each result becomes a tensor of its own, whose variables are the loops that index it. The other loops reduce.
Tensor *Importer::structuredResult(linalg::Structured op, unsigned init) {
  ArrayRef<AffineMap> maps = op.maps();
  unsigned firstInit = op.numInputs();
  AffineMap ownMap = maps[firstInit + init];
  if (op.numLoops() + ownMap.numResults() >= maxVars || op.numInits() > maxInits)
    return nullptr;
  SmallVector<Tensor *> operands;
  Exprs extents(op.numLoops());
  for (auto [operand, map] : llvm::zip(op.operands(), maps)) {
    Tensor *tensor = operands.emplace_back(tensorFor(operand));
    if ((!tensor && !operand.type().isScalar()) || map.node()->weight > maxMapNodes)
      return nullptr;
    for (auto [dimension, index] : llvm::enumerate(map.results()))
      if (index.isDim()) {
        Expr &extent = extents[index.position()];
        if (extent)
          equate(extent, tensor->sizes[dimension]);
        extent = canonical(tensor->sizes[dimension]);
      }
  }
  if (llvm::is_contained(extents, Expr()) || !operands[firstInit + init])
    return nullptr;

  Exprs sizes, loops(op.numLoops()), reduced;
  for (auto [dimension, index] : llvm::enumerate(ownMap.results())) {
    if (index.isDim() && !loops[index.position()])
      loops[index.position()] = variable(dimension, extents[index.position()]);
    else if (!index.isConstant(0) || operands[firstInit + init]->sizes[dimension].known() != 1)
      return nullptr;
    sizes.push_back(index.isDim() ? extents[index.position()] : pool.index(1));
  }
  for (auto [loop, extent] : llvm::zip(loops, extents))
    if (!loop)
      reduced.push_back(loop = variable(sizes.size() + reduced.size(), extent));

  Exprs elements;
  for (auto [operand, tensor, map] : llvm::zip(op.operands(), operands, maps)) {
    auto indices =
        llvm::map_to_vector(map.results(), [&](AffineExpr e) { return translateAffine(e, loops, {}, pool); });
    elements.push_back(tensor ? graph.load(*tensor, indices) : scalar(operand));
  }
  Exprs arguments = elements;
  for (unsigned other = 0; other < op.numInits(); ++other)
    arguments[firstInit + other] = pool.accumulator(other, elements[firstInit + other]->type);
  Exprs yielded = translateBody(op.body(), arguments, loops);
  if (yielded.empty())
    return nullptr;

  // Keep only the accumulators that this result depends on, with its own first.
  Exprs needed{arguments[firstInit + init]}, renumbered, inits, updates;
  for (size_t next = 0; next < needed.size(); ++next) {
    int64_t other = needed[next]->number;
    if (maps[firstInit + other] != ownMap)
      return nullptr;
    renumbered.push_back(pool.accumulator(next, needed[next]->type));
    inits.push_back(elements[firstInit + other]);
    for (Expr used : collect(updates.emplace_back(yielded[other]), Kind::Accumulator))
      if (!llvm::is_contained(needed, used))
        needed.push_back(used);
  }
  for (Expr &update : updates)
    update = substitute(update, needed, renumbered);
  Expr body = reduce(reduced, inits, updates);
  if (body.is(Kind::Reduce) && !graph.options.strictFp)
    body = widenSum(body);
  if (body.is(Kind::Load) && body.tensor().sizes == sizes && body->operands == ArrayRef(body.tensor().vars()))
    return &body.tensor();
  for (auto improve : {storeRepeatedParts, skipSpreadZeros, useWinograd, useDotProducts, splitDeepReduction})
    body = improve(graph, sizes, body, op.location());
  return &graph.define(sizes, body, op.location());
}

} // namespace shale::plan

// Folds and patterns for the affine ops that hold maps and sets.
#include "shale/dialect/affine/Simplify.h"

#include "shale/dialect/cf/Regions.h"
#include "shale/dialect/ub/Ops.h"
#include "shale/ir/Symbols.h"
#include "shale/support/Limits.h"

#include <numeric>

namespace shale::affine {
namespace {

using Number = std::optional<int64_t>;

Value inputOf(AffineExpr leaf, AffineMap map, Values inputs) {
  return inputs[leaf.position() + (leaf.isDim() ? 0 : map.numDims())];
}

Number combine(NodeKind kind, Number lhs, Number rhs) {
  return lhs && rhs ? evaluateAffine(kind, *lhs, *rhs) : Number();
}

/// The value of a result whose inputs are constant. `undefined` is set if it divides by zero.
Number constantResult(AffineMap map, unsigned index, Values inputs, bool *undefined = nullptr) {
  return map.result(index).reduce<Number>(
      [&](AffineExpr leaf) { return leaf.isConstant() ? leaf.value() : inputOf(leaf, map, inputs).constantInt(); },
      [&](AffineExpr expr, Number lhs, Number rhs) {
        if (undefined && lhs && rhs && !expr.isSum() && !expr.isProduct())
          *undefined |= expr.kind() == NodeKind::AffineMod ? *rhs < 1 : *rhs == 0;
        return combine(expr.kind(), lhs, rhs);
      });
}

/// The greatest or least result, if all are constant.
Number constantExtreme(AffineMap map, Values inputs, bool isMax) {
  Number extreme;
  for (unsigned index : llvm::seq(map.numResults())) {
    Number value = constantResult(map, index, inputs);
    if (!value)
      return {};
    if (!extreme || (*value > *extreme) == isMax)
      extreme = value;
  }
  return extreme;
}

/// An expression, and the inclusive bounds that loops put on it.
struct Bounded {
  AffineExpr expr;
  Number low, high;
  bool divides = false;

  bool isBelow(int64_t limit) const { return low >= 0 && high && *high < limit; }
};

/// What the loops whose counters are a map's inputs say about its results.
class LoopFacts {
public:
  explicit LoopFacts(const Applied &applied) : map(applied.map), inputs(applied.inputs) {}

  Bounded bound(AffineExpr expr) const {
    return expr.reduce<Bounded>([&](AffineExpr leaf) { return ofLeaf(leaf); }, ofBinary);
  }

  AffineExpr simplify(AffineExpr root) const {
    auto step = [&](AffineExpr expr, const Bounded &lhs, const Bounded &rhs) {
      Bounded result = ofBinary(expr, lhs, rhs);
      if (lhs.expr != expr.lhs() || rhs.expr != expr.rhs())
        result.expr = expr = AffineExpr::binary(expr.kind(), lhs.expr, rhs.expr);
      if (!expr.isBinary() || expr.isSum() || expr.isProduct() || expr.rhs().asConstant() < 1)
        return result;
      AffineExpr simpler = simplifyDivision(expr, expr.lhs() == lhs.expr ? lhs : bound(expr.lhs()));
      return simpler ? bound(simpler) : result;
    };
    return root.reduce<Bounded>([&](AffineExpr leaf) { return ofLeaf(leaf); }, step).expr;
  }

private:
  For loop(AffineExpr leaf) const { return leaf.isDim() ? loopOf(inputOf(leaf, map, inputs)) : For(); }

  Bounded ofLeaf(AffineExpr leaf) const {
    if (leaf.isConstant())
      return {leaf, leaf.value(), leaf.value()};
    For owner = loop(leaf);
    if (!owner)
      return {leaf};
    Bounded counter{leaf, owner.lowerMap().singleConstant(),
                    combine(NodeKind::AffineAdd, owner.upperMap().singleConstant(), -1)};
    if (std::optional<uint64_t> trips = owner.tripCount(); trips > 0)
      counter.high = static_cast<int64_t>(*counter.low + (*trips - 1) * owner.step());
    return counter;
  }

  static Bounded ofBinary(AffineExpr expr, const Bounded &lhs, const Bounded &rhs) {
    NodeKind kind = expr.kind();
    Number constant = rhs.expr.asConstant();
    if (expr.isSum() || expr.isProduct()) {
      if (lhs.divides || rhs.divides || (expr.isProduct() && !constant))
        return {expr, {}, {}, true};
      Number low = combine(kind, lhs.low, rhs.low), high = combine(kind, lhs.high, rhs.high);
      return expr.isProduct() && *constant < 0 ? Bounded{expr, high, low} : Bounded{expr, low, high};
    }
    if (constant < 1)
      return {expr, {}, {}, true};
    Number quotient = combine(NodeKind::AffineFloorDiv, lhs.low, constant);
    if (kind == NodeKind::AffineMod && (!quotient || quotient != combine(NodeKind::AffineFloorDiv, lhs.high, constant)))
      return {expr, 0, *constant - 1, true};
    return {expr, combine(kind, lhs.low, constant), combine(kind, lhs.high, constant), true};
  }

  int64_t divisorOf(AffineExpr expr) const {
    uint64_t divisor = expr.largestKnownDivisor();
    if (For owner = loop(expr)) {
      divisor = owner.step();
      for (AffineExpr first : owner.lowerMap().results())
        divisor = std::gcd(divisor, first.largestKnownDivisor());
    }
    return std::max<int64_t>(static_cast<int64_t>(divisor), 1);
  }

  /// Null if the facts say nothing about this division or remainder by a positive constant.
  AffineExpr simplifyDivision(AffineExpr expr, const Bounded &dividend) const {
    NodeKind kind = expr.kind();
    int64_t by = expr.rhs().value();
    bool isMod = kind == NodeKind::AffineMod;
    if (Number low = combine(kind, dividend.low, by); !isMod && low && low == combine(kind, dividend.high, by))
      return AffineExpr::constant(expr.context(), *low);
    AffineExpr lhs = expr.lhs();
    if (isMod && dividend.isBelow(by))
      return lhs;
    if (!lhs.isSum())
      return isMod && divisorOf(lhs) % by == 0 ? AffineExpr::constant(expr.context(), 0) : AffineExpr();
    // A multiple of some number, plus less than that number.
    for (auto [multiple, rest] : {std::pair(lhs.lhs(), lhs.rhs()), std::pair(lhs.rhs(), lhs.lhs())}) {
      int64_t divisor = divisorOf(multiple);
      if (rest.isBinary() || !ofLeaf(rest).isBelow(divisor))
        continue;
      if (kind == NodeKind::AffineFloorDiv && by % divisor == 0)
        return multiple.floorDiv(by);
      return isMod && divisor % by == 0 ? rest % by : AffineExpr();
    }
    return {};
  }

  AffineMap map;
  Values inputs;
};

/// Drops the results of a bound that another result always outdoes.
void dropSlackBounds(Applied &bound, bool isMax) {
  if (bound.inputs.empty())
    return;
  LoopFacts facts(bound);
  SmallVector<Bounded> results;
  std::optional<size_t> best;
  auto worst = [&](const Bounded &result) { return isMax ? result.low : result.high; };
  auto beats = [&](int64_t a, int64_t b) { return isMax ? a > b : a < b; };
  for (AffineExpr expr : bound.map.results()) {
    Bounded result = facts.bound(expr);
    if (result.low && result.low == result.high)
      result.expr = AffineExpr::constant(expr.context(), *result.low);
    if (worst(result) &&
        (!best || beats(*worst(result), *worst(results[*best])) ||
         (worst(result) == worst(results[*best]) && results[*best].expr.isConstant() && !result.expr.isConstant())))
      best = results.size();
    results.push_back(result);
  }
  AffineExprs kept;
  for (auto [index, result] : llvm::enumerate(results))
    if (Number reach = isMax ? result.high : result.low;
        !best || index == *best || !reach || beats(*reach, *worst(results[*best])))
      kept.push_back(result.expr);
  bound.map = bound.map.withResults(kept);
}

/// The most common subscripts and bounds, which have nothing to simplify: each result is another loop counter or
/// function argument, or a constant, and they use all the inputs in order.
bool isPlain(AffineMap map, Values inputs) {
  constexpr size_t mostInputs = 8; // Looking for repeats among them is quadratic.
  std::array<unsigned, 2> next{};
  for (AffineExpr result : map.results()) {
    if (result.isConstant())
      continue;
    if (result.isBinary() || result.position() > next[result.isDim()])
      return false;
    next[result.isDim()] = std::max(next[result.isDim()], result.position() + 1);
  }
  if (next[0] + next[1] != inputs.size() || inputs.size() > mostInputs)
    return false;
  return llvm::all_of(llvm::seq(inputs.size()), [&](size_t index) {
    Value input = inputs[index];
    return !llvm::is_contained(inputs.takeFront(index), input) &&
           (index < map.numDims() ? bool(loopOf(input))
                                  : input.isArgument() && input.block()->parent().has(AffineScope));
  });
}

bool update(Op op, FieldId mapField, FieldId inputsField, const Applied &applied) {
  if (op.attribute(mapField) == applied.map && Values(op.operandUses(inputsField)).equals(applied.inputs))
    return false;
  op.setAttribute(mapField, applied.map);
  op.setOperands(inputsField, applied.inputs);
  return true;
}

bool foldBound(For op, FieldId mapField, FieldId inputsField, bool isMax) {
  Applied bound{op.attribute(mapField).cast<AffineMap>(), Values(op.operandUses(inputsField)).toList()};
  if (bound.map.numResults() == 1 && bound.map.numDims() == 0 && isPlain(bound.map, bound.inputs))
    return false;
  if (Number constant = constantExtreme(bound.map, bound.inputs, isMax))
    return update(op, mapField, inputsField, {AffineMap::constant(op.context(), *constant)});
  bound.compose();
  bound.canonicalize();
  dropSlackBounds(bound, isMax);
  AffineExprs results(bound.map.results());
  results.erase(llvm::unique(results), results.end());
  bound.map = bound.map.withResults(results);
  return update(op, mapField, inputsField, bound);
}

bool replaceMap(Apply op, Rewriter &rewriter, AffineMap map) {
  return map != op.map() && rewriter.replace(op, op.is(min) ? min : max, {map, op.inputs()});
}

bool mergeProducers(Apply op, Rewriter &rewriter) {
  // Each merge sorts all the results again, so a chain stops well short of the limit on composing.
  constexpr uint64_t mostNodes = limits::composedAffineNodes / 16;
  AffineMap map = op.map();
  AffineExprs results;
  SmallVector<Apply> producers;
  uint64_t weight = map.node()->weight;
  for (AffineExpr result : map.results()) {
    Op producer = result.isDim() || result.isSymbol() ? inputOf(result, map, op.inputs()).producer() : Op();
    if (producer.is(op.def()) && producer != op && (weight += Apply(producer).map().node()->weight) <= mostNodes)
      producers.emplace_back(producer);
    else
      results.push_back(result);
  }
  if (producers.empty())
    return false;
  ValueList dims = op.inputs().takeFront(map.numDims()).toList(), symbols = op.inputs().dropFront(dims.size()).toList();
  for (Apply producer : producers) {
    for (AffineExpr result : producer.map().results())
      results.push_back(result.shift(static_cast<int>(dims.size()), static_cast<int>(symbols.size())));
    llvm::append_range(dims, producer.inputs().takeFront(producer.map().numDims()));
    llvm::append_range(symbols, producer.inputs().dropFront(producer.map().numDims()));
  }
  map = AffineMap::get(op.context(), dims.size(), symbols.size(), results);
  dims.append(symbols);
  return rewriter.replace(op, op.is(min) ? min : max, {map, dims});
}

bool sortResults(Apply op, Rewriter &rewriter) {
  AffineMap map = op.map();
  SmallVector<std::pair<SmallVector<int64_t>, AffineExpr>> rows;
  for (AffineExpr result : map.results()) {
    auto row = result.isPureAffine() ? result.coefficients(map.numDims(), map.numSymbols()) : std::nullopt;
    if (!row)
      return false;
    rows.emplace_back(std::move(*row), result);
  }
  if (llvm::is_sorted(rows, llvm::less_first()))
    return false;
  llvm::sort(rows, llvm::less_first());
  return replaceMap(op, rewriter, map.withResults(AffineExprs(llvm::make_second_range(rows))));
}

bool takeKnownBranch(If op, Rewriter &rewriter) {
  IntegerSet set = op.condition();
  Number difference = set.asMap().singleConstant();
  if (!difference || !set.isEquality(0) || (*difference != 0 && *difference != 1))
    return false;
  Region &taken = op.region(*difference);
  return taken.empty() ? rewriter.erase(op) : rewriter.replace(op, rewriter.inlineBody(taken.front(), op));
}

} // namespace

std::optional<uint64_t> For::tripCount() const {
  Number lower = lowerMap().singleConstant(), upper = upperMap().singleConstant();
  if (!lower || !upper || step() <= 0)
    return std::nullopt;
  return *upper <= *lower ? 0 : llvm::divideCeil(static_cast<uint64_t>(*upper) - *lower, static_cast<uint64_t>(step()));
}

Folded foldApply(Apply op) {
  AffineExpr expr = op.map().result(0);
  if (expr.isDim() || expr.isSymbol())
    return inputOf(expr, op.map(), op.inputs());
  bool undefined = false;
  if (Number value = constantResult(op.map(), 0, op.inputs(), &undefined))
    return IntegerAttr::get(op.context().index, *value);
  return undefined ? ub::poisonAttr(op.context()) : Attr();
}

Folded foldMinMax(Apply op) {
  if (Number value = constantExtreme(op.map(), op.inputs(), op.is(max)))
    return IntegerAttr::get(op.context().index, *value);
  AffineMap map = op.map();
  return map.numSymbols() == 1 && map.numResults() == 1 && map.result(0).isSymbol() ? op.inputs().back() : Folded();
}

bool foldMinMaxInputs(Apply op) {
  AffineExprs results(op.map().results());
  for (auto [index, result] : llvm::enumerate(results))
    if (Number value = constantResult(op.map(), index, op.inputs()))
      result = AffineExpr::constant(op.context(), *value);
  return update(op, Apply::mapField, Apply::inputsField, {op.map().withResults(results), op.inputs().toList()});
}

Folded foldLoad(Load op) {
  Op source = op.memref().producer();
  if (!source || source.opName() != "memref.get_global")
    return {};
  Op global = resolveSymbol(source, source.findAttr("name").cast<SymbolRefAttr>());
  auto contents =
      global && global.findAttr("constant") ? global.findAttr("initial_value").as<DenseAttr>() : DenseAttr();
  if (!contents || !contents.type().element().isIntOrIndexOrFloat())
    return {};
  if (contents.isSplat())
    return contents.element(0);
  int64_t position = 0;
  for (auto [subscript, size] : llvm::zip(op.map().results(), contents.type().shape())) {
    if (subscript.asConstant() < 0 || subscript.value() >= size.value())
      return {};
    position = position * size.value() + subscript.value();
  }
  return contents.element(position);
}

bool foldMemRefCasts(Op op) {
  bool changed = false;
  for (Use &use : op.operandUses().drop_front(op.is(store) ? 1 : 0)) {
    Op cast = use.get().type().isMemRef() ? use.get().producer() : Op();
    if (cast && cast.opName() == "memref.cast" && cast.operand(0).type().isRanked()) {
      use.set(cast.operand(0));
      changed = true;
    }
  }
  return changed;
}

bool foldTrivialLoop(For op, SmallVectorImpl<Folded> &results) {
  std::optional<uint64_t> trips = op.tripCount();
  if (op.numResults() == 0 || (trips != 0 && !op.entryBlock().hasOneOp()))
    return false;
  ValueList values = op.inits().toList();
  if (trips != 0)
    for (auto [index, yielded] : llvm::enumerate(op.yield().operands())) {
      bool isInside = yielded.block() == &op.entryBlock();
      if (yielded == op.carried()[index])
        continue;
      if (!trips || yielded == op.counter() || (isInside && *trips > 1))
        return false;
      values[index] = isInside ? op.inits()[yielded.index() - 1] : yielded;
    }
  results.append(values.begin(), values.end());
  return true;
}

bool foldBounds(For op) {
  bool changed = foldBound(op, For::lowerMapField, For::lowerInputsField, true);
  return foldBound(op, For::upperMapField, For::upperInputsField, false) || changed;
}

bool foldParallelBounds(Parallel op) {
  Applied lower{op.lowerMap(), op.lowerInputs().toList()}, upper{op.upperMap(), op.upperInputs().toList()};
  lower.compose();
  upper.compose();
  bool changed = upper.map != op.upperMap();
  op.setAttribute(Parallel::upperMapField, upper.map);
  lower.inputs.append(upper.inputs);
  return update(op, Parallel::lowerMapField, Parallel::inputsField, lower) || changed;
}

bool foldCondition(If op) {
  Applied applied{op.condition().asMap(), op.inputs().toList()};
  if (llvm::any_of(applied.inputs, [](Value input) { return bool(input.producer(apply)); }))
    applied.compose();
  applied.canonicalize();
  IntegerSet set = op.condition().withMap(applied.map);
  if (set == op.condition() && op.inputs().equals(applied.inputs))
    return false;
  op.setAttribute(If::conditionField, set);
  op.setOperands(applied.inputs);
  return true;
}

bool composeInputs(Op op, Rewriter &rewriter) {
  FieldId mapField = op.def().idOf(*op.def().field("map")), inputsField = op.def().idOf(*op.def().field("inputs"));
  auto map = op.attribute(mapField).cast<AffineMap>();
  Values inputs = op.operandUses(inputsField);
  if (isPlain(map, inputs))
    return false;
  Applied applied{map, inputs.toList()};
  applied.compose();
  if (applied.map != map || !inputs.equals(applied.inputs))
    applied.canonicalize();
  if (!applied.inputs.empty()) {
    LoopFacts facts(applied);
    AffineExprs results(applied.map.results());
    for (AffineExpr &result : results)
      result = facts.simplify(result);
    applied.map = applied.map.withResults(results);
  }
  if (applied.map == map && inputs.equals(applied.inputs))
    return false;
  OpState state(op);
  state.extraAttrs.clear();
  state.set(mapField, applied.map);
  state.setOperands(inputsField, applied.inputs);
  return rewriter.replace(op, rewriter.create(state));
}

std::vector<Pattern> minMaxPatterns() {
  return {[](Apply op, Rewriter &rewriter) {
            return op.map().numResults() == 1 && rewriter.replace(op, apply, {op.map(), op.inputs()});
          },
          [](Apply op, Rewriter &rewriter) { return replaceMap(op, rewriter, op.map().dropDuplicateResults()); },
          mergeProducers, composeInputs, sortResults};
}

std::vector<Pattern> ifPatterns() { return {cf::dropEmptyElse, takeKnownBranch}; }

} // namespace shale::affine

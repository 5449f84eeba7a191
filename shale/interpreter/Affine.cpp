// The meanings of affine arithmetic and control flow.
#include "shale/dialect/affine/Ops.h"
#include "shale/dialect/arith/Ops.h"
#include "shale/interpreter/Control.h"

namespace shale::interpreter {
namespace {

/// The values of indices, whatever their taints, which are added to `taint`.
template <typename List> Indices looseNumbers(const List &list, uint8_t &taint, Machine &machine) {
  Indices numbers;
  for (Mixed entry : list) {
    const Datum *datum = entry.isLiteral() ? nullptr : &machine[entry.value()];
    numbers.push_back(datum ? datum->words[0] : entry.literal());
    taint |= datum ? datum->taint : uint8_t{Clean};
  }
  return numbers;
}

void runApply(affine::Apply op, Machine &machine) {
  uint8_t taint = Clean;
  Indices results = evaluateMap(op.map(), looseNumbers(op.inputs(), taint, machine), &taint);
  if (results.empty())
    undefined("has no results to choose from");
  machine[op.result()] =
      Datum::of(op.is(affine::max) ? *llvm::max_element(results) : *llvm::min_element(results), taint);
}

int64_t loopBound(AffineMap map, Values inputs, bool isLower, Machine &machine) {
  Indices bounds = machine.evaluate(map, inputs);
  return isLower ? *llvm::max_element(bounds) : *llvm::min_element(bounds);
}

void runAffineFor(affine::For op, Machine &machine) {
  Data carried = machine.take(op.inits());
  forEachPoint(loopBound(op.lowerMap(), op.lowerInputs(), true, machine),
               loopBound(op.upperMap(), op.upperInputs(), false, machine), op.step(), op.counter(), machine,
               [&] { runCarrying(op, carried, machine); });
  machine.set(op.results(), std::move(carried));
}

void runAffineParallel(affine::Parallel op, Machine &machine) {
  Indices lower, upper;
  for (auto [from, to] : llvm::zip(op.lowerBounds(), op.upperBounds())) {
    lower.push_back(loopBound(from, op.lowerInputs(), true, machine));
    upper.push_back(loopBound(to, op.upperInputs(), false, machine));
  }
  for (Value result : op.results()) {
    Attr identity = arith::identity(arith::AtomicKind(op.reduction(result.index())), result.type());
    machine[result] = constantOf(identity ? identity : ub::poisonAttr(op.context()), result.type());
  }
  forEachPoint(lower, upper, op.steps().toIntegers(), op.counters(), machine, [&] {
    for (auto [result, part] : llvm::zip(op.results(), machine.run(op.entryBlock()))) {
      View total = machine.elements(result);
      machine[result] = part;
      if (const OpDef *combiner = arith::combiner(arith::AtomicKind(op.reduction(result.index()))))
        machine.setElements(result,
                            mapElements(*combiner, {total, machine.elements(result)}, {result.type(), result.type()}));
    }
  });
}

void runAffineIf(affine::If op, Machine &machine) {
  bool holds = true;
  for (auto [index, value] : llvm::enumerate(machine.evaluate(op.condition().asMap(), op.inputs())))
    holds = holds && (op.condition().isEquality(index) ? value == 0 : value >= 0);
  runChosen(op, op.region(holds ? 0 : 1), machine);
}

void runDelinearize(affine::Delinearize op, Machine &machine) {
  uint8_t taint = Clean;
  int64_t rest = looseNumbers(Values(op.linear()), taint, machine)[0];
  Indices basis = machine.numbers(op.basis());
  for (unsigned index = op.numResults(); index-- > 1;) {
    int64_t size = basis.pop_back_val();
    if (size <= 0)
      undefined("has a basis element of ", size, ", which is not positive");
    machine[op.result(index)] = Datum::of(llvm::mod(rest, size), taint);
    rest = llvm::divideFloorSigned(rest, size);
  }
  machine[op.result(0)] = Datum::of(rest, taint);
  // Rewrites rely on the outer bound.
  if (!basis.empty() && (rest < 0 || rest >= basis.front()))
    for (Value result : op.results())
      machine[result] = Datum::of(0, taint | Poison);
}

void runLinearize(affine::Linearize op, Machine &machine) {
  uint8_t taint = Clean;
  Indices indices = looseNumbers(op.indices(), taint, machine), basis = looseNumbers(op.basis(), taint, machine);
  int64_t linear = 0;
  for (auto [position, index] : llvm::enumerate(indices)) {
    bool isBounded = position > 0 || op.hasOuterBound();
    int64_t size = isBounded ? basis[position - !op.hasOuterBound()] : 0;
    if (op.isDisjoint() && isBounded && (index < 0 || index >= size))
      taint |= Poison;
    linear = wrappingAdd(wrappingMultiply(linear, size), index);
  }
  machine[op.result()] = Datum::of(linear, taint);
}

const Meaning affineOps[] = {
    {{&affine::apply, &affine::min, &affine::max}, runApply},
    {affine::for_, runAffineFor},
    {affine::parallel, runAffineParallel},
    {affine::if_, runAffineIf},
    {affine::delinearize, runDelinearize},
    {affine::linearize, runLinearize},
};

} // namespace

Indices evaluateMap(AffineMap map, ArrayRef<int64_t> inputs, uint8_t *taint) {
  auto leaf = [&](AffineExpr expr) {
    return expr.isConstant() ? expr.value() : inputs[expr.position() + (expr.isSymbol() ? map.numDims() : 0)];
  };
  auto combine = [&](AffineExpr expr, int64_t lhs, int64_t rhs) {
    bool isValid = expr.isSum() || expr.isProduct() || rhs > 0;
    std::optional<int64_t> value = isValid ? evaluateAffine(expr.kind(), lhs, rhs) : std::nullopt;
    if (value || (taint && *taint != Clean))
      return value.value_or(0);
    if (!expr.isSum() && !expr.isProduct())
      undefined("divides ", lhs, " by ", rhs == 0 ? "zero" : concat(rhs), " in ", expr);
    if (!taint)
      undefined("overflows in ", map, " on (", inputs, ")");
    *taint = Poison;
    return int64_t{0};
  };
  Indices results;
  for (AffineExpr expr : map.results())
    results.push_back(expr.isBinary() ? expr.reduce<int64_t>(leaf, combine) : leaf(expr));
  return results;
}

} // namespace shale::interpreter

// The meanings of calls, assertions, structured control flow and affine arithmetic.
#include "shale/interpreter/Machine.h"

#include "shale/dialect/affine/Ops.h"
#include "shale/dialect/arith/Ops.h"
#include "shale/dialect/cf/Ops.h"
#include "shale/dialect/check/Ops.h"
#include "shale/dialect/func/Ops.h"
#include "shale/dialect/scf/Ops.h"
#include "shale/runtime/Builtins.h"

namespace shale::interpreter {
namespace {

// Calls.

void callExternal(Op op, func::Func callee, Values arguments, Machine &machine) {
  const ShaleFunction *builtin = findBuiltin(callee.name().text());
  if (!builtin)
    unsupported("calls @", callee.name().text(), ", which has no body and is not a built-in function");

  std::vector<Array> arrays;
  int64_t offset = 0;
  for (Value argument : arguments) {
    View view = machine.elements(argument);
    if (!argument.type().isMemRef())
      view = view.reshaped(view.sizes).packed();
    else if (view.elementBytes > 0)
      offset = (view.offset - view.base) / view.elementBytes;
    checkDefined(view, "passes");
    arrays.push_back(toArray(view, argument.type().element()));
  }
  std::optional<Array> returned = callBuiltin(op.context(), *builtin, arrays, offset);
  if (op.numResults() == 0)
    return;
  Type type = op.result().type();
  if (op.numResults() > 1 || !returned || !type.isIntOrIndexOrFloat() || type.width() > 64 ||
      type.isFloat() != returned->element.isFloat())
    unsupported("expects (", op.results().types(), ") from @", callee.name().text(), ", which does not return that");
  Attr value = returned->at(0);
  machine[op.result()] = constantOf(type.isFloat() ? Attr(FloatAttr::get(type, value.cast<FloatAttr>().toDouble()))
                                                   : IntegerAttr::get(type, value.cast<IntegerAttr>().signedValue()),
                                    type);
}

void callFunction(Op op, func::Func callee, Values arguments, Machine &machine) {
  if (callee.isDeclaration())
    return callExternal(op, callee, arguments, machine);
  machine.set(op.results(), machine.call(callee, machine.take(arguments)));
}

/// The function that a symbol names, as a value.
const Datum &functionAt(Op op, SymbolRefAttr symbol, Machine &machine) {
  std::optional<Datum> &function = machine.kept[op];
  if (!function)
    function = Datum::of(std::bit_cast<int64_t>(resolveSymbol(op, symbol).data()));
  return *function;
}

func::Func functionOf(const Datum &datum) {
  if (datum.taint != Clean)
    undefined("calls a function that is ", describe(datum.taint));
  return func::Func(std::bit_cast<OpData *>(datum.words[0]));
}

const Meaning calls[] = {
    {func::call,
     [](func::Call op, Machine &machine) {
       callFunction(op, functionOf(functionAt(op, op.callee(), machine)), op.arguments(), machine);
     }},
    {func::callIndirect,
     [](func::CallIndirect op, Machine &machine) {
       callFunction(op, functionOf(machine[op.callee()]), op.arguments(), machine);
     }},
    {func::constant,
     [](func::Constant op, Machine &machine) { machine[op.result()] = functionAt(op, op.value(), machine); }},
    {cf::assert_,
     [](cf::Assert op, Machine &machine) {
       if (!machine.isTrue(op.condition()))
         undefined("failed: ", op.message().text());
     }},
    {check::check,
     [](check::Check op, Machine &machine) {
       if (!machine.isTrue(op.condition()))
         undefined("failed: ", check::describe(op.message().text(), machine.numbers(op.values())));
     }},
};

// Loops.

/// Runs a loop's body with these counters, at each point of a box, in order.
void forEachPoint(ArrayRef<int64_t> lower, ArrayRef<int64_t> upper, ArrayRef<int64_t> steps, Values counters,
                  Machine &machine, function_ref<void()> body) {
  if (counters.empty())
    return body();
  if (steps[0] <= 0 && lower[0] < upper[0])
    undefined("has a step of ", steps[0], ", which is not positive");
  Datum &slot = machine[counters[0]];
  for (int64_t counter = lower[0]; counter < upper[0];) {
    spend(1);
    slot = Datum::of(counter);
    forEachPoint(lower.drop_front(), upper.drop_front(), steps.drop_front(), counters.dropFront(), machine, body);
    if (llvm::AddOverflow(counter, steps[0], counter))
      break;
  }
}

void runCarrying(Op loop, Data &carried, Machine &machine) {
  Block &body = loop.entryBlock();
  machine.set(body.arguments().dropFront(), std::move(carried));
  carried = machine.run(body);
}

void runFor(scf::For op, Machine &machine) {
  Type type = op.counter().type();
  auto bound = [&](Value value) { return llvm::APSInt(machine.integer(value), op.isUnsigned()); };
  llvm::APSInt counter = bound(op.lower()), upper = bound(op.upper()), step = bound(op.step());
  if (counter < upper && !step.isStrictlyPositive())
    undefined("has a step of ", step, ", which is not positive");
  Data carried = machine.take(op.inits());
  Datum &slot = machine[op.counter()];
  while (counter < upper) {
    slot = type.isIndex() ? Datum::of(counter.getExtValue()) : constantOf(IntegerAttr::get(type, APInt(counter)), type);
    runCarrying(op, carried, machine);
    if (APInt(upper - counter).ule(step))
      break;
    counter += step;
  }
  machine.set(op.results(), std::move(carried));
}

void runWhile(scf::While op, Machine &machine) {
  for (Data data = machine.take(op.inits());; data = machine.run(op.after(), std::move(data))) {
    data = machine.run(op.before(), std::move(data));
    data.erase(data.begin());
    if (!machine.isTrue(op.condition().condition()))
      return machine.set(op.results(), std::move(data));
  }
}

void runParallel(scf::Parallel op, Machine &machine) {
  Data totals = machine.take(op.inits());
  forEachPoint(machine.numbers(op.lower()), machine.numbers(op.upper()), machine.numbers(op.steps()), op.counters(),
               machine, [&] {
                 for (auto [total, part, combiner] :
                      llvm::zip(totals, machine.run(op.entryBlock()), op.reduce().combiners()))
                   total = machine.run(*combiner, {total, part})[0];
               });
  machine.set(op.results(), std::move(totals));
}

/// Iterations run in order, and each sees what the earlier ones inserted.
void runForall(scf::Forall op, Machine &machine) {
  machine.set(op.shared(), machine.take(op.inits()));
  forEachPoint(machine.numbers(op.lower()), machine.numbers(op.upper()), machine.numbers(op.steps()), op.counters(),
               machine, [&] { machine.run(op.entryBlock()); });
  for (auto [result, shared] : llvm::zip(op.results(), op.shared()))
    machine[result] = std::move(machine[shared]);
}

void runChosen(Op op, Region &region, Machine &machine) { machine.set(op.results(), machine.run(region)); }

const Meaning structuredControl[] = {
    {scf::for_, runFor},
    {scf::while_, runWhile},
    {scf::parallel, runParallel},
    {scf::forall, runForall},
    {scf::inParallel, [](Op op, Machine &machine) { machine.run(op.region()); }},
    {scf::executeRegion, [](Op op, Machine &machine) { runChosen(op, op.region(), machine); }},
    {scf::if_,
     [](scf::If op, Machine &machine) { runChosen(op, op.region(machine.isTrue(op.condition()) ? 0 : 1), machine); }},
    {scf::indexSwitch, [](scf::IndexSwitch op,
                          Machine &machine) { runChosen(op, op.regionFor(machine.number(op.selector())), machine); }},
};

// The affine dialect.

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

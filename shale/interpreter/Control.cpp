// The meanings of calls, assertions and structured control flow.
#include "shale/interpreter/Control.h"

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

} // namespace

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

} // namespace shale::interpreter

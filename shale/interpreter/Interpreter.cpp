// Takes arrays into a run and out of it, and turns a stop into an error.
#include "shale/interpreter/Machine.h"

#include "shale/ir/Symbols.h"
#include "shale/runtime/Builtins.h"

#include <unistd.h>

namespace shale {
namespace interpreter {
namespace {

/// The same bytes, with the dimensions of vector elements after its own.
View withScalarElements(View view, Type element) {
  View inner = View::over({}, 0, bytesOf(element.element()), lengthsOf(element));
  view.sizes.append(inner.sizes);
  view.strides.append(inner.strides);
  view.elementBytes = inner.elementBytes;
  return view;
}

/// A tensor or memref of vectors, as one of their elements.
Type flattened(Type type) {
  Type element = type.element();
  if (!element.isVector() || !type.isRanked())
    return type;
  return TensorType::get(asShape(joined(lengthsOf(type), lengthsOf(element))), element.element());
}

void pass(const Array &array, Value argument, Machine &machine) {
  Type type = argument.type(), element = type.element();
  ArrayRef<int64_t> sizes = ArrayRef(array.sizes).drop_back(element.rank());
  View view = type.isMemRef() ? allocateMemRef(type, sizes) : View::allocate(bytesOf(element), sizes);
  Array packed = array.isRowMajor() ? array : array.copy();
  copy(View::over(std::make_shared<Buffer>(packed.bytes()), 0, view.elementBytes, sizes), view);
  view.buffer->settle();
  machine.setElements(argument, std::move(view));
}

Observed observe(const Datum &datum, Type type, Machine &machine) {
  Type element = type.element();
  if (!element.element().isScalar())
    unsupported("returns a ", type, ", which is not made of numbers");
  if (type.isShaped() && !datum.view)
    undefined("returns a ", type, " that is ", describe(datum.taint));
  View view = type.isShaped() ? withScalarElements(*datum.view, element).copied() : View::allocate(bytesOf(type), {});
  if (!type.isShaped())
    machine.store(datum, view, 0, type);
  Observed observed{toArray(view, element.element())};
  for (int64_t index = 0, count = view.count(); view.buffer->taints && index < count; ++index)
    observed.taints.push_back(view.buffer->taintAt(index * view.elementBytes));
  return observed;
}

void callAndObserve(Op function, ArrayRef<Array> arguments, Machine &machine, Outcome &outcome) {
  if (function.region().empty())
    unsupported("has no body");
  Values parameters = function.region().arguments();
  Data memrefs(arguments.size()), given;
  for (auto [array, parameter] : llvm::zip(arguments, parameters)) {
    pass(array, parameter, machine);
    if (parameter.type().isMemRef())
      memrefs[parameter.index()] = machine[parameter];
    given.push_back(std::move(machine[parameter]));
  }
  for (auto [result, type] : llvm::zip(machine.call(function, std::move(given)), functionType(function).results())) {
    outcome.results.push_back(observe(result, type, machine));
    if (type.isMemRef())
      machine.liveBuffers -= std::exchange(result.view->buffer->isOwed, false);
  }
  outcome.leaks = machine.liveBuffers;
  for (auto [memref, parameter] : llvm::zip(memrefs, parameters)) {
    bool isLive = memref.view && !memref.view->buffer->releasedBy;
    outcome.arguments.push_back(isLive ? std::optional(observe(memref, parameter.type(), machine)) : std::nullopt);
  }
}

} // namespace

Array toArray(const View &given, Type element) {
  if (!element.element().isScalar())
    unsupported("passes elements of type ", element, ", which are not numbers");
  View view = withScalarElements(given, element);
  return {element.element(), view.sizes, view.strides, view.isEmpty() ? view.buffer->data : view.data(), view.buffer};
}

void checkDefined(const View &view, const char *use) {
  view.check(false);
  if (auto found = view.findTaint())
    undefined(use, " a value ", view.rank() ? concat("whose element [", found->second, "]") : "that", " is ",
              describe(found->first));
}

Outcome run(Op function, ArrayRef<Array> arguments, const Options &options) {
  ArrayRef<Type> inputs = functionType(function).inputs();
  function.require(arguments.size() == inputs.size(), "takes ", counted(inputs.size(), "argument"), ", but is given ",
                   arguments.size());
  for (auto [index, argument] : llvm::enumerate(arguments))
    checkArgument(concat("argument ", index), flattened(inputs[index]), argument);

  Outcome outcome;
  withDeepStack([&] {
    std::optional<CapturedOutput> captured;
    if (options.capturesOutput)
      captured.emplace(outcome.printout);
    budget = {options.maxSteps, options.maxBytes ? *options.maxBytes : sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE)};
    Machine machine;
    auto stopWith = [&](Stop stop) {
      outcome.ending = stop.ending;
      outcome.error = machine.explain(std::move(stop), function);
      outcome.results.clear();
      outcome.arguments.clear();
    };
    try {
      callAndObserve(function, arguments, machine, outcome);
    } catch (Stop &stop) {
      stopWith(std::move(stop));
    } catch (const Error &error) {
      stopWith({Ending::Unsupported, "cannot run: " + error.message});
    }
    outcome.steps = options.maxSteps - budget.steps;
  });
  return outcome;
}

} // namespace interpreter

std::vector<Array> interpret(Op function, ArrayRef<Array> arguments) {
  interpreter::Outcome outcome = interpreter::run(function, arguments);
  if (outcome.error)
    throw *outcome.error;
  for (auto [argument, contents] : llvm::zip(arguments, outcome.arguments))
    if (contents && argument.writable)
      argument.assign(contents->array);
  std::vector<Array> results;
  for (auto [index, result] : llvm::enumerate(outcome.results)) {
    if (auto found = llvm::find_if(result.taints, std::identity()); found != result.taints.end())
      function.fail("returns a value that is ", interpreter::describe(*found), ": element ",
                    found - result.taints.begin(), " of result ", index);
    results.push_back(result.array);
  }
  return results;
}

} // namespace shale

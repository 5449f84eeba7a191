// Plans each block once, then steps through it. Every value has one slot, which a recursive call saves and restores.
#include "shale/interpreter/Machine.h"

#include "shale/dialect/cf/Ops.h"
#include "shale/dialect/linalg/Structured.h"
#include "shale/dialect/scf/Ops.h"
#include "shale/dialect/vector/Ops.h"
#include "shale/ir/Symbols.h"

namespace shale::interpreter {
namespace {

/// Well within the deep stack that runs are on.
constexpr ptrdiff_t maxStackBytes = 96 << 20;
constexpr int64_t maxSavedValues = 1 << 24;
constexpr size_t maxCallersShown = 12;

DenseMap<const OpDef *, Meaning::Function> &meanings() {
  static DenseMap<const OpDef *, Meaning::Function> table;
  return table;
}

void runConstant(Op op, Machine &machine) {
  std::optional<Datum> &constant = machine.kept[op];
  if (!constant)
    constant = constantOf(op.result().constant(), op.result().type());
  machine[op.result()] = *constant;
}

Meaning::Function meaningOf(Op op) {
  if (Meaning::Function found = meanings().lookup(&op.def()))
    return found;
  if (op.has(ConstantLike))
    return runConstant;
  if (op.def().evaluator)
    return runElementwise;
  if (linalg::Structured::of(op))
    return runStructured;
  return [](Op, Machine &) { unsupported("has no meaning that the interpreter knows"); };
}

bool isInline(Value value) { return value.type().isScalar() && storageBytes(value.type()) <= Datum::inlineBytes; }

/// Whether nothing reads the value after this use, before it is defined again.
bool isLastUse(const Use &use) {
  Value value = use.get();
  if (value.isArgument() && value.block()->parent().is(scf::forall))
    return false;
  SmallVector<Op, 4> levels{use.user()};
  while (levels.back().block() != value.block()) {
    Op parent = levels.back().parent();
    if (!parent.is(scf::if_, scf::indexSwitch) && !(parent.is(vector::mask) && value.type().isTensor()))
      return false;
    levels.push_back(parent);
  }
  return llvm::all_of(value.uses(), [&](const Use &other) {
    for (Op level : levels)
      if (Op rival = level.block()->ancestorOf(other.user()))
        return rival == level ? &other == &use || level != use.user() : rival.isBefore(level);
    return false;
  });
}

/// An op on scalars that fit in their slots.
struct ScalarStep {
  Evaluation evaluation;
  unsigned numOperands;
  Lanes lanes[Evaluator::maxOperands];
  char *results[Evaluator::maxResults];
  uint8_t *resultTaints[Evaluator::maxResults];

  void run(Op op) const {
    Lanes clean[Evaluator::maxOperands];
    bool isTainted = false;
    for (unsigned operand = 0; operand < numOperands; ++operand) {
      isTainted |= *lanes[operand].taints != Clean;
      clean[operand].data = lanes[operand].data;
    }
    uint8_t taint = Clean;
    runLanes(evaluation, op.operands(), 1, isTainted ? lanes : clean, results, &taint);
    *resultTaints[0] = *resultTaints[1] = taint;
  }
};

} // namespace

struct Machine::Step {
  Op op;
  Meaning::Function run;
  std::unique_ptr<ScalarStep> scalar;
  /// The shaped operands that nothing reads afterwards.
  SmallVector<Datum *, 2> dying;
};

struct Machine::Plan {
  std::vector<Step> steps;
  std::optional<Step> terminator;
};

struct Machine::Activation {
  std::vector<Datum *> slots;
  int64_t depth = 0;
};

Meaning::Meaning(std::initializer_list<const OpDef *> defs, Function run) {
  for (const OpDef *def : defs)
    meanings()[def] = run;
}

int64_t bytesOf(Type element) {
  if (element.isVector())
    return countOf({element.elementCount().value(), bytesOf(element.element())});
  return element.isScalar() ? storageBytes(element) : sizeof(int64_t);
}

Machine::Machine() = default;
Machine::~Machine() = default;

Data Machine::operator[](Values list) {
  Data data;
  for (Value value : list)
    data.push_back(values[value]);
  return data;
}

void Machine::set(Values list, Data data) {
  for (size_t index = 0; index < list.size(); ++index)
    values[list[index]] = std::move(data[index]);
}

Datum Machine::take(Value operand) {
  Datum &slot = values[operand];
  return llvm::is_contained(current->dying, &slot) ? std::move(slot) : slot;
}

Data Machine::take(Values operands) {
  Data data;
  Datum *const *dying = current->dying.begin(); // In the order of the operands.
  for (Value operand : operands) {
    Datum &slot = values[operand];
    Datum *const *found = slot.view ? std::find(dying, current->dying.end(), &slot) : current->dying.end();
    bool dies = found != current->dying.end();
    dying = dies ? found + 1 : dying;
    data.push_back(dies ? std::move(slot) : slot);
  }
  return data;
}

const Datum &Machine::defined(Value value) {
  const Datum &datum = values[value];
  if (uint8_t taint = datum.scalarTaint()) [[unlikely]]
    undefined("depends on ", value, ", which is ", describe(taint));
  return datum;
}

Int Machine::integer(Value value) { return Encoding(value.type()).loadBits(defined(value).bytes()); }

int64_t Machine::number(Value value) {
  return value.type().isIndex() ? defined(value).words[0] : integer(value).sextOrTrunc(64).getSExtValue();
}

Indices Machine::numbers(Values list) {
  Indices result;
  for (Value value : list)
    result.push_back(number(value));
  return result;
}

Indices Machine::numbers(ArrayRef<Mixed> list) {
  return Indices(llvm::map_range(list, [&](Mixed size) { return number(size); }));
}

Indices Machine::evaluate(AffineMap map, Values inputs) { return evaluateMap(map, numbers(inputs)); }

const View &Machine::view(Value value) {
  const Datum &datum = values[value];
  if (!datum.view)
    undefined("depends on ", value, ", which is ", describe(datum.taint));
  return *datum.view;
}

View Machine::elements(Value value) { return value.type().isShaped() ? view(value) : single(value); }

void Machine::setElements(Value result, View view) {
  values[result] = result.type().isShaped() ? Datum(std::move(view)) : load(view, view.offset, result.type());
}

View Machine::updatable(Value operand) { return unshared(take(operand)); }

Datum Machine::load(const View &from, int64_t offset, Type element) {
  const Buffer &buffer = *from.buffer;
  buffer.check(offset, from.elementBytes, false);
  if (element.isVector() || from.elementBytes > Datum::inlineBytes)
    return View::over(from.buffer, offset, bytesOf(element.element()), lengthsOf(element)).copied();
  Datum datum;
  std::memcpy(datum.words, buffer.data + offset, from.elementBytes);
  datum.taint = buffer.taintAt(offset);
  return element.isScalar() || datum.taint != Clean ? datum : boxes.at(datum.words[0]);
}

void Machine::store(const Datum &datum, const View &to, int64_t offset, Type element) {
  Buffer &buffer = *to.buffer;
  buffer.check(offset, to.elementBytes, true);
  if (element.isVector() || to.elementBytes > Datum::inlineBytes)
    return copy(*datum.view, View::over(to.buffer, offset, datum.view->elementBytes, datum.view->sizes));
  int64_t box = int64_t(boxes.size());
  if (!element.isScalar())
    boxes.push_back(datum);
  std::memcpy(buffer.data + offset, element.isScalar() ? datum.words : &box, to.elementBytes);
  buffer.setTaint(offset, to.elementBytes, datum.taint);
}

View Machine::single(Value value) {
  View view = View::allocate(bytesOf(value.type()), {});
  store(values[value], view, 0, value.type());
  return view;
}

const Machine::Plan &Machine::planOf(Block &block) {
  std::unique_ptr<Plan> &plan = plans[block];
  if (plan)
    return *plan;
  plan = std::make_unique<Plan>();
  for (Op op : block.ops()) {
    Step step{op, meaningOf(op)};
    for (const Use &use : op.operandUses())
      if (Type type = use.get().type(); type.isShaped() && !type.isMemRef() && isLastUse(use))
        step.dying.push_back(&values[use.get()]);
    if (op.def().evaluator && llvm::all_of(op.operands(), isInline) && llvm::all_of(op.results(), isInline)) {
      step.scalar.reset(new ScalarStep{Evaluation(op), op.numOperands()});
      for (auto [lanes, operand] : llvm::zip(step.scalar->lanes, op.operands()))
        lanes = {values[operand].bytes(), 0, &values[operand].taint};
      for (unsigned index = 0; index < Evaluator::maxResults; ++index) {
        Datum &result = values[op.result(std::min(index, op.numResults() - 1))];
        step.scalar->results[index] = reinterpret_cast<char *>(result.words);
        step.scalar->resultTaints[index] = &result.taint;
      }
    }
    if (op.has(Terminator) && !meanings().contains(&op.def()))
      plan->terminator = std::move(step);
    else
      plan->steps.push_back(std::move(step));
  }
  return *plan;
}

void Machine::release(const Step &step) {
  for (Datum *slot : step.dying)
    slot->view.reset();
}

const Machine::Step *Machine::execute(const Plan &plan) {
  // An op costs about as much as this many elements of a shaped one.
  constexpr int64_t stepsForAnOp = 16;
  spend(stepsForAnOp * (int64_t(plan.steps.size()) + 1));
  for (const Step &step : plan.steps) {
    current = &step;
    if (step.scalar) {
      step.scalar->run(step.op);
    } else {
      step.run(step.op, *this);
      release(step);
    }
  }
  return plan.terminator ? &*plan.terminator : nullptr;
}

Data Machine::run(Block &entry) {
  const Step *outer = current;
  for (Block *block = &entry;;) {
    const Step *last = execute(planOf(*block));
    if (!last) {
      current = outer;
      return {};
    }
    current = last;
    Op op = last->op;
    if (op.edges().empty()) {
      Data yielded = op.numOperands() ? take(op.operands()) : Data();
      current = outer;
      return yielded;
    }
    if (!op.is(cf::br, cf::condBr, cf::switch_))
      unsupported("is a branch that the interpreter does not know");
    unsigned successor = op.is(cf::br) ? 0 : cf::successorFor(op, integer(op.operand(0)));
    block = op.successor(successor);
    set(block->arguments(), take(op.def().forwarded(op, successor)));
  }
}

Data Machine::run(Region &region, Data arguments) {
  if (region.empty())
    return {};
  set(region.arguments(), std::move(arguments));
  return run(region.front());
}

Data Machine::call(Op function, Data arguments) {
  std::unique_ptr<Activation> &activation = activations[function];
  if (!activation) {
    activation = std::make_unique<Activation>();
    auto addSlots = [&](Values list) {
      for (Value value : list)
        activation->slots.push_back(&values[value]);
    };
    function.walk([&](Op op) {
      addSlots(op.results());
      for (Region *region : op.regions())
        for (Block &block : region->blocks())
          addSlots(block.arguments());
    });
  }
  if (stackBase - static_cast<const char *>(__builtin_frame_address(0)) > maxStackBytes ||
      activation->depth * int64_t(activation->slots.size()) > maxSavedValues)
    throw Stop{Ending::Exhausted,
               concat("recurses too deeply: ", counted(callers.size(), "call"), " have not returned")};

  std::vector<Datum> saved;
  if (activation->depth++ > 0) {
    saved.reserve(activation->slots.size());
    for (Datum *slot : activation->slots)
      saved.push_back(std::move(*slot));
  }
  callers.push_back(current ? current->op : Op());
  Data results;
  inAllocationScope(function, [&] { results = run(function.region(), std::move(arguments)); });
  callers.pop_back();
  --activation->depth;
  for (auto [index, slot] : llvm::enumerate(activation->slots))
    if (!saved.empty())
      *slot = std::move(saved[index]);
    else
      slot->view.reset();
  return results;
}

void Machine::inAllocationScope(Op scope, function_ref<void()> body) {
  scopes.emplace_back();
  body();
  for (const std::shared_ptr<Buffer> &buffer : scopes.back())
    buffer->release(scope);
  scopes.pop_back();
}

void Machine::addToScope(const std::shared_ptr<Buffer> &buffer) {
  auto &scope = scopes.back();
  if (llvm::isPowerOf2_64(scope.size())) // What a loop allocated and has lost need not wait.
    std::erase_if(scope, [](const std::shared_ptr<Buffer> &held) { return held.use_count() == 1; });
  buffer->kind = Buffer::Kind::Stack;
  scope.push_back(buffer);
}

Error Machine::explain(Stop stop, Op entry) const {
  Error error = (stop.op ? stop.op : current ? current->op : entry).error(stop.message);
  llvm::append_range(error.notes, stop.notes);
  for (auto [depth, caller] : llvm::enumerate(llvm::reverse(callers))) {
    if (!caller)
      break;
    if (depth == maxCallersShown) {
      error.notes.push_back({{}, concat("and ", counted(callers.size() - depth - 1, "more call"))});
      break;
    }
    error.notes.push_back(
        {caller.location(), concat("called from here, in @", symbolName(caller.enclosing(FunctionLike)).text())});
  }
  return error;
}

} // namespace shale::interpreter

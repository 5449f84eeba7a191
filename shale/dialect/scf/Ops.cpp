// The scf dialect's ops: their syntax and rules.
#include "shale/dialect/cf/Regions.h"
#include "shale/dialect/scf/Simplify.h"
#include "shale/ir/Verifier.h"

namespace shale::scf {
namespace {

constexpr RegionStyle bareRegion{.entryArguments = false};

void requireTerminator(Op op, Region &region, const OpDef &terminator, const char *regionName) {
  op.require(region.front().back().is(terminator), "must end its ", regionName, " with '", terminator.name, "'");
}

void requireCounters(Op op, Values counters, size_t count) {
  op.require(counters.size() == count, "has bounds for ", counted(count, "counter"), ", but its body takes ",
             counters.size());
  for (Value counter : counters)
    op.require(counter.type().isIndex(), "needs counters of type index, but has one of type ", counter.type());
}

void parseFor(Parser &parser, OpState &state) {
  if (parser.accept("unsigned"))
    state.set(For::isUnsignedField, UnitAttr::get(parser.context));
  RegionArguments arguments{parser.argument()};
  parser.expect("=");
  OperandRef lower = parser.operand();
  parser.expect("to");
  OperandRef upper = parser.operand();
  parser.expect("step");
  OperandRef step = parser.operand();
  cf::parseCarried(parser, state, "iter_args", For::initsField, arguments);
  Type type = arguments[0].type = parser.accept(":") ? parser.type() : parser.context.index;
  state.add(For::lowerField, parser.resolve(lower, type));
  state.add(For::upperField, parser.resolve(upper, type));
  state.add(For::stepField, parser.resolve(step, type));
  parser.body(state, arguments);
  parser.attrDict(state);
}

void printFor(For op, Printer &printer) {
  printer << (op.isUnsigned() ? " unsigned " : " ") << op.counter() << " = " << op.lower() << " to " << op.upper()
          << " step " << op.step();
  cf::printCarried(printer, "iter_args", op.carried(), op.inits());
  if (!op.counter().type().isIndex())
    printer << "  : " << op.counter().type();
  (printer << ' ').region(op.body(), {.entryArguments = false, .terminators = !op.inits().empty()});
  printer.attrDict(op, For::isUnsignedField);
}

void verifyFor(For op) {
  op.require(op.entryBlock().numArguments() != 0 && op.counter().type() == op.lower().type(),
             "needs a body whose first argument is a counter of type ", op.lower().type());
  requireTerminator(op, op.body(), yield, "body");
}

void parseWhile(Parser &parser, OpState &state) {
  RegionArguments arguments;
  OperandRefs initial;
  if (parser.at("("))
    parser.assignments(arguments, initial);
  parser.expect(":");
  Location typeLocation = parser.location();
  FunctionType type = parser.functionType();
  if (type.inputs().size() != initial.size())
    fail(typeLocation, "the loop carries ", counted(initial.size(), "value"), ", but its type has ",
         counted(type.inputs().size(), "input"));
  state.add(While::initsField, parser.resolve(initial, type.inputs()));
  state.resultTypes.assign(type.results());
  for (auto [argument, input] : llvm::zip(arguments, type.inputs()))
    argument.type = input;
  parser.body(state, arguments);
  parser.expect("do");
  parser.body(state);
  parser.attrDictWithKeyword(state);
}

void printWhile(While op, Printer &printer) {
  if (!op.inits().empty())
    (printer << ' ').assignments(op.before().arguments(), op.inits());
  ((printer << " : ").functionType(op) << ' ').region(op.before(), bareRegion);
  (printer << " do ").region(op.after()).attrDictWithKeyword(op);
}

void whileFlows(While op, AddFlow add) {
  add(op.operandUses(), op.before().arguments());
  add(op.condition().operandUses(Condition::valuesField), op.results());
  add(op.condition().operandUses(Condition::valuesField), op.after().arguments());
  add(op.yield().operandUses(), op.before().arguments());
}

void parseIndexSwitch(Parser &parser, OpState &state) {
  state.add(IndexSwitch::selectorField, parser.value(parser.context.index));
  parser.attrDict(state);
  if (parser.accept("->"))
    state.resultTypes = parser.types();
  Region &fallback = state.addRegion();
  SmallVector<int64_t> cases;
  while (parser.accept("case")) {
    cases.push_back(parser.integer());
    parser.region(state.addRegion());
  }
  state.set(IndexSwitch::casesField, DenseArrayAttr::ofI64(parser.context, cases));
  parser.expect("default");
  parser.region(fallback);
  ensureTerminator(fallback, yield, parser.context, state.location);
}

void printIndexSwitch(IndexSwitch op, Printer &printer) {
  (printer << ' ' << op.selector()).attrDict(op, IndexSwitch::casesField);
  if (op.numResults() != 0)
    (printer << " -> ").types(op.results());
  printer << ' ';
  for (auto [value, region] : llvm::zip(op.cases(), op.caseRegions()))
    (printer.newline() << "case " << value << ' ').region(*region, bareRegion);
  Op last = op.defaultRegion().front().back();
  (printer.newline() << "default ")
      .region(op.defaultRegion(), {.terminators = last.numOperands() != 0 || !last.extraAttrs().empty()});
}

void verifyIndexSwitch(IndexSwitch op) {
  op.require(op.cases().size() == op.caseRegions().size(), "has ", counted(op.cases().size(), "case value"), " for ",
             counted(op.caseRegions().size(), "case region"));
  SmallVector<int64_t> sorted(op.cases());
  llvm::sort(sorted);
  if (auto *repeated = std::adjacent_find(sorted.begin(), sorted.end()); repeated != sorted.end())
    op.fail("has two cases for ", *repeated);
  for (Region *region : op.regions())
    requireTerminator(op, *region, yield, "regions");
}

void parseParallel(Parser &parser, OpState &state) {
  RegionArguments counters = parser.arguments(parser.context.index);
  for (auto [before, field] : {std::pair("=", Parallel::lowerField), std::pair("to", Parallel::upperField),
                               std::pair("step", Parallel::stepsField)}) {
    parser.expect(before);
    Location where = parser.location();
    OperandRefs bounds = parser.operands("(", ")");
    if (bounds.size() != counters.size())
      fail(where, "expected ", counted(counters.size(), "value"), ", one for each counter, but found ", bounds.size());
    state.add(field, parser.resolve(bounds, parser.context.index));
  }
  OperandRefs inits = parser.accept("init") ? parser.operands("(", ")") : OperandRefs();
  state.resultTypes = parser.optionalArrowTypes();
  state.add(Parallel::initsField, parser.resolve(inits, state.resultTypes));
  parser.body(state, counters);
  parser.attrDict(state);
}

void printParallel(Parallel op, Printer &printer) {
  printer << " (" << op.counters() << ") = (" << op.lower() << ") to (" << op.upper() << ") step (" << op.steps()
          << ')';
  if (!op.inits().empty())
    printer << " init (" << op.inits() << ')';
  (printer.optionalArrowTypes(op.results().types()) << ' ').region(op.body(), bareRegion).attrDict(op);
}

void verifyParallel(Parallel op) {
  size_t rank = op.steps().size();
  op.require(rank != 0, "needs at least one counter");
  op.require(op.lower().size() == rank && op.upper().size() == rank, "has ", op.lower().size(), " lower bounds, ",
             op.upper().size(), " upper bounds and ", rank, " steps");
  for (Value step : op.steps())
    op.require(step.constantInt().value_or(1) > 0, "needs positive steps, but has ", step.constantInt().value_or(1));
  requireCounters(op, op.counters(), rank);
  requireTerminator(op, op.body(), reduce, "body");
  requireSameTypes(op, op.results().types(), "results", op.inits().types(), "initial values");
  op.require(op.reduce().numOperands() == op.numResults(), "has ", counted(op.numResults(), "result"), ", but reduces ",
             counted(op.reduce().numOperands(), "value"));
  requireSameTypes(op.reduce(), op.reduce().values().types(), "operands", op.results().types(), "results of its loop");
}

void verifyReduce(Reduce op) {
  op.require(op.combiners().size() == op.numOperands(), "needs a region for each of its ",
             counted(op.numOperands(), "operand"), ", but has ", op.combiners().size());
  for (auto [value, region] : llvm::zip(op.values(), op.combiners())) {
    requireSameTypes(op, region->arguments().types(), "region arguments", {value.type(), value.type()},
                     "values to combine");
    requireTerminator(op, *region, reduceReturn, "regions");
  }
}

void parseForall(Parser &parser, OpState &state) {
  RegionArguments arguments = parser.arguments(parser.context.index);
  size_t rank = arguments.size();
  auto bounds = [&](StringRef before) {
    parser.expect(before);
    Location where = parser.location();
    MixedList list = parser.mixedList("(", ")");
    if (list.size() != rank)
      fail(where, "expected ", counted(rank, "value"), ", one for each counter, but found ", list.size());
    return list;
  };
  bool normalized = parser.at("in");
  state.setMixed(Forall::lowerField, normalized ? MixedList(rank, 0) : bounds("="));
  state.setMixed(Forall::upperField, bounds(normalized ? "in" : "to"));
  state.setMixed(Forall::stepsField, normalized ? MixedList(rank, 1) : bounds("step"));
  cf::parseCarried(parser, state, "shared_outs", Forall::initsField, arguments);
  parser.body(state, arguments);
  parser.attrDict(state);
}

void printForall(Forall op, Printer &printer) {
  auto all = [](const MixedList &list, int64_t number) {
    return llvm::all_of(list, [&](Mixed bound) { return bound.known() == number; });
  };
  printer << " (" << op.counters();
  if (all(op.lower(), 0) && all(op.steps(), 1))
    printer << ") in (" << op.upper() << ')';
  else
    printer << ") = (" << op.lower() << ") to (" << op.upper() << ") step (" << op.steps() << ')';
  cf::printCarried(printer, "shared_outs", op.shared(), op.inits());
  (printer << ' ').region(op.body(), {.entryArguments = false, .terminators = op.numResults() != 0}).attrDict(op);
}

void verifyForall(Forall op) {
  size_t rank = op.rank(), arguments = op.entryBlock().numArguments();
  op.require(op.upper().size() == rank && op.steps().size() == rank, "has ", rank, " lower bounds, ", op.upper().size(),
             " upper bounds and ", op.steps().size(), " steps");
  requireSameTypes(op, op.results().types(), "results", op.inits().types(), "shared outputs");
  op.require(arguments == rank + op.numResults(), "needs a body with ", rank + op.numResults(),
             " arguments, for its counters and shared outputs, but it has ", arguments);
  requireCounters(op, op.counters(), rank);
  requireSameTypes(op, op.shared().types(), "body arguments", op.inits().types(), "shared outputs");
  requireTerminator(op, op.body(), inParallel, "body");
  if (!op.mapping() || op.mapping().size() == 0)
    return;
  for (Attr unit : op.mapping())
    op.require(unit.kind() == NodeKind::OpaqueAttr || unit.kind() == NodeKind::DialectAttr,
               "must map its counters to a device dialect's attributes, but has ", unit);
  // One more entry may mask the units off.
  op.require(op.mapping().size() == rank ||
                 (op.mapping().size() == rank + 1 &&
                  llvm::any_of(op.mapping(), [](Attr unit) { return unit.bytes().contains("mask"); })),
             "has ", counted(rank, "counter"), ", but maps ", op.mapping().size());
}

void verifyInParallel(InParallel op) {
  for (Op inner : op.entryBlock().ops()) {
    op.require(inner.opName() == "tensor.parallel_insert_slice", "may hold only 'tensor.parallel_insert_slice', not '",
               inner.opName(), "'");
    Value target = inner.numOperands() < 2 ? Value() : inner.operand(1);
    inner.require(target && target.isArgument() && target.block() == op.block() &&
                      target.index() >= Forall(op.parent()).rank(),
                  "must write into one of the loop's shared outputs");
  }
}

} // namespace

const Def<Yield> yield({
    .name = "scf.yield",
    .traits = Pure | Terminator | ReturnLike,
    .syntax = "attr-dict ($values^ `:` type($values))?",
    .parents = {"scf.execute_region", "scf.for", "scf.if", "scf.index_switch", "scf.while"},
});

const Def<For> for_(cf::loopOp<For>({
    .name = "scf.for",
    .parse = parseFor,
    .print = printFor,
    .terminator = &yield,
    .verify = verifyFor,
    .speculatable = [](For op) { return op.step().constantInt() == 1; }, // Any other step may never end.
    .flows = cf::loopFlows<For>,
    .simplify = forPatterns(),
}));

const Def<If> if_({
    .name = "scf.if",
    .traits = RecursiveEffects | Speculatable | SingleBlock | NoRegionArguments,
    .parse =
        [](Parser &parser, OpState &state) {
          state.add(If::conditionField, parser.value(parser.context.i1));
          cf::parseBranches(parser, state);
        },
    .print =
        [](If op, Printer &printer) {
          printer << ' ' << op.condition();
          if (op.numResults() != 0)
            (printer << " -> (").types(op.results()) << ')';
          cf::printBranches(op, printer);
          printer.attrDict(op);
        },
    .terminator = &yield,
    .verify = cf::verifyBranches,
    .flows = cf::yieldFlows,
    .foldInPlace = foldNegatedCondition,
    .simplify = ifPatterns(),
});

const Def<Condition> condition({
    .name = "scf.condition",
    .traits = Pure | Terminator,
    .syntax = "`(` $condition `)` attr-dict ($values^ `:` type($values))?",
    .parents = {"scf.while"},
});

const Def<While> while_({
    .name = "scf.while",
    .traits = RecursiveEffects | SingleBlock | Loop,
    .parse = parseWhile,
    .print = printWhile,
    .verify =
        [](While op) {
          requireTerminator(op, op.before(), condition, "first region");
          requireTerminator(op, op.after(), yield, "second region");
        },
    .flows = whileFlows,
    .simplify = whilePatterns(),
});

const Def<ExecuteRegion> executeRegion({
    .name = "scf.execute_region",
    .traits = RecursiveEffects | NoRegionArguments,
    .parse =
        [](Parser &parser, OpState &state) {
          state.resultTypes = parser.optionalArrowTypes();
          if (parser.accept("no_inline"))
            state.set(ExecuteRegion::noInlineField, UnitAttr::get(parser.context));
          parser.body(state);
          parser.attrDict(state);
        },
    .print =
        [](ExecuteRegion op, Printer &printer) {
          printer.optionalArrowTypes(op.results().types()) << (op.noInline() ? " no_inline " : " ");
          printer.region(op.body(), bareRegion).attrDict(op, ExecuteRegion::noInlineField);
        },
    .flows = cf::yieldFlows,
    .simplify = executeRegionPatterns(),
});

const Def<IndexSwitch> indexSwitch({
    .name = "scf.index_switch",
    .traits = RecursiveEffects | SingleBlock | NoRegionArguments,
    .parse = parseIndexSwitch,
    .print = printIndexSwitch,
    .terminator = &yield,
    .verify = verifyIndexSwitch,
    .flows = cf::yieldFlows,
    .simplify = indexSwitchPatterns(),
});

const Def<Reduce> reduce({
    .name = "scf.reduce",
    .traits = RecursiveEffects | Terminator,
    .parse =
        [](Parser &parser, OpState &state) {
          if (parser.accept("(")) {
            state.add(Reduce::valuesField, parser.typedValues());
            parser.expect(")");
          }
          if (parser.at("{"))
            parser.commaList([&] { parser.body(state); });
          parser.attrDict(state);
        },
    .print =
        [](Reduce op, Printer &printer) {
          if (op.numOperands() != 0)
            (printer << '(').typedValues(op.values()) << ')';
          (printer << ' ').commaList(op.combiners(), [&](Region *region) { printer.region(*region); }).attrDict(op);
        },
    .parents = {"scf.parallel"},
    .verify = verifyReduce,
});

const Def<ReduceReturn> reduceReturn({
    .name = "scf.reduce.return",
    .traits = Pure | Terminator,
    .syntax = "$value attr-dict `:` type($value)",
    .parents = {"scf.reduce"},
    .verify =
        [](ReduceReturn op) {
          Type wanted = op.block()->argument(0).type();
          op.require(op.value().type() == wanted, "returns ", op.value().type(), ", but combines values of type ",
                     wanted);
        },
});

const Def<Parallel> parallel(cf::loopOp<Parallel>({
    .name = "scf.parallel",
    .parse = parseParallel,
    .print = printParallel,
    .terminator = &reduce,
    .verify = verifyParallel,
    .simplify = parallelPatterns(),
}));

const Def<InParallel> inParallel({
    .name = "scf.forall.in_parallel",
    .traits = Pure | Terminator | SingleBlock | NoTerminator | GraphRegions,
    .parse =
        [](Parser &parser, OpState &state) {
          if (Region &body = parser.body(state); body.empty())
            body.addBlock();
          parser.attrDict(state);
        },
    .print = [](InParallel op, Printer &printer) { (printer << ' ').region(op.body(), bareRegion).attrDict(op); },
    .parents = {"scf.forall"},
    .verify = verifyInParallel,
});

const Def<Forall> forall(cf::loopOp<Forall>({
    .name = "scf.forall",
    .traits = DestinationStyle,
    .parse = parseForall,
    .print = printForall,
    .terminator = &inParallel,
    .verify = verifyForall,
    .inits = [](Op op) { return op.operandUses(Forall::initsField); },
    .simplify = forallPatterns(),
}));

Region &IndexSwitch::regionFor(int64_t selector) const {
  const int64_t *found = llvm::find(cases(), selector);
  return found == cases().end() ? defaultRegion() : *caseRegions()[found - cases().begin()];
}

} // namespace shale::scf

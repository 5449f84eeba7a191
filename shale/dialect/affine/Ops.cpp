// The affine dialect's loops and index ops: their syntax and rules.
#include "shale/dialect/arith/Ops.h"
#include "shale/dialect/affine/Simplify.h"
#include "shale/dialect/cf/Regions.h"
#include "shale/ir/Verifier.h"

#include <llvm/ADT/SmallVectorExtras.h>

namespace shale::affine {
namespace {

/// `(%i)[%n]`.
ValueList parseInputs(Parser &parser, OpState &state, AffineMap map) {
  OperandRefs inputs = parser.operands("(", ")");
  size_t dims = inputs.size();
  inputs.append(parser.optionalOperands("[", "]"));
  // Only their total has to fit an affine.min or affine.max.
  if ((dims != map.numDims() && &state.def != &min && &state.def != &max) || inputs.size() != map.numInputs())
    fail(state.location, "expected ", counted(map.numDims(), "dimension"), " and ", counted(map.numSymbols(), "symbol"),
         ", but found ", dims, " and ", inputs.size() - dims);
  return parser.resolve(inputs, parser.context.index);
}

void printInputs(Printer &printer, unsigned numDims, Values inputs) {
  printer << '(' << inputs.takeFront(numDims) << ')';
  if (inputs.size() > numDims)
    printer << '[' << inputs.dropFront(numDims) << ']';
}

void requireBound(Op op, AffineMap map, Values inputs) {
  requireInputs(op, map.numInputs(), inputs);
  requireAffine(op, inputs.takeFront(map.numDims()), inputs.dropFront(map.numDims()));
}

void parseApply(Parser &parser, OpState &state) {
  auto map = parser.attribute<AffineMap>("an affine map");
  state.set(Apply::mapField, map);
  state.add(Apply::inputsField, parseInputs(parser, state, map));
  parser.attrDict(state);
}

void printApply(Apply op, Printer &printer) {
  printInputs(printer << ' ' << op.map(), op.map().numDims(), op.inputs());
  printer.attrDict(op, Apply::mapField);
}

void verifyApply(Apply op) {
  requireInputs(op, op.map().numInputs(), op.inputs());
  if (!op.is(apply))
    return op.require(op.map().numResults() != 0, "needs a map with at least one result");
  op.require(op.map().numResults() == 1, "needs a map with one result, but has ", op.map().numResults());
  Region *scope = op.map().numSymbols() == 0 ? nullptr : scopeOf(op.parentRegion());
  for (Value symbol : op.inputs().dropFront(op.map().numDims()))
    op.require(isValidSymbol(symbol, scope) || !isValidDim(symbol, scope), "cannot use ", symbol,
               " as a symbol: it varies with a loop, so pass it as a dimension");
}

bool dividesSafely(AffineMap map) {
  bool safe = true;
  for (AffineExpr result : map.results())
    result.walk([&](AffineExpr expr) {
      safe &= !expr.isBinary() || expr.isSum() || expr.isProduct() || expr.rhs().asConstant() > 0;
    });
  return safe;
}

OpSpec applyLike(StringRef name, Hook<Folded(Op)> fold, Hook<bool(Op)> foldInPlace, std::vector<Pattern> patterns) {
  return {.name = name,
          .traits = Pure,
          .parse = parseApply,
          .print = printApply,
          .verify = verifyApply,
          .speculatable = [](Apply op) { return dividesSafely(op.map()); },
          .fold = fold,
          .foldInPlace = foldInPlace,
          .simplify = std::move(patterns)};
}

void parseBound(Parser &parser, OpState &state, StringRef combiner, FieldId mapField, FieldId inputsField) {
  bool combines = parser.accept(combiner);
  Location where = parser.location();
  if (parser.atOperand()) {
    state.add(inputsField, parser.value(parser.context.index));
    return state.set(mapField, AffineMap::get(0, 1, AffineExpr::symbol(parser.context, 0)));
  }
  Attr bound = parser.attribute(parser.context.index);
  if (auto number = bound.as<IntegerAttr>())
    return state.set(mapField, AffineMap::constant(parser.context, number.signedValue()));
  auto map = bound.as<AffineMap>();
  if (!map)
    fail(where, "expected a number, a value or an affine map as a bound, but found ", bound);
  if (map.numResults() > 1 && !combines)
    fail(where, "expected '", combiner, "' before a bound with several results");
  state.set(mapField, map);
  state.add(inputsField, parseInputs(parser, state, map));
}

void printBound(Printer &printer, StringRef combiner, AffineMap map, Values inputs) {
  if (map.numResults() == 1 && map.numInputs() == 0 && map.result(0).isConstant())
    printer << map.result(0).value();
  else if (map.numResults() == 1 && map.numDims() == 0 && map.numSymbols() == 1 && map.result(0).isSymbol())
    printer << inputs.front();
  else
    printInputs(printer << (map.numResults() == 1 ? "" : combiner) << map, map.numDims(), inputs);
}

void parseFor(Parser &parser, OpState &state) {
  RegionArguments arguments{parser.argument()};
  arguments[0].type = parser.context.index;
  parser.expect("=");
  parseBound(parser, state, "max", For::lowerMapField, For::lowerInputsField);
  parser.expect("to");
  parseBound(parser, state, "min", For::upperMapField, For::upperInputsField);
  Location where = parser.location();
  int64_t step = parser.accept("step") ? parser.integer() : 1;
  if (step < 0)
    fail(where, "expected a positive step, but found ", step);
  state.setNumber(For::stepField, step);
  cf::parseCarried(parser, state, "iter_args", For::initsField, arguments);
  parser.body(state, arguments);
  parser.attrDict(state);
}

void printFor(For op, Printer &printer) {
  printBound((printer << ' ').argument(op.counter(), {}, false) << " = ", "max ", op.lowerMap(), op.lowerInputs());
  printBound(printer << " to ", "min ", op.upperMap(), op.upperInputs());
  if (op.step() != 1)
    printer << " step " << op.step();
  cf::printCarried(printer, "iter_args", op.carried(), op.inits());
  (printer << ' ').region(op.body(), {.entryArguments = false, .terminators = op.numResults() != 0});
  printer.attrDict(op, {For::lowerMapField, For::upperMapField, For::stepField});
}

void verifyFor(For op) {
  op.require(op.entryBlock().numArguments() != 0 && op.counter().type().isIndex(),
             "needs a body whose first argument is a counter of type index");
  op.require(op.entryBlock().back().is(yield), "must end its body with 'affine.yield'");
  op.require(op.lowerMap().numResults() != 0 && op.upperMap().numResults() != 0,
             "needs at least one result in the map of each bound");
  requireBound(op, op.lowerMap(), op.lowerInputs());
  requireBound(op, op.upperMap(), op.upperInputs());
}

SmallVector<AffineMap> splitGroups(AffineMap map, DenseAttr groups) {
  SmallVector<AffineMap> maps;
  unsigned first = 0;
  for (int64_t count : groups.toIntegers())
    maps.push_back(map.slice(std::exchange(first, first + count), count));
  return maps;
}

/// `(0, max(%i, %j))`.
void parseGroups(Parser &parser, OpState &state, StringRef combiner, FieldId mapField, FieldId groupsField) {
  ValueList dims, symbols;
  AffineExprs results;
  SmallVector<int64_t> counts;
  auto result = [&] { results.push_back(parser.affineExprOfValues(dims, symbols)); };
  parser.list("(", ")", [&] {
    size_t before = results.size();
    if (parser.accept(combiner))
      parser.list("(", ")", result);
    else
      result();
    counts.push_back(static_cast<int64_t>(results.size() - before));
  });
  state.set(mapField, AffineMap::get(parser.context, dims.size(), symbols.size(), results));
  state.set(groupsField,
            DenseAttr::fromIntegers(TensorType::get(Size(std::ssize(counts)), parser.context.i32), counts));
  state.add(Parallel::inputsField, dims);
  state.add(Parallel::inputsField, symbols);
}

void printGroups(Printer &printer, StringRef combiner, ArrayRef<AffineMap> bounds, Values inputs) {
  printer.commaList(bounds, [&](AffineMap bound) {
    bool several = bound.numResults() != 1;
    (printer << (several ? combiner : "")).affineMapOfValues(bound, inputs) << (several ? ")" : "");
  });
}

void parseParallel(Parser &parser, OpState &state) {
  RegionArguments counters = parser.arguments(parser.context.index);
  parser.expect("=");
  parseGroups(parser, state, "max", Parallel::lowerMapField, Parallel::lowerGroupsField);
  parser.expect("to");
  parseGroups(parser, state, "min", Parallel::upperMapField, Parallel::upperGroupsField);
  SmallVector<int64_t> steps(counters.size(), 1), kinds;
  if (parser.accept("step")) {
    ValueList inputs;
    Location where = parser.location();
    AffineMap map = parser.affineMapOfValues(inputs, "(", ")");
    if (!map.isConstant())
      fail(where, "expected constant steps");
    steps = llvm::map_to_vector(map.results(), [](AffineExpr step) { return step.value(); });
  }
  if (parser.accept("reduce"))
    parser.list("(", ")", [&] { kinds.push_back(parser.enumCase(arith::atomicKinds)); });
  state.set(Parallel::stepsField, ArrayAttr::ofIntegers(parser.context, steps));
  state.set(Parallel::reductionsField, ArrayAttr::ofIntegers(parser.context, kinds));
  state.resultTypes = parser.optionalArrowTypes();
  parser.body(state, counters);
  parser.attrDict(state);
}

void printParallel(Parallel op, Printer &printer) {
  printGroups(printer << " (" << op.counters() << ") = (", "max(", op.lowerBounds(), op.lowerInputs());
  printGroups(printer << ") to (", "min(", op.upperBounds(), op.upperInputs());
  printer << ')';
  SmallVector<int64_t> steps = op.steps().toIntegers();
  if (llvm::any_of(steps, [](int64_t step) { return step != 1; }))
    printer << " step (" << steps << ')';
  if (op.numResults() != 0) {
    (printer << " reduce (").commaList(op.reductions(), [&](Attr kind) {
      printer.string(arith::atomicKinds.spell(enumValue(kind)));
    });
    (printer << ") -> (").types(op.results()) << ')';
  }
  (printer << ' ').region(op.body(), {.entryArguments = false, .terminators = op.numResults() != 0});
  printer.attrDict(op, {Parallel::reductionsField, Parallel::lowerMapField, Parallel::lowerGroupsField,
                        Parallel::upperMapField, Parallel::upperGroupsField, Parallel::stepsField});
}

bool reduces(arith::AtomicKind kind, Type type) {
  using enum arith::AtomicKind;
  auto integer = type.as<IntegerType>();
  if (kind == MaxS || kind == MinS)
    return integer && integer.isSigned();
  if (kind == MaxU || kind == MinU)
    return integer && integer.isUnsigned();
  return kind == Assign || (arith::combines(kind, type.context().f32) ? type.isFloat() : bool(integer));
}

void verifyParallel(Parallel op) {
  int64_t rank = std::ssize(op.counters());
  op.require(op.lowerGroups().size() == rank && op.upperGroups().size() == rank && std::ssize(op.steps()) == rank,
             "has ", counted(rank, "counter"), ", but ", op.lowerGroups().size(), " lower bounds, ",
             op.upperGroups().size(), " upper bounds and ", op.steps().size(), " steps");
  for (Value counter : op.counters())
    op.require(counter.type().isIndex(), "needs counters of type index, but has one of type ", counter.type());
  for (auto [map, groups] : {std::pair(op.lowerMap(), op.lowerGroups()), std::pair(op.upperMap(), op.upperGroups())}) {
    op.require(groups.type().element().isSignless(32), "needs groups of i32, but has ", groups.type());
    SmallVector<int64_t> counts = groups.toIntegers();
    op.require(llvm::all_of(counts, [](int64_t count) { return count > 0; }),
               "needs at least one result in each bound");
    op.require(llvm::sum_of(counts) == map.numResults(), "groups ", llvm::sum_of(counts), " results of a map that has ",
               map.numResults());
  }
  op.require(op.reductions().size() == op.numResults(), "has ", counted(op.numResults(), "result"), ", but ",
             counted(op.reductions().size(), "reduction"));
  for (Value result : op.results()) {
    int64_t kind = op.reduction(result.index());
    op.require(arith::atomicKinds.isValid(kind), "has an unknown kind of reduction, ", kind);
    op.require(reduces(arith::AtomicKind(kind), result.type()), "cannot reduce ", result.type(), " with ",
               arith::atomicKinds.spell(kind));
  }
  requireInputs(op, op.lowerMap().numInputs() + op.upperMap().numInputs(), op.inputs());
  requireBound(op, op.lowerMap(), op.lowerInputs());
  requireBound(op, op.upperMap(), op.upperInputs());
}

void requireBasis(Op op, Shape basis, size_t indices) {
  op.require(indices == basis.size() || indices == basis.size() + 1, "needs ", basis.size(), " or ", basis.size() + 1,
             " indices for its basis, but has ", indices);
}

template <typename View> Directive basisDirective() {
  return {"Basis", [](Parser &parser, OpState &state) { state.setMixed(View::basisField, parser.mixedList("(", ")")); },
          [](View op, Printer &printer) { printer.mixedList(op.basis(), "(", ")"); }};
}

} // namespace

void requireInputs(Op op, unsigned wanted, Values inputs) {
  op.require(inputs.size() == wanted, "has ", counted(inputs.size(), "operand"), " for a map or set with ",
             counted(wanted, "input"));
}

void requireAffine(Op op, Values dims, Values symbols) {
  if (dims.empty() && symbols.empty())
    return;
  Region *scope = scopeOf(op.parentRegion());
  for (Value dim : dims)
    op.require(isValidDim(dim, scope), "cannot use ", dim,
               " as a dimension: it must be an index that follows from affine loop counters and symbols");
  for (Value symbol : symbols)
    op.require(isValidSymbol(symbol, scope), "cannot use ", symbol,
               " as a symbol: it must be an index that is the same throughout the function's loops");
}

const Def<Apply> apply(applyLike("affine.apply", foldApply, nullptr, {composeInputs}));
const Def<Apply> min(applyLike("affine.min", foldMinMax, foldMinMaxInputs, minMaxPatterns()));
const Def<Apply> max(applyLike("affine.max", foldMinMax, foldMinMaxInputs, minMaxPatterns()));

const Def<Yield> yield({
    .name = "affine.yield",
    .traits = Pure | Terminator | ReturnLike,
    .syntax = "attr-dict ($values^ `:` type($values))?",
    .parents = {"affine.for", "affine.if", "affine.parallel"},
    .verify =
        [](Yield op) {
          requireSameTypes(op, op.values().types(), "operands", op.parent().results().types(), "results of its parent");
        },
});

const Def<For> for_(cf::loopOp<For>({
    .name = "affine.for",
    .parse = parseFor,
    .print = printFor,
    .terminator = &yield,
    .verify = verifyFor,
    .speculatable =
        [](For op) { return op.step() == 1 && dividesSafely(op.lowerMap()) && dividesSafely(op.upperMap()); },
    .flows = cf::loopFlows<For>,
    .foldAll = foldTrivialLoop,
    .foldInPlace = foldBounds,
}));

const Def<If> if_({
    .name = "affine.if",
    .traits = RecursiveEffects | SingleBlock | NoRegionArguments,
    .parse =
        [](Parser &parser, OpState &state) {
          auto set = parser.attribute<IntegerSet>("an affine set");
          state.set(If::conditionField, set);
          state.add(If::inputsField, parseInputs(parser, state, set.asMap()));
          cf::parseBranches(parser, state);
        },
    .print =
        [](If op, Printer &printer) {
          printInputs(printer << ' ' << op.condition(), op.condition().numDims(), op.inputs());
          cf::printBranches(op, printer.optionalArrowTypes(op.results().types()));
          printer.attrDict(op, If::conditionField);
        },
    .terminator = &yield,
    .verify =
        [](If op) {
          requireBound(op, op.condition().asMap(), op.inputs());
          cf::verifyBranches(op);
        },
    .speculatable = [](If op) { return dividesSafely(op.condition().asMap()); },
    .flows = cf::yieldFlows,
    .foldInPlace = foldCondition,
    .simplify = ifPatterns(),
});

const Def<Parallel> parallel({
    .name = "affine.parallel",
    .traits = RecursiveEffects | SingleBlock | Loop | AllocationScope,
    .parse = parseParallel,
    .print = printParallel,
    .terminator = &yield,
    .verify = verifyParallel,
    .speculatable = [](Parallel op) { return dividesSafely(op.lowerMap()) && dividesSafely(op.upperMap()); },
    .foldInPlace = foldParallelBounds,
});

const Def<Delinearize> delinearize({
    .name = "affine.delinearize_index",
    .traits = Pure,
    .syntax = "$linear `into` custom<Basis>($basis) attr-dict `:` type($outputs)",
    .directives = {basisDirective<Delinearize>()},
    .infer =
        [](OpState &state) {
          auto basis = state.attribute(Delinearize::basisField).as<DenseArrayAttr>();
          state.resultTypes.assign(basis.values<int64_t>().size(), state.context.index);
        },
    .verify =
        [](Delinearize op) {
          requireBasis(op, op.statics(Delinearize::basisField), op.numResults());
          for (Size size : op.statics(Delinearize::basisField))
            op.require(size.isDynamic() || size.value() > 0, "needs positive sizes in its basis, but has ", size);
        },
    .speculatable =
        [](Delinearize op) {
          return llvm::all_of(llvm::drop_begin(op.basis(), op.hasOuterBound() && op.numResults() != 0),
                              [](Mixed size) { return size.known() > 0; });
        },
    .foldAll = foldDelinearize,
    .foldInPlace = foldBasis,
    .simplify = delinearizePatterns(),
});

const Def<Linearize> linearize({
    .name = "affine.linearize_index",
    .traits = Pure,
    .parse =
        [](Parser &parser, OpState &state) {
          if (parser.accept("disjoint"))
            state.set(Linearize::disjointField, UnitAttr::get(parser.context));
          state.add(Linearize::indicesField, parser.resolve(parser.operands("[", "]"), parser.context.index));
          parser.expect("by");
          state.setMixed(Linearize::basisField, parser.mixedList("(", ")"));
          parser.attrDict(state);
          state.resultTypes = {parser.colonType()};
        },
    .print =
        [](Linearize op, Printer &printer) {
          printer << (op.isDisjoint() ? " disjoint [" : " [") << op.indices() << "] by (" << op.basis() << ')';
          printer.attrDict(op, Linearize::disjointField) << " : index";
        },
    .verify = [](Linearize op) { requireBasis(op, op.statics(Linearize::basisField), op.indices().size()); },
    .fold = foldLinearize,
    .foldInPlace = foldBasis,
    .simplify = linearizePatterns(),
});

SmallVector<AffineMap> Parallel::lowerBounds() const { return splitGroups(lowerMap(), lowerGroups()); }

SmallVector<AffineMap> Parallel::upperBounds() const { return splitGroups(upperMap(), upperGroups()); }

void buildLoopNest(Builder &builder, ArrayRef<Mixed> lower, ArrayRef<Mixed> upper, ArrayRef<int64_t> steps,
                   function_ref<void(Builder &, Values)> body) {
  Context &context = builder.context();
  Builder inner = builder;
  ValueList counters;
  for (auto [from, to, step] : llvm::zip_equal(lower, upper, steps)) {
    Applied first = Applied::get(AffineMap::identity(context, 1), from.folded());
    Applied last = Applied::get(AffineMap::identity(context, 1), to.folded());
    For loop = inner.create(for_, {first.map, first.inputs, last.map, last.inputs, step});
    inner.moveToEnd(loop.body().addBlock(context.index, builder.location));
    inner.moveBefore(inner.create(yield));
    counters.push_back(loop.counter());
  }
  body(inner, counters);
}

} // namespace shale::affine

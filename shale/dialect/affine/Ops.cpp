// The affine dialect's loops and index ops: their syntax and rules.
#include "shale/dialect/arith/Ops.h"
#include "shale/dialect/affine/Simplify.h"
#include "shale/dialect/cf/Regions.h"
#include "shale/ir/Verifier.h"

#include <llvm/ADT/SmallVectorExtras.h>

namespace shale::affine {
namespace {

/// `(%i)[%n]`.
ValueList parseInputs(Parser &p, OpState &state, AffineMap map) {
  OperandRefs inputs = p.operands("(", ")");
  size_t dims = inputs.size();
  inputs.append(p.optionalOperands("[", "]"));
  // Only their total has to fit an affine.min or affine.max.
  if ((dims != map.numDims() && &state.def != &min && &state.def != &max) || inputs.size() != map.numInputs())
    fail(state.location, "expected ", counted(map.numDims(), "dimension"), " and ", counted(map.numSymbols(), "symbol"),
         ", but found ", dims, " and ", inputs.size() - dims);
  return p.resolve(inputs, p.context.index);
}

void printInputs(Printer &p, unsigned numDims, Values inputs) {
  p << '(' << inputs.takeFront(numDims) << ')';
  if (inputs.size() > numDims)
    p << '[' << inputs.dropFront(numDims) << ']';
}

void requireBound(Op op, AffineMap map, Values inputs) {
  requireInputs(op, map.numInputs(), inputs);
  requireAffine(op, inputs.takeFront(map.numDims()), inputs.dropFront(map.numDims()));
}

void parseApply(Parser &p, OpState &state) {
  auto map = p.attribute<AffineMap>("an affine map");
  state.set(Apply::mapField, map);
  state.add(Apply::inputsField, parseInputs(p, state, map));
  p.attrDict(state);
}

void printApply(Apply op, Printer &p) {
  printInputs(p << ' ' << op.map(), op.map().numDims(), op.inputs());
  p.attrDict(op, Apply::mapField);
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

void parseBound(Parser &p, OpState &state, StringRef combiner, FieldId mapField, FieldId inputsField) {
  bool combines = p.accept(combiner);
  Location where = p.location();
  if (p.atOperand()) {
    state.add(inputsField, p.value(p.context.index));
    return state.set(mapField, AffineMap::get(0, 1, AffineExpr::symbol(p.context, 0)));
  }
  Attr bound = p.attribute(p.context.index);
  if (auto number = bound.as<IntegerAttr>())
    return state.set(mapField, AffineMap::constant(p.context, number.signedValue()));
  auto map = bound.as<AffineMap>();
  if (!map)
    fail(where, "expected a number, a value or an affine map as a bound, but found ", bound);
  if (map.numResults() > 1 && !combines)
    fail(where, "expected '", combiner, "' before a bound with several results");
  state.set(mapField, map);
  state.add(inputsField, parseInputs(p, state, map));
}

void printBound(Printer &p, StringRef combiner, AffineMap map, Values inputs) {
  if (map.numResults() == 1 && map.numInputs() == 0 && map.result(0).isConstant())
    p << map.result(0).value();
  else if (map.numResults() == 1 && map.numDims() == 0 && map.numSymbols() == 1 && map.result(0).isSymbol())
    p << inputs.front();
  else
    printInputs(p << (map.numResults() == 1 ? "" : combiner) << map, map.numDims(), inputs);
}

void parseFor(Parser &p, OpState &state) {
  RegionArguments arguments{p.argument()};
  arguments[0].type = p.context.index;
  p.expect("=");
  parseBound(p, state, "max", For::lowerMapField, For::lowerInputsField);
  p.expect("to");
  parseBound(p, state, "min", For::upperMapField, For::upperInputsField);
  Location where = p.location();
  int64_t step = p.accept("step") ? p.integer() : 1;
  if (step < 0)
    fail(where, "expected a positive step, but found ", step);
  state.setNumber(For::stepField, step);
  cf::parseCarried(p, state, "iter_args", For::initsField, arguments);
  p.body(state, arguments);
  p.attrDict(state);
}

void printFor(For op, Printer &p) {
  printBound((p << ' ').argument(op.counter(), {}, false) << " = ", "max ", op.lowerMap(), op.lowerInputs());
  printBound(p << " to ", "min ", op.upperMap(), op.upperInputs());
  if (op.step() != 1)
    p << " step " << op.step();
  cf::printCarried(p, "iter_args", op.carried(), op.inits());
  (p << ' ').region(op.body(), {.entryArguments = false, .terminators = op.numResults() != 0});
  p.attrDict(op, {For::lowerMapField, For::upperMapField, For::stepField});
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
void parseGroups(Parser &p, OpState &state, StringRef combiner, FieldId mapField, FieldId groupsField) {
  ValueList dims, symbols;
  AffineExprs results;
  SmallVector<int64_t> counts;
  auto result = [&] { results.push_back(p.affineExprOfValues(dims, symbols)); };
  p.list("(", ")", [&] {
    size_t before = results.size();
    if (p.accept(combiner))
      p.list("(", ")", result);
    else
      result();
    counts.push_back(static_cast<int64_t>(results.size() - before));
  });
  state.set(mapField, AffineMap::get(p.context, dims.size(), symbols.size(), results));
  state.set(groupsField, DenseAttr::fromIntegers(TensorType::get(Size(std::ssize(counts)), p.context.i32), counts));
  state.add(Parallel::inputsField, dims);
  state.add(Parallel::inputsField, symbols);
}

void printGroups(Printer &p, StringRef combiner, ArrayRef<AffineMap> bounds, Values inputs) {
  p.commaList(bounds, [&](AffineMap bound) {
    bool several = bound.numResults() != 1;
    (p << (several ? combiner : "")).affineMapOfValues(bound, inputs) << (several ? ")" : "");
  });
}

void parseParallel(Parser &p, OpState &state) {
  RegionArguments counters = p.arguments(p.context.index);
  p.expect("=");
  parseGroups(p, state, "max", Parallel::lowerMapField, Parallel::lowerGroupsField);
  p.expect("to");
  parseGroups(p, state, "min", Parallel::upperMapField, Parallel::upperGroupsField);
  SmallVector<int64_t> steps(counters.size(), 1), kinds;
  if (p.accept("step")) {
    ValueList inputs;
    Location where = p.location();
    AffineMap map = p.affineMapOfValues(inputs, "(", ")");
    if (!map.isConstant())
      fail(where, "expected constant steps");
    steps = llvm::map_to_vector(map.results(), [](AffineExpr step) { return step.value(); });
  }
  if (p.accept("reduce"))
    p.list("(", ")", [&] { kinds.push_back(p.enumCase(arith::atomicKinds)); });
  state.set(Parallel::stepsField, ArrayAttr::ofIntegers(p.context, steps));
  state.set(Parallel::reductionsField, ArrayAttr::ofIntegers(p.context, kinds));
  state.resultTypes = p.optionalArrowTypes();
  p.body(state, counters);
  p.attrDict(state);
}

void printParallel(Parallel op, Printer &p) {
  printGroups(p << " (" << op.counters() << ") = (", "max(", op.lowerBounds(), op.lowerInputs());
  printGroups(p << ") to (", "min(", op.upperBounds(), op.upperInputs());
  p << ')';
  SmallVector<int64_t> steps = op.steps().toIntegers();
  if (llvm::any_of(steps, [](int64_t step) { return step != 1; }))
    p << " step (" << steps << ')';
  if (op.numResults() != 0) {
    (p << " reduce (").commaList(op.reductions(), [&](Attr kind) {
      p.string(arith::atomicKinds.spell(enumValue(kind)));
    });
    (p << ") -> (").types(op.results()) << ')';
  }
  (p << ' ').region(op.body(), {.entryArguments = false, .terminators = op.numResults() != 0});
  p.attrDict(op, {Parallel::reductionsField, Parallel::lowerMapField, Parallel::lowerGroupsField,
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
  return {"Basis", [](Parser &p, OpState &state) { state.setMixed(View::basisField, p.mixedList("(", ")")); },
          [](View op, Printer &p) { p.mixedList(op.basis(), "(", ")"); }};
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
        [](Parser &p, OpState &state) {
          auto set = p.attribute<IntegerSet>("an affine set");
          state.set(If::conditionField, set);
          state.add(If::inputsField, parseInputs(p, state, set.asMap()));
          cf::parseBranches(p, state);
        },
    .print =
        [](If op, Printer &p) {
          printInputs(p << ' ' << op.condition(), op.condition().numDims(), op.inputs());
          cf::printBranches(op, p.optionalArrowTypes(op.results().types()));
          p.attrDict(op, If::conditionField);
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
        [](Parser &p, OpState &state) {
          if (p.accept("disjoint"))
            state.set(Linearize::disjointField, UnitAttr::get(p.context));
          state.add(Linearize::indicesField, p.resolve(p.operands("[", "]"), p.context.index));
          p.expect("by");
          state.setMixed(Linearize::basisField, p.mixedList("(", ")"));
          p.attrDict(state);
          state.resultTypes = {p.colonType()};
        },
    .print =
        [](Linearize op, Printer &p) {
          p << (op.isDisjoint() ? " disjoint [" : " [") << op.indices() << "] by (" << op.basis() << ')';
          p.attrDict(op, Linearize::disjointField) << " : index";
        },
    .verify = [](Linearize op) { requireBasis(op, op.statics(Linearize::basisField), op.indices().size()); },
    .fold = foldLinearize,
    .foldInPlace = foldBasis,
    .simplify = linearizePatterns(),
});

SmallVector<AffineMap> Parallel::lowerBounds() const { return splitGroups(lowerMap(), lowerGroups()); }

SmallVector<AffineMap> Parallel::upperBounds() const { return splitGroups(upperMap(), upperGroups()); }

} // namespace shale::affine

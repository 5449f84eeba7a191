// How maps compose with the ops that produce their inputs.
#include "shale/dialect/affine/Simplify.h"
#include "shale/support/Limits.h"

#include <llvm/Support/CheckedArithmetic.h>

namespace shale::affine {
namespace {

/// A map's inputs, while they are being replaced. A null entry is no longer used.
struct Inputs {
  Inputs() = default;
  explicit Inputs(const Applied &applied)
      : dims(ArrayRef(applied.inputs).take_front(applied.map.numDims())),
        symbols(ArrayRef(applied.inputs).drop_front(applied.map.numDims())) {}

  AffineExpr add(Value value, bool asDim) {
    ValueList &list = asDim ? dims : symbols;
    list.push_back(value);
    return (asDim ? AffineExpr::dim : AffineExpr::symbol)(value.context(), list.size() - 1);
  }

  ValueList dims, symbols;
};

/// Gives each input the expression that `choose` returns for it, over the inputs that it adds to `chosen`.
/// It sees the symbols first if `symbolsFirst`.
void renumber(Applied &applied, bool symbolsFirst,
              function_ref<AffineExpr(unsigned position, bool isDim, Inputs &chosen)> choose) {
  unsigned numDims = applied.map.numDims(), count = applied.inputs.size();
  AffineExprs exprs(count);
  Inputs chosen;
  for (unsigned step : llvm::seq(count)) {
    unsigned position = symbolsFirst ? (step + numDims) % count : step;
    exprs[position] = choose(position, position < numDims, chosen);
  }
  applied.map = applied.map.replace(ArrayRef(exprs).take_front(numDims), ArrayRef(exprs).drop_front(numDims),
                                    chosen.dims.size(), chosen.symbols.size());
  applied.inputs = std::move(chosen.dims);
  applied.inputs.append(chosen.symbols);
}

/// Replaces `wanted` by `whole` in each sum that has all of them.
AffineExpr replaceTerms(AffineExpr expr, ArrayRef<AffineExpr> wanted, AffineExpr whole) {
  if (!expr.isBinary())
    return expr;
  if (!expr.isSum())
    return AffineExpr::binary(expr.kind(), replaceTerms(expr.lhs(), wanted, whole),
                              replaceTerms(expr.rhs(), wanted, whole));
  AffineExprs terms = expr.terms();
  bool hasAll = llvm::all_of(wanted, [&](AffineExpr term) { return llvm::is_contained(terms, term); });
  if (hasAll)
    for (AffineExpr term : wanted)
      terms.erase(llvm::find(terms, term));
  bool changed = hasAll;
  AffineExpr sum = hasAll ? whole : AffineExpr::constant(expr.context(), 0);
  for (AffineExpr term : terms) {
    AffineExpr replaced = replaceTerms(term, wanted, whole);
    changed |= replaced != term;
    sum = sum + replaced;
  }
  return changed ? sum : expr;
}

class Composer {
public:
  explicit Composer(const Applied &applied)
      : context(applied.map.context()), inputs(applied), results(applied.map.results()) {}

  /// Substitutes dimensions before symbols, each in order, which decides the order of the final inputs.
  bool run() {
    bool changed = false;
    for (unsigned dim = 0, symbol = 0; dim < inputs.dims.size() || symbol < inputs.symbols.size();) {
      bool isDim = dim < inputs.dims.size();
      changed |= substitute(isDim, isDim ? dim++ : symbol++);
      if (dim == inputs.dims.size() && symbol == inputs.symbols.size())
        changed |= relinearize();
    }
    return changed;
  }

  Applied finish() {
    Applied applied{AffineMap::get(context, inputs.dims.size(), inputs.symbols.size(), results), inputs.dims};
    applied.inputs.append(inputs.symbols);
    renumber(applied, false, [&](unsigned position, bool isDim, Inputs &chosen) {
      Value value = applied.inputs[position];
      return value ? chosen.add(value, isDim) : AffineExpr();
    });
    return applied;
  }

private:
  // Each level of a chain costs time in proportion to the levels below it.
  static constexpr unsigned maxDepth = 256;

  bool substitute(bool isDim, unsigned position) {
    Value value = (isDim ? inputs.dims : inputs.symbols)[position];
    Apply producer = value.producer(apply);
    if (!producer || producer.inputs().equals(value) || ++steps > limits::composedAffineNodes)
      return false;
    AffineExpr leaf = (isDim ? AffineExpr::dim : AffineExpr::symbol)(context, position);
    const Node &inner = *producer.map().result(0).node();
    uint64_t weight = 0;
    for (AffineExpr result : results) {
      if (result.node()->depth + inner.depth > maxDepth || result.node()->weight > limits::composedAffineNodes)
        return false;
      result.walk([&](AffineExpr expr) { weight += expr == leaf ? inner.weight : 1; });
    }
    if (weight > limits::composedAffineNodes)
      return false;

    Applied source{producer.map(), producer.inputs().toList()};
    source.canonicalize();
    AffineExpr replacement =
        source.map.result(0).shift(int(inputs.dims.size()), 0).shift(0, int(inputs.symbols.size()));
    (isDim ? inputs.dims : inputs.symbols)[position] = {};
    Inputs added(source);
    inputs.dims.append(added.dims);
    inputs.symbols.append(added.symbols);
    for (AffineExpr &result : results)
      result = result.mapLeaves([&](AffineExpr expr) { return expr == leaf ? replacement : expr; });
    return true;
  }

  /// Finds sums that put the results of a delinearization back together, and uses its operand.
  bool relinearize() {
    llvm::SmallDenseMap<Value, AffineExpr> parts;
    SmallVector<Delinearize> sources;
    for (bool isDim : {true, false})
      for (auto [position, value] : llvm::enumerate(isDim ? inputs.dims : inputs.symbols))
        if (Delinearize source = value ? value.producer(delinearize) : Delinearize()) {
          parts[value] = (isDim ? AffineExpr::dim : AffineExpr::symbol)(context, position);
          if (value == source.results().back() && source.numOperands() == 1)
            sources.push_back(source);
        }
    return llvm::count_if(sources, [&](Delinearize source) { return relinearize(source, parts); }) != 0;
  }

  bool relinearize(Delinearize source, const llvm::SmallDenseMap<Value, AffineExpr> &parts) {
    AffineExprs wanted;
    std::optional<int64_t> stride = 1;
    bool allDims = true;
    Shape basis = source.statics(Delinearize::basisField);
    for (Value result : llvm::reverse(source.results())) {
      AffineExpr part = parts.lookup(result);
      if (!part || !stride)
        return false;
      wanted.push_back(part * *stride);
      if (!basis.empty())
        stride = llvm::checkedMul(*stride, basis.consume_back().value());
      allDims &= part.isDim();
    }
    AffineExpr whole = inputs.add(source.linear(), allDims);
    bool changed = false;
    for (AffineExpr &result : results)
      if (AffineExpr old = result; old.node()->weight <= limits::nesting)
        changed |= (result = replaceTerms(old, wanted, whole)) != old;
    if (!changed)
      (allDims ? inputs.dims : inputs.symbols).pop_back();
    return changed;
  }

  Context &context;
  Inputs inputs;
  AffineExprs results;
  unsigned steps = 0;
};

} // namespace

Applied Applied::get(AffineMap map, ArrayRef<Mixed> inputs) {
  assert(inputs.size() == map.numInputs());
  Applied applied{map, ValueList(inputs.size())};
  renumber(applied, false, [&](unsigned position, bool isDim, Inputs &chosen) {
    Mixed input = inputs[position];
    return input.isLiteral() ? AffineExpr::constant(map.context(), input.literal()) : chosen.add(input.value(), isDim);
  });
  return applied;
}

void Applied::canonicalize() {
  if (inputs.empty())
    return;
  auto isOnlyDim = [](Value value) {
    return !isSymbolWhereDefined(value) && isValidDim(value, scopeOf(value.region()));
  };
  if (llvm::any_of(ArrayRef(inputs).take_front(map.numDims()), isSymbolWhereDefined))
    renumber(*this, true, [&](unsigned position, bool isDim, Inputs &chosen) {
      return chosen.add(inputs[position], isDim && !isSymbolWhereDefined(inputs[position]));
    });
  if (llvm::any_of(ArrayRef(inputs).drop_front(map.numDims()), isOnlyDim))
    renumber(*this, false, [&](unsigned position, bool isDim, Inputs &chosen) {
      return chosen.add(inputs[position], isDim || isOnlyDim(inputs[position]));
    });

  SmallBitVector usedDims = map.usedDims(), usedSymbols = map.usedSymbols();
  std::array<llvm::SmallDenseMap<Value, AffineExpr, 8>, 2> seen;
  renumber(*this, false, [&](unsigned position, bool isDim, Inputs &chosen) {
    Value value = inputs[position];
    if (!(isDim ? usedDims[position] : usedSymbols[position - map.numDims()]))
      return AffineExpr();
    if (std::optional<int64_t> constant = value.constantInt())
      return AffineExpr::constant(map.context(), *constant);
    AffineExpr &expr = seen[isDim][value];
    return expr = expr ? expr : chosen.add(value, isDim);
  });
}

void Applied::compose() {
  if (llvm::any_of(inputs, [](Value input) { return input.producer().is(apply, delinearize); }))
    if (Composer composer(*this); composer.run())
      *this = composer.finish();
  canonicalize();
  map = map.simplified();
}

Mixed foldedApply(Builder &builder, AffineMap map, ArrayRef<Mixed> inputs) {
  Applied applied = Applied::get(map, inputs);
  applied.compose();
  if (std::optional<int64_t> constant = applied.map.singleConstant())
    return *constant;
  // Its inputs are no longer constants, so it can fold only to one of them.
  if (AffineExpr expr = applied.map.result(0); expr.isDim() || expr.isSymbol())
    return applied.inputs[expr.position() + (expr.isDim() ? 0 : applied.map.numDims())];
  return builder.create(apply, {applied.map, applied.inputs});
}

Mixed foldedApply(Builder &builder, AffineExpr expr, ArrayRef<Mixed> inputs) {
  unsigned numDims = AffineMap::infer(expr.context(), expr).numDims();
  return foldedApply(builder, AffineMap::get(numDims, inputs.size() - numDims, expr), inputs);
}

Apply composedApply(Builder &builder, AffineMap map, ArrayRef<Mixed> inputs) {
  Applied applied = Applied::get(map, inputs);
  applied.compose();
  return builder.create(apply, {applied.map, applied.inputs});
}

} // namespace shale::affine

// Indices and sizes as linear forms. A proof replaces unknowns by their bounds, the latest first.
#include "shale/analysis/IndexForms.h"

#include "shale/dialect/affine/Ops.h"
#include "shale/dialect/index/Ops.h"
#include "shale/dialect/linalg/Structured.h"
#include "shale/dialect/scf/Ops.h"
#include "shale/dialect/tensor/Ops.h"

namespace shale {

// Past these a value is left opaque or a proof given up, which keeps each query to constant time.
static constexpr unsigned maxDepth = 48, maxWeight = 48;
static constexpr int proofSteps = 128;
/// In place of a dimension, for an index itself.
static constexpr unsigned wholeValue = ~0U - 2;

Linear Linear::ofUnknown(unsigned unknown) {
  Linear form;
  form.terms.push_back({unknown, 1});
  return form;
}

int64_t Linear::factorOf(unsigned unknown) const {
  const Term *found = llvm::find_if(terms, [&](Term term) { return term.unknown == unknown; });
  return found == terms.end() ? 0 : found->factor;
}

Linear Linear::substituted(unsigned unknown, const Linear &value) const {
  int64_t factor = factorOf(unknown);
  return factor == 0 ? *this : *this + (value - ofUnknown(unknown)) * factor;
}

Linear operator+(const Linear &a, const Linear &b) {
  Linear sum;
  sum.terms = a.terms;
  sum.hasWrapped = __builtin_add_overflow(a.constant, b.constant, &sum.constant) || a.hasWrapped || b.hasWrapped;
  for (Linear::Term term : b.terms) {
    auto *place = llvm::partition_point(sum.terms, [&](Linear::Term other) { return other.unknown < term.unknown; });
    if (place == sum.terms.end() || place->unknown != term.unknown)
      place = sum.terms.insert(place, {term.unknown, 0});
    sum.hasWrapped |= __builtin_add_overflow(place->factor, term.factor, &place->factor);
    if (place->factor == 0)
      sum.terms.erase(place);
  }
  return sum;
}

Linear Linear::operator*(int64_t factor) const {
  Linear product;
  if (factor == 0)
    return product;
  product.terms = terms;
  product.hasWrapped = __builtin_mul_overflow(constant, factor, &product.constant) || hasWrapped;
  for (Term &term : product.terms)
    product.hasWrapped |= __builtin_mul_overflow(term.factor, factor, &term.factor);
  return product;
}

unsigned IndexForms::weightOf(const Linear &form) const {
  unsigned weight = 0;
  for (Linear::Term term : form.terms)
    weight += unknowns[term.unknown].weight;
  return weight;
}

Linear IndexForms::add(Unknown unknown) {
  for (Linear &operand : unknown.operands) {
    operand.origin = {};
    if (unknown.kind != Kind::Counter)
      unknown.weight += weightOf(operand);
  }
  unknowns.push_back(std::move(unknown));
  return Linear::ofUnknown(unknowns.size() - 1);
}

Linear IndexForms::remember(Value value, unsigned dimension, Kind fallback,
                            function_ref<std::optional<Linear>()> derive) {
  if (auto found = known.find({value, dimension}); found != known.end())
    return found->second;
  ++depth;
  std::optional<Linear> form = depth <= maxDepth ? derive() : std::nullopt;
  --depth;
  if (!form || form->hasWrapped || weightOf(*form) > maxWeight)
    form = add({.kind = fallback, .value = value, .dimension = dimension});
  form->origin = value.type().isIndex() ? value : Value();
  return known[{value, dimension}] = *form;
}

Linear IndexForms::of(Mixed index) {
  if (std::optional<int64_t> number = index.known())
    return *number;
  return remember(index.value(), wholeValue, Kind::Opaque, [&] { return derive(index.value()); });
}

SmallVector<Linear, 4> IndexForms::of(Values indices) {
  SmallVector<Linear, 4> forms;
  for (Value index : indices)
    forms.push_back(of(Mixed(index)));
  return forms;
}

Linear IndexForms::sizeOf(Value shaped, unsigned dimension) {
  if (Type type = shaped.type(); type.isRanked() && type.size(dimension).isStatic())
    return type.size(dimension).value();
  return remember(shaped, dimension, Kind::Size, [&]() -> std::optional<Linear> {
    if (shaped::Cast cast = shaped.producer().as<shaped::Cast>(); cast && cast.source().type().rank() > dimension)
      return sizeOf(cast.source(), dimension);
    if (Op op = shaped.producer(); op && op.has(Elementwise))
      for (Value operand : op.operands())
        if (operand.type().rank() > dimension)
          return sizeOf(operand, dimension);
    return computedSize(shaped, dimension);
  });
}

Linear IndexForms::elementCount(Value ranked) {
  Linear count = 1;
  for (unsigned dimension : llvm::seq(ranked.type().rank()))
    count = multiply(count, sizeOf(ranked, dimension));
  return count;
}

std::optional<Linear> IndexForms::computedSize(Value result, unsigned dimension) {
  struct Terms final : SizeTerms {
    Terms(IndexForms &forms, Context &context) : forms(forms), context(context) {}
    AffineExpr of(Mixed size) override { return leaf(forms.of(size)); }
    AffineExpr dimension(Value shaped, unsigned index) override { return leaf(forms.sizeOf(shaped, index)); }
    AffineExpr leaf(Linear form) {
      leaves.push_back(std::move(form));
      return AffineExpr::symbol(context, leaves.size() - 1);
    }

    IndexForms &forms;
    Context &context;
    SmallVector<Linear, 4> leaves;
  };
  Op op = result.producer();
  if (!op || !op.def().size || !result.type().isRanked())
    return std::nullopt;
  Terms terms(*this, op.context());
  AffineExpr expr = op.def().size(op, result.index(), dimension, terms);
  return expr ? std::optional(evaluate(expr, terms.leaves, 0)) : std::nullopt;
}

Linear IndexForms::evaluate(AffineExpr expr, ArrayRef<Linear> inputs, unsigned numDims) {
  return expr.reduce<Linear>(
      [&](AffineExpr leaf) {
        return leaf.isConstant() ? Linear(leaf.value()) : inputs[leaf.position() + (leaf.isSymbol() ? numDims : 0)];
      },
      [&](AffineExpr binary, const Linear &lhs, const Linear &rhs) { return combine(binary.kind(), lhs, rhs); });
}

Linear IndexForms::combine(NodeKind kind, const Linear &lhs, const Linear &rhs) {
  std::optional<int64_t> left = lhs.asConstant(), right = rhs.asConstant();
  if (kind == NodeKind::AffineAdd)
    return lhs + rhs;
  if (kind == NodeKind::AffineMul && (left || right))
    return right ? lhs * *right : rhs * *left;
  if (std::optional<int64_t> number = left && right ? evaluateAffine(kind, *left, *right) : std::nullopt)
    return *number;
  if (right == 1)
    return kind == NodeKind::AffineMod ? 0 : lhs;
  if (kind == NodeKind::AffineCeilDiv && right > 0)
    return combine(NodeKind::AffineFloorDiv, lhs + (*right - 1), rhs);
  return add({.kind = Kind::Binary, .operands = {lhs, rhs}, .operation = kind});
}

Linear IndexForms::least(const Linear &a, const Linear &b) {
  if (provesNonNegative(b - a))
    return a;
  return provesNonNegative(a - b) ? b : add({.kind = Kind::Least, .operands = {a, b}});
}

Linear IndexForms::extreme(Kind kind, AffineMap map, Values inputs) {
  SmallVector<Linear, 4> forms = of(inputs);
  SmallVector<Linear, 0> results;
  for (AffineExpr expr : map.results())
    results.push_back(evaluate(expr, forms, map.numDims()));
  return results.size() == 1 ? results.front() : add({.kind = kind, .operands = std::move(results)});
}

Linear IndexForms::truthOf(Value condition) {
  arith::CmpI compare = condition.producer(arith::cmpI);
  if (!compare || !compare.lhs().type().isIndex())
    return add({.kind = Kind::Truth, .value = condition});
  return add({.kind = Kind::Truth,
              .operands = {of(Mixed(compare.lhs())), of(Mixed(compare.rhs()))},
              .predicate = compare.predicate()});
}

std::optional<Linear> IndexForms::deriveArithmetic(Op op, const OpDef &def) {
  auto is = [&](const auto &...defs) { return ((&def == &defs) || ...); };
  auto operand = [&](unsigned index) { return of(Mixed(op.operand(index))); };
  if (is(arith::indexCast) && op.result().type().isIndex() && op.operand(0).type().width() <= 64)
    return operand(0);
  // Narrower integers may well wrap.
  if (!op.result().type().isIndex() && !arith::hasAll(arith::overflowOf(op), arith::Overflow::Nsw))
    return std::nullopt;
  if (is(arith::addI, arith::mulI))
    return combine(is(arith::addI) ? NodeKind::AffineAdd : NodeKind::AffineMul, operand(0), operand(1));
  if (is(arith::subI))
    return operand(0) - operand(1);
  if (is(arith::minSI, arith::maxSI))
    return add({.kind = is(arith::minSI) ? Kind::Least : Kind::Greatest, .operands = {operand(0), operand(1)}});
  if (is(arith::select))
    return add({.kind = Kind::Choice, .operands = {truthOf(op.operand(0)), operand(1), operand(2)}});
  if (is(arith::divSI, arith::divUI, arith::floorDivSI, arith::remSI, arith::remUI) && operand(1).asConstant() > 0 &&
      provesNonNegative(operand(0)))
    return combine(is(arith::remSI, arith::remUI) ? NodeKind::AffineMod : NodeKind::AffineFloorDiv, operand(0),
                   operand(1));
  return std::nullopt;
}

std::optional<Linear> IndexForms::derive(Value index) {
  Op op = index.producer();
  if (!op || op.is(linalg::index)) {
    Op loop = index.block()->parent();
    unsigned position = op ? linalg::LoopIndex(op).loop() : index.index();
    auto counters = op || !linalg::Structured::of(loop) ? countersOf(loop) : std::nullopt;
    if (!counters || position >= counters->size())
      return std::nullopt;
    Unknown &counter = unknowns[(*counters)[position].unknown];
    if (!counter.value)
      counter.value = index;
    return Linear::ofUnknown((*counters)[position].unknown);
  }
  if (affine::Apply apply = op.as<affine::Apply>())
    return extreme(op.is(affine::min) ? Kind::Least : Kind::Greatest, apply.map(), apply.inputs());
  if (op.has(DimLike)) {
    std::optional<int64_t> dimension = op.operand(1).constantInt();
    bool isValid = dimension >= 0 && dimension < op.operand(0).type().rank();
    return isValid ? std::optional(sizeOf(op.operand(0), *dimension)) : std::nullopt;
  }
  const OpDef *equivalent = op.def().dialect() == "index" ? indexes::arithEquivalent(op.def()) : nullptr;
  return deriveArithmetic(op, equivalent ? *equivalent : op.def());
}

IndexForms::Counter IndexForms::addCounter(Op loop, Value counter, const Linear &first, const Linear &end,
                                           const Linear &step) {
  bool isExact = step.asConstant() > 0;
  Linear last = isExact ? first + combine(NodeKind::AffineFloorDiv, end - first - 1, step) * step.constant : end - 1;
  Linear form = add({.kind = Kind::Counter, .operands = {first, last}, .value = counter, .loop = loop});
  return {form.terms.front().unknown, unknowns.back().operands.front(), last, isExact};
}

std::optional<SmallVector<IndexForms::Counter, 2>> IndexForms::findCounters(Op op) {
  SmallVector<Counter, 2> counters;
  auto count = [&](const Linear &first, const Linear &end, const Linear &step) {
    Value counter = linalg::Structured::of(op) ? Value() : op.entryBlock().argument(counters.size());
    counters.push_back(addCounter(op, counter, first, end, step));
  };
  auto countEach = [&](auto loop) {
    for (auto [lower, upper, step] : llvm::zip(loop.lower(), loop.upper(), loop.steps()))
      count(of(Mixed(lower)), of(Mixed(upper)), of(Mixed(step)));
  };
  if (scf::For loop = op.as(scf::for_); loop && loop.counter().type().width() <= 64 && !loop.isUnsigned()) {
    count(of(Mixed(loop.lower())), of(Mixed(loop.upper())), of(Mixed(loop.step())));
  } else if (op.is(scf::parallel, scf::forall)) {
    op.is(scf::parallel) ? countEach(scf::Parallel(op)) : countEach(scf::Forall(op));
  } else if (affine::For loop = op.as(affine::for_)) {
    count(extreme(Kind::Greatest, loop.lowerMap(), loop.lowerInputs()),
          extreme(Kind::Least, loop.upperMap(), loop.upperInputs()), loop.step());
  } else if (affine::Parallel loop = op.as(affine::parallel)) {
    for (auto [lower, upper] : llvm::zip(loop.lowerBounds(), loop.upperBounds()))
      count(extreme(Kind::Greatest, lower, loop.lowerInputs()), extreme(Kind::Least, upper, loop.upperInputs()),
            loop.step(counters.size()));
  } else if (linalg::Structured nest = linalg::Structured::of(op)) {
    for (linalg::OperandDim source : nest.loopSources())
      count(0, sizeOf(op.operand(source.operand), source.dimension), 1);
  } else if (tensor::Generate generate = op.as(tensor::generate)) {
    for (Mixed size : generate.sizes())
      count(0, of(size), 1);
  } else {
    return std::nullopt;
  }
  return counters;
}

std::optional<SmallVector<IndexForms::Counter, 2>> IndexForms::countersOf(Op loop) {
  if (auto found = loops.find(loop); found != loops.end())
    return found->second;
  auto counters = findCounters(loop);
  return loops[loop] = std::move(counters);
}

std::optional<IndexForms::Choice> IndexForms::asChoice(const Linear &form) {
  if (form.terms.size() != 1 || unknowns[form.terms.front().unknown].kind != Kind::Choice)
    return std::nullopt;
  unsigned choice = form.terms.front().unknown;
  ArrayRef<Linear> operands = unknowns[choice].operands;
  return Choice{operands[0], form.substituted(choice, operands[1]), form.substituted(choice, operands[2])};
}

bool IndexForms::prove(const Linear &form, int &budget) {
  if (form.hasWrapped || --budget < 0)
    return false;
  if (form.terms.empty())
    return form.constant >= 0;
  auto [latest, factor] = form.terms.back();
  const Unknown &unknown = unknowns[latest];
  ArrayRef<Linear> operands = unknown.operands;
  bool needsLeast = factor > 0;
  auto holdsAt = [&](const Linear &bound) { return prove(form.substituted(latest, bound), budget); };
  switch (unknown.kind) {
  case Kind::Opaque: return false;
  case Kind::Size: return needsLeast && holdsAt(0);
  case Kind::Truth: return holdsAt(needsLeast ? 0 : 1);
  case Kind::Counter: return holdsAt(operands[needsLeast ? 0 : 1]);
  case Kind::Choice: return llvm::all_of(operands.drop_front(), holdsAt);
  case Kind::Least:
  case Kind::Greatest:
    return needsLeast == (unknown.kind == Kind::Least) ? llvm::all_of(operands, holdsAt)
                                                       : llvm::any_of(operands, holdsAt);
  case Kind::Binary: break;
  }
  if (unknown.operation == NodeKind::AffineMul)
    return needsLeast && prove(operands[0], budget) && prove(operands[1], budget) && holdsAt(0);
  int64_t divisor = operands[1].asConstant().value_or(0);
  if (divisor <= 0)
    return false;
  if (unknown.operation == NodeKind::AffineMod)
    return holdsAt(needsLeast ? 0 : divisor - 1);
  // The quotient times the divisor is within `divisor - 1` below the dividend.
  Linear multiple = operands[0] - (needsLeast ? divisor - 1 : 0);
  return prove(form.substituted(latest, 0) * divisor + multiple * factor + (divisor - 1), budget);
}

bool IndexForms::provesNonNegative(const Linear &form) {
  int budget = proofSteps;
  return prove(form, budget);
}

bool IndexForms::isInvariant(const Linear &form, Op loop) const {
  return llvm::all_of(form.terms, [&](Linear::Term term) {
    const Unknown &unknown = unknowns[term.unknown];
    if (unknown.kind == Kind::Counter)
      return unknown.loop != loop;
    if (unknown.value)
      return !loop.encloses(unknown.value);
    bool mayDivideByZero = unknown.operation != NodeKind::AffineMul && !(unknown.operands[1].asConstant() > 0);
    return !mayDivideByZero &&
           llvm::all_of(unknown.operands, [&](const Linear &operand) { return isInvariant(operand, loop); });
  });
}

Value IndexForms::materializeTruth(Builder &builder, const Unknown &truth) {
  return truth.value ? truth.value
                     : builder.create(arith::cmpI, {truth.predicate, materialize(builder, truth.operands[0]),
                                                    materialize(builder, truth.operands[1])});
}

Value IndexForms::materialize(Builder &builder, const Unknown &unknown) {
  Context &context = builder.context();
  if (unknown.kind == Kind::Size)
    return shaped::createDim(builder, unknown.value, unknown.dimension);
  if (unknown.kind == Kind::Truth)
    return builder.create(arith::indexCastUI, {materializeTruth(builder, unknown), context.index});
  if (unknown.value)
    return arith::convert(builder, unknown.value, context.index);
  if (unknown.kind == Kind::Choice)
    return builder.create(arith::select,
                          {materializeTruth(builder, unknowns[unknown.operands[0].terms.front().unknown]),
                           materialize(builder, unknown.operands[1]), materialize(builder, unknown.operands[2])});
  ValueList operands;
  for (const Linear &operand : unknown.operands)
    operands.push_back(materialize(builder, operand));
  if (unknown.kind == Kind::Binary) {
    AffineExprs symbols = affineSymbols(context, 2);
    return affine::expand(builder, AffineExpr::binary(unknown.operation, symbols[0], symbols[1]), {}, operands);
  }
  Value result = operands.front();
  for (Value operand : llvm::drop_begin(operands))
    result = builder.create(unknown.kind == Kind::Least ? arith::minSI : arith::maxSI, {result, operand});
  return result;
}

Value IndexForms::materialize(Builder &builder, const Linear &form) {
  if (form.origin)
    return form.origin;
  Value sum = form.constant != 0 || form.terms.empty() ? builder.indexConstant(form.constant) : Value();
  for (auto [unknown, factor] : form.terms) {
    Value term = materialize(builder, unknowns[unknown]);
    if (factor != 1)
      term = builder.create(arith::mulI, {term, builder.indexConstant(factor)});
    sum = sum ? builder.create(arith::addI, {term, sum}).result() : term;
  }
  return sum;
}

} // namespace shale

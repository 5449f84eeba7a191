// Compares and hashes ops.
#include "shale/ir/Equivalence.h"

namespace shale {
namespace {

uint64_t scramble(uint64_t hash, const void *pointer) {
  hash = (hash ^ reinterpret_cast<uintptr_t>(pointer)) * 0x9E3779B97F4A7C15ULL;
  return hash ^ hash >> 32;
}

bool haveSameTypes(Values a, Values b) {
  return llvm::equal(a, b, [](Value x, Value y) { return x.type() == y.type(); });
}

bool areEquivalent(Op a, Op b, Mapping &mapping);

bool areEquivalent(const Region &a, const Region &b, Mapping &mapping) {
  auto pairUp = [&](Block &x, Block &y) {
    if (!haveSameTypes(x.arguments(), y.arguments()))
      return false;
    mapping.map(&x, &y);
    mapping.map(x.arguments(), y.arguments());
    return true;
  };
  auto sameOps = [&](Block &x, Block &y) {
    return llvm::equal(x.ops(), y.ops(), [&](Op p, Op q) { return areEquivalent(p, q, mapping); });
  };
  return llvm::equal(a.blocks(), b.blocks(), pairUp) && llvm::equal(a.blocks(), b.blocks(), sameOps);
}

bool areEquivalent(Op a, Op b, Mapping &mapping) {
  if (!haveSameForm(a, b))
    return false;
  ValueList operands = mapping.lookup(a.operands());
  if (!b.operands().equals(operands) &&
      !(a.has(Commutative) && std::is_permutation(operands.begin(), operands.end(), b.operands().begin())))
    return false;
  for (auto [x, y] : llvm::zip(a.edges(), b.edges()))
    if (mapping[x.target] != y.target)
      return false;
  mapping.map(a.results(), b.results());
  for (auto [x, y] : llvm::zip(a.regions(), b.regions()))
    if (!areEquivalent(*x, *y, mapping))
      return false;
  return true;
}

} // namespace

bool haveSameForm(Op a, Op b) {
  const OpDef &def = a.def();
  if (!b.is(def) || a.numOperands() != b.numOperands() || a.regions().size() != b.regions().size() ||
      a.edges().size() != b.edges().size() || !haveSameTypes(a.results(), b.results()))
    return false;
  for (unsigned slot = 0; slot < def.numAttributes; ++slot)
    if (a.data()->attribute(slot) != b.data()->attribute(slot))
      return false;
  if (a.data()->hasGroups &&
      !std::equal(a.data()->groupEnds(), a.data()->groupEnds() + def.numOperandFields, b.data()->groupEnds()))
    return false;
  if (def.buildBody && (a.region().empty() != b.region().empty() || a.extraAttrs() != b.extraAttrs())) {
    def.buildBody(a);
    def.buildBody(b);
  }
  return a.extraAttrs() == b.extraAttrs();
}

uint64_t hashForm(Op op) {
  uint64_t hash = op.def().kind;
  for (unsigned slot = 0; slot < op.def().numAttributes; ++slot)
    hash = scramble(hash, op.data()->attribute(slot).node());
  for (Value result : op.results())
    hash = scramble(hash, result.type().node());
  return op.def().buildBody ? hash : scramble(hash, op.extraAttrs().node());
}

bool areEquivalent(Op a, Op b) {
  Mapping mapping;
  return areEquivalent(a, b, mapping);
}

uint64_t hashWithOperands(Op op) {
  uint64_t hash = hashForm(op);
  for (Value operand : op.operands())
    hash = op.has(Commutative) ? hash + scramble(0, operand.data()) : scramble(hash, operand.data());
  return hash;
}

} // namespace shale

// Gathers patterns by kind of op.
#include "shale/rewrite/Greedy.h"

namespace shale {
namespace {

struct Extra {
  const OpDef *def;
  Trait traits;
  Pattern pattern;
};

std::vector<Extra> &extras() {
  static std::vector<Extra> list;
  return list;
}

} // namespace

ExtraPattern::ExtraPattern(const OpDef &def, Pattern pattern) : ExtraPattern({&def}, pattern) {}

ExtraPattern::ExtraPattern(std::initializer_list<const OpDef *> defs, Pattern pattern) {
  for (const OpDef *def : defs)
    extras().push_back({def, NoTraits, pattern});
}

ExtraPattern::ExtraPattern(Trait traits, Pattern pattern) { extras().push_back({nullptr, traits, pattern}); }

const PatternSet &PatternSet::canonical() {
  static const PatternSet all = [] {
    PatternSet patterns;
    for (const OpDef *def : OpDef::all())
      patterns.addCanonical(*def);
    return patterns;
  }();
  return all;
}

PatternSet &PatternSet::addErased(const OpDef &def, Function pattern) {
  table[def].push_back(std::move(pattern));
  return *this;
}

PatternSet &PatternSet::addWhere(function_ref<bool(const OpDef &)> condition, const Function &pattern) {
  for (const OpDef *def : OpDef::all())
    if (condition(*def))
      addErased(*def, pattern);
  return *this;
}

PatternSet &PatternSet::addCanonical(const OpDef &def) {
  llvm::append_range(table[def], def.simplify);
  for (const Extra &extra : extras())
    if (extra.def ? extra.def == &def : def.has(extra.traits))
      addErased(def, extra.pattern);
  return *this;
}

PatternSet &PatternSet::addCanonical(StringRef dialect) {
  for (const OpDef *def : OpDef::all())
    if (def->dialect() == dialect)
      addCanonical(*def);
  return *this;
}

} // namespace shale

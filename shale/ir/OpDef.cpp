// The registry of op definitions.
#include "shale/ir/OpDef.h"

namespace shale {
namespace {

struct Registry {
  std::vector<const OpDef *> defs;
  DenseMap<StringRef, const OpDef *> byName{1024};
  SmallVector<StringRef, 24> dialects;
};

Registry &registry() {
  static Registry instance;
  return instance;
}

} // namespace

Attr Field::attrFor(Context &context, int64_t number) const {
  return attr.def ? enumAttr(context, *attr.def, number) : IntegerAttr::get(context.*attr.fixed, number);
}

Attr Field::defaultAttr(Context &context) const {
  if (!initial.exists)
    return {};
  return initial.make ? initial.make(context) : attrFor(context, initial.number);
}

int64_t numberIn(Op op, FieldId field) {
  Attr attr = op.attribute(field);
  if (!attr)
    return op.def().fields[field.index].initial.number;
  return attr.is<IntegerAttr>() ? attr.cast<IntegerAttr>().signedValue() : enumValue(attr);
}

OpDef::OpDef(OpSpec spec, ArrayRef<Field> fields) : OpSpec(std::move(spec)), fields(fields) {
  assert(fields.size() <= maxFields);
  std::array<FieldKind, maxFields> kinds{};
  declaresEffects = bool(effects);
  for (auto [index, entry] : llvm::enumerate(fields)) {
    kinds[index] = entry.kind;
    ids[index] = fieldId(kinds.data(), index);
    numOperandFields += holdsOperands(entry.kind);
    numVariadicOperands += holdsOperands(entry.kind) && entry.kind != FieldKind::Operand;
    numResultFields += holdsResults(entry.kind);
    numVariadicResults += holdsResults(entry.kind) && entry.kind != FieldKind::Result;
    numAttributes += holdsAttribute(entry.kind);
    numFixedRegions += entry.kind == FieldKind::Region;
    numFixedSuccessors += entry.kind == FieldKind::Successor;
    hasVariadicRegions |= entry.kind == FieldKind::Regions;
    hasVariadicSuccessors |= entry.kind == FieldKind::Successors;
    declaresEffects |= entry.effect != Effect::None;
    if (entry.link.from) {
      assert(field(entry.link.from) && "a type link names no field");
      linkSources[index] = field(entry.link.from) - fields.data();
    }
  }
  for (size_t number = rules.size(); number > 0; --number)
    if (const Field *ruled = field(rules[number - 1].first))
      ruleNumbers[ruled - fields.data()] = number;
  if (declaresEffects)
    traits = traits | KnownEffects;
  if (has(Unregistered))
    return;

  Registry &known = registry();
  known.defs.push_back(this);
  kind = known.defs.size();
  known.byName[name] = this;
  if (!llvm::is_contained(llvm::reverse(known.dialects), dialect()))
    known.dialects.push_back(dialect());
}

const OpDef *OpDef::find(StringRef name) { return registry().byName.lookup(name); }

ArrayRef<const OpDef *> OpDef::all() { return registry().defs; }

bool OpDef::hasDialect(StringRef dialect) { return llvm::is_contained(registry().dialects, dialect); }

const Field *OpDef::field(StringRef wanted) const {
  const Field *found = llvm::find_if(fields, [&](const Field &entry) { return entry.name == wanted; });
  return found == fields.end() ? nullptr : found;
}

const Field *OpDef::attributeField(StringRef irName) const {
  const Field *found =
      llvm::find_if(fields, [&](const Field &entry) { return holdsAttribute(entry.kind) && entry.irName == irName; });
  return found == fields.end() ? nullptr : found;
}

} // namespace shale

// Ops by name, and their parts as flat lists.
#include "shale/text/Generic.h"

namespace shale {

void checkUnregistered(Context &context, StringRef name) {
  StringRef dialect = name.ltrim("!#").split('.').first;
  // Only what the lowering needs of llvm is defined, and only the globals of ml_program.
  bool isComplete = OpDef::hasDialect(dialect) && dialect != "llvm" && dialect != "ml_program";
  if (!isComplete && context.allowsUnregisteredDialects)
    return;
  SmallVector<StringRef> names;
  for (const OpDef *def : OpDef::all())
    names.push_back(def->name);
  for (const NodeDef *def : NodeDef::all())
    names.push_back(def->name);
  fail({}, "there is no ",
       name[0] == '!'   ? "type"
       : name[0] == '#' ? "attribute"
                        : "op",
       " '", name.take_front(100), "'",
       isComplete ? "" : " in Shale's dialects; --allow-unregistered-dialect would let it pass through",
       suggestion(name, names));
}

const OpDef &genericOpDef(Context &context, StringRef name) {
  if (const OpDef *def = OpDef::find(name))
    return *def;
  if (name.empty() || name.contains('\0'))
    fail({}, "the name of an op cannot be empty or hold a NUL");
  checkUnregistered(context, name);
  return context.unregisteredOp(name);
}

void setGenericParts(OpState &op, Values operands, Attr properties, DictAttr attrs, ArrayRef<int32_t> sizes) {
  const OpDef &def = op.def;
  if (def.has(Unregistered)) {
    if (properties)
      op.set(UnknownOp::propertiesField, properties);
    llvm::append_range(op.extraAttrs, attrs.entries());
    return op.setOperands(operands);
  }
  if (properties && !properties.is<DictAttr>())
    fail(op.location, "the properties of '", def.name, "' must be a dictionary, not ", properties);
  std::optional<ArrayRef<int32_t>> segmentSizes = sizes.empty() ? std::nullopt : std::optional(sizes);
  auto add = [&](NamedAttr entry, bool isProperty) {
    StringRef name = entry.name.text();
    if (def.hasSegmentSizes() && (name == segmentSizesName || name == "operand_segment_sizes")) {
      DenseArrayAttr array = entry.value.as<DenseArrayAttr>();
      if (!array || array.element() != op.context.i32)
        fail(op.location, "the ", name, " of '", def.name, "' must be an array<i32>, not ", entry.value);
      segmentSizes = array.values<int32_t>();
    } else if (!isProperty || def.attributeField(name)) {
      op.setAttr(entry.name, entry.value);
    }
  };
  for (NamedAttr entry : DictAttr(properties.node()).entries())
    add(entry, true);
  for (NamedAttr entry : attrs.entries())
    add(entry, false);
  if (def.hasSegmentSizes() && !segmentSizes && !operands.empty())
    fail(op.location, "'", def.name, "' needs '", segmentSizesName, "' to say which operand is which");
  op.setOperands(operands, segmentSizes);
}

SmallVector<int32_t> segmentSizes(Op op) {
  SmallVector<int32_t> sizes;
  for (const Field &field : op.def().fields)
    if (holdsOperands(field.kind))
      sizes.push_back(op.operandUses(op.def().idOf(field)).size());
  return sizes;
}

} // namespace shale

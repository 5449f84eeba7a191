// Looks up symbols.
#include "shale/ir/SymbolIndex.h"

namespace shale {
namespace {

void visitReferences(Attr attr, function_ref<void(SymbolRefAttr)> visit, DenseSet<Attr> &seen) {
  if (auto reference = attr.as<SymbolRefAttr>())
    visit(reference);
  else if (attr.is<ArrayAttr, DictAttr, DistinctAttr>() && (attr.node()->weight < 64 || seen.insert(attr).second))
    for (Attr child : attr.children<Attr>())
      visitReferences(child, visit, seen);
}

} // namespace

SymbolIndex &SymbolIndex::of(Block &block) {
  SymbolIndex *index = block.symbols.load(std::memory_order_acquire);
  if (index)
    return *index;
  auto built = std::make_shared<SymbolIndex>();
  for (Op op : block.ops())
    built->record(op, true);
  if (!block.symbols.compare_exchange_strong(index, built.get()))
    return *index;
  block.context->keep(built);
  return *built;
}

void SymbolIndex::record(Op op, bool isPresent) {
  StringAttr name = symbolName(op);
  if (name && isPresent)
    byName[name] = op;
  else if (name && byName.lookup(name) == op)
    byName.erase(name);
}

StringAttr symbolName(Op op) {
  return (op.has(Symbol) ? op.data()->attribute(0) : op.extraAttrs().lookup("sym_name")).as<StringAttr>();
}

Visibility visibility(Op symbol) {
  Attr attr = symbol.has(Symbol) ? symbol.data()->attribute(1) : symbol.extraAttrs().lookup("sym_visibility");
  StringRef text = attr.is<StringAttr>() ? attr.bytes() : "";
  if (text == "private")
    return Visibility::Private;
  return text == "nested" ? Visibility::Nested : Visibility::Public;
}

FunctionType functionType(Op function) {
  auto attr = function.data()->attribute(2).as<TypeAttr>();
  return attr ? attr.value().as<FunctionType>() : FunctionType();
}

Op findSymbol(Op table, StringAttr name) {
  if (table.regions().empty() || table.region().empty())
    return {};
  return SymbolIndex::of(table.entryBlock()).byName.lookup(name);
}

Op findSymbol(Op table, StringRef name) { return findSymbol(table, StringAttr::get(table.context(), name)); }

Op resolveSymbol(Op user, SymbolRefAttr reference) {
  Op found = user.has(SymbolTable) ? user : user.enclosing(SymbolTable);
  for (StringAttr name : reference.path())
    found = found && found.has(SymbolTable) ? findSymbol(found, name) : Op();
  return found;
}

StringAttr freshSymbolName(Op table, StringRef stem) {
  StringAttr name = StringAttr::get(table.context(), stem);
  while (findSymbol(table, name))
    name = StringAttr::get(table.context(), concat(stem, "_", SymbolIndex::of(table.entryBlock()).suffix++));
  return name;
}

void visitSymbolReferences(Op op, function_ref<void(SymbolRefAttr)> visit) {
  DenseSet<Attr> seen;
  for (unsigned slot = 0; slot < op.def().numAttributes; ++slot)
    visitReferences(op.data()->attribute(slot), visit, seen);
  visitReferences(op.extraAttrs(), visit, seen);
}

} // namespace shale

// Writes ops, blocks and regions.
#include "shale/text/PrinterState.h"

#include <llvm/Support/SaveAndRestore.h>

namespace shale {
namespace {

using Entries = SmallVector<std::pair<StringRef, Attr>, 8>;

void append(Entries &entries, ArrayRef<NamedAttr> more) {
  for (auto [name, value] : more)
    entries.emplace_back(name.text(), value);
}

Printer &printSorted(Printer &p, StringRef open, Entries &entries, StringRef close) {
  if (entries.empty())
    return p;
  if (entries.size() > 1)
    llvm::sort(entries, llvm::less_first());
  return (p << open).commaList(entries, [&](auto entry) { printEntry(p, entry.first, entry.second); }) << close;
}

Printer &printAttrDict(Printer &p, StringRef open, Op op, ArrayRef<FieldId> elided, ArrayRef<NamedAttr> more) {
  Entries entries;
  const OpDef &def = op.def();
  for (const Field &field : def.fields) {
    FieldId id = def.idOf(field);
    if (field.kind == FieldKind::Attribute && op.attribute(id) &&
        llvm::none_of(elided, [&](FieldId other) { return other.index == id.index; }) && isWorthWriting(op, field))
      entries.emplace_back(field.irName, op.attribute(id));
  }
  append(entries, op.extraAttrs().entries());
  append(entries, more);
  return printSorted(p, open, entries, "}");
}

Entries inherentAttrs(Op op) {
  Entries entries;
  const OpDef &def = op.def();
  if (def.has(Unregistered))
    return entries;
  for (const Field &field : def.fields)
    if (holdsAttribute(field.kind) && op.attribute(def.idOf(field)))
      entries.emplace_back(field.irName, op.attribute(def.idOf(field)));
  if (def.hasSegmentSizes())
    entries.emplace_back(segmentSizesName, DenseArrayAttr::ofI32(op.context(), segmentSizes(op)));
  return entries;
}

void printGeneric(Printer &p, Op op) {
  PrinterState &state = p.state();
  Entries inherent = inherentAttrs(op), dictionary = op.has(NoProperties) ? std::exchange(inherent, {}) : Entries();
  append(dictionary, op.extraAttrs().entries());
  // Aliases are numbered by the regions first, then the types, then all the attributes in order of name.
  bool notesMentions = std::exchange(state.notesMentions, false);
  size_t fragmentsBefore = state.numFragments;
  p.string(op.opName()) << '(' << op.operands() << ')';
  if (!op.edges().empty())
    (p << '[').commaList(op.edges(), [&](const Edge &edge) { p << edge.target; }) << ']';
  printSorted(p, " <{", inherent, "}>");
  if (op.has(Unregistered) && op.attribute(UnknownOp::propertiesField))
    p << " <" << op.attribute(UnknownOp::propertiesField) << '>';
  if (!op.regions().empty()) {
    llvm::SaveAndRestore restore(state.notesMentions, notesMentions);
    (p << " (").commaList(op.regions(), [&](Region *region) { p.region(*region, {.emptyBlock = true}); }) << ')';
  }
  (printSorted(p, " {", dictionary, "}") << " : ").functionType(op);

  state.notesMentions = notesMentions;
  if (state.numFragments == fragmentsBefore) // There was no gap.
    return;
  for (Values values : {op.operands(), op.results()})
    for (Value value : values)
      state.note({value.type()});
  inherent.append(dictionary);
  llvm::sort(inherent, llvm::less_first());
  for (auto [name, value] : inherent)
    state.note({value});
}

void printResultNames(Printer &p, Op op) {
  ValueNames &names = *p.state().names;
  for (unsigned first = 0, end; first < op.numResults(); first = end) {
    auto groupOf = [&](unsigned index) { return names.of(op.result(index)).text().split('#').first.str(); };
    std::string group = groupOf(first);
    for (end = first + 1; end < op.numResults() && groupOf(end) == group;)
      ++end;
    (end - first > 1 ? p << group << ':' << end - first : p << group) << (end < op.numResults() ? ", " : " = ");
  }
}

void printLabel(Printer &p, const Block &block) {
  p.newline() << &block;
  if (block.numArguments())
    (p << '(').commaList(block.arguments(), [&](Value argument) { p.argument(argument); }) << ')';
  p << ':';
  SmallVector<Block *> predecessors;
  for (Edge &edge : block.predecessors())
    predecessors.push_back(edge.branch().block());
  const ValueNames &names = *p.state().names;
  llvm::sort(predecessors, [&](Block *a, Block *b) { return names.numberOf(*a) < names.numberOf(*b); });
  if (predecessors.size() > 1)
    p << "  // " << predecessors.size() << " preds: " << predecessors;
  else if (!predecessors.empty())
    p << "  // pred: " << predecessors;
  else if (!block.isEntry())
    p << "  // no predecessors";
}

/// Each thread drafts runs of ops, and the drafts are joined in order.
void printOnThreads(PrinterState &state, ArrayRef<Op> ops) {
  constexpr size_t runsPerThread = 16;
  std::vector<Draft> drafts(std::min(ops.size(), runsPerThread * state.threads));
  std::vector<std::unique_ptr<ValueNames>> names(maxWorkers);
  state.helpers.resize(maxWorkers);
  parallelFor(drafts.size(), state.threads, [&](size_t run) {
    std::unique_ptr<PrinterState> &helper = state.helpers[currentWorker];
    if (!helper)
      helper = std::make_unique<PrinterState>(state.options, state.pages);
    if (!names[currentWorker])
      helper->names = (names[currentWorker] = std::make_unique<ValueNames>(*state.names, state.pages)).get();
    helper->indentation = state.indentation;
    helper->defaultDialect = state.defaultDialect;
    for (size_t i = run * ops.size() / drafts.size(); i < (run + 1) * ops.size() / drafts.size(); ++i)
      printOp(helper->p.newline(), ops[i]);
    drafts[run] = helper->takeDraft();
  });
  state.endFragment();
  for (Draft &draft : drafts) {
    std::ranges::move(draft.runs, std::back_inserter(state.draft.runs));
    llvm::append_range(state.draft.mentions, draft.mentions);
  }
}

void printOps(Printer &p, const Block &block, bool withTerminator) {
  PrinterState &state = p.state();
  Op stop = !withTerminator && block.back() && block.back().has(Terminator) ? block.back() : Op();
  if (state.threads > 1) {
    std::vector<Op> ops;
    for (Op op = block.front(); op != stop; op = op.next())
      ops.push_back(op);
    constexpr size_t manySymbols = 8, manyOps = 1000;
    if (ops.size() >=
        (block.parent().has(SymbolTable) && !ops.empty() && !ops.back().regions().empty() ? manySymbols : manyOps))
      return printOnThreads(state, ops);
  }
  for (Op op = block.front(); op != stop; op = op.next())
    printOp(p.newline(), op);
}

/// An op's location is numbered before all that is in the op. Null unless locations are being written.
Mention noteLocation(PrinterState &state, Op op) {
  if (!state.options.locations)
    return {};
  Mention location{state.locationOf(op.context(), op.location()), Role::OpLocation};
  return state.note(location), location;
}

void printNameAndSyntax(Printer &p, Op op) {
  PrinterState &state = p.state();
  const OpDef &def = op.def();
  if (state.options.generic || (!def.print && def.syntax.empty()))
    return printGeneric(p, op);
  StringRef name = def.name;
  if (size_t length = state.defaultDialect.size(); length && name.size() > length && name[length] == '.' &&
                                                   name.starts_with(state.defaultDialect) &&
                                                   !name.drop_front(length + 1).contains('.'))
    name = name.drop_front(length + 1);
  p << name;
  def.print ? def.print(op, p) : printSyntax(p, op);
}

} // namespace

bool isWorthWriting(Op op, const Field &field) {
  Attr attr = op.attribute(op.def().idOf(field));
  if (!attr || !field.initial.exists)
    return bool(attr);
  if (field.initial.make)
    return attr != field.defaultAttr(op.context());
  return enumValue(attr) != field.initial.number;
}

Attr attributeOrDefault(Op op, FieldId id) {
  return op.attribute(id) ? op.attribute(id) : op.def().fields[id.index].defaultAttr(op.context());
}

Printer &Printer::attrDict(ArrayRef<NamedAttr> entries) {
  return entries.empty() ? *this : printDictionary(*this << ' ', entries);
}

Printer &Printer::attrDict(Op op, ArrayRef<FieldId> elided, ArrayRef<NamedAttr> more) {
  return printAttrDict(*this, " {", op, elided, more);
}

Printer &Printer::attrDictWithKeyword(Op op, ArrayRef<FieldId> elided, ArrayRef<NamedAttr> more) {
  return printAttrDict(*this, " attributes {", op, elided, more);
}

Printer &Printer::region(const Region &region, RegionStyle style) {
  if (shared.options.skipsRegions)
    return *this << "{...}";
  shared.names->open(region);
  llvm::SaveAndRestore restore(shared.defaultDialect, region.parent().def().defaultDialect);
  *this << '{';
  for (Block &block : region.blocks()) {
    if (!block.isEntry() || (style.emptyBlock && block.empty()) || (style.entryArguments && block.numArguments()))
      printLabel(*this, block);
    printOps(indent(1), block, style.terminators || !block.isEntry());
    indent(-1);
  }
  return newline() << '}';
}

Printer &Printer::opWithoutResults(Op op) {
  shared.names->open(*op.parentRegion());
  noteLocation(shared, op);
  ValueNames::Scope scope(*shared.names, op);
  return printNameAndSyntax(*this, op), *this;
}

void printOp(Printer &p, Op op) {
  PrinterState &state = p.state();
  Mention location = noteLocation(state, op);
  if (op.numResults() == 1) {
    state.write(op.result());
    p << " = ";
  } else if (op.numResults() > 1) {
    printResultNames(p, op);
  }
  std::optional<ValueNames::Scope> scope;
  if (!op.regions().empty())
    scope.emplace(*state.names, op);
  printNameAndSyntax(p, op);
  if (location.node) {
    p << ' ';
    state.mention(location);
  }
}

} // namespace shale

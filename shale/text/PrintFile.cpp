// Writes a whole file: numbers the aliases, fills in the draft's gaps, and adds the resources.
#include "shale/text/PrinterState.h"

#include <map>

namespace shale {

StringRef aliasStem(Handle node) {
  constexpr size_t longestPlainTuple = 16;
  switch (node.kind()) {
  case NodeKind::AffineMap: return "#map";
  case NodeKind::IntegerSet: return "#set";
  case NodeKind::DistinctAttr: return node.child(0).is<UnitAttr>() ? "" : "#distinct";
  case NodeKind::TupleType: return node.children().size() > longestPlainTuple ? "!tuple" : "";
  default: return node.is<LocationAttr>() ? "#loc" : "";
  }
}

bool printAlias(Printer &p, Handle node) {
  const Resolution *resolution = p.state().resolution;
  uint32_t number = resolution && node.id() < resolution->aliasNumbers.size() ? resolution->aliasNumbers[node.id()] : 0;
  if (number)
    number == 1 ? p << aliasStem(node) : p << aliasStem(node) << number - 1;
  return number != 0;
}

namespace {

/// Orders aliases as MLIR does: by how deep aliases go inside them, then by stem, then by first use.
class AliasOrder {
public:
  AliasOrder(Context &context, ArrayRef<Mention> mentions) : visits(mentions.empty() ? 0 : context.nodeLimit()) {
    for (auto [node, role] : mentions)
      visit(node, role == Role::OpLocation);
    auto group = groups.end();
    for (Handle node : byFirstUse) {
      std::pair<unsigned, StringRef> key{visits[node.id()].depth, aliasStem(node)};
      if (group == groups.end() || group->first != key)
        group = groups.try_emplace(key).first;
      group->second.push_back(node);
    }
  }

  std::vector<uint32_t> numbers() const {
    std::vector<uint32_t> byNode(visits.size());
    std::map<StringRef, uint32_t> counts;
    for (const auto &[key, nodes] : groups)
      for (uint32_t &count = counts[key.second]; Handle node : nodes)
        byNode[node.id()] = ++count;
    return byNode;
  }

  /// Those that only ops' locations use are defined after the ops.
  void define(Printer &p, bool afterOps) const {
    for (const auto &[key, nodes] : groups)
      for (Handle node : nodes)
        if (visits[node.id()].comesLast == afterOps) {
          printAlias(p, node);
          printNode(p << " = ", node);
          p << '\n';
        }
  }

private:
  struct Visit {
    uint16_t depth = 0;
    bool isSeen = false, comesLast = true;
  };

  /// Returns the node's depth.
  unsigned visit(Handle node, bool mayComeLast) {
    if (!node || node.is<AffineExpr>())
      return 0;
    Visit &entry = visits[node.id()];
    if (entry.isSeen && (mayComeLast || !entry.comesLast))
      return entry.depth;
    bool hasAlias = !aliasStem(node).empty();
    if (hasAlias && !entry.isSeen)
      byFirstUse.push_back(node);
    entry = {hasAlias, true, mayComeLast};
    if (node.kind() == NodeKind::FileLoc)
      return entry.depth;
    for (Handle child : partsOf(node))
      if (unsigned depth = visit(child, mayComeLast))
        entry.depth = std::max<unsigned>(entry.depth, depth + 1);
    return entry.depth;
  }

  /// Those that are written, in that order.
  static SmallVector<Handle> partsOf(Handle node) {
    SmallVector<Handle> parts(node.children());
    if (node.is<MemRefType>())
      std::swap(parts[1], parts[2]);
    if (node.kind() == NodeKind::NameLoc && parts[1].kind() == NodeKind::UnknownLoc)
      parts.pop_back();
    return parts;
  }

  std::vector<Visit> visits;
  std::vector<Handle> byFirstUse;
  std::map<std::pair<unsigned, StringRef>, std::vector<Handle>> groups;
};

/// The second printer.
class FileWriter {
public:
  FileWriter(llvm::raw_ostream &out, const PrintOptions &options, Pages &pages) : state(options, pages), out(out) {
    state.resolution = &resolution;
  }

  void fillIn(const Draft &draft) {
    flush();
    out.reserveExtraSpace(leastSizeOf(draft));
    for (const std::vector<Fragment> &run : draft.runs)
      for (const Fragment &fragment : run) {
        write(fragment);
        if (fragment.gap.node)
          fillIn(fragment.gap);
      }
  }

  void flush() {
    state.endFragment();
    for (const Fragment &fragment : state.draft.runs.back())
      write(fragment);
    state.draft.runs.back().clear();
  }

  void writeResources() {
    for (const Resource *resource : resolution.resources)
      if (resource->blob)
        writeResource("dialect_resources", "builtin", resource->name, {}, *resource);
    for (const ExternalResource &external : state.options.externals)
      writeResource("external_resources", external.group, external.key, external.value, external.blob);
    if (!section.empty())
      p << "\n    }\n  }\n#-}\n";
  }

  Resolution resolution;
  PrinterState state;
  Printer &p = state.p;

private:
  static size_t leastSizeOf(const Draft &draft) {
    size_t size = 0;
    for (const std::vector<Fragment> &run : draft.runs)
      for (const Fragment &fragment : run)
        size += fragment.text.size() + (fragment.blob ? 2 * fragment.blob->size() : 0);
    return size;
  }

  void write(const Fragment &fragment) {
    out << fragment.text;
    if (fragment.blob)
      fragment.blob->writeHex(out);
  }

  void fillIn(Mention gap) {
    if (uint32_t id = gap.node.id(); gap.role == Role::Plain && id < state.byNode.size() && state.byNode[id].text) {
      out << StringRef(state.byNode[id].text, state.byNode[id].length);
      return;
    }
    state.mention(gap);
    flush();
  }

  void writeResource(StringRef newSection, StringRef newGroup, StringRef key, Attr value, const Resource &resource) {
    uint32_t alignment = llvm::byteswap(resource.alignment);
    std::string start = value ? toText(value) : "\"0x" + llvm::utohexstr(alignment, false, 2 * sizeof alignment);
    if (start.size() + (value ? 0 : 2 * resource.blob->size() + 1) > state.options.resourceLimit.value_or(UINT64_MAX))
      return;
    if (section != newSection)
      p << (section.empty() ? "\n{-#" : "\n    }\n  },") << "\n  " << newSection << ": {\n    ";
    else
      p << (group == newGroup ? "," : "\n    },\n    ");
    if (section != newSection || group != newGroup)
      p.keywordOrString(newGroup) << ": {";
    section = newSection;
    group = newGroup;
    (p << "\n      ").keywordOrString(key) << ": " << start;
    if (!value) {
      state.endFragment({}, resource.blob);
      p << '"';
    }
  }

  llvm::raw_ostream &out;
  StringRef section, group;
};

std::string nodeText(Handle handle, const PrintOptions &options, int64_t budget) {
  std::string text;
  llvm::raw_string_ostream out(text);
  withDeepStack([&] {
    Pages pages;
    FileWriter writer(out, options, pages);
    writer.state.remembersText = false;
    writer.state.budget = budget;
    writer.p << handle;
    writer.flush();
  });
  return text;
}

} // namespace

void print(llvm::raw_ostream &out, Op op, const PrintOptions &options) {
  withDeepStack([&] {
    if (options.generic)
      buildImplicitBodies(op);
    Pages pages;
    constexpr size_t bytesPerId = 32; // For its name, and for text.
    pages.expect(op.block() ? 0 : bytesPerId * op.context().idLimit());
    ValueNames names(op, options, pages);
    PrinterState state(options, pages);
    state.names = &names;
    state.threads = op.context().worthwhileThreads();
    printOp(state.p, op);
    Draft draft = state.takeDraft();

    FileWriter writer(out, options, pages);
    if (op.block() || options.localScope)
      return writer.fillIn(draft);
    AliasOrder aliases(op.context(), draft.mentions);
    writer.resolution.aliasNumbers = aliases.numbers();
    aliases.define(writer.p, false);
    writer.fillIn(draft);
    writer.p << '\n';
    aliases.define(writer.p, true);
    writer.writeResources();
    writer.flush();
  });
}

std::string toText(Op op, const PrintOptions &options) {
  std::string text;
  llvm::raw_string_ostream out(text);
  print(out, op, options);
  return text;
}

std::string toText(Handle handle) { return nodeText(handle, {}, INT64_MAX); }

llvm::raw_ostream &operator<<(llvm::raw_ostream &out, Handle handle) {
  constexpr size_t longest = 300;
  std::string text = nodeText(handle, {.elementLimit = longest}, longest);
  return text.size() > longest ? out << StringRef(text).take_front(longest) << "..." : out << text;
}

} // namespace shale

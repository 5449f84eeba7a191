// Writes a whole file: numbers the aliases, fills in the draft's gaps, and adds the resources.
#include "shale/text/PrinterState.h"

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

namespace {

/// Orders aliases as MLIR does: by how deep aliases go inside them, then by stem, then by first use.
class AliasOrder {
public:
  struct Entry {
    Handle node;
    size_t order;
    unsigned depth;
    /// Only ops' locations use it, so it is defined after the ops.
    bool comesLast;
  };

  /// Returns the node's depth.
  unsigned visit(Handle node, bool mayComeLast) {
    if (!node || node.is<AffineExpr, StringAttr>())
      return 0;
    auto [found, isNew] = indices.try_emplace(node, entries.size());
    size_t index = found->second;
    if (isNew)
      entries.push_back({node, index, !aliasStem(node).empty(), mayComeLast});
    else if (mayComeLast || !std::exchange(entries[index].comesLast, false))
      return entries[index].depth;
    unsigned deepest = 0;
    for (Handle child : partsOf(node))
      deepest = std::max(deepest, visit(child, mayComeLast));
    if (deepest)
      entries[index].depth = deepest + 1;
    return entries[index].depth;
  }

  std::vector<Entry> takeSorted() {
    llvm::erase_if(entries, [](const Entry &entry) { return aliasStem(entry.node).empty(); });
    llvm::sort(entries, [](const Entry &a, const Entry &b) {
      return std::tuple(a.depth, aliasStem(a.node), a.order) < std::tuple(b.depth, aliasStem(b.node), b.order);
    });
    return std::move(entries);
  }

private:
  static SmallVector<Handle> partsOf(Handle node) {
    SmallVector<Handle> parts(node.children());
    if (node.is<MemRefType>())
      std::swap(parts[1], parts[2]);
    
    if (node.kind() == NodeKind::NameLoc && parts[1].kind() == NodeKind::UnknownLoc)
      parts.pop_back();
    return parts;
  }

  DenseMap<Handle, size_t> indices;
  std::vector<Entry> entries;
};

/// The second printer.
class FileWriter {
public:
  FileWriter(llvm::raw_ostream &out, const PrintOptions &options) : state(options), out(out) {
    state.resolution = &resolution;
  }
  ~FileWriter() { flush(); }

  void nameAliases(const Draft &draft) {
    AliasOrder order;
    for (auto [node, role] : draft.mentions)
      order.visit(node, role == Role::OpLocation);
    aliases = order.takeSorted();
    llvm::StringMap<unsigned> counts;
    for (const AliasOrder::Entry &alias : aliases) {
      StringRef stem = aliasStem(alias.node);
      unsigned number = counts[stem]++;
      resolution.aliases[alias.node] = stem.str() + (number ? llvm::utostr(number) : "");
    }
  }

  void defineAliases(bool last) {
    for (const AliasOrder::Entry &alias : aliases)
      if (alias.comesLast == last) {
        printNode(p << resolution.aliases[alias.node] << " = ", alias.node);
        p << '\n';
      }
  }

  void fillIn(const Draft &draft) {
    flush();
    for (auto [text, gap] : draft.fragments) {
      out << text;
      if (!gap.node)
        continue;
      if (uint32_t id = gap.node.id(); gap.role == Role::Plain && id < state.byNode.size() && state.byNode[id].text) {
        out << StringRef(state.byNode[id].text, state.byNode[id].length);
      } else {
        state.mention(gap);
        flush();
      }
    }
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

  PrinterState state;
  Printer &p = state.p;

private:
  void flush() {
    state.endFragment();
    for (auto [text, gap] : state.draft.fragments)
      out << text;
    state.draft.fragments.clear();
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
      printHex(p, *resource.blob);
      p << '"';
    }
  }

  llvm::raw_ostream &out;
  Resolution resolution;
  std::vector<AliasOrder::Entry> aliases;
  StringRef section, group;
};

std::string nodeText(Handle handle, const PrintOptions &options, int64_t budget) {
  std::string text;
  llvm::raw_string_ostream out(text);
  withDeepStack([&] {
    FileWriter writer(out, options);
    writer.state.remembersText = false;
    writer.state.budget = budget;
    writer.p << handle;
  });
  return text;
}

} // namespace

void print(llvm::raw_ostream &out, Op op, const PrintOptions &options) {
  withDeepStack([&] {
    if (options.generic)
      buildImplicitBodies(op);
    ValueNames names(op, options.generic);
    PrinterState state(options);
    state.names = &names;
    constexpr unsigned fewIds = 20000;
    state.threads = op.context().idLimit() > fewIds ? op.context().threads : 1;
    printOp(state.p, op);
    Draft draft = state.takeDraft();

    FileWriter writer(out, options);
    if (op.block() || options.localScope)
      return writer.fillIn(draft);
    writer.nameAliases(draft);
    writer.defineAliases(false);
    writer.fillIn(draft);
    writer.p << '\n';
    writer.defineAliases(true);
    writer.writeResources();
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

// Interns nodes, and keeps the registry of dialects' types and attributes.
#include "shale/ir/Interner.h"
#include "shale/support/Limits.h"

#include <llvm/Support/xxhash.h>

namespace shale {
namespace {

/// A node's hash is stored just before it.
uint64_t &hashOf(const Node *node) { return *(reinterpret_cast<uint64_t *>(const_cast<Node *>(node)) - 1); }

// A slot holds a node's address under the top of its hash, so that a search touches no node but the one it wants.
constexpr uint64_t addressMask = (uint64_t{1} << 48) - 1;
const Node *nodeIn(uint64_t slot) { return reinterpret_cast<const Node *>(slot & addressMask); }

uint64_t mixIn(uint64_t hash, uint64_t word) {
  __uint128_t product = __uint128_t(hash ^ word) * 0x9E3779B97F4A7C15ULL;
  return uint64_t(product) ^ uint64_t(product >> 64);
}

void measure(Node &node, ArrayRef<Handle> children) {
  bool isChain = node.kind >= NodeKind::AffineAdd && node.kind <= NodeKind::AffineMul;
  unsigned depth = 0;
  uint64_t weight = 1;
  for (auto [index, child] : llvm::enumerate(children)) {
    if (!child)
      continue;
    bool continuesChain = isChain && index == 0 && child.kind() == node.kind;
    depth = std::max(depth, child.node()->depth + (continuesChain ? 0U : 1U));
    weight += child.node()->weight;
  }
  if (depth > limits::nesting)
    fail({}, "this nests more than ", limits::nesting, " levels deep, which is the limit");
  node.depth = depth;
  node.weight = std::min<uint64_t>(weight, UINT32_MAX);
}

std::vector<const NodeDef *> &nodeDefs() {
  static std::vector<const NodeDef *> defs;
  return defs;
}

} // namespace

Interner::Interner(Context &context) : context(context) { grow(1024); }

void Interner::grow(size_t capacity) {
  auto table = std::make_unique<Table>(Table{capacity - 1, std::make_unique<std::atomic<uint64_t>[]>(capacity)});
  if (const Table *old = current.load()) {
    for (size_t i = 0; i <= old->mask; ++i) {
      if (uint64_t entry = old->slots[i].load(std::memory_order_relaxed)) {
        size_t slot = hashOf(nodeIn(entry));
        while (table->slots[slot & table->mask].load(std::memory_order_relaxed))
          ++slot;
        table->slots[slot & table->mask].store(entry, std::memory_order_relaxed);
      }
    }
  }
  current.store(table.get(), std::memory_order_release);
  tables.push_back(std::move(table));
}

const Node *Interner::intern(NodeKind kind, ArrayRef<Handle> children, ArrayRef<int64_t> integers, StringRef bytes) {
  uint64_t hash = mixIn(0x2545F4914F6CDD1DULL, uint64_t(kind));
  for (Handle child : children)
    hash = mixIn(hash, reinterpret_cast<uintptr_t>(child.node()));
  for (int64_t integer : integers)
    hash = mixIn(hash + 1, integer);
  if (!bytes.empty())
    hash = mixIn(hash, llvm::xxh3_64bits(bytes));

  std::atomic<uint64_t> *slot = nullptr;
  auto find = [&]() -> const Node * {
    const Table &table = *current.load(std::memory_order_acquire);
    for (size_t index = hash;; ++index) {
      slot = &table.slots[index & table.mask];
      uint64_t entry = slot->load(std::memory_order_acquire);
      const Node *node = nodeIn(entry);
      Handle found(node);
      if (!node || ((entry ^ hash) <= addressMask && node->kind == kind && found.children() == children &&
                    found.integers() == integers && found.bytes() == bytes))
        return node;
    }
  };
  if (const Node *node = find())
    return node;

  if (std::max({children.size(), integers.size(), bytes.size()}) > UINT32_MAX)
    fail({}, "this attribute has more than 2^32 parts, which is the limit");
  std::lock_guard guard(lock);
  if (const Node *node = find())
    return node;
  size_t size = sizeof(hash) + sizeof(Node) + 8 * (children.size() + integers.size()) + bytes.size();
  auto *node = reinterpret_cast<Node *>(context.arena().allocate<char>(size) + sizeof(hash));
  *node = {&context, kind, 0, 0, count, uint32_t(children.size()), uint32_t(integers.size()), uint32_t(bytes.size())};
  measure(*node, children);
  hashOf(node) = hash;
  llvm::copy(children, reinterpret_cast<Handle *>(node + 1));
  llvm::copy(integers, const_cast<int64_t *>(node->integers()));
  llvm::copy(bytes, const_cast<char *>(node->bytes()));
  slot->store(reinterpret_cast<uintptr_t>(node) | (hash & ~addressMask), std::memory_order_release);
  if (size_t capacity = tables.back()->mask + 1; ++count > capacity / 2)
    grow(capacity * 4);
  return node;
}

const Blob *Interner::uniqueBlob(uint64_t hash, function_ref<bool(const Blob *)> equals,
                                 function_ref<const Blob *()> make) {
  std::lock_guard guard(blobLock);
  auto &candidates = blobs[hash >> 1]; // The largest keys are reserved.
  auto *found = llvm::find_if(candidates, equals);
  return found != candidates.end() ? *found : candidates.emplace_back(make());
}

const Node *intern(Context &context, NodeKind kind, ArrayRef<Handle> children, ArrayRef<int64_t> integers,
                   StringRef bytes) {
  return Interner::of(context).intern(kind, children, integers, bytes);
}

std::optional<int64_t> EnumCases::valueOf(StringRef name) const {
  if (name.empty())
    return std::nullopt;
  if (isFlags && name == none)
    return 0;
  if (isFlags && name == all)
    return (int64_t{1} << names.size()) - 1;
  int64_t position = llvm::find(names, name) - names.begin();
  if (position == int64_t(names.size()))
    return std::nullopt;
  return isFlags ? int64_t{1} << position : position;
}

bool EnumCases::isValid(int64_t value) const {
  if (isFlags)
    return uint64_t(value) >> names.size() == 0;
  return uint64_t(value) < names.size() && !names[value].empty();
}

std::string EnumCases::spell(int64_t value) const {
  if (!isFlags)
    return names[value].str();
  if (value == 0)
    return none.str();
  if (value == valueOf(all))
    return all.str();
  SmallVector<StringRef> set;
  for (auto [bit, name] : llvm::enumerate(names))
    if (value >> bit & 1)
      set.push_back(name);
  return llvm::join(set, separator);
}

NodeDef::NodeDef(const NodeSpec &spec) : NodeSpec(spec) { nodeDefs().push_back(this); }

const NodeDef *NodeDef::of(Handle handle) {
  bool isDialects = handle && (handle.kind() == NodeKind::DialectType || handle.kind() == NodeKind::DialectAttr);
  return isDialects ? reinterpret_cast<const NodeDef *>(handle.integer(0)) : nullptr;
}

const NodeDef *NodeDef::find(StringRef nameWithSigil) {
  auto found = llvm::find_if(nodeDefs(), [&](const NodeDef *def) { return def->name == nameWithSigil; });
  return found == nodeDefs().end() ? nullptr : *found;
}

ArrayRef<const NodeDef *> NodeDef::all() { return nodeDefs(); }

const Node *NodeDef::instance(Context &context, ArrayRef<Handle> children, ArrayRef<int64_t> integers,
                              StringRef bytes) const {
  SmallVector<int64_t, 4> all{int64_t(reinterpret_cast<intptr_t>(this))};
  llvm::append_range(all, integers);
  return intern(context, name.front() == '!' ? NodeKind::DialectType : NodeKind::DialectAttr, children, all, bytes);
}

} // namespace shale

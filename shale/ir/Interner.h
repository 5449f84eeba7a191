// A context's tables of unique nodes and blobs. Private to ir/.
#pragma once

#include "shale/ir/Context.h"

namespace shale {

class Interner {
public:
  explicit Interner(Context &context);
  static Interner &of(Context &context) { return *context.interner; }

  const Node *intern(NodeKind kind, ArrayRef<Handle> children, ArrayRef<int64_t> integers, StringRef bytes);
  uint32_t size() const { return count.load(std::memory_order_relaxed); }

  /// The earlier blob with this hash that `equals` accepts, or else what `make` returns.
  const Blob *uniqueBlob(uint64_t hash, function_ref<bool(const Blob *)> equals, function_ref<const Blob *()> make);

  std::atomic<int64_t> distinctCount = 0;

private:
  /// Open addressing. Readers take no lock, so a table that has been outgrown is kept.
  struct Table {
    size_t mask;
    std::unique_ptr<std::atomic<uint64_t>[]> slots;
  };
  void grow(size_t capacity);

  Context &context;
  std::atomic<const Table *> current = nullptr;
  std::atomic<uint32_t> count = 0;
  std::mutex lock;
  std::vector<std::unique_ptr<Table>> tables;
  std::mutex blobLock;
  DenseMap<uint64_t, SmallVector<const Blob *, 1>> blobs;
};

} // namespace shale

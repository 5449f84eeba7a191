// The names of the symbols in one block. Private to ir/.
#pragma once

#include "shale/ir/Symbols.h"

namespace shale {

struct SymbolIndex {
  /// Builds the index on first use.
  static SymbolIndex &of(Block &block);

  /// Keeps the index of the op's block, if it has one, up to date.
  static void update(Op op, bool isPresent) {
    if (SymbolIndex *index = op.block() ? op.block()->symbols.load(std::memory_order_relaxed) : nullptr)
      index->record(op, isPresent);
  }
  void record(Op op, bool isPresent);

  DenseMap<StringAttr, Op> byName;
  /// The last number that freshSymbolName tried.
  unsigned suffix = 0;
};

} // namespace shale

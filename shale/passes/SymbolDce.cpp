// --symbol-dce: erases symbols that are not public and that nothing live refers to.
#include "shale/ir/Symbols.h"
#include "shale/rewrite/Pass.h"

namespace shale {
namespace {

class LiveSymbols {
public:
  explicit LiveSymbols(Op root) {
    enter(root, !root.parent());
    while (!pending.empty()) {
      auto [op, isHidden] = pending.pop_back_val();
      op.walkPreorder([&](Op inner) {
        visitSymbolReferences(inner, [&](SymbolRefAttr reference) { markPath(inner, reference); });
        if (!inner.has(SymbolTable))
          return Walk::Continue;
        enter(inner, isHidden || !symbolName(inner) || visibility(inner) == Visibility::Private);
        return Walk::SkipRegions;
      });
    }
  }

  SideTable<bool> live;

private:
  /// Nothing outside a hidden table can refer to its nested symbols.
  void enter(Op table, bool isHidden) {
    for (Op op : table.entryBlock().ops()) {
      Visibility seen = op.has(Symbol) && symbolName(op) ? visibility(op) : Visibility::Public;
      if (seen == Visibility::Public || (seen == Visibility::Nested && !isHidden))
        mark(op, isHidden);
    }
  }

  void mark(Op op, bool isHidden) {
    if (!std::exchange(live[op], true))
      pending.emplace_back(op, isHidden);
  }

  void markPath(Op user, SymbolRefAttr reference) {
    Op symbol = user.enclosing(SymbolTable);
    for (StringAttr name : reference.path())
      if ((symbol = symbol ? findSymbol(symbol, name) : Op()))
        mark(symbol, true);
  }

  SmallVector<std::pair<Op, bool>> pending;
};

void run(Op root, const PassOptions &) {
  root.require(root.has(SymbolTable), "holds no symbols, so symbol-dce cannot run on it");
  LiveSymbols symbols(root);
  root.walkPreorder([&](Op op) {
    if (op == root || !op.has(Symbol) || !op.parent().has(SymbolTable) || symbols.live[op])
      return Walk::Continue;
    op.erase();
    return Walk::SkipRegions;
  });
}

const PassDef
    pass({.name = "symbol-dce", .summary = "Erase unused private symbols", .scope = PassScope::Whole, .run = run});

} // namespace
} // namespace shale

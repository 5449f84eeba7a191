// The names that values and blocks are printed with.
#pragma once

#include "shale/ir/OpDef.h"
#include "shale/text/NameTable.h"
#include "shale/text/Text.h"

#include <variant>

namespace shale {

/// A name with its sigil, in one word: up to seven characters and their count, or else a pointer to a StringRef.
struct ValueName {
  uint64_t bits;

  static constexpr size_t longestShort = 7;
  static constexpr ValueName ofShort(std::string_view text) {
    uint64_t bits = uint64_t(text.size()) << 56;
    for (size_t i = 0; i < text.size(); ++i)
      bits |= uint64_t(uint8_t(text[i])) << 8 * i;
    return {bits};
  }
  /// Both are short, and so is the result.
  ValueName operator+(ValueName suffix) const {
    return {bits + (suffix.bits >> 56 << 56) + (suffix.bits << 8 >> 8 << 8 * shortLength())};
  }

  explicit operator bool() const { return bits != 0; }
  unsigned shortLength() const { return bits >> 56; }
  bool isShort() const { return shortLength() != 0; }
  /// A short one's text lives in this object.
  StringRef text() const {
    return isShort() ? StringRef(reinterpret_cast<const char *>(&bits), shortLength())
                     : *reinterpret_cast<const StringRef *>(bits);
  }
};

/// Names the values of each region when the printer reaches it, as MLIR does: a region's own values before those of
/// the regions inside it, and sibling regions from the same numbers.
class ValueNames {
public:
  /// Where no number may repeat, as in generic form, all of `root` is named at once.
  ValueNames(Op root, const PrintOptions &options, Pages &pages);
  /// For another thread, to go on from where `outer` stands. That must not change meanwhile.
  ValueNames(const ValueNames &outer, Pages &pages);

  /// Null for a value that is not in scope.
  ValueName of(Value value) {
    if (!table[value.id()]) [[unlikely]]
      openRegionOf(value);
    return table[value.id()];
  }
  std::optional<unsigned> numberOf(const Block &block) const;
  void rename(Value value, Value like) { table[value.id()] = of(like); }

  /// Brackets the printing of an op that has regions.
  class Scope;
  /// Names the values of one of the regions of the op in the innermost scope.
  void open(const Region &region);

private:
  struct Counters {
    uint32_t value = 0, argument = 0, conflict = 0;
  };
  struct Mark {
    Op op;
    Counters counters;
    size_t numTaken = 0;
    const Region *opened = nullptr;
  };

  void openRegionOf(Value value);
  void nameRegion(const Region &region);
  void nameResults(Op op);
  void nameAll(Op root);
  ValueName numbered(ValueName prefix, uint32_t number);
  ValueName extended(ValueName name, char last);
  ValueName stemFor(StringRef suggestion);
  ValueName suggested(StringRef suggestion);
  ValueName make(StringRef text);
  void rewind();

  /// By id, and shared among threads.
  ValueName *table;
  const ValueNames *outer = nullptr;
  /// In generic form no name is suggested.
  bool isGeneric, isAllNamed = false;
  Counters next;
  Mark current;
  NameTable<std::monostate> taken;
  Arena memory;
};

class ValueNames::Scope {
public:
  Scope(ValueNames &names, Op op)
      : names(names), enclosing(std::exchange(names.current, {op, names.next, names.taken.size()})) {}
  ~Scope() {
    names.rewind();
    names.current = enclosing;
  }

private:
  ValueNames &names;
  Mark enclosing;
};

} // namespace shale

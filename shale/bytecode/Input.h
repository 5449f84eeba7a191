// A checked cursor over bytecode, and the tables that the ops in it refer to.
#pragma once

#include "shale/bytecode/Bytecode.h"
#include "shale/bytecode/Encoding.h"
#include "shale/text/Parser.h"

namespace shale::bytecode {

/// Every read fails rather than pass the end.
class Input {
public:
  Input() = default;
  /// `origin` is the start of the file.
  Input(StringRef bytes, const char *origin) : rest(bytes), origin(origin) {}

  bool empty() const { return rest.empty(); }
  size_t size() const { return rest.size(); }
  StringRef bytes(uint64_t count) {
    if (count > rest.size()) [[unlikely]]
      reject("it ends too soon");
    return std::exchange(rest, rest.drop_front(count)).take_front(count);
  }
  uint8_t byte() { return bytes(1)[0]; }
  uint64_t number() {
    uint8_t first = byte();
    if (first & 1)
      return first >> 1;
    unsigned more = std::countr_zero(first);
    uint64_t value = 0;
    llvm::copy(bytes(more), reinterpret_cast<char *>(&value));
    return first ? value << (7 - more) | first >> (more + 1) : value;
  }
  int64_t signedNumber() {
    uint64_t zigzag = number();
    return (zigzag >> 1) ^ -(zigzag & 1);
  }
  std::pair<uint64_t, bool> numberAndFlag() {
    uint64_t both = number();
    return {both >> 1, both & 1};
  }
  /// The number of items that follow, each of at least a byte.
  uint64_t count() { return checked(number(), rest.size() + 1); }
  Input part(uint64_t size) { return {bytes(size), origin}; }
  StringRef terminatedText() { return bytes(rest.take_until(std::logical_not()).size() + 1).drop_back(); }
  void align(uint64_t alignment);
  std::pair<Section, Input> section();

  uint64_t checked(uint64_t index, uint64_t limit) const {
    if (index >= limit) [[unlikely]]
      reject(concat("the index or count ", index, " is not below ", limit));
    return index;
  }
  template <typename Table> auto &entryOf(Table &table, uint64_t index) const {
    return table[checked(index, std::size(table))];
  }
  template <typename Table> auto &entryOf(Table &table) { return entryOf(table, number()); }
  [[noreturn]] void reject(const llvm::Twine &why) const;

private:
  StringRef rest;
  const char *origin = nullptr;
};

/// All of a file but its ops. Types and attributes are decoded on first use.
class Tables {
public:
  Tables(Context &context, StringRef file, ExternalResources *externals);

  Attr attr(Input &in, uint64_t index) { return Attr(node(in.entryOf(attrs, index), false).node()); }
  Type type(Input &in, uint64_t index) { return Type(node(in.entryOf(types, index), true).node()); }
  Type type(Input &in) { return type(in, in.number()); }
  template <typename View = Attr> View attr(Input &in) {
    Attr found = attr(in, in.number());
    if (!found.is<View>())
      in.reject(concat(found, " is not the kind of attribute that belongs here"));
    return found.cast<View>();
  }

  Context &context;
  unsigned version;
  /// The dialect, and the name within it.
  std::vector<std::pair<StringRef, StringRef>> opNames;
  std::vector<Input> properties;
  Input ops;

private:
  struct Entry {
    Input data;
    bool isBuiltin;
    /// If it is stored as text, where that is in `texts`.
    std::optional<size_t> textOffset;
    Handle node;
  };

  Handle node(Entry &entry, bool isType) { return entry.node ? entry.node : decode(entry, isType); }
  Handle decode(Entry &entry, bool isType);
  Type decodeType(Input &in);
  Attr decodeAttr(Input &in);
  Attr decodeElements(Input &in, AttrCode code);
  LocationAttr decodeLocation(Input &in, AttrCode code);
  void readStrings(Input in);
  void readDialects(Input in);
  void readNodeOffsets(Input in, Input data);
  void readResources(Input in, Input data, ExternalResources *externals);

  std::vector<StringRef> strings, dialects;
  std::vector<Entry> attrs, types;
  std::vector<const Resource *> resources;
  StringRef texts;
  std::optional<Parser> textParser;
  unsigned nesting = 0;
};

} // namespace shale::bytecode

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
  /// The file's padding lets this read a whole word.
  uint64_t number() {
    uint64_t word;
    if (rest.empty()) [[unlikely]]
      reject("it ends too soon");
    std::memcpy(&word, rest.data(), sizeof word);
    unsigned size = std::countr_zero(uint8_t(word)) + 1;
    const char *start = bytes(size).data();
    if (size <= sizeof word) [[likely]]
      return word << (64 - 8 * size) >> (64 - 7 * size);
    std::memcpy(&word, start + 1, sizeof word);
    return word;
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
  uint64_t count() {
    uint64_t stated = number();
    return checked(stated, rest.size() + 1);
  }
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

/// All of a file but its ops. Once it is made, threads may share it.
class Tables {
public:
  Tables(Context &context, StringRef file, ExternalResources *externals);

  Attr attr(Input &in, uint64_t index);
  Type type(Input &in, uint64_t index) { return Type(node(in.entryOf(types, index), true).node()); }
  Location location(Input &in);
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
    /// A Position is a file, line and column. Most ops have their own, so it is not made an attribute unless needed.
    enum class Form : uint8_t { Builtin, Text, Private, Position };
    Form form;
    /// For Text, its place in `texts`; for a Position, among the positions.
    uint32_t place;
    StringRef data;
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
  void readPositions();
  void readResources(Input in, Input data, ExternalResources *externals);

  std::vector<StringRef> strings, dialects;
  std::vector<Entry> attrs, types;
  std::vector<const Resource *> resources;
  const char *origin;
  uint64_t firstPosition = 0;
  StringRef texts;
  std::optional<Parser> textParser;
  unsigned nesting = 0;
};

} // namespace shale::bytecode

// Bytes being written, and the tables that the ops in a bytecode file refer to.
#pragma once

#include "shale/bytecode/Bytecode.h"
#include "shale/bytecode/Encoding.h"
#include "shale/ir/Sources.h"

#include <llvm/ADT/MapVector.h>

namespace shale::bytecode {

/// Large blobs are referred to, not copied.
class Output {
public:
  Output &byte(uint8_t value) { return small.push_back(char(value)), *this; }
  /// Seven bits to a byte, after as many zero bits and a one as there are bytes.
  Output &number(uint64_t value) {
    unsigned size = (std::bit_width(value | 1) + 6) / 7;
    if (size > sizeof value) [[unlikely]]
      return byte(0).bytes({reinterpret_cast<const char *>(&value), sizeof value});
    uint64_t tagged = (value << 1 | 1) << (size - 1);
    small.reserve(small.size() + sizeof tagged);
    std::memcpy(small.end(), &tagged, sizeof tagged);
    small.resize_for_overwrite(small.size() + size);
    return *this;
  }
  template <typename Code> Output &code(Code value) { return number(uint64_t(value)); }
  Output &signedNumber(int64_t value) { return number(uint64_t(value) << 1 ^ (value >> 63)); }
  Output &numberAndFlag(uint64_t value, bool flag) { return number(value << 1 | flag); }
  Output &bytes(StringRef data) { return small.append(data.begin(), data.end()), *this; }
  Output &borrow(const Blob &data);
  Output &append(const Output &other);
  /// Pads to a multiple of `alignment`, which the section that holds this then needs too.
  Output &align(uint64_t alignment);
  Output &section(Section id, const Output &data);
  /// A section whose contents `write` adds to this.
  void nestedSection(function_ref<void()> write);

  uint64_t size() const { return small.size() + borrowedSize; }
  /// Only if nothing is borrowed.
  StringRef text() const { return {small.data(), small.size()}; }
  void writeTo(llvm::raw_ostream &out) const;

private:
  SmallVector<char, 32> small;
  /// Each with its position in `small`.
  std::vector<std::pair<size_t, const Blob *>> borrowed;
  uint64_t borrowedSize = 0, neededAlignment = 1;
};

/// Numbers things by first use.
class Numbering {
public:
  explicit Numbering(Context &context) : context(context), positions(context) { dialect("builtin"); }

  /// Of a type or attribute.
  uint64_t of(Handle node) { return node.id() < nodes.size() && nodes[node.id()] ? nodes[node.id()] - 1 : add(node); }
  uint64_t of(Location location);
  uint64_t of(const OpDef &def);
  uint64_t ofProperties(StringRef encoded);
  /// Every section but the ops.
  void writeSections(Output &file, ArrayRef<ExternalResource> externals, bool withResourceData);

private:
  struct Nodes {
    uint64_t count = 0;
    Output offsets, data;
    uint64_t add(const Output &entry, bool isCustom);
  };

  uint64_t add(Handle node);
  uint64_t string(StringRef text) { return strings.try_emplace(text, strings.size()).first->second; }
  uint64_t dialect(StringRef name) { return dialects.try_emplace(name, dialects.size()).first->second; }
  Output &list(Output &out, ArrayRef<Handle> nodes);
  /// These write nothing for what is stored as text.
  Output &encodeType(Output &out, Type type);
  Output &encodeAttr(Output &out, Attr attr);
  void writeResources(Output &file, ArrayRef<ExternalResource> externals, bool withData);

  Context &context;
  PositionFinder positions;
  llvm::MapVector<StringRef, uint64_t> strings, dialects;
  llvm::MapVector<const Resource *, uint64_t> resources;
  DenseMap<const OpDef *, uint64_t> ops;
  /// By node, counted from 1.
  std::vector<uint32_t> nodes;
  llvm::StringMap<uint64_t> propertyNumbers;
  Nodes attrs, types;
  Output opNames, properties;
};

} // namespace shale::bytecode

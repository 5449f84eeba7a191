// What the printer's own files share.
//
// Aliases such as #map are numbered only once every use is known. So ops are printed to a draft in which whatever
// holds an alias is a gap, and a second printer fills in the gaps as the draft is written out.
#pragma once

#include "shale/text/Generic.h"
#include "shale/text/Printer.h"
#include "shale/text/Text.h"
#include "shale/text/ValueNames.h"

namespace shale {

/// How an attribute is written. A location after an op may be an alias that is defined later; an argument's is never
/// one.
enum class Role : uint8_t { Plain, WithoutType, OpLocation, ArgumentLocation };

struct Mention {
  Handle node;
  Role role = Role::Plain;
};

struct Draft {
  /// Text, then a gap unless its node is null.
  std::vector<std::pair<StringRef, Mention>> fragments;
  /// In the order that numbers aliases, which in the generic form is not that of the gaps.
  std::vector<Mention> mentions;
};

/// What only the second printer knows.
struct Resolution {
  /// By node, counted from 1 for each stem; 0 for none.
  std::vector<uint32_t> aliasNumbers;
  DenseMap<Handle, unsigned> distinctNumbers;
  llvm::SetVector<const Resource *> resources;
};

struct PrinterState {
  explicit PrinterState(const PrintOptions &options) : options(options) {}

  /// Ends the current fragment, with a gap after it.
  void endFragment(Mention gap = {});
  /// Adds text that outlives the draft, without copying it.
  void borrow(StringRef text);
  /// Room for `size` characters, which the caller fills in.
  char *append(size_t size) {
    if (size > size_t(p.limit - p.cursor))
      p.grow(size);
    return std::exchange(p.cursor, p.cursor + size);
  }
  /// Writes a name in one step.
  void write(ValueName name) {
    if (!name.isShort() || p.limit - p.cursor < ptrdiff_t(sizeof name))
      return void(p << name.text());
    std::memcpy(p.cursor, &name, sizeof name);
    p.cursor += name.shortLength();
  }
  /// The text of a node, or a gap for it.
  void mention(Mention mention);
  /// Notes a use of the node for the numbering of aliases.
  void note(Mention mention);
  /// Whether the node's text depends on what else is printed.
  bool needsGap(Handle node);
  Draft takeDraft() { return endFragment(), std::exchange(draft, {}); }

  const PrintOptions &options;
  Printer p{*this};
  Draft draft;
  const char *fragmentStart = nullptr;
  Arena memory;

  /// Null in the first printer.
  Resolution *resolution = nullptr;
  bool notesMentions = true;
  /// Off where a table by node would cost more than it saves.
  bool remembersText = true;
  /// How many more nodes may be written, in a message.
  int64_t budget = INT64_MAX;
  struct Known {
    const char *text = nullptr;
    uint32_t length = 0;
    std::optional<bool> needsGap;
  };
  std::vector<Known> byNode;

  ValueNames *names = nullptr;
  unsigned indentation = 0;
  StringRef defaultDialect = "builtin";
  /// How many threads a long block may be shared among.
  unsigned threads = 1;
  /// Those threads' printers, whose memory the draft refers to.
  std::vector<std::unique_ptr<PrinterState>> helpers;
};

/// Returns false if the node has no alias.
bool printAlias(Printer &p, Handle node);
/// The node itself, never its alias.
void printNode(Printer &p, Handle node);
/// `loc(...)`.
void printLocation(Printer &p, LocationAttr location, bool allowsAlias);
void printIntegerSet(Printer &p, IntegerSet set);
void printAffineExpr(Printer &p, AffineExpr expr);
/// An integer, index or float.
void printScalar(Printer &p, Type type, const APInt &bits);
/// A dense, sparse or resource constant, without its type.
void printElements(Printer &p, Attr attr);
/// With commas.
void printArrayElements(Printer &p, DenseArrayAttr array);
void printHex(Printer &p, const Blob &blob);
/// `name = value`, or only the name for a unit attribute.
void printEntry(Printer &p, StringRef name, Attr value);
Printer &printDictionary(Printer &p, ArrayRef<NamedAttr> entries);

/// With its results and location.
void printOp(Printer &p, Op op);
void printSyntax(Printer &p, Op op);
/// Whether an attribute field is there, and is not the default.
bool isWorthWriting(Op op, const Field &field);
Attr attributeOrDefault(Op op, FieldId field);

/// The start of the names of this node's aliases, such as "#map"; empty if it gets none.
StringRef aliasStem(Handle node);

} // namespace shale

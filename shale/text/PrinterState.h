// What the printer's own files share.
//
// Aliases such as #map are numbered only once every use is known. So ops are printed to a draft in which whatever
// holds an alias is a gap, and a second printer fills in the gaps as the draft is written out.
#pragma once

#include "shale/ir/Sources.h"
#include "shale/text/Bytes.h"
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

/// Text, then either a gap, or a blob in hexadecimal, or neither.
struct Fragment {
  StringRef text;
  Mention gap;
  const Blob *blob = nullptr;
};

struct Draft {
  /// One for each run of ops that a thread printed, and for what lies between.
  std::vector<std::vector<Fragment>> runs{1};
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
  PrinterState(const PrintOptions &options, Pages &pages) : options(options), pages(pages), memory(&pages) {}

  /// Ends the current fragment, with a gap or a blob after it.
  void endFragment(Mention gap = {}, const Blob *blob = nullptr);
  /// Room for `size` characters, which the caller fills in. A further Bytes16 may be overwritten.
  char *append(size_t size) {
    if (size > size_t(p.limit - p.cursor))
      p.grow(size);
    return std::exchange(p.cursor, p.cursor + size);
  }
  /// For text after which a Bytes16 can be read, such as what was printed earlier.
  void writePadded(StringRef text) {
    char *to = append(text.size());
    for (size_t done = 0; done < text.size(); done += sizeof(Bytes16))
      storeBytes(to + done, loadBytes(text.data() + done));
  }
  void write(Value value) {
    ValueName name = names->of(value);
    if (name.isShort()) [[likely]]
      std::memcpy(append(name.shortLength()), &name, sizeof name);
    else
      p << (name ? name.text() : "<<unknown value>>");
  }
  /// The text of a node, or a gap for it.
  void mention(Mention mention);
  /// Notes a use of the node for the numbering of aliases.
  void note(Mention mention);
  /// Whether the node's text depends on what else is printed.
  bool needsGap(Handle node);
  Draft takeDraft() { return endFragment(), std::exchange(draft, {}); }

  const PrintOptions &options;
  Pages &pages;
  Printer p{*this};
  Draft draft;
  const char *fragmentStart = nullptr;
  /// How many fragments have been ended.
  size_t numFragments = 0;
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
    /// Only the first plain mention counts.
    bool isNoted = false;
  };
  std::vector<Known> byNode;
  Known &known(Handle node) {
    if (node.id() >= byNode.size()) [[unlikely]]
      byNode.resize(std::max<size_t>(node.id() + 1, byNode.size() + byNode.size() / 2));
    return byNode[node.id()];
  }
  /// Null unless locations are being written.
  LocationAttr locationOf(Context &context, Location location);
  std::optional<PositionFinder> positions;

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

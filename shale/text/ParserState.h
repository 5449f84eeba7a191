// What the parser's own files share.
#pragma once

#include "shale/support/Files.h"
#include "shale/support/Limits.h"
#include "shale/text/Constants.h"
#include "shale/text/Generic.h"
#include "shale/text/NameTable.h"
#include "shale/text/Parser.h"
#include "shale/text/RepeatedOps.h"
#include "shale/text/Text.h"

namespace shale {

/// Remembers what spellings meant, since real files repeat a few long ones. A newer one may evict an older.
template <typename Meaning, unsigned bits> class Spellings {
public:
  /// `parse` reads `text` and gives its meaning; a meaning that is already known is returned without it.
  template <typename Parse> Meaning recall(Lexer &lexer, StringRef text, Parse &&parse) {
    uint64_t hash = hashPadded(text);
    Entry *pair = &entries[hash >> (64 - bits) & ~uint64_t{1}];
    for (const Entry *entry : {pair, pair + 1})
      if (entry->hash == hash && entry->text.size() == text.size() && (text.size() < 8 || entry->text == text))
        return lexer.seek(text.end()), entry->meaning;
    Meaning meaning = parse();
    const char *stop = lexer.position();
    if (lexer.seek(text.end()), lexer.position() == stop)
      pair[1] = std::exchange(pair[0], {hash, text, meaning});
    lexer.seek(stop);
    return meaning;
  }

private:
  struct Entry {
    uint64_t hash = 1;
    StringRef text;
    Meaning meaning{};
  };
  std::array<Entry, 1 << bits> entries;
};

/// The operands and types that a syntax string has read, by field.
struct PendingFields {
  std::array<OperandRefs, OpDef::maxFields> operands;
  std::array<Types, OpDef::maxFields> types;
};

/// A use of a name that is not defined yet.
struct ForwardUse {
  Value placeholder;
  const char *at;
};

/// An op or block argument whose location is an alias that is not defined yet.
struct ForwardLocation {
  Op op;
  Value argument;
  StringRef alias;
};

/// What is settled over the whole file.
struct Obligations {
  uint64_t expandedNodes = 0;
  std::vector<ForwardLocation> forwardLocations;
  std::vector<std::pair<ResourceAttr, const char *>> resourceUses;
};

struct BlockLabels;

struct ParserState {
  StringRef text;
  uint64_t start = 0;
  const InputFile *file = nullptr;
  unsigned nesting = 0;
  bool mayReadAhead = false;
  Obligations obligations;

  // Types and attributes.
  /// Shared with the parsers that read ahead, which only look.
  std::shared_ptr<NameTable<Handle>> aliases = std::make_shared<NameTable<Handle>>();
  Handle alias(StringRef name) const {
    const auto *entry = aliases->find(name, hashPadded(name));
    return entry ? entry->value : Handle();
  }
  Spellings<Handle, 9> spellings;
  DenseMap<int64_t, DistinctAttr> distincts;

  // Ops.
  StringRef defaultDialect = "builtin";
  Spellings<const OpDef *, 8> opNames;
  RepeatedOps repeatedOps;
  std::vector<std::unique_ptr<PendingFields>> pendingByDepth;
  PendingFields *pending = nullptr;

  // Values and blocks.
  struct Definition {
    Value first;
    uint32_t count;
  };
  NameTable<Definition> values;
  size_t hiddenValues = 0;
  DenseMap<StringRef, SmallVector<std::pair<uint64_t, ForwardUse>, 1>> forwardUses;
  Block *placeholders = nullptr;
  BlockLabels *labels = nullptr;
};

/// Counts one level of nesting while it lives.
class Nested {
public:
  explicit Nested(Parser &p) : level(p.state().nesting) {
    if (++level > limits::nesting)
      fail(p.location(), "this is nested more than ", limits::nesting, " levels deep");
  }
  ~Nested() { --level; }

private:
  unsigned &level;
};

/// The text from `first` through the bracket that closes the one at `open`; empty if that is not near.
/// Strings and comments can mislead it, so it serves only as a key to Spellings.
StringRef throughClosingBracket(const char *first, const char *open, char close);

/// `!alias`, `#alias`, or a dialect's type or attribute. `type` is an opaque attribute's, unless it has its own.
Handle parseAliasOrDialectNode(Parser &p, Type type = {});

/// The bit pattern of `true`, `false` or a number as an integer, index or float type.
APInt parseScalarBits(Parser &p, Type type);
Attr parseNumber(Parser &p, Type type);
/// These start after their keywords.
Attr parseDense(Parser &p, Type type);
Attr parseSparse(Parser &p, Type type);
Attr parseDenseResource(Parser &p, Type type);
Attr parseDenseArray(Parser &p);
Attr parseAffineAttr(Parser &p, bool isSet);
/// Elements with commas, up to `close`.
DenseArrayAttr parseArrayElements(Parser &p, Type element, StringRef close);
/// `{-# ... #-}`.
void parseResources(Parser &p, ExternalResources *externals);

/// What is inside `loc(...)`.
LocationAttr parseLocation(Parser &p);
/// An optional `loc(...)`, which sets `location`; or else returns the alias in it that is not defined yet.
StringRef parseTrailingLocation(Parser &p, Location &location);

/// The value that the `%` at `use` names; null if it is not defined yet.
Value knownValue(const ParserState &state, const char *use);
/// Names `count` results of one op, or one block argument.
void defineValues(Parser &p, StringRef name, Value first, uint32_t count = 1);
/// Reads one op, with the names of its results.
void parseOp(Parser &p, Block &block);
void parseSyntax(Parser &p, OpState &op);

} // namespace shale

// Tokens, matched on demand against the source text.
#pragma once

#include "shale/support/Error.h"
#include "shale/text/Bytes.h"

namespace shale {

namespace chars {
enum Class : uint8_t { Space = 1, Digit = 2, Hex = 4, WordStart = 8, Word = 16, Suffix = 32 };
extern const std::array<uint8_t, 256> classes;
inline bool is(char c, unsigned anyOf) { return classes[uint8_t(c)] & anyOf; }
/// The end of the run of such characters that starts at `p`.
inline const char *skip(const char *p, unsigned anyOf) {
  while (is(*p, anyOf))
    ++p;
  return p;
}
/// The end of the run of Word characters at `p`, and of hyphens if asked, found without a branch for each.
inline const char *skipWord(const char *p, bool withHyphens = false) {
  for (;; p += sizeof(Bytes16)) {
    Bytes16 bytes = loadBytes(p);
    constexpr uint8_t lowerCaseBit = 'a' - 'A';
    unsigned mask = laneMask(inRange(bytes | lowerCaseBit, 'a', 'z') | inRange(bytes, '0', '9') | (bytes == '_') |
                             (bytes == '$') | inRange(bytes, withHyphens ? '-' : '.', '.'));
    if (mask != UINT16_MAX)
      return p + std::countr_one(mask);
  }
}
/// The end of what follows a sigil: digits, or else a word that may have hyphens.
inline const char *skipName(const char *p) {
  unsigned digits = std::countr_one(laneMask(inRange(loadBytes(p), '0', '9')));
  return digits == 0 ? skipWord(p, true) : digits < sizeof(Bytes16) ? p + digits : skip(p, Digit);
}
} // namespace chars

/// A number as it is written, without its sign.
struct Literal {
  StringRef text;
  bool negative = false, isFloat = false;
  bool isHex() const { return text.starts_with("0x"); }
  /// The value of an integer, if it fits.
  std::optional<uint64_t> magnitude() const;
};

/// A cursor that always rests on the first character of a token. A "token" argument is punctuation or a keyword.
/// Functions named `optionalX` or `accept` consume nothing unless they match; the others throw a located error.
class Lexer {
public:
  /// `text` begins at the source offset `start`, and is padded as an InputFile is.
  Lexer(StringRef text, uint64_t start);

  char peek() const { return *cursor; }
  bool atEnd() const { return cursor >= end; }
  [[gnu::always_inline]] bool at(StringRef token) const {
    if (std::memcmp(cursor, token.data(), token.size()))
      return false;
    if (token == "{")
      return cursor[1] != '-';
    return !chars::is(token.back(), chars::Word) || !chars::is(cursor[token.size()], chars::Word);
  }
  [[gnu::always_inline]] bool accept(StringRef token) { return at(token) && (seek(cursor + token.size()), true); }
  [[gnu::always_inline]] void expect(StringRef token) {
    if (!accept(token))
      expectedToken(token);
  }
  template <typename... More> void expect(StringRef token, More... more) { expect(token), expect(more...); }

  /// The bare word at the cursor, or an empty string.
  StringRef peekKeyword() const {
    return {cursor, size_t(chars::is(*cursor, chars::WordStart) ? chars::skipWord(cursor) - cursor : 0)};
  }
  StringRef optionalKeyword() { return take(peekKeyword()); }
  StringRef keyword();
  /// The index of the keyword in `choices`.
  std::optional<unsigned> optionalOneOf(ArrayRef<StringRef> choices);
  unsigned oneOf(ArrayRef<StringRef> choices);

  bool atNumber() const { return chars::is(*cursor, chars::Digit) || (*cursor == '-' && cursor[1] != '>'); }
  Literal number();
  int64_t integer();
  std::optional<int64_t> optionalInteger() { return atNumber() ? std::optional(integer()) : std::nullopt; }

  /// A quoted string with its escapes resolved. The text lives as long as the lexer.
  StringRef string();
  StringRef keywordOrString() { return peek() == '"' ? string() : keyword(); }
  /// `@name` or `@"name"`, without the `@`.
  StringRef symbolName();
  /// A name such as `%x`, `^bb0`, `#map` or `!t`, with its first character.
  StringRef sigilName() {
    const char *stop = chars::skipName(cursor + 1);
    if (stop == cursor + 1) [[unlikely]]
      expectedName();
    return take(StringRef(cursor, stop - cursor));
  }
  /// From an opening bracket to the one that closes it, both included.
  StringRef balanced();

  /// One or more items with commas between them.
  template <typename Item> void commaList(Item &&item) {
    do
      item();
    while (accept(","));
  }
  /// Any number of items between two tokens: `list("(", ")", item)`.
  template <typename Item> [[gnu::always_inline]] void list(StringRef open, StringRef close, Item &&item) {
    expect(open);
    if (!at(close))
      commaList(item);
    expect(close);
  }

  const char *position() const { return cursor; }
  /// Goes to the first token at or after `p`.
  void seek(const char *p) {
    cursor = p + (*p == ' ');
    if (chars::is(*cursor, chars::Space))
      skipSpace();
  }
  Location location() const { return locationOf(cursor); }
  Location locationOf(const char *p) const { return Location::atOffset(start + (p - begin)); }

  /// Throws "expected WHAT, but found" whatever is at the cursor.
  [[noreturn]] void expected(const llvm::Twine &what) const;
  [[noreturn]] void failAt(const char *p, const llvm::Twine &message) const;

protected:
  StringRef take(StringRef token) { return seek(token.end()), token; }

  const char *cursor, *begin, *end;
  uint64_t start;

private:
  void skipSpace();
  [[noreturn]] void expectedName() const;
  [[noreturn]] void expectedToken(StringRef token) const;

  std::vector<std::unique_ptr<std::string>> unescaped;
};

} // namespace shale

// Scanning of words, numbers, strings and bracketed text.
#include "shale/text/Lexer.h"

#include <llvm/Support/ConvertUTF.h>

namespace shale {

constexpr std::array<uint8_t, 256> chars::classes = [] {
  std::array<uint8_t, 256> table{};
  auto mark = [&](std::string_view members, unsigned bits) {
    for (char c : members)
      table[c] |= bits;
  };
  mark({" \t\r\n\0/", 6}, Space); // A slash may open a comment.
  mark("0123456789", Digit | Hex | Word | Suffix);
  mark("abcdefABCDEF", Hex);
  mark("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_", WordStart | Word | Suffix);
  mark("$.", Word | Suffix);
  mark("-", Suffix);
  return table;
}();

Lexer::Lexer(StringRef text, uint64_t start) : begin(text.begin()), end(text.end()), start(start) {
  text.consume_front("\xEF\xBB\xBF");
  seek(text.begin());
}

void Lexer::skipSpace() {
  const char *p = cursor;
  while (chars::is(*p, chars::Space) && p < end) {
    if (*p != '/') // With the indentation that may follow.
      p += 1 + std::countr_one(laneMask(loadBytes(p + 1) == ' '));
    else if (p[1] == '/')
      p += std::strcspn(p, "\n\r");
    else
      break;
  }
  cursor = p;
}

void Lexer::failAt(const char *p, const llvm::Twine &message) const { fail(locationOf(p), message.str()); }

/// The end of the last token before `p`, if that is on an earlier line.
static const char *endOfEarlierLine(const char *begin, const char *p) {
  StringRef before = StringRef(begin, p - begin).rtrim(" \t");
  if (!before.ends_with("\n") && !before.ends_with("\r"))
    return p;
  while (!(before = before.rtrim()).empty()) {
    size_t comment = before.find("//", before.find_last_of("\n\r") + 1);
    if (comment == StringRef::npos)
      return before.end();
    before = before.take_front(comment);
  }
  return p;
}

static std::string describeUnusual(const char *p) {
  const auto *first = reinterpret_cast<const llvm::UTF8 *>(p), *next = first;
  llvm::UTF32 character;
  if (llvm::isASCII(*p) || llvm::convertUTF8Sequence(&next, first + 4, &character, llvm::strictConversion))
    return concat(llvm::isASCII(*p) ? "the control character 0x" : "the byte 0x", llvm::toHex(*first));
  return concat("'", StringRef(p, next - first), "' (U+", llvm::utohexstr(character, false, character > 0xFFFF ? 0 : 4),
                "); outside strings and comments, only ASCII is allowed");
}

/// "expected WHAT, but found" the token at `p`.
static std::string mismatch(const llvm::Twine &what, const char *p, bool atEnd) {
  const char *stop = chars::is(*p, chars::Word) ? chars::skip(p, chars::Word) : p + 1;
  if (StringRef("%^#!@").contains(*p))
    stop = chars::skip(stop, chars::Suffix);
  std::string found = atEnd               ? "the end of the input"
                      : *p == '"'         ? "a string"
                      : llvm::isPrint(*p) ? "'" + StringRef(p, stop - p).take_front(60).str() + "'"
                                          : describeUnusual(p);
  return ("expected " + what + ", but found " + found).str();
}

// What is missing is reported where it belongs, but a wrong word where it stands.
void Lexer::expected(const llvm::Twine &what) const {
  const char *where = endOfEarlierLine(begin, cursor);
  failAt(where, mismatch(what, cursor, atEnd()) + (where == cursor || atEnd() ? "" : " on a later line"));
}

void Lexer::expectedToken(StringRef token) const {
  if (chars::is(token[0], chars::WordStart))
    failAt(cursor, mismatch("'" + token + "'", cursor, atEnd()));
  expected("'" + token + "'");
}

StringRef Lexer::keyword() {
  StringRef word = optionalKeyword();
  if (word.empty())
    failAt(cursor, mismatch("a name", cursor, atEnd()));
  return word;
}

std::optional<unsigned> Lexer::optionalOneOf(ArrayRef<StringRef> choices) {
  StringRef word = peekKeyword();
  const StringRef *choice = llvm::find(choices, word);
  if (word.empty() || choice == choices.end())
    return std::nullopt;
  take(word);
  return choice - choices.begin();
}

unsigned Lexer::oneOf(ArrayRef<StringRef> choices) {
  if (auto choice = optionalOneOf(choices))
    return *choice;
  failAt(cursor, mismatch("one of " + llvm::join(choices, ", "), cursor, atEnd()));
}

Literal Lexer::number() {
  Literal literal{.negative = accept("-")};
  const char *p = chars::skip(cursor, chars::Digit);
  if (p == cursor)
    expected("a number");
  if (p == cursor + 1 && *cursor == '0' && *p == 'x' && chars::is(p[1], chars::Hex)) {
    p = chars::skip(p + 1, chars::Hex);
  } else if (*p == '.') {
    literal.isFloat = true;
    p = chars::skip(p + 1, chars::Digit);
    if (*p == 'e' || *p == 'E') {
      const char *exponent = p + 1 + (p[1] == '-' || p[1] == '+');
      if (chars::is(*exponent, chars::Digit))
        p = chars::skip(exponent, chars::Digit);
    }
  }
  literal.text = take(StringRef(cursor, p - cursor));
  return literal;
}

int64_t Lexer::integer() {
  const char *at = cursor;
  if (!atNumber())
    expected("an integer");
  Literal literal = number();
  if (literal.isFloat)
    failAt(at, "expected an integer, but found " + literal.text.take_front(60));
  std::optional<uint64_t> magnitude = literal.magnitude();
  if (!magnitude || *magnitude > uint64_t(INT64_MAX) + literal.negative)
    failAt(at, "this integer does not fit in 64 bits");
  return literal.negative ? -*magnitude : *magnitude;
}

std::optional<uint64_t> Literal::magnitude() const {
  uint64_t value = 0;
  if (isHex() || text.size() > 19)
    return (isHex() ? text.drop_front(2).getAsInteger(16, value) : text.getAsInteger(10, value)) ? std::nullopt
                                                                                                 : std::optional(value);
  for (char digit : text)
    value = value * 10 + (digit - '0');
  return value;
}

StringRef Lexer::string() {
  if (*cursor != '"')
    expected("a quoted string");
  std::string *text = nullptr;
  for (const char *run = cursor + 1, *p = run;;) {
    p += std::strcspn(p, "\"\\\n\v\f");
    if (*p == '"') {
      seek(p + 1);
      return text ? StringRef(text->append(run, p)) : StringRef(run, p - run);
    }
    if (!*p && p < end) {
      ++p;
      continue;
    }
    if (*p != '\\')
      failAt(p, "this string has no closing quote on its line");
    if (!text)
      text = unescaped.emplace_back(new std::string).get();
    text->append(run, p);
    if (size_t simple = StringRef("\"\\nt").find(p[1]); simple != StringRef::npos)
      *text += "\"\\\n\t"[simple], p += 2;
    else if (chars::is(p[1], chars::Hex) && chars::is(p[2], chars::Hex))
      *text += llvm::hexFromNibbles(p[1], p[2]), p += 3;
    else
      failAt(p, "expected n, t, a quote, a backslash or two hexadecimal digits after this backslash");
    run = p;
  }
}

StringRef Lexer::symbolName() {
  if (*cursor != '@')
    expected("a symbol such as @name");
  ++cursor;
  return keywordOrString();
}

void Lexer::expectedName() const { failAt(cursor, "expected a name directly after '" + llvm::Twine(*cursor) + "'"); }

StringRef Lexer::balanced() {
  const char *first = cursor, *p = cursor;
  SmallVector<char> closers;
  do {
    if (p >= end)
      failAt(first, "this bracket is never closed");
    if (*p == '"') {
      for (++p; p < end && *p != '"' && *p != '\n'; ++p)
        p += *p == '\\' && p + 1 < end;
      if (*p != '"')
        failAt(p, "this string has no closing quote on its line");
    } else if (*p == '-' && p[1] == '>') {
      ++p;
    } else if (size_t bracket = StringRef("<([{>)]}").find(*p); bracket < 4) {
      closers.push_back(">)]}"[bracket]);
    } else if (bracket < 8 && closers.pop_back_val() != *p) {
      failAt(p, "this '" + llvm::Twine(*p) + "' closes a bracket of another kind");
    }
    ++p;
  } while (!closers.empty());
  // Bytecode stores this text with a NUL after it.
  if (const char *nul = std::find(first, p, '\0'); nul != p)
    failAt(nul, "a dialect's type or attribute cannot hold a NUL");
  return take(StringRef(first, p - first));
}

} // namespace shale

// Errors in users' input: thrown with a location, caught and rendered at the API's edge.
#pragma once

#include "shale/support/Prelude.h"

#include <exception>

namespace shale {

struct Node;

/// Where something came from: nowhere, an offset into the context's sources, or an explicit location attribute.
class Location {
public:
  constexpr Location() = default;
  static constexpr Location atOffset(uint64_t offset) { return Location(offset << 1 | 1); }
  static Location fromNode(const Node *attribute) { return Location(reinterpret_cast<uintptr_t>(attribute)); }

  explicit operator bool() const { return bits != 0; }
  bool operator==(const Location &) const = default;
  bool isOffset() const { return (bits & 1) != 0; }
  uint64_t offset() const { return bits >> 1; }
  /// Null unless the location is explicit.
  const Node *node() const { return isOffset() ? nullptr : reinterpret_cast<const Node *>(bits); }

private:
  explicit constexpr Location(uint64_t bits) : bits(bits) {}
  uint64_t bits = 0;
};

/// Writes anything that a stream takes; a range of such things is separated by commas.
template <typename T> void writePiece(llvm::raw_ostream &out, const T &value) {
  if constexpr (requires { out << value; })
    out << value;
  else
    llvm::interleaveComma(value, out, [&](const auto &element) { writePiece(out, element); });
}

/// One part of a message, formatted only if the message is needed. It refers to its argument.
class Piece {
public:
  Piece(const char *text)
      : object(text), write([](llvm::raw_ostream &out, const void *p) { out << static_cast<const char *>(p); }) {}
  template <typename T>
    requires(!std::is_array_v<T>)
  Piece(const T &value)
      : object(&value),
        write([](llvm::raw_ostream &out, const void *p) { writePiece(out, *static_cast<const T *>(p)); }) {}

  static std::string join(ArrayRef<Piece> pieces);

private:
  const void *object;
  void (*write)(llvm::raw_ostream &, const void *);
};

template <typename... Parts> std::string concat(const Parts &...parts) { return Piece::join({Piece(parts)...}); }

/// "1 operand", "2 operands".
std::string counted(uint64_t count, StringRef noun);

/// "; did you mean 'x'?" for the candidate nearest to `name`, or nothing if none is near.
std::string suggestion(StringRef name, ArrayRef<StringRef> candidates);

struct Note {
  Location location;
  std::string message;
};

class Error : public std::exception {
public:
  Error(Location location, std::string message) : location(location), message(std::move(message)) {}
  const char *what() const noexcept override;

  /// For `throw Error(...).note(...)`.
  Error note(Location where, std::string text) &&;

  /// Code that knows no location leaves this empty; the parser, verifier and rewrite driver fill it in.
  Location location;
  std::string message;
  std::vector<Note> notes;
};

[[noreturn]] void failWith(Location location, ArrayRef<Piece> pieces);

template <typename... Parts> [[noreturn]] void fail(Location location, const Parts &...parts) {
  failWith(location, {Piece(parts)...});
}

/// Gives `where` to an error from `body` that has no location.
template <typename Body> auto locatingErrors(Location where, Body &&body) {
  try {
    return body();
  } catch (Error &error) {
    if (!error.location)
      error.location = where;
    throw;
  }
}

} // namespace shale

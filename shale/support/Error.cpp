// Builds the text of errors.
#include "shale/support/Error.h"

namespace shale {

std::string Piece::join(ArrayRef<Piece> pieces) {
  std::string text;
  llvm::raw_string_ostream out(text);
  for (const Piece &piece : pieces)
    piece.write(out, piece.object);
  return text;
}

std::string counted(uint64_t count, StringRef noun) {
  if (count == 1)
    return concat("1 ", noun);
  return noun == "index" ? concat(count, " indices") : concat(count, " ", noun, "s");
}

std::string suggestion(StringRef name, ArrayRef<StringRef> candidates) {
  StringRef nearest;
  unsigned best = std::min<size_t>(2 + name.size() / 4, 8);
  for (StringRef candidate : candidates) {
    unsigned distance = name.edit_distance(candidate, true, best);
    if (distance < best) {
      best = distance;
      nearest = candidate;
    }
  }
  return nearest.empty() ? "" : concat("; did you mean '", nearest, "'?");
}

const char *Error::what() const noexcept { return message.c_str(); }

Error Error::note(Location where, std::string text) && {
  notes.push_back({where, std::move(text)});
  return std::move(*this);
}

void failWith(Location location, ArrayRef<Piece> pieces) { throw Error(location, Piece::join(pieces)); }

} // namespace shale
